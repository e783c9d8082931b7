package upgrade

import (
	"fmt"
	"regexp"
	"strconv"

	"drover/internal/lib/pyregex"
	"drover/internal/upgrade/plan"
)

// A doubt says how a blocked version's pattern differs from what it seems to mean.
type doubt struct{ pattern, text string }

// doubtfulPatterns checks the blocked versions of a rollout and of its members.
func doubtfulPatterns(r *plan.Rollout) (doubts []doubt) {
	seen := map[string]bool{}
	check := func(patterns []*pyregex.Pattern) {
		for _, p := range patterns {
			pattern := p.String()
			if seen[pattern] {
				continue
			}
			seen[pattern] = true
			if also, tight := overreach(pattern); also != "" {
				text := fmt.Sprintf("the blocked version %s is a regular expression, and also blocks %s; write %s", pattern, also, tight)
				doubts = append(doubts, doubt{pattern, text})
			}
		}
	}
	check(r.Settings.Blocked)
	for _, m := range r.Members {
		check(m.Policy.Blocked)
	}
	return doubts
}

// literal is a pattern that reads as one version, or as one minor.
var literal = regexp.MustCompile(`^\^?(\d+)\\?\.(\d+)(?:\\?\.(\d+)\$?|\\?\.\.?\*|\\?\.)?$`)

// overreach returns a version that the pattern blocks beyond those it seems to name, and a pattern that does not.
func overreach(pattern string) (also, tight string) {
	parts := literal.FindStringSubmatch(pattern)
	if parts == nil {
		return "", ""
	}
	major, minor, patch := parts[1], parts[1]+"."+parts[2], parts[3]
	tight = "^" + regexp.QuoteMeta(minor+"."+patch)
	if patch != "" {
		tight += "$"
	}
	if pattern == tight {
		return "", ""
	}
	// Such a pattern means the same to Go. The planner's copy would remember the answer for each of these made-up versions.
	probe := regexp.MustCompile(pattern)
	const mostPatches, mostMinors = 60, 30
	lines := []string{minor}
	for y := mostMinors; y >= 0; y-- {
		lines = append(lines, major+"."+strconv.Itoa(y))
	}
	for _, line := range lines {
		for z := range mostPatches {
			v := line + "." + strconv.Itoa(z)
			named := line == minor && (patch == "" || patch == strconv.Itoa(z))
			if !named && probe.MatchString(v) {
				return v, tight
			}
		}
	}
	return "", ""
}
