package appinterface

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"drover/internal/lib/yaml11"
)

// Folder returns the source that a checkout or a mounted volume is: a folder
// that holds data/ and resources/, or one that holds the datafiles itself.
func Folder(dir string) Source { return folder(dir) }

type folder string

// Load implements Source.
func (f folder) Load(ctx context.Context, schemas ...string) (*Tree, error) {
	data, resources := f.layout()
	files, err := listDatafiles(ctx, data)
	if err != nil {
		return nil, fmt.Errorf("read the data folder %s: %w", data, withoutPath(err))
	}
	for _, file := range files {
		// With no data/ level the two kinds of file are neighbours, and only a schema tells them apart.
		file.doubtful = strings.HasPrefix(file.file, resources+string(filepath.Separator))
	}
	tree, err := newTree(ctx, files, resourceFolder(resources).read, schemas)
	if err != nil {
		return nil, err
	}
	tree.commit = headCommit(string(f))
	return tree, nil
}

// layout returns the folders of the datafiles and of the resources.
func (f folder) layout() (data, resources string) {
	dir := string(f)
	data, resources = filepath.Join(dir, "data"), filepath.Join(dir, "resources")
	// A data/ that cannot be read is still the data folder, and fails as such.
	if _, err := os.Lstat(data); err == nil && dir != "" {
		if info, err := os.Stat(data); err != nil || info.IsDir() {
			return data, resources
		}
	}
	if absolute, err := filepath.Abs(dir); err == nil && filepath.Base(absolute) == "data" {
		beside := filepath.Join(dir, "..", "resources")
		if info, err := os.Stat(beside); err == nil && info.IsDir() {
			return dir, beside
		}
	}
	return dir, resources
}

type resourceFolder string

func (r resourceFolder) read(path string) (string, error) {
	name := strings.TrimPrefix(path, "/")
	if !fs.ValidPath(name) {
		return "", errors.New("the path must lead straight to a file under resources/")
	}
	// A root also keeps links from leading out.
	root, err := os.OpenRoot(string(r))
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w: there is no folder %s", ErrNotFound, r)
	} else if err != nil {
		return "", err
	}
	defer root.Close()
	info, err := root.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%w in %s%s", ErrNotFound, r, nearestPath("/"+name, resourcePaths(root.FS())))
	case err != nil:
		return "", withoutPath(err)
	case !info.Mode().IsRegular():
		return "", errNotRegular
	}
	data, err := readFile(root.Open, name, nil)
	if err == nil && !utf8.Valid(data) {
		return "", errors.New("the text is not valid UTF-8")
	}
	return string(data), err
}

// resourcePaths lists what it can; it serves only to suggest a name.
func resourcePaths(root fs.FS) []string {
	var paths []string
	_ = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && isHousekeeping(entry.Name()) {
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() {
			paths = append(paths, "/"+name)
		}
		return nil
	})
	return paths
}

var errNotRegular = errors.New("not a regular file")

// readFile reads a file of allowed size, into buffer if that is large enough. Of a
// larger one it returns the beginning, with an error.
func readFile(open func(string) (*os.File, error), name string, buffer []byte) ([]byte, error) {
	file, err := open(name)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	content := bytes.NewBuffer(buffer[:0])
	if _, err := content.ReadFrom(io.LimitReader(file, yaml11.MaxSize+1)); err != nil {
		return nil, withoutPath(err)
	}
	if content.Len() > yaml11.MaxSize {
		return content.Bytes(), fmt.Errorf("the file is larger than %d MiB", yaml11.MaxSize>>20)
	}
	return content.Bytes(), nil
}

// withoutPath returns the cause of a file error, for messages that name the file already.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}
