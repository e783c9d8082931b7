package jobs

import (
	"context"
	"slices"

	"drover/internal/app/workspace"
	"drover/internal/data/datarepo"
	"drover/internal/delivery/deploy"
	"drover/internal/delivery/promotion"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/source"
)

// Rollback moves the refs of a saas file in one environment back to a good commit.
func Rollback(ctx context.Context, w *workspace.Workspace, request promotion.RollbackRequest) (*promotion.RollbackResult, error) {
	d, err := w.Load(ctx, slices.Concat(saas.Schemas(), datarepo.Schemas))
	if err != nil {
		return nil, err
	}
	if d.Tree == nil {
		return nil, errNoSaasFiles
	}
	set, apply := saas.Load(d.Tree, d.Settings), !request.DryRun
	unit, missing := deploy.Find(set, request.SaasFile, request.Environment)
	if missing != nil || d.Problems.Failed() {
		return promotion.NewRollbackResult(apply, slices.Concat(d.Problems, missing)), nil
	}
	store, err := w.StoreFor(ctx, apply)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	openRepo, err := w.Repo(d, store)
	if err != nil {
		return nil, err
	}
	repo, err := openRepo()
	if err != nil {
		return nil, err
	}
	clients := source.NewClients(w.Host.UserAgent(), w.Host.Getenv)
	rollback := promotion.Rollback{
		RollbackRequest: request, File: unit.File, Set: set, Source: source.New(clients, set, d.Secrets),
		Records: promotionRecords(w.Host, store), Repo: repo, Now: w.Host.Now(),
	}
	return rollback.Run(ctx), nil
}
