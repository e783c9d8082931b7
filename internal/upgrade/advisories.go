package upgrade

import (
	"slices"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/upgrade/plan"
)

// Advisories warns of what an owner should know about the clusters, although no pass can act on it.
func (r *Result) Advisories() (warnings problem.List) {
	for _, org := range r.Orgs {
		for _, rollout := range org.Rollouts {
			var texts []string
			for _, s := range plan.Starving(rollout.Standings) {
				first := slices.MinFunc(s.Members, func(a, b *plan.Member) int { return a.Policy.SoakDays - b.Policy.SoakDays })
				texts = append(texts, s.Message(plan.Place{Kind: rollout.ID.Kind, Org: org.Org.Name, Cluster: first.Name, Addon: rollout.ID.Addon}))
			}
			for _, text := range slices.Concat(texts, gainedRisks(rollout.Members), guessedRoutes(rollout.Members)) {
				warnings = append(warnings, problem.Warn(problem.Pos{}, org.Org.Subject(), "%s", text))
			}
		}
	}
	return warnings
}

// gainedRisks names the clusters that took an edge which has since gained a risk, once for each edge and risk.
func gainedRisks(members []*plan.Member) (texts []string) {
	exposed := map[string][]*plan.Member{}
	for _, m := range members {
		for _, risk := range m.GainedRisks() {
			text := strings.TrimSpace("took the edge from " + m.Memory.Took.From.String() + " to " + m.Version.String() +
				", which has since gained the risk " + risk.Name + " " + risk.URL)
			exposed[text] = append(exposed[text], m)
		}
	}
	for text, members := range exposed {
		texts = append(texts, plan.Names(members)+" "+text)
	}
	slices.Sort(texts)
	return texts
}

// guessedRoutes says so where clusters are steered without an update graph.
func guessedRoutes(members []*plan.Member) []string {
	blind := slices.DeleteFunc(slices.Clone(members), func(m *plan.Member) bool { return !m.Steered() || m.Graph.Graph != nil })
	if len(blind) == 0 {
		return nil
	}
	return []string{"without an update graph, the hops after the next are a guess for " + plan.Names(blind)}
}
