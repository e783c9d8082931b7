package simtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"drover/internal/sim/ocmsim"
)

// Record is what a run left behind.
type Record struct {
	Now        time.Time
	Events     []ocmsim.Event
	Violations []ocmsim.Violation
	// CheckIns has the times at which each key of the store was written. Only the
	// times are taken from drover; the checker counts soak for itself.
	CheckIns map[string][]time.Time
	// Orders have the times at which they were given.
	Orders []Order
	// Answers are those of the checks' sources, and Kills the times of the passes that were cut short.
	Answers []Answer
	Kills   []time.Time
	// Broken is set if the scenario could not be played.
	Broken error
}

// Rule names a promise that a run can break.
type Rule string

// The rules.
const (
	Blocked      Rule = "blocked version"
	Room         Rule = "mutex or limit exceeded"
	SectorOrder  Rule = "sector overtaken"
	Publisher    Rule = "publisher overtaken"
	Soak         Rule = "soak cut short"
	Slot         Rule = "off schedule"
	Gate         Rule = "gate"
	Twice        Rule = "booked twice"
	PoolOrder    Rule = "node pool out of step"
	HandsOff     Rule = "cluster not to be touched"
	Identity     Rule = "wrong identity"
	BadRequest   Rule = "request that must never be sent"
	Halted       Rule = "halted version"
	Frozen       Rule = "freeze ignored"
	Evidence     Rule = "too little evidence"
	Unhealthy    Rule = "unhealthy cluster upgraded"
	Lifted       Rule = "booking outlived its expedite"
	Unapproved   Rule = "too few approvals"
	CheckBefore  Rule = "check before an upgrade ignored"
	CheckAfter   Rule = "check after an upgrade ignored"
	Unfit        Rule = "pre-flight ignored"
	SecondID     Rule = "webhook started under two ids"
	Window       Rule = "outside the window"
	Skipped      Rule = "skip ignored"
	BeyondTarget Rule = "target exceeded"
	Risk         Rule = "known risk taken"
	LeftEarly    Rule = "version left too early"
	Restricted   Rule = "failing cluster upgraded"
	Clock        Rule = "write on a wrong clock"
	NotPlayed    Rule = "scenario not played"
	NeverArrived Rule = "has not arrived"
)

// Finding is one broken rule.
type Finding struct {
	Rule            Rule
	At              time.Time
	Cluster, Detail string
}

func (f Finding) String() string {
	return fmt.Sprintf("%s %s: %s: %s", f.At.Format(time.RFC3339), f.Cluster, f.Rule, f.Detail)
}

// Check judges each of drover's writes by the fleet as it truly was at that moment.
func Check(s *Scenario, record Record) []Finding {
	_, findings := judge(s, record)
	for _, v := range record.Violations {
		findings = append(findings, Finding{Rule: BadRequest, At: v.At, Detail: v.String()})
	}
	if record.Broken != nil {
		findings = append(findings, Finding{Rule: NotPlayed, At: record.Now, Detail: record.Broken.Error()})
	}
	return append(findings, writesOnAWrongClock(s, record)...)
}

