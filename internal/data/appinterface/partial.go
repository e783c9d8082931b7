package appinterface

import (
	"context"
	"errors"
	"slices"
)

// Sparing returns a source that fetches from a server only the files of the schemas asked for, and what they
// refer to when that is used. Any other source, layers included, is returned as it is.
func Sparing(source Source) Source {
	if s, ok := source.(*server); ok {
		return sparing{s}
	}
	return source
}

type sparing struct{ server *server }

// Load implements Source.
func (s sparing) Load(ctx context.Context, schemas ...string) (*Tree, error) {
	return s.server.locked(func() (*Tree, error) {
		pinned, err := s.server.pin(ctx)
		if err != nil {
			return nil, err
		}
		return partial{s.server, pinned}.tree(ctx, schemas)
	})
}

// partial is the bundle that a sparing tree can fetch more of.
type partial struct {
	server *server
	pinned *snapshot
}

func (p partial) tree(ctx context.Context, schemas []string) (*Tree, error) {
	tree, err := p.server.tree(ctx, p.pinned, schemas, fetchExisting)
	if err == nil {
		tree.partial = &p
	}
	return tree, err
}

func fetchExisting(ctx context.Context, from *snapshot, paths []string) ([]*datafile, error) {
	files, err := fetchAll(ctx, from, paths)
	return slices.DeleteFunc(files, func(f *datafile) bool { return f == nil }), err
}

// Partial reports whether the tree came from a Sparing server, and so has listed only some schemas.
func (t *Tree) Partial() bool { return t.partial != nil }

// Listing returns a tree of the same data that lists all files of the schemas. One that is not Partial returns itself.
func (t *Tree) Listing(ctx context.Context, schemas ...string) (*Tree, error) {
	if t.partial == nil {
		return t, nil
	}
	return t.partial.server.locked(func() (*Tree, error) { return t.partial.tree(ctx, schemas) })
}

// Query fills data from a GraphQL query on the bundle of a Partial tree.
func (t *Tree) Query(ctx context.Context, query string, data any) error {
	if t.partial == nil {
		return errors.New("only a qontract-server answers queries")
	}
	return t.partial.server.client.query(ctx, t.partial.pinned.sha, query, data)
}
