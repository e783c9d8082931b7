package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"drover/internal/ocm"
	"drover/internal/upgrade/plan"
	"drover/internal/version"
)

// Fill reads the pools, gates and upgrades that any decision on the rollout needs.
func (r *Reader) Fill(ctx context.Context, d *Draft, now time.Time) {
	if d.Stopped() {
		r.fillBooked(ctx, d)
		return
	}
	var gates sync.WaitGroup
	defer gates.Wait()
	if !d.OnlyBrakes && d.ID.Kind != plan.Addons && slices.ContainsFunc(d.Members, (*plan.Member).EntersMinor) {
		gates.Go(func() { d.Gates = r.gates(ctx) })
	}
	// A publisher's pools permit other organizations' bookings, so they are never remembered.
	booked := r.Pass.Cache.recall(d.Rollout, !d.Publishes, now)
	r.readPools(ctx, slices.DeleteFunc(slices.Clone(d.Members), func(m *plan.Member) bool { return m.Pools.Asked() }))

	var needs, quick []plan.Need
	for _, m := range plan.Watched(d.Rollout, booked) {
		need := plan.Need{Member: m, Topic: plan.NeedUpgrades}
		switch {
		case m.Upgrades.Asked() || m.Pools.Failed():
		case m.Hosted:
			needs = append(needs, need) // These take several requests, so they start first.
		default:
			quick = append(quick, need)
		}
		if slices.ContainsFunc(m.Memory.Intents, func(in plan.Intent) bool { return in.Kind == plan.AgreeGate }) {
			quick = append(quick, plan.Need{Member: m, Topic: plan.NeedAgreed})
		}
	}
	r.Fulfil(ctx, d.ID, append(needs, quick...))
}

// fillBooked reads only the members that may have a booking to withdraw.
func (r *Reader) fillBooked(ctx context.Context, d *Draft) {
	watched := slices.DeleteFunc(slices.Clone(d.Members), func(m *plan.Member) bool { return !m.MayBeWithdrawn() })
	r.readPools(ctx, slices.Clone(watched))
	var needs []plan.Need
	for _, m := range watched {
		if !m.Pools.Failed() && !m.Upgrades.Asked() {
			needs = append(needs, plan.Need{Member: m, Topic: plan.NeedUpgrades})
		}
	}
	r.Fulfil(ctx, d.ID, needs)
}

// Foresee reads what later passes would, once the members have moved or, with everyone, a release has come.
func (r *Reader) Foresee(ctx context.Context, rollout *plan.Rollout, everyone bool) {
	if rollout.ID.Kind == plan.Addons || len(rollout.Members) == 0 {
		return
	}
	rollout.Gates = r.gates(ctx)
	var needs []plan.Need
	for _, m := range rollout.Members {
		if !m.Channels.Asked() && m.Channel != "" {
			needs = append(needs, plan.Need{Member: m, Topic: plan.NeedChannels})
		}
		if !m.Agreed.Asked() && slices.ContainsFunc(m.Available, func(v version.Version) bool {
			return v.Minor() != m.Version.Minor() && len(rollout.GatesOf(m, v)) > 0
		}) {
			needs = append(needs, plan.Need{Member: m, Topic: plan.NeedAgreed})
		}
		if everyone && !m.Upgrades.Asked() && !m.Pools.Failed() {
			needs = append(needs, plan.Need{Member: m, Topic: plan.NeedUpgrades})
		}
	}
	r.Fulfil(ctx, rollout.ID, needs)
}

func (r *Reader) readPools(ctx context.Context, members []*plan.Member) {
	hosted := slices.DeleteFunc(members, func(m *plan.Member) bool { return !m.Hosted })
	each(r.Pass, hosted, func(m *plan.Member) { m.Pools = plan.FactOf(r.pools(ctx, m)) })
}

// Fulfil reads what the planner asked for.
func (r *Reader) Fulfil(ctx context.Context, id plan.ID, needs []plan.Need) {
	// Pools come first, as a member's upgrades include those on a pool that is new.
	stale := map[*plan.Member]bool{}
	for _, n := range needs {
		if (n.Topic == plan.NeedPools || n.Topic == plan.NeedUpgrades) && n.Member.Pools.Remembered() {
			stale[n.Member] = true
		}
	}
	r.readPools(ctx, slices.Collect(maps.Keys(stale)))
	each(r.Pass, needs, func(n plan.Need) {
		switch m := n.Member; n.Topic {
		case plan.NeedUpgrades:
			m.Upgrades = r.upgrades(ctx, id, m)
		case plan.NeedAgreed:
			m.Agreed = plan.FactOf(r.Own.AgreedGates(ctx, m.ID))
		case plan.NeedChannels:
			m.Channels = r.channels(ctx, m)
		}
	})
}

