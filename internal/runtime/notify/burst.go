package notify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"drover/internal/runtime/journal"
)

// longestLine keeps a burst far below the 40,000 characters at which Slack cuts a post off.
const longestLine = 1000

// sendBurst is Send with one post for all that come before the first message with lines of its own.
func (s Slack) sendBurst(ctx context.Context, messages []Message) (sent int, err error) {
	for sent < len(messages) {
		rest := messages[sent:]
		burst := slices.IndexFunc(rest, func(m Message) bool { return len(m.Lines) > 0 })
		var lines []string
		switch {
		case burst == 0:
			burst, lines = 1, append([]string{rest[0].Text}, rest[0].Lines...)
		case burst < 0:
			burst, lines = len(rest), fold(rest)
		default:
			lines = fold(rest[:burst])
		}
		for i, line := range lines {
			if letters := []rune(line); len(letters) > longestLine {
				lines[i] = string(letters[:longestLine]) + "…"
			}
		}
		if err := s.Post(ctx, lines...); err != nil {
			return sent, err
		}
		sent += burst
	}
	return sent, nil
}

// fold gives each message a line. Where they are too many, it shows the first of each kind, then the gravest, and counts the rest.
func fold(messages []Message) (lines []string) {
	shown := make([]bool, len(messages))
	places := make([]int, len(messages))
	rank := make([]int, len(messages))
	seen := map[string]bool{}
	for i, m := range messages {
		places[i] = i
		if seen[m.Kind] {
			rank[i] = 1 + slices.Index(knownKinds, journal.Kind(m.Kind))
		}
		seen[m.Kind] = true
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(rank[a], rank[b]) })
	for _, i := range places[:min(len(places), slackLines)] {
		shown[i] = true
	}

	var left []journal.Kind
	for i, m := range messages {
		if shown[i] {
			lines = append(lines, m.Text)
		} else {
			left = append(left, journal.Kind(m.Kind))
		}
	}
	if len(left) > 0 {
		lines = append(lines, fmt.Sprintf("And %d more: %s. See drover upgrades history, or status.", len(left), Tally(left)))
	}
	return lines
}

// Tally counts kinds of notification in words, the gravest first.
func Tally(kinds []journal.Kind) string {
	counts := map[journal.Kind]int{}
	for _, kind := range kinds {
		counts[kind]++
	}
	var parts []string
	for _, kind := range knownKinds {
		if counts[kind] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[kind], kind))
		}
	}
	return strings.Join(parts, ", ")
}
