package appinterface

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

const maxBundleSize = 1 << 30

// Bundle returns the source that a file written by qontract-bundler is. Each Load reads it again.
func Bundle(path string) Source { return bundle(path) }

type bundle string

type bundleContent struct {
	files     []*datafile
	resources map[string]bundledResource
	commit    string
}

// Load implements Source.
func (b bundle) Load(ctx context.Context, schemas ...string) (*Tree, error) {
	content, err := b.read(ctx, schemas)
	if err != nil {
		return nil, fmt.Errorf("read the bundle %s: %w", b, withoutPath(err))
	}
	resources := content.resources
	tree := index(content.files, func(path string) (string, error) {
		if resource, ok := resources["/"+strings.TrimPrefix(path, "/")]; ok {
			return resource.text()
		}
		return "", fmt.Errorf("%w in %s%s", ErrNotFound, b, nearestPath(path, slices.Sorted(maps.Keys(resources))))
	}, schemas)
	tree.commit = commitID(content.commit)
	return tree, nil
}

func (b bundle) read(ctx context.Context, wanted []string) (*bundleContent, error) {
	switch info, err := os.Stat(string(b)); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errNotRegular
	case info.Size() > maxBundleSize:
		return nil, fmt.Errorf("the file is larger than %d MiB", maxBundleSize>>20)
	}
	file, err := os.Open(string(b))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := b.decode(ctx, json.NewDecoder(io.LimitReader(file, maxBundleSize)), wanted)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("the file is cut short")
	}
	return content, err
}

// decode goes through the bundle entry by entry, so that it is never in memory twice.
func (b bundle) decode(ctx context.Context, in *json.Decoder, wanted []string) (*bundleContent, error) {
	c := &bundleContent{resources: map[string]bundledResource{}}
	addFile := func(path string) error {
		var raw json.RawMessage
		if err := in.Decode(&raw); err != nil {
			return err
		}
		c.files = append(c.files, bundledFile(string(b), path, raw).checked(wanted))
		return ctx.Err()
	}
	addResource := func(path string) error {
		var resource bundledResource
		err := in.Decode(&resource)
		c.resources[path] = resource
		return err
	}
	hasData := false
	err := eachMember(in, func(key string) error {
		switch key {
		case "data":
			hasData = true
			return eachMember(in, addFile)
		case "resources":
			return eachMember(in, addResource)
		case "git_commit":
			return in.Decode(&c.commit)
		}
		return in.Decode(new(json.RawMessage))
	})
	if err != nil {
		return nil, err
	}
	if _, err := in.Token(); !errors.Is(err, io.EOF) || !hasData {
		return nil, errNoBundle
	}
	return c, nil
}

var errNoBundle = errors.New(`a bundle is one JSON object, with the datafiles by path under "data"`)

// eachMember calls read with each key of the object that comes next; read must consume the value.
func eachMember(in *json.Decoder, read func(key string) error) error {
	if token, err := in.Token(); err != nil || token != json.Delim('{') {
		return errNoBundle
	}
	for in.More() {
		token, err := in.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		if err := read(key); err != nil {
			return err
		}
	}
	_, err := in.Token()
	return err
}
