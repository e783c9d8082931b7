package plan

import (
	"fmt"
	"slices"
	"time"

	"drover/internal/lib/version"
)

// HoldStaying keeps a canary on its version.
var HoldStaying = define(Entry{
	Reason: "staying", Rank: RankTime, Clears: AboutUntil,
	Message: func(h Hold) string {
		if h.Detail != "" {
			return fmt.Sprintf("%s waits: as a canary it stays in %s for a later patch, since %s", h.Version, h.Lowest.Minor(), h.Detail)
		}
		if len(h.Members) == 0 {
			return fmt.Sprintf("%s waits: as a canary it stays on %s for a set time", h.Version, h.Lowest)
		}
		return fmt.Sprintf("%s waits: as a canary it stays on %s until that has soaked for %s", h.Version, h.Lowest, Names(h.Members))
	},
	Advice: expediteAdvice,
	Awaits: func(h Hold) string { return h.Lowest.String() + " to soak, as a canary" },
})

// demandFor is who waits for a version to soak under a workload.
type demandFor struct {
	// forTime lack days or age, which a canary gives by staying.
	forTime []*Member
	until   time.Time
	// forClusters lack only company for it, and clusters is the most that they ask.
	forClusters []*Member
	clusters    int
	// company counts the canaries that are on it or could still come.
	company int
}

func (p *pass) demandFor(v version.Version, workload string) *demandFor {
	key := versionWorkload{v.String(), workload}
	if a := p.demands[key]; a != nil {
		return a
	}
	a, have := &demandFor{}, p.evidence(v, workload)
	for _, m := range p.Members {
		if m.Invalid != "" || m.Skip(p.now) != nil || m.Version.IsZero() || v.Less(m.Version) || !slices.Contains(m.Policy.Workloads, workload) {
			continue
		}
		if m.Version.Equal(v) {
			a.company += one(m.GivesEvidence(p.Watch)) * m.count()
		} else if p.unblocked(m, v, nil) {
			p.addDemand(a, m, v, workload, have)
		}
	}
	slices.SortFunc(a.forTime, byName)
	slices.SortFunc(a.forClusters, byName)
	p.demands[key] = a
	return a
}

func (p *pass) addDemand(a *demandFor, m *Member, v version.Version, workload string, have Record) {
	need := p.demand(m, v)
	if need.clusters > have.Clusters {
		a.forClusters, a.clusters = append(a.forClusters, m), max(a.clusters, need.clusters)
	} else if m.Terms.Soak.Stay && m.GivesEvidence(p.Watch) && slices.ContainsFunc(m.Available, v.Equal) && p.willSoak(need, m, v) {
		a.company += m.count()
	}
	lack := max(need.age-have.Age(), time.Duration((need.days-p.days(need, v, workload))/float64(max(have.Present, 1))*float64(day)))
	if lack > time.Millisecond {
		a.forTime, a.until = append(a.forTime, m), later(a.until, p.now.Add(lack).Round(time.Second))
	}
}

// willSoak reports whether each of a member's workloads has soaked a version for long enough, or is adding to that.
func (p *pass) willSoak(need demand, m *Member, v version.Version) bool {
	return !slices.ContainsFunc(m.Policy.Workloads, func(w string) bool {
		have := p.evidence(v, w)
		return have.Present == 0 && (have.Age() < need.age || p.days(need, v, w) < need.days)
	})
}

func one(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// mayLeave keeps a canary on its version while that helps the version to soak.
// An expedited version does not wait for that.
func (p *pass) mayLeave(m *Member, v version.Version, why *holds) bool {
	return p.expedite(m, v) != nil || p.hasStayed(m, v, why) && p.keepsWayIn(m, v, why)
}

func (p *pass) hasStayed(m *Member, v version.Version, why *holds) bool {
	rule := m.Terms.Soak
	if !rule.Stay && rule.StayFor == 0 || !m.GivesEvidence(p.Watch) || !p.unblocked(m, m.Version, nil) {
		return true
	}
	for _, w := range m.Policy.Workloads {
		hold := Hold{Reason: HoldStaying, Version: v, Lowest: m.Version, Workload: w}
		if lack := rule.StayFor - p.evidence(m.Version, w).Age(); lack > time.Millisecond {
			hold.Until = p.now.Add(lack).Round(time.Second)
		}
		if rule.Stay {
			switch a := p.demandFor(m.Version, w); {
			case len(a.forTime) > 0:
				hold.Members, hold.Until = a.forTime, later(hold.Until, a.until)
			case len(a.forClusters) > 0 && a.company >= a.clusters:
				hold.Members = a.forClusters
			}
		}
		if len(hold.Members) > 0 || !hold.Until.IsZero() {
			why.add(hold)
			return false
		}
	}
	return true
}

// inOrder returns the member's versions, the most wanted last. That is the highest,
// except that a staying canary joins others on a version that lacks clusters:
// canaries that each took the newest release would never meet.
func (p *pass) inOrder(m *Member) []version.Version {
	if m.Steered() {
		return p.steeredOrder(m)
	}
	if !m.Terms.Soak.Stay {
		return m.Available
	}
	rank := func(v version.Version) int {
		if p.expedite(m, v) != nil {
			return 2
		}
		return one(slices.ContainsFunc(m.Policy.Workloads, func(w string) bool { return p.lacksCompany(v, w) }))
	}
	return slices.SortedStableFunc(slices.Values(m.Available), func(a, b version.Version) int { return rank(a) - rank(b) })
}

func (p *pass) lacksCompany(v version.Version, workload string) bool {
	return p.occupied(v, workload) && len(p.demandFor(v, workload).forClusters) > 0
}

// occupied reports whether a cluster with a workload runs a version, or is booked for it.
func (p *pass) occupied(v version.Version, workload string) bool {
	return p.evidence(v, workload).Present > 0 || p.boundVersions()[versionWorkload{v.String(), workload}]
}

func (p *pass) boundVersions() map[versionWorkload]bool {
	if p.bound == nil {
		p.bound = map[versionWorkload]bool{}
		for _, m := range p.Members {
			for _, b := range m.bookings() {
				if b.Pool == "" {
					p.noteBound(m, b.Version)
				}
			}
		}
	}
	return p.bound
}

func (p *pass) noteBound(m *Member, v version.Version) {
	for _, w := range m.Policy.Workloads {
		p.boundVersions()[versionWorkload{v.String(), w}] = true
	}
}
