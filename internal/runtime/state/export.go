package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
)

// Export writes a file per key, locks aside, into a new or empty folder, and returns how many it wrote.
// A key that fails does not stop the others; the error names each.
func Export(ctx context.Context, s Store, dir string) (n int, err error) {
	keys, err := s.List(ctx, "")
	if err != nil {
		return 0, fmt.Errorf("state %s: %w", s, err)
	}
	root, err := openEmpty(dir)
	if err != nil {
		return 0, err
	}
	defer root.Close()

	var failures []error
	for _, key := range keys {
		if strings.HasPrefix(key, lockPrefix) {
			continue
		}
		doc, err := s.Get(ctx, key)
		if err == nil {
			err = writeNew(root, pathOf(key, keys), doc.Value)
		}
		switch {
		case err == nil:
			n++
		case ctx.Err() != nil:
			return n, ctx.Err()
		case !errors.Is(err, ErrNotFound): // which means deleted since the listing
			failures = append(failures, keyError(s, key, err))
		}
	}
	return n, errors.Join(failures...)
}

// openEmpty refuses a folder in use: an older export's files would bring deleted keys back at the next import.
func openEmpty(dir string) (*os.Root, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if !isLitter(entry.Name()) {
			return nil, fmt.Errorf("%s already holds %q: export into a new or empty folder", dir, entry.Name())
		}
	}
	return os.OpenRoot(dir)
}

// writeNew never overwrites, so two keys that a file system takes for one name (by case, say) are an error.
func writeNew(root *os.Root, name string, value []byte) error {
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(value)
	return errors.Join(err, f.Close())
}
