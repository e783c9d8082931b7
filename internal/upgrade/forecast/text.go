package forecast

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
	"drover/internal/upgrade/timeline"
)

// Write prints each cluster's hops, the timeline, and last the fleet's date with its causes.
func (f *Forecast) Write(w io.Writer, style term.Style) {
	if len(f.Clusters) == 0 {
		fmt.Fprintln(w, f.Headline())
		return
	}
	table := term.NewTable("CLUSTER", "SECTOR", "VERSION", "FORECAST")
	shown := false
	for _, c := range slices.Concat(f.Clusters, f.Addons) {
		if c.Status != Current {
			shown = true
			table.Add(term.Cell{Text: c.Label()}, term.Cell{Text: cmp.Or(c.Sector, "-")}, term.Cell{Text: c.Version}, term.Cell{Text: c.Route()})
		}
	}
	if shown {
		table.Write(w, style)
		fmt.Fprintln(w)
	}
	if chart := f.Chart(); chart.End.After(chart.Start) {
		chart.Draw(w, style)
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w, style.Paint(term.Bold, f.Headline()))
	if len(f.Chain) > 0 {
		fmt.Fprintln(w, "\nWhat sets the date:")
		links := term.Table{Indent: "  "}
		for _, link := range f.Chain {
			links.Add(term.Cell{Text: timetext.When(link.At), Color: term.Dim}, term.Cell{Text: link.Subject()}, term.Cell{Text: link.Version}, term.Cell{Text: link.Message})
		}
		links.Write(w, style)
	}
	fmt.Fprintln(w, "\nAssumptions:")
	assumed := term.Table{Indent: "  "}
	for _, text := range f.Assumptions {
		assumed.Add(term.Cell{Text: "-"}, term.Cell{Text: text})
	}
	assumed.Write(w, style)
}

// Subject names the cluster or node pool.
func (l Link) Subject() string {
	if l.NodePool != "" {
		return l.Label() + " pool " + l.NodePool
	}
	return l.Label()
}

// Route says in one line where the cluster goes, and when.
func (c Cluster) Route() string {
	var parts []string
	for _, h := range c.Hops {
		text := h.Version + " at " + timetext.When(h.At)
		switch {
		case h.Booked:
			text += " (booked)"
		case h.Inferred:
			text += " (inferred)"
		}
		parts = append(parts, text)
	}
	if n := len(c.PoolHops); n > 0 {
		parts = append(parts, "node pools by "+timetext.When(c.PoolHops[n-1].Done))
	}
	switch c.Status {
	case Never, Unknown:
		parts = append(parts, string(c.Status)+": "+*c.Never)
	case Later:
		parts = append(parts, "on its way past the horizon")
	case Current:
		return "is there already"
	}
	return strings.Join(parts, ", then ")
}

// Headline is the answer in a sentence or two.
func (f *Forecast) Headline() string {
	goal := "Up to date"
	if f.To != "" {
		goal = "On " + f.To + " or later"
	}
	all, there := len(f.Clusters), f.Summary[Current]+f.Summary[Arrives]
	var text string
	switch {
	case all == 0:
		text = "There is no cluster to forecast."
	case f.Last.IsZero():
		text = fmt.Sprintf("%s: %d of %s.", goal, there, term.Count(all, "cluster"))
	default:
		text = fmt.Sprintf("%s: %d of %s by %s, in %s.", goal, there, term.Count(all, "cluster"), timetext.When(f.Last), term.Span(f.Last.Sub(f.At)))
	}
	for _, rest := range []struct {
		status Status
		words  string
	}{{Later, "Later than " + f.Horizon.Format(time.DateOnly)}, {Never, "Never"}, {Unknown, "Unknown"}} {
		if n := f.Summary[rest.status]; n > 0 {
			text += fmt.Sprintf(" %s: %d.", rest.words, n)
		}
	}
	if len(f.Incomplete) > 0 {
		text += " Incomplete: some or all of " + strings.Join(f.Incomplete, ", ") + " could not be planned."
	}
	return text
}

// Chart returns the clusters' tracks, up to a little after the last hop.
func (f *Forecast) Chart() *timeline.Chart {
	chart := &timeline.Chart{Start: f.At.Truncate(day), Legend: "▼ assumed release"}
	last := map[*timeline.Track]time.Time{}
	for _, doc := range f.Clusters {
		c := doc.cluster
		t := timeline.NewTrack(doc.Org, c.run.Settings, c.first)
		t.Stays, last[t] = []timeline.Stay{{Version: c.first.Version}}, cmp.Or(doc.Arrives, never)
		for _, h := range slices.DeleteFunc(slices.Clone(c.hops), func(h *hop) bool { return h.pool != "" })[:len(doc.Hops)] {
			t.Stays = append(t.Stays, timeline.Stay{Version: h.to, Since: h.end})
			chart.End = later(chart.End, h.end.Add(h.end.Sub(chart.Start)/16))
		}
		if doc.Status == Current {
			last[t] = time.Time{}
		}
		if !c.first.Version.IsZero() {
			chart.Tracks = append(chart.Tracks, t)
		}
	}
	slices.SortStableFunc(chart.Tracks, func(a, b *timeline.Track) int { return cmp.Or(a.CompareSectors(b), last[a].Compare(last[b])) })
	for _, r := range f.world.Releases {
		if r.At.Before(chart.End) {
			chart.Releases = append(chart.Releases, &timeline.Release{Version: r.Version, Offered: later(r.At, f.At)})
		}
	}
	return chart
}
