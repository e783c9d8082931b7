// Package connect gives each organization and fleet its providers. It is the one place that knows them all.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	api "drover/internal/client/ocm"
	"drover/internal/data/datarepo"
	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
	"drover/internal/upgrade/provider/addon"
	"drover/internal/upgrade/provider/kubeaccess"
	"drover/internal/upgrade/provider/ocm"
)

// Connector is the provider.Connector of one pass.
type Connector struct {
	OCM  ocm.Access
	Kube kubeaccess.Access
	// Repo returns the data repository, for the entries that name a versionFile.
	Repo func() (datarepo.Repo, error)
}

// Open implements provider.Connector.
func (c Connector) Open(ctx context.Context, request provider.Request) (drafts []*provider.Draft, problems problem.List, err error) {
	if request.Org.IsFleet {
		return FleetDrafts(request, c.providersOf(request)...), nil, nil
	}
	declared, asked := request.Org, request.Kinds
	// The rollouts by labels and by file share mutexes and halts, so neither runs without a look at the other.
	clusterRollouts := slices.Contains(asked, plan.ByLabels) || slices.Contains(asked, plan.ByFile)
	byLabels := clusterRollouts && !declared.Disabled(plan.ByLabels)
	byFile := clusterRollouts && !declared.Disabled(plan.ByFile)
	addons := slices.Contains(asked, plan.Addons)

	org, err := ocm.Open(ctx, c.OCM, request, len(declared.Clusters) > 0 && (byFile || addons))
	if err != nil {
		return nil, nil, err
	}
	if byLabels {
		drafts = append(drafts, org.ByLabels(ctx))
	}
	if byFile {
		drafts = append(drafts, org.ByFile())
	}
	if addons {
		drafts = append(drafts, addon.Drafts(ctx, org)...)
	}
	return drafts, org.HealthProblems(), nil
}

// Survey implements provider.Surveyor. A fleet's clusters in OCM are surveyed with their organization.
func (c Connector) Survey(ctx context.Context, request provider.Request, known map[string]plan.Fact[[]plan.Upgrade]) ([]provider.Uncovered, error) {
	if request.Org.IsFleet {
		return nil, nil
	}
	return ocm.Survey(ctx, c.OCM, request, known)
}

// FleetOfLogin covers the labels of the user's own organization, or of those with these ids.
// The environment's name is part of state keys, so envName, if set, can match that of imported history.
func FleetOfLogin(ctx context.Context, clients *api.Pool, login api.Login, envName string, orgIDs []string) (*desired.Fleet, error) {
	account, err := clients.Client(login.URL, login.Credentials).CurrentAccount(ctx)
	if err != nil {
		return nil, fmt.Errorf("find your organization: %w", err)
	}
	ids := slices.Compact(slices.Sorted(slices.Values(orgIDs)))
	if len(ids) == 0 {
		if account.OrgID == "" {
			return nil, errors.New("this account belongs to no organization; name one with --org-id")
		}
		ids = []string{account.OrgID}
	}

	env := &desired.Environment{Name: cmp.Or(envName, login.Env), URL: login.URL, User: &login.Credentials}
	fleet := &desired.Fleet{FromLogin: true}
	for _, id := range ids {
		org := &desired.Org{ID: id, Name: id, Env: env}
		if id == account.OrgID {
			org.Name = cmp.Or(account.OrgName, id)
		}
		fleet.Orgs = append(fleet.Orgs, org)
	}
	return fleet, nil
}
