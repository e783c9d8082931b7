package simtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"drover/internal/sim/ocmsim"
)

// GenerateLong returns a small fleet with every kind of rule, and a release every two to five weeks for a span. Each release
// meets its own orders, failures, slips and storms. One seed in five has two OCM organizations, of which one inherits
// from the other; the rest have one fleet of all providers. A shorter span gives the beginning of a longer one.
func GenerateLong(seed uint64, span time.Duration) *Scenario {
	g := generator{rand.New(rand.NewPCG(seed, 9))}
	s := &Scenario{
		Seed: seed, Start: Start(), JobDuration: pick(g, 0, 0, 5*time.Minute),
		Releases:      []ocmsim.Release{{Version: "4.16.8"}},
		KubeReleases:  []ocmsim.Release{{Version: "1.32.3"}},
		AddonReleases: []ocmsim.AddonRelease{{ID: Addon, Version: "1.0.0"}},
	}
	if seed%5 == 4 {
		s.Orgs = g.smallOrgs()
	} else {
		s.Orgs = []*Org{g.smallFleet()}
	}
	g.addStandingRules(s)
	if !g.oneIn(3) {
		s.Targets = []Target{{Minor: "4.16"}}
	}
	r := round{generator: g, Scenario: s, at: s.Start.Add(day), minor: 16, patch: 8}
	for ; r.at.Add(7 * day).Before(s.Start.Add(span)); r.at = r.later(21 * day).Add(14 * day) {
		r.play()
	}
	return s
}

// smallOrg has a canary, and then a cluster for each of the given sectors, which follow each other.
func (g generator) smallOrg(id string, sectors ...int) *Org {
	o := &Org{ID: id, Env: pick(g, "production", "stage"), ByFile: true, OwnLogin: g.oneIn(2)}
	for i, name := range sectorNames()[:slices.Max(sectors)+1] {
		o.Sectors = append(o.Sectors, g.sector(name, nil))
		if i > 0 {
			o.Sectors[i].After = []string{o.Sectors[i-1].Name}
		}
	}
	for i, sector := range append([]int{0}, sectors...) {
		c := g.cluster(o.nextName(), o)
		g.settle(c, "4.16.8")
		c.State, c.Invalid, c.Alerts = "", false, nil
		c.Sector, c.SoakDays = o.Sectors[sector].Name, pick(g, 0, 0, 1, 2)
		c.Workloads = pick(g, []string{"web"}, []string{"web"}, []string{"web", "db"})
		c.Approves = []string{GateOCP, GateSTS}
		if i == 0 {
			c.Sector, c.SoakDays, c.Workloads = "", 0, []string{"web", "db"}
			c.Addons = []ocmsim.Addon{{ID: Addon, Version: "1.0.0"}}
		}
		o.Clusters = append(o.Clusters, c)
	}
	// Few wait for the last cluster, so it is the one that may never get far.
	switch last := o.Clusters[len(o.Clusters)-1]; g.IntN(12) {
	case 0:
		last.Approves = []string{GateIngress}
	case 1:
		last.Invalid = true
	case 2:
		last.Blocked = []string{`^4\.17\.`}
	case 3:
		last.LimitedSupport = []string{"Egress is blocked"}
	}
	return o
}

func (g generator) smallOrgs() []*Org {
	publisher, heir := g.smallOrg("org0", 0), g.smallOrg("org1", 0, 0, 1)
	heir.Inherits = []string{publisher.ID}
	byFile := !g.oneIn(3)
	for _, o := range []*Org{publisher, heir} {
		o.ByFile, o.Addons, o.Checked, o.Enforced = byFile, byFile, true, !g.oneIn(4)
	}
	return []*Org{publisher, heir}
}

// smallFleet has at least one cluster of each provider.
func (g generator) smallFleet() *Org {
	o := g.smallOrg("org0", 0, pick(g, 0, 1), 1)
	o.Fleet = true
	order := g.Perm(len(o.Clusters))
	for _, i := range order[:1+g.IntN(2)] {
		g.leaveOCM(o.Clusters[i], OpenShift)
	}
	for i := range 2 {
		c := g.cluster(o.ID+"/"+o.nextName(), o)
		g.leaveOCM(c, ClusterAPI)
		c.Version, c.Blocked, c.Workloads = "1.32.3", nil, []string{"web"}
		c.Sector, c.SoakDays = o.Sectors[i].Name, i*g.IntN(2)
		o.Clusters = append(o.Clusters, c)
	}
	for _, c := range o.Clusters {
		c.Addons = nil
	}
	return o
}