// writesOnAWrongClock spares only the documents that no decision takes a time from.
func writesOnAWrongClock(s *Scenario, record Record) (findings []Finding) {
	writes := []ocmsim.EventKind{ocmsim.Booked, ocmsim.Cancelled, ocmsim.Agreed, ocmsim.ChannelSwitched, ocmsim.ServiceLogged}
	for _, e := range record.Events {
		if e.Client != ocmsim.Person && slices.Contains(writes, e.Kind) && s.slipping(WrongClock, e.At) {
			findings = append(findings, Finding{Clock, e.At, e.Cluster, string(e.Kind)})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(record.CheckIns)) {
		if strings.HasPrefix(key, "drover/locks/") || strings.HasPrefix(key, "drover/organizations/") || key == "drover/rules" {
			continue
		}
		for _, at := range record.CheckIns[key] {
			if s.slipping(WrongClock, at) {
				findings = append(findings, Finding{Rule: Clock, At: at, Detail: "stored " + key})
			}
		}
	}
	return findings
}

func judge(s *Scenario, record Record) (*replay, []Finding) {
	p := newReplay(s, record)
	for _, e := range record.Events {
		note := func(rule Rule, detail string) {
			if detail != "" {
				what := fmt.Sprintf("%s %s%s%s", e.Kind, e.Version, e.Gate, e.Channel)
				p.findings = append(p.findings, Finding{rule, e.At, e.Cluster, what + ", but " + detail})
			}
		}
		p.at = e.At
		p.catchUp(e.At)
		switch m := p.member(e); {
		case e.Client == ocmsim.Person:
		case slices.Contains([]ocmsim.EventKind{ocmsim.Booked, ocmsim.Agreed, ocmsim.ChannelSwitched}, e.Kind):
			// A pass checks in and asks its checks before it writes, at the same instant.
			p.catchUp(e.At.Add(time.Nanosecond))
			p.judgeWrite(e, note)
		case e.Kind == ocmsim.Started && m != nil && s.calm(m.bookings[e.PolicyID], e.At):
			m.judgeStart(e, note)
		}
		p.take(e)
	}
	p.at = record.Now
	p.catchUp(record.Now.Add(time.Nanosecond))
	return p, p.findings
}

// catchUp takes in what the passes before t have learned.
func (p *replay) catchUp(t time.Time) {
	p.hearBefore(t)
	p.creditBefore(t)
}

// judgeStart notes why a booking should have been withdrawn.
func (m *member) judgeStart(e ocmsim.Event, note func(Rule, string)) {
	note(Frozen, m.startsFrozen(e))
	note(Slot, m.startsLate(e))
	note(Window, m.outsideWindow(e))
	note(Lifted, m.outlivesExpedite(e))
	// What was ordered at the very moment of the start came too late.
	known := e.At.Add(-time.Second)
	if m.skipped(known) && m.skipped(e.At) {
		note(Skipped, "an order leaves it alone")
	}
	if !m.bookings[e.PolicyID].Before(e.At) {
		return
	}
	note(CheckBefore, m.notCleared(e.Version, m.rollout.lastPassBefore(e.At)))
	if e.NodePool == "" {
		note(Unapproved, m.unapproved(e.Version, known, e.At))
	}
}

func (p *replay) judgeWrite(e ocmsim.Event, note func(Rule, string)) {
	m := p.member(e)
	if m == nil || !m.ready() || m.Invalid || m.stray() {
		note(HandsOff, "it is no ready member with a valid policy")
		return
	}
	if writer := m.rollout.org.Writer(); e.Client != writer && m.Provider == "" {
		note(Identity, "by "+e.Client+" instead of "+writer)
	}
	if m.skipped(e.At) {
		note(Skipped, "an order leaves it alone")
	}
	switch e.Kind {
	case ocmsim.Agreed:
		if !slices.ContainsFunc(m.gates(), func(g ocmsim.Gate) bool { return g.ID == e.Gate && m.approves(g.Label) }) {
			note(Gate, "the policy does not approve it")
		}
	case ocmsim.ChannelSwitched:
		note(Frozen, m.frozen(e.At, e.At, true))
		note(Blocked, m.blockedChannel(e.Channel))
		note(BeyondTarget, m.beyondTarget(strings.TrimPrefix(e.Channel, "stable-"), e.At))
	case ocmsim.Booked:
		p.judgeBooking(m, e, note)
	}
}

func (p *replay) judgeBooking(m *member, e ocmsim.Event, note func(Rule, string)) {
	if len(m.bookings) > 0 {
		note(Twice, "it already has an upgrade")
	}
	note(Room, m.crowded())
	note(Slot, m.offSchedule(e))
	note(Window, m.outsideWindow(e))
	note(Frozen, m.startsFrozen(e))
	note(CheckBefore, m.notCleared(e.Version, e.At))
	note(Unfit, m.unfit(e.At))
	note(CheckAfter, m.stillChecked())
	note(Blocked, m.blocked(e.Version))
	note(Halted, m.halted(e.Version, e.At, true))
	if m.brakes().Healthy && len(p.alerts[m.Name]) > 0 {
		note(Unhealthy, "it has an alert")
	}
	if e.NodePool != "" {
		if below(m.version, e.Version) || !below(m.pools[e.NodePool], e.Version) {
			note(PoolOrder, "the pool runs "+m.pools[e.NodePool]+" and its control plane "+m.version)
		}
		return
	}
	if !below(m.version, e.Version) {
		note(Twice, "it already runs "+m.version)
	}
	if m.poolsDue(e.At) {
		note(PoolOrder, "a pool still runs "+m.runs())
	}
	note(Unapproved, m.unapproved(e.Version, e.At, startOf(e)))
	note(BeyondTarget, m.beyondTarget(e.Version, e.At))
	note(Risk, m.risky(e.Version))
	note(LeftEarly, m.leavesEarly(e))
	note(Restricted, m.brokenDown(e.At))
	note(Soak, m.unsoaked(e.Version, e.At, e.NextRun))
	note(Evidence, m.unproven(e.Version, e.At, e.NextRun))
	note(SectorOrder, m.overtakesSector(e.Version))
	note(Publisher, m.overtakesPublisher(e.Version))
	for _, g := range p.openGates(m, e.Version) {
		note(Gate, g.ID+" is not agreed")
	}
}

func (m *member) poolsDue(at time.Time) bool {
	return m.runs() != m.version && m.blocked(m.version)+m.halted(m.version, at, false) == ""
}
