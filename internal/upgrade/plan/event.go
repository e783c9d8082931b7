package plan

import (
	"time"

	"drover/internal/lib/version"
)

// EventKind is what a pass did or noticed, by its name in the journal.
type EventKind string

// The kinds of event.
const (
	EventBooked          EventKind = "booked"
	EventStarted         EventKind = "started"
	EventFinished        EventKind = "finished"
	EventFailed          EventKind = "failed"
	EventStuck           EventKind = "stuck"
	EventHalted          EventKind = "halted"
	EventWithdrawn       EventKind = "withdrawn"
	EventCancelled       EventKind = "cancelled"
	EventGateAgreed      EventKind = "gate-agreed"
	EventChannelSwitched EventKind = "channel-switched"
	EventApprovalWanted  EventKind = "approval-wanted"
	EventCheckPassed     EventKind = "check-passed"
	EventCheckFailed     EventKind = "check-failed"
)

// Event is something for the record.
type Event struct {
	Kind EventKind
	// Member is nil for a halt.
	Member *Member
	// Of tells it from other events of its kind on the member: the id of an upgrade or gate, or a channel.
	Of string
	// Own is set where drover did it, or booked the upgrade.
	Own           bool
	Pool          string
	From, Version version.Version
	// Start is when the upgrade is to begin, or began.
	Start time.Time
	Why   string

	// failure is what a failed upgrade adds to the evidence against its version.
	failure *Failure
}

// Event returns the record of an action that was taken, if it is one for the record.
func (a Action) Event() (Event, bool) {
	e := Event{Member: a.Member, Of: a.UpgradeID, Own: true, Pool: a.Pool, From: a.From, Version: a.Version, Start: a.At, Why: a.Why}
	switch {
	case a.Kind.Books():
		e.Kind = EventBooked
	case a.Withdraws():
		e.Kind = EventWithdrawn
	case a.Kind == AgreeGate:
		e.Kind, e.Of = EventGateAgreed, a.Gate
	case a.Kind == SwitchChannel:
		e.Kind, e.Of = EventChannelSwitched, a.Channel
	}
	return e, e.Kind != ""
}

// Review brings the members' memory and the rollout's failures up to what this
// pass has read, and returns what happened since the last. Call it once a pass.
func (r *Rollout) Review(now time.Time) (events []Event) {
	r.settleSleepers()
	return r.ReviewOf(r.Members, now)
}

// ReviewOf is Review for some members. It may follow Review for those whose upgrades were only remembered then.
func (r *Rollout) ReviewOf(members []*Member, now time.Time) (events []Event) {
	for _, m := range members {
		var happened []Event
		m.judgeFailing(now)
		m.Memory.Proof = r.settleProof(m, now)
		m.Memory, happened = m.Settle(now)
		for _, e := range happened {
			if e.failure == nil || r.noteFailure(e) {
				events = append(events, e)
			}
		}
	}
	return append(events, r.trip(now)...)
}
