package desired

import (
	"cmp"
	"slices"
	"strings"

	"drover/internal/data/appinterface"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

// The schemas of the datafiles that concern upgrades.
const (
	OrgSchema         = "/openshift/openshift-cluster-manager-1.yml"
	EnvironmentSchema = "/openshift/openshift-cluster-manager-environment-1.yml"
	PrometheusSchema  = "/dependencies/prometheus-instance-1.yml"
	ClusterSchema     = "/openshift/cluster-1.yml"
)

// Schemas returns the schemas that Load reads. CheckClusterFiles also reads ClusterSchema.
func Schemas() []string { return []string{OrgSchema, EnvironmentSchema, PrometheusSchema} }

// Load reads the organizations of a tree. A mistake in one never affects another, except through inheritance.
func Load(tree *appinterface.Tree) *Fleet {
	l := loader{parser: NewParser(), environments: map[problem.Pos]loadedEnvironment{}, files: map[string][]*orgFile{}}
	for _, doc := range tree.Docs(OrgSchema) {
		l.read(tree, doc)
	}
	l.fleet.Orgs = slices.DeleteFunc(l.fleet.Orgs, func(o *Org) bool { return len(l.files[o.ID]) > 1 })
	for _, org := range l.fleet.Orgs {
		l.link(org)
	}
	l.fleet.Problems = l.fleet.Problems.Sorted()
	return &l.fleet
}

type loader struct {
	fleet        Fleet
	parser       *Parser
	environments map[problem.Pos]loadedEnvironment
	// files has every file that claims an organization id, usable or not.
	files map[string][]*orgFile
}

func (l *loader) read(tree *appinterface.Tree, doc *appinterface.Doc) {
	f := new(orgFile)
	problems := tree.Decode(doc, f)
	org := &Org{ID: strings.TrimSpace(f.ID.Value), Pos: problem.Pos{File: doc.File, Line: doc.Root.Line}, ManagesAddons: f.Addons.Value}
	org.Name = cmp.Or(f.Name.Value, org.ID, doc.Path)
	r := org.report()
	defer func() { l.fleet.Problems = append(l.fleet.Problems, r.problems...) }()
	r.adopt(problems)
	l.claim(r, org.ID, f)
	if r.problems != nil {
		return
	}
	env := l.environment(f.Environment)
	if env.problems != nil {
		r.problems = slices.Clone(env.problems)
		r.fail(origin{org.Pos, "environment"}, "%q cannot be used", env.env.Name)
		return
	}
	org.Env = env.env
	org.readAccess(f, doc.Root)
	org.readHealth(f, env.telemeter)
	org.readSettings(f, doc.Root, l.parser.forOrg())
	l.fleet.Orgs = append(l.fleet.Orgs, org)

	// These mistakes fail the run, but all that they take away is a permission.
	r.adopt(slices.Concat(f.Name.Problems, f.Addons.Problems, f.Publish.Problems))
	if !org.Health.Checked {
		r.problems = append(r.problems, env.telemeter...)
	}
}

// claim notes which organization a file says it describes.
func (l *loader) claim(r *report, id string, f *orgFile) {
	at := origin{f.ID.Pos, "orgId"}
	switch {
	case !f.ID.Set:
		return
	case id == "":
		r.fail(at, "must not be empty")
		return
	case strings.Contains(id, "/"):
		r.fail(at, "%q must not hold a slash, since it is part of state keys", id)
	case l.files[id] != nil:
		r.fail(at, "%q is also the id at %s; both files are left out", id, l.files[id][0].ID.Pos.Where())
	}
	l.files[id] = append(l.files[id], f)
}

func (l *loader) environment(file yaml11.Located[environmentFile]) loadedEnvironment {
	env := file.Value.load()
	// Without lines, two environments that are written inline could have one place.
	if known, ok := l.environments[file.Pos]; ok && known.env.Name == env.env.Name {
		return known
	}
	l.environments[file.Pos] = env
	return env
}

// link resolves inheritance, once all organizations are known.
func (l *loader) link(org *Org) {
	r, inherit := org.report(), l.files[org.ID][0].Inherit
	at := origin{inherit.Pos, "inheritVersionData"}
	isOrg := func(ref orgRef) bool { return strings.TrimSpace(ref.ID) == org.ID }
	for _, ref := range inherit.Value {
		switch publisher := l.fleet.Org(strings.TrimSpace(ref.ID)); {
		case publisher == org:
			r.fail(at, "an organization cannot inherit from itself")
		case publisher == nil:
			r.fail(at, "there is no usable organization with the id %q", ref.ID)
		case !slices.ContainsFunc(l.files[publisher.ID][0].Publish.Value, isOrg):
			r.fail(at, "%s does not publish to %s; add it to publishVersionData in %s", publisher.Name, org.Name, publisher.Pos.File)
		case !slices.Contains(org.Inherits, publisher):
			org.Inherits = append(org.Inherits, publisher)
		}
	}
	org.SettingsProblems = append(org.SettingsProblems, r.problems...)
}

type clusterFile struct {
	Name   yaml11.Isolated[string]    `yaml:"name"`
	Org    yaml11.Isolated[orgRef]    `yaml:"ocm"`
	Policy yaml11.Located[policyFile] `yaml:"upgradePolicy"`
}

// CheckClusterFiles checks the upgradePolicy of each cluster file. No rollout
// reads those: they act once they have been copied into labels.
func CheckClusterFiles(tree *appinterface.Tree) problem.List {
	fleet, parser := Load(tree), NewParser()
	var problems problem.List
	for _, doc := range tree.Docs(ClusterSchema) {
		problems = append(problems, parser.CheckClusterFile(tree, fleet, doc)...)
	}
	return problems.Sorted()
}

// CheckClusterFile checks the upgradePolicy of one cluster file, if it has one.
func (p *Parser) CheckClusterFile(tree *appinterface.Tree, fleet *Fleet, doc *appinterface.Doc) problem.List {
	written := doc.Root.Get("upgradePolicy")
	if written.IsNull() {
		return nil
	}
	var f clusterFile
	unreadable := tree.Decode(doc, &f)
	r := &report{subject: "cluster " + cmp.Or(f.Name.Value, doc.Path)}
	r.adopt(slices.Concat(unreadable, f.Org.Problems))
	p.filePolicy(r, f.Policy.Value)
	checkFields(r, doc.File, written)
	if org := fleet.Org(strings.TrimSpace(f.Org.Value.ID)); org != nil {
		f.Policy.Value.checkSector(r, org.Settings)
	}
	return r.problems
}
