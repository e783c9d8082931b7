package plan

import (
	"fmt"
	"math"
	"slices"
	"time"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
	"drover/internal/policy/rollout"
)

// The waits for soak.
var (
	HoldSoaking = define(Entry{
		Reason: "soaking", Rank: RankTime, Clears: AboutUntil, Unit: ClusterDays,
		Message: func(h Hold) string {
			return fmt.Sprintf("%s has soaked %s of %s days for %s", h.Version, figure(h.Have), figure(h.Need), h.Workload) + soakNotes(h)
		},
		Advice: func(h Hold, at Place) string {
			lower := "lower " + at.setting(rollout.LabelSoakDays, "conditions.soakDays")
			if h.Until.IsZero() {
				return fmt.Sprintf("get a healthy cluster with workload %s onto %s, or %s", h.Workload, h.Version, lower)
			}
			return "wait, or " + lower
		},
		Awaits: func(h Hold) string {
			return fmt.Sprintf("%g %s of soak for %s", h.Need, plural(int(math.Ceil(h.Need)), "cluster-day", "cluster-days"), h.Workload)
		},
	})
	HoldMinAge = define(Entry{
		Reason: "min-age", Rank: RankTime, Clears: AboutUntil, Unit: Hours,
		Message: func(h Hold) string {
			return fmt.Sprintf("%s has run %s of %s hours for %s", h.Version, figure(h.Have), figure(h.Need), h.Workload) + soakNotes(h)
		},
		Advice: expediteAdvice,
		Awaits: func(h Hold) string { return fmt.Sprintf("the version to be %g hours old", h.Need) },
	})
	HoldMinClusters = define(Entry{
		Reason: "min-clusters", Rank: RankTime, Unit: Clusters,
		Message: func(h Hold) string {
			return fmt.Sprintf("%s has run on %s of %s clusters at a time for %s", h.Version, figure(h.Have), figure(h.Need), h.Workload)
		},
		Advice: func(h Hold, _ Place) string {
			return fmt.Sprintf("get more clusters with workload %s onto %s, or lower the rule's soak.minClusters", h.Workload, h.Version)
		},
		Awaits: func(h Hold) string {
			return fmt.Sprintf("%g %s to run it", h.Need, plural(int(h.Need), "cluster", "clusters"))
		},
	})
)

func expediteAdvice(h Hold, at Place) string {
	return "wait or, for an urgent fix: " + at.order(brake.OrderExpedite, h.Version, at.only()) + " --soak 0 --until 1d --reason TEXT"
}

func soakNotes(h Hold) (text string) {
	if h.Source != "" {
		text += " (expedited by " + h.Source + ")"
	}
	if h.Detail != "" {
		text += " (" + h.Detail + ")"
	}
	if h.Until.IsZero() {
		text += ", and no cluster is adding to that"
	}
	return text
}

// soakSlack forgives the rounding of a sum of many small credits; it is under a millisecond.
const soakSlack = 1e-9

// demand is the soak that a member asks of a version, under each of its workloads.
type demand struct {
	days     float64
	age      time.Duration
	clusters int
	// watched is set where only the days that drover saw count.
	watched bool
}

// expediteAt returns the order that shortens a version's soak for an upgrade that starts at this time; of several, the strictest.
func (r *Rollout) expediteAt(m *Member, v version.Version, start time.Time) (order *brake.Order) {
	for _, o := range m.Terms.Orders {
		if r.concerns(o, brake.OrderExpedite, v) && !o.Expired(start) && (order == nil || o.SoakSeconds > order.SoakSeconds) {
			order = o.Order
		}
	}
	return order
}

// expedite is expediteAt for the member's next slot.
func (p *pass) expedite(m *Member, v version.Version) *brake.Order {
	if len(m.Terms.Orders) == 0 || m.Policy.Schedule == nil {
		return nil
	}
	return p.expediteAt(m, v, p.startOf(m, v))
}

// usualDemand is what the member's policy and rules ask.
func (m *Member) usualDemand() demand {
	rule := m.Terms.Soak
	return demand{days: float64(m.Policy.SoakDays), age: rule.MinAge, clusters: rule.MinClusters, watched: rule.Watch != brake.Watch{}}
}

// shortened returns the demand under an expedite, if there is one.
func (d demand) shortened(by *brake.Order) demand {
	if by != nil {
		d.days = min(d.days, float64(by.Soak())/float64(day))
		d.age = min(d.age, by.Soak())
	}
	return d
}

func (p *pass) demand(m *Member, v version.Version) demand {
	return m.usualDemand().shortened(p.expedite(m, v))
}

