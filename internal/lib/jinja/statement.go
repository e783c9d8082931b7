package jinja

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

type statement func(*run)

// block reads statements up to one of the named tags, and says which it met.
func (p *parser) block(ends ...string) (statement, string) {
	p.enter()
	defer p.leave()
	var list []statement
	all := func(r *run) {
		r.enter()
		for _, s := range list {
			s(r)
		}
		r.leave()
	}
	for at := p.marker(); at >= 0; at = p.marker() {
		text := p.advance(at)
		kind := p.advance(len(p.open) + 2)[len(p.open)+1]
		if strings.HasPrefix(p.rest, "-") {
			text = strings.TrimRightFunc(text, unicode.IsSpace)
		}
		if strings.HasPrefix(p.rest, "-") || strings.HasPrefix(p.rest, "+") {
			p.advance(1)
		}
		list = append(list, literal(text))
		switch kind {
		case '#':
			p.comment()
		case '{':
			e := p.expression()
			p.end("}")
			list = append(list, func(r *run) { r.write(r.text(e(r))) })
		default:
			tag := p.name()
			if slices.Contains(ends, tag) {
				return all, tag
			}
			list = append(list, p.statement(tag))
		}
	}
	if len(ends) > 0 {
		fail("the template ends before %q", ends[len(ends)-1])
	}
	list = append(list, literal(p.rest))
	return all, ""
}

func literal(text string) statement { return func(r *run) { r.write(text) } }

func (p *parser) comment() {
	at := strings.Index(p.rest, "#}"+p.close)
	if at < 0 {
		fail("a comment is never closed")
	}
	if at > 0 && p.rest[at-1] == '-' {
		at--
	}
	p.advance(at)
	p.end("#")
}

// body reads from the close of one tag through the tag named end.
func (p *parser) body(end string) statement {
	p.end("%")
	s, _ := p.block(end)
	p.end("%")
	return s
}

func (p *parser) statement(tag string) statement {
	switch tag {
	case "if":
		return p.branch()
	case "for":
		return p.loop()
	case "set":
		return p.set()
	case "macro":
		return p.macro()
	case "raw":
		p.end("%")
		at := regexp.MustCompile(regexp.QuoteMeta(p.open+"{%") + `([-+]?)\s*endraw`).FindStringSubmatchIndex(p.rest)
		if at == nil {
			fail(`the template ends before "endraw"`)
		}
		text := p.rest[:at[0]]
		if p.rest[at[2]] == '-' {
			text = strings.TrimRightFunc(text, unicode.IsSpace)
		}
		p.advance(at[1])
		p.end("%")
		return literal(text)
	case "include", "import", "from", "extends":
		fail("%q is refused: a template cannot read other files", tag)
	}
	panic("the tag \"" + tag + "\" is out of place or not supported")
}

func (p *parser) branch() statement {
	p.enter()
	defer p.leave()
	condition := p.expression()
	p.end("%")
	then, tag := p.block("elif", "else", "endif")
	otherwise := p.alternative(tag)
	return func(r *run) {
		if r.truth(condition(r)) {
			then(r)
		} else {
			otherwise(r)
		}
	}
}

func (p *parser) alternative(tag string) statement {
	switch tag {
	case "elif":
		return p.branch()
	case "else":
		return p.body("endif")
	}
	p.end("%")
	return literal("")
}

// targets reads the names that a for or a set assigns to.
func (p *parser) targets() func(*run, any) {
	names := []string{p.name()}
	if p.take(".") {
		field := p.name()
		return func(r *run, v any) {
			d, ok := r.lookup(names[0]).(*dict)
			if !ok || !d.writable {
				fail("%q is not a namespace()", names[0])
			}
			d.set(field, v)
		}
	}
	for p.take(",") {
		names = append(names, p.name())
	}
	return func(r *run, v any) {
		values := []any{v}
		if len(names) > 1 {
			values = r.items(v)
		}
		if len(values) != len(names) {
			fail("cannot unpack %d values into %d names", len(values), len(names))
		}
		for i, name := range names {
			r.spend(len(name)+itemCost, 1)
			r.scope.vars[name] = values[i]
		}
	}
}

func (p *parser) set() statement {
	assign := p.targets()
	if p.take("=") {
		e := p.expression()
		p.end("%")
		return func(r *run) { assign(r, e(r)) }
	}
	body := p.body("endset")
	return func(r *run) { assign(r, r.capture(func(r *run) { r.within(r.scope, body) })) }
}

func (p *parser) loop() statement {
	assign := p.targets()
	p.need("in")
	source, keep, empty := p.logic("or"), constant(true), literal("")
	if p.take("if") {
		keep = p.expression()
	}
	p.end("%")
	body, tag := p.block("else", "endfor")
	if tag == "else" {
		empty = p.body("endfor")
	} else {
		p.end("%")
	}
	return func(r *run) {
		items := slices.DeleteFunc(r.items(source(r)), func(item any) (drop bool) {
			r.within(r.scope, func(r *run) { assign(r, item); drop = !r.truth(keep(r)) })
			return drop
		})
		n := len(items)
		for i, item := range items {
			r.within(r.scope, func(r *run) {
				r.spend(8, itemCost)
				r.scope.vars["loop"] = map[string]any{"index": i + 1, "index0": i, "first": i == 0,
					"last": i == n-1, "length": n, "revindex": n - i, "revindex0": n - i - 1}
				assign(r, item)
				body(r)
			})
		}
		if n == 0 {
			r.within(r.scope, empty)
		}
	}
}

func (p *parser) macro() statement {
	name := p.name()
	var params []string
	var defaults []expr
	p.need("(")
	p.sequence(")", func() {
		param := p.name()
		value := constant(undefined{name: param})
		if p.take("=") {
			value = p.expression()
		}
		params, defaults = append(params, param), append(defaults, value)
	})
	body := p.body("endmacro")
	return func(r *run) {
		home := r.scope
		r.spend(len(name)+4*itemCost, 1)
		home.vars[name] = function(func(c *call) (text any) {
			c.within(home, func(r *run) {
				for i, param := range params {
					r.spend(len(param)+itemCost, 1)
					v, given := c.next(param)
					if !given {
						v = defaults[i](r)
					}
					r.scope.vars[param] = v
				}
				text = r.capture(body)
			})
			return text
		})
	}
}
