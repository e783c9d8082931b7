package report

import (
	"slices"
	"strings"

	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/route"
)

// Route is a cluster's way to its target, as far as the update graph tells.
type Route struct {
	// Guess is set without a graph: only the next hop is then known.
	Guess     bool        `json:"guess"`
	Reachable bool        `json:"reachable"`
	Hops      []route.Hop `json:"hops"`
	// WithRisks is the route that accepting further risks would open.
	WithRisks []route.Hop `json:"withRisks,omitempty"`
}

func (e entry) route() *Route {
	m := e.Member
	if !m.Steered() || m.Version.IsZero() {
		return nil
	}
	edges, found := plan.Router(e.rollout.Rollout, e.org.At)(m)
	r := &Route{Guess: m.Graph.Graph == nil, Reachable: found, Hops: route.HopsOf(edges)}
	if !found && !r.Guess {
		r.WithRisks = m.Graph.Find(m.Version, route.Terms{Goal: m.Terms.Target.Goal, Accepted: m.Terms.AcceptRisks}).WithRisks
	}
	return r
}

func (r Route) describe() string {
	switch {
	case r.Guess:
		return "hops after the next are a guess, since there is no update graph"
	case r.Reachable:
		return describeHops(r.Hops)
	case len(r.WithRisks) > 0:
		return "none, unless risks are accepted: " + describeHops(r.WithRisks)
	}
	return "none in the update graph that avoids blocked and halted versions"
}

func describeHops(hops []route.Hop) string {
	parts := make([]string, len(hops))
	for i, h := range hops {
		parts[i] = h.Version
		if len(h.Risks) > 0 {
			parts[i] += " (risks " + strings.Join(h.Risks, ", ") + ")"
		}
	}
	return strings.Join(parts, ", then ")
}

// AcceptedRisks describes the known risks of a version that hold nothing.
func (d Detail) AcceptedRisks(c Candidate) (lines []string) {
	for _, r := range c.Risks {
		holds := func(h Hold) bool {
			return slices.ContainsFunc(h.Risks, func(open plan.Risk) bool { return open.Name == r.Name })
		}
		if !slices.ContainsFunc(d.HoldsOn(c.Version), holds) {
			lines = append(lines, describeRisk(r))
		}
	}
	return lines
}

func describeRisk(r plan.Risk) string {
	return strings.Join(strings.Fields(r.Name+prefixed(": ", r.Message)+" "+r.URL), " ")
}
