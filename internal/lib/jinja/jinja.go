// Package jinja renders the common subset of Jinja2, with StrictUndefined and no access to
// anything but its variables. What it lacks it refuses by name. Work, memory and nesting are bounded.
//
// Unlike in Python, integers have 64 bits, mapping keys are strings, and a mapping
// passed in as a variable is visited in key order.
package jinja

import (
	"fmt"
	"strings"
)

const (
	maxSource = 1 << 20
	maxDepth  = 500
	// budget is what one rendering may spend: 1 per byte handled, itemCost per step or item.
	budget   = 16 << 20
	itemCost = 16
)

// Options choose the dialect.
type Options struct {
	// ExtraCurly makes the delimiters {{{ }}}, {{% %}} and {{# #}}.
	ExtraCurly bool
}

// Error is a fault at a line of a template.
type Error struct {
	Name    string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.Name, e.Line, e.Message) }

// Template is a parsed template. It is safe for concurrent use.
type Template struct {
	name, text string
	body       statement // nil if the text has no markers
}

// Render parses and renders text. Its errors are *Error.
func Render(name, text string, vars map[string]any, options Options) (string, error) {
	t, err := Parse(name, text, options)
	if err != nil {
		return "", err
	}
	return t.Render(vars)
}

// Parse reads a template. As in Jinja2, line ends become \n and a final one is dropped.
func Parse(name, text string, options Options) (_ *Template, err error) {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	t := &Template{name: name, text: strings.TrimSuffix(text, "\n")}
	p := &parser{place: place{line: 1}, rest: t.text}
	if options.ExtraCurly {
		p.open, p.close = "{", "}"
	}
	if p.marker() < 0 {
		return t, nil
	}
	defer p.catch(name, &err)
	if len(text) > maxSource {
		fail("the template is larger than %d bytes", maxSource)
	}
	t.body, _ = p.block()
	return t, nil
}

// Render fills the template in. Variables hold nil, bool, int, int64, *big.Int, float64, string,
// []any, map[string]any or map[string]string, and are never changed.
func (t *Template) Render(vars map[string]any) (_ string, err error) {
	if t.body == nil {
		return t.text, nil
	}
	r := &run{place: place{line: 1}, left: budget, scope: &scope{vars: map[string]any{}, parent: &scope{vars: vars}}}
	defer r.catch(t.name, &err)
	return r.capture(t.body), nil
}

// place is how far parsing or rendering has come.
type place struct{ line, depth int }

// fail unwinds to catch, which adds the place.
func fail(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func (p *place) catch(name string, err *error) {
	if cause := recover(); cause != nil {
		*err = &Error{Name: name, Line: p.line, Message: fmt.Sprint(cause)}
	}
}

func (p *place) enter() {
	p.depth++
	if p.depth > maxDepth {
		fail("the template nests or recurses too deeply")
	}
}

func (p *place) leave() { p.depth-- }

type scope struct {
	vars   map[string]any
	parent *scope
}

// run is the state of one rendering.
type run struct {
	place
	left  int
	scope *scope
	out   []byte
}

// spend pays for count things of a size, before they are made.
func (r *run) spend(count, size int) {
	if size > 0 && count > r.left/size {
		fail("the template does too much work or makes too much text")
	}
	r.left -= max(count, 0) * size
}

func (r *run) write(s string) {
	r.spend(len(s)+1, 1)
	r.out = append(r.out, s...)
}

func (r *run) capture(body statement) string {
	outer := r.out
	r.out = nil
	body(r)
	text := string(r.out)
	r.out = outer
	return text
}

func (r *run) within(parent *scope, body statement) {
	r.spend(4, itemCost)
	outer := r.scope
	r.scope = &scope{vars: map[string]any{}, parent: parent}
	body(r)
	r.scope = outer
}

func (r *run) lookup(name string) any {
	for s := r.scope; s != nil; s = s.parent {
		r.spend(len(name), 1)
		if v, ok := s.vars[name]; ok {
			return r.adopt(v)
		}
	}
	return global(name)
}
