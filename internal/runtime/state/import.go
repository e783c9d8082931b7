package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"drover/internal/lib/problem"
)

// maxImportSize bounds one imported file, in bytes.
const maxImportSize = 64 << 20

// ImportResult says what became of each file.
type ImportResult struct {
	Imported  int          `json:"imported"`  // written, whether new or overwritten by force
	Unchanged int          `json:"unchanged"` // already stored, byte for byte
	Skipped   []string     `json:"skipped"`   // litter and locks
	Problems  problem.List `json:"problems"`  // files that were refused; with any, the import is incomplete
}

// Import reads an export, or a copy of qontract-reconcile's bucket, into s. Without force it overwrites nothing.
// A refused file is in the result's Problems and does not stop the rest; the error is for the folder or the store failing.
func Import(ctx context.Context, s Store, dir string, force bool) (ImportResult, error) {
	im := importer{
		store: s, dir: dir, force: force, seen: map[string]string{},
		result: ImportResult{Skipped: []string{}, Problems: problem.List{}},
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return im.result, err
	}
	defer root.Close()
	im.files = root.FS()

	err = fs.WalkDir(im.files, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			im.refuse(path, 0, "%v", err)
		case isLitter(entry.Name()):
			im.result.Skipped = append(im.result.Skipped, im.file(path))
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			return im.importFile(ctx, path)
		}
		return nil
	})
	return im.result, err
}

type importer struct {
	store  Store
	dir    string
	files  fs.FS
	force  bool
	seen   map[string]string // key to the path that gave it
	result ImportResult
}

func (im *importer) importFile(ctx context.Context, path string) error {
	key, err := keyOf(path)
	switch {
	case err != nil:
		im.refuse(path, 0, "%v", err)
	case strings.HasPrefix(key, lockPrefix):
		im.result.Skipped = append(im.result.Skipped, im.file(path))
	case im.seen[key] != "":
		im.refuse(path, 0, "it names the same key as %s", im.file(im.seen[key]))
	default:
		im.seen[key] = path
		value, line, err := readJSON(im.files, path)
		if err == nil {
			return im.put(ctx, path, key, value)
		}
		im.refuse(path, line, "%v", err)
	}
	return nil
}

func (im *importer) put(ctx context.Context, path, key string, value []byte) error {
	old, err := im.store.Get(ctx, key)
	switch {
	case errors.Is(err, ErrNotFound):
	case err != nil:
		return keyError(im.store, key, err)
	case bytes.Equal(old.Value, value):
		im.result.Unchanged++
		return nil
	case !im.force:
		im.refuse(path, 0, "the store has a different value for %q; --force overwrites it", key)
		return nil
	}
	_, err = im.store.Put(ctx, key, value, old.Revision)
	switch {
	case errors.Is(err, ErrConflict):
		im.refuse(path, 0, "someone else wrote %q during the import", key)
	case err != nil:
		return keyError(im.store, key, err)
	default:
		im.result.Imported++
	}
	return nil
}

func (im *importer) file(path string) string {
	return filepath.Join(im.dir, filepath.FromSlash(path))
}

func (im *importer) refuse(path string, line int, format string, args ...any) {
	pos := problem.Pos{File: im.file(path), Line: line}
	im.result.Problems = append(im.result.Problems, problem.New(pos, "not imported", format, args...))
}

// readJSON returns a file's bytes, or why it is not JSON and, where that is known, on which line.
func readJSON(files fs.FS, path string) (value []byte, line int, err error) {
	info, err := fs.Stat(files, path)
	switch {
	case err != nil:
		return nil, 0, err
	case !info.Mode().IsRegular():
		return nil, 0, errors.New("not a regular file")
	case info.Size() > maxImportSize:
		return nil, 0, fmt.Errorf("larger than %d MiB", maxImportSize>>20)
	}
	value, err = fs.ReadFile(files, path)
	if err != nil {
		return nil, 0, err
	}
	err = json.Unmarshal(value, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line = 1 + bytes.Count(value[:max(syntax.Offset-1, 0)], []byte("\n"))
		return nil, line, fmt.Errorf("not JSON: %w", err)
	}
	return value, 0, err
}
