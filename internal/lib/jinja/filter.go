package jinja

import (
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"drover/internal/lib/pyjson"
)

type filter func(c *call, v any) any

func filterNamed(name string) filter {
	switch name {
	case "default", "d":
		return orDefault
	case "lower", "upper", "capitalize", "trim", "replace":
		return func(c *call, v any) any { return c.stringMethod(c.text(v), name) }
	case "string", "safe":
		return func(c *call, v any) any { return c.text(v) }
	case "length", "count":
		return func(c *call, v any) any { return int64(c.length(v)) }
	case "list":
		return func(c *call, v any) any { return c.items(v) }
	case "first":
		return func(c *call, v any) any { return c.index(c.items(v), int64(0)) }
	case "last":
		return func(c *call, v any) any { return c.index(c.items(v), int64(-1)) }
	case "join":
		return func(c *call, v any) any { return c.join(c.items(v), c.text(c.optional("d", "")), c.text) }
	case "items":
		return func(c *call, v any) any { return c.dictMethod(as[*dict](v, "a mapping"), name) }
	case "format":
		return func(c *call, v any) any {
			args := c.args
			c.args = nil
			return c.format(c.text(v), args)
		}
	case "sort":
		return sorted
	case "map":
		return mapped
	case "int":
		return toInteger
	case "tojson":
		return toJSON
	case "json_to_dict":
		return func(c *call, v any) any {
			c.spend(len(c.str(v)), itemCost)
			return c.adopt(must(pyjson.Unmarshal([]byte(c.str(v)))))
		}
	case "urlescape":
		return func(c *call, v any) any {
			return strings.ReplaceAll(strings.ReplaceAll(url.QueryEscape(c.str(v)), "+", "%20"), "%2F", "/")
		}
	case "urlunescape":
		return func(c *call, v any) any { return must(url.PathUnescape(c.str(v))) }
	}
	panic(unsupported("filter", name))
}

func must[T any](v T, err error) T {
	if err != nil {
		fail("%v", err)
	}
	return v
}

func orDefault(c *call, v any) any {
	fallback, orFalse := c.optional("default_value", ""), c.truth(c.optional("boolean", false))
	if !isDefined(v) || orFalse && !c.truth(v) {
		return fallback
	}
	return v
}

func sorted(c *call, v any) any {
	list, reverse := c.items(v), c.truth(c.optional("reverse", false))
	key := func(item any) any {
		if is[string](item) {
			return strings.ToLower(c.str(item))
		}
		return item
	}
	slices.SortStableFunc(list, func(a, b any) int {
		if reverse {
			a, b = b, a
		}
		return c.order(key(a), key(b))
	})
	return list
}

func mapped(c *call, v any) any {
	if len(c.args) == 0 {
		path := c.str(c.required("attribute"))
		return each(c.items(v), func(item any) any { return c.path(item, path) })
	}
	c.enter()
	defer c.leave()
	name := c.str(c.required("filter"))
	f, args := filterNamed(name), c.args
	c.args = nil
	return each(c.items(v), func(item any) any {
		inner := &call{run: c.run, args: args, named: c.newDict()}
		return inner.invoke(name, func(c *call) any { return f(c, item) })
	})
}

func toInteger(c *call, v any) any {
	fallback, text := c.optional("default", int64(0)), strings.TrimSpace(c.text(v))
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	f, ok := number(v)
	if !ok {
		parsed, err := strconv.ParseFloat(text, 64)
		f, ok = parsed, err == nil
	}
	if !ok || math.IsNaN(f) {
		return fallback
	}
	if math.Abs(f) >= math.MaxInt64 {
		fail("the integer is too large")
	}
	return int64(f)
}

// toJSON escapes what is special in HTML, as Jinja2 does.
func toJSON(c *call, v any) any {
	text := string(must(pyjson.Marshal(c.export(v))))
	for _, special := range "<>&'" {
		text = strings.ReplaceAll(text, string(special), `\u00`+strconv.FormatInt(int64(special), 16))
	}
	return c.str(text)
}

func testNamed(name string) func(*call, any) bool {
	if f, ok := map[string]func(any) bool{
		"defined": isDefined, "undefined": is[undefined], "string": is[string], "mapping": is[*dict],
		"boolean": is[bool], "integer": is[int64], "float": is[float64],
		"none":   func(v any) bool { return v == nil },
		"true":   func(v any) bool { return v == true },
		"false":  func(v any) bool { return v == false },
		"number": func(v any) bool { _, ok := number(v); return ok },
		"even":   func(v any) bool { return integer(v)%2 == 0 },
		"odd":    func(v any) bool { return integer(v)%2 != 0 },
	}[name]; ok {
		return func(_ *call, v any) bool { return f(v) }
	}
	if op, ok := map[string]string{"eq": "==", "equalto": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "in": "in"}[name]; ok {
		return func(c *call, v any) bool { return c.holds(op, v, c.required("other")) }
	}
	panic(unsupported("test", name))
}