func (r *Reader) gates(ctx context.Context) plan.Fact[[]plan.Gate] {
	return r.gateList.Value(struct{}{}, func() plan.Fact[[]plan.Gate] {
		gates, err := r.Own.Gates(ctx)
		return plan.FactOf(Gates(gates), err)
	})
}

// Gates turns OCM's gates into the planner's.
func Gates(listed []ocm.Gate) []plan.Gate {
	gates := make([]plan.Gate, len(listed))
	for i, g := range listed {
		gates[i] = plan.Gate{ID: g.ID, Label: g.Label, Minor: g.Minor, STSOnly: g.STSOnly, Conditional: g.Condition != "", URL: g.DocumentationURL}
	}
	return gates
}

func (r *Reader) channels(ctx context.Context, m *plan.Member) plan.Fact[[]string] {
	c := r.clusters[m.ID]
	asked := false
	read := func() plan.Fact[[]string] {
		asked = true
		full, err := r.Own.Cluster(ctx, c.ID)
		if err == nil && full.VersionID != c.VersionID {
			return plan.Known[[]string](nil) // It has just upgraded, and speaks for another version.
		}
		return plan.FactOf(full.AvailableChannels, err)
	}
	channels := r.channelLists.Value(cmp.Or(c.VersionID, c.ID), read)
	if channels.Failed() && !asked {
		return read() // Another cluster's failure is not this one's.
	}
	return channels
}

func (r *Reader) pools(ctx context.Context, m *plan.Member) ([]plan.Pool, error) {
	listed, err := r.Discovery.NodePools(ctx, m.ID)
	if err != nil {
		return nil, err
	}
	pools, known := make([]plan.Pool, len(listed)), versions{m.Version.String(): m.Version}
	for i, p := range listed {
		v := known.parse(p.Version)
		if v.IsZero() {
			return nil, fmt.Errorf("node pool %s has the version %q", p.ID, p.Version)
		}
		pools[i] = plan.Pool{ID: p.ID, Version: v, Available: known.above(v, p.AvailableUpgrades)}
	}
	slices.SortFunc(pools, func(a, b plan.Pool) int { return cmp.Compare(a.ID, b.ID) })
	return pools, nil
}

// Target names the collection of a member's upgrades, or of one of its pools.
func (r *Reader) Target(id plan.ID, m *plan.Member, pool string) ocm.Target {
	if id.Kind == plan.Addons {
		return ocm.Target{ClusterID: m.ID, AddonAPI: r.addonAPI()}
	}
	return ocm.Target{ClusterID: m.ID, Hosted: m.Hosted, NodePool: pool}
}

func (r *Reader) upgrades(ctx context.Context, id plan.ID, m *plan.Member) plan.Fact[[]plan.Upgrade] {
	list := func(pool string) plan.Fact[[]ocm.Policy] {
		return plan.FactOf(r.Own.Policies(ctx, r.Target(id, m, pool)))
	}
	pools := []string{""}
	for _, p := range m.Pools.Value {
		pools = append(pools, p.ID)
	}
	var upgrades []plan.Upgrade
	for _, pool := range pools {
		var policies plan.Fact[[]ocm.Policy]
		if id.Kind == plan.Addons {
			policies = r.addonPlans.Value(m.ID, func() plan.Fact[[]ocm.Policy] { return list("") })
		} else {
			policies = list(pool)
		}
		if policies.Failed() {
			return plan.Fact[[]plan.Upgrade]{Failure: policies.Failure}
		}
		for _, p := range policies.Value {
			if id.Kind != plan.Addons || p.Addon == id.Addon {
				v, _ := version.Parse(p.Version) // An automatic upgrade may have none, and is listed all the same.
				upgrades = append(upgrades, plan.Upgrade{ID: p.ID, Pool: pool, Version: v, State: p.State, Automatic: p.Automatic, NextRun: p.NextRun})
			}
		}
	}
	slices.SortFunc(upgrades, func(a, b plan.Upgrade) int { return cmp.Or(cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.ID, b.ID)) })
	return plan.Known(upgrades)
}
