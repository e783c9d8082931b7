package yamledit

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"drover/internal/lib/yaml11"
)

// span is where a value stands in the text. Offsets are in bytes, -1 for none.
//
//	key: &anchor value, # comment
//	^head       ^open ^end
//	             ^start
type span struct {
	*yaml11.Node
	parent  *span
	members []*span
	key     string
	// head is the key or dash; in a flow list, the item itself.
	head int
	// open follows the colon or dash, and any anchor.
	open       int
	start, end int
	anchor     int
	// comma is the one that follows a member of a flow collection.
	comma int
	// header is the end of a block scalar's | or > and its indicators.
	header int
	inFlow bool
}

func (s *span) isBlock() bool { return isCollection(s.Node) && s.Style != yaml11.Flow }

func (s *span) last() *span { return s.members[len(s.members)-1] }

// member returns the entry that counts for a key: the last.
func (s *span) member(key string) *span {
	for _, member := range slices.Backward(s.members) {
		if member.key == key {
			return member
		}
	}
	return nil
}

// first returns the first span at or below s that matches.
func (s *span) first(matches func(*span) bool) *span {
	if s == nil || matches(s) {
		return s
	}
	for _, member := range s.members {
		if found := member.first(matches); found != nil {
			return found
		}
	}
	return nil
}

// scanner walks the text alongside its outline, since the parser does not tell where values end.
type scanner struct {
	text string
	pos  int
	// lost is set once the text is not what the outline led to expect.
	lost bool
}

func (s *scanner) document(outline *yaml11.Node) *span {
	for s.skip(); s.peek() == '%'; s.skip() {
		s.pos = nextLine(s.text, s.pos)
	}
	if strings.HasPrefix(s.text[s.pos:], "---") && isSpace(rune(s.text[s.pos+3])) {
		s.pos += 3
		s.skip()
	}
	if outline == nil {
		outline = &yaml11.Node{}
	}
	return s.value(&span{Node: outline, head: s.pos, open: -1})
}

func isSpace(r rune) bool { return unicode.IsSpace(r) }

func (s *scanner) peek() byte {
	if s.pos == len(s.text) {
		return 0
	}
	return s.text[s.pos]
}

func (s *scanner) skipAny(set string) {
	s.pos = len(s.text) - len(strings.TrimLeft(s.text[s.pos:], set))
}

// skip passes over space and comments.
func (s *scanner) skip() {
	for s.skipAny(" \t\r\n"); s.peek() == '#'; s.skipAny(" \t\r\n") {
		s.pos = nextLine(s.text, s.pos)
	}
}

// accept passes over c if it is the next token.
func (s *scanner) accept(c byte) bool {
	before := s.pos
	s.skip()
	if s.peek() == c {
		s.pos++
		return true
	}
	s.pos = before
	return false
}

func (s *scanner) expect(c byte) { s.lost = s.lost || !s.accept(c) }

// word passes over an anchor, alias, tag or block scalar header.
func (s *scanner) word() { s.pos += max(0, strings.IndexAny(s.text[s.pos:], " \t\r\n,]}")) }

func (s *scanner) value(v *span) *span {
	v.comma, v.anchor = -1, -1
	tag := s.properties(v)
	if v.Kind != yaml11.Null || v.Text != "" {
		s.skip()
	}
	v.start = s.pos
	switch {
	case s.lost:
	case isCollection(v.Node):
		s.collection(v)
	case v.Style == yaml11.Literal || v.Style == yaml11.Folded:
		s.blockScalar(v)
	case v.Style == yaml11.Alias:
		s.match("*" + v.Text)
	case v.Style == yaml11.Plain:
		s.match(v.Text)
	default:
		s.quoted()
	}
	v.end = s.pos
	if tag >= 0 && !isCollection(v.Node) {
		v.start = tag // A scalar's tag goes with it.
	}
	return v
}

