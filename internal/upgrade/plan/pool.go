package plan

import (
	"fmt"
	"slices"
	"time"

	"drover/internal/lib/version"
)

// The holds of a node pool that lags.
var (
	HoldPoolsFirst = define(Entry{
		Reason: "pools-first", Rank: RankTurn,
		Message: func(h Hold) string {
			return fmt.Sprintf("node pool %s is on %s and must catch up with the control plane first", h.Pool, h.Lowest)
		},
	})
	HoldPoolNoTarget = define(Entry{
		Reason: "pool-no-target", Rank: RankMember + 1,
		Message: func(h Hold) string {
			return fmt.Sprintf("node pool %s is on %s and is offered no unblocked version up to the control plane's", h.Pool, h.Lowest)
		},
		Advice: always("unblock a version that the pool is offered, or replace the pool"),
	})
)

// PoolsWait reports whether the member's node pools wait for its schedule.
func (m *Member) PoolsWait() bool { return m.Terms.PoolsKeepSchedule || m.Terms.Window > 0 }

// poolSlot returns when a node pool's upgrade could start, and whether that is near enough to book.
func (p *pass) poolSlot(m *Member) (time.Time, bool) {
	switch soonest := p.soonest(m); {
	case !m.PoolsWait() || p.laneAt(m, soonest, p.poolVersions(m)...).now != nil:
		return soonest, true
	case m.Terms.Window > 0:
		return p.windowSlot(m, UpgradeNodePool)
	}
	return p.slot(m)
}

// poolUnfrozen is unfrozenAt for a node pool's next slot.
func (p *pass) poolUnfrozen(m *Member, from, to version.Version, why *holds) bool {
	slot, _ := p.poolSlot(m)
	return p.laneAt(m, slot, p.poolVersions(m)...).thaw != nil || m.unfrozenAt(slot, from, to, why)
}

func (p *pass) bookPool(m *Member, pool *Pool) {
	slot, near := p.poolSlot(m)
	if !near || !p.poolUnfrozen(m, version.Version{}, version.Version{}, nil) {
		return
	}
	if target := p.poolTarget(m, pool); !target.IsZero() && p.poolMayGo(m, pool, target, nil) {
		booking := Action{Kind: UpgradeNodePool, Member: m, Pool: pool.ID, From: pool.Version, Version: target}
		p.book(p.timed(booking, slot, p.laneAt(m, slot, p.poolVersions(m)...)), nil)
	}
}

// poolTarget is the highest listed, unblocked version not above the control
// plane, whose own version the pool may not be offered.
func (p *pass) poolTarget(m *Member, pool *Pool) version.Version {
	for _, v := range slices.Backward(pool.Available) {
		if !m.Version.Less(v) && pool.Version.Less(v) && p.unblocked(m, v, nil) {
			return v
		}
	}
	return version.Version{}
}

// poolMayGo applies the brakes that depend on a pool's target.
func (p *pass) poolMayGo(m *Member, pool *Pool, target version.Version, why *holds) bool {
	thawed := p.poolUnfrozen(m, pool.Version, target, why)
	return p.unsuspected(m, target, why) && thawed
}

// poolHolds lists what keeps a lagging pool back, and reports whether it is due before the control plane.
func (p *pass) poolHolds(m *Member, pool *Pool, why *holds) (due bool) {
	first := len(*why)
	due = p.unblocked(m, m.Version, why)
	switch target := p.poolTarget(m, pool); {
	case !due:
	case target.IsZero():
		why.add(Hold{Reason: HoldPoolNoTarget, Lowest: pool.Version})
	default:
		p.poolMayGo(m, pool, target, why)
		*why = append(*why, m.checkHolds(target)...)
	}
	for i := first; i < len(*why); i++ {
		(*why)[i].Pool = pool.ID
	}
	return due
}

// workerHolds names the pools that lag and that drover cannot book, for a member that nothing else holds.
func (m *Member) workerHolds(why *holds) {
	for _, pool := range m.Pools.Value {
		if len(*why) == 0 && pool.Version.Less(m.Version) {
			why.add(Hold{Reason: HoldPaused, Pool: pool.ID, Lowest: pool.Version, Detail: fmt.Sprintf("pool %s is still on %s, and does not follow by itself", pool.ID, pool.Version)})
		}
	}
}
