package jobs

import (
	"context"
	"slices"

	"drover/internal/app/workspace"
	"drover/internal/data/appinterface"
	"drover/internal/labels"
	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
)

// Labels is the job that keeps labels in OCM equal to the files.
type Labels struct {
	Engine *labels.Engine

	workspace *workspace.Workspace
}

// NewLabels contacts nothing yet.
func NewLabels(w *workspace.Workspace, options labels.Options) *Labels {
	return &Labels{Engine: &labels.Engine{Clients: w.NewOCMClients(), Options: options, Now: w.Host.Now}, workspace: w}
}

// Input fails only for bad usage: a missing repository matters once there is something to edit.
// The store holds the repository's lock, and is nil for a pass that writes nothing.
func (l *Labels) Input(d workspace.Data, store state.Store) (labels.Input, error) {
	if d.Tree == nil {
		return labels.Input{}, problem.Usagef("labels are declared in datafiles: give --data, or a --config with graphql.server")
	}
	repo, err := l.workspace.Repo(d, store)
	return labels.Input{Tree: d.Tree, Secrets: d.Secrets, Problems: d.Problems, Repo: repo}, err
}

// Pass makes one pass. Without apply, it writes nothing.
func (l *Labels) Pass(ctx context.Context, apply bool) (*labels.Result, error) {
	d, err := l.workspace.Load(ctx, labels.Schemas())
	if err != nil {
		return nil, err
	}
	if err := RefuseFleets(ctx, l.workspace, d.Tree, l.Engine.Options.OrgIDs...); err != nil {
		return nil, err
	}
	var store state.Store
	if apply {
		store, err = l.workspace.WriteStore(ctx)
		if err != nil {
			return nil, err
		}
		defer store.Close()
	}
	input, err := l.Input(d, store)
	if err != nil {
		return nil, err
	}
	return l.Engine.Prepare(input, apply).Run(ctx), nil
}

// RefuseFleets is the error for a fleet among names that are meant to be those of organizations with labels.
// It reads the fleet files only for a name that no organization has.
func RefuseFleets(ctx context.Context, w *workspace.Workspace, tree *appinterface.Tree, names ...string) error {
	if tree == nil || len(names) == 0 {
		return nil
	}
	orgs := desired.Load(tree).Orgs
	unknown := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return name == "" || slices.ContainsFunc(orgs, func(org *desired.Org) bool { return org.ID == name || org.Name == name })
	})
	if len(unknown) == 0 {
		return nil
	}
	d, err := w.Latest(ctx, upgrade.Schemas())
	if err != nil {
		return err
	}
	for _, org := range desired.LoadWithFleets(d.Tree).Orgs {
		if org.IsFleet && slices.Contains(unknown, org.Name) {
			return problem.Usagef("%s is a fleet, which has no labels in OCM: its policies are in %s", org.Name, org.Pos.File)
		}
	}
	return nil
}
