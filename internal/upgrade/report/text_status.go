package report

import (
	"cmp"
	"fmt"
	"io"

	"drover/internal/lib/term"
	"drover/internal/upgrade"
)

// WriteStatus writes a line of totals, and a table with a row for each cluster that passes the filter.
func WriteStatus(w io.Writer, style term.Style, result *upgrade.Result, filter Filter) {
	table := term.NewTable("ORG", "CLUSTER", "ROLLOUT", "SECTOR", "VERSION", "STATUS", "REASON")
	shown := 0
	for c := range Clusters(result, filter) {
		shown++
		table.Add(term.Cell{Text: c.Org}, term.Cell{Text: c.Cluster}, term.Cell{Text: cmp.Or(prefixed("addon/", c.Addon), string(c.Rollout))},
			term.Cell{Text: cmp.Or(c.Sector, "-")}, term.Cell{Text: cmp.Or(c.Version, "-")}, statusCell(c.Status), term.Cell{Text: c.Reason})
	}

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
	if shown > 0 || len(Brakes(result)) > 0 {
		fmt.Fprintln(w)
	}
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
