package saas

import (
	"slices"
	"strings"
	"unicode/utf8"

	"drover/internal/data/appinterface"
	"drover/internal/lib/problem"
)

const maxNameLength = 39

// validator holds what the files are checked against, and what has been found.
type validator struct {
	repositories map[string]bool
	// quayOrgs has the names of the known orgs, by known registry.
	quayOrgs map[string][]string
	// roles is nil in a tree that has no role files.
	roles    map[string][]string
	runNames map[string]*Target
	problems problem.List
}

// Validate returns the problems of a set, and every rule that its files break.
func Validate(tree *appinterface.Tree, set *Set) problem.List {
	v := &validator{problems: set.AllProblems(), runNames: map[string]*Target{}}
	if len(set.Files) == 0 {
		return v.problems
	}
	v.learn(tree)
	for _, f := range set.Files {
		v.file(f)
		v.usableFile(f)
		for _, t := range f.Targets {
			v.target(t)
			v.usableTarget(t)
		}
	}
	v.channels(set)
	return append(v.problems, tree.Problems...).Sorted()
}

func (v *validator) errorf(f *File, pos problem.Pos, format string, args ...any) {
	v.problems = append(v.problems, problem.New(pos, f.subject(), format, args...))
}

// learn takes what it can from each file. Those that a saas file uses have been checked by Load.
func (v *validator) learn(tree *appinterface.Tree) {
	v.repositories, v.quayOrgs = map[string]bool{}, map[string][]string{}
	for _, doc := range tree.Docs(appSchema) {
		var app App
		tree.Decode(doc, &app)
		for _, component := range app.CodeComponents {
			v.repositories[component.URL] = true
		}
	}
	for _, doc := range tree.Docs(quayInstanceSchema) {
		var instance QuayInstance
		if !tree.Decode(doc, &instance).Failed() {
			v.quayOrgs[instance.URL] = nil
		}
	}
	for _, doc := range tree.Docs(quayOrgSchema) {
		var org QuayOrg
		if !tree.Decode(doc, &org).Failed() {
			v.quayOrgs[org.Instance.URL] = append(v.quayOrgs[org.Instance.URL], org.Name)
		}
	}
	if tree.Has(roleSchema) {
		v.roles = selfServiceRoles(tree)
	}
}

func (v *validator) file(f *File) {
	if n := utf8.RuneCountInString(f.Name); n > maxNameLength {
		v.errorf(f, f.Pos, "name: has %d characters, and may have at most %d", n, maxNameLength)
	}
	if f.Provider != nil && len(f.PipelineName()) > maxTektonName {
		v.errorf(f, f.Pos, "the pipeline's name, %s, is longer than %d characters", f.PipelineName(), maxTektonName)
	}
	if v.roles != nil && f.App != nil && len(v.roles[f.App.Path]) == 0 {
		v.errorf(f, f.Pos, "app %s has no self-service role: no role lists %s in self_service.datafiles", f.App.Name, f.App.Path)
	}
	for _, pattern := range f.ImagePatterns {
		registry, rest, hasOrg := strings.Cut(pattern, "/")
		org, _, _ := strings.Cut(rest, "/")
		if orgs, known := v.quayOrgs[registry]; known && hasOrg && !slices.Contains(orgs, org) {
			v.errorf(f, f.Pos, "imagePatterns: %s names no known org of %s%s", pattern, registry, problem.Hint(org, orgs))
		}
	}
	if err := f.CheckManaged(); err != nil {
		v.errorf(f, f.Pos, "%v", err)
	}
	v.secrets(f, f.SecretParameters)
	for _, t := range f.Templates {
		if t.URL != "" && !v.repositories[t.URL] {
			v.errorf(f, t.Pos, "url: %s is in no app's codeComponents", t.URL)
		}
		if t.Path != "" && !strings.HasPrefix(t.Path, "/") {
			v.errorf(f, t.Pos, "path: %q must start with /", t.Path)
		}
		v.secrets(f, t.SecretParameters)
	}
}

func (v *validator) secrets(f *File, parameters []SecretParameter) {
	for _, p := range parameters {
		if err := f.CheckSecret(p, true); err != nil {
			v.errorf(f, p.Pos, "secret parameter %s: %v", p.Name, err)
		}
	}
}
