package journal

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
)

// Query asks for a part of the journal. A zero time is no bound.
type Query struct {
	Filter       Filter
	Since, Until time.Time
	// Limit, if set, keeps only the latest so many.
	Limit int
}

// History is the answer to a query, oldest first.
type History struct {
	Entries  []Entry      `json:"entries"`
	Problems problem.List `json:"problems"`
}

// History answers a query.
func (r *Reader) History(ctx context.Context, q Query) History {
	entries, problems := r.Read(ctx, q.Since, q.Until)
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return !q.Filter.Passes(e) })
	if q.Limit > 0 {
		entries = entries[max(0, len(entries)-q.Limit):]
	}
	return History{Entries: append([]Entry{}, entries...), Problems: append(problem.List{}, problems...)}
}

// Write prints the history as text, less its problems.
func (h History) Write(w io.Writer, style term.Style) {
	if len(h.Entries) == 0 {
		if !h.Problems.Failed() {
			fmt.Fprintln(w, "The journal has no such entry.")
		}
		return
	}
	colors := map[Kind]term.Color{Failed: term.Red, CheckFailed: term.Red, Halted: term.Red, Stuck: term.Red, Withdrawn: term.Yellow, Finished: term.Green}
	table := term.NewTable("TIME", "EVENT", "SUBJECT", "ACTOR", "DETAIL")
	for _, e := range h.Entries {
		table.Add(term.Cell{Text: timetext.When(e.At)}, term.Cell{Text: string(e.Kind), Color: colors[e.Kind]},
			term.Cell{Text: e.Subject()}, term.Cell{Text: e.Actor}, term.Cell{Text: e.Detail()})
	}
	table.Write(w, style)
}
