package report

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"drover/internal/lib/term"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// maxWaitLines is how many held clusters get a line each; more are grouped by cause.
const maxWaitLines = 20

// WritePlan writes a line per change, then what waits, then a total.
func WritePlan(w io.Writer, style term.Style, result *upgrade.Result) {
	summary := Summarize(result)
	writeBrakes(w, style, result)
	WriteActions(w, style, Actions(result))
	if summary.Actions > 0 {
		fmt.Fprintln(w)
	}
	writeWaits(w, style, result)
	writeTotal(w, style, summary.changes(result.Applied)+" ", summary)
}

// WriteActions writes a line for each.
func WriteActions(w io.Writer, style term.Style, actions iter.Seq[Action]) {
	var changes term.Table
	for a := range actions {
		changes.Add(a.mark(), term.Cell{Text: a.Label()}, a.outcomeCell(), term.Cell{Text: a.describe() + prefixed(": ", cmp.Or(a.Detail, a.Why))})
	}
	changes.Write(w, style)
}

func (a Action) mark() term.Cell {
	switch {
	case a.Outcome == upgrade.Failed || a.Outcome == upgrade.Unconfirmed:
		return term.Cell{Text: "!", Color: term.Red}
	case a.Kind == plan.CancelUpgrade:
		return term.Cell{Text: "-", Color: term.Red}
	case a.Kind == plan.SwitchChannel:
		return term.Cell{Text: "~", Color: term.Yellow}
	default:
		return term.Cell{Text: "+", Color: term.Green}
	}
}

func (a Action) outcomeCell() term.Cell {
	switch a.Outcome {
	case upgrade.Planned:
		return term.Cell{}
	case upgrade.Done:
		return term.Cell{Text: string(a.Outcome), Color: term.Green}
	case upgrade.Deferred, upgrade.TooLate:
		return term.Cell{Text: string(a.Outcome), Color: term.Yellow}
	default:
		return term.Cell{Text: string(a.Outcome), Color: term.Red}
	}
}

func (s Summary) changes(applied bool) string {
	switch {
	case s.Actions == 0 && s.Errors > 0:
		return "No changes among what could be planned."
	case s.Actions == 0:
		return "No changes."
	case !applied:
		return "Plan: " + term.Count(s.Actions, "change") + "."
	}
	parts := []string{fmt.Sprintf("%d of %s", s.Outcomes[upgrade.Done], term.Count(s.Actions, "change"))}
	for _, outcome := range []upgrade.Outcome{upgrade.Deferred, upgrade.TooLate, upgrade.Failed, upgrade.Unconfirmed} {
		if n := s.Outcomes[outcome]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, outcome))
		}
	}
	return "Applied: " + strings.Join(parts, ", ") + "."
}

// wait is the clusters that one kind of hold keeps back, with the first as an example.
type wait struct {
	status  plan.Status
	code    plan.Reason
	example string
	count   int
}

func writeWaits(w io.Writer, style term.Style, result *upgrade.Result) {
	held := Filter{Statuses: []plan.Status{plan.Waiting, plan.Failed, plan.Invalid, plan.NotReady, plan.Unknown, plan.Absent}}
	table, total := term.Table{Indent: "   "}, 0
	var waits []wait
	for c := range Clusters(result, held) {
		total++
		if total <= maxWaitLines {
			table.Add(term.Cell{Text: c.Label()}, statusCell(c.Status), term.Cell{Text: c.Reason})
		}
		i := slices.IndexFunc(waits, func(g wait) bool { return g.status == c.Status && g.code == c.HeldBy })
		if i < 0 {
			i, waits = len(waits), append(waits, wait{status: c.Status, code: c.HeldBy, example: c.Label() + ": " + c.Reason})
		}
		waits[i].count++
	}
	if total > maxWaitLines {
		fmt.Fprintln(w, "Held back, by cause (drover upgrades status lists each):")
		table = groupedWaits(waits)
	}
	table.Write(w, style)
	if total > 0 {
		fmt.Fprintln(w)
	}
}

func groupedWaits(waits []wait) term.Table {
	slices.SortStableFunc(waits, func(a, b wait) int { return cmp.Compare(b.count, a.count) })
	table, digits := term.Table{Indent: "   "}, len(fmt.Sprint(waits[0].count))
	for _, g := range waits {
		if g.count > 1 {
			g.example = "e.g. " + g.example
		}
		table.Add(term.Cell{Text: fmt.Sprintf("%*d", digits, g.count)}, statusCell(g.status), term.Cell{Text: string(g.code)}, term.Cell{Text: g.example})
	}
	return table
}
