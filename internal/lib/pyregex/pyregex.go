// Package pyregex matches regular expressions written in Python's dialect.
package pyregex

import (
	"errors"
	"fmt"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

const (
	maxLength = 4096
	// timeLimit is wall time, so it is generous: a starved process must not fail a sound pattern.
	timeLimit = time.Second
	// A pattern remembers this many answers, for texts up to this many bytes.
	maxAnswers, maxRemembered = 4096, 256
)

// Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	text     string
	literals string
	re       *regexp2.Regexp

	mu      sync.RWMutex
	answers map[string]answer
}

type answer struct {
	found bool
	err   error
}

// Compile reads text as Python's re module does, but refuses POSIX classes, which that misreads.
// Its errors give the cause without repeating the text.
func Compile(text string) (*Pattern, error) {
	if len(text) > maxLength {
		return nil, fmt.Errorf("longer than %d characters", maxLength)
	}
	if !utf8.ValidString(text) {
		return nil, errors.New("not UTF-8")
	}
	translated, err := translate(text)
	if err != nil {
		return nil, err
	}
	re, err := regexp2.Compile(string(translated.out))
	if err != nil {
		return nil, fmt.Errorf("not supported: %w", err)
	}
	re.MatchTimeout = timeLimit
	var literals []rune
	for _, s := range translated.spelt {
		literals = append(literals, s.char)
	}
	return &Pattern{text: text, literals: string(literals), re: re, answers: map[string]answer{}}, nil
}

// String returns the text as it was written.
func (p *Pattern) String() string { return p.text }

// Literals returns the characters that the pattern, or one of its alternatives, cannot match without.
// Those in a class, an optional part or a negative lookaround are left out.
func (p *Pattern) Literals() string { return p.literals }

// Search reports whether the pattern matches anywhere in s. It fails if that
// takes too long; the failure is remembered too, so that it is paid for once.
func (p *Pattern) Search(s string) (bool, error) {
	p.mu.RLock()
	a, known := p.answers[s]
	p.mu.RUnlock()
	if known {
		return a.found, a.err
	}
	a.found, a.err = p.re.MatchString(s)
	if a.err != nil {
		a.err = fmt.Errorf("pattern %q takes too long to match; simplify its repeats", p.text)
	}
	if len(s) <= maxRemembered {
		p.remember(s, a)
	}
	return a.found, a.err
}

func (p *Pattern) remember(s string, a answer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.answers) >= maxAnswers {
		clear(p.answers)
	}
	p.answers[s] = a
}
