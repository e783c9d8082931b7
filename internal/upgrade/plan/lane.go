package plan

import (
	"slices"
	"time"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// lane has the expedites that set aside more than soak. Either may be nil.
type lane struct {
	// now sets the schedule and the window aside, and thaw the freezes.
	now, thaw *brake.Order
}

func (l lane) fast() bool { return l.now != nil || l.thaw != nil }

func (l lane) orders() (ids []string) {
	for _, o := range []*brake.Order{l.now, l.thaw} {
		if o != nil {
			ids = append(ids, o.ID)
		}
	}
	return ids
}

// laneAt returns the lane of an upgrade that starts at this time, for the sake of any of these versions.
func (r *Rollout) laneAt(m *Member, start time.Time, versions ...version.Version) (l lane) {
	for _, o := range m.Terms.Orders {
		concerns := func(v version.Version) bool { return r.concerns(o, brake.OrderExpedite, v) }
		if !o.Now && !o.ThroughFreezes || o.Expired(start) || !slices.ContainsFunc(versions, concerns) {
			continue
		}
		if o.Now {
			l.now = o.Order
		}
		if o.ThroughFreezes {
			l.thaw = o.Order
		}
	}
	return l
}

// poolVersions are those for whose sake a node pool is upgraded: it follows its control plane, and goes before that moves on.
func (p *pass) poolVersions(m *Member) []version.Version {
	if len(m.Terms.Orders) == 0 {
		return nil
	}
	open := without(m.Available, func(v version.Version) bool { return !p.unblocked(m, v, nil) })
	return append(open, m.Version)
}

// slotFor is slot for an upgrade to one version.
func (p *pass) slotFor(m *Member, v version.Version) (time.Time, bool) {
	if soonest := p.soonest(m); p.laneAt(m, soonest, v).now != nil {
		return soonest, true
	}
	return p.slot(m)
}

// startOf returns the time by which orders are judged for an upgrade to a version.
func (p *pass) startOf(m *Member, v version.Version) time.Time {
	if m.Policy.Schedule == nil {
		return p.now
	}
	slot, _ := p.slotFor(m, v)
	return later(slot, p.now)
}

func (p *pass) laneOf(m *Member, v version.Version) lane {
	if len(m.Terms.Orders) == 0 {
		return lane{}
	}
	return p.laneAt(m, p.startOf(m, v), v)
}

func (p *pass) hasFastLane(m *Member) bool {
	return slices.ContainsFunc(m.Available, func(v version.Version) bool { return p.laneOf(m, v).fast() })
}

// thawed reports whether no freeze of all upgrades covers one to this version.
func (p *pass) thawed(m *Member, v version.Version, why *holds) bool {
	slot, _ := p.slotFor(m, v)
	return p.laneOf(m, v).thaw != nil || p.unfrozenSlot(m, slot, version.Version{}, version.Version{}, why)
}

// bookFastLane gives the versions in the fast lane their turn before all others, and reports whether that ends the member's.
func (p *pass) bookFastLane(m *Member) bool {
	for _, v := range slices.Backward(m.Available) {
		if !p.laneOf(m, v).fast() {
			continue
		}
		start, near := p.slotFor(m, v)
		if near && p.thawed(m, v, nil) && p.eligible(m, v, nil) && p.room.has(m, nil) && p.bookVersion(m, v, start) {
			return true
		}
	}
	return false
}
