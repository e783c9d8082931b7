package plan

import (
	"slices"
	"time"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// Withdraws reports whether the action cancels a booking because of a brake.
func (a Action) Withdraws() bool { return a.Kind == CancelUpgrade && a.Cause != "" }

// booking is an upgrade that is not over, whether or not a list shows it yet.
type booking struct {
	Upgrade
	own       bool
	withdrawn time.Time
	// orders are the ids of those that it needed.
	orders []string
}

func (m *Member) bookings() (all []booking) {
	for _, u := range m.Upgrades.Value {
		b := booking{Upgrade: u, own: m.Memory.owns(u)}
		if s := m.Memory.seen(u); s != nil {
			b.withdrawn, b.orders = s.Withdrawn, s.Orders
		}
		if !u.over() {
			all = append(all, b)
		}
	}
	for _, in := range m.Memory.Intents {
		if in.Accepted && in.Kind.Books() && in.UpgradeID != "" && !slices.ContainsFunc(m.Upgrades.Value, in.made) {
			all = append(all, booking{Upgrade: in.upgrade(), own: true, withdrawn: in.Withdrawn, orders: in.Orders})
		}
	}
	// A list that cannot be read is no reason to let a booking run into a brake.
	for _, s := range m.Memory.Seen {
		if m.unreadable() != "" && len(m.Upgrades.Value) == 0 && !s.over() && s.Missed.IsZero() {
			all = append(all, booking{Upgrade: s.Upgrade, own: s.Own, withdrawn: s.Withdrawn, orders: s.Orders})
		}
	}
	return all
}

// cancellable leaves automatic upgrades alone: cancelling one ends its owner's whole schedule.
func (b booking) cancellable(m *Member) bool {
	return m.Traits.Cancellable && b.waiting() && !b.Automatic && (b.own || m.Terms.WithdrawAny && !m.Traits.CancelsOnlyOwn)
}

// fading reports a booking that was cancelled so lately that lists may still show it.
func (b booking) fading(now time.Time) bool {
	return !b.withdrawn.IsZero() && now.Sub(b.withdrawn) < settleAfter
}

// objections returns the brakes that a booking runs into. One that cannot be read
// holds new bookings, but is no ground to cancel.
func (p *pass) objections(m *Member, b booking) (why holds) {
	if !b.Version.IsZero() {
		p.unblocked(m, b.Version, &why)
		why = slices.DeleteFunc(why, Hold.PatternFailed)
	}
	if b.Running() || b.NextRun.IsZero() && b.Automatic {
		return why
	}
	start := later(b.NextRun, p.now)
	l := p.laneAt(m, start, b.Version)
	if b.Pool != "" {
		l = p.laneAt(m, start, p.poolVersions(m)...)
	}
	if b.own {
		p.ownObjections(m, b, l, &why)
	}
	if l.thaw == nil {
		m.unfrozenAt(start, version.Version{}, version.Version{}, &why)
	}
	if l.thaw == nil && !b.Version.IsZero() {
		m.unfrozenAt(start, m.VersionOf(b.Pool), b.Version, &why)
	}
	p.riskFree(m, b.Version, &why)
	if len(m.Alerts.Value) > 0 {
		m.healthy(&why)
	}
	return why
}

// ownObjections adds what has changed since drover permitted a booking of its own.
func (p *pass) ownObjections(m *Member, b booking, l lane, why *holds) {
	start, kind := later(b.NextRun, p.now), m.Traits.Books
	if b.Pool != "" {
		kind = UpgradeNodePool
	}
	if m.Traits.StartsWhenWritten() {
		// A request that stays in place could start at any hour.
		switch {
		case b.Refusal != "":
			why.add(Hold{Reason: HoldRefused, Detail: "the cluster refuses it: " + b.Refusal})
		case m.Memory.Slot.IsZero():
			why.add(Hold{Reason: HoldSchedule, Detail: "it has not started within its slot"})
		case m.Terms.Window > 0 && l.now == nil && !p.onSchedule(m, kind, start):
			why.add(Hold{Reason: HoldSchedule, Detail: "it has not started, and would no longer end within its window"})
		}
	}
	m.unskipped(start, why)
	m.edgeStands(b.Version, why)
	if h, lacks := p.approvalHold(m, b.Version, start); lacks && b.Pool == "" && len(m.Terms.Unreadable) == 0 {
		why.add(h)
	}
	if m.wasChecked(b.Version) {
		*why = append(*why, without(m.checkHolds(b.Version), func(h Hold) bool { return h.Check.Result == "" })...)
	}
	if !m.lostOrder(b) {
		return
	}
	if b.Pool == "" {
		p.ripe(m, b.Version, p.expediteAt(m, b.Version, b.NextRun), why)
	}
	if l.now == nil && !p.onSchedule(m, kind, b.NextRun) {
		why.add(Hold{Reason: HoldSchedule, Detail: "it is outside the schedule, and the order that allowed that is lifted"})
	}
}

// lostOrder reports whether an order that the booking needed has been lifted.
func (m *Member) lostOrder(b booking) bool {
	return len(m.Terms.Unreadable) == 0 && slices.ContainsFunc(b.orders, func(id string) bool {
		return !slices.ContainsFunc(m.Terms.Orders, func(o brake.Binding) bool { return o.ID == id })
	})
}

// withdraw knows no back-off: the slot comes nearer with each pass.
func (p *pass) withdraw(m *Member) {
	if m.Unaccepted != "" || m.Unread {
		return
	}
	for _, b := range m.bookings() {
		if !b.cancellable(m) || b.fading(p.now) {
			continue
		}
		why := p.objections(m, b)
		if len(why) == 0 && b.own && !p.OnlyBrakes {
			p.checked(m, b.Version, time.Time{})
		}
		if len(why) > 0 {
			p.Actions = append(p.Actions, Action{
				Kind: CancelUpgrade, Member: m, From: m.VersionOf(b.Pool), Version: b.Version, At: b.NextRun, Pool: b.Pool,
				UpgradeID: b.ID, Cause: why[0].Reason, Why: why[0].Message(),
			})
		}
	}
}

// Violation is an upgrade that goes against a brake, and that drover will not or cannot cancel.
type Violation struct {
	Member  *Member
	Upgrade Upgrade
	Own     bool
	Brake   Hold
}

// Message says what runs into which brake, and why it stays.
func (d Violation) Message() string {
	text := busyMessage(Hold{Upgrade: &d.Upgrade}) + ", although " + d.Brake.Message()
	switch {
	case d.Upgrade.Running() || !d.Member.Traits.Cancellable:
		return text + "; it is too late to cancel"
	case d.Upgrade.Automatic:
		return text + "; drover never cancels an automatic upgrade"
	}
	return text + "; drover did not book it and leaves it"
}

func (p *pass) violations(m *Member) (found []Violation) {
	for _, b := range m.bookings() {
		if b.cancellable(m) || b.fading(p.now) {
			continue
		}
		if why := p.objections(m, b); len(why) > 0 {
			found = append(found, Violation{Member: m, Upgrade: b.Upgrade, Own: b.own, Brake: why[0]})
		}
	}
	return found
}

// withdrawn notes that a cancellation was taken.
func (m Memory) withdrawn(cancel Intent) Memory {
	m.Seen, m.Intents = slices.Clone(m.Seen), slices.Clone(m.Intents)
	for i := range m.Seen {
		if s := &m.Seen[i]; s.ID == cancel.UpgradeID && s.Pool == cancel.Pool {
			s.Withdrawn = cancel.Recorded
		}
	}
	for i := range m.Intents {
		if in := &m.Intents[i]; in.Kind.Books() && in.UpgradeID == cancel.UpgradeID && in.Pool == cancel.Pool {
			in.Withdrawn = cancel.Recorded
		}
	}
	return m
}

// afterWithdrawal gives up the slot, and backs off where the cluster had refused the booking.
func (m Memory) afterWithdrawal(cancel Intent) Memory {
	m.Slot = time.Time{}
	if cancel.Cause == HoldRefused {
		return m.Refused(SortBooking, cancel.From, cancel.Why, cancel.Recorded)
	}
	return m
}
