package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"drover/internal/data/appinterface"
	"drover/internal/labels/render"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/desired"
)

type text = yaml11.Located[string]

// specFile has the fields of both schemas, so what each requires is checked after decoding.
type specFile struct {
	Name     text                         `yaml:"name,required"`
	Env      appinterface.Link            `yaml:"ocmEnv"`
	Org      appinterface.Link            `yaml:"ocm"`
	Prefix   text                         `yaml:"managedSubscriptionLabelPrefix"`
	DryRun   bool                         `yaml:"dryRunLabelSynchronization"`
	Defaults []defaultFile                `yaml:"labelDefaults,required"`
	Clusters []yaml11.Isolated[entryFile] `yaml:"clusters"`
}

type defaultFile struct {
	Name          text            `yaml:"name,required"`
	Matcher       map[string]text `yaml:"matchSubscriptionLabels"`
	Template      *render.Ref     `yaml:"subscriptionLabelTemplate"`
	DraftMatcher  map[string]text `yaml:"matchLabels"`
	DraftTemplate *render.Ref     `yaml:"labelTemplate"`
}

type entryFile struct {
	Name           string                          `yaml:"name,required"`
	ClusterID      string                          `yaml:"clusterId"`
	ServerID       string                          `yaml:"serverId"`
	SubscriptionID string                          `yaml:"subscriptionId"`
	Labels         yaml11.Located[map[string]text] `yaml:"subscriptionLabels"`
	DraftLabels    yaml11.Located[map[string]text] `yaml:"labels"`
}

// Load reads the specs of a tree. The tree's own problems are not repeated.
func Load(tree *appinterface.Tree) *Specs {
	specs, claims := &Specs{}, map[claim][]*Spec{}
	for _, broken := range tree.Broken {
		if slices.Contains([]string{"", Schema, DraftSchema}, broken.Schema) {
			specs.Unreadable, specs.unreadableFile = true, broken.File
		}
	}
	named := map[string]*Spec{}
	for _, doc := range slices.Concat(tree.Docs(Schema), tree.Docs(DraftSchema)) {
		s := read(tree, doc)
		if first := named[s.Name]; first != nil {
			s.fail(s.Pos, "name: %q is also the name of %s", s.Name, first.Pos.File)
		} else {
			named[s.Name] = s
		}
		s.claim(claims)
		specs.Units = append(specs.Units, s)
		if s.Prefix == "" {
			specs.Unreadable, specs.unreadableFile = true, doc.File
		}
	}
	for _, s := range specs.Units {
		s.reportRivals()
	}
	return specs
}

// Validate returns every mistake in the specs and their templates, without asking OCM.
func Validate(tree *appinterface.Tree) problem.List {
	var problems problem.List
	for _, s := range Load(tree).Units {
		problems = slices.Concat(problems, s.Problems, s.mistakes)
	}
	return problems.Sorted()
}

func read(tree *appinterface.Tree, doc *appinterface.Doc) *Spec {
	var f specFile
	problems := tree.Decode(doc, &f)
	s := &Spec{
		Name: cmp.Or(f.Name.Value, doc.Path), Pos: problem.Pos{File: doc.File, Line: doc.Root.Line}, Doc: doc,
		DryRunLabels: f.DryRun, draft: doc.Schema == DraftSchema, listed: map[string]bool{},
	}
	s.Problems = s.about(problems)
	s.checkFields(doc.Root)
	if s.draft {
		s.readOrg(tree, f.Org)
	} else {
		s.readEnvironment(tree, f)
	}
	for _, d := range f.Defaults {
		s.readDefault(tree, d)
	}
	// With no default, nothing would match and the whole inventory would go.
	if len(f.Defaults) == 0 && len(f.Clusters) > 0 && !s.Problems.Failed() {
		s.fail(s.Pos, "labelDefaults: needs at least one default while there are clusters")
	}
	for _, e := range f.Clusters {
		s.readEntry(e)
	}
	return s
}

func (s *Spec) fail(at problem.Pos, format string, args ...any) {
	s.Problems = append(s.Problems, problem.New(at, s.subject(), format, args...))
}

// about gives problems that have no subject the spec's.
func (s *Spec) about(problems problem.List) problem.List {
	problems = slices.Clone(problems)
	for i := range problems {
		problems[i].Subject = cmp.Or(problems[i].Subject, s.subject())
	}
	return problems
}

// checkFields stops a spec with a near miss: a misspelt dry run would write labels.
func (s *Spec) checkFields(root *yaml11.Node) {
	known := []string{"name", "description", "labels", "ocm", "ocmEnv", "managedSubscriptionLabelPrefix", "dryRunLabelSynchronization", "labelDefaults", "clusters"}
	for _, e := range root.Entries {
		if near, ok := problem.Nearest(e.Key, known); ok && !slices.Contains(known, e.Key) {
			s.fail(problem.Pos{File: s.Pos.File, Line: e.Line}, "unknown field %q%s", e.Key, problem.Hint(e.Key, []string{near}))
		}
	}
}

