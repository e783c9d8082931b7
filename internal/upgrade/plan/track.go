package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"drover/internal/lib/version"
)

// vanishGrace is how long a cluster's version may lag behind the end of its upgrade.
const vanishGrace = 15 * time.Minute

// Seen is an upgrade that is listed, or was and has not been accounted for.
type Seen struct {
	Upgrade
	// Own is set where drover booked it.
	Own  bool            `json:"own,omitempty"`
	From version.Version `json:"from,omitzero"`
	// Orders are the ids of those that its booking needed.
	Orders []string `json:"orders,omitempty"`
	// Alerts are the health errors from before it began, which are not its fault.
	Alerts []string `json:"alerts,omitempty"`
	// Risks are the names of those that the update graph had on its edge when it began.
	Risks []string  `json:"risks,omitempty"`
	Began time.Time `json:"began,omitzero"`
	// Withdrawn is when drover cancelled it, and Missed when a list first lacked it.
	Withdrawn time.Time `json:"withdrawn,omitzero"`
	Missed    time.Time `json:"missed,omitzero"`
	// FailingSince is when a list first showed it as failing, with none since that did not.
	FailingSince time.Time `json:"failingSince,omitzero"`
	// Stuck and Over are set once that is on record.
	Stuck bool `json:"stuck,omitempty"`
	Over  bool `json:"over,omitempty"`
}

// is tells the runs of an automatic upgrade apart, which share an id.
func (s Seen) is(u Upgrade) bool {
	return s.ID == u.ID && s.Pool == u.Pool && (!u.Automatic || s.Version.Equal(u.Version))
}

// vanished reports an upgrade that began and is gone, with no word on how it ended.
func (s Seen) vanished() bool { return !s.Missed.IsZero() && !s.Began.IsZero() }

func (m Memory) seen(u Upgrade) *Seen {
	if i := slices.IndexFunc(m.Seen, func(s Seen) bool { return s.is(u) }); i >= 0 {
		return &m.Seen[i]
	}
	return nil
}

func (m Memory) vanished() *Seen {
	if i := slices.IndexFunc(m.Seen, Seen.vanished); i >= 0 {
		return &m.Seen[i]
	}
	return nil
}

// tracker follows one member's upgrades from the last pass to this one.
type tracker struct {
	*Member
	now    time.Time
	next   Memory
	events []Event
}

func (t *tracker) tell(kind EventKind, s Seen, why string) {
	t.events = append(t.events, Event{
		Kind: kind, Member: t.Member, Of: s.ID, Own: s.Own, Pool: s.Pool,
		From: s.From, Version: s.Version, Start: cmp.Or(s.Began, s.NextRun), Why: why,
	})
}

func (t *tracker) followUpgrades() {
	t.next.Seen = nil
	for _, u := range t.Upgrades.Value {
		t.next.Seen = append(t.next.Seen, t.listed(u))
	}
	for _, s := range t.Memory.Seen {
		switch {
		case s.Version.IsZero() || slices.ContainsFunc(t.Upgrades.Value, s.is):
		case !s.Over:
			t.unlisted(s)
		case s.Phase == PhaseFailed && t.Traits.StartsWhenWritten() && !t.Version.Less(s.Version):
			t.finish(s)
		}
	}
}

func (t *tracker) listed(u Upgrade) Seen {
	s, known := t.recall(u)
	if t.Traits.StartsWhenWritten() && u.waiting() && !s.Withdrawn.IsZero() {
		// A cleared request is gone at once, so someone has asked for the same version since.
		s, known = Seen{From: s.From, Alerts: t.Unhealthy}, false
	}
	s.Own = s.Own && !u.Foreign
	if t.Traits.StartsWhenWritten() {
		u.NextRun = cmp.Or(u.NextRun, s.NextRun)
	}
	s.Upgrade, s.Missed = u, time.Time{}
	s.FailingSince = s.failingSince(t.now)
	// A failed upgrade may recover.
	s.Over = s.Over && u.over()
	if s.Began.IsZero() && u.waiting() && t.Alerts.Read() {
		s.Alerts = t.Unhealthy
	}
	if s.Began.IsZero() && t.Graph.Graph != nil && (u.waiting() || !known || t.Traits.StartsWhenWritten()) {
		edge, _ := t.Graph.Edge(s.From, s.Version)
		s.Risks = edge.RiskNames()
	}
	if !known && !u.over() && !u.Version.IsZero() {
		t.tell(EventBooked, s, "")
	}
	if s.Began.IsZero() && u.Running() {
		s.Began, s.Withdrawn = cmp.Or(u.dueSince(t.now), t.now.UTC()), time.Time{}
		t.tell(EventStarted, s, "")
	}
	if since, stuck := t.stuckSince(u, s.Began, t.now); stuck && !s.Stuck {
		s.Stuck = true
		t.tell(EventStuck, s, "it has not ended since "+When(since))
	}
	if u.over() && !s.Over {
		s.Over = true
		t.ended(s, known)
	}
	return s
}

