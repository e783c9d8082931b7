package problem

import (
	"fmt"
	"slices"
	"strings"
)

// maxListed bounds how many valid names a hint spells out.
const maxListed = 8

// Nearest returns the known name that name is most likely a misspelling of.
func Nearest(name string, known []string) (string, bool) {
	typed := []rune(strings.ToLower(name))
	// One slip in three letters still reads as the same word; long paths get no more than four.
	best, limit := "", min(max(1, len(typed)/3), 4)
	for _, candidate := range known {
		runes := []rune(strings.ToLower(candidate))
		if string(runes) == string(typed)+"es" && best == "" {
			best = candidate
		}
		if len(runes) > len(typed)+limit || len(typed) > len(runes)+limit {
			continue
		}
		if d := distance(typed, runes); d < limit || d == limit && (best == "" || candidate < best) {
			best, limit = candidate, d
		}
	}
	return best, best != ""
}

// Hint is the end of a message about an unknown name: the nearest known one,
// else a short list of them, else nothing.
func Hint(name string, known []string) string {
	if near, ok := Nearest(name, known); ok {
		return fmt.Sprintf(" (did you mean %q?)", near)
	}
	if len(known) == 0 || len(known) > maxListed {
		return ""
	}
	return " (known: " + strings.Join(slices.Sorted(slices.Values(known)), ", ") + ")"
}

// distance counts insertions, deletions, changes and swaps of neighbours.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			change := previous[j-1]
			if a[i-1] != b[j-1] {
				change++
			}
			row[j] = min(change, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
		older, previous, row = previous, row, older
	}
	return previous[len(b)]
}
