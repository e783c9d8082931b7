package plan

import (
	"slices"
	"time"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// Doubt is a version with a halt, or with evidence that could become one.
type Doubt struct {
	Version version.Version
	// Members are those for whom no resume has set that aside.
	Members []*Member
	// Latest is the time of the newest evidence.
	Latest time.Time
}

// Doubts returns the rollout's doubts, oldest version first.
func (r *Rollout) Doubts(now time.Time) (doubts []Doubt) {
	evidence := slices.Clone(r.failures())
	for _, s := range suspicions(r.peers()) {
		evidence = append(evidence, Failure{Version: s.version, At: s.since})
	}
	all := slices.Clone(evidence)
	for _, pub := range r.Publishers {
		all = append(all, pub.Failures.Value...)
	}
	for _, v := range r.versionsInDoubt(all) {
		d := Doubt{Version: v}
		for _, f := range since(all, v, time.Time{}) {
			d.Latest = later(d.Latest, f.At)
		}
		for _, m := range r.Members {
			if len(r.HaltsOf(m, v, now)) > 0 || len(since(evidence, v, r.resumed(m, v, ""))) > 0 {
				d.Members = append(d.Members, m)
			}
		}
		if len(d.Members) > 0 {
			doubts = append(doubts, d)
		}
	}
	return doubts
}

// versionsInDoubt returns the versions that failures or halt orders name.
func (r *Rollout) versionsInDoubt(failures []Failure) (versions []version.Version) {
	add := func(v version.Version) {
		if !slices.ContainsFunc(versions, v.Equal) {
			versions = append(versions, v)
		}
	}
	for _, f := range failures {
		add(f.Version)
	}
	for _, m := range r.Members {
		for _, o := range m.Terms.Orders {
			if o.Kind == brake.OrderHalt && o.Addon == r.ID.Addon {
				add(o.Version)
			}
		}
	}
	slices.SortFunc(versions, version.Version.Compare)
	return versions
}
