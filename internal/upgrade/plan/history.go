package plan

import (
	"maps"
	"math"
	"slices"
	"time"

	"drover/internal/lib/version"
)

const day = 24 * time.Hour

// History is how long each version has soaked. Its JSON is qontract-reconcile's,
// which rejects additions.
type History struct {
	CheckIn  Stamp                     `json:"check_in"`
	Versions map[string]VersionHistory `json:"versions"`
	Stats    *Stats                    `json:"stats"`
}

// VersionHistory is one version's soak, by workload.
type VersionHistory struct {
	Workloads map[string]Soak `json:"workloads"`
}

// Soak is in cluster-days: two clusters earn two a day.
type Soak struct {
	Days      float64  `json:"soak_days"`
	Reporting []string `json:"reporting"`
}

// Stats are the lowest running versions, which cap the rollouts that inherit.
type Stats struct {
	MinVersion  version.Version            `json:"min_version"`
	PerWorkload map[string]version.Version `json:"min_version_per_workload"`
}

// Days returns a version's soak under a workload.
func (h History) Days(v version.Version, workload string) float64 {
	return h.Versions[v.String()].Workloads[workload].Days
}

// Knows reports whether any version has been seen under the workload.
func (h History) Knows(workload string) bool {
	for _, v := range h.Versions {
		if _, ok := v.Workloads[workload]; ok {
			return true
		}
	}
	return false
}

// Advance returns the history brought up to now, and leaves h as it was.
func (h History) Advance(members []*Member, now time.Time) History {
	next := History{CheckIn: h.CheckIn, Versions: map[string]VersionHistory{}, Stats: h.StatsOf(members, now)}
	maps.Copy(next.Versions, h.Versions)
	elapsed := 0.0
	if now.After(h.CheckIn.Time) {
		if !h.CheckIn.IsZero() {
			elapsed = float64(now.Sub(h.CheckIn.Time)) / float64(day)
		}
		next.CheckIn = Stamp{now.UTC()}
	}
	for v, byWorkload := range earners(members) {
		workloads := map[string]Soak{}
		maps.Copy(workloads, h.Versions[v].Workloads)
		for workload, names := range byWorkload {
			workloads[workload] = workloads[workload].credit(names, elapsed)
		}
		next.Versions[v] = VersionHistory{Workloads: workloads}
	}
	return next
}

// Rewind returns the history as of now, for one that was checked in at a time still to come. Each soak loses the time in between.
func (h History) Rewind(now time.Time) History {
	ahead := float64(h.CheckIn.Sub(now)) / float64(day)
	next := History{CheckIn: Stamp{now.UTC()}, Versions: map[string]VersionHistory{}, Stats: h.Stats}
	for v, history := range h.Versions {
		workloads := map[string]Soak{}
		for name, soak := range history.Workloads {
			soak.Days = takeBack(soak.Days, ahead, len(soak.Reporting))
			workloads[name] = soak
		}
		next.Versions[v] = VersionHistory{Workloads: workloads}
	}
	return next
}

// takeBack subtracts a false credit, for as many of the clusters as the total can have been given it by.
func takeBack(total, credit float64, clusters int) float64 {
	return total - credit*min(math.Floor(total/credit), float64(clusters))
}

// earners lists the names of the members that earn soak, by version and workload.
func earners(members []*Member) map[string]map[string][]string {
	found := map[string]map[string][]string{}
	for _, m := range members {
		if !m.Earning() || len(m.Policy.Workloads) == 0 {
			continue
		}
		v := m.Version.String()
		if found[v] == nil {
			found[v] = map[string][]string{}
		}
		for _, workload := range m.Policy.Workloads {
			found[v][workload] = append(found[v][workload], m.Name)
		}
	}
	return found
}

// credit gives the days to each name that was reporting already, and notes the others.
func (s Soak) credit(names []string, days float64) Soak {
	reporting := make(map[string]bool, len(s.Reporting))
	for _, name := range s.Reporting {
		reporting[name] = true
	}
	var added []string
	for _, name := range names {
		if reporting[name] {
			s.Days += days
		} else {
			added = append(added, name)
		}
	}
	if len(added) > 0 {
		slices.Sort(added)
		s.Reporting = slices.Concat(s.Reporting, slices.Compact(added))
	}
	return s
}

// StatsOf finds the lowest running versions. A member whose version could not be
// read is taken to be as far back as the stored stats allow, so that an outage
// never lets an inheritor go ahead. One that is skipped holds no inheritor.
func (h History) StatsOf(members []*Member, now time.Time) *Stats {
	members = without(members, func(m *Member) bool { return m.Skip(now) != nil })
	if len(members) == 0 {
		return h.Stats
	}
	stats := &Stats{PerWorkload: map[string]version.Version{}}
	for _, m := range members {
		running := m.Proven()
		if running.IsZero() && h.Stats == nil {
			return nil
		}
		stats.MinVersion = lower(stats.MinVersion, h.Stats.assume(running, m, ""))
		for _, w := range m.Policy.Workloads {
			stats.PerWorkload[w] = lower(stats.PerWorkload[w], h.Stats.assume(running, m, w))
		}
	}
	return stats
}

func (s *Stats) assume(running version.Version, m *Member, workload string) version.Version {
	if !running.IsZero() {
		return running
	}
	stored, ok := s.PerWorkload[workload]
	if !ok {
		stored = s.MinVersion
	}
	return lower(m.Version, stored)
}

// lower returns the older version, where a zero one means none yet.
func lower(sofar, v version.Version) version.Version {
	if sofar.IsZero() {
		return v
	}
	return version.Min(sofar, v)
}
