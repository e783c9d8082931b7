package jinja

import (
	"strconv"
	"strings"
	"unicode"
)

const digits = "0123456789"

// parser reads straight from the text, and turns it into closures.
type parser struct {
	place
	rest        string
	open, close string // the extra braces, if any
	brackets    int    // inside brackets, "}}" ends no tag
}

func (p *parser) advance(n int) string {
	text := p.rest[:n]
	p.line += strings.Count(text, "\n")
	p.rest = p.rest[n:]
	return text
}

// marker returns where the next tag starts, or -1.
func (p *parser) marker() int {
	start := p.open + "{"
	for i := 0; i+len(start) < len(p.rest); i++ {
		if strings.HasPrefix(p.rest[i:], start) && strings.IndexByte("{%#", p.rest[i+len(start)]) >= 0 {
			return i
		}
	}
	return -1
}

func (p *parser) skip() {
	p.advance(len(p.rest) - len(strings.TrimLeftFunc(p.rest, unicode.IsSpace)))
}

func wordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// peek returns the next word or operator; it is empty at the end of a tag.
func (p *parser) peek() string {
	p.skip()
	tail := strings.TrimPrefix(strings.TrimPrefix(p.rest, "-"), "+")
	if p.rest == "" || p.brackets == 0 && (strings.HasPrefix(tail, "}}") || strings.HasPrefix(tail, "%}")) {
		return ""
	}
	if n := len(p.rest) - len(strings.TrimLeftFunc(p.rest, wordRune)); n > 0 {
		return p.rest[:n]
	}
	switch two := p.rest[:min(2, len(p.rest))]; two {
	case "==", "!=", "<=", ">=", "//", "**":
		return two
	}
	return p.rest[:1]
}

func (p *parser) take(token string) bool {
	if p.peek() != token {
		return false
	}
	p.advance(len(token))
	return true
}

func (p *parser) need(token string) {
	if !p.take(token) {
		p.expected(strconv.Quote(token))
	}
}

func (p *parser) expected(what string) {
	if p.rest == "" {
		fail("expected %s, found the end of the template", what)
	}
	fail("expected %s, found %.12q", what, p.rest)
}

func (p *parser) name() string {
	word := p.peek()
	if word == "" || !wordRune([]rune(word)[0]) {
		p.expected("a name")
	}
	return p.advance(len(word))
}

// end reads the close of a tag, whose first character is kind.
func (p *parser) end(kind string) {
	p.skip()
	closer := kind + "}" + p.close
	for _, sign := range []string{"", "+", "-"} {
		if strings.HasPrefix(p.rest, sign+closer) {
			p.advance(len(sign + closer))
			if sign == "-" {
				p.skip()
			}
			return
		}
	}
	p.expected(strconv.Quote(closer))
}

func (p *parser) quoted() string {
	quote := p.advance(1)[0]
	var text []rune
	for p.rest != "" && p.rest[0] != quote {
		r, _, tail, err := strconv.UnquoteChar(p.rest, quote)
		if err != nil { // Python keeps an unknown escape as written.
			r, tail = '\\', p.rest[1:]
			if tail != "" && (tail[0] == '"' || tail[0] == '\'') {
				r, tail = rune(tail[0]), tail[1:]
			}
		}
		text = append(text, r)
		p.advance(len(p.rest) - len(tail))
	}
	if p.rest == "" {
		fail("a string is never closed")
	}
	p.advance(1)
	return string(text)
}

func (p *parser) number() any {
	text := p.name()
	if len(p.rest) > 1 && p.rest[0] == '.' && strings.Contains(digits, p.rest[1:2]) {
		text += p.advance(1) + p.name()
	}
	if n, err := strconv.ParseInt(text, 0, 64); err == nil && (n == 0 || text[0] != '0' || text[1] > '9') {
		return n
	}
	if strings.HasSuffix(text, "e") && p.rest != "" && (p.rest[0] == '-' || p.rest[0] == '+') {
		text += p.advance(1) + p.name()
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || !strings.ContainsAny(text, ".eE") {
		fail("the number %.30s is invalid or too large", text)
	}
	return f
}
