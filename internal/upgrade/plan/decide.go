package plan

import (
	"cmp"
	"slices"
	"time"

	"drover/internal/cron"
	"drover/internal/version"
)

const (
	// Lead is how far ahead an upgrade is booked. OCM refuses a start under five
	// minutes away; the sixth covers clock skew and a slow pass.
	Lead = 6 * time.Minute
	// window is how near its slot must be for a cluster to be booked.
	window = 2 * time.Hour

	// An add-on upgrade starts when it is booked, so its slot must be at hand.
	addonLead   = time.Minute
	addonWindow = 10 * time.Minute
)

// pass is the working state of one decision.
type pass struct {
	*Rollout
	Decision
	now     time.Time
	room    room
	slots   map[calendar]time.Time
	earlier map[sectorWorkload]*earlierSectors
	stages  map[sectorWorkload]*stage
	// closedMinors says whether a member's patterns block a whole minor.
	closedMinors map[closedMinor]bool
	known        map[string]bool
	needed       map[Need]bool
	// suspects are the upgrades that may have failed; budget is set only where there are any.
	suspects []suspicion
	budget   int
	demands  map[versionWorkload]*demandFor
	// bound marks the versions that a member is booked for; it is filled on first use.
	bound map[versionWorkload]bool
	brief bool
	// earning is filled only to explain.
	earning map[versionWorkload][]*Member
}

type calendar struct {
	schedule *cron.Schedule
	zone     *time.Location
}

func newPass(r *Rollout, now time.Time) *pass {
	p := &pass{
		Rollout: r, now: now, room: newRoom(r, now),
		slots: map[calendar]time.Time{}, earlier: map[sectorWorkload]*earlierSectors{},
		stages: map[sectorWorkload]*stage{}, closedMinors: map[closedMinor]bool{},
		known: map[string]bool{}, needed: map[Need]bool{},
		suspects: suspicions(r.Members), demands: map[versionWorkload]*demandFor{},
	}
	if len(p.suspects) > 0 {
		p.budget = r.strictestBudget()
	}
	return p
}

// Decide returns what a pass at this time does. It leaves the rollout as it was.
func Decide(r *Rollout, now time.Time) Decision {
	p := newPass(r, now)
	p.decide()
	return p.Decision
}

func (p *pass) decide() {
	members := p.actors(inTurn)
	for _, m := range members {
		p.withdraw(m)
		if p.ID.Kind == Addons && !p.OnlyBrakes {
			p.clearPlans(m)
		}
	}
	if p.OnlyBrakes {
		return
	}
	for _, m := range members {
		p.turn(m)
	}
}

// actors returns the members that take turns, sorted.
func (p *pass) actors(order func(a, b *Member) int) (members []*Member) {
	for _, m := range p.Members {
		if m.StandsFor == 0 {
			members = append(members, m)
		}
	}
	slices.SortFunc(members, order)
	return members
}

// inTurn orders members; the id only parts clusters of one name.
func inTurn(a, b *Member) int {
	if c := a.Version.Compare(b.Version); c != 0 {
		return c
	}
	if c := cmp.Compare(a.Policy.SoakDays, b.Policy.SoakDays); c != 0 {
		return c
	}
	return byName(a, b)
}

func byName(a, b *Member) int {
	if c := cmp.Compare(a.Name, b.Name); c != 0 {
		return c
	}
	return cmp.Compare(a.ID, b.ID)
}

// clearPlans cancels the add-on plans that would keep a member busy for ever.
func (p *pass) clearPlans(m *Member) {
	if m.Invalid != "" || m.Broken != "" || m.Memory.backingOff(SortCancel, p.now) {
		return
	}
	for _, u := range m.Upgrades.Value {
		if u.Automatic || u.State == StateCompleted {
			p.Actions = append(p.Actions, Action{Kind: CancelUpgrade, Member: m, Version: u.Version, UpgradeID: u.ID})
		}
	}
}

// turn takes one member through the steps; each return ends its turn.
func (p *pass) turn(m *Member) {
	if m.Invalid != "" || m.Broken != "" || m.Version.IsZero() || m.busy(p.now) || !p.released(m, nil) {
		return
	}
	if m.Hosted {
		if !p.room.has(m, nil) {
			return
		}
		if pool := m.LaggingPool(); pool != nil && p.unblocked(m, m.Version, nil) {
			p.bookPool(m, pool)
			return
		}
	}
	slot, near := p.slot(m)
	if !near || !p.unfrozenSlot(m, slot, version.Version{}, version.Version{}, nil) {
		p.considerChannel(m)
		return
	}
	if !p.room.has(m, nil) {
		return
	}
	if !p.bookHighest(m, slot) {
		p.considerChannel(m)
	}
}

// slot returns when the member's next upgrade could start (zero if its schedule
// never fires), and whether that is near enough to book.
func (p *pass) slot(m *Member) (time.Time, bool) {
	lead, reach := Reach(p.ID.Kind)
	key := calendar{m.Policy.Schedule, m.Zone()}
	slot, ok := p.slots[key]
	if !ok {
		if next, fires := key.schedule.Next(p.now.Add(lead), key.zone); fires {
			slot = next.UTC()
		}
		p.slots[key] = slot
	}
	return slot, !slot.IsZero() && slot.Sub(p.now) <= reach
}

// Reach returns how far away a slot must be at least, and may be at most.
func Reach(k Kind) (lead, reach time.Duration) {
	if k == Addons {
		return addonLead, addonWindow
	}
	return Lead, window
}

// BookingSpan is for how long a slot can be booked. Passes further apart can miss one.
func BookingSpan(k Kind) time.Duration {
	lead, reach := Reach(k)
	return reach - lead
}

// bookHighest books the best version that the gates let through, and reports
// whether any version was eligible.
func (p *pass) bookHighest(m *Member, slot time.Time) (anyEligible bool) {
	for _, v := range slices.Backward(p.inOrder(m)) {
		if !p.eligible(m, v, nil) {
			continue
		}
		anyEligible = true
		gates := p.gatesFor(m, v)
		switch {
		case gates.unknown != "":
			// Whether this version or a lower one is due would be a guess.
		case gates.unasked:
			p.need(m, NeedAgreed)
			p.room.take(m)
		case len(gates.closed) > 0:
			continue
		default:
			p.book(p.booking(m, v, slot), gates.open)
		}
		return true
	}
	return anyEligible
}

func (p *pass) booking(m *Member, v version.Version, slot time.Time) Action {
	a := Action{Kind: UpgradeCluster, Member: m, From: m.Version, Version: v, At: slot, Orders: p.reliesOn(m, v)}
	switch {
	case p.ID.Kind == Addons:
		a.Kind, a.At = UpgradeAddon, p.soon()
	case m.Hosted:
		a.Kind = UpgradeControlPlane
	}
	return a
}

func (p *pass) soon() time.Time { return p.now.Add(Lead).Truncate(time.Second).UTC() }

func (p *pass) book(a Action, open []Gate) {
	m := a.Member
	if m.Memory.backingOff(SortBooking, p.now) || m.FailedRoleJob(p.now) != nil {
		return
	}
	p.room.take(m)
	if !p.bookingConfirmed(a) {
		return
	}
	if a = beforeBooking(a); !a.Kind.Books() {
		open = nil
	}
	for _, g := range open {
		p.Actions = append(p.Actions, Action{Kind: AgreeGate, Member: m, Version: a.Version, Gate: g.ID})
	}
	p.Actions = append(p.Actions, a)
}
