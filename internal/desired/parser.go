package desired

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"drover/internal/cron"
	"drover/internal/problem"
	"drover/internal/pyregex"
	"drover/internal/rollout"
)

// Parser reads policies. Equal schedules and patterns are compiled once and
// shared between clusters. It is not safe for concurrent use.
type Parser struct {
	schedules cache[*cron.Schedule]
	patterns  cache[*pyregex.Pattern]
}

// NewParser returns a parser that has compiled nothing yet.
func NewParser() *Parser {
	return &Parser{schedules: cache[*cron.Schedule]{}, patterns: cache[*pyregex.Pattern]{}}
}

type cache[T any] map[string]compiled[T]

type compiled[T any] struct {
	value T
	err   error
}

func (c cache[T]) get(text string, compile func(string) (T, error)) (T, error) {
	entry, known := c[text]
	if !known {
		entry.value, entry.err = compile(text)
		c[text] = entry
	}
	return entry.value, entry.err
}

// report collects the problems of one cluster or organization.
type report struct {
	subject  string
	problems problem.List
}

// origin is where a value was written: a label, or a field in a file.
type origin struct {
	pos  problem.Pos
	name string
}

func (r *report) fail(at origin, format string, args ...any) {
	r.problems = append(r.problems, problem.New(at.pos, r.subject, "%s: %s", at.name, fmt.Sprintf(format, args...)))
}

func (r *report) warn(at origin, format string, args ...any) {
	r.fail(at, format, args...)
	r.problems[len(r.problems)-1].Warning = true
}

// adopt takes over problems that have no subject yet.
func (r *report) adopt(problems problem.List) {
	for _, p := range problems {
		p.Subject = r.subject
		r.problems = append(r.problems, p)
	}
}

func (p *Parser) schedule(r *report, at origin, text string) *cron.Schedule {
	schedule, err := p.schedules.get(text, cron.Parse)
	if err != nil {
		r.fail(at, "%q is not a cron schedule: %v", text, err)
		return nil
	}
	for _, note := range schedule.Notes() {
		r.warn(at, "%q: %s", text, note)
	}
	return schedule
}

// block adds a pattern to a list, unless it is empty, bad or there already.
func (p *Parser) block(r *report, at origin, list []*pyregex.Pattern, text string) []*pyregex.Pattern {
	if text = strings.TrimSpace(text); text == "" {
		return list
	}
	pattern, err := p.patterns.get(text, pyregex.Compile)
	if err != nil {
		r.fail(at, "%#q is not a regular expression: %v", text, err)
		return list
	}
	if slices.Contains(list, pattern) {
		return list
	}
	return append(list, pattern)
}

func checkSector(r *report, at origin, name string, settings rollout.Settings) {
	if _, declared := settings.Sectors[name]; name != "" && !declared {
		r.fail(at, "sector %q is not declared by the organization%s", name, problem.Hint(name, sortedKeys(settings.Sectors)))
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// tidy trims the items of a list, and drops empty and repeated ones. Nothing left is nil.
func tidy(items []string) []string {
	var kept []string
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" && !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}
