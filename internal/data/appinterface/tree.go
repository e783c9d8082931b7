// Package appinterface reads the datafiles and resources of an app-interface
// repository and decodes them into Go types, following $ref, with file and line.
package appinterface

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

// Source is somewhere that datafiles come from.
type Source interface {
	// Load reads and checks the datafiles of these schemas, or all if none is
	// named. It fails only if the source cannot be read at all. The tree may
	// go on reading under ctx, so keep ctx alive for as long as the tree is used.
	Load(ctx context.Context, schemas ...string) (*Tree, error)
}

// ErrNotFound means that a tree has no datafile or resource at a path.
var ErrNotFound = errors.New("no such file")

// Doc is one datafile. It is shared, and must not be changed.
type Doc struct {
	// Path is what a $ref calls it, such as /clusters/a.yml.
	Path   string
	Schema string
	// File is what messages call it.
	File string
	// Local is set if File is the file itself, on disk. Only then has Root lines.
	Local bool
	Root  *yaml11.Node
}

// BrokenFile is a file, or a whole folder, that could not be read.
type BrokenFile struct {
	Path, File string
	// Schema is empty if it cannot be told: then the file might be anything.
	Schema string

	read func(buffer []byte) ([]byte, error)
}

// MayMatch reports whether the file's text matches, or could not be looked at.
func (b BrokenFile) MayMatch(pattern *regexp.Regexp) bool {
	if b.read == nil {
		return true
	}
	text, err := b.read(nil)
	// Without its zero bytes, UTF-16 reads well enough.
	return len(text) == 0 && err != nil || pattern.Match(bytes.ReplaceAll(text, []byte{0}, nil))
}

// Tree is the content of a source. It is safe for concurrent use.
type Tree struct {
	// Problems says what is wrong with the files in Broken.
	Problems problem.List
	// Broken lists, by path, the unreadable files whose schema was asked for or is unknown.
	Broken []BrokenFile
	// Warnings name the datafiles that are empty.
	Warnings problem.List

	files    map[string]*datafile
	bySchema map[string][]*datafile
	paths    []string
	resource func(path string) (string, error)
	// lookup, if set, answers in place of files, which is then not complete. It returns nil for no file.
	lookup func(path string) (*datafile, error)
	commit string
	// layers are the trees that this one was made of, if there were several.
	layers []*Tree
	// partial is set if the tree can list more schemas on demand.
	partial *partial
	// hints remembers the answers of hint, which is slow in a large tree.
	hints sync.Map
}

// newTree reads files side by side, and parses those that are or may be of the wanted schemas.
func newTree(ctx context.Context, files []*datafile, resource func(string) (string, error), wanted []string) (*Tree, error) {
	var next atomic.Int64
	var workers sync.WaitGroup
	// More workers than cores, because a cold disk keeps them waiting.
	for range min(len(files), 2*runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			var scratch []byte
			for i := next.Add(1); i <= int64(len(files)) && ctx.Err() == nil; i = next.Add(1) {
				scratch = files[i-1].classify(wanted, scratch)
			}
		})
	}
	workers.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return index(files, resource, wanted), nil
}

// index builds a tree of classified files. Of two with the same path, the later one counts.
func index(files []*datafile, resource func(string) (string, error), wanted []string) *Tree {
	t := &Tree{files: make(map[string]*datafile, len(files)), bySchema: map[string][]*datafile{}, resource: resource}
	for _, f := range files {
		t.files[f.path] = f
	}
	t.paths = slices.Sorted(maps.Keys(t.files))
	for _, path := range t.paths {
		f := t.files[path]
		named := slices.Contains(wanted, f.schema)
		if f.doubtful && !named && (f.err != nil || len(wanted) == 0) {
			continue
		}
		if f.empty && !f.doubtful {
			t.Warnings = append(t.Warnings, problem.Warn(problem.Pos{File: f.file}, "", "the file is empty, so whatever it declared is gone; restore or remove it"))
		}
		if f.schema != "" {
			t.bySchema[f.schema] = append(t.bySchema[f.schema], f)
		}
		if f.err != nil && (named || f.schema == "" || len(wanted) == 0) {
			t.Problems = append(t.Problems, yaml11.Problem(f.file, f.err))
			t.Broken = append(t.Broken, BrokenFile{Path: f.path, File: f.file, Schema: f.schema, read: f.read})
		}
	}
	return t
}

// Docs returns the well-formed datafiles of a schema, sorted by path. The
// malformed ones are in Problems only if Load was asked for the schema. From a
// server, Docs, Has and Schemas are complete only for the schemas asked for.
func (t *Tree) Docs(schema string) []*Doc {
	var docs []*Doc
	for _, f := range t.bySchema[schema] {
		if doc, _ := f.load(); doc != nil && doc.Schema == schema {
			docs = append(docs, doc)
		}
	}
	return docs
}

// Malformed returns the names of a schema's files that Docs leaves out.
func (t *Tree) Malformed(schema string) (files []string) {
	for _, f := range t.bySchema[schema] {
		if doc, _ := f.load(); doc == nil || doc.Schema != schema {
			files = append(files, f.file)
		}
	}
	return files
}

// Layers returns the tree of each source, with the files that a later source hides.
func (t *Tree) Layers() []*Tree {
	if t.layers == nil {
		return []*Tree{t}
	}
	return t.layers
}

// Has reports whether any datafile has the schema, be it well-formed or not.
func (t *Tree) Has(schema string) bool { return len(t.bySchema[schema]) > 0 }

// Schemas returns the schemas that the datafiles have, sorted.
func (t *Tree) Schemas() []string { return slices.Sorted(maps.Keys(t.bySchema)) }

// Doc returns the datafile at a path, whatever its schema. If there is none, the error is ErrNotFound.
func (t *Tree) Doc(path string) (*Doc, error) {
	f, err := t.file(path)
	if err != nil {
		return nil, fmt.Errorf("%q could not be fetched: %w", path, err)
	}
	if f == nil {
		return nil, fmt.Errorf("%q: %w%s", path, ErrNotFound, t.hint(path))
	}
	doc, err := f.load()
	switch {
	case err != nil:
		return nil, fmt.Errorf("%q is malformed: %w", path, yaml11.Problem(f.file, err))
	case doc == nil:
		return nil, fmt.Errorf("%q is empty", path)
	}
	return doc, nil
}

func (t *Tree) file(path string) (*datafile, error) {
	if t.lookup != nil {
		return t.lookup(path)
	}
	return t.files[path], nil
}

// Commit returns the git commit of the data, or "" if that is not known.
func (t *Tree) Commit() string { return t.commit }

// Resource returns the text of a file under resources/. If there is none, the error is ErrNotFound.
func (t *Tree) Resource(path string) (string, error) {
	text, err := t.resource(path)
	if err != nil {
		return "", fmt.Errorf("resource %q: %w", path, err)
	}
	return text, nil
}
