// Package policyedit reads and changes the upgrade policies and gate agreements of one organization in OCM.
package policyedit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	"drover/internal/client/ocm"
	"drover/internal/data/appinterface"
	"drover/internal/labels/labelsync"
	"drover/internal/labels/policy"
	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
	"drover/internal/policy/rollout"
	"drover/internal/upgrade"
	ocmprovider "drover/internal/upgrade/provider/ocm"
)

// Target names an organization.
type Target struct {
	// Org is an id, or a name in the data. Without it, it is the user's own, or the data's only one.
	Org, Env string
	// Clusters is set where the subscriptions have to be read.
	Clusters bool
}

// Session is one organization as read, with the clients for it.
type Session struct {
	policy.Snapshot
	// Accounts reads and writes labels. clusters differs from it where the organization has a login of its own.
	Accounts, clusters *ocm.Client
	// tree is nil without --data.
	tree *appinterface.Tree
	host workspace.Host

	// Author is named in the journal, which is in the workspace's state.
	Author    Author
	workspace *workspace.Workspace
	env       string
}

// Open finds the organization, and reads its labels.
func Open(ctx context.Context, w *workspace.Workspace, target Target) (*Session, error) {
	d, err := w.Load(ctx, labelsync.Schemas())
	if err != nil {
		return nil, err
	}
	if err := jobs.RefuseFleets(ctx, w, d.Tree, target.Org); err != nil {
		return nil, err
	}
	access := ocmprovider.Access{Clients: w.NewOCMClients(), Secrets: d.Secrets}
	var org *desired.Org
	if d.Tree == nil {
		org, err = target.ofLogin(ctx, w.Host, access.Clients)
	} else {
		org, err = target.inData(d.Tree)
	}
	if err != nil {
		return nil, err
	}
	s := &Session{tree: d.Tree, host: w.Host, workspace: w, env: org.Env.Name}
	s.Accounts, err = access.Client(ctx, org.Env, nil)
	if err != nil {
		return nil, err
	}
	s.clusters, err = access.Client(ctx, org.Env, org.Login)
	if err != nil {
		return nil, err
	}
	s.Snapshot, err = policy.Read(ctx, s.Accounts, org, target.Clusters)
	return s, err
}

func (t Target) ofLogin(ctx context.Context, host workspace.Host, clients *ocm.Pool) (*desired.Org, error) {
	var scope upgrade.Scope
	if t.Org != "" {
		scope.OrgIDs = []string{t.Org}
	}
	fleet, err := jobs.FleetOfLogin(ctx, host, clients, scope)
	if err != nil {
		return nil, err
	}
	return fleet.Orgs[0], nil
}

func (t Target) inData(tree *appinterface.Tree) (*desired.Org, error) {
	orgs := desired.Load(tree)
	input := upgrade.Input{Fleet: orgs, Problems: orgs.Problems, Scope: upgrade.Scope{Env: t.Env}}
	input.AddRules(tree)
	var found []*desired.Org
	var names []string
	want, broken := t.Org, input.Problems.Errors()
	for _, org := range input.Orgs() {
		names = append(names, org.Name)
		if want == "" || want == org.ID || want == org.Name {
			found = append(found, org)
		}
	}
	switch {
	case len(found) > 1:
		return nil, problem.Usagef("%d organizations of the data fit; name one with --org, by id if need be%s", len(found), problem.Hint("", names))
	case len(found) == 1 && (want != "" || len(broken) == 0):
		return found[0], nil
	case len(orgs.Orgs)+len(broken) == 0 && slices.Contains(tree.Schemas(), rollout.FleetSchema):
		return nil, errors.New("the data has only fleets, whose policies are in their files; this command is for labels in OCM")
	}
	// The organization that was meant may be in a file that could not be read.
	errs := []error{fmt.Errorf("the data has no usable organization %s%s", cmp.Or(want, "to take by default; name one with --org"), problem.Hint(want, names))}
	for _, p := range broken {
		errs = append(errs, p)
	}
	return nil, errors.Join(errs...)
}
