package simtest

import (
	"math/rand/v2"
	"slices"
	"time"

	"drover/internal/sim/ocmsim"
)

// GenerateMixed is like GenerateBraked, with one fleet of all providers.
func GenerateMixed(seed uint64) *Scenario {
	s, g := Generate(seed), generator{rand.New(rand.NewPCG(seed, 5))}
	s.Orgs = s.Orgs[:1]
	o := s.Orgs[0]
	o.Fleet, o.ByFile, o.Addons, o.Checked, o.Enforced = true, true, false, false, false
	g.chain(o)
	for range 2 {
		o.Clusters = append(o.Clusters, g.cluster(o.nextName(), o))
	}
	for _, c := range o.Clusters {
		c.Alerts, c.Addons = nil, nil
		if !g.oneIn(3) {
			g.leaveOCM(c, OpenShift)
		}
	}
	for i := range 3 {
		c := g.cluster(o.ID+"/"+o.nextName(), o)
		g.leaveOCM(c, ClusterAPI)
		c.Version, c.Blocked, c.Workloads = KubernetesVersions()[0], nil, []string{"web"}
		if i == 0 {
			c.SoakDays, c.Sector = 0, ""
		}
		o.Clusters = append(o.Clusters, c)
	}

	addBrakes(s)
	for i := range s.Brakes {
		s.Brakes[i].Healthy = false
	}
	// Outside OCM nothing is rolled back, so a failure lasts until someone mends the cluster.
	failure := s.Failures[1]
	failure.For = 7 * time.Hour
	s.Failures = []ocmsim.Failure{failure, {Version: "1.33.1", Kind: ocmsim.Hang, For: 9 * time.Hour, Times: 1}}
	for _, c := range o.clustersOf(OpenShift) {
		if from := s.Start.Add(time.Duration(g.IntN(72)) * time.Hour); g.oneIn(4) {
			s.Outages = append(s.Outages, Outage{Cluster: c.Name, From: from, Until: from.Add(pick(g, 3*time.Hour, day))})
		}
	}
	return s
}

// leaveOCM gives a cluster to another provider, with a schedule that has slots shortly before passes, and others shortly after.
func (g generator) leaveOCM(c *Cluster, p Provider) {
	c.Cluster = ocmsim.Cluster{Name: c.Name, Version: c.Version, UpgradeDuration: c.UpgradeDuration}
	c.Provider, c.Invalid, c.WorkerLag = p, false, pick(g, 0, 20*time.Minute, 3*time.Hour)
	c.Schedule = pick(g, Schedule{}, Schedule{Minutes: []int{30}}, Schedule{Minutes: []int{45}, Weekdays: []int{1, 2, 4, 5, 0}},
		Schedule{Minutes: []int{25, 55}, Hours: []int{2, 3, 10, 11, 16}})
	c.Gated = p == OpenShift && g.oneIn(2)
	if c.Gated && !g.oneIn(4) {
		c.Approves = append(slices.Clone(c.Approves), AdminGate)
	}
}