func (g generator) addStandingRules(s *Scenario) {
	for _, o := range s.Orgs {
		s.Brakes = append(s.Brakes, Brakes{
			Org: o.ID, Zone: pick(g, "", "Europe/Berlin", "America/New_York"), PoolsKeepSchedule: g.oneIn(2),
			Healthy: o.Checked && g.oneIn(2), Failures: pick(g, 0, 0, 0, 2), Preflight: pick(g, "", "", PreflightOn, PreflightOn, PreflightOff, PreflightSkips),
		})
		last := pick(g, Brakes{}, Brakes{Stay: true}, Brakes{MinAge: 30 * time.Hour}, Brakes{MinAge: 5 * time.Hour, MinClusters: 2})
		last.Org, last.Sector = o.ID, o.Sectors[len(o.Sectors)-1].Name
		if len(o.Sectors) > 1 {
			s.Brakes = append(s.Brakes, last)
		}
	}
	// The stay is longer than some gaps between releases.
	if s.Orgs[0].Fleet && g.oneIn(6) {
		s.Brakes[0].StayFor = 18 * day
	}
	g.addGuards(s)
}

// round is one release of each kind, and what befalls it.
type round struct {
	generator
	*Scenario
	at                   time.Time
	number, minor, patch int
}

// later returns a time in the stretch that begins with the release.
func (r *round) later(within time.Duration) time.Time {
	return r.at.Add(time.Duration(r.IntN(int(within/time.Minute))) * time.Minute)
}

func (r *round) play() {
	r.number++
	r.patch++
	if r.number%5 == 2 {
		r.openMinor()
	}
	version := fmt.Sprintf("4.%d.%d", r.minor, r.patch)
	r.Releases = append(r.Releases, ocmsim.Release{Version: version, At: r.at})
	r.approve(Order{Version: version})
	r.befall(version)
	switch first := r.Orgs[0]; {
	case r.oneIn(2):
	case first.Fleet:
		r.releaseKubernetes()
	case first.Addons:
		r.releaseAddon()
	}
	r.addOrders(version)
	r.addTroubles(version)
	if r.oneIn(2) {
		r.addSlip()
	}
	if from := r.later(day).Add(-6 * time.Hour); r.oneIn(3) {
		r.Storms = append(r.Storms, Storm{from, from.Add(pick(r.generator, day, 2*day))})
	}
}

// openMinor begins the next minor, behind gates. People raise the target some days on.
func (r *round) openMinor() {
	r.minor, r.patch = r.minor+1, 1
	name := fmt.Sprintf("4.%d", r.minor)
	r.Gates = append(r.Gates, ocmsim.Gate{ID: "ocp-" + name, Minor: name, Label: GateOCP})
	if r.oneIn(2) {
		r.Gates = append(r.Gates, ocmsim.Gate{ID: "sts-" + name, Minor: name, Label: GateSTS, STSOnly: true})
	}
	if r.Targets != nil {
		r.Targets = append(r.Targets, Target{From: r.later(3 * day), Minor: name})
	}
}

func (r *round) releaseKubernetes() {
	n := len(r.KubeReleases)
	version := fmt.Sprintf("1.%d.%d", 32+n/3, 3+n%3)
	r.KubeReleases = append(r.KubeReleases, ocmsim.Release{Version: version, At: r.at})
	r.approve(Order{Version: version})
	if r.oneIn(5) {
		r.fail(ocmsim.Failure{Version: version, Kind: pick(r.generator, ocmsim.Hang, ocmsim.Fail)})
	}
}

func (r *round) releaseAddon() {
	version := fmt.Sprintf("1.%d.0", len(r.AddonReleases))
	r.AddonReleases = append(r.AddonReleases, ocmsim.AddonRelease{ID: Addon, Version: version, At: r.at})
	r.approve(Order{Version: version, Addon: Addon})
	if r.oneIn(5) {
		r.fail(ocmsim.Failure{Version: version, Addon: Addon})
	}
}

// approve has two people approve a release, where a rule may ask for that. One of them does it twice, and a third thinks better of it.
func (r *round) approve(release Order) {
	if !slices.ContainsFunc(r.Brakes, func(b Brakes) bool { return b.AnyApprovals+b.MinorApprovals > 0 }) {
		return
	}
	release.Kind, release.At, release.Until = "approve", r.later(day), r.at.Add(40*day)
	for _, by := range []string{"ann", "ANN", "bob"} {
		if by == "bob" {
			release.At = release.At.Add(pick(r.generator, 0, 10*time.Hour, 2*day))
		}
		release.By = by
		r.Orders = append(r.Orders, release)
	}
	if r.oneIn(3) {
		release.By, release.At, release.Regretted = "cy", r.at, true
		r.Orders = append(r.Orders, release)
	}
}

// fail strikes one upgrade or two, and someone resumes the version some days on.
func (r *round) fail(f ocmsim.Failure) {
	f.Times, f.For = 1+r.IntN(2), 7*time.Hour
	r.Failures = append(r.Failures, f)
	r.Orders = append(r.Orders, Order{Kind: "resume", At: r.later(2 * day).Add(3 * day), Version: f.Version, Addon: f.Addon})
}

