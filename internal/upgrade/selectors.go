package upgrade

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/timetext"
	"drover/internal/lib/version"
	"drover/internal/policy/brake"
	"drover/internal/upgrade/plan"
)

// checkRules warns of organizations that rules name and no file has: such a rule brakes nothing.
func (in Input) checkRules() (problems problem.List) {
	for _, rule := range in.Rules {
		if takes, short := plan.TooShort(rule, in.Rules); short {
			problems = append(problems, problem.Warn(rule.Source, "", "no upgrade fits in a window of %s, since one is expected to take %s; lengthen it, or set expectedDuration",
				timetext.Span(rule.Window), timetext.Span(takes)))
		}
	}
	if in.Fleet.FromLogin || len(in.Fleet.Orgs) == 0 {
		return problems
	}
	known := map[string]bool{}
	for _, org := range in.Fleet.Orgs {
		known[org.Name], known[org.ID] = true, true
	}
	for _, rule := range in.Rules {
		for _, text := range unknownNames(in.orgNoun(), rule.Match.Orgs, known) {
			problems = append(problems, problem.Warn(rule.Source, "", "match: %s", text))
		}
	}
	return problems
}

// idleBrakes warns of the other names that rules and orders get wrong, which only a pass over everything can tell.
func (p *Pass) idleBrakes(result *Result) (problems problem.List) {
	if s := p.Input.Scope; s.Env != "" || len(s.OrgIDs)+len(s.ExcludeOrgIDs)+len(s.Kinds) > 0 || s.IgnoreSTS || !result.Complete() {
		return nil
	}
	names := result.names()
	if names.partial {
		return nil
	}
	for _, rule := range p.Input.Rules {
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
		for _, text := range n.missing(order.Match) {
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

// UnknownNames says which of a selector's names nothing in the pass has, or several clusters share.
func (r *Result) UnknownNames(s brake.Selector) []string { return r.names().unknown(s) }

// fleetNames are all that a selector could name.
type fleetNames struct {
	orgs, sectors, workloads, clusters map[string]bool
	// labels are the clusters as ORG/NAME.
	labels map[string]bool
	// namesakes are the full names of the clusters that share a bare one.
	namesakes map[string][]string
	orgNoun   string
	// partial is set where an entry's clusters could not be listed, and may have any name.
	partial bool
}

func newFleetNames() fleetNames {
	return fleetNames{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string][]string{}, "organization", false}
}

func (r *Result) names() fleetNames {
	n := newFleetNames()
	for _, org := range r.Orgs {
		if org.Org.IsFleet {
			n.orgNoun = orgOrFleet
		}
		for _, name := range append([]string{org.Org.Name, org.Org.ID}, org.Aliases...) {
			n.orgs[name] = true
			n.addLabels(name, org)
		}
		for _, rollout := range org.Rollouts {
			n.addRollout(rollout.Rollout)
			n.partial = n.partial || slices.ContainsFunc(rollout.Members, unlisted)
		}
	}
	return n
}

func (n fleetNames) addLabels(orgName string, org *OrgResult) {
	for _, rollout := range org.Rollouts {
		for _, m := range slices.Concat(rollout.Members, rollout.Sleepers) {
			n.labels[orgName+"/"+m.Name] = true
		}
	}
}

func (n fleetNames) addRollout(r *plan.Rollout) {
	for sector := range r.Settings.Sectors {
		n.sectors[sector] = true
	}
	for _, m := range slices.Concat(r.Members, r.Sleepers) {
		n.clusters[m.Name], n.clusters[m.ID], n.clusters[cmp.Or(m.ShortName, m.Name)] = true, true, true
		if bare := path.Base(m.Name); bare != m.Name && m.ShortName == "" {
			n.namesakes[bare] = append(n.namesakes[bare], m.Name)
		}
		n.sectors[m.Policy.Sector] = true
		for _, w := range m.Policy.Workloads {
			n.workloads[w] = true
		}
	}
	delete(n.sectors, "")
	delete(n.clusters, "")
}

// unknown says which names stand for nothing, or for several clusters.
func (n fleetNames) unknown(s brake.Selector) []string {
	found := n.missing(s)
	for _, name := range s.Clusters {
		if !n.clusters[name] && len(n.namesakes[name]) > 0 {
			found = append(found, Ambiguous(name, n.namesakes[name]))
		}
	}
	return found
}

// Ambiguous says that several clusters have a bare name.
func Ambiguous(name string, fullNames []string) string {
	const mostNamed = 5
	sorted := slices.Sorted(slices.Values(fullNames))
	if more := len(sorted) - mostNamed; more > 0 {
		sorted = append(sorted[:mostNamed], fmt.Sprintf("%d more", more))
	}
	return fmt.Sprintf("the cluster name %q is ambiguous: it fits %s", name, strings.Join(sorted, " and "))
}

// missing says which names stand for nothing.
func (n fleetNames) missing(s brake.Selector) []string {
	found := slices.Concat(unknownNames(n.orgNoun, s.Orgs, n.orgs), unknownNames("sector", s.Sectors, n.sectors), unknownNames("workload", s.Workloads, n.workloads))
	for _, name := range s.Clusters {
		if n.clusters[name] || len(n.namesakes[name]) > 0 {
			continue
		}
		known := n.clusters
		if org, _, parted := strings.Cut(name, "/"); parted && n.orgs[org] {
			known = n.labels
		}
		found = append(found, unknownNames("cluster", []string{name}, known)...)
	}
	return found
}

func unknownNames(noun string, names []string, known map[string]bool) (found []string) {
	for _, name := range names {
		if !known[name] {
			found = append(found, fmt.Sprintf("there is no %s %q%s", noun, name, problem.Hint(name, slices.Collect(maps.Keys(known)))))
		}
	}
	return found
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
					switch {
					case order.Minor == "":
						versions[v.String()] = true
					case !v.IsZero():
						versions[v.Minor().String()] = true
					}
				}
			}
		}
	}
	delete(addons, "")
	switch {
	case order.Addon != "" && !addons[order.Addon]:
		return unknownNames("managed add-on", []string{order.Addon}, addons)[0]
	case versions[order.Release()]:
		return ""
	}
	delete(versions, "")
	return fmt.Sprintf("no cluster runs or is offered %s%s", order.Release(), problem.Hint(order.Release(), slices.Collect(maps.Keys(versions))))
}
