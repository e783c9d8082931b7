package upgrade

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// holdForSectorTypos makes the members invalid that a misspelt sector would let go too early, and warns of other slips.
func (o *orgPass) holdForSectorTypos() {
	for _, kind := range o.result.Kinds {
		// The streams of a fleet share their sectors, and so do an organization's add-ons.
		sharing := slices.DeleteFunc(o.active(), func(r *rolloutPass) bool { return r.rollout.ID.Kind != kind })
		var members []*plan.Member
		for _, r := range sharing {
			members = slices.Concat(members, r.rollout.Members, r.rollout.Sleepers)
		}
		var policies []plan.Policy
		for _, m := range members {
			policies = append(policies, m.Policy)
		}
		if kind != plan.ByLabels {
			policies = append(policies, o.org.Policies()...)
		}
		if len(sharing) == 0 {
			continue
		}

		typos, problems := o.org.CheckNames(kind, sharing[0].rollout.Settings, policies)
		sharing[0].draft.Problems.Add(provider.Problems{Policies: problems})
		for _, typo := range typos {
			for _, m := range members {
				if slices.Contains(typo.Holds, m.Policy.Sector) {
					m.Invalid = cmp.Or(m.Invalid, typo.Message)
				}
			}
		}
	}
}

// holdForRuleTypos holds the clusters that a rule was most likely meant for, where its match has a near miss of
// their organization, sector or workload. Clusters come and go, so a cluster's name that nothing has is only warned of.
func (o *orgPass) holdForRuleTypos() {
	in, active := o.pass.Input, o.active()
	if len(in.Rules) == 0 || len(active) == 0 {
		return
	}
	names := newFleetNames()
	for _, org := range in.Fleet.Orgs {
		names.orgs[org.Name], names.orgs[org.ID] = true, true
	}
	for _, alias := range o.result.Aliases {
		names.orgs[alias] = true
	}
	sectorsKnown := o.addOwnNames(names)
	// With a login, --org-id is all that tells of the fleet.
	alone := len(in.Fleet.Orgs) == 1 && (!in.Fleet.FromLogin || len(in.Scope.OrgIDs) == 0)

	for _, rule := range in.Rules {
		meant := rule.Match
		var typos []string
		// A login sees only some of the organizations that rules may be written for.
		if !in.Fleet.FromLogin {
			meant.Orgs = correct(in.orgNoun(), meant.Orgs, names.orgs, &typos)
		}
		// What this organization lacks, another might have.
		if sectorsKnown && (len(meant.Orgs) == 1 || alone) {
			meant.Sectors = correct("sector", meant.Sectors, names.sectors, &typos)
			// The clusters that are left out may have workloads of their own.
			if !in.Scope.IgnoreSTS {
				meant.Workloads = correct("workload", meant.Workloads, names.workloads, &typos)
			}
		}
		if len(typos) == 0 || !meant.Reaches(o.result.Subject()) {
			continue
		}
		mistake := problem.New(rule.Source, "", "match: %s", strings.Join(typos, "; "))
		active[0].draft.Problems.Add(provider.Problems{Policies: problem.List{mistake}})
		o.result.Book.Rules = append(slices.Clip(o.result.Book.Rules), brake.Rule{Source: rule.Source, Match: meant, Unreadable: mistake.Error()})
	}
}

// addOwnNames adds the organization's sectors and workloads, and reports whether that is all of them.
// Those of its file are known to any pass, and those in labels only to one that reads them.
func (o *orgPass) addOwnNames(names fleetNames) (complete bool) {
	names.addRollout(fileRollout(o.org))
	labelsRead := !slices.Contains(o.org.Kinds(), plan.ByLabels)
	for _, r := range o.rollouts {
		if r.draft.Problems.Stop() {
			return false
		}
		names.addRollout(r.rollout)
		labelsRead = labelsRead || r.rollout.ID.Kind == plan.ByLabels
	}
	return labelsRead
}

// correct returns the names that near misses were meant to be, and notes each. Without one, it returns the names as they are.
func correct(noun string, names []string, known map[string]bool, typos *[]string) []string {
	var meant []string
	for _, name := range names {
		if known[name] {
			continue
		}
		if near, ok := problem.Nearest(name, slices.Collect(maps.Keys(known))); ok && (noun != "workload" || !strings.EqualFold(near, name)) {
			meant, *typos = append(meant, near), append(*typos, unknownNames(noun, []string{name}, known)...)
		}
	}
	if meant == nil {
		return names
	}
	return meant
}
