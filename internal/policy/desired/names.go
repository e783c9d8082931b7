package desired

import (
	"maps"
	"slices"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/policy/rollout"
)

// CheckNames finds the slips in the names that tie a rollout's policies together.
// Those in sectors are errors, and hold the sectors that they name.
func (o *Org) CheckNames(kind rollout.Kind, settings rollout.Settings, policies []rollout.Policy) ([]rollout.SectorTypo, problem.List) {
	r := o.report()
	populated, workloads, mutexes := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, p := range policies {
		populated[p.Sector] = true
		for _, name := range p.Workloads {
			workloads[name] = true
		}
		for _, name := range p.Mutexes {
			mutexes[name] = true
		}
	}
	at := func(thing Thing, name string) origin {
		if kind == rollout.ByLabels {
			return origin{name: name}
		}
		return origin{o.Places[thing], name}
	}

	typos := settings.SectorTypos(populated)
	for _, typo := range typos {
		r.fail(at(Thing{Sector, typo.Name}, "sectors"), "%s", typo.Message)
	}
	for _, name := range sortedKeys(settings.Sectors) {
		leadsNowhere := !slices.ContainsFunc(settings.Upstream(name), func(sector string) bool { return populated[sector] })
		followers := slices.DeleteFunc(settings.Downstream(name), func(sector string) bool { return !populated[sector] })
		if leadsNowhere && len(followers) > 0 && !slices.ContainsFunc(typos, func(typo rollout.SectorTypo) bool { return typo.Name == name }) {
			r.warn(at(Thing{Sector, name}, "sectors"), "sector %s follows %q, which has no cluster and so holds nothing back", followers[0], name)
		}
	}
	for _, pair := range unmatchedWorkloads(settings, policies) {
		r.warn(at(Thing{}, "workloads"), "no earlier sector has the workload %q, so nothing goes before it; is %q there a misspelling of it?", pair[0], pair[1])
	}
	for _, pair := range spellings(workloads) {
		r.warn(at(Thing{}, "workloads"), "%q and %q differ only in letter case; sectors take them as one, but each soaks by itself", pair[0], pair[1])
	}
	for _, pair := range spellings(mutexes) {
		r.warn(at(Thing{}, "mutexes"), "%q and %q differ only in letter case, and are taken as one", pair[0], pair[1])
	}
	return typos, r.problems
}

// spellings returns the pairs of names that differ only in letter case.
func spellings(names map[string]bool) (pairs [][2]string) {
	first := map[string]string{}
	for _, name := range sortedKeys(names) {
		folded := strings.ToLower(name)
		if other, seen := first[folded]; seen {
			pairs = append(pairs, [2]string{other, name})
		} else {
			first[folded] = name
		}
	}
	return pairs
}

// unmatchedWorkloads returns each workload that no earlier sector has, with the near miss of it that only they have.
func unmatchedWorkloads(settings rollout.Settings, policies []rollout.Policy) (pairs [][2]string) {
	bySector := map[string]map[string]bool{}
	for _, p := range policies {
		if bySector[p.Sector] == nil {
			bySector[p.Sector] = map[string]bool{}
		}
		for _, name := range p.Workloads {
			bySector[p.Sector][strings.ToLower(name)] = true
		}
	}
	for _, sector := range sortedKeys(bySector) {
		earlier := map[string]bool{}
		for _, name := range settings.Upstream(sector)[1:] {
			maps.Copy(earlier, bySector[name])
		}
		onlyEarlier := slices.DeleteFunc(sortedKeys(earlier), func(name string) bool { return bySector[sector][name] })
		for _, name := range sortedKeys(bySector[sector]) {
			if near, ok := problem.Nearest(name, onlyEarlier); ok && !earlier[name] {
				pairs = append(pairs, [2]string{name, near})
			}
		}
	}
	return pairs
}

// Policies returns those that the organization's file has.
func (o *Org) Policies() []rollout.Policy {
	policies := make([]rollout.Policy, len(o.Clusters))
	for i, c := range o.Clusters {
		policies[i] = c.Policy
	}
	return policies
}
