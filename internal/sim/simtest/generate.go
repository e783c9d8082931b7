package simtest

import (
	"fmt"
	"math/rand/v2"
	"time"

	"drover/internal/sim/ocmsim"
)

// Interval is the time between passes: the longest that misses no slot.
const Interval = 2 * time.Hour

// Start is when generated scenarios begin. Passes then come 8 minutes before each
// even hour, which suits the slots of both clusters and add-ons.
func Start() time.Time { return time.Date(2027, 1, 4, 7, 52, 0, 0, time.UTC) }

type generator struct{ *rand.Rand }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g generator, options ...T) T { return options[g.IntN(len(options))] }

// Generate returns the same scenario for the same seed. Its releases all appear in the first three days.
func Generate(seed uint64) *Scenario {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	s := &Scenario{Seed: seed, Start: Start()}
	at := s.Start
	s.Releases = []ocmsim.Release{{Version: "4.16.8"}, {Version: "4.16.9"}}
	for _, version := range []string{"4.16.10", "4.17.1", "4.17.2"} {
		at = at.Add(time.Duration(g.IntN(24*60)) * time.Minute)
		s.Releases = append(s.Releases, ocmsim.Release{Version: version, At: at})
	}
	s.AddonReleases = []ocmsim.AddonRelease{
		{ID: Addon, Version: "1.0.0"},
		{ID: Addon, Version: "1.1.0", At: s.Start.Add(time.Hour)},
		{ID: Addon, Version: "1.2.0", At: at.Add(2 * time.Hour)},
	}
	for _, gate := range []ocmsim.Gate{{ID: "ocp", Label: GateOCP}, {ID: "sts", Label: GateSTS, STSOnly: true}, {ID: "ingress", Label: GateIngress}} {
		gate.Minor = "4.17"
		if g.oneIn(2) {
			s.Gates = append(s.Gates, gate)
		}
	}
	s.Failures = []ocmsim.Failure{
		{Version: "4.16.9", Kind: ocmsim.Alert, After: 3 * time.Hour, For: 13 * time.Hour, Times: 2},
		{Version: "4.16.10", Kind: pick(g, ocmsim.Fail, ocmsim.Vanish), Times: 1},
	}
	for i := range 1 + g.IntN(3) {
		s.Orgs = append(s.Orgs, g.org(fmt.Sprintf("org%d", i), s.Orgs))
	}
	return s
}

func (g generator) org(id string, earlier []*Org) *Org {
	o := &Org{ID: id, Env: pick(g, "production", "stage"), ByFile: g.oneIn(2), OwnLogin: g.oneIn(2), Checked: !g.oneIn(3)}
	if len(earlier) > 0 && !g.oneIn(4) {
		o.ByFile = earlier[0].ByFile
	}
	o.Addons, o.Enforced = o.ByFile && !g.oneIn(3), o.Checked && !g.oneIn(4)
	for _, publisher := range earlier {
		if publisher.ByFile == o.ByFile && !g.oneIn(3) {
			o.Inherits = append(o.Inherits, publisher.ID)
			o.Addons = o.Addons && publisher.Addons
		}
	}
	o.Blocked = pick(g, nil, nil, []string{`4\.16\.1`}, []string{`^4\.17\.2$`}, []string{`4\.17\.1`, Addon + `/1\.2`}, []string{`1\.1\.0`})
	for _, name := range sectorNames()[:g.IntN(5)] {
		o.Sectors = append(o.Sectors, g.sector(name, o.Sectors))
	}
	for range 3 + g.IntN(6) {
		o.Clusters = append(o.Clusters, g.cluster(o.nextName(), o))
	}
	// Without a cluster that goes first, most fleets would never move.
	canary := o.Clusters[0]
	canary.SoakDays, canary.Sector, canary.State, canary.Invalid = 0, "", "", false
	canary.Workloads, canary.Addons = []string{"web", "db"}, []ocmsim.Addon{{ID: Addon, Version: "1.0.0"}}
	canary.Version, canary.Blocked = "4.16.8", nil
	return o
}

func sectorNames() []string { return []string{"test", "stage", "prod", "critical"} }

func (o *Org) nextName() string { return fmt.Sprintf("%s-c%d", o.ID, len(o.Clusters)) }

func (g generator) sector(name string, earlier []Sector) Sector {
	s := pick(g, Sector{}, Sector{}, Sector{Limit: 1}, Sector{Limit: 2}, Sector{Limit: 50, Percent: true}, Sector{Limit: 10, Percent: true})
	s.Name = name
	for i, other := range earlier {
		if i == len(earlier)-1 && !g.oneIn(4) || g.oneIn(4) {
			s.After = append(s.After, other.Name)
		}
	}
	// Labels can only declare a sector through a dependency or a limit.
	if s.After == nil && s.Limit == 0 {
		s.After = []string{"unused"}
	}
	return s
}

func (g generator) cluster(name string, o *Org) *Cluster {
	hourly := Schedule{Minutes: []int{0}}
	c := &Cluster{
		Cluster: ocmsim.Cluster{
			Name: name, Version: pick(g, "4.16.8", "4.16.8", "4.16.9"), Hosted: g.oneIn(4), STS: g.oneIn(3),
			UpgradeDuration: pick(g, 40*time.Minute, 90*time.Minute, 5*time.Hour),
		},
		Workloads: pick(g, []string{"web"}, []string{"web"}, []string{"db"}, []string{"web", "db"}, []string{"batch"}),
		Mutexes:   pick(g, nil, nil, []string{"a"}, []string{"a"}, []string{"b"}, []string{"a", "b"}),
		Blocked:   pick(g, nil, nil, nil, nil, nil, []string{`4\.16\.9`}, []string{`^4\.17\.`}),
		Approves:  pick(g, nil, []string{GateSTS}, []string{GateOCP, GateSTS, GateIngress}, []string{GateOCP, GateSTS, GateIngress}),
		Schedule: pick(g, hourly, hourly, Schedule{Minutes: []int{0, 20, 40}},
			Schedule{Minutes: []int{0}, Hours: []int{2, 10, 15}}, Schedule{Minutes: []int{0, 30}, Weekdays: []int{1, 2, 4, 5, 0}}),
		SoakDays: g.IntN(3), Invalid: g.oneIn(30),
	}
	if o.Sectors != nil && !g.oneIn(6) {
		c.Sector = pick(g, o.Sectors...).Name
	}
	if c.Hosted {
		c.STS, c.NodePools = true, []ocmsim.NodePool{{ID: "infra", Version: "4.16.8"}, {ID: "workers"}}[:1+g.IntN(2)]
	}
	if !g.oneIn(3) {
		c.Addons = []ocmsim.Addon{{ID: Addon, Version: "1.0.0"}}
	}
	if g.oneIn(12) {
		c.State = pick(g, "error", "unknown", "hibernating")
	}
	if g.oneIn(12) {
		c.Alerts = []string{"EtcdMembersDown"}
	}
	return c
}
