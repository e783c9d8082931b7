package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"drover/internal/data/settings"
	"drover/internal/lib/problem"
	"drover/internal/runtime/state"
	"drover/internal/runtime/state/s3store"
)

// storeOptions say where the state is kept.
type storeOptions struct {
	location nonEmpty
}

func (o *storeOptions) declare(cmd *cobra.Command) {
	cmd.Flags().Var(&o.location, "state",
		"SQLite `file`, or s3://BUCKET, that holds the state (default: the S3 settings, else ~/.local/state/drover/state.db)")
}

// explicit reports whether the store was named with --state.
func (o *storeOptions) explicit() bool { return o.location != "" }

// place is where the state is: in a bucket or, if that is nil, in a file.
type place struct {
	bucket *settings.Bucket
	path   string
	// suspect is an unreadable datafile that might have named a bucket.
	suspect string
}

// shared reports whether other machines can use the store too.
func (p place) shared() bool { return p.bucket != nil }

// findStore works out where the state is, without opening it. It goes by the data as last loaded.
func (a *app) findStore(ctx context.Context, o *storeOptions, source *dataOptions) (place, error) {
	location := string(o.location)
	if o.explicit() && !strings.Contains(location, "://") {
		return place{path: location}, nil
	}
	name, isS3 := strings.CutPrefix(location, "s3://")
	name = strings.TrimSuffix(name, "/")
	if o.explicit() && (!isS3 || name == "" || strings.ContainsAny(name, "/?#@: ")) {
		return place{}, usagef("--state takes a SQLite file, or s3://BUCKET with no path")
	}
	d, err := source.latest(ctx, a.Env)
	if err != nil {
		return place{}, err
	}
	bucket, err := d.settings.FindBucket(name, d.tree, a.Getenv)
	if bucket != nil || err != nil {
		return place{bucket: bucket}, err
	}
	path := state.DefaultPath(a.Getenv)
	if path == "" {
		return place{}, usagef("neither HOME nor XDG_STATE_HOME is set: name a file with --state")
	}
	return place{path: path, suspect: d.settings.Suspect}, nil
}

// readStore opens the state without creating or changing anything. A file that does not exist reads as empty.
func (a *app) readStore(ctx context.Context, o *storeOptions, source *dataOptions) (store state.Store, exists bool, err error) {
	p, err := a.findStore(ctx, o, source)
	if err != nil {
		return nil, false, err
	}
	return a.openStore(ctx, p, source, true)
}

// storeFor is writeStore for a command that writes, and else readStore.
func (a *app) storeFor(ctx context.Context, writes bool, o *storeOptions, source *dataOptions) (state.Store, error) {
	if writes {
		return a.writeStore(ctx, o, source)
	}
	store, _, err := a.readStore(ctx, o, source)
	return store, err
}

// writeStore opens the state for writing, and names it, so that the wrong one does not pass unnoticed.
func (a *app) writeStore(ctx context.Context, o *storeOptions, source *dataOptions) (state.Store, error) {
	p, err := a.findStore(ctx, o, source)
	if err != nil {
		return nil, err
	}
	if p.suspect != "" {
		return nil, fmt.Errorf("%s cannot be read, and may be the settings that say where the state is: mend it, or give --state", p.suspect)
	}
	store, existed, err := a.openStore(ctx, p, source, false)
	if err != nil {
		return nil, err
	}
	age := ""
	if !existed {
		age = " (new)"
	}
	a.notef("State: %s%s", store, age)
	return store, nil
}

func (a *app) openStore(ctx context.Context, p place, source *dataOptions, readOnly bool) (store state.Store, existed bool, err error) {
	if !p.shared() {
		info, statErr := os.Stat(p.path)
		if statErr == nil && info.Mode().IsRegular() && info.Size() == 0 {
			a.printProblems(problem.List{problem.Warn(problem.Pos{File: p.path}, "",
				"the state file has 0 bytes, and is taken as new. If it held orders, halts or soak, they are lost: restore it from a backup, or give the orders again")})
		}
		store, err = state.OpenSQLite(p.path, readOnly)
		return store, !errors.Is(statErr, fs.ErrNotExist), err
	}
	b := p.bucket
	c := s3store.Config{
		Bucket: b.Name, Region: b.Region, Profile: b.Profile,
		Endpoint: cmp.Or(a.Getenv("AWS_ENDPOINT_URL_S3"), a.Getenv("AWS_ENDPOINT_URL")),
	}
	if b.Secret != nil || b.KeysInEnv {
		// The store outlives a pass, so it takes its keys from the newest one.
		c.Keys = func(ctx context.Context) (string, string, error) { return b.Keys(ctx, source.loaded.Load().secrets) }
		// The SDK would bury a missing secret under its own words.
		if _, _, err := c.Keys(ctx); err != nil {
			return nil, false, fmt.Errorf("state s3://%s: %w", b.Name, err)
		}
	}
	store, err = s3store.Open(ctx, c, readOnly)
	return store, true, err
}
