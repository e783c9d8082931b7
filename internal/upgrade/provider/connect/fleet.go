package connect

import (
	"context"
	"errors"
	"slices"

	"drover/internal/policy/desired"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
	"drover/internal/upgrade/provider/capi"
	"drover/internal/upgrade/provider/ocm"
	"drover/internal/upgrade/provider/openshift"
)

// providersOf returns the providers of a fleet's entries.
func (c Connector) providersOf(request provider.Request) (providers []provider.Provider) {
	var orgs []*desired.Org
	byOrg := map[*desired.Org][]*desired.Entry{}
	for _, e := range request.Org.Entries {
		switch {
		case e.OCM != nil:
			if byOrg[e.OCM] == nil {
				orgs = append(orgs, e.OCM)
			}
			byOrg[e.OCM] = append(byOrg[e.OCM], e)
		case e.OpenShift != nil:
			providers = append(providers, openshift.New(c.Kube, e, request.Now))
		case e.ClusterAPI != nil:
			providers = append(providers, capi.New(capi.Access{Kube: c.Kube, Repo: c.Repo}, request, e))
		default:
			providers = append(providers, unusable{e})
		}
	}
	for _, org := range orgs {
		providers = append(providers, ocm.Entries(c.OCM, request, byOrg[org]))
	}
	return providers
}

// unusable is the provider of an entry whose mistakes leave it none. Its cluster still holds its sector and mutexes.
type unusable struct{ entry *desired.Entry }

func (u unusable) Stream() plan.Stream { return streamOf(u.entry) }

func (u unusable) Discover(context.Context) provider.Inventory {
	traits := ocm.Traits(false)
	if u.entry.SelfManaged {
		traits = openshift.Traits()
	}
	m := provider.Unread(u.entry, traits, errors.New("its entry does not say how to reach it"))
	return provider.Inventory{Members: []*plan.Member{m}, Problems: provider.Problems{Policies: u.entry.Problems}}
}

func (unusable) Read(context.Context, []plan.Need) {}

func (u unusable) Apply(context.Context, plan.Action, func() error) (string, error) {
	return "", errors.New(u.entry.Problems.Summary())
}

func streamOf(e *desired.Entry) plan.Stream {
	if e.ClusterAPI != nil {
		return plan.Kubernetes
	}
	return plan.OpenShift
}

// FleetDrafts returns a fleet as one rollout for each stream that its providers have.
// With no provider, one without members carries its problems.
func FleetDrafts(request provider.Request, providers ...provider.Provider) (drafts []*provider.Draft) {
	for _, p := range providers {
		i := slices.IndexFunc(drafts, func(d *provider.Draft) bool { return d.ID.Stream == p.Stream() })
		if i < 0 {
			i = len(drafts)
			drafts = append(drafts, fleetDraft(request, p.Stream()))
		}
		drafts[i].Providers = append(drafts[i].Providers, p)
	}
	if len(drafts) == 0 {
		drafts = append(drafts, fleetDraft(request, plan.OpenShift))
	}
	return drafts
}

func fleetDraft(request provider.Request, stream plan.Stream) *provider.Draft {
	fleet := request.Org
	d := &provider.Draft{
		ID:       plan.ID{Kind: plan.Fleet, Env: fleet.Env.Name, OrgID: fleet.ID, Stream: stream},
		Settings: fleet.Settings, Publishes: request.All.Inherit(fleet), Problems: provider.Problems{Settings: fleet.SettingsProblems},
	}
	for _, from := range fleet.Inherits {
		switch {
		case !from.IsFleet && stream == plan.OpenShift:
			d.Inherits = append(d.Inherits, provider.Publisher{Org: from, Kinds: []plan.Kind{plan.ByFile, plan.ByLabels}})
		case slices.ContainsFunc(from.Entries, func(e *desired.Entry) bool { return streamOf(e) == stream }):
			d.Inherits = append(d.Inherits, provider.Publisher{Org: from, Kinds: []plan.Kind{plan.Fleet}})
		}
	}
	return d
}
