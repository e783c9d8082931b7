package appinterface

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// snapshot is what is known of one bundle of a server. It only grows, and never remembers a failure.
type snapshot struct {
	client      *client
	sha, commit string

	// roots and listed are used by Load alone. roots is nil until the server has been asked.
	roots map[string]bool
	// listed holds all the paths of each schema that has been listed.
	listed map[string][]string

	// mu guards the maps below, which trees share. Nil stands for a file known to be absent.
	mu        sync.Mutex
	files     map[string]*datafile
	resources map[string]json.RawMessage
}

func newSnapshot(c *client, sha, commit string) *snapshot {
	return &snapshot{
		client: c, sha: sha, commit: commit,
		listed: map[string][]string{}, files: map[string]*datafile{}, resources: map[string]json.RawMessage{},
	}
}

// diff is what differs between two bundles, by path.
type diff struct {
	Datafiles map[string]change `json:"datafiles"`
	Resources map[string]change `json:"resources"`
}

// inherit takes over what is known of an older bundle, with the changes since.
func (s *snapshot) inherit(old *snapshot, changes diff) {
	old.mu.Lock()
	s.files, s.resources = maps.Clone(old.files), maps.Clone(old.resources)
	old.mu.Unlock()
	for schema, paths := range old.listed {
		s.listed[schema] = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			_, changed := changes.Datafiles[path]
			return changed
		})
	}
	for path, change := range changes.Datafiles {
		f := s.datafile(path, change.New)
		if f == nil {
			delete(s.files, path)
			continue
		}
		paths, listed := s.listed[f.schema]
		if listed {
			s.listed[f.schema] = append(paths, path)
		}
		if _, known := s.files[path]; known || listed {
			s.files[path] = f
		}
	}
	for path, change := range changes.Resources {
		if _, known := s.resources[path]; known {
			s.resources[path] = change.New
		}
	}
}

// list returns the paths of the files of these schemas, or of all. A schema
// without a root query on this server has no files there.
func (s *snapshot) list(ctx context.Context, schemas []string) ([]string, error) {
	queries := rootQueries()
	if len(schemas) == 0 {
		schemas = slices.Collect(maps.Keys(queries))
	}
	ask := map[string]string{}
	for _, schema := range schemas {
		root := queries[schema]
		if _, done := s.listed[schema]; done || root == "" {
			continue
		}
		if err := s.learnRoots(ctx); err != nil {
			return nil, err
		}
		if s.roots[root] {
			ask[root] = schema
		}
	}
	if err := s.listRoots(ctx, ask); err != nil {
		return nil, err
	}
	var paths []string
	for _, schema := range schemas {
		paths = append(paths, s.listed[schema]...)
	}
	return paths, nil
}

// learnRoots asks which root queries there are, as one unknown root would fail a whole query.
func (s *snapshot) learnRoots(ctx context.Context) error {
	if s.roots != nil {
		return nil
	}
	var data struct {
		Schema struct {
			QueryType struct{ Fields []struct{ Name string } }
		} `json:"__schema"`
	}
	if err := s.client.query(ctx, s.sha, "{ __schema { queryType { fields { name } } } }", &data); err != nil {
		return err
	}
	if len(data.Schema.QueryType.Fields) == 0 {
		return fmt.Errorf("ask for the root queries: %w", errStrangeReply)
	}
	s.roots = map[string]bool{}
	for _, field := range data.Schema.QueryType.Fields {
		s.roots[field.Name] = true
	}
	return nil
}

func (s *snapshot) listRoots(ctx context.Context, schemaOf map[string]string) error {
	if len(schemaOf) == 0 {
		return nil
	}
	query := "{ " + strings.Join(slices.Sorted(maps.Keys(schemaOf)), " { path } ") + " { path } }"
	var data map[string][]struct{ Path string }
	if err := s.client.query(ctx, s.sha, query, &data); err != nil {
		return err
	}
	for root, schema := range schemaOf {
		if data[root] == nil {
			return fmt.Errorf("list %s: %w", root, errStrangeReply)
		}
		var paths []string
		for _, file := range data[root] {
			paths = append(paths, file.Path)
		}
		s.listed[schema] = paths
	}
	return nil
}

func (s *snapshot) datafile(path string, raw json.RawMessage) *datafile {
	if raw == nil {
		return nil
	}
	return bundledFile(s.client.origin.String(), path, raw, "path")
}

// file returns the datafile at a path, or nil if there is none.
func (s *snapshot) file(ctx context.Context, path string) (*datafile, error) {
	return remember(&s.mu, s.files, path, func() (*datafile, error) {
		raw, err := s.client.raw(ctx, s.sha, "datafile", path)
		return s.datafile(path, raw), err
	})
}

func (s *snapshot) resource(ctx context.Context, path string) (string, error) {
	path = "/" + strings.TrimPrefix(path, "/")
	raw, err := remember(&s.mu, s.resources, path, func() (json.RawMessage, error) {
		return s.client.raw(ctx, s.sha, "resourcefile", path)
	})
	var resource bundledResource
	switch {
	case err != nil:
		return "", fmt.Errorf("read the qontract-server %s: %w", &s.client.origin, err)
	case raw == nil:
		return "", fmt.Errorf("%w on %s", ErrNotFound, &s.client.origin)
	case json.Unmarshal(raw, &resource) != nil:
		return "", errStrangeReply
	}
	return resource.text()
}

// remember returns the known value at a path, or else fetches and keeps it. It holds no lock while it fetches.
func remember[T any](mu *sync.Mutex, known map[string]T, path string, fetch func() (T, error)) (T, error) {
	mu.Lock()
	value, ok := known[path]
	mu.Unlock()
	if ok {
		return value, nil
	}
	value, err := fetch()
	if err == nil {
		mu.Lock()
		known[path] = value
		mu.Unlock()
	}
	return value, err
}
