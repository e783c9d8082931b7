package appinterface

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"drover/internal/lib/yaml11"
)

// bundledFile is a datafile in the JSON form of a bundle or a server, parsed when
// first needed. It loses the bundler's keys, and those of added at its top level.
func bundledFile(origin, path string, raw []byte, added ...string) *datafile {
	var header struct {
		Schema string `json:"$schema"`
	}
	f := &datafile{path: path, file: origin + "#" + path, read: func([]byte) ([]byte, error) { return raw, nil }}
	if json.Unmarshal(raw, &header) == nil && isSchemaName(header.Schema) {
		f.schema = header.Schema
	}
	f.load = sync.OnceValues(func() (*Doc, error) {
		root, err := ParseBundled(raw, added...)
		if err != nil {
			return nil, err
		}
		return f.document(root)
	})
	return f
}

// ParseBundled reads a datafile that was kept as JSON, less the keys that were added to it. Its nodes have no lines, since those would not be the author's.
func ParseBundled(raw []byte, added ...string) (*yaml11.Node, error) {
	root, err := yaml11.ParseJSON(raw)
	if err != nil {
		return nil, err
	}
	if root.IsNull() {
		return nil, errors.New("a datafile must be a mapping with a $schema")
	}
	dropAdded(root, added)
	return root, nil
}

// dropAdded removes the keys that the author did not write, and the places, which are not those of the author's file.
func dropAdded(n *yaml11.Node, also []string) {
	n.Line, n.Column = 0, 0
	n.Entries = slices.DeleteFunc(n.Entries, func(e yaml11.Entry) bool {
		return e.Key == "$file_sha256sum" || e.Key == "__identifier" || slices.Contains(also, e.Key)
	})
	for i := range n.Entries {
		n.Entries[i].Line, n.Entries[i].Column = 0, 0
		dropAdded(n.Entries[i].Value, nil)
	}
	for _, item := range n.Items {
		dropAdded(item, nil)
	}
}

// mayBeOneOf reports whether a Load of these schemas has to check the file.
func (f *datafile) mayBeOneOf(wanted []string) bool {
	return len(wanted) == 0 || f.schema == "" || slices.Contains(wanted, f.schema)
}

// checked returns the file with err set, if it may be wanted. Trees share files, so that takes a copy.
func (f *datafile) checked(wanted []string) *datafile {
	if !f.mayBeOneOf(wanted) {
		return f
	}
	file := *f
	_, file.err = f.load()
	return &file
}

// bundledResource is a resource as a bundle or a server has it.
type bundledResource struct {
	Content *string `json:"content"`
}

func (r bundledResource) text() (string, error) {
	if r.Content == nil {
		return "", errors.New("its entry has no content")
	}
	return *r.Content, nil
}
