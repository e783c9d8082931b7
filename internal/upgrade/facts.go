package upgrade

import (
	"context"
	"slices"

	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
)

// needs gathers the facts to read.
type needs []plan.Need

// add asks for a topic of each member that is wanted.
func (n *needs) add(members []*plan.Member, topic plan.Topic, wanted func(*plan.Member) bool) {
	for _, m := range members {
		if wanted(m) {
			*n = append(*n, plan.Need{Member: m, Topic: topic})
		}
	}
}

func lacksPools(m *plan.Member) bool { return m.Hosted && !m.Pools.Asked() }

func lacksUpgrades(m *plan.Member) bool { return !m.Upgrades.Asked() && !m.Pools.Failed() }

// readFacts reads what any decision on the rollout needs. Of one that is stopped, that is only the bookings to withdraw.
func (r *rolloutPass) readFacts(ctx context.Context) {
	members := r.rollout.Members
	var first, second needs
	if r.draft.Problems.Stop() {
		first.add(members, plan.NeedUpgrades, func(m *plan.Member) bool { return m.MayBeWithdrawn() && lacksUpgrades(m) })
		r.org.read(ctx, first)
		return
	}

	r.cache = r.openCache(ctx)
	booked, atRest := r.cache.recall(r.rollout, r.org.result.At)
	mayBook := !r.rollout.OnlyBrakes
	first.add(members, plan.NeedPools, lacksPools)
	first.add(members, plan.NeedGates, func(m *plan.Member) bool {
		return mayBook && m.EntersMinor() && !m.Gates.Asked() && !m.Traits.Inspects
	})
	r.org.read(ctx, first)

	// Who is watched depends on the pools.
	watched := plan.Watched(r.rollout, booked)
	// No upgrade can start on a member that has nowhere to go. The planner asks about it before a peer is booked.
	second.add(watched, plan.NeedUpgrades, func(m *plan.Member) bool { return lacksUpgrades(m) && (m.Behind() || !atRest[m]) })
	second.add(watched, plan.NeedAgreed, func(m *plan.Member) bool {
		return slices.ContainsFunc(m.Memory.Intents, func(in plan.Intent) bool { return in.Kind == plan.AgreeGate })
	})
	second.add(members, plan.NeedRoles, func(m *plan.Member) bool {
		return mayBook && m.NeedsRoles && (m.Behind() || len(m.Memory.Roles) > 0)
	})
	second.add(members, plan.NeedReporting, func(*plan.Member) bool { return mayBook && r.rollout.Watch.RequireTelemetry })
	second.add(members, plan.NeedFindings, func(m *plan.Member) bool {
		inspect := r.pass.Input.Inspect
		return inspect != nil && m.Traits.Inspects && m.Upgrades.Read() && inspect(m)
	})
	second.add(members, plan.NeedPreflight, func(m *plan.Member) bool {
		inspect := r.pass.Input.Inspect
		return inspect != nil && m.HasPreflight() && m.Broken == "" && !m.Upgrades.Failed() && inspect(m)
	})
	r.org.read(ctx, second)
}

// presumedIdle reports a member on which someone else may have begun an upgrade since it was last read.
func presumedIdle(m *plan.Member) bool { return m.Upgrades.Remembered() && m.Behind() }

// confirmIdle reads the members that are presumed idle, here and next door, and reports whether there were any.
// It comes before all writes but cancellations, since an upgrade that has failed on one of them halts its version.
func (r *rolloutPass) confirmIdle(ctx context.Context) (read bool, err error) {
	for _, other := range r.org.rollouts {
		near := other == r || r.rollout.ID.SharesMutexes(other.rollout.ID)
		if !near || other.idleConfirmed || other.broken != nil {
			continue
		}
		other.idleConfirmed = true
		var presumed needs
		presumed.add(other.rollout.Members, plan.NeedUpgrades, presumedIdle)
		if len(presumed) == 0 {
			continue
		}
		read = true
		r.org.read(ctx, presumed)
		if err := other.reviewLate(ctx, presumed); err != nil {
			return read, err
		}
	}
	if read {
		r.meetNeighbours()
	}
	return read, ctx.Err()
}

// reviewLate takes note of the upgrades that were found after the pass had reviewed the rollout.
func (r *rolloutPass) reviewLate(ctx context.Context, read needs) error {
	var found []*plan.Member
	for _, n := range read {
		if len(n.Member.Upgrades.Value) > 0 {
			found = append(found, n.Member)
		}
	}
	now := r.pass.now()
	for _, e := range r.rollout.ReviewOf(found, now) {
		r.tell(e, now)
	}
	r.ledger.Failures = r.rollout.Failures
	return r.record(ctx)
}

func (r *rolloutPass) foresees() bool {
	in := r.pass.Input
	return in.Foresee || in.Deadlines && slices.ContainsFunc(r.rollout.Members, func(m *plan.Member) bool { return m.Terms.Target.Dated() })
}

// readAhead reads, for a forecast, what later passes would once the members have moved or a release has come.
func (r *rolloutPass) readAhead(ctx context.Context) {
	members := r.rollout.Members
	var first, second needs
	first.add(members, plan.NeedGates, func(m *plan.Member) bool { return !m.Gates.Asked() })
	r.org.read(ctx, first)

	second.add(members, plan.NeedChannels, func(m *plan.Member) bool { return !m.Channels.Asked() && m.Channel != "" })
	second.add(members, plan.NeedAgreed, func(m *plan.Member) bool {
		return !m.Agreed.Asked() && slices.ContainsFunc(m.Available, func(v version.Version) bool {
			return v.Minor() != m.Version.Minor() && len(m.GatesOf(v)) > 0
		})
	})
	second.add(members, plan.NeedPreflight, func(m *plan.Member) bool {
		return m.Memory.Grounding != nil && !m.Preflight.Asked() && m.Upgrades.Read() && len(m.Upgrades.Value) == 0
	})
	second.add(members, plan.NeedUpgrades, func(m *plan.Member) bool { return r.pass.Input.Everyone && lacksUpgrades(m) })
	r.org.read(ctx, second)
}
