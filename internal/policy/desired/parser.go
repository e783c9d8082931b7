package desired

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"drover/internal/lib/cron"
	"drover/internal/lib/problem"
	"drover/internal/policy/rollout"
)

// Parser reads policies. Equal schedules and patterns are compiled once and
// shared between clusters. It is not safe for concurrent use.
type Parser struct {
	// takesV is set in a fleet, where Kubernetes versions may be written with their v.
	takesV    bool
	schedules cache[*cron.Schedule]
	patterns  cache[blockPattern]
	// patternBytes is the length of all the patterns in the cache.
	patternBytes int
}

// NewParser returns a parser that has compiled nothing yet.
func NewParser() *Parser {
	return &Parser{schedules: cache[*cron.Schedule]{}, patterns: cache[blockPattern]{}}
}

// forOrg returns a parser that shares only the schedules, so that no organization uses up another's limit of patterns.
func (p *Parser) forOrg() *Parser {
	return &Parser{schedules: p.schedules, patterns: cache[blockPattern]{}}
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

func checkSector(r *report, at origin, name string, settings rollout.Settings) {
	if _, declared := settings.Sectors[name]; name != "" && !declared {
		r.fail(at, "sector %q is not declared%s", name, problem.Hint(name, sortedKeys(settings.Sectors)))
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// tidy trims the items of a list, and drops empty and repeated ones. Nothing left is nil.
func tidy(items []string) []string {
	var kept []string
	seen := map[string]bool{}
	for _, item := range items {
		item = strings.TrimSpace(item)
		if item != "" && !seen[item] {
			seen[item] = true
			kept = append(kept, item)
		}
	}
	return kept
}
