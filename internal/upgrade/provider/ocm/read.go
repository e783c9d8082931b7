package ocm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	api "drover/internal/client/ocm"
	"drover/internal/lib/version"
	"drover/internal/policy/rollout"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// clusters is the provider of some of an organization's clusters.
type clusters struct {
	org   *Org
	found provider.Inventory
}

func (c *clusters) Stream() plan.Stream { return plan.OpenShift }

func (c *clusters) Discover(context.Context) provider.Inventory { return c.found }

func (c *clusters) Read(ctx context.Context, needs []plan.Need) {
	o := c.org
	ctx = o.Lane(ctx)
	// Pools come first, as a member's upgrades include those on a pool that is new.
	var first, rest []plan.Need
	withPools := map[*plan.Member]bool{}
	for _, n := range needs {
		m := n.Member
		if (n.Topic == plan.NeedPools || n.Topic == plan.NeedUpgrades) && m.Hosted && !m.Pools.Current() && !withPools[m] {
			withPools[m] = true
			first = append(first, plan.Need{Member: m, Topic: plan.NeedPools})
		}
		switch n.Topic {
		case plan.NeedPools:
		case plan.NeedGates:
			first = append(first, n)
		default:
			rest = append(rest, n)
		}
	}
	for _, batch := range [][]plan.Need{first, rest} {
		// A hosted cluster takes several requests, so those start first.
		hosted := slices.DeleteFunc(slices.Clone(batch), func(n plan.Need) bool { return !n.Member.Hosted })
		classic := slices.DeleteFunc(batch, func(n plan.Need) bool { return n.Member.Hosted })
		provider.Each(o.Progress, append(hosted, classic...), func(n plan.Need) { o.read(ctx, n.Member, n.Topic) })
	}
}

func (o *Org) read(ctx context.Context, m *plan.Member, topic plan.Topic) {
	switch topic {
	case plan.NeedPools:
		m.Pools = plan.FactOf(o.readPools(ctx, m))
	case plan.NeedUpgrades:
		m.Upgrades = plan.FactOf(o.readUpgrades(ctx, m))
	case plan.NeedGates:
		m.Gates = o.readGates(ctx, o.byID[m.ID].STS)
	case plan.NeedAgreed:
		m.Agreed = plan.FactOf(o.Own.AgreedGates(ctx, m.ID))
	case plan.NeedChannels:
		m.Channels = o.readChannels(ctx, o.byID[m.ID])
	case plan.NeedRoles:
		m.Roles = o.readRoleJobs(ctx, m)
	case plan.NeedPreflight:
		o.preflight(ctx, m)
	case plan.NeedReporting:
		m.Reporting = o.ReadReporting(ctx, m)
	}
}

// readGates returns the gates that apply to a cluster with or without STS. One with a condition applies only where a dry run says so.
func (o *Org) readGates(ctx context.Context, sts bool) plan.Fact[[]plan.Gate] {
	return o.gates.Value(sts, func() plan.Fact[[]plan.Gate] {
		all, err := o.allGates.Get(ctx, struct{}{}, func() ([]api.Gate, error) { return o.Own.Gates(ctx) })
		return plan.FactOf(GatesFor(gatesOf(all), sts), err)
	})
}

// GatesFor returns those of OCM's gates that are known to apply to a cluster with or without STS.
func GatesFor(all []plan.Gate, sts bool) []plan.Gate {
	return slices.DeleteFunc(slices.Clone(all), func(g plan.Gate) bool {
		if g.STSOnly || g.Label == rollout.GateSTS {
			return !sts
		}
		return g.Conditional
	})
}

func gatesOf(listed []api.Gate) []plan.Gate {
	gates := make([]plan.Gate, len(listed))
	for i, g := range listed {
		gates[i] = plan.Gate{ID: g.ID, Label: g.Label, Minor: g.Minor, STSOnly: g.STSOnly, Conditional: g.Condition != "", URL: g.DocumentationURL}
	}
	return gates
}

func (o *Org) readChannels(ctx context.Context, c *api.Cluster) plan.Fact[[]string] {
	asked := false
	read := func() plan.Fact[[]string] {
		asked = true
		full, err := o.Own.Cluster(ctx, c.ID)
		if err == nil && full.VersionID != c.VersionID {
			return plan.Known[[]string](nil) // It has just upgraded, and speaks for another version.
		}
		return plan.FactOf(full.AvailableChannels, err)
	}
	channels := o.channels.Value(cmp.Or(c.VersionID, c.ID), read)
	if channels.Failed() && !asked {
		return read() // Another cluster's failure is not this one's.
	}
	return channels
}

func (o *Org) readPools(ctx context.Context, m *plan.Member) ([]plan.Pool, error) {
	listed, err := o.Discovery.NodePools(ctx, m.ID)
	if err != nil {
		return nil, err
	}
	pools, known := make([]plan.Pool, len(listed)), provider.Versions{m.Version.String(): m.Version}
	for i, p := range listed {
		v := known.Parse(p.Version)
		if v.IsZero() {
			return nil, fmt.Errorf("node pool %s has the version %q", p.ID, p.Version)
		}
		pools[i] = plan.Pool{ID: p.ID, Version: v, Available: known.Above(v, p.AvailableUpgrades)}
	}
	slices.SortFunc(pools, func(a, b plan.Pool) int { return cmp.Compare(a.ID, b.ID) })
	return pools, nil
}

// readUpgrades returns those of the cluster and of each of its pools.
func (o *Org) readUpgrades(ctx context.Context, m *plan.Member) (upgrades []plan.Upgrade, err error) {
	if m.Pools.Failed() {
		return nil, errors.New(m.Pools.Failure)
	}
	for _, pool := range append([]plan.Pool{{}}, m.Pools.Value...) {
		policies, err := o.Own.Policies(ctx, api.Target{ClusterID: m.ID, Hosted: m.Hosted, NodePool: pool.ID})
		if err != nil {
			return nil, err
		}
		upgrades = append(upgrades, Upgrades(policies, pool.ID)...)
	}
	return upgrades, nil
}

// Upgrades turns the policies of a cluster, or of one of its pools, into the planner's upgrades, by id.
func Upgrades(policies []api.Policy, pool string) (upgrades []plan.Upgrade) {
	for _, p := range policies {
		v, _ := version.Parse(p.Version) // An automatic upgrade may have none, and is listed all the same.
		upgrades = append(upgrades, plan.Upgrade{
			ID: p.ID, Pool: pool, Version: v, State: p.State, Phase: plan.PhaseOf(p.State), Automatic: p.Automatic, NextRun: p.NextRun,
		})
	}
	slices.SortFunc(upgrades, func(a, b plan.Upgrade) int { return cmp.Compare(a.ID, b.ID) })
	return upgrades
}
