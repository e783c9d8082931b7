package jobs

import (
	"context"

	"drover/internal/announce/writeback"
	"drover/internal/app/workspace"
	"drover/internal/client/ocm"
	"drover/internal/runtime/state"
)

// WriteBackConfig says how the request for new versions is merged.
type WriteBackConfig struct {
	// AutoMerge is the label that lets it merge unreviewed.
	AutoMerge string
}

// WriteBack is the job that keeps spec.version in cluster files at the running version. Its clients outlast a pass.
type WriteBack struct {
	workspace *workspace.Workspace
	config    WriteBackConfig
	ocm       *ocm.Pool
}

// NewWriteBack contacts nothing yet.
func NewWriteBack(w *workspace.Workspace, cfg WriteBackConfig) *WriteBack {
	return &WriteBack{workspace: w, config: cfg, ocm: w.NewOCMClients()}
}

// Prepare returns a pass over loaded data. The store is only for the repository's lock. It fails only for bad usage.
func (w *WriteBack) Prepare(d workspace.Data, store state.Store) (*writeback.Pass, error) {
	if d.Tree == nil {
		return nil, errNoClusterFiles
	}
	repo, err := w.workspace.Repo(d, store)
	if err != nil {
		return nil, err
	}
	return &writeback.Pass{Tree: d.Tree, Secrets: d.Secrets, OCM: w.ocm, Repo: repo, AutoMerge: w.config.AutoMerge, Problems: d.Problems}, nil
}

// Pass makes one pass. Without apply, it writes nothing.
func (w *WriteBack) Pass(ctx context.Context, apply bool) (*writeback.Result, error) {
	d, err := w.workspace.Load(ctx, writeback.Schemas())
	if err != nil {
		return nil, err
	}
	store, err := w.workspace.StoreFor(ctx, apply)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	pass, err := w.Prepare(d, store)
	if err != nil {
		return nil, err
	}
	return pass.Run(ctx, apply), nil
}
