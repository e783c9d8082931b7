package upgrade

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"drover/internal/brake"
	"drover/internal/problem"
	"drover/internal/upgrade/observe"
	"drover/internal/upgrade/plan"
	"drover/internal/version"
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
		for _, text := range unknownNames("organization", rule.Match.Orgs, known) {
			problems = append(problems, problem.Warn(rule.Source, "", "match: %s", text))
		}
	}
	return problems
}

// idleBrakes warns of the other names that rules and orders get wrong, which only a pass over everything can tell.
func (p *pass) idleBrakes(result *Result) (problems problem.List) {
	if s := p.Scope; s.Env != "" || len(s.OrgIDs)+len(s.ExcludeOrgIDs)+len(s.Kinds) > 0 || s.IgnoreSTS || !result.Complete() {
		return nil
	}
	names := result.names()
	for _, rule := range p.Rules {
		// A cluster that only services are deployed to is not among the names.
		if slices.ContainsFunc(rule.Freezes, func(f brake.Freeze) bool { return f.Jobs.Delivers() }) {
			continue
		}
		for _, text := range names.unknown(rule.Match) {
			problems = append(problems, problem.Warn(rule.Source, "", "match: %s", text))
		}
	}
	// Whoever gives an order is told of its names apart.
	if i := slices.IndexFunc(result.Orgs, func(o *OrgResult) bool { return len(o.Book.Orders) > 0 }); i >= 0 && !p.onlyBrakes {
		problems = append(problems, names.idleOrders(result.Orgs[i].Book.Orders, result.At)...)
	}
	return problems
}

// idleOrders warns of the freezes and halts in force that name what has been renamed, or never existed.
func (n fleetNames) idleOrders(given []brake.Order, now time.Time) (problems problem.List) {
	for i, order := range given {
		brakes := order.Kind == brake.OrderFreeze || order.Kind == brake.OrderHalt
		if !brakes || order.Covers.Delivers() || order.Expired(now) || order.EndedBy(given[i+1:]) != nil {
			continue
		}
		for _, text := range n.unknown(order.Match) {
			problems = append(problems, problem.Warn(problem.Pos{}, "order "+order.ID,
				"%s, so the %s holds nothing there; lift it, and give it again with the right name", text, order.Kind))
		}
	}
	return problems
}

// Complete reports whether the pass has seen the clusters of every organization in its scope.
func (r *Result) Complete() bool {
	return len(r.Orgs) > 0 && !slices.ContainsFunc(r.Orgs, func(o *OrgResult) bool { return len(o.Kinds) > 0 && len(o.Rollouts) == 0 })
}

// UnknownNames says which of a selector's names nothing in the pass has.
func (r *Result) UnknownNames(s brake.Selector) []string { return r.names().unknown(s) }

// fleetNames are all that a selector could name.
type fleetNames struct{ orgs, sectors, workloads, clusters map[string]bool }

