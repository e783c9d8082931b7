package yaml11

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"drover/internal/lib/problem"
)

// RefKey is the only key of a mapping that stands for something else.
const RefKey = "$ref"

// Ref returns the path that a reference names, or why the node is no reference.
func (n *Node) Ref() (string, error) {
	switch ref := n.Get(RefKey); {
	case ref == nil:
		return "", errors.New("expected a reference, such as {$ref: /path/file.yml}")
	case ref.Kind != String || ref.Text == "":
		return "", errors.New("$ref must be the path of a file")
	case len(n.Entries) > 1:
		return "", errors.New("$ref must be the only key of its mapping")
	default:
		return ref.Text, nil
	}
}

// visit is the decoding of one node into one type.
type visit struct {
	node *Node
	into reflect.Type
}

func (d *decoder) isRef(n *Node) bool { return d.Resolve != nil && n.Get(RefKey) != nil }

// refSite moves a site to the line of the node's $ref, if it has one.
func refSite(n *Node, at site) site {
	if entry, ok := n.Entry(RefKey); ok {
		return at.onLine(entry.Line)
	}
	return at
}

// resolve follows one reference. Paths start afresh in the target, so that a
// mistake there reads the same whoever refers to it.
func (d *decoder) resolve(n *Node, at site) (*Node, site, error) {
	ref, err := n.Ref()
	if err != nil {
		return nil, at, err
	}
	target, err := d.Resolve(ref, at.Document)
	if err != nil {
		return nil, at, err
	}
	if target.Node.IsNull() {
		return nil, at, fmt.Errorf("$ref %q leads to an empty value", ref)
	}
	pos := problem.Pos{File: target.File, Line: target.Node.Line}
	return target.Node, site{Place: Place{Pos: pos, Document: target.Document}}, nil
}

func (d *decoder) reference(n *Node, v reflect.Value, at site) (problem.Pos, bool) {
	at = refSite(n, at)
	target, there, err := d.resolve(n, at)
	step := visit{target, v.Type()}
	switch {
	case err != nil:
		return at.Pos, d.fail(at, "%v", err)
	case slices.Contains(d.following, step):
		return at.Pos, d.fail(at, "$ref %q closes a loop of references", n.Get(RefKey).Text)
	case len(d.following) >= maxRefDepth || d.decoded > maxDecoded:
		return at.Pos, d.fail(at, "references lead more than %d deep, or to more than %d values", maxRefDepth, maxDecoded)
	}
	d.following = append(d.following, step)
	defer func() { d.following = d.following[:len(d.following)-1] }()
	return d.value(target, v, there)
}

func (d *decoder) pointer(n *Node, v reflect.Value, at site) (problem.Pos, bool) {
	fresh := reflect.New(v.Type().Elem())
	if !v.IsNil() {
		fresh.Elem().Set(v.Elem())
	}
	step, there, shareable := d.sharedTarget(n, v, at)
	if shareable {
		if known, ok := d.pointers[step]; ok {
			v.Set(known)
			return there, true
		}
		d.pointers[step] = fresh
	}
	before := len(d.problems)
	pos, ok := d.value(n, fresh.Elem(), at)
	// A faulty target is decoded anew each time, so that every Isolated learns of it.
	// A value that Custom kept at the reference has a place of its own.
	if shareable && (len(d.problems) > before || pos != there) {
		delete(d.pointers, step)
	}
	if ok {
		v.Set(fresh)
	}
	return pos, ok
}

// sharedTarget tells whether n is a reference straight to a value, and where that is.
func (d *decoder) sharedTarget(n *Node, v reflect.Value, at site) (visit, problem.Pos, bool) {
	if !d.isRef(n) {
		return visit{}, at.Pos, false
	}
	target, there, err := d.resolve(n, at)
	return visit{target, v.Type()}, there.Pos, err == nil && !d.isRef(target)
}
