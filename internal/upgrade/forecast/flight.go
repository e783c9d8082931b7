package forecast

import (
	"cmp"
	"slices"
	"time"

	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
)

// hop is one upgrade.
type hop struct {
	cluster            *cluster
	pool               string
	from, to           version.Version
	booked, start, end time.Time
	// listed is set where it is booked already, and inferred where it was not seen on offer.
	listed, inferred bool
	// waited is the last thing that held it, schedules aside.
	waited obstacle
}

// flight keeps a cluster busy until it lands. One without a hop is a pause.
type flight struct {
	cluster *cluster
	hop     *hop
	lands   time.Time
	// proves is set on the pause for the checks after an upgrade.
	proves bool
}

// adopt turns what keeps a cluster busy at the start into flights.
func (r *run) adopt(c *cluster, s plan.Standing, actions []plan.Action) {
	now := r.world.now
	var ongoing []plan.Upgrade
	pause := c.Doubted
	for _, h := range s.Holds {
		switch u := h.Upgrade; h.Reason {
		case plan.HoldStuck, plan.HoldVanished, plan.HoldUnreadable, plan.HoldIdentity:
			c.parked = c.parked || h.Version.IsZero()
		case plan.HoldUnsettled:
			// A cluster that is not at rest is taken to come to rest.
			c.Restrictions = slices.DeleteFunc(slices.Clone(c.Restrictions), func(r plan.Restriction) bool { return r.Hold.Reason == h.Reason })
			pause = true
		case plan.HoldUnconfirmed, plan.HoldGateSettling, plan.HoldRoleJob:
			pause = true
		case plan.HoldBusy:
			cancelled := slices.ContainsFunc(actions, func(a plan.Action) bool {
				return a.Kind == plan.CancelUpgrade && a.Member == s.Member && a.UpgradeID == u.ID
			})
			switch {
			case cancelled || u.State == plan.StateWithdrawn || u.Phase == plan.PhaseDone || u.Phase == plan.PhaseCancelled:
				pause = true
			case u.Automatic || u.Phase == plan.PhaseFailed || u.Version.IsZero() || u.Refusal != "":
				c.parked = true
			default:
				ongoing = append(ongoing, *u)
			}
		}
	}
	if c.parked || slices.ContainsFunc(c.Restrictions, func(r plan.Restriction) bool { return r.Busy }) {
		c.parked = true
		r.busy = append(r.busy, c)
		return
	}
	c.forget()
	for _, u := range ongoing {
		start := c.startOf(u)
		if start.IsZero() || u.Running() && start.After(now) {
			start = now
		}
		r.fly(c, &hop{pool: u.Pool, to: u.Version, start: start, listed: true}, now)
	}
	r.adoptChecks(c, now)
	if pause {
		r.pause(c, now)
	}
}

// startOf returns when an upgrade starts or did. Where its provider cannot tell, an earlier pass may have noted it.
func (c *cluster) startOf(u plan.Upgrade) time.Time {
	for _, s := range c.first.Memory.Seen {
		if s.ID == u.ID && s.Pool == u.Pool && !s.Over {
			return cmp.Or(u.NextRun, s.Began, s.NextRun)
		}
	}
	return u.NextRun
}

// forget drops the bookkeeping of real writes, and takes running role jobs to succeed.
func (c *cluster) forget() {
	old := c.Memory
	for _, in := range old.Intents {
		if in.Kind == plan.AgreeGate {
			c.agree(in.Gate)
		}
	}
	c.Memory = plan.Memory{Refusals: old.Refusals, Revealed: old.Revealed, Roles: slices.Clone(old.Roles), Slot: old.Slot, Proof: old.Proof, Timings: old.Timings}
	for i := range c.Memory.Roles {
		if job := &c.Memory.Roles[i]; job.State == plan.JobRunning {
			job.State = plan.JobSucceeded
		}
	}
	c.Doubted, c.Upgrades = false, idle()
}

func (c *cluster) agree(gate string) {
	c.Agreed = plan.Known(append(slices.Clip(c.Agreed.Value), gate))
}

// act stands in for the provider.
func (r *run) act(a plan.Action, now time.Time) {
	c := r.byMember[a.Member]
	if k := c.class; k != nil {
		for _, seen := range []obstacle{k.queue, k.obstacles[a.Version.String()]} {
			if !seen.at.Before(later(c.joined, c.waited.at)) {
				c.waited = seen
			}
		}
	}
	if !a.Kind.Books() && !a.Slot.IsZero() {
		r.removeFromClass(c)
		c.Memory.Slot = a.Slot
	}
	switch {
	case a.Kind == plan.AgreeGate:
		// The provider refuses the booking until the agreement counts.
		c.agree(a.Gate)
		c.Restrictions = slices.DeleteFunc(slices.Clone(c.Restrictions), func(r plan.Restriction) bool { return r.ByGates })
		r.pause(c, now.Add(plan.GateLag))
	case a.Kind == plan.StartRoleJob:
		c.Memory.Roles = []plan.RoleJob{{Version: a.Version, State: plan.JobSucceeded}}
		r.pause(c, now)
	case a.Kind == plan.SwitchChannel && c.class != nil:
		r.removeFromClass(c)
		c.Channel = a.Channel
		r.refresh(c)
		r.assignStandIn(c)
		r.addToClass(c, now)
	case a.Kind.Books() && c.flights == 0:
		h := &hop{pool: a.Pool, to: a.Version, start: a.At, inferred: a.Pool == "" && !slices.ContainsFunc(c.seen, a.Version.Equal)}
		h.waited, c.waited = c.waited, obstacle{}
		if c.Traits.IgnoresDelay {
			h.start = now
		}
		r.fly(c, h, now)
	}
}

