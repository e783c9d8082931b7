package observe

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"drover/internal/desired"
	"drover/internal/ocm"
	"drover/internal/upgrade/plan"
)

// Inventory is what an organization has in OCM.
type Inventory struct {
	Labels        plan.Fact[map[string]string]
	Subscriptions []ocm.Subscription
	// Clusters are by id.
	Clusters map[string]*ocm.Cluster

	// Catalogue gives each add-on's version on offer.
	Catalogue plan.Fact[map[string]string]
	// Installed gives, by cluster id, the versions of its ready add-ons.
	Installed map[string]plan.Fact[map[string]string]
}

// Discover lists the clusters that rollouts of these kinds could have. It gives
// all of them or an error, since a missed cluster would free its mutex.
func (r *Reader) Discover(ctx context.Context, kinds []plan.Kind) (*Inventory, error) {
	inv := &Inventory{Clusters: map[string]*ocm.Cluster{}}
	var labels sync.WaitGroup
	defer labels.Wait()
	labels.Go(func() { inv.Labels = plan.FactOf(r.Discovery.OrgLabels(ctx, r.Org.ID)) })

	subscriptions, err := r.Discovery.Subscriptions(ctx, r.Org.ID)
	if err != nil {
		return nil, fmt.Errorf("list subscriptions: %w", err)
	}
	// Files name clusters by a name that only the cluster itself has.
	named := len(r.Org.Clusters) > 0 && slices.ContainsFunc(kinds, func(k plan.Kind) bool { return k != plan.ByLabels })
	var ids []string
	for _, s := range subscriptions {
		if named || desired.HasPolicy(s.Labels) {
			ids, inv.Subscriptions = append(ids, s.ID), append(inv.Subscriptions, s)
		}
	}
	clusters, err := r.Discovery.Clusters(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("list clusters: %w", err)
	}
	for i := range clusters {
		inv.Clusters[clusters[i].ID] = &clusters[i]
	}
	r.clusters = inv.Clusters
	if slices.Contains(kinds, plan.Addons) && named {
		r.discoverAddons(ctx, inv)
	}
	return inv, nil
}

func (r *Reader) discoverAddons(ctx context.Context, inv *Inventory) {
	if r.Org.Env.AddonProblems.Failed() {
		return
	}
	inv.Catalogue = plan.FactOf(r.Discovery.Addons(ctx, r.addonAPI()))
	inv.Installed = map[string]plan.Fact[map[string]string]{}
	listed := fileNames(r.Org)
	var clusters []*ocm.Cluster
	for _, c := range inv.Clusters {
		if takesPart(c) && listed[c.Name] {
			clusters = append(clusters, c)
		}
	}
	var mu sync.Mutex
	each(r.Pass, clusters, func(c *ocm.Cluster) {
		installed := plan.FactOf(r.Discovery.InstalledAddons(ctx, r.addonAPI(), c.ID))
		mu.Lock()
		defer mu.Unlock()
		inv.Installed[c.ID] = installed
	})
}

func (r *Reader) addonAPI() ocm.AddonAPI { return ocm.AddonAPI(r.Org.Env.AddonAPI) }

func fileNames(org *desired.Org) map[string]bool {
	names := make(map[string]bool, len(org.Clusters))
	for _, c := range org.Clusters {
		names[c.Name] = true
	}
	return names
}

// takesPart also holds for a broken cluster, so that later sectors wait for it.
func takesPart(c *ocm.Cluster) bool {
	return c.State == "ready" || c.State == "error" || c.State == "unknown" || c.State == ""
}
