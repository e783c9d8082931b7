package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// HoldHalted is a version that failures or an order have stopped.
var HoldHalted = define(Entry{
	Reason: "halted", Rank: RankStop,
	Message: func(h Hold) string {
		return fmt.Sprintf("%s is halted: %s", h.Version, h.Halt.Evidence()) + h.poolStays()
	},
	Advice: func(h Hold, at Place) string {
		return "wait for a later release or, once the cause is understood: " + at.order(brake.OrderResume, h.Version, h.Halt.Scope(at.Org))
	},
})

// FailureKind is how an upgrade went wrong.
type FailureKind string

// The kinds of failure.
const (
	FailureFailed    FailureKind = "failed"
	FailureVanished  FailureKind = "vanished"
	FailureUnhealthy FailureKind = "unhealthy"
	FailureCheck     FailureKind = "check"
)

// Failure is evidence against a version.
type Failure struct {
	Version   version.Version `json:"version"`
	ClusterID string          `json:"clusterId"`
	Cluster   string          `json:"cluster"`
	Pool      string          `json:"pool,omitempty"`
	UpgradeID string          `json:"upgradeId,omitempty"`
	Kind      FailureKind     `json:"kind"`
	// At is when it first showed. A later resume sets it aside.
	At     time.Time `json:"at"`
	Detail string    `json:"detail"`
	// Halted is when it used up the budget. It is stored, so that no change of rules ends a halt.
	Halted time.Time `json:"halted,omitzero"`
}

// Same reports whether both are the failure of one upgrade.
func (f Failure) Same(other Failure) bool {
	return f.ClusterID == other.ClusterID && f.Pool == other.Pool && f.UpgradeID == other.UpgradeID && f.Version.Equal(other.Version)
}

func (f Failure) where() string {
	if f.Pool != "" {
		return f.Cluster + " node pool " + f.Pool
	}
	return f.Cluster
}

// Halt is why a version is stopped: an order, or failures.
type Halt struct {
	Version  version.Version
	Since    time.Time
	Order    *brake.Order
	Failures []Failure
	// Publisher names the organization where the failures were, if that is another.
	Publisher string
	// OfFleet is set where the publisher is a fleet.
	OfFleet bool
}

// Scope returns what a resume must cover to end the halt and no other, given the name of the rollout's organization.
func (h Halt) Scope(org string) brake.Selector {
	if h.Order != nil {
		return h.Order.Match
	}
	return brake.Selector{Orgs: []string{cmp.Or(h.Publisher, org)}}
}

// Evidence says in words what the halt rests on.
func (h Halt) Evidence() string {
	if h.Order != nil {
		return fmt.Sprintf("order %s by %s: %s", h.Order.ID, h.Order.By, h.Order.Reason)
	}
	var list []string
	named := h.Failures[:min(len(h.Failures), maxNamed)]
	for i, f := range named {
		// Failures that are alike share their time and cause.
		list = append(list, f.where())
		if i+1 == len(named) || !named[i+1].At.Equal(f.At) || named[i+1].Detail != f.Detail {
			list[i] += fmt.Sprintf(" at %s (%s)", When(f.At), f.Detail)
		}
	}
	text := "it failed on " + strings.Join(list, ", ")
	if more := len(h.Failures) - len(list); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	if h.Publisher != "" {
		text += " in " + ownerNoun(h.OfFleet) + " " + h.Publisher
	}
	return text
}

// noteFailure reports whether the event is new evidence.
func (r *Rollout) noteFailure(e Event) bool {
	f := *e.failure
	// A failed upgrade may stay listed long after a later one has succeeded.
	stale := e.Member.Traits.ListsOldUpgrades && f.Kind == FailureFailed && !e.Member.Version.Less(f.Version)
	if stale || slices.ContainsFunc(r.Failures, f.Same) {
		return false
	}
	r.Failures = append(slices.Clip(r.Failures), f)
	return true
}

// trip marks the failures that have used up their budget.
func (r *Rollout) trip(now time.Time) (events []Event) {
	if !slices.ContainsFunc(r.Failures, func(f Failure) bool { return f.Halted.IsZero() }) {
		return nil
	}
	r.Failures = slices.Clone(r.Failures)
	members, strictest := map[string]*Member{}, r.strictestBudget()
	for _, m := range r.Members {
		members[m.ID] = m
	}
	for i := range r.Failures {
		f := &r.Failures[i]
		m := members[f.ClusterID]
		// With a rule unread, the budget is unknown; that rule holds the bookings meanwhile.
		if !f.Halted.IsZero() || m == nil || len(m.Terms.Unreadable) > 0 {
			continue
		}
		resumed := r.resumed(m, f.Version, "")
		live := since(r.failures(), f.Version, resumed)
		if !f.At.After(resumed) || clustersOf(live) < budget(m, strictest) {
			continue
		}
		f.Halted = now.UTC()
		if haltedAt(live).IsZero() {
			why := Halt{Failures: live}.Evidence()
			events = append(events, Event{Kind: EventHalted, Of: f.ClusterID + "/" + f.UpgradeID, Own: true, Version: f.Version, Why: why})
		}
	}
	return events
}

