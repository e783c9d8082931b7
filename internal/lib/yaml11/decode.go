package yaml11

import (
	"encoding"
	"fmt"
	"reflect"
	"strconv"

	"drover/internal/lib/problem"
)

const (
	// References can multiply a small input; these bound one call of Decode.
	maxDecoded  = 5_000_000
	maxRefDepth = 100
)

// Options adjust Decode.
type Options struct {
	// File is the file that positions name.
	File string
	// Document is the name under which Resolve and Custom know the decoded document.
	Document string
	// Strict makes a key without a field a mistake.
	Strict bool
	// Resolve returns what {$ref: ref} stands for, when written in the named
	// document. Without it, $ref is a key like any other.
	Resolve func(ref, document string) (Target, error)
	// Custom may take over the decoding of a struct, to which target points. It sees
	// nodes before their $ref is followed, and embedded structs with the outer mapping.
	Custom func(target any, n *Node, at Place) (handled bool, err error)
}

// Target is the node that a reference leads to.
type Target struct {
	Node           *Node
	File, Document string
}

// Place is where a node is.
type Place struct {
	Pos      problem.Pos
	Document string
}

// Decode fills what v points to, and returns every mistake with its line and
// field path. What is not mistaken is decoded all the same.
//
// Only struct fields with a tag `yaml:"name"` or `yaml:"name,required"` are set;
// embedded structs are inlined. An absent or null value leaves its field as it
// was, so defaults can be set beforehand. A string takes any scalar as written;
// numbers and booleans may be quoted. Fields of type any and *Node are free-form:
// no $ref in them is followed. A list item or map value that cannot be read at
// all is reported and left out, unless it is Isolated.
//
// Pointers that refer to the same target may share one value, and so form cycles.
// A cycle of references with no pointer in it is reported.
func Decode(n *Node, v any, options Options) problem.List {
	d := decoder{Options: options, layouts: map[reflect.Type]*layout{}, pointers: map[visit]reflect.Value{}}
	at := site{Place: Place{Pos: problem.Pos{File: options.File}, Document: options.Document}}
	target := reflect.ValueOf(v)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		d.fail(at, "cannot decode into %T: it is not a pointer to a value", v)
		return d.problems
	}
	if n != nil {
		at.Pos.Line = n.Line
	}
	if n.IsNull() && target.Elem().Kind() == reflect.Struct {
		n = &Node{Kind: Mapping} // An empty file lacks every required field.
	}
	d.value(n, target.Elem(), at)
	return d.problems
}

type decoder struct {
	Options
	problems problem.List
	decoded  int
	// following holds the references that are being decoded, outermost first.
	following []visit
	pointers  map[visit]reflect.Value
	layouts   map[reflect.Type]*layout
}

// site is the place of a value and the way to it from the top of its file.
type site struct {
	Place
	// The path is parent and key; most keys are never needed as part of a string.
	parent, key string
	// needed makes null a mistake.
	needed bool
}

func (s site) path() string {
	if s.parent == "" || s.key == "" {
		return s.parent + s.key
	}
	return s.parent + "." + s.key
}

func (s site) onLine(line int) site {
	s.Pos.Line = line
	return s
}

// member is the site of a mapping's value. Lists and mappings count as being on their key's line.
func (s site) member(key string, entry Entry) site {
	inner := site{Place: s.Place, parent: s.path(), key: key}
	switch {
	case entry.Value.IsScalar():
		return inner.onLine(entry.Value.Line)
	case entry.Value != nil:
		return inner.onLine(entry.Line)
	}
	return inner
}

func (s site) item(i int, n *Node) site {
	return site{Place: s.Place, parent: s.path() + "[" + strconv.Itoa(i) + "]", needed: true}.onLine(n.Line)
}

// fail notes a mistake. It returns false, for its callers to pass on.
func (d *decoder) fail(at site, format string, args ...any) bool {
	message := fmt.Sprintf(format, args...)
	if path := at.path(); path != "" {
		if quoted := strconv.Quote(path); quoted[1:len(quoted)-1] != path {
			path = quoted // Map keys are the user's text, and may hold control characters.
		}
		message = path + ": " + message
	}
	d.problems = append(d.problems, problem.Problem{Pos: at.Pos, Message: message})
	return false
}

func (d *decoder) mismatch(at site, want string, n *Node) bool {
	return d.fail(at, "expected %s, found %s", want, describe(n))
}

// describe names a node's kind and never its text, which may be a secret in the wrong place.
func describe(n *Node) string {
	return [...]string{"nothing", "a boolean", "a number", "a number", "text", "a list", "a mapping"}[n.Kind]
}

// value decodes n into v. It returns where the value turned out to be, and
// whether it could be read at all, mistakes further inside aside.
func (d *decoder) value(n *Node, v reflect.Value, at site) (problem.Pos, bool) {
	d.decoded++
	switch target := v.Addr().Interface().(type) {
	case wrapper:
		return target.decodeInner(d, n, at)
	case **Node:
		if !n.IsNull() {
			*target = n
		}
		return at.Pos, true
	case *any:
		if !n.IsNull() {
			*target = n.Value()
		}
		return at.Pos, true
	}
	if n.IsNull() {
		return at.Pos, !at.needed || d.fail(at, "a value is required")
	}
	if v.Kind() == reflect.Pointer {
		return d.pointer(n, v, at)
	}
	if handled, ok := d.custom(n, v, at); handled {
		return at.Pos, ok
	}
	if d.isRef(n) {
		return d.reference(n, v, at)
	}
	return at.Pos, d.direct(n, v, at)
}

func (d *decoder) custom(n *Node, v reflect.Value, at site) (handled, ok bool) {
	if d.Custom == nil || v.Kind() != reflect.Struct {
		return false, false
	}
	handled, err := d.Custom(v.Addr().Interface(), n, at.Place)
	if err != nil {
		return true, d.fail(refSite(n, at), "%v", err)
	}
	return handled, true
}

// direct decodes a node that is neither null nor a reference.
func (d *decoder) direct(n *Node, v reflect.Value, at site) bool {
	if _, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return d.scalar(n, v, at)
	}
	switch v.Kind() {
	case reflect.Struct:
		return d.structure(n, v, at)
	case reflect.Slice:
		return d.list(n, v, at)
	case reflect.Map:
		return d.mapping(n, v, at)
	default:
		return d.scalar(n, v, at)
	}
}

func (d *decoder) list(n *Node, v reflect.Value, at site) bool {
	if n.Kind != Sequence {
		return d.mismatch(at, "a list", n)
	}
	if len(n.Items) > maxItems {
		return d.fail(at, "the list has more than %d items", maxItems)
	}
	items, kept := reflect.MakeSlice(v.Type(), len(n.Items), len(n.Items)), 0
	for i, item := range n.Items {
		if _, ok := d.value(item, items.Index(kept), at.item(i, item)); ok {
			kept++
		} else {
			items.Index(kept).SetZero()
		}
	}
	v.Set(items.Slice(0, kept))
	return true
}

func (d *decoder) mapping(n *Node, v reflect.Value, at site) bool {
	if n.Kind != Mapping {
		return d.mismatch(at, "a mapping", n)
	}
	entries := reflect.MakeMapWithSize(v.Type(), len(n.Entries))
	for _, entry := range n.Entries {
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		inner := at.member(entry.Key, entry)
		if !d.scalar(&Node{Kind: String, Text: entry.Key}, key, inner) {
			continue
		}
		if _, ok := d.value(entry.Value, value, inner); ok {
			entries.SetMapIndex(key, value)
		}
	}
	v.Set(entries)
	return true
}