// befall gives a release its flaw, if it has one.
func (r *round) befall(version string) {
	o := pick(r.generator, r.Orgs...)
	switch r.IntN(10) {
	case 0, 1:
		r.fail(ocmsim.Failure{Version: version, Kind: pick(r.generator, ocmsim.Fail, ocmsim.Vanish)})
	case 2:
		o.Blocked = append(o.Blocked, "^"+version+"$")
	case 3:
		halted := r.later(day)
		r.Orders = append(r.Orders, Order{Kind: "halt", At: halted, Version: version}, Order{Kind: "resume", At: halted.Add(2 * day), Version: version})
	case 4, 5:
		if own := o.clustersOf(OpenShift); len(own) > 0 {
			c := pick(r.generator, own...)
			c.Risky = append(c.Risky, version)
		} else {
			// The alert outlasts the next release.
			r.Failures = append(r.Failures, ocmsim.Failure{Version: version, Kind: ocmsim.Alert, After: 3 * time.Hour, For: 36 * day, Times: 1})
		}
	}
}

func (r *round) addOrders(version string) {
	g, o := r.generator, pick(r.generator, r.Orgs...)
	if from := r.later(day); r.oneIn(5) {
		r.Orders = append(r.Orders, Order{Kind: "freeze", At: from, LiftAt: from.Add(pick(g, 7*time.Hour, 2*day)), Sector: pick(g, "", "stage")})
	}
	if from := r.later(day); r.oneIn(6) {
		rule := &r.Brakes[slices.IndexFunc(r.Brakes, func(b Brakes) bool { return b.Org == o.ID })]
		rule.Freezes = append(rule.Freezes, Freeze{from, from.Add(pick(g, 3*time.Hour, day, 2*day)), r.oneIn(3)})
	}
	if from := r.later(day); r.oneIn(5) {
		r.Orders = append(r.Orders, Order{Kind: "skip", At: from, Until: from.Add(pick(g, 9*time.Hour, 3*day)), Cluster: pick(g, o.Clusters...).Name})
	}
	if r.oneIn(4) {
		r.Orders = append(r.Orders, Order{
			Kind: "expedite", At: r.later(day), Until: r.at.Add(3 * day), Version: version, Soak: pick(g, 0, 3*time.Hour),
			Now: r.oneIn(2), ThroughFreezes: r.oneIn(3), Regretted: r.oneIn(2),
		})
	}
}

func (r *round) addTroubles(version string) {
	g := r.generator
	if r.oneIn(2) {
		c := pick(g, r.Scenario.checks()...)
		t := Trouble{Check: c.Name, From: r.at, Until: r.later(2 * day), Result: pick(g, Fail, Fail, Down, NoData)}
		if c.After && t.Result == Fail {
			t.Version = version
			r.Orders = append(r.Orders, Order{Kind: "resume", At: t.Until.Add(day), Version: version})
		}
		r.Troubles = append(r.Troubles, t)
	}
	for _, c := range r.Orgs[0].clustersOf(OpenShift) {
		switch from := r.later(day); r.IntN(8) {
		case 0:
			r.Cordons = append(r.Cordons, Cordon{Cluster: c.Name, From: r.at, Until: from.Add(day)})
		case 1:
			r.Breakdowns = append(r.Breakdowns, Breakdown{Cluster: c.Name, From: r.at.Add(-Interval), Until: from.Add(day)})
		case 2:
			r.Outages = append(r.Outages, Outage{Cluster: c.Name, From: from, Until: from.Add(pick(g, 3*time.Hour, day))})
		}
	}
}

// addSlip makes one in the last organization, since an inheritor would hear of it a pass late.
func (r *round) addSlip() {
	g, o := r.generator, r.Orgs[len(r.Orgs)-1]
	kinds := []SlipKind{MistypedSector, MistypedDependency, CapitalWorkloads, MissingRules, EmptyRules, RenamedEnv, WrongClock}
	// A self-managed cluster is found by its context, whatever the file calls it.
	if o.ByFile && o.Clusters[1].Provider == "" {
		kinds = append(kinds, MistypedName)
	}
	if !o.Fleet {
		kinds = append(kinds, SleepingSector)
	}
	slip := Slip{Kind: pick(g, kinds...), From: r.at.Add(-Interval), Until: r.later(2 * day).Add(day)}
	switch slip.Kind {
	case WrongClock:
		slip.From, slip.Skew = r.later(day), pick(g, 500*day, -500*day, time.Hour, -time.Hour)
		slip.Until = slip.From.Add(Interval)
	case MissingRules, EmptyRules, RenamedEnv:
	default:
		slip.Org, slip.Cluster, slip.Sector = o.ID, o.Clusters[1].Name, o.Clusters[1].Sector
	}
	r.Slips = append(r.Slips, slip)
}
