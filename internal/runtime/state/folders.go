package state

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
)

// folderLister is a store that finds its folders without going through their keys.
type folderLister interface {
	Folders(ctx context.Context, prefix string) ([]string, error)
}

// Folders returns how the keys with a prefix begin, up to and with the first slash after it: each once, and sorted bytewise.
// A folder may turn out to be empty.
func Folders(ctx context.Context, s Store, prefix string) ([]string, error) {
	if lister, ok := s.(folderLister); ok {
		return lister.Folders(ctx, prefix)
	}
	keys, err := s.List(ctx, prefix)
	var folders []string
	for _, key := range keys {
		if name, _, nested := strings.Cut(key[len(prefix):], "/"); nested {
			folders = append(folders, prefix+name+"/")
		}
	}
	return slices.Compact(folders), err
}

// Folders jumps from the first key of each folder to that of the next.
func (s *sqliteStore) Folders(ctx context.Context, prefix string) (folders []string, err error) {
	next, err := s.db.PrepareContext(ctx, `SELECT key FROM documents WHERE key >= ? ORDER BY key LIMIT 1`)
	if err != nil {
		return nil, err
	}
	defer next.Close()
	for from := prefix; ; {
		var key string
		if err := next.QueryRowContext(ctx, from).Scan(&key); err != nil && !errors.Is(err, sql.ErrNoRows) {
			return nil, err
		}
		if key == "" || !strings.HasPrefix(key, prefix) {
			return folders, nil
		}
		from = key + "\x00"
		if name, _, nested := strings.Cut(key[len(prefix):], "/"); nested {
			// The digit 0 follows the slash.
			folders, from = append(folders, prefix+name+"/"), prefix+name+"0"
		}
	}
}
