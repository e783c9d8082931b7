package plan

import (
	"fmt"
	"slices"
	"time"

	"drover/internal/lib/cron"
	"drover/internal/policy/rollout"
)

// HoldSchedule is a wait for the next slot.
var HoldSchedule = define(Entry{
	Reason: "schedule", Rank: RankTurn + 3, Clears: ForSlotsFromUntil,
	Message: scheduleMessage,
	Advice: func(h Hold, at Place) string {
		if h.NeverFits() {
			return "lengthen the rule's window or, if its upgrades are quicker, set expectedDuration"
		}
		return "for another slot, change " + at.setting(rollout.LabelSchedule, "the cluster's schedule")
	},
})

func scheduleMessage(h Hold) string {
	zone := after(" in ", h.Detail)
	switch {
	case h.Schedule == "":
		return h.Detail
	case h.Until.IsZero() && !h.NeverFits():
		return fmt.Sprintf("the schedule %q never fires", h.Schedule)
	case h.Window > 0:
		return windowMessage(h, zone)
	}
	return fmt.Sprintf("the next slot of %q%s is %s", h.Schedule, zone, When(h.Until))
}

// scheduleHold is the wait of an upgrade of this kind for a slot.
func (m *Member) scheduleHold(kind ActionKind, slot time.Time) Hold {
	h := Hold{Reason: HoldSchedule, Schedule: m.Policy.Schedule.String(), Until: slot}
	if m.Terms.Window > 0 {
		h.Window, h.Takes = m.Terms.Window, m.expected(kind)
	}
	if zone := m.Zone(); zone != time.UTC {
		h.Detail = zone.String()
	}
	return h
}

const (
	// slotGrace is how long after a slot an upgrade may still be started, where writing starts it.
	slotGrace = 30 * time.Minute
	// sendWithin is how long a decision to start at once stays good.
	sendWithin = time.Minute
)

// calendar is all that a member's slots depend on.
type calendar struct {
	schedule *cron.Schedule
	zone     *time.Location
	lead     time.Duration
}

// slots are the times of a schedule around the present. Either is zero if there is none.
type slots struct {
	// latest is the last one that is at most slotGrace ago, and next the first that is more than the lead away.
	latest, next time.Time
}

func (p *pass) slotsOf(m *Member) slots {
	key := calendar{m.Policy.Schedule, m.Zone(), m.Traits.Lead}
	found, known := p.slots[key]
	if !known {
		found = key.around(p.now)
		p.slots[key] = found
	}
	return found
}

func (c calendar) around(now time.Time) (found slots) {
	from := now.Add(c.lead)
	if c.lead == 0 {
		from = now.Add(-slotGrace - time.Nanosecond)
	}
	for {
		at, fires := c.schedule.Next(from, c.zone)
		switch {
		case !fires:
			return found
		case at.After(now):
			found.next = at.UTC()
			return found
		}
		found.latest, from = at.UTC(), at
	}
}

// slot returns when the member's next upgrade could start (zero if its schedule
// never fires), and whether that is near enough to book.
func (p *pass) slot(m *Member) (time.Time, bool) {
	if m.Terms.Window > 0 {
		return p.windowSlot(m, m.Traits.Books)
	}
	s := p.slotsOf(m)
	if !m.Traits.StartsWhenWritten() {
		return s.next, !s.next.IsZero() && s.next.Sub(p.now) <= m.Traits.Reach
	}
	// A slot that an earlier pass has let go by is not caught up, but it lasts its own minute.
	unused := s.latest.After(p.LastPass) || s.latest.Equal(m.Memory.Slot) || p.now.Sub(s.latest) < time.Minute
	if !s.latest.IsZero() && unused {
		return p.after(0), true
	}
	return s.next, false
}

// after returns the time so long from now, as bookings give it.
func (p *pass) after(d time.Duration) time.Time { return p.now.Add(d).Truncate(time.Second).UTC() }

// soonest is the earliest start of an upgrade that is sent now.
func (p *pass) soonest(m *Member) time.Time { return p.after(max(m.Traits.Lead, m.Traits.Delay)) }

// onSchedule reports whether a booking for this start needs no order to set the schedule aside.
func (p *pass) onSchedule(m *Member, kind ActionKind, start time.Time) bool {
	switch {
	case m.Policy.Schedule == nil:
		return false
	case m.Terms.Window > 0:
		return p.inWindow(m, kind, start)
	case kind == UpgradeNodePool && !m.Terms.PoolsKeepSchedule:
		return true
	}
	slot, _ := m.Policy.Schedule.Next(start.Add(-time.Second), m.Zone())
	return slot.Equal(start)
}

// timed gives a booking for this start its times, and the orders of its lane.
func (p *pass) timed(a Action, start time.Time, l lane) Action {
	t := a.Member.Traits
	a.At = start
	a.Orders = slices.Compact(append(a.Orders, l.orders()...))
	if t.Delay > 0 {
		a.At = p.after(t.Delay)
	}
	a.SendBy = a.At.Add(-t.Margin)
	if t.StartsWhenWritten() {
		a.Slot = p.slotsOf(a.Member).latest
		if l.now != nil || a.Member.Terms.Window > 0 {
			a.Slot = start
		}
		a.SendBy = earlier(p.now.Add(sendWithin), a.Slot.Add(slotGrace))
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
