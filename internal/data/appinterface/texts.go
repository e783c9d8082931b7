package appinterface

import (
	"context"
	"strings"
)

// Texts is the source of datafiles that the program holds itself, by paths such as /fleet.yml. It has no resources.
type Texts map[string]string

// Load implements Source.
func (t Texts) Load(ctx context.Context, schemas ...string) (*Tree, error) {
	var files []*datafile
	for path, text := range t {
		read := func([]byte) ([]byte, error) { return []byte(text), nil }
		files = append(files, &datafile{path: path, file: strings.TrimPrefix(path, "/"), local: true, read: read})
	}
	return newTree(ctx, files, func(string) (string, error) { return "", ErrNotFound }, schemas)
}
