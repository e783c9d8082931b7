// Package problem describes mistakes in what users wrote, and where they are.
package problem

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Pos is a place in a file. Line is 0 where the source has no lines.
type Pos struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Where returns the place as file:line.
func (p Pos) Where() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Problem is one mistake or failure. A warning does not fail the run.
type Problem struct {
	Pos
	// Subject names what the problem is about, such as "cluster prod-1".
	Subject string `json:"subject,omitempty"`
	Message string `json:"message"`
	Warning bool   `json:"warning,omitempty"`
}

// New returns a problem that fails the run.
func New(pos Pos, subject, format string, args ...any) Problem {
	return Problem{Pos: pos, Subject: subject, Message: fmt.Sprintf(format, args...)}
}

// Warn returns a problem that is only pointed out.
func Warn(pos Pos, subject, format string, args ...any) Problem {
	p := New(pos, subject, format, args...)
	p.Warning = true
	return p
}

func (p Problem) Error() string {
	parts := []string{p.Where(), p.Subject, p.Message}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
}

func (p Problem) rank() int {
	if p.Warning {
		return 1
	}
	return 0
}

// List is the problems of one run or one item.
type List []Problem

// Errors returns the problems that are not warnings.
func (l List) Errors() List {
	return slices.DeleteFunc(slices.Clone(l), func(p Problem) bool { return p.Warning })
}

// Failed reports whether any problem is more than a warning.
func (l List) Failed() bool {
	return slices.ContainsFunc(l, func(p Problem) bool { return !p.Warning })
}

// Sorted returns the problems by place, each once; of an error and a warning that say the same, the error.
func (l List) Sorted() List {
	sorted := append(List{}, l...)
	slices.SortFunc(sorted, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Message, b.Message), cmp.Compare(a.rank(), b.rank()))
	})
	return slices.CompactFunc(sorted, func(a, b Problem) bool { return a.Error() == b.Error() })
}

// Text joins the problems into one line.
func (l List) Text() string {
	lines := make([]string, len(l))
	for i, p := range l {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "; ")
}

// Summary joins the errors among the problems of one subject, without naming it.
func (l List) Summary() string {
	errs := l.Errors()
	for i := range errs {
		errs[i].Subject = ""
	}
	return errs.Text()
}
