package workspace

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"drover/internal/data/datarepo"
	"drover/internal/lib/problem"
)

// Earlier returns a workspace for the data as it was before a change. Each name is a source or, if there is no
// such file, a Git ref of this workspace's checkout. Call remove when done, to delete the copies made of refs.
func (w *Workspace) Earlier(ctx context.Context, names []string) (_ *Workspace, remove func(), _ error) {
	var sources []string
	var copies scratch
	for _, name := range names {
		if _, err := os.Lstat(name); err == nil || name == "" || strings.Contains(name, "://") {
			sources = append(sources, name)
			continue
		}
		atRef, err := w.sourcesAt(ctx, name, &copies)
		if err != nil {
			copies.remove()
			return nil, nil, problem.Usagef("--changed-since %s is no file or folder, and cannot be read as a Git ref: %v", name, err)
		}
		sources = append(sources, atRef...)
	}
	return w.WithSources(sources), copies.remove, nil
}

// scratch is temporary folders.
type scratch struct{ dirs []string }

func (s *scratch) add() (string, error) {
	dir, err := os.MkdirTemp("", "drover-ref-")
	if err == nil {
		s.dirs = append(s.dirs, dir)
	}
	return dir, err
}

func (s *scratch) remove() {
	for _, dir := range s.dirs {
		_ = os.RemoveAll(dir) // What stays is the system's to clear.
	}
}

// sourcesAt returns the sources with those that are in a checkout as they are at a ref.
func (w *Workspace) sourcesAt(ctx context.Context, ref string, copies *scratch) ([]string, error) {
	sources := slices.Clone(w.config.Sources)
	for i, source := range sources {
		if strings.Contains(source, "://") {
			continue
		}
		into, err := copies.add()
		if err != nil {
			return nil, err
		}
		exported, err := datarepo.Export(ctx, source, ref, into)
		switch {
		case err == nil:
			sources[i] = exported
		case !errors.Is(err, datarepo.ErrNoCheckout):
			return nil, err
		}
	}
	if slices.Equal(sources, w.config.Sources) {
		return nil, errors.New("--data names no Git checkout")
	}
	return sources, nil
}