func (s *Spec) readEnvironment(tree *appinterface.Tree, f specFile) {
	written := f.Prefix.Value
	s.Prefix = strings.TrimRight(strings.TrimSpace(written), ".")
	if s.Prefix == "" || s.Prefix != written {
		s.fail(cmp.Or(f.Prefix.Pos, s.Pos), "managedSubscriptionLabelPrefix: needs a prefix without a final dot, such as sre-capabilities.dtp.v3")
	}
	if f.Env.Doc == nil || f.Env.Doc.Schema != desired.EnvironmentSchema {
		s.fail(cmp.Or(f.Env.Pos, s.Pos), "ocmEnv: needs a $ref to a file with the schema %s", desired.EnvironmentSchema)
		return
	}
	env, problems := desired.LoadEnvironment(tree, f.Env)
	s.Problems = append(s.Problems, s.about(problems)...)
	if env != nil {
		s.Env, s.Login = env, env.Login
	}
}

func (s *Spec) readOrg(tree *appinterface.Tree, link appinterface.Link) {
	s.Prefix = draftPrefix
	orgs := desired.Load(tree).Orgs
	i := slices.IndexFunc(orgs, func(o *desired.Org) bool { return link.Doc != nil && o.Pos.File == link.Doc.File })
	if i < 0 {
		s.fail(cmp.Or(link.Pos, s.Pos), "ocm: needs a $ref to a usable file with the schema %s", desired.OrgSchema)
		return
	}
	org := orgs[i]
	s.OrgID, s.Env, s.Login = org.ID, org.Env, *cmp.Or(org.Login, &org.Env.Login)
	s.Problems = append(s.Problems, org.Problems.Errors()...)
}

func (s *Spec) readDefault(tree *appinterface.Tree, f defaultFile) {
	field, matcher, ref := "matchSubscriptionLabels", f.Matcher, f.Template
	if s.draft {
		field, matcher, ref = "matchLabels", f.DraftMatcher, f.DraftTemplate
	}
	d, at := labelDefault{name: f.Name.Value}, f.Name.Pos
	var problems problem.List
	d.matcher, problems = s.pairs(matcher)
	s.Problems = append(s.Problems, problems...)
	if len(matcher) == 0 {
		s.fail(at, "default %q: %s needs at least one label, or it would select every cluster", d.name, field)
	} else if i := slices.IndexFunc(s.defaults, func(other labelDefault) bool { return maps.Equal(other.matcher, d.matcher) }); i >= 0 {
		s.fail(at, "default %q has the same %s as %q", d.name, field, s.defaults[i].name)
	}
	switch {
	case ref == nil && !s.draft:
		s.fail(at, "default %q: subscriptionLabelTemplate is required", d.name)
	case ref != nil && ref.Path.Set:
		d.template = render.Load(tree, s.subject(), *ref)
		s.mistakes = append(s.mistakes, d.template.Problems...)
	}
	s.defaults = append(s.defaults, d)
}

// pairs refuses a null, which would otherwise pass for empty text.
func (s *Spec) pairs(written map[string]text) (map[string]string, problem.List) {
	var problems problem.List
	labels := make(map[string]string, len(written))
	for key, value := range written {
		if !value.Set || strings.TrimSpace(key) == "" {
			problems = append(problems, problem.New(cmp.Or(value.Pos, s.Pos), s.subject(), "the label %q needs a key and a value", key))
		}
		labels[key] = value.Value
	}
	return labels, problems.Sorted()
}

func (s *Spec) readEntry(written yaml11.Isolated[entryFile]) {
	f := written.Value
	e := entry{name: f.Name, clusterID: f.ClusterID, subscriptionID: f.SubscriptionID, pos: written.Pos}
	field, labels := "subscriptionLabels", f.Labels
	if s.draft {
		e.clusterID, field, labels = cmp.Or(f.ClusterID, f.ServerID), "labels", f.DraftLabels
	}
	if e.clusterID == "" {
		// Its cluster would be taken for a new one, and be listed a second time.
		s.fail(e.pos, "clusters: an entry needs a clusterId")
		return
	}
	var problems problem.List
	e.labels, problems = s.pairs(labels.Value)
	problems = append(problems, s.about(written.Problems)...)
	if !labels.Set && len(problems) == 0 {
		problems = append(problems, problem.New(e.pos, s.subject(), "cluster %s: %s is required", e.name, field))
	}
	if s.listed[e.clusterID] {
		first := &s.entries[slices.IndexFunc(s.entries, func(other entry) bool { return other.clusterID == e.clusterID })]
		first.invalid = true
		problems = append(problems, problem.New(e.pos, s.subject(), "clusterId %q is listed twice; the first is at %s", e.clusterID, first.pos.Where()))
	}
	e.invalid, s.listed[e.clusterID] = problems.Failed(), true
	s.entries, s.mistakes = append(s.entries, e), append(s.mistakes, problems...)
}

func (s *Spec) claim(claims map[claim][]*Spec) {
	s.claims = claims
	for _, e := range s.entries {
		for short := range e.labels {
			c := claim{e.clusterID, s.key(short)}
			claims[c] = append(claims[c], s)
		}
	}
}

func (s *Spec) reportRivals() {
	for _, e := range s.entries {
		for short := range e.labels {
			if other := s.rival(e.clusterID, s.key(short)); other != nil {
				s.mistakes = append(s.mistakes, problem.New(e.pos, "cluster "+e.name, "%s is also set by %s, so neither spec writes it", s.key(short), other.Pos.File))
			}
		}
	}
}
