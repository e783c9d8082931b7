package problem

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	// maxListed bounds how many valid names a hint spells out.
	maxListed = 8
	// maxName is the most bytes of a name that is compared or spelt out. Comparing takes quadratic time.
	maxName = 512
)

// Nearest returns the known name that name is most likely a misspelling of.
func Nearest(name string, known []string) (string, bool) {
	if len(name) > maxName {
		return "", false
	}
	typed := appendLower(nil, name)
	plural := appendLower(nil, name+"es")
	// One slip in three letters still reads as the same word; long paths get no more than four.
	best, limit := "", min(max(1, len(typed)/3), 4)
	var runes []rune
	rows := make([]int, 3*(len(typed)+1))
	for _, candidate := range known {
		if len(candidate) > maxName {
			continue
		}
		runes = appendLower(runes[:0], candidate)
		if best == "" && slices.Equal(runes, plural) {
			best = candidate
		}
		if len(runes) > len(typed)+limit || len(typed) > len(runes)+limit {
			continue
		}
		if d := distance(runes, typed, limit, rows); d < limit || d == limit && (best == "" || candidate < best) {
			best, limit = candidate, d
		}
	}
	return best, best != ""
}

func appendLower(runes []rune, text string) []rune {
	for _, r := range text {
		runes = append(runes, unicode.ToLower(r))
	}
	return runes
}

// Hint is the end of a message about an unknown name: the nearest known one,
// else a short list of them, else nothing.
func Hint(name string, known []string) string {
	if near, ok := Nearest(name, known); ok {
		return fmt.Sprintf(" (did you mean %q?)", near)
	}
	tooLong := func(name string) bool { return len(name) > maxName }
	if len(known) == 0 || len(known) > maxListed || slices.ContainsFunc(known, tooLong) {
		return ""
	}
	return " (known: " + strings.Join(slices.Sorted(slices.Values(known)), ", ") + ")"
}

// distance counts insertions, deletions, changes and swaps of neighbours. It gives up once they pass limit.
// rows is room for three rows, each one longer than b.
func distance(a, b []rune, limit int, rows []int) int {
	// Names in one fleet tend to share their beginning.
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	width := len(b) + 1
	older, previous, row := rows[:width], rows[width:2*width], rows[2*width:3*width]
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
		if slices.Min(row) > limit {
			return limit + 1
		}
		older, previous, row = previous, row, older
	}
	return previous[len(b)]
}
