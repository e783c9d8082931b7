package saas

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"drover/internal/data/appinterface"
	"drover/internal/data/settings"
)

// outlineQuery asks for all that a deploy must know of the other saas files.
const outlineQuery = "{ saas_files_v2 { path name deprecated resourceTemplates { targets { promotion { publish } } } } }"

// outline is a saas file as outlineQuery gives it.
type outline struct {
	Path, Name        string
	Deprecated        bool
	ResourceTemplates []struct {
		Targets []struct{ Promotion struct{ Publish []string } }
	}
}

func (o outline) publishesAny(channels map[string]bool) bool {
	for _, template := range o.ResourceTemplates {
		for _, target := range template.Targets {
			if slices.ContainsFunc(target.Promotion.Publish, func(channel string) bool { return channels[channel] }) {
				return true
			}
		}
	}
	return false
}

// SchemasOfOne returns those that LoadOne needs listed in a Partial tree.
func SchemasOfOne() []string { return []string{gitHubOrgSchema, gitLabSchema} }

// LoadOne is Load for a deploy of one file. From a Partial tree it reads that file and the publishers of its
// channels. Of the others the set then holds only the name, and whether they are deprecated.
func LoadOne(ctx context.Context, tree *appinterface.Tree, s settings.Settings, name string) (*Set, error) {
	if !tree.Partial() {
		return Load(tree, s), nil
	}
	var outlines struct {
		Files []outline `json:"saas_files_v2"`
	}
	// One file that mixes inline and $ref targets fails the query, and must not stop every deploy.
	complete := tree.Query(ctx, outlineQuery, &outlines) == nil && outlines.Files != nil
	l := newLoader(tree, s)
	var listErr error
	l.listing = func(schemas ...string) *appinterface.Tree {
		listed, err := tree.Listing(ctx, schemas...)
		listErr = cmp.Or(listErr, err)
		return cmp.Or(listed, tree)
	}
	if !complete {
		set := l.everyFile()
		return set, listErr
	}
	set, err := l.oneFile(outlines.Files, name)
	return set, cmp.Or(err, listErr)
}

func (l *loader) oneFile(outlines []outline, name string) (*Set, error) {
	own, err := l.filesOf(outlines, func(o outline) bool { return o.Name == name })
	if err != nil {
		return nil, err
	}
	channels := subscriptions(own)
	publishes := func(o outline) bool { return o.Name != name && o.publishesAny(channels) }
	publishers, err := l.filesOf(outlines, publishes)
	if err != nil {
		return nil, err
	}
	set := l.set(append(own, publishers...))
	for _, o := range outlines {
		if o.Name != name && !publishes(o) {
			set.Files = append(set.Files, &File{Meta: appinterface.Meta{Path: o.Path}, Name: o.Name, Deprecated: o.Deprecated})
		}
	}
	slices.SortFunc(set.Files, func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	return set, nil
}

func (l *loader) filesOf(outlines []outline, wanted func(outline) bool) (files []*File, err error) {
	for _, o := range outlines {
		if !wanted(o) {
			continue
		}
		doc, err := l.tree.Doc(o.Path)
		if err != nil {
			return nil, err
		}
		files = append(files, l.file(doc))
	}
	return files, nil
}

func subscriptions(files []*File) map[string]bool {
	channels := map[string]bool{}
	for _, f := range files {
		for _, t := range f.Targets {
			for _, channel := range ptr.Deref(t.Promotion, Promotion{}).Subscribe {
				channels[channel] = true
			}
		}
	}
	return channels
}
