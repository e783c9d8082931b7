package jinja

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"drover/internal/lib/pyjson"
)

// undefined is a lookup that found nothing. A blank one, from an "if" without "else", prints as nothing.
type undefined struct {
	name  string
	blank bool
}

type tuple []any

type dict struct {
	values   map[string]any
	order    []string // nil for a caller's map
	writable bool
}

func (r *run) newDict() *dict {
	r.spend(4, itemCost)
	return &dict{values: map[string]any{}}
}

func (d *dict) set(key string, v any) {
	if _, ok := d.values[key]; !ok {
		d.order = append(d.order, key)
	}
	d.values[key] = v
}

// adopt gives a caller's value the type that the interpreter works with.
func (r *run) adopt(v any) any {
	switch x := v.(type) {
	case int:
		return int64(x)
	case map[string]any:
		return &dict{values: x}
	case map[string]string:
		r.spend(len(x), itemCost)
		d := &dict{values: map[string]any{}}
		for key, text := range x {
			d.values[key] = text
		}
		return d
	}
	return v
}

func defined(v any) any {
	u, missing := v.(undefined)
	if !missing {
		return v
	}
	if !u.blank {
		fail("%.80q is undefined", u.name)
	}
	return ""
}

func isDefined(v any) bool { return !is[undefined](v) }

func is[T any](v any) bool { _, ok := v.(T); return ok }

func as[T any](v any, what string) T {
	x, ok := defined(v).(T)
	if !ok {
		fail("expected %s, found a value of another type", what)
	}
	return x
}

// str insists on a string, and pays for reading it.
func (r *run) str(v any) string {
	s := as[string](v, "a string")
	r.spend(len(s), 1)
	return s
}

func integer(v any) int { return int(as[int64](v, "an integer")) }

func (r *run) truth(v any) bool {
	switch x := defined(v).(type) {
	case string:
		return x != ""
	case []any, tuple, *dict:
		return r.length(x) > 0
	}
	f, ok := number(v)
	return v != nil && (!ok || f != 0)
}

func (r *run) length(v any) int {
	switch x := v.(type) {
	case []any:
		return len(x)
	case *dict:
		return len(x.values)
	}
	return len(r.items(v))
}

// items returns a fresh list of what a loop over v visits.
func (r *run) items(v any) []any {
	switch x := defined(v).(type) {
	case string:
		r.spend(len(x), itemCost)
		return anys(strings.Split(x, ""))
	case tuple:
		return r.items([]any(x))
	case *dict:
		r.spend(len(x.values), 4*itemCost)
		if x.order == nil {
			return anys(slices.Sorted(maps.Keys(x.values)))
		}
		return anys(x.order)
	}
	list := as[[]any](v, "a list, mapping or string")
	r.spend(len(list), itemCost)
	return each(list, r.adopt)
}

func each[A, B any](list []A, f func(A) B) []B {
	out := make([]B, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}

func anys(list []string) []any { return each(list, func(s string) any { return s }) }

func (r *run) index(v, key any) any {
	v, key = defined(v), defined(key)
	if d, ok := v.(*dict); ok && is[string](key) {
		if found, ok := d.values[r.str(key)]; ok {
			return r.adopt(found)
		}
	}
	if is[int64](key) && (is[[]any](v) || is[tuple](v) || is[string](v)) {
		list, ok := v.([]any)
		if !ok {
			list = r.items(v)
		}
		if i := integer(key); i >= -len(list) && i < len(list) {
			return r.adopt(list[(i+len(list))%len(list)])
		}
	}
	return undefined{name: r.text(key)}
}

// path follows dotted names, of which numbers are positions.
func (r *run) path(v any, dotted string) any {
	for name := range strings.SplitSeq(r.str(dotted), ".") {
		if n, err := strconv.ParseInt(name, 10, 64); err == nil {
			v = r.index(v, n)
		} else {
			v = r.index(v, name)
		}
	}
	return v
}

func (r *run) slice(v, from, to any) any {
	list := r.items(v)
	bound := func(b any, absent int) int {
		if b == nil {
			return absent
		}
		if i := integer(b); i < 0 {
			return max(i+len(list), 0)
		}
		return min(integer(b), len(list))
	}
	start := bound(from, 0)
	list = list[start:max(start, bound(to, len(list)))]
	if is[string](v) {
		return r.join(list, "", r.text)
	}
	return list
}

func (r *run) join(list []any, separator string, show func(any) string) string {
	r.spend(len(list), len(separator))
	return strings.Join(each(list, show), separator)
}

// text is Python's str.
func (r *run) text(v any) string {
	v = defined(v)
	if is[string](v) {
		return r.str(v)
	}
	return r.repr(v)
}

func (r *run) repr(v any) (text string) {
	r.enter()
	switch x := defined(v).(type) {
	case nil:
		text = "None"
	case bool:
		text = capitalize(strconv.FormatBool(x))
	case int64, *big.Int:
		text = fmt.Sprint(x)
	case float64:
		text = pyjson.Float(x)
	case string:
		text = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `\a`, `\x07`, `\b`, `\x08`, `\f`, `\x0c`, `\v`, `\x0b`).Replace(strconv.Quote(x))
		r.spend(16, itemCost)
		if !strings.Contains(x, "'") || strings.Contains(x, `"`) {
			text = "'" + strings.ReplaceAll(text[1:len(text)-1], "'", `\'`) + "'"
		}
	case []any:
		text = "[" + r.join(r.items(x), ", ", r.repr) + "]"
	case tuple:
		text = "(" + r.join(r.items(x), ", ", r.repr)
		if len(x) == 1 {
			text += ","
		}
		text += ")"
	case *dict:
		text = "{" + r.join(r.items(x), ", ", func(k any) string { return r.repr(k) + ": " + r.repr(r.index(x, k)) }) + "}"
	default:
		fail("a value of type %T cannot be printed", x)
	}
	r.spend(len(text), 1)
	r.leave()
	return text
}

// export copies v into plain data, paying for every part however often it is shared.
func (r *run) export(v any) any {
	r.enter()
	defer r.leave()
	switch x := defined(v).(type) {
	case []any, tuple:
		return each(r.items(x), r.export)
	case *dict:
		out := map[string]any{}
		for _, key := range r.items(x) {
			out[r.str(key)] = r.export(r.index(x, key))
		}
		return out
	case string:
		return r.str(x)
	}
	return v
}
