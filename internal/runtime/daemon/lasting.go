package daemon

import (
	"log/slog"
	"slices"
	"strings"

	"drover/internal/lib/problem"
)

// Lasting logs each problem of one source when it appears and when it clears.
type Lasting struct {
	known problem.List
}

// Update logs how the problems differ from those of the last call.
func (l *Lasting) Update(log *slog.Logger, now problem.List) {
	now = now.Sorted()
	for _, p := range missingFrom(l.known, now) {
		if p.Warning {
			log.Warn("problem", "problem", p.Error())
		} else {
			log.Error("problem", "problem", p.Error())
		}
	}
	for _, p := range missingFrom(now, l.known) {
		log.Info("problem cleared", "problem", p.Error())
	}
	l.known = now
}

// missingFrom returns those of the problems that have no match in others: the same one, or else one with the same gist.
func missingFrom(others, problems problem.List) problem.List {
	same, alike := map[problem.Problem]bool{}, map[problem.Problem]int{}
	for _, p := range others {
		same[p] = true
		alike[gist(p)]++
	}
	changed := slices.DeleteFunc(slices.Clone(problems), func(p problem.Problem) bool {
		if same[p] {
			alike[gist(p)]--
		}
		return same[p]
	})
	return slices.DeleteFunc(changed, func(p problem.Problem) bool {
		alike[gist(p)]--
		return alike[gist(p)] >= 0
	})
}

// gist leaves out the line and the words with digits: request ids, ports and counts differ from pass to pass.
func gist(p problem.Problem) problem.Problem {
	words := slices.DeleteFunc(strings.Fields(p.Message), func(word string) bool { return strings.ContainsAny(word, "0123456789") })
	p.Line, p.Message = 0, strings.Join(words, " ")
	return p
}
