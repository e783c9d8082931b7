// Package yamledit changes one value of a YAML or JSON file and leaves the rest
// of its text as it was. Every result is read back and compared with what was
// asked for, so an edit yields the right file or an error. Errors about the
// file are of type *yaml11.Error, which yaml11.Problem places.
package yamledit

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"drover/internal/lib/yaml11"
)

// Path leads to a value: keys, and list indexes as decimal text.
type Path []string

func (p Path) String() string {
	if len(p) == 0 {
		return "the document"
	}
	return strconv.Quote(strings.Join(p, "."))
}

// Set replaces the value at path, or adds its last key. A string keeps the
// quotes of the one it replaces where that is safe. Setting the value that is
// already there changes nothing, and of a mapping or list only the members that
// differ are rewritten; keys that stay keep their order.
//
// A value is nil, a string, bool, int, int64, Map, map[string]string (written
// sorted), []any, []string or *yaml11.Node.
func Set(src []byte, path Path, value any) ([]byte, error) {
	node, err := toNode(value)
	if err != nil {
		return nil, err
	}
	d, err := open(src)
	if err != nil {
		return nil, err
	}
	at, err := d.find(path)
	if err != nil {
		return nil, err
	}
	if at.value != nil && equal(at.value, node) {
		return src, nil
	}
	return d.commit(at, node, d.set(at, node))
}

// Append adds items, which are values as for Set, to the end of a list. The
// list may be absent or null.
func Append(src []byte, list Path, items ...any) ([]byte, error) {
	added, err := toNode(items)
	if err != nil {
		return nil, err
	}
	d, at, err := openList(src, list)
	switch {
	case err != nil:
		return nil, err
	case len(items) == 0:
		return src, nil
	case at.value.IsNull():
		return d.commit(at, added, d.set(at, added))
	}
	return d.commit(at, sequence(slices.Concat(at.value.Items, added.Items)), d.extend(at.span, added))
}

// Remove takes items out of a list, with their lines and the comments indented
// under them. An emptied list becomes [].
func Remove(src []byte, list Path, indexes ...int) ([]byte, error) {
	d, at, err := openList(src, list)
	if err != nil {
		return nil, err
	}
	if len(indexes) == 0 {
		return src, nil
	}
	gone := map[int]bool{}
	for _, i := range indexes {
		if at.value.IsNull() || i < 0 || i >= len(at.value.Items) {
			return nil, d.errorAt(at.offset, "%s has no item %d", list, i)
		}
		gone[i] = true
	}
	var kept []*yaml11.Node
	for i, item := range at.value.Items {
		if !gone[i] {
			kept = append(kept, item)
		}
	}
	return d.commit(at, sequence(kept), d.remove(at.span, gone))
}

// Diff returns a unified diff of two versions of a file, or "" if they are the same.
func Diff(name string, before, after []byte) string {
	_, text, _ := bytes.Cut(diff.Diff("a/"+name, before, "b/"+name, after), []byte("\n"))
	return string(text)
}

func openList(src []byte, list Path) (*document, target, error) {
	d, err := open(src)
	if err != nil {
		return nil, target{}, err
	}
	at, err := d.find(list)
	switch {
	case err != nil || at.value.IsNull():
	case at.value.Kind != yaml11.Sequence:
		err = d.errorAt(at.offset, "%s is not a list", list)
	default:
		err = d.checkOwn(at)
	}
	return d, at, err
}

// target is the place that a path leads to.
type target struct {
	path Path
	// value is nil if the last key is missing.
	value *yaml11.Node
	// span is nil if the last key is missing or only comes through a merge.
	span, parent *span
	// offset is the place that errors name.
	offset int
}

func (d *document) find(path Path) (target, error) {
	at := target{value: d.data, span: d.root, offset: d.root.head}
	for i, step := range path {
		if at.value == nil && i > 0 {
			return at, d.errorAt(at.offset, "%s does not exist", at.path)
		}
		if err := d.checkOwn(at); err != nil {
			return at, err
		}
		next := target{path: path[:i+1], parent: at.span, offset: at.offset}
		switch {
		case at.value.IsNull():
		case at.value.Kind == yaml11.Mapping:
			next.value, next.span = at.value.Get(step), at.span.member(step)
		case at.value.Kind == yaml11.Sequence:
			index, err := strconv.Atoi(step)
			if err != nil || index < 0 || index >= len(at.value.Items) {
				return at, d.errorAt(at.offset, "%s has no item %q", at.path, step)
			}
			next.value, next.span = at.value.Items[index], at.span.members[index]
		default:
			return at, d.errorAt(at.offset, "%s is neither a mapping nor a list", at.path)
		}
		if next.span != nil {
			next.offset = next.span.head
		}
		at = next
	}
	return at, nil
}

// checkOwn refuses to go into a value whose text stands elsewhere.
func (d *document) checkOwn(at target) error {
	switch {
	case at.span == nil:
		if merge := at.parent.member("<<"); merge != nil {
			at.offset = merge.head
		}
		return d.errorAt(at.offset, "%s comes through a << merge; editing it would change other values", at.path)
	case at.span.Style == yaml11.Alias:
		return d.errorAt(at.offset, "%s is the alias *%s; editing it would change other values", at.path, at.span.Text)
	}
	return nil
}

func (d *document) errorAt(offset int, format string, args ...any) error {
	return &yaml11.Error{Line: 1 + strings.Count(d.text[:offset], "\n"), Message: fmt.Sprintf(format, args...)}
}
