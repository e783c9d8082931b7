package plan

import (
	"slices"
	"time"

	"drover/internal/version"
)

// audience is who waits for a version to soak under a workload.
type audience struct {
	// forTime lack days or age, which a canary gives by staying.
	forTime []*Member
	until   time.Time
	// forClusters lack only company for it, and clusters is the most that they ask.
	forClusters []*Member
	clusters    int
	// company counts the canaries that are on it or could still come.
	company int
}

func (p *pass) audience(v version.Version, workload string) *audience {
	key := versionWorkload{v.String(), workload}
	if a := p.audiences[key]; a != nil {
		return a
	}
	a, have := &audience{}, p.evidence(v, workload)
	for _, m := range p.Members {
		if m.Invalid != "" || m.Version.IsZero() || v.Less(m.Version) || !slices.Contains(m.Policy.Workloads, workload) {
			continue
		}
		if m.Version.Equal(v) {
			a.company += count(m.Witness(p.Watch)) * m.heads()
		} else if p.unblocked(m, v, nil) {
			p.attend(a, m, v, workload, have)
		}
	}
	slices.SortFunc(a.forTime, byName)
	slices.SortFunc(a.forClusters, byName)
	p.audiences[key] = a
	return a
}

func (p *pass) attend(a *audience, m *Member, v version.Version, workload string, have Record) {
	need := p.demand(m, v)
	if need.clusters > have.Clusters {
		a.forClusters, a.clusters = append(a.forClusters, m), max(a.clusters, need.clusters)
	} else if m.Terms.Soak.Stay && m.Witness(p.Watch) && slices.ContainsFunc(m.Available, v.Equal) {
		a.company += m.heads()
	}
	lack := max(need.age-have.Age(), time.Duration((need.days-p.days(need, v, workload))/float64(max(have.Present, 1))*float64(day)))
	if lack > time.Millisecond {
		a.forTime, a.until = append(a.forTime, m), later(a.until, p.now.Add(lack).Round(time.Second))
	}
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// mayLeave keeps a canary on its version while that helps the version to soak.
// An expedited version does not wait for that.
func (p *pass) mayLeave(m *Member, v version.Version, why *holds) bool {
	return p.expedite(m, v) != nil || p.hasStayed(m, v, why)
}

func (p *pass) hasStayed(m *Member, v version.Version, why *holds) bool {
	rule := m.Terms.Soak
	if !rule.Stay && rule.StayFor == 0 || !m.Witness(p.Watch) || !p.unblocked(m, m.Version, nil) {
		return true
	}
	for _, w := range m.Policy.Workloads {
		hold := Hold{Reason: Staying, Version: v, Lowest: m.Version, Workload: w}
		if lack := rule.StayFor - p.evidence(m.Version, w).Age(); lack > time.Millisecond {
			hold.Until = p.now.Add(lack).Round(time.Second)
		}
		if rule.Stay {
			switch a := p.audience(m.Version, w); {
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
	if !m.Terms.Soak.Stay {
		return m.Available
	}
	rank := func(v version.Version) int {
		if p.expedite(m, v) != nil {
			return 2
		}
		return count(slices.ContainsFunc(m.Policy.Workloads, func(w string) bool { return p.lacksCompany(v, w) }))
	}
	return slices.SortedStableFunc(slices.Values(m.Available), func(a, b version.Version) int { return rank(a) - rank(b) })
}

func (p *pass) lacksCompany(v version.Version, workload string) bool {
	if p.bound == nil {
		p.bound = map[versionWorkload]bool{}
		for _, m := range p.Members {
			for _, b := range m.bookings() {
				for _, w := range m.Policy.Workloads {
					key := versionWorkload{b.Version.String(), w}
					p.bound[key] = p.bound[key] || b.Pool == ""
				}
			}
		}
	}
	occupied := p.evidence(v, workload).Present > 0 || p.bound[versionWorkload{v.String(), workload}]
	return occupied && len(p.audience(v, workload).forClusters) > 0
}
