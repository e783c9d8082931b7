package plan

import (
	"maps"
	"time"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// evidenceKept is how long a version's evidence outlasts the last cluster on it.
const evidenceKept = 400 * day

// Evidence is what drover has seen for itself of each version's soak. Rules can
// ask for it beside the History, which it never changes.
type Evidence struct {
	Checked time.Time `json:"checked,omitzero"`
	// Versions are by version, then workload.
	Versions map[string]map[string]Record `json:"versions,omitempty"`
}

// Record is the evidence for one version under one workload.
type Record struct {
	// Seconds is the wall-clock time with at least one cluster on it.
	Seconds float64 `json:"seconds"`
	// Days are cluster-days, as in the History.
	Days float64 `json:"days"`
	// Clusters is the most that ran it at one time, and Present how many did at the last pass.
	Clusters int `json:"clusters"`
	Present  int `json:"present,omitempty"`
	// Left is when a pass first found no cluster on it.
	Left time.Time `json:"left,omitzero"`
}

// Age is the wall-clock time with at least one cluster on the version.
func (r Record) Age() time.Duration { return time.Duration(r.Seconds * float64(time.Second)) }

// Of returns the evidence for a version under a workload.
func (e Evidence) Of(v version.Version, workload string) Record {
	return e.Versions[v.String()][workload]
}

// GivesEvidence reports whether the member's time on its version counts as evidence.
func (m *Member) GivesEvidence(watch brake.Watch) bool {
	return m.Earning() && (!watch.RequireTelemetry || m.Reporting.Value)
}

// Advance returns the evidence brought up to now, and leaves e as it was. The time
// between two passes counts only for as many clusters as both of them saw.
func (e Evidence) Advance(members []*Member, watch brake.Watch, now time.Time) Evidence {
	elapsed := max(now.Sub(e.Checked), 0)
	if e.Checked.IsZero() || watch.MaxGap > 0 && elapsed > watch.MaxGap {
		elapsed = 0
	}
	present := map[versionWorkload]int{}
	for _, m := range members {
		for _, w := range m.Policy.Workloads {
			if m.GivesEvidence(watch) {
				present[versionWorkload{m.Version.String(), w}] += m.count()
			}
		}
	}
	next := Evidence{Checked: later(e.Checked, now.UTC()), Versions: map[string]map[string]Record{}}
	for v, workloads := range e.Versions {
		for w, r := range workloads {
			if key := (versionWorkload{v, w}); r.Present > 0 && present[key] == 0 {
				present[key] = 0
			}
			if r.Present > 0 || now.Sub(r.Left) < evidenceKept {
				next.Versions[v] = workloads
			}
		}
	}
	copied := map[string]bool{}
	for key, n := range present {
		if !copied[key.version] {
			copied[key.version], next.Versions[key.version] = true, map[string]Record{}
			maps.Copy(next.Versions[key.version], e.Versions[key.version])
		}
		next.Versions[key.version][key.workload] = e.Versions[key.version][key.workload].credit(n, elapsed, now)
	}
	return next
}

func (r Record) credit(present int, elapsed time.Duration, now time.Time) Record {
	if stayed := min(r.Present, present); stayed > 0 {
		r.Seconds += elapsed.Seconds()
		r.Days += float64(stayed) * float64(elapsed) / float64(day)
	}
	r.Present, r.Clusters, r.Left = present, max(r.Clusters, present), time.Time{}
	if present == 0 {
		r.Left = now.UTC()
	}
	return r
}

// Rewind is History.Rewind for the evidence.
func (e Evidence) Rewind(now time.Time) Evidence {
	ahead := e.Checked.Sub(now)
	next := Evidence{Checked: now.UTC(), Versions: map[string]map[string]Record{}}
	for v, workloads := range e.Versions {
		next.Versions[v] = map[string]Record{}
		for name, r := range workloads {
			r.Seconds = takeBack(r.Seconds, ahead.Seconds(), min(r.Present, 1))
			r.Days = takeBack(r.Days, float64(ahead)/float64(day), r.Present)
			next.Versions[v][name] = r
		}
	}
	return next
}
