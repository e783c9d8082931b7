package upgrade

import (
	"fmt"
	"maps"
	"slices"

	"drover/internal/brake"
	"drover/internal/problem"
)

// checkRules warns of organizations that rules name and no file has: such a rule brakes nothing.
func (in Input) checkRules() (problems problem.List) {
	if in.Login != nil || len(in.Fleet.Orgs) == 0 {
		return nil
	}
	known := map[string]bool{}
	for _, org := range in.Fleet.Orgs {
		known[org.Name], known[org.ID] = true, true
	}
	for _, rule := range in.Rules {
		for _, text := range strangers("organization", rule.Match.Orgs, known) {
			problems = append(problems, problem.Warn(rule.Source, "", "match: %s", text))
		}
	}
	return problems
}

// idleRules warns of the other names that rules get wrong, which only a pass over everything can tell.
func (in Input) idleRules(result *Result) (problems problem.List) {
	if s := in.Scope; len(in.Rules) == 0 || s.Env != "" || len(s.OrgIDs)+len(s.ExcludeOrgIDs)+len(s.Kinds) > 0 || s.IgnoreSTS || !result.Complete() {
		return nil
	}
	names := result.names()
	for _, rule := range in.Rules {
		// A cluster that only services are deployed to is not among the names.
		if slices.ContainsFunc(rule.Freezes, func(f brake.Freeze) bool { return f.Jobs.Delivers() }) {
			continue
		}
		for _, text := range names.strangers(rule.Match) {
			problems = append(problems, problem.Warn(rule.Source, "", "match: %s", text))
		}
	}
	return problems
}

// Complete reports whether the pass has seen the clusters of every organization in its scope.
func (r *Result) Complete() bool {
	return len(r.Orgs) > 0 && !slices.ContainsFunc(r.Orgs, func(o *OrgResult) bool { return len(o.Kinds) > 0 && len(o.Rollouts) == 0 })
}

// Strangers says which of a selector's names nothing in the pass has.
func (r *Result) Strangers(s brake.Selector) []string { return r.names().strangers(s) }

// fleetNames are all that a selector could name.
type fleetNames struct{ orgs, sectors, workloads, clusters map[string]bool }

func (r *Result) names() fleetNames {
	n := fleetNames{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, org := range r.Orgs {
		n.orgs[org.Org.Name], n.orgs[org.Org.ID] = true, true
		for _, c := range org.Clusters {
			n.clusters[c.Name], n.clusters[c.ID] = true, true
		}
		for _, rollout := range org.Rollouts {
			for sector := range rollout.Settings.Sectors {
				n.sectors[sector] = true
			}
			for _, m := range rollout.Members {
				n.sectors[m.Policy.Sector] = true
				for _, w := range m.Policy.Workloads {
					n.workloads[w] = true
				}
			}
		}
	}
	delete(n.sectors, "")
	return n
}

func (n fleetNames) strangers(s brake.Selector) []string {
	return slices.Concat(strangers("organization", s.Orgs, n.orgs), strangers("sector", s.Sectors, n.sectors),
		strangers("workload", s.Workloads, n.workloads), strangers("cluster", s.Clusters, n.clusters))
}

func strangers(noun string, names []string, known map[string]bool) (found []string) {
	for _, name := range names {
		if !known[name] {
			found = append(found, fmt.Sprintf("there is no %s %q%s", noun, name, problem.Hint(name, slices.Collect(maps.Keys(known)))))
		}
	}
	return found
}
