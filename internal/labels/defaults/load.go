// Package defaults gives an organization's new clusters an upgrade policy from its
// upgradePolicyDefaults, and drops the entries of clusters that are gone.
package defaults

import (
	"cmp"
	"slices"
	"strings"

	"drover/internal/data/appinterface"
	"drover/internal/labels/render"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/desired"
)

// Integration is the name under which disable.integrations turns this off.
const Integration = "ocm-upgrade-scheduler-org-updater"

// Schemas returns the schemas that Load reads.
func Schemas() []string { return append(desired.Schemas(), desired.ClusterSchema) }

// Unit is an organization that has upgradePolicyDefaults.
type Unit struct {
	Name string
	Pos  problem.Pos
	Doc  *appinterface.Doc
	// Env and Login are what to reach OCM with. Env may be nil if Problems has errors.
	Env   *desired.Environment
	Login desired.Login
	OrgID string
	// Problems, unless they are warnings, stop the whole unit. Decide repeats them.
	Problems problem.List

	org      *desired.Org
	defaults []policyDefault
	entries  []entry
	// listed and listedIDs hold the entries' names and cluster ids.
	listed, listedIDs map[string]bool
	// filed holds the ids of the clusters whose own file has an upgradePolicy.
	filed map[string]bool
	// mistakes stop only the clusters that need the default concerned.
	mistakes problem.List
}

// policyDefault has either a policy or a template.
type policyDefault struct {
	name     string
	matcher  map[string]string
	policy   *yaml11.Node
	template *render.Template
	problems problem.List
}

type entry struct {
	name, id string
	pos      problem.Pos
}

type orgFile struct {
	Defaults []defaultFile `yaml:"upgradePolicyDefaults"`
	Disable  struct {
		Integrations []string `yaml:"integrations"`
	} `yaml:"disable"`
	Clusters []yaml11.Isolated[struct {
		Name string `yaml:"name"`
		Spec struct {
			ID string `yaml:"id"`
		} `yaml:"spec"`
	}] `yaml:"upgradePolicyClusters"`
}

type defaultFile struct {
	Name     yaml11.Located[string] `yaml:"name,required"`
	Matcher  map[string]string      `yaml:"matchLabels,required"`
	Policy   *yaml11.Node           `yaml:"upgradePolicy"`
	Template *render.Ref            `yaml:"upgradePolicyTemplate"`
}

// Load reads the organizations that have defaults and do not turn them off, invalid ones included.
func Load(tree *appinterface.Tree) []*Unit {
	var units []*Unit
	orgs, filed := desired.Load(tree).Orgs, filedPolicies(tree)
	for _, doc := range tree.Docs(desired.OrgSchema) {
		if doc.Root.Get("upgradePolicyDefaults").IsNull() {
			continue
		}
		var f orgFile
		problems := tree.Decode(doc, &f)
		if slices.Contains(f.Disable.Integrations, Integration) || len(f.Defaults) == 0 && len(problems) == 0 {
			continue
		}
		u := &Unit{Name: doc.Path, Pos: problem.Pos{File: doc.File, Line: doc.Root.Line}, Doc: doc, Problems: problems, filed: filed}
		if i := slices.IndexFunc(orgs, func(o *desired.Org) bool { return o.Pos.File == doc.File }); i >= 0 {
			u.read(tree, orgs[i], f)
		} else {
			u.Problems = append(u.Problems, problem.New(u.Pos, "", "upgradePolicyDefaults: the organization cannot be used; `drover validate` says why"))
		}
		units = append(units, u)
	}
	return units
}

// Validate returns every mistake in the defaults and their templates, without asking OCM.
func Validate(tree *appinterface.Tree) problem.List {
	var problems problem.List
	for _, u := range Load(tree) {
		problems = slices.Concat(problems, u.Problems, u.mistakes)
	}
	return problems.Sorted()
}

func filedPolicies(tree *appinterface.Tree) map[string]bool {
	filed := map[string]bool{}
	for _, doc := range tree.Docs(desired.ClusterSchema) {
		if id := doc.Root.Get("spec").Get("id"); id.IsScalar() && !doc.Root.Get("upgradePolicy").IsNull() {
			filed[id.Text] = true
		}
	}
	return filed
}

func (u *Unit) subject() string { return "organization " + u.Name }

func (u *Unit) read(tree *appinterface.Tree, org *desired.Org, f orgFile) {
	u.org, u.Name, u.OrgID, u.Env, u.Login = org, org.Name, org.ID, org.Env, *cmp.Or(org.Login, &org.Env.Login)
	u.Problems = slices.Concat(u.Problems, org.Problems.Errors(), org.SettingsProblems.Errors())
	for _, d := range f.Defaults {
		u.readDefault(tree, d)
	}
	u.listed, u.listedIDs = map[string]bool{}, map[string]bool{}
	for _, e := range f.Clusters {
		name := strings.TrimSpace(e.Value.Name)
		u.entries, u.listed[name] = append(u.entries, entry{name, e.Value.Spec.ID, e.Pos}), true
		u.listedIDs[e.Value.Spec.ID] = true
	}
}

func (u *Unit) readDefault(tree *appinterface.Tree, f defaultFile) {
	d := policyDefault{name: f.Name.Value, matcher: f.Matcher}
	switch {
	case f.Policy.IsNull() == (f.Template == nil):
		d.problems = problem.List{problem.New(f.Name.Pos, u.subject(), "default %q needs either upgradePolicy or upgradePolicyTemplate", d.name)}
	case f.Template != nil:
		d.template = render.Load(tree, u.subject(), *f.Template)
		d.problems = d.template.Problems
	default:
		d.policy = f.Policy
		d.problems = desired.CheckPolicy(u.subject(), f.Name.Pos.File, f.Policy, u.org.Settings)
	}
	u.defaults, u.mistakes = append(u.defaults, d), append(u.mistakes, d.problems...)
}
