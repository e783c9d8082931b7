// Package graphsim reads the update graph of a simulation, with its history, and writes it as an update service does.
// It shares no code with drover's own reader, so that one mistake cannot hide in both.
package graphsim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/version"
	"drover/internal/sim/world"
)

// Graph is the releases and edges of all channels, at all times.
type Graph struct {
	Releases []Release
	Edges    []Edge
}

// Release is a version in a channel, which it never leaves.
type Release struct {
	Channel, Version string
	// Since is zero if it was always there.
	Since time.Time
}

// Edge is an update in a channel. One without risks is recommended.
// Where several between the same releases stand at once, the update has the risks of all.
type Edge struct {
	Channel, From, To string
	Risks             []world.Risk
	// Since and Until are zero for no limit.
	Since, Until time.Time
}

// Stands reports whether the edge is in the graph at a time.
func (e Edge) Stands(at time.Time) bool {
	return !at.Before(e.Since) && (e.Until.IsZero() || at.Before(e.Until))
}

// Changes returns the times at which an edge comes or goes, in order.
func (g Graph) Changes() []time.Time {
	var times []time.Time
	for _, e := range g.Edges {
		times = append(times, e.Since, e.Until)
	}
	times = slices.DeleteFunc(times, time.Time.IsZero)
	slices.SortFunc(times, time.Time.Compare)
	return slices.CompactFunc(times, time.Time.Equal)
}

// Shifted returns a copy whose dates are moved.
func (g Graph) Shifted(by time.Duration) Graph {
	shift := func(t time.Time) time.Time {
		if t.IsZero() {
			return t
		}
		return t.Add(by)
	}
	g.Releases, g.Edges = slices.Clone(g.Releases), slices.Clone(g.Edges)
	for i, r := range g.Releases {
		g.Releases[i].Since = shift(r.Since)
	}
	for i, e := range g.Edges {
		g.Edges[i].Since, g.Edges[i].Until = shift(e.Since), shift(e.Until)
	}
	return g
}

// With returns the graph in which a history replaces the channels that it has. Its risks keep their messages and links.
func (g Graph) With(history Graph) Graph {
	replaced := map[string]bool{}
	for _, r := range history.Releases {
		replaced[r.Channel] = true
	}
	described := map[string]world.Risk{}
	for _, e := range g.Edges {
		for _, r := range e.Risks {
			described[r.Name] = r
		}
	}

	g.Releases = slices.DeleteFunc(slices.Clone(g.Releases), func(r Release) bool { return replaced[r.Channel] })
	g.Releases = append(g.Releases, history.Releases...)
	g.Edges = slices.DeleteFunc(slices.Clone(g.Edges), func(e Edge) bool { return replaced[e.Channel] })
	for _, e := range history.Edges {
		e.Risks = slices.Clone(e.Risks)
		for i, r := range e.Risks {
			if known, found := described[r.Name]; found {
				e.Risks[i].Message, e.Risks[i].URL = known.Message, known.URL
			}
		}
		g.Edges = append(g.Edges, e)
	}
	return g
}

// ParseChannel takes a name such as stable-4.17 apart.
func ParseChannel(name string) (group string, minor version.Minor, ok bool) {
	group, rest, _ := strings.Cut(name, "-")
	minor, ok = version.ParseMinor(rest)
	return group, minor, ok && slices.Contains([]string{"stable", "fast", "candidate", "eus"}, group)
}

// UsualChannels are those of a release that names none: the stable channels of its minor and of the next.
func UsualChannels(v version.Version) []string {
	minor := v.Minor()
	return []string{"stable-" + minor.String(), "stable-" + version.Minor{X: minor.X, Y: minor.Y + 1}.String()}
}

// ParseTime reads a date, with or without minutes and seconds.
func ParseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 2027-01-04 or 2027-01-04T09:00:00Z", text)
}

// checkUpgrade refuses an edge that does not lead up. A graph without such edges has no cycle.
func checkUpgrade(from, to string) error {
	start, err := version.Parse(from)
	if err != nil {
		return err
	}
	end, err := version.Parse(to)
	if err == nil && !start.Less(end) {
		return fmt.Errorf("%s to %s is no upgrade", from, to)
	}
	return err
}
