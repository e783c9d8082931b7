package demo

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"drover/internal/lib/term"
	"drover/internal/lib/version"
	"drover/internal/runtime/journal"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/timeline"
)

// Timeline is which cluster ran which version when, as the passes saw it. Add-ons are left out.
type Timeline struct {
	// Releases are the versions that some cluster was offered, in order of appearance.
	Releases []*timeline.Release `json:"releases"`
	// Tracks are by organization, then in the order of their sectors.
	Tracks []*timeline.Track `json:"clusters"`

	// kubernetes holds the names of the versions of that stream, which gets a picture of its own.
	kubernetes map[string]bool
}

// recorder builds a Timeline from passes.
type recorder struct {
	tracks     map[string]*timeline.Track
	releases   map[string]*timeline.Release
	kubernetes map[string]bool
}

func newRecorder() recorder {
	return recorder{map[string]*timeline.Track{}, map[string]*timeline.Release{}, map[string]bool{}}
}

func (r recorder) record(result *upgrade.Result) {
	for _, org := range result.Orgs {
		for _, rollout := range org.Rollouts {
			if rollout.ID.Addon != "" {
				continue
			}
			for _, s := range rollout.Standings {
				r.sight(org.Org.Name, rollout.Settings, s.Member, result.At)
				r.offer(s.Candidates, result.At)
				r.noteStream(s)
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
		t = timeline.NewTrack(org, settings, m)
		r.tracks[m.ID] = t
	}
	if !t.At(at).Equal(m.Version) {
		t.Stays = append(t.Stays, timeline.Stay{Version: m.Version, Since: at})
	}
}

func (r recorder) offer(candidates []plan.Candidate, at time.Time) {
	for _, c := range candidates {
		name := c.Version.String()
		if r.releases[name] == nil {
			r.releases[name] = &timeline.Release{Version: c.Version, Offered: at, Blocked: true}
		}
		r.releases[name].Blocked = r.releases[name].Blocked && c.Blocked
	}
}

func (r recorder) noteStream(s plan.Standing) {
	if s.Member.Traits.Stream != plan.Kubernetes {
		return
	}
	r.kubernetes[s.Member.Version.String()] = true
	for _, c := range s.Candidates {
		r.kubernetes[c.Version.String()] = true
	}
}

func (r recorder) timeline() Timeline {
	t := Timeline{Releases: []*timeline.Release{}, Tracks: []*timeline.Track{}, kubernetes: r.kubernetes}
	for _, release := range r.releases {
		t.Releases = append(t.Releases, release)
	}
	for _, track := range r.tracks {
		t.Tracks = append(t.Tracks, track)
	}
	slices.SortFunc(t.Releases, func(a, b *timeline.Release) int {
		return cmp.Or(a.Offered.Compare(b.Offered), b.Version.Compare(a.Version))
	})
	slices.SortFunc(t.Tracks, func(a, b *timeline.Track) int { return cmp.Or(a.CompareSectors(b), cmp.Compare(a.Name, b.Name)) })
	return t
}

// WritePicture draws the run: OpenShift's versions, and then Kubernetes'.
func (o *Outcome) WritePicture(w io.Writer, style term.Style) {
	openShift, kubernetes := o.chart(false), o.chart(true)
	if len(openShift.Tracks) > 0 || len(kubernetes.Tracks) == 0 {
		openShift.Draw(w, style)
	}
	if len(kubernetes.Tracks) == 0 {
		return
	}
	if len(openShift.Tracks) > 0 {
		fmt.Fprintln(w)
	}
	kubernetes.Draw(w, style)
}

// chart has the clusters and releases of one stream.
func (o *Outcome) chart(kubernetes bool) *timeline.Chart {
	other := func(v version.Version) bool { return o.kubernetes[v.String()] != kubernetes }
	return &timeline.Chart{
		Start: o.Start, End: o.End, Legend: "▼ offered   × blocked or halted   ! failed upgrade",
		Tracks:   slices.DeleteFunc(slices.Clone(o.Tracks), func(t *timeline.Track) bool { return other(t.Stays[0].Version) }),
		Releases: slices.DeleteFunc(slices.Clone(o.Releases), func(r *timeline.Release) bool { return other(r.Version) }),
	}
}

// mark adds what only the logs know.
func (r recorder) mark(events []ocmsim.Event, halts []journal.Entry) {
	for _, e := range events {
		if t := r.tracks[e.ClusterID]; t != nil && e.Kind == ocmsim.Failed && e.Addon == "" {
			t.Failures = append(t.Failures, e.At)
		}
	}
	for _, e := range halts {
		if release := r.releases[e.Version]; release != nil && e.Addon == "" {
			release.Halted = true
		}
	}
}

// knows reports whether any cluster ran or was offered a version that matches.
func (t Timeline) knows(matches func(version.Version) bool) bool {
	offered := slices.ContainsFunc(t.Releases, func(r *timeline.Release) bool { return matches(r.Version) })
	return offered || slices.ContainsFunc(t.Tracks, func(track *timeline.Track) bool { return matches(track.Stays[0].Version) })
}
