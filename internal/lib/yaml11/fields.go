package yaml11

import (
	"reflect"
	"slices"
	"strings"

	"drover/internal/lib/problem"
)

// Located is a value with its place, for checks that come after decoding.
type Located[T any] struct {
	Value T
	// Pos is the place of the value, or of the enclosing mapping if it is absent.
	Pos problem.Pos
	// Set is false if the value is absent, null or could not be read at all.
	Set bool
}

// Isolated is a value that keeps its mistakes to itself, so that one bad list
// item or referenced file fails alone. Value holds whatever could be decoded.
type Isolated[T any] struct {
	Value    T
	Pos      problem.Pos
	Problems problem.List
}

// wrapper is a type that decodes its Value and notes how that went.
type wrapper interface {
	decodeInner(d *decoder, n *Node, at site) (problem.Pos, bool)
}

func (l *Located[T]) decodeInner(d *decoder, n *Node, at site) (problem.Pos, bool) {
	pos, ok := d.value(n, reflect.ValueOf(&l.Value).Elem(), at)
	l.Pos, l.Set = pos, ok && !n.IsNull()
	return pos, ok
}

func (i *Isolated[T]) decodeInner(d *decoder, n *Node, at site) (problem.Pos, bool) {
	outer := d.problems
	d.problems = nil
	i.Pos, _ = d.value(n, reflect.ValueOf(&i.Value).Elem(), at)
	i.Problems, d.problems = d.problems, outer
	return i.Pos, true
}

// layout is how a struct type maps to keys.
type layout struct {
	fields []field
	names  []string
	// embedded lists the structs whose fields are inlined.
	embedded [][]int
}

type field struct {
	name     string
	index    []int
	required bool
}

func (d *decoder) layoutOf(t reflect.Type) *layout {
	l, ok := d.layouts[t]
	if !ok {
		l = new(layout)
		l.add(t, nil)
		d.layouts[t] = l
	}
	return l
}

func (l *layout) add(t reflect.Type, parent []int) {
	for i := range t.NumField() {
		f, index := t.Field(i), append(slices.Clone(parent), i)
		name, option, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		switch {
		case name == "" && (f.Anonymous || option == "inline") && f.Type.Kind() == reflect.Struct:
			if f.IsExported() {
				l.embedded = append(l.embedded, index)
			}
			l.add(f.Type, index)
		case name != "" && name != "-" && f.IsExported():
			required := slices.Contains(strings.Split(option, ","), "required")
			l.fields, l.names = append(l.fields, field{name, index, required}), append(l.names, name)
		}
	}
}

func (d *decoder) structure(n *Node, v reflect.Value, at site) bool {
	if n.Kind != Mapping {
		return d.mismatch(at, "a mapping", n)
	}
	l := d.layoutOf(v.Type())
	for _, index := range l.embedded {
		d.custom(n, v.FieldByIndex(index), at)
	}
	var suggested []string
	for _, f := range l.fields {
		entry, found := n.Entry(f.name)
		if !found && f.required {
			suggested = append(suggested, d.missing(n, l, f.name, at))
		}
		inner := at.member(f.name, entry)
		inner.needed = found && f.required
		d.value(entry.Value, v.FieldByIndex(f.index), inner)
	}
	for _, entry := range n.Entries {
		// Such a key looks right, and would be ignored.
		if r, unseen := problem.Unseen(entry.Key); unseen {
			d.fail(at.onLine(entry.Line), "the key %+q has the invisible character %U; retype it", entry.Key, r)
		} else if d.Strict && !slices.Contains(l.names, entry.Key) && !slices.Contains(suggested, entry.Key) {
			d.fail(at.onLine(entry.Line), "unknown field %q%s", entry.Key, problem.Hint(entry.Key, l.names))
		}
	}
	return true
}

// missing reports a required field, and returns the key that looks like a misspelling of it.
func (d *decoder) missing(n *Node, l *layout, name string, at site) string {
	var unknown []string
	for _, entry := range n.Entries {
		if !slices.Contains(l.names, entry.Key) {
			unknown = append(unknown, entry.Key)
		}
	}
	near, ok := problem.Nearest(name, unknown)
	if !ok {
		d.fail(at, "the required field %q is missing", name)
		return name
	}
	entry, _ := n.Entry(near)
	d.fail(at.onLine(entry.Line), "a required field is missing: found %q (did you mean %q?)", near, name)
	return near
}
