// Package timeline draws which cluster runs which version when, in a terminal.
package timeline

import (
	"cmp"
	"slices"
	"time"

	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
)

// Chart is a stretch of time, past or to come.
type Chart struct {
	Start, End time.Time
	// Tracks are in the order of CompareSectors.
	Tracks   []*Track
	Releases []*Release
	// Legend explains the marks that the chart can have.
	Legend string
}

// Release is a version on offer.
type Release struct {
	Version version.Version `json:"version"`
	Offered time.Time       `json:"offered"`
	// Blocked is set if it was blocked for every cluster that it was offered to.
	Blocked bool `json:"blocked"`
	Halted  bool `json:"halted"`
}

// Track is one cluster's way through the versions.
type Track struct {
	Org      string `json:"org"`
	Sector   string `json:"sector,omitempty"`
	Name     string `json:"name"`
	Hosted   bool   `json:"hosted"`
	SoakDays int    `json:"soakDays"`
	Stays    []Stay `json:"versions"`
	// Failures are the times at which its upgrades failed.
	Failures []time.Time `json:"failures,omitempty"`

	stream plan.Stream
	after  []string
	depth  int
}

// Stay is a version, from when a cluster came onto it.
type Stay struct {
	Version version.Version `json:"version"`
	Since   time.Time       `json:"since"`
}

// At returns the version at a time, which is zero before the first sighting.
func (t *Track) At(at time.Time) version.Version {
	for _, stay := range slices.Backward(t.Stays) {
		if !stay.Since.After(at) {
			return stay.Version
		}
	}
	return version.Version{}
}

// NewTrack returns a member's track, with no stays.
func NewTrack(org string, settings plan.Settings, m *plan.Member) *Track {
	sector := m.Policy.Sector
	return &Track{
		Org: org, Sector: sector, Name: m.Name, Hosted: m.Hosted, SoakDays: m.Policy.SoakDays,
		stream: m.Traits.Stream, after: settings.Sectors[sector].DependsOn, depth: len(settings.Upstream(sector)),
	}
}

// CompareSectors orders by organization, then as releases pass through the sectors.
func (t *Track) CompareSectors(other *Track) int {
	return cmp.Or(cmp.Compare(t.Org, other.Org), cmp.Compare(t.depth, other.depth), cmp.Compare(t.Sector, other.Sector))
}

// byStream returns a chart for each stream, since the versions of two cannot share a scale.
func (c *Chart) byStream() (charts []*Chart) {
	for _, t := range c.Tracks {
		i := slices.IndexFunc(charts, func(other *Chart) bool { return other.Tracks[0].stream == t.stream })
		if i < 0 {
			i = len(charts)
			charts = append(charts, &Chart{Start: c.Start, End: c.End, Legend: c.Legend})
		}
		charts[i].Tracks = append(charts[i].Tracks, t)
	}
	for _, chart := range charts {
		for _, r := range c.Releases {
			if len(charts) == 1 || chart.isNear(r.Version) {
				chart.Releases = append(chart.Releases, r)
			}
		}
	}
	return charts
}

// isNear tells a release's stream by its number: some cluster runs its major version, or the one before.
func (c *Chart) isNear(v version.Version) bool {
	return slices.ContainsFunc(c.Tracks, func(t *Track) bool {
		last := t.At(c.End)
		return !last.IsZero() && (v.Minor().X == last.Minor().X || v.Minor().X == last.Minor().X+1)
	})
}
