package workspace

import (
	"context"
	"fmt"
	"os"

	"drover/internal/runtime/state"
)

// ExportState writes the state into a folder, and returns the number of documents.
func (w *Workspace) ExportState(ctx context.Context, dir string) (int, error) {
	store, exists, err := w.ReadStore(ctx)
	if err != nil {
		return 0, err
	}
	defer store.Close()
	if !exists {
		// An empty backup of a misspelt store would look like a good one.
		return 0, fmt.Errorf("there is no state at %s", store)
	}
	w.Host.Notef("State: %s", store)
	return state.Export(ctx, store, dir)
}

// ImportState reads a folder into the state. With force, it overwrites documents that differ.
func (w *Workspace) ImportState(ctx context.Context, dir string, force bool) (state.ImportResult, error) {
	// A misspelt folder should leave no new store behind.
	if _, err := os.Stat(dir); err != nil {
		return state.ImportResult{}, err
	}
	store, err := w.WriteStore(ctx)
	if err != nil {
		return state.ImportResult{}, err
	}
	defer store.Close()
	return state.Import(ctx, store, dir, force)
}

// Unlock clears a lock of the state.
func (w *Workspace) Unlock(ctx context.Context, name string) error {
	missing, err := w.MissingStateFile(ctx)
	if err != nil {
		return err
	}
	if missing != "" {
		return fmt.Errorf("there is no state at %s; name the store with --state", missing)
	}
	store, err := w.WriteStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	return state.Unlock(ctx, store, name)
}
