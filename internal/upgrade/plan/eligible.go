package plan

import (
	"slices"
	"strings"

	"drover/internal/pyregex"
	"drover/internal/version"
)

// rule reports whether it lets the member go to a version. Given somewhere to
// put them, it lists every hold; given nil, it stops at the first.
type rule func(p *pass, m *Member, v version.Version, why *holds) bool

func (p *pass) eligible(m *Member, v version.Version, why *holds) bool {
	passed := true
	for _, allows := range [...]rule{
		(*pass).unblocked, (*pass).unsuspected, (*pass).unfrozen, (*pass).soaked, (*pass).sectorsAhead, (*pass).publishersAhead, (*pass).mayLeave,
	} {
		if passed = allows(p, m, v, why) && passed; !passed && why == nil {
			break
		}
	}
	return passed
}

// unblocked takes a halt for a block too.
func (p *pass) unblocked(m *Member, v version.Version, why *holds) bool {
	passed := p.unhalted(m, v, why)
	for i, patterns := range [...][]*pyregex.Pattern{p.Settings.Blocked, m.Policy.Blocked} {
		for _, pattern := range patterns {
			hit, failure := blocks(pattern, p.ID.Addon, v)
			if !hit {
				continue
			}
			if passed = false; why == nil {
				return false
			}
			why.add(Hold{Reason: Blocked, Version: v, Pattern: pattern.String(), Own: i == 1, Detail: failure})
		}
	}
	return passed
}

// blocks also holds where the pattern cannot be run: a brake stays on.
func blocks(pattern *pyregex.Pattern, addon string, v version.Version) (hit bool, failure string) {
	subject := v.String()
	if addon != "" {
		if !strings.HasPrefix(strings.TrimPrefix(pattern.String(), "^"), addon+"/") {
			return false, ""
		}
		subject = addon + "/" + subject
	}
	hit, err := pattern.Search(subject)
	if err != nil {
		return true, err.Error()
	}
	return hit, ""
}

func (p *pass) inherits(workload string) bool {
	if len(p.Publishers) == 0 {
		return false
	}
	known, ok := p.known[workload]
	if !ok {
		known = p.History.Knows(workload)
		p.known[workload] = known
	}
	return known
}

// inheritedPace is the least that publishers add a day. Their histories do not
// say who still runs a version, except that one member runs the lowest.
func (p *pass) inheritedPace(v version.Version, workload string) (pace int) {
	for _, pub := range p.Publishers {
		if stats := pub.History.Value.Stats; stats != nil && p.inherits(workload) && stats.PerWorkload[workload].Equal(v) {
			pace++
		}
	}
	return pace
}

func (p *pass) publishersAhead(m *Member, v version.Version, why *holds) bool {
	if m.Policy.Sector == "" {
		return true
	}
	passed := true
	for _, pub := range p.Publishers {
		if pub.History.Value.Stats == nil {
			passed = false
			why.add(Hold{Reason: PublisherUnknown, Version: v, Publisher: pub.Name, Detail: pub.History.Failure})
			continue
		}
		for _, w := range m.Policy.Workloads {
			if lowest, caps := p.publishedCap(pub.History.Value.Stats, w); caps && lowest.Less(v) {
				passed = false
				why.add(Hold{Reason: PublisherBehind, Version: v, Publisher: pub.Name, Workload: w, Lowest: lowest})
			}
		}
	}
	return passed
}

// publishedCap returns the highest version that a publisher allows for a workload.
func (p *pass) publishedCap(stats *Stats, workload string) (lowest version.Version, caps bool) {
	if lowest, ok := stats.PerWorkload[workload]; ok {
		return lowest, true
	}
	elsewhere := slices.ContainsFunc(p.Publishers, func(pub Publisher) bool {
		other := pub.History.Value.Stats
		return other != nil && !other.PerWorkload[workload].IsZero()
	})
	return stats.MinVersion, !elsewhere
}
