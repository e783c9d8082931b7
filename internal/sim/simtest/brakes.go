package simtest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"drover/internal/sim/ocmsim"
)

// Brakes is one rollout rule, for an organization or one of its sectors.
type Brakes struct {
	Org, Sector string
	// Zone is an IANA name.
	Zone                             string
	PoolsKeepSchedule, Healthy, Stay bool
	MinAge, StayFor                  time.Duration
	MinClusters, Failures            int
	Freezes                          []Freeze
	// A rule has at most one of MinorApprovals and AnyApprovals.
	MinorApprovals, AnyApprovals int
	Window, Expected             time.Duration
	Checks                       []CheckRule
	Preflight                    Preflight
}

// Freeze is a stretch in which no upgrade may start.
type Freeze struct {
	From, Until time.Time
	MinorOnly   bool
}

func (b Brakes) entry() object {
	match, soak := object{"org": b.Org}, object{"minAge": b.MinAge.String(), "minClusters": b.MinClusters, "requireHealthy": b.Healthy, "stay": b.Stay}
	rule := object{"match": match, "soak": soak, "freezes": each(b.Freezes, func(f Freeze) object {
		return object{"from": f.From, "until": f.Until, "only": map[bool]string{true: "minor", false: "all"}[f.MinorOnly]}
	})}
	if b.Sector != "" {
		match["sector"] = b.Sector
	}
	if b.StayFor > 0 {
		soak["stayFor"] = b.StayFor.String()
	}
	if b.Zone != "" {
		rule["timezone"] = b.Zone
	}
	if b.PoolsKeepSchedule {
		rule["nodePools"] = "schedule"
	}
	if b.Failures > 0 {
		rule["halt"] = object{"failures": b.Failures}
	}
	if b.MinorApprovals > 0 {
		rule["approval"] = object{"for": "minor", "count": b.MinorApprovals}
	}
	if b.AnyApprovals > 0 {
		rule["approval"] = object{"for": "any", "count": b.AnyApprovals}
	}
	if b.Window > 0 {
		rule["window"] = b.Window.String()
	}
	if b.Expected > 0 {
		rule["expectedDuration"] = b.Expected.String()
	}
	if b.Preflight != "" {
		rule["preflight"] = b.Preflight.entry()
	}
	rule["checks"] = each(b.Checks, CheckRule.entry)
	return rule
}

// brakes joins the rules over a member.
func (m *member) brakes() (all Brakes) {
	for _, b := range m.rollout.replay.Brakes {
		if b.Org != m.rollout.org.ID || b.Sector != "" && b.Sector != m.Sector {
			continue
		}
		if b.Zone != "" && (all.Zone == "" || b.Sector != "") {
			all.Zone = b.Zone
		}
		all.PoolsKeepSchedule, all.Healthy, all.Stay = all.PoolsKeepSchedule || b.PoolsKeepSchedule, all.Healthy || b.Healthy, all.Stay || b.Stay
		all.MinAge, all.MinClusters, all.Failures = max(all.MinAge, b.MinAge), max(all.MinClusters, b.MinClusters), max(all.Failures, b.Failures)
		all.Freezes, all.Checks = append(all.Freezes, b.Freezes...), append(all.Checks, b.Checks...)
		all.StayFor = max(all.StayFor, b.StayFor)
		all.Preflight = all.Preflight.join(b.Preflight)
		all.MinorApprovals, all.AnyApprovals = max(all.MinorApprovals, b.MinorApprovals), max(all.AnyApprovals, b.AnyApprovals)
		all.Window, all.Expected = min(cmp.Or(all.Window, b.Window), cmp.Or(b.Window, all.Window)), max(all.Expected, b.Expected)
	}
	return all
}

// mishap is an upgrade that failed.
type mishap struct {
	cluster, version string
	// known is the first pass that cannot have missed it; zero if all may have.
	at, known time.Time
}

