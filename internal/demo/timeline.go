package demo

import (
	"cmp"
	"slices"
	"time"

	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
	"drover/internal/version"
)

// Timeline is which cluster ran which version when, as the passes saw it. Add-ons are left out.
type Timeline struct {
	// Releases are the versions that some cluster was offered, in order of appearance.
	Releases []*Release `json:"releases"`
	// Tracks are by organization, then in the order of their sectors.
	Tracks []*Track `json:"clusters"`
}

// Release is a version on offer.
type Release struct {
	Version version.Version `json:"version"`
	Offered time.Time       `json:"offered"`
	// Blocked is set if it was blocked for every cluster that it was offered to.
	Blocked bool `json:"blocked"`
}

// Track is one cluster's way through the versions.
type Track struct {
	Org      string `json:"org"`
	Sector   string `json:"sector,omitempty"`
	Name     string `json:"name"`
	Hosted   bool   `json:"hosted"`
	SoakDays int    `json:"soakDays"`
	Stays    []Stay `json:"versions"`

	after []string
	depth int
}

// Stay is a version, from the first pass that saw a cluster on it.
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

// recorder builds a Timeline from passes.
type recorder struct {
	tracks   map[string]*Track
	releases map[string]*Release
}

func newRecorder() recorder { return recorder{map[string]*Track{}, map[string]*Release{}} }

func (r recorder) record(result *upgrade.Result) {
	for _, org := range result.Orgs {
		for _, rollout := range org.Rollouts {
			if rollout.ID.Kind == plan.Addons {
				continue
			}
			for _, s := range rollout.Standings {
				r.sight(org.Org.Name, rollout.Settings, s.Member, result.At)
				r.offer(s.Candidates, result.At)
			}
		}
	}
}

func (r recorder) sight(org string, settings plan.Settings, m *plan.Member, at time.Time) {
	if m.Version.IsZero() {
		return
	}
	t := r.tracks[m.ID]
	if t == nil {
		sector := m.Policy.Sector
		t = &Track{
			Org: org, Sector: sector, Name: m.Name, Hosted: m.Hosted, SoakDays: m.Policy.SoakDays,
			after: settings.Sectors[sector].DependsOn, depth: len(upstream(settings, sector)),
		}
		r.tracks[m.ID] = t
	}
	if !t.At(at).Equal(m.Version) {
		t.Stays = append(t.Stays, Stay{m.Version, at})
	}
}

func (r recorder) offer(candidates []plan.Candidate, at time.Time) {
	for _, c := range candidates {
		name := c.Version.String()
		if r.releases[name] == nil {
			r.releases[name] = &Release{Version: c.Version, Offered: at, Blocked: true}
		}
		r.releases[name].Blocked = r.releases[name].Blocked && c.Blocked
	}
}

// upstream returns a sector and all that it follows. A later sector always has more of them.
func upstream(settings plan.Settings, sector string) []string {
	found := []string{sector}
	for i := 0; i < len(found); i++ {
		for _, on := range settings.Sectors[found[i]].DependsOn {
			if !slices.Contains(found, on) {
				found = append(found, on)
			}
		}
	}
	return found
}

func (r recorder) timeline() Timeline {
	t := Timeline{Releases: []*Release{}, Tracks: []*Track{}}
	for _, release := range r.releases {
		t.Releases = append(t.Releases, release)
	}
	for _, track := range r.tracks {
		t.Tracks = append(t.Tracks, track)
	}
	slices.SortFunc(t.Releases, func(a, b *Release) int {
		return cmp.Or(a.Offered.Compare(b.Offered), b.Version.Compare(a.Version))
	})
	slices.SortFunc(t.Tracks, func(a, b *Track) int {
		return cmp.Or(cmp.Compare(a.Org, b.Org), cmp.Compare(a.depth, b.depth), cmp.Compare(a.Sector, b.Sector), cmp.Compare(a.Name, b.Name))
	})
	return t
}
