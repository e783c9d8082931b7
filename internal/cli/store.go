package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"drover/internal/state"
)

// storeOptions say where the state is kept.
type storeOptions struct {
	location nonEmpty
}

func (o *storeOptions) declare(cmd *cobra.Command) {
	cmd.Flags().Var(&o.location, "state", "SQLite `file` that holds the state (default: ~/.local/state/drover/state.db)")
}

func (o *storeOptions) path(getenv func(string) string) (string, error) {
	path := cmp.Or(string(o.location), state.DefaultPath(getenv))
	switch {
	case path == "":
		return "", usagef("neither HOME nor XDG_STATE_HOME is set: name a file with --state")
	case strings.Contains(path, "://"):
		return "", usagef("--state takes a SQLite file, not a URL")
	}
	return path, nil
}

// readStore opens the state without creating or changing anything. One that does not exist reads as empty.
func (a *app) readStore(o *storeOptions) (store state.Store, exists bool, err error) {
	path, err := o.path(a.Getenv)
	if err != nil {
		return nil, false, err
	}
	_, statErr := os.Stat(path)
	store, err = state.OpenSQLite(path, true)
	return store, !errors.Is(statErr, fs.ErrNotExist), err
}

// writeStore opens the state for writing, and names it, so that the wrong one does not pass unnoticed.
func (a *app) writeStore(o *storeOptions) (state.Store, error) {
	path, err := o.path(a.Getenv)
	if err != nil {
		return nil, err
	}
	age := ""
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		age = " (new)"
	}
	store, err := state.OpenSQLite(path, false)
	if err != nil {
		return nil, err
	}
	a.notef("State: %s%s", store, age)
	return store, nil
}
