package appinterface

import (
	"fmt"
	"net/url"
	"path"
	"strconv"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

// Link is a field that takes a $ref without decoding its target, which is how
// types describe cycles. Doc is nil if the field is absent or was reported as wrong.
type Link struct {
	// Path is the datafile that the $ref names.
	Path string
	// Pos is the place of the $ref.
	Pos problem.Pos
	Doc *Doc
}

// Meta is embedded in a struct to receive the implied fields of the datafile that
// the struct was decoded from, and the struct's place in it.
type Meta struct {
	Path, Schema string
	Pos          problem.Pos
}

// Decode fills what v points to from a datafile, as yaml11.Decode does, and
// follows $ref in every typed field. Unknown fields are ignored.
func (t *Tree) Decode(doc *Doc, v any) problem.List {
	r := resolver{tree: t, start: doc}
	return yaml11.Decode(doc.Root, v, yaml11.Options{File: doc.File, Document: doc.Path, Resolve: r.resolve, Custom: r.custom})
}

// resolver serves one call of Decode.
type resolver struct {
	tree  *Tree
	start *Doc
}

func (r resolver) doc(path string) (*Doc, error) {
	if path == r.start.Path {
		return r.start, nil
	}
	return r.tree.Doc(path)
}

func (r resolver) resolve(ref, from string) (yaml11.Target, error) {
	doc, node, err := r.find(ref, from)
	if err != nil {
		return yaml11.Target{}, err
	}
	return yaml11.Target{Node: node, File: doc.File, Document: doc.Path}, nil
}

// find returns what a reference, written in the datafile from, leads to.
func (r resolver) find(ref, from string) (*Doc, *yaml11.Node, error) {
	file, pointer := ref, ""
	// A file may have a # in its name.
	if _, exact := r.tree.files[ref]; !exact {
		file, pointer, _ = strings.Cut(ref, "#")
	}
	if file == "" {
		file = from
	}
	doc, err := r.doc(file)
	if err != nil {
		return nil, nil, fmt.Errorf("$ref %w", err)
	}
	node, err := follow(doc.Root, pointer)
	if err != nil {
		return nil, nil, fmt.Errorf("$ref %q: %w", ref, err)
	}
	return doc, node, nil
}

func (r resolver) custom(target any, n *yaml11.Node, at yaml11.Place) (handled bool, err error) {
	switch target := target.(type) {
	case *Link:
		return true, r.link(target, n, at)
	case *Meta:
		if n.Get(yaml11.RefKey) != nil {
			return false, nil // It comes round again with the target.
		}
		doc, err := r.doc(at.Document)
		if err == nil {
			*target = Meta{Path: doc.Path, Schema: doc.Schema, Pos: at.Pos}
		}
		return true, err
	}
	return false, nil
}

func (r resolver) link(link *Link, n *yaml11.Node, at yaml11.Place) error {
	ref, err := n.Ref()
	if err != nil {
		return err
	}
	*link = Link{Path: ref, Pos: problem.Pos{File: at.Pos.File, Line: n.Entries[0].Line}}
	doc, node, err := r.find(ref, at.Document)
	if err != nil {
		return err
	}
	if node != doc.Root {
		return fmt.Errorf("$ref %q must name a whole file here, not a part of one", ref)
	}
	link.Path, link.Doc = doc.Path, doc
	return nil
}

// follow evaluates a JSON pointer in its URI fragment form (RFC 6901).
func follow(node *yaml11.Node, fragment string) (*yaml11.Node, error) {
	pointer, err := url.PathUnescape(fragment)
	if err != nil || pointer != "" && pointer[0] != '/' {
		return nil, fmt.Errorf("%q is not a JSON pointer, such as #/targets/0", "#"+fragment)
	}
	for _, token := range strings.Split(pointer, "/")[1:] {
		node, err = child(node, strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~"))
		if err != nil {
			return nil, err
		}
	}
	return node, nil
}

func child(node *yaml11.Node, token string) (*yaml11.Node, error) {
	if node.Kind == yaml11.Sequence {
		i, err := strconv.Atoi(token)
		if err != nil || i < 0 || i >= len(node.Items) || strconv.Itoa(i) != token {
			return nil, fmt.Errorf("there is no item %q in a list of %d", token, len(node.Items))
		}
		return node.Items[i], nil
	}
	if value := node.Get(token); value != nil {
		return value, nil
	}
	keys := make([]string, len(node.Entries))
	for i, entry := range node.Entries {
		keys[i] = entry.Key
	}
	return nil, fmt.Errorf("there is no key %q%s", token, problem.Hint(token, keys))
}

// hint is nearestPath among the datafiles.
func (t *Tree) hint(missing string) string {
	known, _ := t.hints.Load(missing)
	hint, ok := known.(string)
	if !ok {
		hint = nearestPath(missing, t.paths)
		t.hints.Store(missing, hint)
	}
	return hint
}

// nearestPath ends a message about a missing file with the path that was likely
// meant: one spelt nearly the same, or else the only file of that name.
func nearestPath(missing string, paths []string) string {
	// Comparing spellings is slow, so a large tree offers only paths that share folder or name.
	const compareAllUpTo = 2000
	dir, name := path.Split(missing)
	var related, namesakes []string
	for _, candidate := range paths {
		d, n := path.Split(candidate)
		if n == name {
			namesakes = append(namesakes, candidate)
		}
		if n == name || d == dir || len(paths) <= compareAllUpTo {
			related = append(related, candidate)
		}
	}
	near, ok := problem.Nearest(missing, related)
	if !ok && len(namesakes) == 1 {
		near, ok = namesakes[0], true
	}
	if !ok {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", near)
}