func (r *run) fly(c *cluster, h *hop, now time.Time) {
	h.cluster, h.from, h.booked = c, c.VersionOf(h.pool), now
	if !c.Hosted && h.from.Equal(h.to) {
		// Only its workers are still on their way.
		h.from = c.Running()
	}
	h.end = h.start.Add(r.world.Durations.of(c.ID, c.workOf(h)))
	if !h.end.After(now) {
		h.end = now.Add(r.world.Interval)
	}
	c.hops = append(c.hops, h)
	r.occupy(flight{cluster: c, hop: h, lands: h.end}, plan.Upgrade{Pool: h.pool, Version: h.to, State: plan.StateScheduled, Phase: plan.PhaseBooked, NextRun: h.start})
}

// pause keeps a cluster busy for this pass at least.
func (r *run) pause(c *cluster, until time.Time) {
	r.occupy(flight{cluster: c, lands: until}, plan.Upgrade{Phase: plan.PhaseDone})
}

func (r *run) occupy(f flight, listed plan.Upgrade) {
	c := f.cluster
	c.flights++
	if c.flights == 1 {
		r.removeFromClass(c)
		r.busy = append(r.busy, c)
	}
	c.Upgrades, r.flights = plan.Known(append(slices.Clip(c.Upgrades.Value), listed)), append(r.flights, f)
}

// land ends the flights that are due, brings the soak up to now, and reports whether any version changed.
func (r *run) land(now time.Time) bool {
	var landed []flight
	r.flights = slices.DeleteFunc(r.flights, func(f flight) bool {
		if !f.lands.After(now) {
			landed = append(landed, f)
		}
		return !f.lands.After(now)
	})
	// The time since the last pass counts for neither the old version nor the new.
	r.credit(now.Add(-r.world.Interval))
	var arrived, freed []*cluster
	moved := false
	for _, f := range landed {
		if c := f.cluster; f.hop != nil && f.hop.from.Less(f.hop.to) {
			moved = true
			if f.hop.pool == "" {
				r.earn(c, -1)
				arrived = append(arrived, c)
			}
			r.move(f.hop, now)
			// Its upgrade stays listed until a pass deletes it.
			if c.Traits.ListsOldUpgrades && !c.Traits.IgnoresDelay {
				r.pause(c, now)
			}
		}
		if f.proves {
			moved, f.cluster.Memory.Proof = true, nil
			r.assignStandIn(f.cluster)
		}
		f.cluster.flights--
		if f.cluster.flights == 0 {
			freed = append(freed, f.cluster)
		}
	}
	r.credit(now)
	for _, c := range arrived {
		r.earn(c, 1)
	}
	for _, c := range freed {
		c.Upgrades = idle()
		r.addToClass(c, now)
	}
	if len(landed) > 0 {
		r.busy = slices.DeleteFunc(r.busy, func(c *cluster) bool { return c.class != nil })
		for _, woken := range append([]*run{r}, r.neighbours...) {
			woken.wakeClasses(now, freed)
		}
	}
	return moved
}

func (r *run) move(h *hop, now time.Time) {
	c := h.cluster
	proven := c.proven()
	c.Time(h.pool, now.Sub(h.start), r.world.Interval)
	if h.pool == "" {
		c.Version, c.Memory = h.to, plan.Memory{Revealed: c.Memory.Revealed, Proof: c.Memory.Proof, Timings: c.Memory.Timings}
		c.movePools(h.to)
	} else if i := slices.IndexFunc(c.Pools.Value, func(p plan.Pool) bool { return p.ID == h.pool }); i >= 0 {
		pools := slices.Clone(c.Pools.Value)
		pools[i].Version = h.to
		c.Pools = plan.Known(pools)
	}
	r.beginChecks(c, proven, now)
	r.refresh(c)
	r.assignStandIn(c)
}

// movePools takes along the pools that the cluster's own upgrade covers.
func (c *cluster) movePools(to version.Version) {
	if c.Hosted || !c.Pools.Read() {
		return
	}
	pools := slices.Clone(c.Pools.Value)
	for i := range pools {
		if !pools[i].Paused {
			pools[i].Version = to
		}
	}
	c.Pools = plan.Known(pools)
}
