package report

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"drover/internal/lib/term"
	"drover/internal/upgrade"
	"drover/internal/upgrade/deadline"
)

// WriteStatus writes a line of totals, and a table with a row for each cluster that passes the filter.
func WriteStatus(w io.Writer, style term.Style, result *upgrade.Result, filter Filter) {
	table, shown := statusTable(result, filter)
	summary, lead := Summarize(result), ""
	if shown < summary.Clusters+summary.Addons {
		lead = fmt.Sprintf("Showing %d of ", shown)
	}
	if summary.nothingPlanned() {
		writeBrakes(w, style, result)
		writeTotal(w, style, "", summary)
		return
	}

	totals := lead + summary.fleet() + prefixed(" ", coverageOf(result).sentence(filter.All))
	fmt.Fprintln(w, style.Paint(term.Bold, totals))
	if shown > 0 || len(Brakes(result)) > 0 || result.Deadline != nil {
		fmt.Fprintln(w)
	}
	result.Deadline.Write(w, style)
	writeBrakes(w, style, result)
	if shown > 0 {
		table.Write(w, style)
	}
	if filter.All {
		writeUncovered(w, style, result)
	}
	if gaps := summary.gaps(); gaps != "" {
		fmt.Fprintln(w, "\n"+style.Paint(term.Red, gaps))
	}
}

// statusTable has columns for the deadline and the end of life only where some cluster has one.
func statusTable(result *upgrade.Result, filter Filter) (table *term.Table, rows int) {
	hasEnds := false
	for e := range entries(result) {
		hasEnds = hasEnds || !e.Member.EndOfLife.IsZero()
	}
	titles := []string{"ORG", "CLUSTER", "ROLLOUT", "SECTOR", "VERSION"}
	if hasEnds {
		titles = append(titles, "END OF LIFE")
	}
	if result.Deadline != nil {
		titles = append(titles, "DEADLINE")
	}
	table = term.NewTable(append(titles, "STATUS", "REASON")...)

	for c := range Clusters(result, filter) {
		rows++
		cells := []term.Cell{
			{Text: c.Org}, {Text: c.Cluster}, {Text: cmp.Or(prefixed("addon/", c.Addon), string(c.Rollout))},
			{Text: cmp.Or(c.Sector, "-")}, {Text: cmp.Or(c.Version, "-")},
		}
		if hasEnds {
			cells = append(cells, endOfLifeCell(c.EndOfLife, result.At))
		}
		if result.Deadline != nil {
			cells = append(cells, deadlineCell(c.Deadline))
		}
		table.Add(append(cells, statusCell(c.Status), term.Cell{Text: c.Reason})...)
	}
	return table, rows
}

func endOfLifeCell(end, now time.Time) term.Cell {
	switch {
	case end.IsZero():
		return term.Cell{Text: "-"}
	case end.Before(now):
		return term.Cell{Text: end.Format(time.DateOnly) + " (past)", Color: term.Red}
	}
	return term.Cell{Text: end.Format(time.DateOnly)}
}

func deadlineCell(o *deadline.Outlook) term.Cell {
	if o == nil {
		return term.Cell{Text: "-"}
	}
	return term.Cell{Text: o.Brief(), Color: o.Verdict.Color()}
}