// recall returns what is known of a listed upgrade from earlier lists, or from booking it.
func (t *tracker) recall(u Upgrade) (s Seen, known bool) {
	if before := t.Memory.seen(u); before != nil {
		return *before, true
	}
	s = Seen{From: t.VersionOf(u.Pool), Alerts: t.Unhealthy}
	if i := slices.IndexFunc(t.Memory.Intents, func(in Intent) bool { return in.made(u) }); i >= 0 {
		in := t.Memory.Intents[i]
		if !in.At.After(in.Recorded) {
			s.NextRun = in.At
		}
		s.Own, s.From, s.Orders, s.Withdrawn = true, in.From, in.Orders, in.Withdrawn
	}
	return s, s.Own
}

func (t *tracker) ended(s Seen, known bool) {
	switch {
	case s.Phase == PhaseFailed && !s.Version.IsZero():
		t.fail(s, FailureFailed, t.now, cmp.Or(s.Detail, t.Traits.Authority+" reports the upgrade as failed"))
	case !known:
	case s.Phase == PhaseDone:
		t.finish(s)
	case s.Withdrawn.IsZero():
		t.tell(EventCancelled, s, t.Traits.Authority+" reports it as cancelled")
	}
}

// unlisted accounts for an upgrade that is gone. The version was read before the
// list and may lag, so one that might have run is judged only after a grace period.
func (t *tracker) unlisted(s Seen) {
	current := t.VersionOf(s.Pool)
	s.Missed = cmp.Or(s.Missed, t.now.UTC())
	switch {
	case !current.Less(s.Version):
		t.finish(s)
	case !s.Withdrawn.IsZero(), s.Pool != "" && current.IsZero() && t.Pools.Read():
	case s.Began.IsZero() && s.NextRun.After(t.now):
		t.tell(EventCancelled, s, "it went away before its slot")
	case current.IsZero() || t.now.Sub(s.Missed) < vanishGrace:
		t.next.Seen = append(t.next.Seen, s)
	case s.Began.IsZero():
		t.tell(EventCancelled, s, "it went away and was never seen to start")
	default:
		t.fail(s, FailureVanished, s.Missed, fmt.Sprintf("the upgrade started and went away, and the version is still %s", current))
	}
}

func (t *tracker) finish(s Seen) {
	t.tell(EventFinished, s, "")
	if s.Pool == "" && t.Terms.UpdateGraph != "" {
		t.next.Took = &TakenEdge{From: s.From, To: s.Version, Risks: s.Risks}
	}
	if t.Terms.Halt.UnhealthyWithin > 0 {
		t.next.Probations = append(without(t.next.Probations, func(p Probation) bool { return p.Pool == s.Pool }),
			Probation{Seen: s, Ended: t.now.UTC(), Checked: t.now.UTC()})
	}
}

func (t *tracker) fail(s Seen, kind FailureKind, at time.Time, detail string) {
	t.tell(EventFailed, s, detail)
	t.events[len(t.events)-1].failure = &Failure{
		Version: s.Version, ClusterID: t.ID, Cluster: t.Name, Pool: s.Pool, UpgradeID: s.ID, Kind: kind, At: at.UTC(), Detail: detail,
	}
}

// confirm records a write that this pass's read accounts for, where no pass could before.
func (t *tracker) confirm(in Intent) {
	in.Member = t.Member
	made := slices.IndexFunc(t.Upgrades.Value, in.made)
	if made >= 0 {
		in.UpgradeID = t.Upgrades.Value[made].ID
	}
	landed := in.Kind.Books() || in.Kind == AgreeGate || in.Kind == SwitchChannel && t.Channel == in.Channel
	if in.Withdraws() && !slices.ContainsFunc(t.Upgrades.Value, func(u Upgrade) bool { return u.ID == in.UpgradeID }) {
		landed = true
		t.Memory = t.Memory.withdrawn(in)
		t.next = t.next.afterWithdrawal(in)
	}
	if e, ok := in.Event(); ok && landed && !in.Accepted {
		t.events = append(t.events, e)
	}
	if in.Kind.Books() && made < 0 {
		t.finish(Seen{Upgrade: in.upgrade(), Own: true, From: in.From})
	}
}
