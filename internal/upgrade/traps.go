package upgrade

import (
	"fmt"
	"maps"
	"slices"

	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
	"drover/internal/policy/desired"
	"drover/internal/upgrade/plan"
)

// Traps warns of what is legal in the rollouts of a pass, but will not do what it seems to.
func (r *Result) Traps() (warnings problem.List) {
	for _, org := range r.Orgs {
		for _, rollout := range org.Rollouts {
			if (rollout.ID.Kind == plan.ByLabels || rollout.ID.Kind == plan.Fleet) && !rollout.Stopped {
				warnings = append(warnings, traps(org.Org, rollout.Rollout, func(workload string) bool {
					return slices.ContainsFunc(rollout.Publishers, func(p plan.Publisher) bool {
						return p.History.Value.Stats == nil || p.History.Value.Knows(workload)
					})
				})...)
			}
		}
	}
	return warnings
}

// fileRollout is the rollout that an organization's file describes, with nothing known of its clusters.
func fileRollout(org *desired.Org) *plan.Rollout {
	r := &plan.Rollout{ID: plan.ID{Kind: plan.ByFile, OrgID: org.ID}, Settings: org.Settings}
	for _, c := range org.Clusters {
		r.Members = append(r.Members, &plan.Member{Identity: plan.Identity{Name: c.Name}, Policy: c.Policy})
	}
	return r
}

// fileTraps is Traps for an organization's file.
func fileTraps(org *desired.Org, rules []brake.Rule) problem.List {
	r := fileRollout(org)
	r.Bind(brake.Book{Rules: rules}, brake.Org{ID: org.ID, Name: org.Name})
	return traps(org, r, func(workload string) bool {
		return slices.ContainsFunc(org.Inherits, func(publisher *desired.Org) bool {
			return slices.ContainsFunc(publisher.Clusters, func(c desired.FileCluster) bool { return slices.Contains(c.Policy.Workloads, workload) })
		})
	})
}

func traps(org *desired.Org, r *plan.Rollout, inherited func(workload string) bool) (warnings problem.List) {
	warn := func(kind, name, format string, args ...any) {
		var at problem.Pos
		if r.ID.Kind != plan.ByLabels {
			at = org.Places[desired.Thing{Kind: kind, Name: name}]
		}
		warnings = append(warnings, problem.Warn(at, org.Subject(), format, args...))
	}
	for _, d := range doubtfulPatterns(r) {
		warn(desired.Pattern, d.pattern, "%s", d.text)
	}
	peopled, unwatched := map[string]bool{}, false
	for _, m := range r.Members {
		peopled[m.Policy.Sector], unwatched = true, unwatched || m.Terms.Halt.UnhealthyWithin > 0 && !org.Health.Enforced
	}
	for _, sector := range slices.Sorted(maps.Keys(r.Settings.Sectors)) {
		if !peopled[sector] && len(r.Members) > 0 && (!org.IsFleet || len(r.Neighbours) == 0) {
			warn(desired.Sector, sector, "sector %q has no clusters, so it holds nothing back", sector)
		}
	}
	for _, s := range starved(r, inherited) {
		warn(desired.Cluster, s.first, "no cluster can supply the soak for workload %q, so %s will never get a new release", s.workload, s.who())
	}
	if unwatched {
		warn("", "", "a rule sets halt.unhealthyWithin, which does nothing without an enforced health check")
	}
	return warnings
}

// starvedWorkload is the clusters that wait for a soak which nobody can give.
type starvedWorkload struct {
	workload, first string
	count           int
}

func (f starvedWorkload) who() string {
	if f.count == 1 {
		return f.first
	}
	return fmt.Sprintf("%s and %d more", f.first, f.count-1)
}

// supply follows a new release through a rollout, as far as soak and sectors let it go.
type supply struct {
	*plan.Rollout
	inherited func(workload string) bool
	// having counts by workload those that have the release, and lacking by sector and workload the others.
	having  map[string]int
	lacking map[[2]string]int
}

func starved(r *plan.Rollout, inherited func(string) bool) (found []starvedWorkload) {
	s := supply{r, inherited, map[string]int{}, map[[2]string]int{}}
	for _, m := range r.Members {
		for _, w := range m.Policy.Workloads {
			s.lacking[[2]string{m.Policy.Sector, w}]++
		}
	}
	waiting := slices.Clone(r.Members)
	for before := -1; before != len(waiting); {
		before, waiting = len(waiting), slices.DeleteFunc(waiting, s.takes)
	}
	for _, m := range waiting {
		w := s.missingSoak(m)
		if w == "" {
			continue
		}
		if i := slices.IndexFunc(found, func(f starvedWorkload) bool { return f.workload == w }); i >= 0 {
			found[i].count++
		} else {
			found = append(found, starvedWorkload{w, m.Name, 1})
		}
	}
	return found
}

// missingSoak returns a workload for which the member's soak has no source.
func (s supply) missingSoak(m *plan.Member) string {
	needed := m.Terms.Soak.MinClusters
	if m.Policy.SoakDays > 0 || m.Terms.Soak.MinAge > 0 {
		needed = max(needed, 1)
	}
	for _, w := range m.Policy.Workloads {
		if s.having[w] < needed && !s.inherited(w) {
			return w
		}
	}
	return ""
}

func (s supply) takes(m *plan.Member) bool {
	behind := func(sector string) bool {
		return slices.ContainsFunc(m.Policy.Workloads, func(w string) bool { return s.lacking[[2]string{sector, w}] > 0 })
	}
	if s.missingSoak(m) != "" || slices.ContainsFunc(s.Settings.Upstream(m.Policy.Sector)[1:], behind) {
		return false
	}
	for _, w := range m.Policy.Workloads {
		s.having[w]++
		s.lacking[[2]string{m.Policy.Sector, w}]--
	}
	return true
}
