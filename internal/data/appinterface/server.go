package appinterface

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/sync/errgroup"

	"drover/internal/client/outbound"
	"drover/internal/lib/yaml11"
)

// Server returns the source that a qontract-server is. Only the scheme and host of
// address count; token is the whole Authorization header, or empty. The source
// keeps what it has fetched, so a later Load asks only for what has changed.
func Server(address, token string) Source {
	u, err := url.Parse(address)
	// No message quotes the address, which may hold a password.
	switch {
	case err != nil || !outbound.IsWeb(u):
		return &server{err: errors.New("the URL of a qontract-server must look like https://host/graphql")}
	case u.User != nil:
		return &server{err: errors.New("the URL of a qontract-server must hold no password: use graphql.token or GRAPHQL_TOKEN")}
	case strings.ContainsFunc(token, unicode.IsControl):
		return &server{err: errors.New("the token of the qontract-server holds a line break or another control character")}
	}
	return &server{client: &client{
		origin: url.URL{Scheme: u.Scheme, Host: u.Host},
		token:  token,
		http:   outbound.NewClient(outbound.Paired, 30*time.Second),
		retry:  outbound.Policy{Attempts: 5, FirstPause: 250 * time.Millisecond, LongestPause: 5 * time.Second},
	}}
}

type server struct {
	client *client
	// err is why the server cannot be asked at all.
	err error

	// mu lets one Load run at a time.
	mu   sync.Mutex
	last *snapshot
}

// Load implements Source. It fetches the files of the schemas and all that they refer to.
func (s *server) Load(ctx context.Context, schemas ...string) (*Tree, error) {
	return s.locked(func() (*Tree, error) {
		pinned, err := s.pin(ctx)
		if err != nil {
			return nil, err
		}
		return s.tree(ctx, pinned, schemas, reach)
	})
}

func (s *server) locked(load func() (*Tree, error)) (*Tree, error) {
	if s.err != nil {
		return nil, s.err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	tree, err := load()
	if err != nil {
		return nil, fmt.Errorf("read the qontract-server %s: %w", &s.client.origin, err)
	}
	return tree, nil
}

// fetcher returns the files that a tree starts with, given those of its schemas.
type fetcher func(ctx context.Context, from *snapshot, paths []string) ([]*datafile, error)

func (s *server) tree(ctx context.Context, pinned *snapshot, wanted []string, fetch fetcher) (*Tree, error) {
	listed, err := pinned.list(ctx, wanted)
	if err != nil {
		return nil, err
	}
	files, err := fetch(ctx, pinned, listed)
	if err != nil {
		return nil, err
	}
	for i, f := range files {
		files[i] = f.checked(wanted)
	}
	// The tree outlives this call, and each of its later requests has a timeout of its own.
	ctx = context.WithoutCancel(ctx)
	tree := index(files, func(path string) (string, error) { return pinned.resource(ctx, path) }, wanted)
	tree.lookup = func(path string) (*datafile, error) { return pinned.file(ctx, path) }
	tree.commit = pinned.commit
	for _, path := range listed {
		if tree.files[path] == nil {
			s.last = nil // One of the two answers was wrong, so keep neither.
			return nil, fmt.Errorf("it lists %q, and has no such file", path)
		}
	}
	return tree, nil
}

// pin returns the snapshot of the newest bundle, with all that is still true of the last one.
func (s *server) pin(ctx context.Context) (*snapshot, error) {
	sha, err := s.client.latest(ctx)
	if err != nil {
		return nil, err
	}
	if s.last != nil && s.last.sha == sha {
		return s.last, nil
	}
	var info struct{ Commit string }
	if err := s.client.getJSON(ctx, "/git-commit-info/"+sha, &info); err != nil {
		return nil, err
	}
	next := newSnapshot(s.client, sha, commitID(info.Commit))
	if s.last != nil {
		// Without a diff, as when the old bundle is gone, the snapshot starts empty and all is listed again.
		var changes diff
		if s.client.getJSON(ctx, "/diff/"+s.last.sha+"/"+sha, &changes) == nil && changes.Datafiles != nil && changes.Resources != nil {
			next.inherit(s.last, changes)
		}
	}
	s.last = next
	return next, ctx.Err()
}

// reach fetches the files at paths and all that their $refs lead to, one level of references at a time.
func reach(ctx context.Context, from *snapshot, paths []string) ([]*datafile, error) {
	var files []*datafile
	var level []string
	seen := map[string]bool{}
	visit := func(path string) {
		if path != "" && !seen[path] {
			seen[path] = true
			level = append(level, path)
		}
	}
	for _, path := range paths {
		visit(path)
	}
	for len(level) > 0 {
		fetched, err := fetchAll(ctx, from, level)
		if err != nil {
			return nil, err
		}
		level = nil
		for _, f := range fetched {
			if f == nil {
				continue // Decoding reports a $ref that leads nowhere, in its place.
			}
			files = append(files, f)
			if doc, _ := f.load(); doc != nil {
				eachRef(doc.Root, visit)
			}
		}
	}
	return files, nil
}

func fetchAll(ctx context.Context, from *snapshot, paths []string) ([]*datafile, error) {
	files := make([]*datafile, len(paths))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fetchers)
	for i, path := range paths {
		group.Go(func() (err error) {
			files[i], err = from.file(ctx, path)
			return err
		})
	}
	return files, group.Wait()
}

// eachRef calls visit with the file that each $ref below n names.
func eachRef(n *yaml11.Node, visit func(path string)) {
	if ref := n.Get(yaml11.RefKey); ref.IsScalar() {
		path, _, _ := strings.Cut(ref.Text, "#")
		visit(path)
	}
	for _, entry := range n.Entries {
		eachRef(entry.Value, visit)
	}
	for _, item := range n.Items {
		eachRef(item, visit)
	}
}
