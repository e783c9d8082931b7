package simtest

import (
	"math/rand/v2"
	"time"
)

// GenerateGuarded is GenerateBraked or, for an odd seed, GenerateMixed, with approvals, checks, pre-flight, windows, skips and the fast lane.
// After six days every trouble is over, and every version approved.
func GenerateGuarded(seed uint64) *Scenario {
	s, g := Generate(seed), generator{rand.New(rand.NewPCG(seed, 7))}
	if seed%2 == 1 {
		s = GenerateMixed(seed)
	} else {
		s.Orgs = s.Orgs[:min(len(s.Orgs), 2)]
		g.chain(s.Orgs[0])
		addBrakes(s)
	}
	// Other holds are made rare, so that most clusters get as far as their guards.
	for _, c := range s.Orgs[0].Clusters {
		if !g.oneIn(8) {
			c.SoakDays, c.Blocked, c.State, c.Invalid, c.Alerts = 0, nil, "", false, nil
		}
	}
	s.JobDuration = pick(g, 0, 20*time.Minute, time.Hour)
	g.addGuards(s)
	g.addTroubles(s)
	g.addOrders(s)
	g.addPreflight(s)
	return s
}

func (g generator) addGuards(s *Scenario) {
	for _, o := range s.Orgs {
		s.Brakes = append(s.Brakes, Brakes{Org: o.ID, Checks: []CheckRule{pick(g, g.checks(o.ID, 1)...)}})
		for _, sector := range o.Sectors {
			s.Brakes = append(s.Brakes, g.guard(o, sector.Name))
		}
	}
}

func (g generator) within(s *Scenario, d time.Duration) time.Time {
	return s.Start.Add(time.Duration(g.IntN(int(d/time.Minute))) * time.Minute)
}

// checks has each kind of check with a chance of one in n.
func (g generator) checks(prefix string, n int) (checks []CheckRule) {
	for _, c := range []CheckRule{
		{Name: "calm"}, {Name: "backup", Webhook: true},
		{Name: "errors", After: true, For: pick(g, 0, 90*time.Minute, 4*time.Hour)}, {Name: "smoke", After: true, Webhook: true},
	} {
		if g.oneIn(n) {
			c.Name = prefix + "_" + c.Name
			checks = append(checks, c)
		}
	}
	return checks
}

// guard returns a sector's rule. Under a window, its clusters get schedules that leave the window shut at times, and upgrades that fit.
func (g generator) guard(o *Org, sector string) Brakes {
	rule := pick(g, Brakes{}, Brakes{MinorApprovals: 2}, Brakes{AnyApprovals: 1}, Brakes{AnyApprovals: 2})
	rule.Org, rule.Sector, rule.Checks = o.ID, sector, g.checks(o.ID+"_"+sector, 2)
	if g.oneIn(2) {
		return rule
	}
	rule.Window, rule.Expected = 5*time.Hour, pick(g, 0, 0, 150*time.Minute)
	for _, c := range o.Clusters {
		if c.Sector == sector {
			c.Schedule = Schedule{Minutes: []int{pick(g, 0, 25)}, Hours: pick(g, []int{9}, []int{4, 16}, []int{22})}
			c.UpgradeDuration, c.WorkerLag = min(c.UpgradeDuration, 2*time.Hour), min(c.WorkerLag, 20*time.Minute)
		}
	}
	return rule
}

func (s *Scenario) checks() (all []CheckRule) {
	for _, rule := range s.Brakes {
		all = append(all, rule.Checks...)
	}
	return all
}

func (g generator) addTroubles(s *Scenario) {
	for _, c := range s.checks() {
		from := g.within(s, 2*day)
		t := Trouble{Check: c.Name, From: from, Until: from.Add(pick(g, time.Hour, 5*time.Hour, day)), Result: pick(g, Fail, Fail, Down, NoData)}
		if c.After && t.Result == Fail {
			t.Version, t.From = pick(g, "4.16.9", "4.16.10", "4.17.1", "1.33.1"), s.Start
			s.Orders = append(s.Orders, Order{Kind: "resume", At: s.Start.Add(5 * day), Version: t.Version})
		}
		s.Troubles = append(s.Troubles, t)
	}
}

func (g generator) addPreflight(s *Scenario) {
	for i := range s.Brakes {
		if g.oneIn(4) {
			s.Brakes[i].Preflight = pick(g, PreflightOn, PreflightOn, PreflightOff, PreflightSkips)
		}
	}
	// Limited support never ends, so it goes to a cluster that few others wait for.
	if inOCM := s.Orgs[0].clustersOf(""); len(inOCM) > 3 {
		inOCM[len(inOCM)-1].LimitedSupport = []string{"Egress is blocked"}
	}
	for _, c := range s.Orgs[0].clustersOf(OpenShift) {
		if from := g.within(s, day); g.oneIn(3) {
			s.Cordons = append(s.Cordons, Cordon{Cluster: c.Name, From: from, Until: from.Add(pick(g, 5*time.Hour, 2*day))})
		}
	}
}

func (g generator) addOrders(s *Scenario) {
	frozen, skipped := g.within(s, 2*day), g.within(s, day)
	hurry := Order{Kind: "expedite", At: g.within(s, 2*day), Until: s.Start.Add(4 * day), Version: pick(g, "4.16.10", "4.17.1", "1.33.1")}
	hurry.Now, hurry.ThroughFreezes, hurry.Regretted = !g.oneIn(4), g.oneIn(2), g.oneIn(4)
	s.Orders = append(s.Orders, hurry,
		Order{Kind: "freeze", At: frozen, LiftAt: frozen.Add(pick(g, 5*time.Hour, day)), Sector: pick(g, "", "stage")},
		Order{Kind: "skip", At: skipped, Until: skipped.Add(pick(g, 7*time.Hour, 3*day)), Cluster: s.Orgs[0].Clusters[1+g.IntN(2)].Name},
		Order{Kind: "approve", At: s.Start, Version: pick(g, "4.16.9", "4.16.10"), By: "cy", Regretted: true},
		Order{Kind: "approve", At: s.Start, Version: "4.17.1", By: "dee", LiftAt: g.within(s, 3*day)},
	)
	// Ann approves twice, and still counts once.
	for i, by := range []string{"ann", "ANN", "bob"} {
		for _, release := range []Order{{Version: "4.16"}, {Version: "4.17"}, {Version: "1.32"}, {Version: "1.33.1"}, {Version: "1.1.0", Addon: Addon}, {Version: "1.2", Addon: Addon}} {
			release.Kind, release.By, release.At = "approve", by, g.within(s, time.Duration(2+i/2)*day)
			s.Orders = append(s.Orders, release)
		}
	}
}
