// Package render turns a target of a saas file into the objects to deploy. It touches no cluster.
package render

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"drover/internal/client/gitrepo"
	"drover/internal/delivery/manifest"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/source"
	"drover/internal/delivery/template"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

// Renderer serves one run. It is safe for concurrent use.
type Renderer struct {
	Source *source.Source
	// Mask learns each secret that is read.
	Mask *manifest.Mask
	Helm Helm
	// Unreviewed holds secret parameters to allowedSecretParameterPaths, as a check of a merge request must.
	Unreviewed bool
	// Commits take the place of what these targets' refs stand for now.
	Commits map[*saas.Target]string
}

// Target is a target with its objects. With an error among its Problems, it has none.
type Target struct {
	*saas.Target
	// Commit is empty where the ref could not be resolved.
	Commit  string
	Objects []manifest.Object
	// LeftOut are rendered, but of no managed kind or name.
	LeftOut  []manifest.Object
	Problems problem.List
}

// Notef adds a problem that names the target, with its file and line.
func (t *Target) Notef(warning bool, format string, args ...any) {
	p := problem.New(t.Pos, "target "+t.String(), format, args...)
	p.Warning = warning
	t.Problems = append(t.Problems, p)
	if !warning {
		t.Objects = nil
	}
}

// Render returns the objects of managed kinds and names.
func (r *Renderer) Render(ctx context.Context, target *saas.Target) *Target {
	t := &Target{Target: target, Problems: slices.Clone(target.Mistakes)}
	if t.Delete || t.Held() {
		return t
	}
	objects, err := r.provide(ctx, t)
	if err != nil {
		t.Notef(false, "%v", err)
		return t
	}
	view := "/blob/"
	if t.Template.Provider != saas.OpenShiftTemplate {
		view = "/tree/"
	}
	for _, o := range objects {
		switch {
		case o.Kind() == "" || o.APIVersion() == "":
			t.LeftOut = append(t.LeftOut, o)
		case !t.File.Manages(o.Kind(), o.Group(), o.Name()):
			t.LeftOut = append(t.LeftOut, o)
			t.Notef(true, "%s is left out, since managedResourceTypes or managedResourceNames do not list it", o.Ref())
		default:
			o.LinkRules(t.Template.URL + view + t.Ref + t.Template.Path)
			t.Objects = append(t.Objects, o)
		}
	}
	for _, o := range slices.Clone(t.Objects) {
		_, unwritable := o.Sum()
		if err := errors.Join(o.CheckNames(), unwritable); err != nil {
			t.Notef(false, "%v", err)
		}
	}
	return t
}

func (r *Renderer) provide(ctx context.Context, t *Target) (objects []manifest.Object, err error) {
	t.Commit = r.Commits[t.Target]
	if t.Commit == "" {
		t.Commit, err = r.Source.Commit(ctx, t.Target)
	}
	if err != nil {
		return nil, err
	}
	if warning := r.Source.RefWarning(ctx, t.Target); warning != "" {
		t.Notef(true, "%s", warning)
	}
	repo, err := r.Source.Snapshot(ctx, t.Target, t.Commit)
	if err != nil {
		return nil, err
	}
	if t.Template.Provider == saas.Directory {
		return directory(ctx, repo, t)
	}
	p, err := r.parameters(ctx, t.Target)
	if err != nil {
		return nil, err
	}
	if t.Template.Provider == saas.Helm {
		return r.Helm.template(ctx, repo, t, p.values)
	}
	text, err := repo.File(ctx, t.Template.Path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Template.URL, err)
	}
	parsed, problems := template.Parse(t.Template.Path, text)
	if problems.Failed() {
		return nil, errors.New(problems.Text())
	}
	values, err := p.automatic(t.Target, t.Commit, parsed, func(image string) (string, error) { return r.Source.Image(ctx, t.File, image) })
	if err != nil {
		return nil, err
	}
	processed, problems := parsed.Process(values)
	if problems.Failed() {
		return nil, errors.New(problems.Text())
	}
	for _, o := range processed {
		objects = append(objects, o)
	}
	return objects, nil
}

func directory(ctx context.Context, repo *gitrepo.Snapshot, t *Target) (objects []manifest.Object, err error) {
	files, err := repo.Folder(ctx, t.Template.Path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Template.URL, err)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.Contains(name, "/") && strings.Contains(gitrepo.Host(t.Template.URL), "github") {
			return nil, fmt.Errorf("%s has the subdirectory %s, which a directory on GitHub may not", t.Template.Path, path.Dir(name))
		}
		found, err := documents(path.Join(t.Template.Path, name), files[name])
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

func documents(file string, text []byte) (objects []manifest.Object, err error) {
	docs, err := yaml11.ParseAll(text)
	if err != nil {
		return nil, yaml11.Problem(file, err)
	}
	for _, doc := range docs {
		if o, ok := doc.Value().(map[string]any); ok {
			objects = append(objects, o)
		}
	}
	return objects, nil
}
