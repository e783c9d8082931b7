package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"drover/internal/data/settings"
	"drover/internal/lib/problem"
	"drover/internal/runtime/state"
	"drover/internal/runtime/state/s3store"
)

// place is where the state is: in a bucket or, if that is nil, in a file.
type place struct {
	bucket *settings.Bucket
	path   string
	// suspect is an unreadable datafile that might have named a bucket.
	suspect string
}

// missing reports whether the place is a file that does not exist.
func (p place) missing() bool {
	_, err := os.Stat(p.path)
	return p.bucket == nil && errors.Is(err, fs.ErrNotExist)
}

// NamesState reports whether the state was named, rather than left to the settings or the default.
func (w *Workspace) NamesState() bool { return w.config.State != "" }

// findStore works out where the state is, without opening it. It goes by the data as last loaded.
func (w *Workspace) findStore(ctx context.Context) (place, error) {
	location := w.config.State
	if w.NamesState() && !strings.Contains(location, "://") {
		return place{path: location}, nil
	}
	name, isS3 := strings.CutPrefix(location, "s3://")
	name = strings.TrimSuffix(name, "/")
	if w.NamesState() && (!isS3 || name == "" || strings.ContainsAny(name, "/?#@: ")) {
		return place{}, problem.Usagef("--state takes a SQLite file, or s3://BUCKET with no path")
	}
	d, err := w.Latest(ctx, nil)
	if err != nil {
		return place{}, err
	}
	bucket, err := d.Settings.FindBucket(name, d.Tree, w.Host.Getenv)
	if bucket != nil || err != nil {
		return place{bucket: bucket}, err
	}
	path := state.DefaultPath(w.Host.Getenv)
	if path == "" {
		return place{}, problem.Usagef("neither HOME nor XDG_STATE_HOME is set: name a file with --state")
	}
	return place{path: path, suspect: d.Settings.Suspect}, nil
}

// MissingStateFile returns the path of the state if that is a file that does not exist, which WriteStore would create.
func (w *Workspace) MissingStateFile(ctx context.Context) (string, error) {
	p, err := w.findStore(ctx)
	if err != nil || !p.missing() {
		return "", err
	}
	return p.path, nil
}

// CheckShards refuses several shards on a state that they cannot share.
func (w *Workspace) CheckShards(ctx context.Context, count int) error {
	p, err := w.findStore(ctx)
	if err == nil && count > 1 && p.bucket == nil {
		return problem.Usagef("--shards needs state that all shards share, and %s is a SQLite file: give --state s3://BUCKET", p.path)
	}
	return err
}

// StoreFor is WriteStore for a pass that writes, and else ReadStore.
func (w *Workspace) StoreFor(ctx context.Context, writes bool) (state.Store, error) {
	if writes {
		return w.WriteStore(ctx)
	}
	store, _, err := w.ReadStore(ctx)
	return store, err
}

// ViewStore is ReadStore for a listing. It points out a state that does not exist.
func (w *Workspace) ViewStore(ctx context.Context) (state.Store, error) {
	store, exists, err := w.ReadStore(ctx)
	if err == nil && !exists {
		w.Host.Notef("There is no state at %s yet.", store)
	}
	return store, err
}

// ReadStore opens the state without creating or changing anything. A file that does not exist reads as empty.
func (w *Workspace) ReadStore(ctx context.Context) (store state.Store, exists bool, err error) {
	p, err := w.findStore(ctx)
	if err != nil {
		return nil, false, err
	}
	return w.openStore(ctx, p, true)
}

// WriteStore opens the state for writing, and names it, so that the wrong one does not pass unnoticed.
func (w *Workspace) WriteStore(ctx context.Context) (state.Store, error) {
	p, err := w.findStore(ctx)
	if err != nil {
		return nil, err
	}
	if p.suspect != "" {
		return nil, fmt.Errorf("%s cannot be read, and may be the settings that say where the state is: mend it, or give --state", p.suspect)
	}
	store, existed, err := w.openStore(ctx, p, false)
	if err != nil {
		return nil, err
	}
	age := ""
	if !existed {
		age = " (new)"
	}
	w.Host.Notef("State: %s%s", store, age)
	return store, nil
}

func (w *Workspace) openStore(ctx context.Context, p place, readOnly bool) (store state.Store, existed bool, err error) {
	if p.bucket == nil {
		info, statErr := os.Stat(p.path)
		if statErr == nil && info.Mode().IsRegular() && info.Size() == 0 {
			w.Host.PrintProblems(problem.List{problem.Warn(problem.Pos{File: p.path}, "",
				"the state file has 0 bytes, and is taken as new. If it held orders, halts or soak, they are lost: restore it from a backup, or give the orders again")})
		}
		store, err = state.OpenSQLite(p.path, readOnly)
		return store, !errors.Is(statErr, fs.ErrNotExist), err
	}
	b := p.bucket
	c := s3store.Config{
		Bucket: b.Name, Region: b.Region, Profile: b.Profile,
		Endpoint: cmp.Or(w.Host.Getenv("AWS_ENDPOINT_URL_S3"), w.Host.Getenv("AWS_ENDPOINT_URL")),
	}
	if b.Secret != nil || b.KeysInEnv {
		// The store outlives a pass, so it takes its keys from the newest one.
		c.Keys = func(ctx context.Context) (string, string, error) { return b.Keys(ctx, w.latest.Load().Secrets) }
		// The SDK would bury a missing secret under its own words.
		if _, _, err := c.Keys(ctx); err != nil {
			return nil, false, fmt.Errorf("state s3://%s: %w", b.Name, err)
		}
	}
	store, err = s3store.Open(ctx, c, readOnly)
	return store, true, err
}
