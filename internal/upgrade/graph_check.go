package upgrade

import (
	"context"
	"maps"
	"slices"

	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
	"drover/internal/upgrade/graphs"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/route"
)

// CheckGraphFiles warns of the update graphs on disk that cannot be read. That is no error, since drover may run on another machine.
func CheckGraphFiles(ctx context.Context, rules []brake.Rule) (warnings problem.List) {
	checked := map[string]bool{"": true}
	for _, rule := range rules {
		if checked[rule.UpdateGraph] {
			continue
		}
		checked[rule.UpdateGraph] = true
		for _, err := range graphs.CheckFiles(ctx, rule.UpdateGraph) {
			warnings = append(warnings, problem.Warn(rule.Source, "", "updateGraph %v", err))
		}
	}
	return warnings
}

// UnknownRisks warns of the names in acceptRisks that may be misspelt, since no graph of a cluster that accepts them has them.
func (r *Result) UnknownRisks() (warnings problem.List) {
	names := riskNames{graphs: map[*route.Graph]bool{}, borne: map[string]bool{}, checked: map[string]bool{}}
	for _, org := range r.Orgs {
		for _, rollout := range org.Rollouts {
			for _, m := range rollout.Members {
				names.learn(m)
			}
		}
	}
	borne := slices.Sorted(maps.Keys(names.borne))
	for _, org := range r.Orgs {
		for _, rule := range org.Book.Rules {
			for _, name := range rule.AcceptRisks {
				if !names.checked[name] || names.borne[name] {
					continue
				}
				warning := problem.Warn(rule.Source, "", "acceptRisks: no edge in the clusters' channels of the update graph has a risk %q%s", name, problem.Hint(name, borne))
				if !slices.Contains(warnings, warning) {
					warnings = append(warnings, warning)
				}
			}
		}
	}
	return warnings
}

// riskNames has the names that some edge bears, and the accepted ones that there is a graph to check against.
type riskNames struct {
	graphs         map[*route.Graph]bool
	borne, checked map[string]bool
}

func (n riskNames) learn(m *plan.Member) {
	if len(m.Terms.AcceptRisks) == 0 {
		return
	}
	for _, v := range m.Available {
		for _, risk := range m.RisksOf(v) {
			n.borne[risk.Name] = true
		}
	}
	graph := m.Graph.Graph
	if graph == nil || m.Graph.Failure != "" {
		return
	}
	for _, name := range m.Terms.AcceptRisks {
		n.checked[name] = true
	}
	if !n.graphs[graph] {
		n.graphs[graph] = true
		for _, name := range graph.RiskNames() {
			n.borne[name] = true
		}
	}
}
