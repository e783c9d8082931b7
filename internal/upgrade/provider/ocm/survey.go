package ocm

import (
	"context"
	"fmt"
	"slices"

	api "drover/internal/client/ocm"
	"drover/internal/policy/desired"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// Survey lists all of an organization's clusters, and returns those that drover does not steer alone.
// It makes a request for each cluster whose upgrades are not among those that are known.
func Survey(ctx context.Context, access Access, request provider.Request, known map[string]plan.Fact[[]plan.Upgrade]) ([]provider.Uncovered, error) {
	o, err := newOrg(ctx, access, request)
	if err != nil {
		return nil, err
	}
	ctx = o.Lane(ctx)
	if err := o.list(ctx, true); err != nil {
		return nil, err
	}

	inFile := map[string]bool{}
	for _, entry := range o.Org.Clusters {
		inFile[entry.Name] = !o.Org.Disabled(plan.ByFile)
	}
	var all []*provider.Uncovered
	for _, c := range o.clusters {
		byLabels := desired.HasPolicy(o.labelsOf(c)) && !o.Org.Disabled(plan.ByLabels)
		hasPolicy := byLabels || inFile[c.Name] || len(o.Org.InFleets[c.Name]) > 0
		if c.State != "uninstalling" {
			all = append(all, &provider.Uncovered{ID: c.ID, Name: c.Name, Version: c.Version, NoPolicy: !hasPolicy})
		}
	}
	provider.Each(o.Progress, all, func(u *provider.Uncovered) {
		upgrades := known[u.ID]
		if !upgrades.Asked() {
			upgrades = plan.FactOf(o.clusterUpgrades(ctx, o.byID[u.ID]))
		}
		u.Automatic = slices.ContainsFunc(upgrades.Value, func(listed plan.Upgrade) bool { return listed.Automatic && listed.Pool == "" })
		u.Failure = upgrades.Failure
	})

	var found []provider.Uncovered
	for _, u := range all {
		if u.NoPolicy || u.Automatic || u.Failure != "" {
			found = append(found, *u)
		}
	}
	return found, nil
}

// clusterUpgrades returns the upgrades of a cluster itself, without those of its node pools.
func (o *Org) clusterUpgrades(ctx context.Context, c *api.Cluster) ([]plan.Upgrade, error) {
	policies, err := o.Own.Policies(ctx, api.Target{ClusterID: c.ID, Hosted: c.Hosted})
	if err != nil {
		return nil, fmt.Errorf("list its upgrades: %w", err)
	}
	return Upgrades(policies, ""), nil
}