// strictestBudget is the lowest that a rule sets for any member, or 0 with no such rule.
func (r *Rollout) strictestBudget() (lowest int) {
	for _, m := range r.Members {
		if n := m.Terms.Halt.Failures; n > 0 && (lowest == 0 || n < lowest) {
			lowest = n
		}
	}
	return lowest
}

// budget is how many clusters must have failed for this member's failure to halt.
func budget(m *Member, strictest int) int {
	if m.Terms.Halt.Failures == 0 {
		return brake.DefaultFailures
	}
	return strictest
}

func since(failures []Failure, v version.Version, resumed time.Time) (live []Failure) {
	for _, f := range failures {
		if f.Version.Equal(v) && f.At.After(resumed) {
			live = append(live, f)
		}
	}
	return live
}

func clustersOf(failures []Failure) int {
	clusters := map[string]bool{}
	for _, f := range failures {
		clusters[f.ClusterID] = true
	}
	return len(clusters)
}

func haltedAt(failures []Failure) (first time.Time) {
	for _, f := range failures {
		if !f.Halted.IsZero() && (first.IsZero() || f.Halted.Before(first)) {
			first = f.Halted
		}
	}
	return first
}

func (r *Rollout) concerns(o brake.Binding, kind brake.OrderKind, v version.Version) bool {
	return o.Kind == kind && o.Addon == r.ID.Addon && o.Names(v)
}

// resumed returns up to when the failures of a publisher, or for "" the rollout's own, are set aside for a member.
func (r *Rollout) resumed(m *Member, v version.Version, publisher string) (until time.Time) {
	for _, o := range m.Terms.Orders {
		if r.concerns(o, brake.OrderResume, v) && (o.Direct || slices.Contains(o.Via, publisher)) && o.At.After(until) {
			until = o.At
		}
	}
	return until
}

// HaltsOf returns what halts a version for a member.
func (r *Rollout) HaltsOf(m *Member, v version.Version, now time.Time) (halts []Halt) {
	for i, o := range m.Terms.Orders {
		if r.concerns(o, brake.OrderHalt, v) && !o.Expired(now) && !slices.ContainsFunc(m.Terms.Orders[i+1:], func(later brake.Binding) bool {
			return r.concerns(later, brake.OrderResume, v) && ends(later, o)
		}) {
			halts = append(halts, Halt{Version: v, Since: o.At, Order: o.Order})
		}
	}
	if failures := r.failures(); len(failures) > 0 {
		live := since(failures, v, r.resumed(m, v, ""))
		if at := haltedAt(live); !at.IsZero() {
			halts = append(halts, Halt{Version: v, Since: at, Failures: live})
		}
	}
	for _, pub := range r.Publishers {
		live := since(pub.Failures.Value, v, r.resumed(m, v, pub.ID.OrgID))
		if len(live) == 0 {
			continue
		}
		if at, own := haltedAt(live), m.Terms.Halt.Failures; !at.IsZero() || own > 0 && clustersOf(live) >= own {
			halts = append(halts, Halt{Version: v, Since: cmp.Or(at, live[len(live)-1].At), Failures: live, Publisher: pub.Name, OfFleet: pub.isFleet()})
		}
	}
	return halts
}

// ends reports whether a resume reaches the member in every way that the halt does.
func ends(resume, halt brake.Binding) bool {
	return resume.Direct || !halt.Direct && !slices.ContainsFunc(halt.Via, func(id string) bool { return !slices.Contains(resume.Via, id) })
}

func (p *pass) unhalted(m *Member, v version.Version, why *holds) bool {
	halts := p.HaltsOf(m, v, p.now)
	for i := range halts {
		hold := Hold{Reason: HoldHalted, Version: v, Halt: &halts[i], Since: halts[i].Since, Publisher: halts[i].Publisher}
		if order := halts[i].Order; order != nil {
			hold.Until, hold.Source = order.Until, order.Source()
		}
		why.add(hold)
	}
	return len(halts) == 0
}
