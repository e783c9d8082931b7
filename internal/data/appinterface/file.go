package appinterface

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// File returns the source that one file is. One that is named as YAML is a single datafile, such as a fleet's, and any other is a bundle.
func File(path string) Source {
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".yml" || ext == ".yaml" {
		return yamlFile(path)
	}
	return Bundle(path)
}

type yamlFile string

// Load implements Source.
func (y yamlFile) Load(ctx context.Context, schemas ...string) (*Tree, error) {
	path := string(y)
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = errNotRegular
	}
	if err != nil {
		return nil, fmt.Errorf("read the datafile %s: %w", path, withoutPath(err))
	}
	// A bundle may have any name. If the file cannot be read, the tree says so.
	text, _ := readFile(os.Open, path, nil)
	switch text = bytes.TrimSpace(text); {
	case info.Size() == 0:
		return nil, fmt.Errorf("the datafile %s is empty", path)
	case bytes.HasPrefix(text, []byte("{")) && sniff(text) == "":
		return Bundle(path).Load(ctx, schemas...)
	}
	var w walker
	w.add(location{path: "/" + filepath.Base(path), file: path}, info.Mode())
	return newTree(ctx, w.files, func(string) (string, error) { return "", ErrNotFound }, schemas)
}
