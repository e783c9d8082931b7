// Package selector reads and runs the JSONPath filters of a saas target's namespaceSelector.
package selector

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"drover/internal/lib/pyregex"
)

const maxLength = 16 << 10

// Parse reads namespace[*] or namespace[?TERM & TERM ...]. An error gives the column at fault.
func Parse(expr string) (*Selector, error) {
	if len(expr) > maxLength {
		return nil, fmt.Errorf("the selector is longer than %d bytes", maxLength)
	}
	p := &parser{text: expr, rest: expr}
	s := &Selector{}
	if p.take("$") {
		p.need(".")
	}
	p.need("namespace")
	p.take(".")
	p.need("[")
	if !p.take("*") {
		p.need("?")
		s.terms = p.condition()
	}
	p.need("]")
	p.skip()
	if p.rest != "" {
		p.expected("the end")
	}
	if p.err != nil {
		return nil, p.err
	}
	return s, nil
}

// parser keeps its first error and then has nothing left to read.
type parser struct {
	text, rest string
	err        error
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		column := utf8.RuneCountInString(p.text[:len(p.text)-len(p.rest)]) + 1
		p.err = fmt.Errorf("column %d: %s", column, fmt.Sprintf(format, args...))
	}
	p.rest = ""
}

func (p *parser) expected(what string) {
	switch {
	case p.rest == "":
		p.fail("expected %s, found the end", what)
	case p.rest[0] == '|':
		p.fail(`there is no "or": write one selector for each alternative`)
	default:
		p.fail("expected %s, found %.12q", what, p.rest)
	}
}

func (p *parser) skip() { p.rest = strings.TrimLeft(p.rest, " \t\r\n") }

func (p *parser) take(s string) (found bool) {
	p.skip()
	p.rest, found = strings.CutPrefix(p.rest, s)
	return found
}

func (p *parser) need(s string) {
	if !p.take(s) {
		p.expected(strconv.Quote(s))
	}
}

// condition only has to balance parentheses: with "&" alone they change nothing.
func (p *parser) condition() (terms []term) {
	open := 0
	for more := true; more; more = p.take("&") {
		for p.take("(") {
			open++
		}
		terms = append(terms, p.term())
		for open > 0 && p.take(")") {
			open--
		}
	}
	if open > 0 {
		p.expected(`")"`)
	}
	return terms
}

func (p *parser) term() term {
	t := term{path: p.path()}
	for _, op := range []string{"=~", "==", "!=", "<=", ">=", "=", "<", ">"} {
		if p.take(op) {
			t.op = op
			break
		}
	}
	if t.op == "" {
		return t
	}
	p.skip()
	start := p.rest
	t.value = p.value()
	if t.op == "=~" && p.err == nil {
		var err error
		if text, ok := t.value.(string); !ok {
			p.rest = start
			p.expected("a quoted pattern")
		} else if t.pattern, err = pyregex.Compile(text); err != nil {
			p.rest = start
			p.fail("invalid pattern: %v", err)
		}
	}
	return t
}

func (p *parser) path() (path []step) {
	if !p.take("@") {
		path = append(path, p.field())
	}
	for {
		switch {
		case p.take(".[") || p.take("["):
			switch {
			case p.take("*"):
				path = append(path, step{each: true})
			case p.atQuote():
				path = append(path, p.field())
			default:
				p.expected(`"*" or a quoted field name`)
			}
			p.need("]")
		case p.take("."):
			path = append(path, p.field())
		default:
			return path
		}
	}
}

func (p *parser) field() step {
	if p.atQuote() {
		return step{name: p.quoted()}
	}
	return step{name: p.word("a field name")}
}

func (p *parser) value() any {
	if p.atQuote() {
		return p.quoted()
	}
	if digits := regexp.MustCompile(`^-?\d+`).FindString(p.rest); digits != "" {
		n, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			p.fail("the integer is too large")
			return nil
		}
		p.rest = p.rest[len(digits):]
		return n
	}
	word := p.word("a value")
	if lower := strings.ToLower(word); lower == "true" || lower == "false" {
		return lower == "true"
	}
	return word
}

func (p *parser) word(what string) string {
	rest := strings.TrimLeftFunc(p.rest, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-'
	})
	word := p.rest[:len(p.rest)-len(rest)]
	p.rest = rest
	if word == "" {
		p.expected(what)
	}
	return word
}

func (p *parser) atQuote() bool {
	p.skip()
	return p.rest != "" && (p.rest[0] == '"' || p.rest[0] == '\'')
}

// quoted drops a backslash before any character, as jsonpath-ng does: a pattern needs \\d.
func (p *parser) quoted() string {
	var text []byte
	for i := 1; i < len(p.rest); i++ {
		if p.rest[i] == p.rest[0] {
			p.rest = p.rest[i+1:]
			return string(text)
		}
		if p.rest[i] == '\\' && i+1 < len(p.rest) {
			i++
		}
		text = append(text, p.rest[i])
	}
	p.fail("the quote is never closed")
	return ""
}
