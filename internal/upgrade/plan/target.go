package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/version"
	"drover/internal/upgrade/route"
)

// The holds of targets and of the update graph.
var (
	HoldTarget = define(Entry{
		Reason: "target", Rank: RankStop + 2,
		Message: func(h Hold) string { return fmt.Sprintf("%s is beyond the target %s", h.Version, h.Detail) },
		Advice:  func(h Hold, _ Place) string { return "to go further, raise the target at " + h.Source },
	})
	HoldDeadEnd = define(Entry{
		Reason: "dead-end", Rank: RankStop - 1,
		Message: func(h Hold) string { return fmt.Sprintf("%s is a dead end: %s", h.Version, h.Detail) },
		Advice:  expediteAdvice,
	})
	HoldEdgeRemoved = define(Entry{
		Reason: "edge-removed", Rank: RankStop - 1,
		Message: func(h Hold) string {
			return fmt.Sprintf("%s is no longer offered, and the update graph has no edge to it", h.Version)
		},
		Advice: always("nothing: drover withdraws its booking, and picks from what is offered"),
	})
	HoldGraphUnreadable = define(Entry{
		Reason: "graph-unreadable", Rank: RankPerson,
		Message: func(h Hold) string {
			text := fmt.Sprintf("%s is a new minor, and the update graph is not current: %s", h.Version, h.Detail)
			if !h.Since.IsZero() {
				text += "; the last good copy is from " + When(h.Since)
			}
			return text
		},
		Advice: always("mend the update service or folder, or the rule's updateGraph; patch upgrades go on meanwhile"),
	})
)

// graphGoodFor is how long the last good copy of a graph permits a new minor.
const graphGoodFor = day

// Graph is the update graph of a member's channel, and of those that lie ahead of it.
type Graph struct {
	// Graph is nil where no rule names one, or where it has never been read.
	*route.Graph
	// Failure says why it could not be read in this pass. It is then a copy from ReadAt, which is zero if a part has none.
	Failure string
	ReadAt  time.Time
}

// takes reports whether a target is meant for the rollout. Kubernetes counts its releases from 1, and OpenShift from 4.
func (id ID) takes(goal version.Goal) bool {
	return id.Addon == "" && (id.Stream == Kubernetes) == (goal.Minor.X == 1)
}

// bindTargets gives members their targets. Whoever shares a workload with such a member stays on each version until that has its soak.
func (r *Rollout) bindTargets() {
	steered := map[string]bool{}
	for _, m := range r.Members {
		m.Terms.ChooseTarget(r.ID.takes)
		m.Terms.EndsOfLife = slices.Concat(m.Terms.EndsOfLife, r.Settings.EndsOfLife)
		if m.EndOfLife.IsZero() && r.ID.Addon == "" {
			m.EndOfLife = m.Terms.EndOfLifeOf(m.Version.Minor())
		}
		for _, w := range m.Policy.Workloads {
			steered[w] = steered[w] || !m.Terms.Target.IsZero()
		}
	}
	for _, m := range r.Members {
		if slices.ContainsFunc(m.Policy.Workloads, func(w string) bool { return steered[w] }) {
			m.Terms.Soak.Stay = true
		}
	}
}

// Steered reports whether the member has a target that it has yet to reach.
func (m *Member) Steered() bool {
	return !m.Terms.Target.IsZero() && m.Terms.Target.Place(m.Version) < 0
}

// withinTarget lets node pools follow a control plane that is beyond the target already.
func (m *Member) withinTarget(v version.Version, why *holds) bool {
	target := &m.Terms.Target
	if target.IsZero() || target.Place(v) <= 0 || !m.Version.Less(v) {
		return true
	}
	why.add(Hold{Reason: HoldTarget, Version: v, Detail: target.String(), Source: target.Source})
	return false
}

func (p *pass) graphCurrent(m *Member, v version.Version, why *holds) bool {
	if m.Graph.Failure == "" || v.Minor() == m.Version.Minor() || p.now.Sub(m.Graph.ReadAt) < graphGoodFor {
		return true
	}
	why.add(Hold{Reason: HoldGraphUnreadable, Version: v, Detail: m.Graph.Failure, Since: m.Graph.ReadAt})
	return false
}

// edgeStands objects to a booking that neither the provider nor the graph would permit now.
func (m *Member) edgeStands(v version.Version, why *holds) {
	if m.Graph.Graph == nil || m.OffersUnknown != "" || m.Unread || !m.Version.Less(v) || slices.ContainsFunc(m.Available, v.Equal) {
		return
	}
	if _, exists := m.Graph.Edge(m.Version, v); !exists && m.Graph.Has(m.Version) {
		why.add(Hold{Reason: HoldEdgeRemoved, Version: v})
	}
}

// RouteCache keeps searches of the update graph. It is for one rollout whose failures do not change, and one goroutine.
type RouteCache map[routeKey]*route.Routes

type routeKey struct {
	graph *route.Graph
	// terms are all else that a member's routes depend on, in one text.
	terms string
}

// routesOf returns the member's routes to its target, or nil without a graph or a target ahead.
func (p *pass) routesOf(m *Member) *route.Routes {
	if m.Graph.Graph == nil || !m.Steered() {
		return nil
	}
	if routes := p.routes[m]; routes != nil {
		return routes
	}
	parts := append([]string{m.Terms.Target.String(), fmt.Sprint(m.Terms.Halt.Failures, len(m.Terms.AcceptRisks))}, m.Terms.AcceptRisks...)
	for _, pattern := range m.Policy.Blocked {
		parts = append(parts, pattern.String())
	}
	for _, o := range m.Terms.Orders {
		if !o.Expired(p.now) {
			parts = append(parts, fmt.Sprint(o.ID, o.Direct, o.Via))
		}
	}
	key := routeKey{m.Graph.Graph, strings.Join(parts, "\x00")}
	if p.searches[key] == nil {
		p.searches[key] = m.Graph.Toward(route.Terms{
			Goal: m.Terms.Target.Goal, Accepted: m.Terms.AcceptRisks, Avoids: func(v version.Version) bool { return !p.unblocked(m, v, nil) },
		})
	}
	p.routes[m] = p.searches[key]
	return p.routes[m]
}

// Router returns a function that gives a member's way to its target, as far as the graph and the other clusters of its workloads tell.
// It finds none without a graph.
func Router(r *Rollout, now time.Time) func(*Member) ([]route.Edge, bool) {
	p := newPass(r, now)
	return func(m *Member) ([]route.Edge, bool) {
		routes := p.routesOf(m)
		if routes == nil {
			return nil, false
		}
		for _, v := range slices.Backward(p.inOrder(m)) {
			if rest, found := routes.From(v); found && p.open(m, v) && p.advances(m, v) {
				first, _ := m.Graph.Edge(m.Version, v)
				return append([]route.Edge{{From: m.Version, To: v, Risks: first.Risks}}, rest...), true
			}
		}
		return routes.From(m.Version)
	}
}
