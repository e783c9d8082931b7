// Package tomlshape refuses TOML that would cost the parser far more than its size.
// The parser keeps the whole name of every key, and recurses into every bracket.
package tomlshape

import (
	"bytes"
	"fmt"
	"regexp"
)

const (
	maxDepth = 32
	// maxName bounds the bytes of a key together with the names of the tables around it.
	maxName = 1024
	// maxParts bounds the keys, the parts of dotted keys, and the lists and inline tables.
	maxParts = 100_000
)

// token is a string of one of the four kinds, a comment, a bare word, or a mark.
// A string that is never closed runs to the end, so that nothing is scanned twice.
var token = regexp.MustCompile(`"""(?s:\\.|[^\\])*?(?:"{3,5}|\\?\z)|'''(?s:.)*?(?:'{3,5}|\z)|"(?:\\.|[^"\\\n])*"?|'[^'\n]*'?|#[^\n]*|[^\s"'#.=,\[\]{}]+|[\n=,\[\]{}]`)

// Check returns the first limit that the text passes, and on which line. It leaves syntax to the parser, and quotes nothing.
func Check(text []byte) (line int, err error) {
	s := scanner{inKey: true}
	for end := 0; ; {
		found := token.FindIndex(text[end:])
		if found == nil {
			return 0, nil
		}
		start := end + found[0]
		end += found[1]
		s.read(text[start:end])
		if err := s.excess(); err != nil {
			return 1 + bytes.Count(text[:start], []byte("\n")), err
		}
	}
}

// path is the size of the way from the top of the document to a value.
type path struct{ depth, bytes int }

// bracket is an open list or inline table.
type bracket struct {
	path    path
	isTable bool
}

type scanner struct {
	// table is the path of the last [header].
	table, current  path
	open            []bracket
	inKey, inHeader bool
	parts           int
}

func (s *scanner) read(token []byte) {
	switch token[0] {
	case '#':
	case '\n':
		if len(s.open) == 0 {
			s.current, s.inKey, s.inHeader = s.table, true, false
		}
	case '=':
		s.inKey = false
	case ',':
		if len(s.open) > 0 {
			inner := s.open[len(s.open)-1]
			s.current, s.inKey = inner.path, inner.isTable
		}
	case '[', '{':
		s.enter(token[0] == '{')
	case ']', '}':
		s.leave()
	default:
		if s.inKey {
			s.current = path{s.current.depth + 1, s.current.bytes + len(token)}
			s.parts++
		}
	}
}

func (s *scanner) enter(isTable bool) {
	if s.inKey && len(s.open) == 0 {
		s.current, s.inHeader = path{}, true
		return
	}
	if !isTable {
		s.current.depth++
	}
	s.open = append(s.open, bracket{s.current, isTable})
	s.inKey = isTable
	s.parts++
}

func (s *scanner) leave() {
	switch {
	case s.inHeader:
		s.table = s.current
	case len(s.open) > 0:
		s.open = s.open[:len(s.open)-1]
		s.inKey = false
	}
}

func (s *scanner) excess() error {
	switch {
	case s.current.depth > maxDepth:
		return fmt.Errorf("keys and lists are nested more than %d deep", maxDepth)
	case s.current.bytes > maxName:
		return fmt.Errorf("a key with the names of its tables is longer than %d bytes", maxName)
	case s.parts > maxParts:
		return fmt.Errorf("there are more than %d keys, tables and lists", maxParts)
	}
	return nil
}
