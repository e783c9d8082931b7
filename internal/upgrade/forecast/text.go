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

// Write prints the answer, the hops of the clusters that move together, the timeline, and what sets the date.
func (f *Forecast) Write(w io.Writer, style term.Style) {
	fmt.Fprintln(w, style.Paint(term.Bold, f.Headline()))
	if len(f.Clusters) == 0 {
		return
	}
	fmt.Fprintln(w)
	f.Deadline.Write(w, style)
	if parties := together(slices.Concat(f.Clusters, f.Addons)); len(parties) > 0 {
		table := term.NewTable("CLUSTERS", "SECTOR", "VERSION", "FORECAST")
		for _, p := range parties {
			table.Add(term.Cell{Text: p.label()}, term.Cell{Text: cmp.Or(p[0].Sector, "-")}, term.Cell{Text: p[0].Version}, term.Cell{Text: p.route()})
		}
		table.Write(w, style)
		fmt.Fprintln(w)
	}
	if chart := f.Chart(); chart.End.After(chart.Start) {
		chart.Draw(w, style)
		fmt.Fprintln(w)
	}
	if len(f.Chain) > 0 {
		fmt.Fprintln(w, "What sets the date:")
		links := term.Table{Indent: "  "}
		for _, link := range f.Chain {
			links.Add(term.Cell{Text: timetext.When(link.At), Color: term.Dim}, term.Cell{Text: link.Subject()}, term.Cell{Text: link.Version}, term.Cell{Text: link.Message})
		}
		links.Write(w, style)
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w, "Assumptions:")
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

// Headline is the answer in a sentence or two.
func (f *Forecast) Headline() string {
	goal := f.goal()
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

// goal words what the clusters are to reach.
func (f *Forecast) goal() string {
	targets := map[string]bool{}
	for _, c := range f.Clusters {
		targets[c.Target] = true
	}
	switch {
	case f.To != "":
		return "On " + f.To + " or later"
	case len(targets) > 1:
		return "At their targets, or up to date"
	case len(targets) == 1 && !targets[""]:
		return "At the target " + f.Clusters[0].Target
	}
	return "Up to date"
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
