package plan

import (
	"cmp"
	"fmt"
	"slices"

	"drover/internal/lib/version"
)

// The waits for an organization that the rollout inherits from.
var (
	HoldPublisher = define(Entry{
		Reason: "publisher", Rank: RankOthers,
		Message: func(h Hold) string {
			return fmt.Sprintf("%s waits for %s, which still runs %s for %s", h.Version, awaitsPublisher(h), h.Lowest, h.Workload)
		},
		Advice: func(h Hold, _ Place) string { return "wait for the clusters of " + h.Publisher + " to upgrade" },
		Awaits: awaitsPublisher,
	})
	HoldPublisherUnknown = define(Entry{
		Reason: "publisher-unknown", Rank: RankPerson,
		Message: func(h Hold) string {
			return fmt.Sprintf("%s waits for %s: %s", h.Version, awaitsPublisher(h), cmp.Or(h.Detail, "it has published no versions yet"))
		},
		Advice: func(h Hold, _ Place) string {
			return "run drover upgrades apply for " + h.Publisher + " with the same --state"
		},
		Awaits: awaitsPublisher,
	})
)

func awaitsPublisher(h Hold) string { return ownerNoun(h.OfFleet) + " " + h.Publisher }

// Publisher is an organization or fleet whose history this rollout inherits.
type Publisher struct {
	ID   ID
	Name string
	// Aliases are the names that earlier passes knew it by.
	Aliases []string
	History Fact[History]
	// Evidence is empty where it could not be read, which can only delay.
	Evidence Evidence
	Failures Fact[[]Failure]
}

func (pub Publisher) isFleet() bool { return pub.ID.Kind == Fleet }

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
			why.add(Hold{Reason: HoldPublisherUnknown, Version: v, Publisher: pub.Name, OfFleet: pub.isFleet(), Detail: pub.History.Failure})
			continue
		}
		for _, w := range m.Policy.Workloads {
			if lowest, caps := p.publishedCap(pub.History.Value.Stats, w); caps && lowest.Less(v) {
				passed = false
				why.add(Hold{Reason: HoldPublisher, Version: v, Publisher: pub.Name, OfFleet: pub.isFleet(), Workload: w, Lowest: lowest})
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
