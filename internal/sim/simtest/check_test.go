package simtest

import (
	"slices"
	"testing"
	"time"

	"drover/internal/sim/ocmsim"
)

// story is a lawful run to doctor: canary takes 4.16.9, soaks it for a day, and prod is booked.
type story struct {
	*Scenario
	Record
	org                 *Org
	canary, prod, other *Cluster
}

func newStory() *story {
	s := &story{canary: cluster("canary"), prod: cluster("prod", "m"), other: cluster("other", "m")}
	s.Scenario = shop(s.canary, s.prod, s.other)
	s.org = s.Orgs[0]
	s.org.Enforced, s.Gates = true, []ocmsim.Gate{{ID: "gate", Minor: "4.17", Label: GateIngress}}
	s.org.Sectors = []Sector{{Name: "stage"}, {Name: "empty", After: []string{"stage"}}, {Name: "prod", After: []string{"empty"}}}
	s.canary.Sector, s.prod.Sector, s.prod.SoakDays = "stage", "prod", 1
	s.Now = s.Start.Add(day + Interval)
	s.CheckIns = map[string][]time.Time{s.org.HistoryKey(""): {s.Start, s.Start.Add(Interval), s.Now}}
	s.Events = []ocmsim.Event{
		{At: s.Start.Add(Interval), Kind: ocmsim.Finished, Cluster: "canary", Version: "4.16.9"},
		{At: s.Now, Kind: ocmsim.Booked, Cluster: "prod", Client: s.org.Writer(), Version: "4.16.9", NextRun: s.Now.Add(8 * time.Minute)},
	}
	return s
}

func (s *story) booking() *ocmsim.Event { return &s.Events[len(s.Events)-1] }

// before adds an event just before the booking.
func (s *story) before(e ocmsim.Event) {
	e.At = s.Now.Add(-time.Minute)
	s.Events = slices.Insert(s.Events, len(s.Events)-1, e)
}

func (s *story) busy(name string) {
	s.before(ocmsim.Event{Kind: ocmsim.Booked, Cluster: name, Client: ocmsim.Person, PolicyID: "earlier"})
}

func (s *story) limit(limit int, percent bool) {
	s.org.Sectors[2].Limit, s.org.Sectors[2].Percent, s.other.Sector = limit, percent, "prod"
	s.busy("other")
}

// slip makes a mistake about other, in the first sector, for the whole story.
func (s *story) slip(kind SlipKind) {
	s.other.Sector = "stage"
	s.Slips = []Slip{{Kind: kind, From: s.Start, Until: s.Now.Add(day), Org: "shop", Cluster: "other", Sector: "stage"}}
}

// alone leaves other as the only cluster of the first sector.
func (s *story) alone() { s.canary.Sector = "" }

// expedite lets prod go, which has not soaked enough.
func (s *story) expedite(until, lifted time.Time) {
	s.prod.SoakDays, s.Record.Orders = 2, []Order{{Kind: "expedite", At: s.Start, Until: until, Lifted: lifted, Version: "4.16.9"}}
}

func (s *story) rule(sector string, rule Brakes) {
	rule.Org, rule.Sector = "shop", sector
	s.Brakes = append(s.Brakes, rule)
}

func (s *story) order(o Order) {
	o.At = s.Start
	s.Record.Orders = append(s.Record.Orders, o)
}

// starts lets the booking begin.
func (s *story) starts() {
	s.Events = append(s.Events, ocmsim.Event{At: s.booking().NextRun, Kind: ocmsim.Started, Cluster: "prod", From: "4.16.8", Version: "4.16.9"})
}

// approve has two people's approvals asked for, and these given.
func (s *story) approve(release string, people ...string) {
	s.rule("prod", Brakes{AnyApprovals: 2})
	for _, by := range people {
		s.order(Order{Kind: "approve", Version: release, By: by})
	}
}

func (s *story) limitSupport(setting Preflight) {
	s.prod.LimitedSupport = []string{"Egress is blocked"}
	s.rule("prod", Brakes{Preflight: setting})
}

func (s *story) hurry(now, throughFreezes bool) {
	s.order(Order{Kind: "expedite", Version: "4.16.9", Until: s.Now.Add(day), Now: now, ThroughFreezes: throughFreezes})
}

