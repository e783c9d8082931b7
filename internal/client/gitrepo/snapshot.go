package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"

	"drover/internal/client/outbound"
	"drover/internal/lib/problem"
)

// maxLinks ends a circle of symbolic links.
const maxLinks = 8

// Snapshot is a repository at one commit, in memory. It fetches files as they are read, and is safe for concurrent use.
type Snapshot struct {
	remote *remote
	mu     sync.Mutex
	store  *objects
	root   plumbing.Hash
}

// Snapshot fetches a commit's folders.
func (c *Client) Snapshot(ctx context.Context, repoURL string, auth Auth, commit string) (*Snapshot, error) {
	repo, err := parseURL(repoURL)
	if err != nil {
		return nil, err
	}
	s, hash := &Snapshot{store: &objects{Storage: memory.NewStorage()}}, plumbing.NewHash(commit)
	s.remote, err = outbound.Retry(ctx, func() (*remote, error) { return c.connect(ctx, *repo, auth) })
	if err == nil {
		err = s.remote.fetch(ctx, s.store, extent{depth: 1, filter: "blob:none"}, hash)
	}
	var head *object.Commit
	if err == nil {
		head, err = object.GetCommit(s.store, hash)
	}
	if err != nil {
		return nil, fmt.Errorf("fetch commit %s of %s: %w%s", commit, repo, err, advice(err, auth))
	}
	s.root = head.TreeHash
	return s, nil
}

// File returns the content at a path.
func (s *Snapshot) File(ctx context.Context, name string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry, _, err := s.find(ctx, name, 0)
	switch {
	case err != nil:
		return nil, err
	case entry.Mode == filemode.Dir:
		return nil, fmt.Errorf("%s is a folder, not a file", name)
	}
	return s.blob(ctx, entry.Hash)
}

// Folder returns every file below a path, by its path from there.
func (s *Snapshot) Folder(ctx context.Context, name string) (map[string][]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hashes := map[string]plumbing.Hash{}
	if err := s.walk(ctx, name, "", hashes, 0); err != nil {
		return nil, err
	}
	var missing []plumbing.Hash
	for _, hash := range hashes {
		if s.store.HasEncodedObject(hash) != nil {
			missing = append(missing, hash)
		}
	}
	if len(missing) > 0 {
		if err := s.remote.fetch(ctx, s.store, extent{}, missing...); err != nil {
			return nil, fmt.Errorf("fetch the files of %s: %w", name, err)
		}
	}
	files := map[string][]byte{}
	for file, hash := range hashes {
		var err error
		files[file], err = s.blob(ctx, hash)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (s *Snapshot) walk(ctx context.Context, name, relative string, into map[string]plumbing.Hash, depth int) error {
	const deepest, mostFiles = 32, 20_000
	entry, real, err := s.find(ctx, name, 0)
	switch {
	case err != nil:
		return err
	case depth > deepest || len(into) > mostFiles:
		return fmt.Errorf("%s is over %d folders deep, or comes after %d files", name, deepest, mostFiles)
	case entry.Mode != filemode.Dir && depth == 0:
		return fmt.Errorf("%s is a file, not a folder", name)
	case entry.Mode != filemode.Dir:
		into[relative] = entry.Hash
		return nil
	}
	tree, err := object.GetTree(s.store, entry.Hash)
	if err != nil {
		return err
	}
	for _, child := range tree.Entries {
		if err := s.walk(ctx, path.Join(real, child.Name), path.Join(relative, child.Name), into, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// find follows links within the repository, and also returns the path without them.
func (s *Snapshot) find(ctx context.Context, name string, links int) (entry object.TreeEntry, real string, err error) {
	entry, real = object.TreeEntry{Mode: filemode.Dir, Hash: s.root}, "/"
	for part := range strings.SplitSeq(strings.Trim(path.Clean("/"+name), "/"), "/") {
		if part == "" {
			break
		}
		entry, err = s.child(entry, part)
		if err != nil {
			return entry, "", fmt.Errorf("%s: %w", name, err)
		}
		if entry.Mode != filemode.Symlink {
			real = path.Join(real, part)
			continue
		}
		target, err := s.blob(ctx, entry.Hash)
		if err == nil && (links == maxLinks || path.IsAbs(string(target))) {
			err = fmt.Errorf("%s is a link that leads out of the repository, or in a circle", name)
		}
		if err == nil {
			entry, real, err = s.find(ctx, path.Join(real, string(target)), links+1)
		}
		if err != nil {
			return entry, "", err
		}
	}
	return entry, real, nil
}

func (s *Snapshot) child(folder object.TreeEntry, name string) (object.TreeEntry, error) {
	tree, err := object.GetTree(s.store, folder.Hash)
	if err != nil {
		return folder, fmt.Errorf("%s is not a folder", folder.Name)
	}
	var names []string
	for _, entry := range tree.Entries {
		names = append(names, entry.Name)
		switch {
		case entry.Name != name:
		case entry.Mode == filemode.Submodule:
			return entry, errors.New("submodules are not read")
		default:
			return entry, nil
		}
	}
	return folder, fmt.Errorf("there is no %q at this commit%s", name, problem.Hint(name, names))
}

func (s *Snapshot) blob(ctx context.Context, hash plumbing.Hash) ([]byte, error) {
	if s.store.HasEncodedObject(hash) != nil {
		if err := s.remote.fetch(ctx, s.store, extent{}, hash); err != nil {
			return nil, fmt.Errorf("fetch a file of %s: %w", &s.remote.url, err)
		}
	}
	stored, err := s.store.EncodedObject(plumbing.BlobObject, hash)
	if err != nil {
		return nil, err
	}
	content, err := stored.Reader()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}
