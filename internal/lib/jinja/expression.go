package jinja

import (
	"slices"
	"strings"
)

// expr may give an undefined, which fails once it is used.
type expr func(*run) any

func constant(v any) expr { return func(r *run) any { r.spend(1, itemCost); return v } }

// node makes e pay for its step and depth, and report its own line.
func (p *parser) node(e expr) expr {
	line := p.line
	return func(r *run) any {
		r.line = line
		r.enter()
		r.spend(1, itemCost)
		v := e(r)
		r.leave()
		return v
	}
}

func (p *parser) expression() expr {
	p.enter()
	defer p.leave()
	then := p.logic("or")
	if !p.take("if") {
		return then
	}
	condition, otherwise := p.logic("or"), constant(undefined{blank: true})
	if p.take("else") {
		otherwise = p.expression()
	}
	return p.node(func(r *run) any {
		if r.truth(condition(r)) {
			return then(r)
		}
		return otherwise(r)
	})
}

func (p *parser) logic(op string) expr {
	operand := p.comparison
	if op == "or" {
		operand = func() expr { return p.logic("and") }
	}
	e := operand()
	for p.take(op) {
		left, right := e, operand()
		e = p.node(func(r *run) any {
			if v := left(r); r.truth(v) == (op == "or") {
				return v
			}
			return right(r)
		})
	}
	return e
}

func (p *parser) comparison() expr {
	p.enter()
	defer p.leave()
	if p.take("not") {
		e := p.comparison()
		return p.node(func(r *run) any { return !r.truth(e(r)) })
	}
	first := p.binary(0)
	var ops []string
	var operands []expr
	for slices.Contains([]string{"==", "!=", "<", "<=", ">", ">=", "in", "not"}, p.peek()) {
		op := p.advance(len(p.peek()))
		if op == "not" {
			p.need("in")
		}
		ops, operands = append(ops, op), append(operands, p.binary(0))
	}
	if ops == nil {
		return first
	}
	return p.node(func(r *run) any {
		left := first(r)
		for i, op := range ops {
			right := operands[i](r)
			if !r.holds(op, left, right) {
				return false
			}
			left = right
		}
		return true
	})
}

func (p *parser) binary(level int) expr {
	levels := [...][]string{{"+", "-"}, {"~"}, {"*", "/", "//", "%"}, {"**"}}
	if level == len(levels) {
		return p.filters(p.unary())
	}
	e := p.binary(level + 1)
	for slices.Contains(levels[level], p.peek()) {
		op := p.advance(len(p.peek()))
		left, right := e, p.binary(level+1)
		e = p.node(func(r *run) any { return r.operate(op, defined(left(r)), defined(right(r))) })
	}
	return e
}

func (p *parser) unary() expr {
	p.enter()
	defer p.leave()
	if p.take("-") {
		e := p.unary()
		return p.node(func(r *run) any { return arithmetic("*", int64(-1), defined(e(r))) })
	}
	e := p.node(p.primary())
	for {
		switch base := e; {
		case p.take("."):
			e = p.attribute(base)
		case p.take("["):
			e = p.subscript(base)
		case p.peek() == "(":
			args := p.arguments()
			e = func(r *run) any {
				f, ok := defined(base(r)).(function)
				if !ok {
					fail("only a function or macro can be called")
				}
				return args(r).invoke("the call", f)
			}
		default:
			return e
		}
		e = p.node(e)
	}
}

func (p *parser) attribute(base expr) expr {
	name := p.name()
	if p.peek() == "(" {
		args := p.arguments()
		return func(r *run) any {
			f := method(defined(base(r)), name)
			return args(r).invoke(name, f)
		}
	}
	return func(r *run) any { return r.path(base(r), name) }
}

func (p *parser) subscript(base expr) expr {
	var parts []expr
	p.brackets++
	for more := true; more; more = len(parts) < 2 && p.take(":") {
		if next := p.peek(); next == ":" || next == "]" {
			parts = append(parts, constant(nil))
		} else {
			parts = append(parts, p.expression())
		}
	}
	p.need("]")
	p.brackets--
	if len(parts) == 1 {
		return func(r *run) any { return r.index(base(r), parts[0](r)) }
	}
	return func(r *run) any { return r.slice(base(r), parts[0](r), parts[1](r)) }
}

// sequence reads items up to closer, and says whether it met a comma.
func (p *parser) sequence(closer string, item func()) (comma bool) {
	p.brackets++
	for p.peek() != closer {
		item()
		if !p.take(",") {
			break
		}
		comma = true
	}
	p.need(closer)
	p.brackets--
	return comma
}

func evaluate(r *run, list []expr) []any {
	values := make([]any, len(list))
	for i, e := range list {
		values[i] = e(r)
	}
	return values
}

func (p *parser) primary() expr {
	var list []expr
	item := func() { list = append(list, p.expression()) }
	switch token := p.peek(); {
	case token == "":
		p.expected("an expression")
	case token == `"` || token == "'":
		return constant(p.quoted())
	case strings.Contains(digits, token[:1]):
		return constant(p.number())
	case p.take("true") || p.take("True") || p.take("false") || p.take("False"):
		return constant(strings.EqualFold(token, "true"))
	case p.take("none") || p.take("None"):
		return constant(nil)
	case p.take("("):
		if !p.sequence(")", item) && len(list) == 1 {
			return list[0]
		}
		return func(r *run) any { return tuple(evaluate(r, list)) }
	case p.take("["):
		p.sequence("]", item)
		return func(r *run) any { return evaluate(r, list) }
	case p.take("{"):
		p.sequence("}", func() { item(); p.need(":"); item() })
		return func(r *run) any {
			d := r.newDict()
			for pair := range slices.Chunk(evaluate(r, list), 2) {
				d.set(r.str(pair[0]), pair[1])
			}
			return d
		}
	}
	name := p.name()
	if p.peek() == "(" && slices.Contains([]string{"vault", "github", "query", "s3", "s3_ls", "url"}, name) {
		fail("the function %q is refused: a template cannot reach other systems", name)
	}
	return func(r *run) any { return r.lookup(name) }
}

// arguments reads a list in parentheses, if there is one.
func (p *parser) arguments() func(*run) *call {
	var names []string
	var list []expr
	if p.take("(") {
		p.sequence(")", func() {
			start := *p
			name := p.advance(len(p.peek()))
			if !p.take("=") {
				*p, name = start, ""
			}
			names, list = append(names, name), append(list, p.expression())
		})
	}
	return func(r *run) *call {
		c := &call{run: r, named: r.newDict()}
		for i, v := range evaluate(r, list) {
			r.spend(len(names[i]), 1)
			if names[i] == "" {
				c.args = append(c.args, v)
			} else {
				c.named.set(names[i], v)
			}
		}
		return c
	}
}

func (p *parser) filters(e expr) expr {
	for {
		switch base := e; {
		case p.take("|"):
			name := p.name()
			f, args := filterNamed(name), p.arguments()
			e = p.node(func(r *run) any {
				v := base(r)
				return args(r).invoke(name, func(c *call) any { return f(c, v) })
			})
		case p.take("is"):
			e = p.node(p.test(base))
		default:
			return e
		}
	}
}

func (p *parser) test(base expr) expr {
	negated, name := p.take("not"), p.name()
	f := testNamed(name)
	args := p.arguments()
	return func(r *run) any {
		v := base(r)
		return args(r).invoke(name, func(c *call) any { return f(c, v) != negated })
	}
}
