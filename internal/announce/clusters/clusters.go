// Package clusters reads the files of the clusters that OCM manages, for announcements and the version write-back.
package clusters

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"drover/internal/client/ocm"
	"drover/internal/data/appinterface"
	"drover/internal/data/clusterfile"
	"drover/internal/data/secret"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/desired"
)

// Schemas returns the kinds of datafile that Load reads.
func Schemas() []string { return append(desired.Schemas(), clusterfile.Schema) }

// File is a cluster file that has ocm.
type File struct {
	Doc  *appinterface.Doc
	Name string
	// Spec is nil if the file has none.
	Spec     *Spec
	Internal bool
	Org      *Org
	disabled []string
}

// Spec is the part of a cluster's spec that the two jobs use.
type Spec struct {
	ID      string                 `yaml:"id"`
	Hosted  bool                   `yaml:"hypershift"`
	Channel yaml11.Located[string] `yaml:"channel"`
	// Version has its own problems, so that a mistake in it does not hide the start of an upgrade.
	Version yaml11.Isolated[string] `yaml:"version"`
}

// Org is the organization that a cluster file refers to. Its clusters share one value.
type Org struct {
	ID, Name string
	disabled []string
	usable   *desired.Org
	// unusable says why there is no login.
	unusable error
}

type disable struct {
	Integrations []string `yaml:"integrations"`
}

type orgFields struct {
	appinterface.Meta
	ID      string  `yaml:"orgId,required"`
	Name    string  `yaml:"name"`
	Disable disable `yaml:"disable"`
}

type fileFields struct {
	Name     string                     `yaml:"name,required"`
	Spec     *Spec                      `yaml:"spec"`
	Internal bool                       `yaml:"internal"`
	Disable  disable                    `yaml:"disable"`
	Org      yaml11.Isolated[orgFields] `yaml:"ocm"`
}

// Load returns the files by path, and the problems of those that it leaves out.
func Load(tree *appinterface.Tree) (files []*File, problems problem.List) {
	problems = unreadable(tree)
	fleet, orgs := desired.Load(tree), map[string]*Org{}
	for _, doc := range tree.Docs(clusterfile.Schema) {
		if doc.Root.Get("ocm").IsNull() {
			continue
		}
		var f fileFields
		if mistakes := tree.Decode(doc, &f); mistakes.Failed() {
			problems = append(problems, about(cmp.Or(f.Name, doc.Path), mistakes)...)
			continue
		}
		org := newOrg(fleet, f.Org)
		if org.unusable == nil {
			orgs[org.ID] = cmp.Or(orgs[org.ID], org)
			org = orgs[org.ID]
		}
		files = append(files, &File{Doc: doc, Name: f.Name, Spec: f.Spec, Internal: f.Internal, Org: org, disabled: f.Disable.Integrations})
	}
	return files, problems
}

// unreadable returns the problems of the files that could not be parsed, and may be a cluster's.
func unreadable(tree *appinterface.Tree) problem.List {
	return slices.DeleteFunc(slices.Clone(tree.Problems), func(p problem.Problem) bool {
		return slices.ContainsFunc(tree.Broken, func(b appinterface.BrokenFile) bool {
			return b.File == p.File && b.Schema != "" && b.Schema != clusterfile.Schema
		})
	})
}

func about(cluster string, problems problem.List) problem.List {
	problems = slices.Clone(problems)
	for i := range problems {
		problems[i].Subject = "cluster " + cluster
	}
	return problems
}

func newOrg(fleet *desired.Fleet, ref yaml11.Isolated[orgFields]) *Org {
	id := strings.TrimSpace(ref.Value.ID)
	org := &Org{ID: id, Name: cmp.Or(ref.Value.Name, id), disabled: ref.Value.Disable.Integrations, usable: fleet.Org(id)}
	switch {
	case ref.Problems.Failed():
		org.unusable = errors.New(ref.Problems.Errors().Text())
	case org.usable == nil:
		org.unusable = fmt.Errorf("the organization in %s cannot be used; 'drover validate' says why", ref.Value.Pos.File)
	case org.usable.Problems.Failed():
		org.unusable = errors.New(org.usable.Problems.Errors().Text())
	}
	return org
}

// Disabled reports whether the cluster's own file turns an integration off.
func (f *File) Disabled(integration string) bool { return slices.Contains(f.disabled, integration) }

// Pos is the top of the file.
func (f *File) Pos() problem.Pos { return problem.Pos{File: f.Doc.File, Line: f.Doc.Root.Line} }

// Subject names the cluster in a problem.
func (f *File) Subject() string { return "cluster " + f.Name }

// VersionProblems say why spec.version is no text. The file must have a spec.
func (f *File) VersionProblems() problem.List { return about(f.Name, f.Spec.Version.Problems) }

// Disabled reports whether the organization's file turns an integration off.
func (o *Org) Disabled(integration string) bool { return slices.Contains(o.disabled, integration) }

// Client logs in with the organization's credentials, or else its environment's.
func (o *Org) Client(ctx context.Context, pool *ocm.Pool, secrets secret.Reader) (*ocm.Client, error) {
	if o.unusable != nil {
		return nil, o.unusable
	}
	credentials, err := o.usable.Env.Credentials(ctx, o.usable.Login, secrets)
	if err != nil {
		return nil, err
	}
	return pool.Client(o.usable.Env.URL, credentials), nil
}
