package report

import (
	"cmp"
	"fmt"
	"io"

	"drover/internal/lib/term"
	"drover/internal/upgrade"
)

// WriteStatus writes a table with a row for each cluster that passes the filter, and a total of all.
func WriteStatus(w io.Writer, style term.Style, result *upgrade.Result, filter Filter) {
	writeBrakes(w, style, result)
	table := term.NewTable("ORG", "CLUSTER", "ROLLOUT", "SECTOR", "VERSION", "STATUS", "REASON")
	shown := 0
	for c := range Clusters(result, filter) {
		shown++
		table.Add(term.Cell{Text: c.Org}, term.Cell{Text: c.Cluster}, term.Cell{Text: cmp.Or(prefixed("addon/", c.Addon), string(c.Rollout))},
			term.Cell{Text: cmp.Or(c.Sector, "-")}, term.Cell{Text: cmp.Or(c.Version, "-")}, statusCell(c.Status), term.Cell{Text: c.Reason})
	}
	if shown > 0 {
		table.Write(w, style)
		fmt.Fprintln(w)
	}
	summary, lead := Summarize(result), ""
	if shown < summary.Clusters+summary.Addons {
		lead = fmt.Sprintf("Showing %d of ", shown)
	}
	writeTotal(w, style, lead, summary)
}
