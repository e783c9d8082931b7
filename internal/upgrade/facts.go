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

	// A publisher's pools permit other organizations' bookings, so they are never remembered.
	booked := r.pass.reconciler.Cache.recall(r.rollout, !r.draft.Publishes, r.org.result.At)
	mayBook := !r.rollout.OnlyBrakes
	first.add(members, plan.NeedPools, lacksPools)
	first.add(members, plan.NeedGates, func(m *plan.Member) bool {
		return mayBook && m.EntersMinor() && !m.Gates.Asked() && !m.Traits.Inspects
	})
	r.org.read(ctx, first)

	// Who is watched depends on the pools.
	watched := plan.Watched(r.rollout, booked)
	second.add(watched, plan.NeedUpgrades, lacksUpgrades)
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
