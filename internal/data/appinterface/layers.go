package appinterface

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Layers returns the sources as one. Where several have a datafile or a resource
// at a path, the last one counts. Load fails if any of them cannot be read.
func Layers(sources ...Source) Source {
	if len(sources) == 1 {
		return sources[0]
	}
	return layers(sources)
}

type layers []Source

// Load implements Source.
func (l layers) Load(ctx context.Context, schemas ...string) (*Tree, error) {
	var trees stack
	var files []*datafile
	commit := ""
	for _, source := range l {
		tree, err := source.Load(ctx, schemas...)
		if err != nil {
			return nil, err
		}
		if err := cover(files, tree, schemas); err != nil {
			return nil, err
		}
		for _, f := range tree.files {
			files = append(files, f)
		}
		trees = append(trees, tree)
		if commit == "" {
			commit = tree.commit
		}
	}
	tree := index(files, trees.resource, schemas)
	tree.lookup, tree.commit, tree.layers = trees.file, commit, trees
	return tree, nil
}

// cover replaces the wanted files that upper has too. A server lists only the
// wanted schemas, and may have a file of another at the same path.
func cover(lower []*datafile, upper *Tree, wanted []string) error {
	for i, f := range lower {
		if !f.mayBeOneOf(wanted) {
			continue
		}
		above, err := upper.file(f.path)
		if err != nil {
			return fmt.Errorf("look for %s in a later source: %w", f.path, err)
		}
		if above != nil {
			lower[i] = above.checked(wanted)
		}
	}
	return nil
}

// stack is the trees of the layers, lowest first. A layer that fails to answer
// is never passed over: what lies below it may be out of date.
type stack []*Tree

func (s stack) file(path string) (*datafile, error) {
	for _, tree := range slices.Backward(s) {
		if f, err := tree.file(path); f != nil || err != nil {
			return f, err
		}
	}
	return nil, nil
}

func (s stack) resource(path string) (string, error) {
	text, err := "", ErrNotFound
	for _, tree := range slices.Backward(s) {
		text, err = tree.resource(path)
		if !errors.Is(err, ErrNotFound) {
			break
		}
	}
	return text, err
}
