package upgrade

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"drover/internal/pyregex"
	"drover/internal/upgrade/plan"
)

// A doubt says how a blocked version's pattern differs from what it seems to mean.
type doubt struct{ pattern, text string }

// doubtfulPatterns checks the blocked versions of a rollout and of its members.
func doubtfulPatterns(r *plan.Rollout) (doubts []doubt) {
	patterns := slices.Clone(r.Settings.Blocked)
	for _, m := range r.Members {
		for _, p := range m.Policy.Blocked {
			if !slices.Contains(patterns, p) {
				patterns = append(patterns, p)
			}
		}
	}
	for _, p := range patterns {
		if also, tight := overreach(p); also != "" {
			text := fmt.Sprintf("the blocked version %s is a regular expression, and also blocks %s; write %s", p, also, tight)
			doubts = append(doubts, doubt{p.String(), text})
		}
	}
	return doubts
}

// literal is a pattern that reads as one version, or as one minor.
var literal = regexp.MustCompile(`^\^?(\d+)\\?\.(\d+)(?:\\?\.(\d+)\$?|\\?\.\.?\*|\\?\.)?$`)

// overreach returns a version that the pattern blocks beyond those it seems to name, and a pattern that does not.
func overreach(p *pyregex.Pattern) (also, tight string) {
	parts := literal.FindStringSubmatch(p.String())
	if parts == nil {
		return "", ""
	}
	minor, patch := parts[1]+"."+parts[2], parts[3]
	if tight = "^" + regexp.QuoteMeta(minor+"."+patch); patch != "" {
		tight += "$"
	}
	const mostPatches, mostMinors = 60, 30
	lines := []string{minor}
	for y := mostMinors; y >= 0; y-- {
		lines = append(lines, fmt.Sprint(parts[1], ".", y))
	}
	for _, line := range lines {
		for z := range mostPatches {
			v := fmt.Sprint(line, ".", z)
			if hit, _ := p.Search(v); hit && (line != minor || patch != "" && !strings.HasSuffix(v, "."+patch)) {
				return v, tight
			}
		}
	}
	return "", ""
}
