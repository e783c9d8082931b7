package upgrade

import (
	"cmp"
	"slices"

	"drover/internal/data/appinterface"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/rules"
	"drover/internal/policy/desired"
	"drover/internal/policy/rollout"
	"drover/internal/upgrade/check"
	"drover/internal/upgrade/graphs"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// Input is the desired state of one pass.
type Input struct {
	Fleet     *desired.Fleet
	Connector provider.Connector
	Checks    check.Access
	// Graphs may be nil, for a source that lasts one pass.
	Graphs *graphs.Source
	Scope  Scope
	// Rules are the rollout rules, those that cannot be read included.
	Rules []brake.Rule
	// RuleFiles are the files that they come from, for the state to remember.
	RuleFiles []rules.File
	// Commit is the data's, where it has one.
	Commit string
	// Problems are those of the data as a whole.
	Problems problem.List
	// Foresee makes a pass read what only a forecast needs: gates, agreements and channels.
	Foresee bool
	// Deadlines does that for the rollouts in which a cluster has a deadline.
	Deadlines bool
	// Inspect, if set, picks the clusters to have a close look at although nothing is due for them.
	Inspect func(*plan.Member) bool
	// Everyone adds the upgrades of clusters that have nowhere to go yet.
	Everyone bool
	// Survey makes a pass find the clusters that have no policy, or automatic upgrades.
	Survey bool
}

// Scope narrows a pass. The zero value is the whole fleet.
type Scope struct {
	Env                   string
	OrgIDs, ExcludeOrgIDs []string
	Kinds                 []plan.Kind
	// IgnoreSTS drops STS clusters from rollouts by labels.
	IgnoreSTS bool
}

// InputFromTree reads the desired state from datafiles.
func InputFromTree(tree *appinterface.Tree, connector provider.Connector, scope Scope) Input {
	fleet := desired.LoadWithFleets(tree)
	in := Input{Fleet: fleet, Connector: connector, Scope: scope, Problems: fleet.Problems}
	in.AddRules(tree)
	return in
}

// Schemas returns the kinds of datafile that upgrades read.
func Schemas() []string { return append(desired.Schemas(), rules.Schema, rollout.FleetSchema) }

// AddRules adds a tree's rollout rules, its commit, and the problems of its unreadable files.
func (in *Input) AddRules(tree *appinterface.Tree) {
	found, problems := rules.Load(tree)
	in.RuleFiles, in.Commit = rules.Files(tree), tree.Commit()
	in.Rules, in.Problems = found, slices.Concat(tree.Problems, in.Problems, problems).Sorted()
}

// Validate returns the mistakes in the files that upgrades read. It contacts nothing.
func Validate(tree *appinterface.Tree) problem.List {
	in := InputFromTree(tree, nil, Scope{})
	all := slices.Concat(in.Problems, desired.CheckClusterFiles(tree), in.checkRules())
	for _, org := range in.Fleet.Orgs {
		all = slices.Concat(all, org.Problems, org.SettingsProblems, org.Health.Problems, org.Env.AddonProblems, fileTraps(org, in.Rules))
		for _, c := range org.Clusters {
			all = append(all, c.Problems...)
		}
		_, slips := org.CheckNames(plan.ByFile, org.Settings, org.Policies())
		all = append(all, slips...)
	}
	return all.Sorted()
}

// Orgs returns the organizations in scope, by environment and name.
func (in Input) Orgs() []*desired.Org {
	s := in.Scope
	orgs := slices.DeleteFunc(slices.Clone(in.Fleet.Orgs), func(org *desired.Org) bool {
		return s.Env != "" && org.Env.Name != s.Env ||
			len(s.OrgIDs) > 0 && !slices.Contains(s.OrgIDs, org.ID) || slices.Contains(s.ExcludeOrgIDs, org.ID)
	})
	slices.SortFunc(orgs, func(a, b *desired.Org) int {
		return cmp.Or(cmp.Compare(a.Env.Name, b.Env.Name), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	return orgs
}

// Check returns the problems that belong to no one organization. A name in the
// scope that matches nothing is one: the pass would look clean and do nothing.
func (in Input) Check() problem.List {
	all := slices.Concat(in.Problems, in.checkRules())
	var ids, envs []string
	for _, org := range in.Fleet.Orgs {
		ids, envs = append(ids, org.ID), append(envs, org.Env.Name)
	}
	if env := in.Scope.Env; env != "" && !slices.Contains(envs, env) {
		all = append(all, problem.New(problem.Pos{}, "--ocm-env", "no organization is in an environment %q%s", env, problem.Hint(env, slices.Compact(slices.Sorted(slices.Values(envs))))))
	}
	for _, id := range in.Scope.OrgIDs {
		if !slices.Contains(ids, id) {
			all = append(all, problem.New(problem.Pos{}, "--org-id", "no %s has the id %q%s", in.orgNoun(), id, problem.Hint(id, ids)))
		}
	}
	for _, id := range in.Scope.ExcludeOrgIDs {
		if !slices.Contains(ids, id) {
			all = append(all, problem.Warn(problem.Pos{}, "--exclude-org-id", "no %s has the id %q%s", in.orgNoun(), id, problem.Hint(id, ids)))
		}
	}
	if len(ids) == 0 && !all.Failed() {
		all = append(all, problem.Warn(problem.Pos{}, "", "the data has no organization file, and no fleet file"))
	}
	return all
}

// orgNoun is what --org and --org-id can name.
func (in Input) orgNoun() string {
	if slices.ContainsFunc(in.Fleet.Orgs, func(org *desired.Org) bool { return org.IsFleet }) {
		return orgOrFleet
	}
	return "organization"
}

const orgOrFleet = "organization or fleet"

// kinds returns the kinds of rollout to run in an organization.
func (s Scope) kinds(org *desired.Org) []plan.Kind {
	return slices.DeleteFunc(org.Kinds(), func(k plan.Kind) bool { return len(s.Kinds) > 0 && !slices.Contains(s.Kinds, k) })
}
