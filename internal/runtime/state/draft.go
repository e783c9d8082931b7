package state

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// draft lays changes in memory over a store, which it only reads.
type draft struct {
	base    Store
	changes Store

	mu sync.Mutex
	// hidden are the keys whose documents in base are replaced or deleted.
	hidden map[string]bool
}

// draftMark keeps a draft's revisions apart from those of its base.
const draftMark = "draft-"

// NewDraft returns a store that reads as base does, and keeps every change to itself. Closing it closes base.
func NewDraft(base Store) Store {
	return &draft{base: base, changes: NewMemory(), hidden: map[string]bool{}}
}

func (d *draft) Get(ctx context.Context, key string) (Doc, error) {
	d.mu.Lock()
	hidden := d.hidden[key]
	d.mu.Unlock()
	if !hidden {
		return d.base.Get(ctx, key)
	}
	doc, err := d.changes.Get(ctx, key)
	if err == nil {
		doc.Revision = draftMark + doc.Revision
	}
	return doc, err
}

func (d *draft) Put(ctx context.Context, key string, value []byte, rev Revision) (Revision, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	source, mark := d.base, Revision("")
	if d.hidden[key] {
		source, mark = d.changes, draftMark
	}
	old, err := source.Get(ctx, key)
	switch {
	case errors.Is(err, ErrNotFound):
		mark = ""
	case err != nil:
		return "", err
	}
	if mark+old.Revision != rev {
		return "", ErrConflict
	}
	if !d.hidden[key] {
		old.Revision = ""
	}
	next, err := d.changes.Put(ctx, key, value, old.Revision)
	if err != nil {
		return "", err
	}
	d.hidden[key] = true
	return draftMark + next, nil
}

func (d *draft) List(ctx context.Context, prefix string) ([]string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	keys, err := d.base.List(ctx, prefix)
	if err != nil {
		return nil, err
	}
	changed, err := d.changes.List(ctx, prefix)
	if err != nil {
		return nil, err
	}
	keys = append(slices.DeleteFunc(keys, func(key string) bool { return d.hidden[key] }), changed...)
	slices.Sort(keys)
	return keys, nil
}

func (d *draft) Delete(ctx context.Context, key string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.changes.Delete(ctx, key); err != nil {
		return err
	}
	d.hidden[key] = true
	return nil
}

func (d *draft) Close() error { return d.base.Close() }

func (d *draft) String() string { return d.base.String() }