// noteFailure works out when drover must know: it has to see the upgrade run, or listed as failed.
func (m *member) noteFailure(e ocmsim.Event) {
	r := m.rollout
	seenFrom, seenUntil := m.bookings[e.PolicyID], e.At
	if !slices.ContainsFunc(r.replay.Failures, func(f ocmsim.Failure) bool { return f.Version == e.Version && f.Kind == ocmsim.Vanish }) {
		seenUntil = e.At.Add(time.Hour)
	}
	earliest := e.At
	if m.Provider != "" {
		// Only a failure that has lasted counts, and those of scenarios last for hours.
		earliest = e.At.Add(40 * time.Minute)
		seenUntil = earliest.Add(Interval)
	}
	f := mishap{cluster: m.Name, version: e.Version, at: e.At}
	seen := slices.ContainsFunc(r.passes, func(at time.Time) bool { return at.After(seenFrom) && at.Before(seenUntil) })
	if i := slices.IndexFunc(r.passes, func(at time.Time) bool { return !at.Before(earliest) }); seen && i >= 0 && r.replay.calm(seenFrom, r.passes[i].Add(2*Interval)) {
		f.known = r.passes[i]
	}
	r.mishaps = append(r.mishaps, f)
}

// halted says why a version is stopped. With surely, only what drover must know by then
// counts; without, all that it may.
func (m *member) halted(version string, at time.Time, surely bool) string {
	resumed := m.resumed(version, at)
	if slices.ContainsFunc(m.orders("halt", version, at), func(o Order) bool { return o.At.After(resumed) }) {
		return "it is halted by order"
	}
	for i, r := range append([]*rollout{m.rollout}, m.rollout.publishers...) {
		// A publisher needs a further pass to confirm a failure, and its inheritor one to hear of it.
		lag := time.Duration(min(i, 1)) * 2 * Interval
		failed, budget := map[string]bool{}, 1
		for _, f := range r.mishaps {
			if f.version == version && (!surely || f.at.After(resumed) && !f.known.IsZero() && !f.known.Add(lag).After(at)) && f.at.Add(day).After(resumed) {
				failed[f.cluster] = true
			}
		}
		for _, other := range r.members {
			if surely {
				budget = max(budget, other.brakes().Failures)
			}
		}
		if len(failed) >= budget {
			return fmt.Sprintf("it has failed on %d clusters of %s", len(failed), r.org.ID)
		}
	}
	return ""
}

// demand returns the cluster-time and the wall-clock time that the member asks of a version, for a slot.
func (m *member) demand(version string, at, slot time.Time) (soak, age time.Duration) {
	soak, age = time.Duration(m.SoakDays)*day, m.brakes().MinAge
	for _, o := range m.orders("expedite", version, at) {
		if o.stands(at, slot) {
			soak, age = min(soak, o.Soak), min(age, o.Soak)
		}
	}
	return soak, age
}

// unproven checks the evidence that rules ask for.
func (m *member) unproven(version string, at, slot time.Time) string {
	_, needed := m.demand(version, at, slot)
	for _, workload := range m.Workloads {
		var age time.Duration
		clusters := 0
		for _, r := range append([]*rollout{m.rollout}, m.rollout.publishers...) {
			age, clusters = max(age, r.age[soakKey{version, workload}]), clusters+r.peak[soakKey{version, workload}]
		}
		if age < needed || clusters < m.brakes().MinClusters {
			return fmt.Sprintf("it has run for %s on %d clusters for %s", age, clusters, workload)
		}
	}
	return ""
}

// leavesEarly says why the member must stay on its version. It need not on one that is stopped, or that it earns nothing for.
func (m *member) leavesEarly(e ocmsim.Event) string {
	r, needed := m.rollout, m.brakes().StayFor
	hurried := slices.ContainsFunc(m.orders("expedite", e.Version, e.At), func(o Order) bool { return o.stands(e.At, startOf(e)) })
	if needed == 0 || hurried || !r.replay.earns(m) || m.blocked(m.version)+m.halted(m.version, e.At, false) != "" {
		return ""
	}
	for _, workload := range m.Workloads {
		if age := r.age[soakKey{m.version, workload}]; age < needed {
			return fmt.Sprintf("%s has run for %s of %s for %s", m.version, age, needed, workload)
		}
	}
	return ""
}
