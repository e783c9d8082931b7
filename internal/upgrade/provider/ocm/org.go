// Package ocm upgrades the clusters that OpenShift Cluster Manager manages.
package ocm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	api "drover/internal/client/ocm"
	"drover/internal/data/secret"
	"drover/internal/lib/memo"
	"drover/internal/policy/desired"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// Access is what reaching OCM takes.
type Access struct {
	Clients *api.Pool
	Secrets secret.Reader
	// RoleJobs is nil where no job cluster is configured.
	RoleJobs RoleJobs
}

// Client returns the client for an organization's own login or, given nil, for the environment's.
func (a Access) Client(ctx context.Context, env *desired.Environment, own *desired.Login) (*api.Client, error) {
	credentials, err := env.Credentials(ctx, own, a.Secrets)
	if err != nil {
		return nil, err
	}
	return a.Clients.Client(env.URL, credentials), nil
}

// Org is one organization during one pass. Its rollouts share what it has listed.
type Org struct {
	provider.Request
	// Discovery is the environment's identity, and Own the organization's, which may be the same.
	Discovery, Own *api.Client

	access        Access
	labels        plan.Fact[map[string]string]
	subscriptions map[string]*api.Subscription
	// clusters are sorted by id.
	clusters []*api.Cluster
	byID     map[string]*api.Cluster
	// alerts are the firing critical alerts by external id; not asked without a health check.
	alerts plan.Fact[map[string][]string]

	// These are not shared with other organizations, whose slow read would hold this one up.
	gates     memo.Map[bool, plan.Fact[[]plan.Gate]]
	allGates  memo.Map[struct{}, []api.Gate]
	channels  memo.Map[string, plan.Fact[[]string]]
	reporting memo.Map[struct{}, map[string]bool]
	roleJobs  memo.Map[struct{}, map[string][]plan.RoleJob]
}

// Open lists the clusters that the organization's rollouts could have. It gives all of them or an error, since a missed
// cluster would free its mutex. With byName, it lists those without labels too: only a cluster itself has the name that files use.
func Open(ctx context.Context, access Access, request provider.Request, byName bool) (*Org, error) {
	o, err := newOrg(ctx, access, request)
	if err != nil {
		return nil, err
	}
	ctx = o.Lane(ctx)
	var beside sync.WaitGroup
	defer beside.Wait()
	beside.Go(func() { o.labels = plan.FactOf(o.Discovery.OrgLabels(ctx, o.Org.ID)) })
	beside.Go(func() { o.alerts = o.readAlerts(ctx) })
	return o, o.list(ctx, byName)
}

// newOrg returns an organization with its clients, and nothing read.
func newOrg(ctx context.Context, access Access, request provider.Request) (o *Org, err error) {
	o = &Org{Request: request, access: access, subscriptions: map[string]*api.Subscription{}, byID: map[string]*api.Cluster{}}
	o.Discovery, err = access.Client(ctx, o.Org.Env, nil)
	if err != nil {
		return nil, err
	}
	o.Own, err = access.Client(ctx, o.Org.Env, o.Org.Login)
	if err != nil {
		return nil, err
	}
	return o, nil
}

func (o *Org) list(ctx context.Context, byName bool) error {
	subscriptions, err := o.Discovery.Subscriptions(ctx, o.Org.ID)
	if err != nil {
		return fmt.Errorf("list subscriptions: %w", err)
	}
	var ids []string
	for i, s := range subscriptions {
		if byName || desired.HasPolicy(s.Labels) {
			ids = append(ids, s.ID)
			o.subscriptions[s.ID] = &subscriptions[i]
		}
	}
	clusters, err := o.Discovery.Clusters(ctx, ids)
	if err != nil {
		return fmt.Errorf("list clusters: %w", err)
	}
	for i, c := range clusters {
		o.byID[c.ID] = &clusters[i]
	}
	o.clusters = slices.SortedFunc(maps.Values(o.byID), func(a, b *api.Cluster) int { return cmp.Compare(a.ID, b.ID) })
	return nil
}

// Lane keeps a large organization from taking all the requests in flight.
func (o *Org) Lane(ctx context.Context) context.Context { return api.WithLane(ctx, o.Org.ID) }
