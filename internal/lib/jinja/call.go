package jinja

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type function func(*call) any

// call holds the arguments that a function has not read yet.
type call struct {
	*run
	args  []any
	named *dict
}

// invoke refuses unread arguments, so that an unsupported option is never ignored.
func (c *call) invoke(name string, f function) any {
	v := f(c)
	for _, key := range c.named.order {
		if _, unread := c.named.values[key]; unread {
			fail("%s does not support the argument %q", name, key)
		}
	}
	if len(c.args) > 0 {
		fail("%s has more arguments than are supported", name)
	}
	return v
}

func (c *call) next(name string) (v any, given bool) {
	if len(c.args) > 0 {
		v, c.args = c.args[0], c.args[1:]
		return v, true
	}
	v, given = c.named.values[name]
	delete(c.named.values, name)
	return v, given
}

func (c *call) optional(name string, absent any) any {
	if v, given := c.next(name); given {
		return v
	}
	return absent
}

func (c *call) required(name string) any { return defined(c.optional(name, undefined{name: name})) }

func global(name string) any {
	switch name {
	case "range":
		return function(numberRange)
	case "dict", "namespace":
		return function(func(c *call) any {
			d := c.named
			c.named, d.writable = c.newDict(), name == "namespace"
			return d
		})
	}
	return undefined{name: name}
}

func numberRange(c *call) any {
	var start int64
	stop := as[int64](c.required("stop"), "an integer")
	if second, given := c.next("stop"); given {
		start, stop = stop, as[int64](second, "an integer")
	}
	step := as[int64](c.optional("step", int64(1)), "an integer")
	count := -integer(arithmetic("//", arithmetic("-", start, stop), step))
	c.spend(count, itemCost)
	list := make([]any, max(count, 0))
	for i := range list {
		list[i] = start + int64(i)*step
	}
	return list
}

func method(v any, name string) function {
	return func(c *call) any {
		switch x := v.(type) {
		case string:
			return c.stringMethod(c.str(x), name)
		case *dict:
			return c.dictMethod(x, name)
		}
		panic(unsupported("method", name))
	}
}

func unsupported(kind, name string) string { return "the " + kind + ` "` + name + `" is not supported` }

func (c *call) dictMethod(d *dict, name string) any {
	switch name {
	case "get":
		v, absent := c.index(d, c.required("key")), c.optional("default", nil)
		if isDefined(v) {
			return v
		}
		return absent
	case "keys":
		return c.items(d)
	case "values":
		return each(c.items(d), func(key any) any { return c.index(d, key) })
	case "items":
		return each(c.items(d), func(key any) any { return tuple{key, c.index(d, key)} })
	}
	panic(unsupported("method", name))
}

func capitalize(s string) string {
	_, n := utf8.DecodeRuneInString(s)
	return strings.ToUpper(s[:n]) + strings.ToLower(s[n:])
}

func (c *call) stringMethod(s, name string) any {
	switch name {
	case "lower":
		return strings.ToLower(s)
	case "upper":
		return strings.ToUpper(s)
	case "capitalize":
		return capitalize(s)
	case "strip", "trim", "lstrip", "rstrip":
		return c.strip(s, name)
	case "startswith":
		return strings.HasPrefix(s, c.str(c.required("prefix")))
	case "endswith":
		return strings.HasSuffix(s, c.str(c.required("suffix")))
	case "join":
		return c.join(c.items(c.required("iterable")), s, c.str)
	case "replace":
		old, with := c.text(c.required("old")), c.text(c.required("new"))
		c.spend(strings.Count(s, old), len(with))
		return strings.Replace(s, old, with, integer(c.optional("count", int64(-1))))
	case "split":
		c.spend(len(s), itemCost)
		separator := c.optional("sep", nil)
		if separator == nil {
			return anys(strings.Fields(s))
		}
		if c.str(separator) == "" {
			fail("split has an empty separator")
		}
		limit := integer(c.optional("maxsplit", int64(-1)))
		if limit >= 0 {
			limit++
		}
		return anys(strings.SplitN(s, c.str(separator), limit))
	}
	panic(unsupported("method", name))
}

func (c *call) strip(s, name string) string {
	cut := unicode.IsSpace
	if v := c.optional("chars", nil); v != nil {
		chars := c.str(v)
		c.spend(len(s), len(chars))
		cut = func(r rune) bool { return strings.ContainsRune(chars, r) }
	}
	if name != "rstrip" {
		s = strings.TrimLeftFunc(s, cut)
	}
	if name != "lstrip" {
		s = strings.TrimRightFunc(s, cut)
	}
	return s
}
