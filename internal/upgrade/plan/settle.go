package plan

import (
	"slices"
	"time"
)

// Settle returns the member's memory in the light of what this pass has read, and
// what happened since the last. Call it once a pass: each call counts as a read.
func (m *Member) Settle(now time.Time) (Memory, []Event) {
	next := m.Memory
	if m.Unaccepted != "" {
		return next, nil
	}
	next.Refusals = without(next.Refusals, func(r Refusal) bool {
		return !m.Version.IsZero() && !r.From.Equal(m.Version) || now.Sub(r.Until) > refusalsKept
	})
	next.Revealed = without(next.Revealed, func(r Revealed) bool { return now.Sub(r.At) > revealedFor })
	if next.GateWait != nil && now.Sub(next.GateWait.Until) > day {
		next.GateWait = nil
	}
	if now.Sub(next.Slot) > slotGrace {
		next.Slot = time.Time{}
	}
	next.Roles, next.Checks = m.settleRoles(now), m.settleChecks(now)
	next.Grounding = m.settleGrounding()
	if next.IsZero() && len(m.Upgrades.Value) == 0 {
		return next, nil
	}
	// The tracker notes withdrawals on its own copy of the member.
	t := tracker{Member: new(*m), now: now, next: next}
	if m.Upgrades.Read() && !m.Upgrades.Remembered() {
		t.settleIntents()
		t.followUpgrades()
	}
	t.followHealth()
	for i := range t.events {
		t.events[i].Member = m
	}
	return t.next, t.events
}

func (t *tracker) settleIntents() {
	t.next.Intents = nil
	// A batch stores a booking with the agreements before it, and together they are one attempt.
	var lapsed []Sort
	for _, in := range t.Memory.Intents {
		if t.shows(in) {
			t.confirm(in)
			continue
		}
		in.Misses++
		if in.Misses < settleReads || t.now.Before(in.deadline()) {
			in.Misses = min(in.Misses, settleReads)
			t.next.Intents = append(t.next.Intents, in)
		} else if !in.Accepted && !slices.Contains(lapsed, in.Kind.Sort()) {
			lapsed = append(lapsed, in.Kind.Sort())
			// Otherwise a member whose writes always time out would be first in turn for ever.
			t.next = t.next.Refused(in.Kind.Sort(), t.Version, "it got no clear answer, and never showed in "+t.Traits.Authority, t.now)
		}
	}
}

// shows reports whether this pass's read accounts for the intent.
func (m *Member) shows(in Intent) bool {
	switch {
	case in.Kind.Books():
		return slices.ContainsFunc(m.Upgrades.Value, in.made) || !m.VersionOf(in.Pool).Less(in.Version)
	case in.Kind == AgreeGate:
		return slices.Contains(m.Agreed.Value, in.Gate)
	}
	// A cancellation, a channel switch or a role job may be repeated, so any read will do.
	return true
}

// deadline is when a write that no list shows is taken to be gone. A booking
// that was accepted is believed until its slot is over.
func (in Intent) deadline() time.Time {
	if !in.Withdrawn.IsZero() {
		return in.Withdrawn.Add(settleAfter)
	}
	if in.Accepted && in.At.After(in.Recorded) {
		return in.At.Add(settleAfter)
	}
	return in.Recorded.Add(settleAfter)
}

// made reports whether the upgrade is the one that this intent booked.
func (in Intent) made(u Upgrade) bool {
	if !in.Kind.Books() || in.Pool != u.Pool {
		return false
	}
	if in.UpgradeID != "" {
		return in.UpgradeID == u.ID
	}
	// An add-on's provider may choose the time itself, as may one that starts when it is written to.
	untimed := in.Kind == UpgradeAddon || !in.At.After(in.Recorded)
	return !u.Automatic && u.Version.Equal(in.Version) && (untimed || u.NextRun.Equal(in.At))
}

func (m Memory) owns(u Upgrade) bool {
	if u.Foreign {
		return false
	}
	return slices.ContainsFunc(m.Seen, func(s Seen) bool { return s.Own && s.ID == u.ID && s.Pool == u.Pool }) ||
		slices.ContainsFunc(m.Intents, func(in Intent) bool { return in.made(u) })
}
