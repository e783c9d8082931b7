package plan

import (
	"cmp"
	"slices"
	"time"

	"drover/internal/lib/version"
	"drover/internal/upgrade/route"
)

// pass is the working state of one decision.
type pass struct {
	*Rollout
	Decision
	now      time.Time
	room     room
	slots    map[calendar]slots
	openings map[calendar]time.Time
	earlier  map[sectorWorkload]*earlierSectors
	stages   map[sectorWorkload]*stage
	// closedMinors says whether a member's patterns block a whole minor.
	closedMinors map[closedMinor]bool
	known        map[string]bool
	needed       map[Need]bool
	// confirmed says whether the upgrades of all under a mutex were read in this pass.
	confirmed map[mutex]bool
	// suspects are the upgrades that may have failed; budget is set only where there are any.
	suspects []suspicion
	budget   int
	demands  map[versionWorkload]*demandFor
	// bound marks the versions that a member is booked for; it is filled on first use.
	bound     map[versionWorkload]bool
	brief     bool
	routes    map[*Member]*route.Routes
	searches  RouteCache
	followers map[string][]*follower
	// earning is filled only to explain.
	earning map[versionWorkload][]*Member
	// draft collects one member's holds at a time. Holds are large, so each standing keeps a copy with no room to spare.
	draft holds
}

func newPass(r *Rollout, now time.Time) *pass {
	p := &pass{
		Rollout: r, now: now, room: newRoom(r, now),
		slots: map[calendar]slots{}, openings: map[calendar]time.Time{}, earlier: map[sectorWorkload]*earlierSectors{},
		stages: map[sectorWorkload]*stage{}, closedMinors: map[closedMinor]bool{},
		known: map[string]bool{}, needed: map[Need]bool{}, confirmed: map[mutex]bool{},
		suspects: suspicions(r.peers()), demands: map[versionWorkload]*demandFor{},
	}
	p.routes, p.searches, p.followers = map[*Member]*route.Routes{}, r.Searches, map[string][]*follower{}
	if p.searches == nil {
		p.searches = RouteCache{}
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
		if m.Traits.ListsOldUpgrades && !p.OnlyBrakes {
			p.clearOldUpgrades(m)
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

// clearOldUpgrades deletes the old and automatic upgrades that would keep a member busy for ever.
func (p *pass) clearOldUpgrades(m *Member) {
	if m.Invalid != "" || m.Broken != "" || m.Skip(p.now) != nil || m.Memory.backingOff(SortCancel, p.now) {
		return
	}
	for _, u := range m.Upgrades.Value {
		if u.Automatic || u.Phase == PhaseDone {
			p.Actions = append(p.Actions, Action{Kind: CancelUpgrade, Member: m, Version: u.Version, UpgradeID: u.ID})
		}
	}
}

// mayStart reports whether nothing about the member itself keeps it from every upgrade.
func (p *pass) mayStart(m *Member) bool {
	sound := m.Invalid == "" && m.Broken == "" && !m.Version.IsZero()
	free := !m.engaged(p.now) && (!m.Memory.Proof.open() || m.FailedChecks())
	return sound && free && m.unskipped(p.now, nil) && p.released(m, nil) && m.unrestricted(nil)
}

// turn takes one member through the steps; each return ends its turn.
func (p *pass) turn(m *Member) {
	if !p.mayStart(m) {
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
	// The next hop towards a target is in the next channel, so a patch would only be a detour.
	if p.bookFastLane(m) || m.Steered() && !p.hasExpedite(m) && p.considerChannel(m) {
		return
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

// bookHighest books the best version that its requirements let through, and reports
// whether any version was eligible.
func (p *pass) bookHighest(m *Member, start time.Time) (anyEligible bool) {
	for _, v := range slices.Backward(p.inOrder(m)) {
		if !p.eligible(m, v, nil) {
			continue
		}
		anyEligible = true
		if p.bookVersion(m, v, start) {
			break
		}
	}
	return anyEligible
}

// bookVersion takes the next step towards an eligible version. It reports false where a lower one may be tried.
func (p *pass) bookVersion(m *Member, v version.Version, start time.Time) bool {
	needed := p.requirements(m, v)
	switch worst := worstOf(needed); worst.state {
	case failed:
		return false
	case unknown, pending:
		// Whether this version or a lower one is due is still open. A member that has begun its slot keeps its place.
		if !m.Memory.Slot.IsZero() {
			p.room.take(m)
		}
	case unasked:
		p.need(m, worst.topic)
		p.room.take(m)
	case met, due:
		booking := Action{Kind: m.Traits.Books, Member: m, From: m.Version, Version: v, Orders: p.reliesOn(m, v)}
		p.book(p.timed(booking, start, p.laneOf(m, v)), needed)
	}
	return true
}

// book adds a booking, after or in place of the steps that its requirements have due.
func (p *pass) book(booking Action, needed []requirement) {
	m := booking.Member
	if m.Memory.backingOff(SortBooking, p.now) || m.grounded() {
		return
	}
	held, waiting := m.heldByChecks(booking.Version)
	if !held || waiting {
		p.room.take(m)
	}
	// Checks come last, since a webhook may start a job.
	if held || !p.bookingConfirmed(booking) || !p.preflown(booking) || !p.checked(m, booking.Version, booking.Slot) {
		return
	}
	booking.WithoutRoles = m.lacksRoleJob(booking.Version)
	if m.Steered() && booking.Pool == "" {
		p.noteBound(m, booking.Version)
	}
	for _, a := range stepsOf(booking, needed) {
		a.Slot = booking.Slot
		p.Actions = append(p.Actions, a)
	}
}