func newFleetNames() fleetNames {
	return fleetNames{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
}

func (r *Result) names() fleetNames {
	n := newFleetNames()
	for _, org := range r.Orgs {
		for _, name := range append([]string{org.Org.Name, org.Org.ID}, org.Aliases...) {
			n.orgs[name] = true
		}
		for _, c := range org.Clusters {
			n.clusters[c.Name], n.clusters[c.ID] = true, true
		}
		for _, rollout := range org.Rollouts {
			n.addRollout(rollout.Rollout)
		}
	}
	return n
}

func (n fleetNames) addRollout(r *plan.Rollout) {
	for sector := range r.Settings.Sectors {
		n.sectors[sector] = true
	}
	for _, m := range slices.Concat(r.Members, r.Sleepers) {
		n.sectors[m.Policy.Sector] = true
		for _, w := range m.Policy.Workloads {
			n.workloads[w] = true
		}
	}
	delete(n.sectors, "")
}

func (n fleetNames) unknown(s brake.Selector) []string {
	return slices.Concat(unknownNames("organization", s.Orgs, n.orgs), unknownNames("sector", s.Sectors, n.sectors),
		unknownNames("workload", s.Workloads, n.workloads), unknownNames("cluster", s.Clusters, n.clusters))
}

func unknownNames(noun string, names []string, known map[string]bool) (found []string) {
	for _, name := range names {
		if !known[name] {
			found = append(found, fmt.Sprintf("there is no %s %q%s", noun, name, problem.Hint(name, slices.Collect(maps.Keys(known)))))
		}
	}
	return found
}

// holdForRuleTypos holds the clusters that a rule was most likely meant for, where its match has a near miss of
// their organization, sector or workload. Clusters come and go, so a cluster's name that nothing has is only warned of.
func (o *orgPass) holdForRuleTypos(drafts []*observe.Draft) {
	if len(o.Rules) == 0 || len(drafts) == 0 {
		return
	}
	names := newFleetNames()
	for _, org := range o.Fleet.Orgs {
		names.orgs[org.Name], names.orgs[org.ID] = true, true
	}
	for _, alias := range o.Aliases {
		names.orgs[alias] = true
	}
	sectorsKnown := o.addOwnNames(names, drafts)
	// With a login, --org-id is all that tells of the fleet.
	alone := len(o.Fleet.Orgs) == 1 && (o.Login == nil || len(o.Scope.OrgIDs) == 0)

	for _, rule := range o.Rules {
		meant := rule.Match
		var typos []string
		// A login sees only some of the organizations that rules may be written for.
		if o.Login == nil {
			meant.Orgs = correct("organization", meant.Orgs, names.orgs, &typos)
		}
		// What this organization lacks, another might have.
		if sectorsKnown && (len(meant.Orgs) == 1 || alone) {
			meant.Sectors = correct("sector", meant.Sectors, names.sectors, &typos)
			// The clusters that are left out may have workloads of their own.
			if !o.Scope.IgnoreSTS {
				meant.Workloads = correct("workload", meant.Workloads, names.workloads, &typos)
			}
		}
		if len(typos) == 0 || !meant.Reaches(o.Subject()) {
			continue
		}
		mistake := problem.New(rule.Source, "", "match: %s", strings.Join(typos, "; "))
		drafts[0].Policies = append(drafts[0].Policies, mistake)
		o.Book.Rules = append(slices.Clip(o.Book.Rules), brake.Rule{Source: rule.Source, Match: meant, Unreadable: mistake.Error()})
	}
}

// addOwnNames adds the organization's sectors and workloads, and reports whether that is all of them.
// Those of its file are known to any pass, and those in labels only to one that reads them.
func (o *orgPass) addOwnNames(names fleetNames, drafts []*observe.Draft) (complete bool) {
	names.addRollout(fileRollout(o.Org))
	complete = o.Org.Disabled(plan.ByLabels) || slices.Contains(o.Kinds, plan.ByLabels)
	for _, d := range drafts {
		names.addRollout(d.Rollout)
		complete = complete && !d.Stopped()
	}
	return complete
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

// UnknownVersion says that nothing in the pass has an order's add-on, or runs or is offered its version; else "".
func (r *Result) UnknownVersion(order brake.Order) string {
	addons, versions := map[string]bool{}, map[string]bool{"": true}
	for _, org := range r.Orgs {
		for _, rollout := range org.Rollouts {
			addons[rollout.ID.Addon] = true
			if rollout.ID.Addon != order.Addon {
				continue
			}
			for _, m := range slices.Concat(rollout.Members, rollout.Sleepers) {
				for _, v := range append([]version.Version{m.Version}, m.Available...) {
					versions[v.String()] = true
				}
			}
		}
	}
	delete(addons, "")
	switch {
	case order.Addon != "" && !addons[order.Addon]:
		return unknownNames("managed add-on", []string{order.Addon}, addons)[0]
	case versions[order.Version.String()]:
		return ""
	}
	delete(versions, "")
	return fmt.Sprintf("no cluster runs or is offered %s%s", order.Version, problem.Hint(order.Version.String(), slices.Collect(maps.Keys(versions))))
}
