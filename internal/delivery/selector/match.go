package selector

import (
	"cmp"
	"fmt"
	"math/big"
	"strings"

	"drover/internal/lib/pyregex"
)

// Selector is a parsed expression. It is safe for concurrent use.
type Selector struct{ terms []term }

type term struct {
	path    []step
	op      string // empty: the field only has to exist
	value   any    // string, bool or int64
	pattern *pyregex.Pattern
}

// step is a field, or each item of a list.
type step struct {
	name string
	each bool
}

// Match reports whether the namespace is selected; a null field counts as missing.
// It fails if a pattern takes too long or two values cannot be put in order.
func (s *Selector) Match(namespace map[string]any) (bool, error) {
	for _, t := range s.terms {
		if ok, err := t.holds(namespace, t.path); !ok {
			return false, err
		}
	}
	return true, nil
}

func (t term) holds(v any, path []step) (bool, error) {
	switch {
	case v == nil:
		return false, nil
	case len(path) == 0:
		return t.test(v)
	case !path[0].each:
		fields, _ := v.(map[string]any)
		return t.holds(fields[path[0].name], path[1:])
	}
	items, ok := v.([]any)
	if !ok {
		items = []any{v}
	}
	for _, item := range items {
		if ok, err := t.holds(item, path[1:]); ok || err != nil {
			return ok, err
		}
	}
	return false, nil
}

func (t term) test(v any) (bool, error) {
	text, isText := v.(string)
	if t.op == "" || t.pattern != nil && !isText {
		return t.op == "", nil
	}
	if t.pattern != nil {
		return t.pattern.Search(text)
	}
	if _, ok := t.value.(int64); ok && isText {
		v, ok = new(big.Int).SetString(strings.TrimSpace(text), 10)
		if !ok {
			return false, nil
		}
	}
	order, ok := compare(v, t.value)
	switch {
	case t.op == "=" || t.op == "==":
		return ok && order == 0, nil
	case t.op == "!=":
		return !ok || order != 0, nil
	case !ok:
		return false, fmt.Errorf("%s %#v meets a field of another type", t.op, t.value)
	}
	return strings.Contains(t.op, [...]string{"<", "=", ">"}[order+1]), nil
}

func compare(a, b any) (order int, ok bool) {
	if x, ok := a.(string); ok {
		y, ok := b.(string)
		return cmp.Compare(x, y), ok
	}
	x, y := integer(a), integer(b)
	if x == nil || y == nil {
		return 0, false
	}
	return x.Cmp(y), true
}

// integer is Python's int of a number or a boolean, else nil.
func integer(v any) *big.Int {
	switch x := v.(type) {
	case *big.Int:
		return x
	case int64:
		return big.NewInt(x)
	case float64:
		n, _ := new(big.Int).SetString(strings.Split(fmt.Sprintf("%.17f", x), ".")[0], 10)
		return n
	case bool:
		if x {
			return big.NewInt(1)
		}
		return new(big.Int)
	}
	return nil
}
