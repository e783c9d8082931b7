package appinterface

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// walker lists datafiles. It enters each real folder once, so links can neither loop nor make twins.
type walker struct {
	files []*datafile
	seen  map[string]bool
	// linked holds the links to folders. They wait, so that a folder is known by its own name if it has one.
	linked []location
}

// location is a file or folder: its path in the tree, as the user would open it, and with no link in it.
type location struct{ path, file, real string }

func (l location) child(name string) location {
	return location{l.path + "/" + name, filepath.Join(l.file, name), filepath.Join(l.real, name)}
}

func listDatafiles(ctx context.Context, dir string) ([]*datafile, error) {
	top, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	w := walker{seen: map[string]bool{}}
	// A link to a folder above would bring in everything around the data.
	for above := top; above != filepath.Dir(above); {
		above = filepath.Dir(above)
		w.seen[above] = true
	}
	if err := w.walk(ctx, location{file: dir, real: top}); err != nil {
		return nil, err
	}
	for i := 0; i < len(w.linked); i++ {
		w.enter(ctx, w.linked[i])
	}
	return w.files, ctx.Err()
}

func realPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// isHousekeeping tells git's folder, and those behind the links of a Kubernetes volume (..data).
func isHousekeeping(name string) bool { return name == ".git" || strings.HasPrefix(name, "..") }

func (w *walker) walk(ctx context.Context, dir location) error {
	if w.seen[dir.real] || ctx.Err() != nil {
		return ctx.Err()
	}
	w.seen[dir.real] = true
	entries, err := os.ReadDir(dir.file)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case isHousekeeping(name):
		case entry.IsDir():
			w.enter(ctx, dir.child(name))
		case entry.Type()&fs.ModeSymlink != 0:
			w.link(dir.child(name), name)
		case isDatafile(name):
			w.add(dir.child(name), entry.Type())
		}
	}
	return err
}

func (w *walker) enter(ctx context.Context, dir location) {
	if err := w.walk(ctx, dir); err != nil {
		w.addBroken(dir, fmt.Errorf("cannot list the folder: %w", withoutPath(err)))
	}
}

func (w *walker) link(at location, name string) {
	info, err := os.Stat(at.file)
	if err == nil && info.IsDir() {
		at.real, err = realPath(at.file)
		if err == nil {
			w.linked = append(w.linked, at)
			return
		}
	}
	switch {
	case err == nil && isDatafile(name):
		w.add(at, info.Mode())
	// A broken link with no extension may have been a folder of datafiles.
	case err != nil && (isDatafile(name) || filepath.Ext(name) == ""):
		w.addBroken(at, fmt.Errorf("cannot follow the link: %w", withoutPath(err)))
	}
}

func (w *walker) add(at location, mode fs.FileMode) {
	if !mode.IsRegular() {
		w.addBroken(at, errNotRegular) // Opening a pipe would wait for ever.
		return
	}
	file := at.file
	read := func(buffer []byte) ([]byte, error) { return readFile(os.Open, file, buffer) }
	w.files = append(w.files, &datafile{path: at.path, file: file, local: true, read: read})
}

func (w *walker) addBroken(at location, err error) {
	w.files = append(w.files, &datafile{path: at.path, file: at.file, read: func([]byte) ([]byte, error) { return nil, err }})
}