// window opens one of 150 minutes at this hour. The booking is for 10:00.
func (s *story) window(hour int, expected time.Duration) {
	s.prod.Schedule.Hours = []int{hour}
	s.rule("prod", Brakes{Window: 150 * time.Minute, Expected: expected})
}

// answer has the check answer so long after the booking.
func (s *story) answer(cluster string, after time.Duration, id string, result Result) {
	s.Answers = append(s.Answers, Answer{At: s.Now.Add(after), ID: id, Check: "well", Cluster: cluster, Version: "4.16.9", Result: result})
}

func (s *story) checkBefore() {
	s.rule("prod", Brakes{Checks: []CheckRule{{Name: "well", Webhook: true}}})
}

// checkAfter gives the canary a check that must pass for two hours, and its hourly answers.
func (s *story) checkAfter(results ...Result) {
	s.rule("stage", Brakes{Checks: []CheckRule{{Name: "well", After: true, For: 2 * time.Hour}}})
	for i, result := range results {
		s.answer("canary", time.Duration(i-2)*time.Hour, "", result)
	}
}

func TestEachCheckCanFail(t *testing.T) {
	lagging := []ocmsim.NodePool{{ID: "workers"}}
	for name, c := range map[string]struct {
		want   Rule
		doctor func(*story)
	}{
		"untouched":               {"", func(*story) {}},
		"within a limit":          {"", func(s *story) { s.limit(2, false) }},
		"organization blocks":     {Blocked, func(s *story) { s.org.Blocked = []string{`16\.9`} }},
		"cluster blocks":          {Blocked, func(s *story) { s.prod.Blocked = []string{`^4\.16`} }},
		"mutex":                   {Room, func(s *story) { s.busy("other") }},
		"percentage":              {Room, func(s *story) { s.limit(50, true) }},
		"limit without mutex":     {Room, func(s *story) { s.limit(1, false); s.prod.Mutexes, s.other.Mutexes = nil, nil }},
		"broken one ahead":        {SectorOrder, func(s *story) { s.other.Sector, s.other.State = "stage", "error" }},
		"pool ahead":              {SectorOrder, func(s *story) { s.canary.NodePools = lagging }},
		"mutex of another sector": {Room, func(s *story) { s.limit(2, false); s.other.Sector = "" }},
		"two sectors ahead":       {SectorOrder, func(s *story) { s.canary.Sector, s.other.Sector = "empty", "stage" }},
		"sleeper":                 {SectorOrder, func(s *story) { s.alone(); s.slip(SleepingSector) }},
		"sleeper beside a member": {"", func(s *story) { s.other.Sector, s.other.State = "stage", "hibernating" }},
		"not found":               {SectorOrder, func(s *story) { s.alone(); s.slip(MistypedName); s.other.Version = "4.16.9" }},
		"stray":                   {SectorOrder, func(s *story) { s.slip(MistypedSector) }},
		"capitals":                {SectorOrder, func(s *story) { s.slip(CapitalWorkloads) }},
		"mistyped dependency":     {SectorOrder, func(s *story) { s.slip(MistypedDependency); s.other.Version = "4.16.9" }},
		"blocked channel": {Blocked, func(s *story) {
			s.booking().Kind, s.booking().Channel, s.prod.Blocked = ocmsim.ChannelSwitched, "stable-4.17", []string{`^4\.17\.`}
		}},
		"expedited":             {"", func(s *story) { s.expedite(s.Now.Add(time.Hour), time.Time{}) }},
		"slot past an expedite": {Soak, func(s *story) { s.expedite(s.booking().NextRun, time.Time{}) }},
		"lifted expedite": {Lifted, func(s *story) {
			s.expedite(s.Now.Add(time.Hour), s.Now)
			s.starts()
		}},
		"stored on a wrong clock": {Clock, func(s *story) { s.Slips = []Slip{{Kind: WrongClock, From: s.Start, Until: s.Start.Add(time.Hour)}} }},
		"booked on a wrong clock": {Clock, func(s *story) {
			s.booking().At = s.Now.Add(time.Second)
			s.Slips = []Slip{{Kind: WrongClock, From: s.booking().At, Until: s.Now.Add(time.Hour)}}
		}},
		"publisher": {Publisher, func(s *story) {
			s.org.Inherits, s.Orgs = []string{"lab"}, append(s.Orgs, &Org{ID: "lab", Clusters: []*Cluster{cluster("lab")}})
		}},
		"a second short":  {Soak, func(s *story) { s.Events[0].At = s.Events[0].At.Add(time.Second) }},
		"other workload":  {Soak, func(s *story) { s.prod.Workloads = []string{"web", "db"} }},
		"alert":           {Soak, func(s *story) { s.before(ocmsim.Event{Kind: ocmsim.AlertRaised, Cluster: "canary", Key: "Down"}) }},
		"between slots":   {Slot, func(s *story) { s.booking().NextRun = s.Now.Add(7 * time.Minute) }},
		"a later slot":    {Slot, func(s *story) { s.booking().NextRun = s.Now.Add(68 * time.Minute) }},
		"before its slot": {Slot, func(s *story) { s.prod.Provider = OpenShift }},
		"at its slot":     {"", func(s *story) { s.prod.Provider, s.prod.Schedule.Minutes = OpenShift, []int{s.Now.Minute()} }},
		"unapproved gate": {Gate, func(s *story) { s.booking().Kind, s.booking().Gate = ocmsim.Agreed, "gate" }},
		"open gate":       {Gate, func(s *story) { s.booking().Version, s.prod.Sector, s.prod.SoakDays = "4.17.1", "", 0 }},
		"already busy":    {Twice, func(s *story) { s.busy("prod") }},
		"already there":   {Twice, func(s *story) { s.prod.Version = "4.16.9" }},
		"pool goes first": {PoolOrder, func(s *story) {
			s.prod.NodePools, s.booking().NodePool, s.booking().NextRun = lagging, "workers", s.Now
		}},
		"pool left":       {PoolOrder, func(s *story) { s.prod.NodePools = []ocmsim.NodePool{{ID: "workers", Version: "4.16.7"}} }},
		"halted by order": {Halted, func(s *story) { s.Record.Orders = []Order{{Kind: "halt", At: s.Start, Version: "4.16.9"}} }},
		"failed elsewhere": {Halted, func(s *story) {
			s.before(ocmsim.Event{Kind: ocmsim.Failed, Cluster: "other", Version: "4.16.9"})
		}},
		"frozen": {Frozen, func(s *story) {
			s.Brakes = []Brakes{{Org: "shop", Freezes: []Freeze{{From: s.Now, Until: s.Now.Add(time.Hour)}}}}
			s.booking().Kind, s.booking().From = ocmsim.Started, "4.16.8"
		}},
		"too young":    {Evidence, func(s *story) { s.Brakes = []Brakes{{Org: "shop", MinAge: day + time.Second}} }},
		"too few":      {Evidence, func(s *story) { s.Brakes = []Brakes{{Org: "shop", MinClusters: 2}} }},
		"another zone": {Slot, func(s *story) { s.Brakes = []Brakes{{Org: "shop", Zone: "Asia/Kolkata"}} }},
		"unhealthy": {Unhealthy, func(s *story) {
			s.Brakes, s.prod.Alerts = []Brakes{{Org: "shop", Healthy: true}}, []string{"Down"}
		}},
		"approved":                 {"", func(s *story) { s.approve("4.16", "ann", "bob") }},
		"approved by one, twice":   {Unapproved, func(s *story) { s.approve("4.16.9", "ann", "Ann") }},
		"another release approved": {Unapproved, func(s *story) { s.approve("4.16.10", "ann", "bob") }},
		"approval lifted in time":  {Unapproved, func(s *story) { s.approve("4.16", "ann", "bob"); s.Record.Orders[0].Lifted = s.Now; s.starts() }},
		"a patch needs none":       {"", func(s *story) { s.rule("prod", Brakes{MinorApprovals: 1}) }},
		"checked before":           {"", func(s *story) { s.checkBefore(); s.answer("prod", 0, "1", Pass) }},
		"pending before":           {CheckBefore, func(s *story) { s.checkBefore(); s.answer("prod", 0, "1", Pending) }},
		"an old pass":              {CheckBefore, func(s *story) { s.checkBefore(); s.answer("prod", -Interval, "1", Pass) }},
		"failed while booked": {CheckBefore, func(s *story) {
			s.checkBefore()
			s.answer("prod", 0, "1", Pass)
			s.answer("prod", time.Minute, "1", Fail)
			s.starts()
		}},
		"two ids": {SecondID, func(s *story) {
			s.checkBefore()
			s.answer("prod", -Interval, "1", Pending)
			s.answer("prod", 0, "2", Pass)
		}},
		"checked after":           {"", func(s *story) { s.checkAfter(Pass, Pass, Pass) }},
		"not for long enough":     {SectorOrder, func(s *story) { s.checkAfter(Pass, Pass) }},
		"a break in for":          {SectorOrder, func(s *story) { s.checkAfter(Pass, NoData, Pass) }},
		"mutex during checks":     {Room, func(s *story) { s.checkAfter(Pass); s.prod.Sector, s.canary.Mutexes = "", s.prod.Mutexes }},
		"failed after":            {Halted, func(s *story) { s.checkAfter(Fail); s.prod.Sector = "" }},
		"no answer halts nothing": {"", func(s *story) { s.checkAfter(Down); s.prod.Sector = "" }},
		"on during checks":        {CheckAfter, func(s *story) { s.checkAfter(Pass); s.booking().Cluster, s.booking().Version = "canary", "4.16.10" }},
		"just fits a window":      {"", func(s *story) { s.window(9, 0) }},
		"before a window":         {Window, func(s *story) { s.window(11, 0) }},
		"ends past a window":      {Window, func(s *story) { s.window(9, 91*time.Minute) }},
		"pool past a window": {Window, func(s *story) {
			s.window(7, 0)
			s.prod.Version, s.prod.NodePools, s.booking().NodePool = "4.16.9", []ocmsim.NodePool{{ID: "workers", Version: "4.16.8"}}, "workers"
		}},
		"now, past a window":           {"", func(s *story) { s.window(11, 0); s.hurry(true, false) }},
		"now, but frozen":              {Frozen, func(s *story) { s.hurry(true, false); s.order(Order{Kind: "freeze"}) }},
		"through a freeze":             {"", func(s *story) { s.hurry(false, true); s.order(Order{Kind: "freeze"}) }},
		"through freezes, but not now": {Window, func(s *story) { s.window(11, 0); s.hurry(false, true) }},
		"freeze lifted":                {"", func(s *story) { s.order(Order{Kind: "freeze", Lifted: s.Now.Add(-time.Second)}) }},
		"skipped":                      {Skipped, func(s *story) { s.order(Order{Kind: "skip", Cluster: "prod", Until: s.Now.Add(day)}) }},
		"skipped one ahead": {"", func(s *story) {
			s.other.Sector = "stage"
			s.order(Order{Kind: "skip", Cluster: "other", Until: s.Now.Add(day)})
		}},
		"skip over":               {SectorOrder, func(s *story) { s.other.Sector = "stage"; s.order(Order{Kind: "skip", Cluster: "other", Until: s.Now}) }},
		"limited support":         {Unfit, func(s *story) { s.limitSupport(PreflightOn) }},
		"limited support skipped": {"", func(s *story) { s.limitSupport(PreflightSkips) }},
		"no pre-flight in OCM":    {"", func(s *story) { s.limitSupport("") }},
		"cordoned": {Unfit, func(s *story) {
			s.prod.Provider, s.prod.Schedule, s.Cordons = OpenShift, Schedule{}, []Cordon{{Cluster: "prod", Until: s.Now.Add(day)}}
		}},
		"invalid policy": {HandsOff, func(s *story) { s.prod.Invalid = true }},
		"identity":       {Identity, func(s *story) { s.org.OwnLogin = true }},
		"violation":      {BadRequest, func(s *story) { s.Violations = []ocmsim.Violation{{}} }},
	} {
		s := newStory()
		c.doctor(s)
		findings := Check(s.Scenario, s.Record)
		if c.want == "" && findings != nil || c.want != "" && (len(findings) != 1 || findings[0].Rule != c.want) {
			t.Errorf("%s: want %q, got %v", name, c.want, findings)
		}
	}
}

func TestOnlyAClusterThatCouldMoveIsOutstanding(t *testing.T) {
	s := newStory()
	s.Events, s.other.Blocked = s.Events[:1], []string{`4\.16\.9`}
	if left := Outstanding(s.Scenario, s.Record); len(left) != 1 || left[0].Cluster != "prod" {
		t.Errorf("want prod alone, got %v", left)
	}
	s.prod.Workloads = []string{"db"}
	noFindings(t, Outstanding(s.Scenario, s.Record))
}
