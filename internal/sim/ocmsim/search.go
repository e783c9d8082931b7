package ocmsim

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// maxNesting bounds parentheses, and with them the parser's recursion.
const maxNesting = 32

// row is an item that can be searched and ordered.
type row interface {
	field(name string) string
}

// expr is a parsed search: "and" or "or" over parts, or a comparison. The nil expr matches everything.
type expr struct {
	op     string
	parts  []*expr
	field  string
	values []string // sorted
}

func (e *expr) matches(r row) bool {
	switch {
	case e == nil:
		return true
	case e.op == "and":
		return !slices.ContainsFunc(e.parts, func(p *expr) bool { return !p.matches(r) })
	case e.op == "or":
		return slices.ContainsFunc(e.parts, func(p *expr) bool { return p.matches(r) })
	}
	have, want := r.field(e.field), e.values[0]
	switch e.op {
	case "like":
		return wildcard(want, have, '%', '_')
	case "!=":
		return have != want
	case ">=":
		return have >= want
	case "<=":
		return have <= want
	}
	_, found := slices.BinarySearch(e.values, have)
	return found
}

// pinned returns the values that a field must be among for the search to match, or nil if it may be anything.
func (e *expr) pinned(field string) []string {
	switch {
	case e == nil:
	case e.op == "and":
		for _, p := range e.parts {
			if values := p.pinned(field); values != nil {
				return values
			}
		}
	case e.field == field && (e.op == "=" || e.op == "in"):
		return e.values
	}
	return nil
}

// wildcard matches text against a pattern in which many stands for any run and one for any character.
func wildcard(pattern, text string, many, one rune) bool {
	p, t := []rune(pattern), []rune(text)
	i, j, star, resume := 0, 0, -1, 0
	for j < len(t) {
		switch {
		case i < len(p) && p[i] == many:
			star, resume = i, j
			i++
		case i < len(p) && (p[i] == one || p[i] == t[j]):
			i, j = i+1, j+1
		case star >= 0:
			resume++
			i, j = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(string(p[i:]), string(many)) == ""
}

type searchParser struct {
	rest   string
	fields []string
	depth  int
}

// parseSearch reads a search over the given fields, or over any if they are nil.
func parseSearch(text string, fields []string) (*expr, error) {
	p := &searchParser{rest: strings.TrimSpace(text), fields: fields}
	if p.rest == "" {
		return nil, nil
	}
	e, err := p.or()
	if err == nil && p.rest != "" {
		return nil, p.expected("and, or, or the end")
	}
	return e, err
}

func (p *searchParser) expected(what string) error {
	return fmt.Errorf("expected %s at %.30q", what, p.rest)
}

func (p *searchParser) skip(n int) { p.rest = strings.TrimLeft(p.rest[n:], " \t\r\n") }

// word returns the name or keyword that comes next.
func (p *searchParser) word() string {
	end := strings.IndexFunc(p.rest, func(r rune) bool {
		return r != '_' && r != '.' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
	if end < 0 {
		return p.rest
	}
	return p.rest[:end]
}

// take consumes a keyword, in either case, or a symbol.
func (p *searchParser) take(token string) bool {
	found := strings.HasPrefix(p.rest, token)
	if token[0] >= 'a' {
		found = strings.EqualFold(p.word(), token)
	}
	if found {
		p.skip(len(token))
	}
	return found
}

func (p *searchParser) or() (*expr, error)  { return p.chain("or", p.and) }
func (p *searchParser) and() (*expr, error) { return p.chain("and", p.term) }

func (p *searchParser) chain(op string, part func() (*expr, error)) (*expr, error) {
	e := &expr{op: op}
	for more := true; more; more = p.take(op) {
		next, err := part()
		if err != nil {
			return nil, err
		}
		e.parts = append(e.parts, next)
	}
	if len(e.parts) == 1 {
		return e.parts[0], nil
	}
	return e, nil
}

func (p *searchParser) term() (*expr, error) {
	if !p.take("(") {
		return p.comparison()
	}
	p.depth++
	if p.depth > maxNesting {
		return nil, errors.New("parentheses are nested too deeply")
	}
	e, err := p.or()
	if err == nil && !p.take(")") {
		return nil, p.expected(")")
	}
	p.depth--
	return e, err
}

func (p *searchParser) comparison() (*expr, error) {
	e := &expr{field: p.word()}
	if e.field == "" {
		return nil, p.expected("a field")
	}
	if p.fields != nil && !slices.Contains(p.fields, e.field) {
		return nil, fmt.Errorf("field %q cannot be searched here (known: %s)", e.field, strings.Join(p.fields, ", "))
	}
	p.skip(len(e.field))
	ops := []string{"=", "!=", ">=", "<=", "like", "in"}
	i := slices.IndexFunc(ops, p.take)
	if i < 0 {
		return nil, p.expected("one of " + strings.Join(ops, ", "))
	}
	e.op = ops[i]
	list := e.op == "in"
	if list && !p.take("(") {
		return nil, p.expected("(")
	}
	for more := true; more; more = list && p.take(",") {
		value, err := p.value(e.field)
		if err != nil {
			return nil, err
		}
		e.values = append(e.values, value)
	}
	if list && !p.take(")") {
		return nil, p.expected(")")
	}
	slices.Sort(e.values)
	e.values = slices.Compact(e.values)
	return e, nil
}

func (p *searchParser) value(field string) (string, error) {
	text, err := p.literal()
	if err != nil || !strings.HasSuffix(field, "_at") && !strings.HasSuffix(field, "timestamp") {
		return text, err
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return "", fmt.Errorf("%q is not an RFC 3339 time with a zone", text)
	}
	return stamp(t), nil
}

func (p *searchParser) literal() (string, error) {
	if !strings.HasPrefix(p.rest, "'") {
		for _, word := range []string{"true", "false"} {
			if p.take(word) {
				return word, nil
			}
		}
		return "", p.expected("a quoted value")
	}
	for i := 1; i < len(p.rest); i++ {
		if strings.HasPrefix(p.rest[i:], "''") {
			i++
		} else if p.rest[i] == '\'' {
			text := strings.ReplaceAll(p.rest[1:i], "''", "'")
			p.skip(i + 1)
			return text, nil
		}
	}
	return "", p.expected("a closing quote")
}
