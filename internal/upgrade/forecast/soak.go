package forecast

import (
	"maps"
	"time"

	"drover/internal/upgrade/plan"
)

// stint is a version under a workload.
type stint struct{ version, workload string }

// startSoak gives the run a history of its own, which it then changes in place.
func (r *run) startSoak(now time.Time) {
	r.History = copyOf(r.History.Advance(r.Members, now))
	// Passes come at every interval, however far the forecast jumps.
	if r.Watch.MaxGap >= r.world.Interval {
		r.Watch.MaxGap = 0
	}
	if r.proves {
		r.Evidence = r.Evidence.Advance(r.Members, r.Watch, now)
	}
}

func copyOf(h plan.History) plan.History {
	versions := make(map[string]plan.VersionHistory, len(h.Versions))
	for v, history := range h.Versions {
		versions[v] = plan.VersionHistory{Workloads: maps.Clone(history.Workloads)}
	}
	h.Versions = versions
	return h
}

// earn counts a cluster in or out of those that soak its version.
func (r *run) earn(c *cluster, by int) {
	if !c.Earning() {
		return
	}
	for _, w := range c.Policy.Workloads {
		s := stint{c.Version.String(), w}
		r.earning[s] += by
		if r.earning[s] == 0 {
			delete(r.earning, s)
		}
		r.add(s, 0)
	}
}

func (r *run) add(s stint, days float64) {
	workloads := r.History.Versions[s.version].Workloads
	if workloads == nil {
		workloads = map[string]plan.Soak{}
		r.History.Versions[s.version] = plan.VersionHistory{Workloads: workloads}
	}
	workloads[s.workload] = plan.Soak{Days: workloads[s.workload].Days + days}
}

// credit brings the soak up to a time.
func (r *run) credit(until time.Time) {
	elapsed := until.Sub(r.History.CheckIn.Time)
	if elapsed <= 0 {
		return
	}
	for s, n := range r.earning {
		r.add(s, float64(n)*float64(elapsed)/float64(day))
	}
	r.History.CheckIn.Time = until
	if r.proves {
		r.Evidence = r.Evidence.Advance(r.allMembers(), r.Watch, until)
	}
}

// readPublishers gives the run what its publishers had stored at a time.
func (r *run) readPublishers(at time.Time) {
	for i, pub := range r.publishers {
		if pub == nil || r.Publishers[i].History.Failed() {
			continue
		}
		pub.credit(at)
		history := copyOf(pub.History)
		history.Stats = history.StatsOf(pub.allMembers(), at)
		r.Publishers[i].History, r.Publishers[i].Evidence = plan.Known(history), pub.Evidence
	}
}

// pace is the most cluster-days that a soak can gain in a day.
func (r *run) pace(s stint) int {
	pace := r.earning[s]
	for _, pub := range r.publishers {
		if pub != nil && r.History.Knows(s.workload) {
			pace += pub.earning[s]
		}
	}
	return pace
}