// properties passes over an anchor and a tag, and returns the offset of the tag.
func (s *scanner) properties(v *span) (tag int) {
	tag = -1
	for {
		before := s.pos
		s.skip()
		start, c := s.pos, s.peek()
		if c != '&' && c != '!' {
			s.pos = before
			return tag
		}
		s.word()
		if s.belongsToKey(v, before, start) {
			s.pos = before
			return tag
		}
		if c == '&' {
			v.anchor = start
		} else {
			tag = start
		}
		if v.open >= 0 && (tag < 0 || isCollection(v.Node)) {
			v.open = s.pos
		}
	}
}

// belongsToKey tells whether the property just read is that of a key which follows.
func (s *scanner) belongsToKey(v *span, before, start int) bool {
	if v.Kind == yaml11.Null && v.Text == "" {
		return strings.Contains(s.text[before:start], "\n")
	}
	rest := strings.TrimSpace(s.text[s.pos:nextLine(s.text, s.pos)])
	return v.Kind == yaml11.Mapping && v.isBlock() && rest != "" && !strings.ContainsAny(rest[:1], "#&!")
}

func (s *scanner) collection(v *span) {
	// The pair in [a: b] is a flow mapping without braces.
	bracketed := !v.isBlock() && (v.Kind == yaml11.Sequence || s.peek() == '{')
	if bracketed {
		s.match(brackets(v.Node)[:1])
	}
	for _, entry := range members(v.Node) {
		s.skip()
		member := &span{Node: entry.Value, parent: v, key: entry.Key, head: s.pos, open: -1, inFlow: !v.isBlock()}
		if v.Kind == yaml11.Mapping {
			s.key(member)
		} else if v.isBlock() {
			s.expect('-')
			member.open = s.pos
		}
		v.members = append(v.members, s.value(member))
		if s.lost {
			return
		}
		if bracketed && s.accept(',') {
			member.comma = s.pos - 1
		}
	}
	if bracketed {
		s.expect(brackets(v.Node)[1])
	}
}

func (s *scanner) key(member *span) {
	if !strings.HasPrefix(member.key, "?") {
		s.accept('?')
	}
	s.properties(&span{Node: &yaml11.Node{Kind: yaml11.String}})
	s.skip()
	switch s.peek() {
	case '"', '\'':
		s.quoted()
	case '*':
		s.match("*" + member.key)
	default:
		s.match(member.key)
	}
	if s.accept(':') {
		member.open = s.pos
	}
}

// match passes over text that has no escapes, however its space was folded.
func (s *scanner) match(text string) {
	for _, want := range text {
		if isSpace(want) {
			continue
		}
		rest := strings.TrimLeftFunc(s.text[s.pos:], isSpace)
		got, size := utf8.DecodeRuneInString(rest)
		if got != want {
			s.lost = true
			return
		}
		s.pos = len(s.text) - len(rest) + size
	}
	// Space other than YAML's own, such as a no-break space, may end the text.
	if tail := text[len(strings.TrimRightFunc(text, isSpace)):]; !strings.Contains(tail, "\n") && strings.HasPrefix(s.text[s.pos:], tail) {
		s.pos += len(tail)
	}
}

func (s *scanner) quoted() {
	quote := s.peek()
	for i := s.pos + 1; i+1 < len(s.text); i++ {
		switch c := s.text[i]; {
		case c == '\\' && quote == '"', c == '\'' && quote == c && s.text[i+1] == c:
			i++
		case c == quote:
			s.pos = i + 1
			return
		}
	}
	s.lost = true
}

func (s *scanner) blockScalar(v *span) {
	s.word()
	v.header = s.pos
	content := strings.TrimRightFunc(v.Text, isSpace)
	// Blank lines at the end are the scalar's as far as its value has them.
	blank := strings.Count(v.Text[len(content):], "\n")
	if content != "" {
		s.pos = nextLine(s.text, s.pos)
		s.match(content)
		blank--
	}
	for range blank {
		s.pos = nextLine(s.text, s.pos)
	}
	s.pos += max(0, strings.IndexAny(s.text[s.pos:], "\r\n"))
}
