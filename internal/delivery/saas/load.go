package saas

import (
	"slices"
	"sync"

	"drover/internal/data/appinterface"
	"drover/internal/data/clusterfile"
	"drover/internal/data/settings"
	"drover/internal/lib/problem"
)

// Schema is that of a saas file.
const Schema = "/app-sre/saas-file-2.yml"

const (
	targetSchema       = "/app-sre/saas-file-target-1.yml"
	appSchema          = "/app-sre/app-1.yml"
	environmentSchema  = "/app-sre/environment-1.yml"
	providerSchema     = "/app-sre/pipelines-provider-1.yml"
	sloSchema          = "/app-sre/slo-document-1.yml"
	namespaceSchema    = "/openshift/namespace-1.yml"
	roleSchema         = "/access/role-1.yml"
	gitHubOrgSchema    = settings.GitHubOrgSchema
	gitLabSchema       = settings.GitLabSchema
	jenkinsSchema      = "/dependencies/jenkins-instance-1.yml"
	quayOrgSchema      = "/dependencies/quay-org-1.yml"
	quayInstanceSchema = "/dependencies/quay-instance-1.yml"
)

// Schemas returns those that Load and Validate need in a tree.
func Schemas() []string {
	return []string{
		Schema, targetSchema, appSchema, environmentSchema, providerSchema, namespaceSchema, clusterfile.Schema,
		roleSchema, gitHubOrgSchema, gitLabSchema, jenkinsSchema, quayOrgSchema, quayInstanceSchema,
	}
}

// loader serves one call of Load.
type loader struct {
	tree *appinterface.Tree
	// listing returns a tree that has all files of the schemas.
	listing    func(schemas ...string) *appinterface.Tree
	hashLength int
	decoded    map[string]decoded
	views      map[*Namespace]map[string]any
	roles      func() map[string][]string
	candidates func() []candidate
	matches    map[string][]candidate
	// unreadable names a file that selectors should have seen and could not.
	unreadable string
	problems   problem.List
}

type decoded struct {
	value    any
	problems problem.List
}

// Load reads all the saas files of a tree, which may be nil. A bad file fails alone.
func Load(tree *appinterface.Tree, s settings.Settings) *Set {
	if tree == nil {
		return &Set{}
	}
	return newLoader(tree, s).everyFile()
}

func (l *loader) everyFile() *Set {
	l.tree = l.listing(Schema, gitHubOrgSchema, gitLabSchema)
	var files []*File
	for _, doc := range l.tree.Docs(Schema) {
		files = append(files, l.file(doc))
	}
	return l.set(files)
}

func newLoader(tree *appinterface.Tree, s settings.Settings) *loader {
	l := &loader{
		tree: tree, hashLength: s.HashLength, decoded: map[string]decoded{},
		views: map[*Namespace]map[string]any{}, matches: map[string][]candidate{},
		listing: func(...string) *appinterface.Tree { return tree },
	}
	l.roles = sync.OnceValue(func() map[string][]string { return selfServiceRoles(l.listing(roleSchema)) })
	l.candidates = sync.OnceValue(l.allNamespaces)
	return l
}

func (l *loader) set(files []*File) *Set {
	refuseNamesakes(files)
	tokens, problems := settings.GitTokens(l.tree)
	l.problems = append(l.problems, problems...)
	l.reportBroken(l.tree, Schema, gitHubOrgSchema, gitLabSchema)
	return &Set{Files: files, GitTokens: tokens, Problems: l.problems.Sorted(), tree: l.tree}
}

// AllProblems returns the problems of the set and of all its files.
func (s *Set) AllProblems() problem.List {
	problems := slices.Clone(s.Problems)
	for _, f := range s.Files {
		problems = append(problems, f.AllProblems()...)
	}
	return problems.Sorted()
}

// reportBroken reports the unreadable files that may have one of the schemas, and returns the last.
func (l *loader) reportBroken(tree *appinterface.Tree, schemas ...string) (file string) {
	for _, broken := range tree.Broken {
		if broken.Schema != "" && !slices.Contains(schemas, broken.Schema) {
			continue
		}
		file = broken.File
		for _, p := range tree.Problems {
			if p.File == file {
				l.problems = append(l.problems, p)
			}
		}
	}
	return file
}

// refuseNamesakes fails files of one name, which would overwrite each other's state and objects.
func refuseNamesakes(files []*File) {
	first := map[string]*File{}
	for _, f := range files {
		other, taken := first[f.Name]
		if !taken || f.Name == "" {
			first[f.Name] = f
			continue
		}
		f.errorf(f.Pos, "name: %s has the same name", other.Pos.File)
		other.errorf(other.Pos, "name: %s has the same name", f.Pos.File)
	}
}

// once builds the value of a linked datafile the first time, and adds its problems
// every time. It returns nil only for a link that is absent or has been reported.
func once[T any](l *loader, link appinterface.Link, schema string, problems *problem.List, build func(*problem.List) *T) *T {
	if link.Doc == nil {
		return nil
	}
	if link.Doc.Schema != schema {
		*problems = append(*problems, problem.New(link.Pos, "", "$ref %q has the schema %s, where %s is needed", link.Path, link.Doc.Schema, schema))
		return nil
	}
	d, ok := l.decoded[link.Path]
	if !ok {
		d.value = build(&d.problems)
		l.decoded[link.Path] = d
	}
	*problems = append(*problems, d.problems...)
	value, _ := d.value.(*T)
	return value
}

// shared is once for a type that only needs decoding.
func shared[T any](l *loader, link appinterface.Link, schema string, problems *problem.List) *T {
	return once(l, link, schema, problems, func(found *problem.List) *T {
		value := new(T)
		*found = l.tree.Decode(link.Doc, value)
		return value
	})
}
