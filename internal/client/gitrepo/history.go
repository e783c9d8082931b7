package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"

	"drover/internal/client/outbound"
)

const (
	// historyDepth is how many generations are fetched behind a commit.
	historyDepth = 1000
	// maxRemembered is the number of commits at which a repository's graph starts anew.
	maxRemembered = 50_000
)

var errNoSuchObject = errors.New("the repository does not have it")

// graph is the commits of one repository that have been fetched. A commit's parents never change, so it outlasts a pass.
type graph struct {
	mu      sync.Mutex
	parents map[plumbing.Hash][]plumbing.Hash
}

type graphKey struct {
	repo string
	auth Auth
}

// Parents returns the parents of the commits and of their recent ancestors. Give the newest first, which saves requests.
// A commit that the repository does not have, as after a forced push, is left out.
func (c *Client) Parents(ctx context.Context, repoURL string, auth Auth, commits []string) (map[string][]string, error) {
	repo, err := parseURL(repoURL)
	if err != nil {
		return nil, err
	}
	stored, _ := c.graphs.LoadOrStore(graphKey{repo.String(), auth}, &graph{})
	g := stored.(*graph)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.parents == nil || len(g.parents) > maxRemembered {
		g.parents = map[plumbing.Hash][]plumbing.Hash{}
	}
	var tips []plumbing.Hash
	for _, commit := range commits {
		tip := plumbing.NewHash(commit)
		tips = append(tips, tip)
		if _, known := g.parents[tip]; known || !isCommit(commit) {
			continue
		}
		if err := c.fetchHistory(ctx, *repo, auth, tip, g); err != nil && !errors.Is(err, errNoSuchObject) {
			return nil, fmt.Errorf("fetch the history of %.7s in %s: %w%s", commit, repo, err, advice(err, auth))
		}
	}
	return g.behind(tips), nil
}

func (c *Client) fetchHistory(ctx context.Context, repo url.URL, auth Auth, tip plumbing.Hash, into *graph) error {
	server, err := outbound.Retry(ctx, func() (*remote, error) { return c.connect(ctx, repo, auth) })
	if err != nil {
		return err
	}
	store := &objects{Storage: memory.NewStorage()}
	if err := server.fetch(ctx, store, extent{depth: historyDepth, filter: "tree:0"}, tip); err != nil {
		return err
	}
	for hash, encoded := range store.Commits {
		commit, err := object.DecodeCommit(store, encoded)
		if err != nil {
			return err
		}
		into.parents[hash] = commit.ParentHashes
	}
	return nil
}

// behind returns the part of the graph that the tips lead to.
func (g *graph) behind(tips []plumbing.Hash) map[string][]string {
	found := map[string][]string{}
	for len(tips) > 0 {
		hash := tips[0]
		tips = tips[1:]
		parents, known := g.parents[hash]
		if _, visited := found[hash.String()]; visited || !known {
			continue
		}
		var names []string
		for _, parent := range parents {
			names = append(names, parent.String())
		}
		found[hash.String()] = names
		tips = append(tips, parents...)
	}
	return found
}