func (p *pass) soaked(m *Member, v version.Version, why *holds) bool {
	passed := p.meets(p.demand(m, v), m, v, why)
	if !passed && why != nil {
		why.expedite(v, p.expedite(m, v))
	}
	return passed
}

func (p *pass) meets(need demand, m *Member, v version.Version, why *holds) bool {
	passed := true
	for _, w := range m.Policy.Workloads {
		passed = p.hasDays(need, v, w, why) && passed
		if need.age > 0 || need.clusters > 0 {
			passed = p.hasEvidence(need, v, w, why) && passed
		}
		if !passed && why == nil {
			break
		}
	}
	return passed
}

// ripe reports whether the member could take a version under this expedite, or with nil under none.
func (p *pass) ripe(m *Member, v version.Version, expedite *brake.Order, why *holds) bool {
	return p.meets(m.usualDemand().shortened(expedite), m, v, why) && (expedite != nil || p.hasStayed(m, v, why))
}

// reliesOn returns the ids of the orders without which the version could not be booked.
func (p *pass) reliesOn(m *Member, v version.Version) []string {
	if order := p.expedite(m, v); order != nil && !p.ripe(m, v, nil, nil) {
		return []string{order.ID}
	}
	return nil
}

// expedite names the order in the soak holds that it has shortened.
func (h *holds) expedite(v version.Version, order *brake.Order) {
	for i, hold := range *h {
		if order != nil && (hold.Reason == HoldSoaking || hold.Reason == HoldMinAge) && hold.Version.Equal(v) {
			(*h)[i].Source = order.Source()
		}
	}
}

func (p *pass) hasDays(need demand, v version.Version, w string, why *holds) bool {
	if need.days == 0 {
		return true
	}
	have := p.days(need, v, w)
	if have+soakSlack >= need.days {
		return true
	}
	if why != nil {
		hold := Hold{Reason: HoldSoaking, Version: v, Workload: w, Have: have, Need: need.days, Members: p.soakers(v, w)}
		pace := len(hold.Members) + p.inheritedPace(v, w)
		if need.watched {
			pace = p.evidence(v, w).Present
			if stored := p.soak(v, w); figure(stored) != figure(have) {
				hold.Detail = figure(stored) + " are stored, but only watched time counts"
			}
		}
		if pace > 0 {
			hold.Until = p.now.Add(time.Duration((need.days - have) / float64(pace) * float64(day))).Round(time.Second)
		}
		why.add(hold)
	}
	return false
}

func (p *pass) hasEvidence(need demand, v version.Version, w string, why *holds) bool {
	have := p.evidence(v, w)
	young := have.Age()+time.Millisecond < need.age
	if young {
		hold := Hold{Reason: HoldMinAge, Version: v, Workload: w, Have: have.Age().Hours(), Need: need.age.Hours()}
		if have.Present > 0 {
			hold.Until = p.now.Add(need.age - have.Age()).Round(time.Second)
		}
		why.add(hold)
	}
	if have.Clusters < need.clusters {
		why.add(Hold{Reason: HoldMinClusters, Version: v, Workload: w, Have: float64(have.Clusters), Need: float64(need.clusters)})
	}
	return !young && have.Clusters >= need.clusters
}

// days returns the soak that counts towards a demand.
func (p *pass) days(need demand, v version.Version, workload string) float64 {
	if need.watched {
		return min(p.soak(v, workload), p.evidence(v, workload).Days)
	}
	return p.soak(v, workload)
}

// soak returns a version's own and inherited days under a workload.
func (p *pass) soak(v version.Version, workload string) float64 {
	days := p.History.Days(v, workload)
	if p.inherits(workload) {
		for _, pub := range p.Publishers {
			days += pub.History.Value.Days(v, workload)
		}
	}
	return days
}

// evidence joins own and inherited evidence. Ages overlap, so the greatest counts.
func (p *pass) evidence(v version.Version, workload string) Record {
	sum := p.Evidence.Of(v, workload)
	if p.inherits(workload) {
		for _, pub := range p.Publishers {
			r := pub.Evidence.Of(v, workload)
			sum = Record{Seconds: max(sum.Seconds, r.Seconds), Days: sum.Days + r.Days, Clusters: sum.Clusters + r.Clusters, Present: sum.Present + r.Present}
		}
	}
	return sum
}

func (p *pass) hasExpedite(m *Member) bool {
	return slices.ContainsFunc(m.Available, func(v version.Version) bool { return p.expedite(m, v) != nil })
}
