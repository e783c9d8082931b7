package saas

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"drover/internal/data/appinterface"
	"drover/internal/lib/jinja"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

type targetSpec struct {
	Target
	NameText      *string                      `yaml:"name"`
	DisableFlag   *bool                        `yaml:"disable"`
	DeleteFlag    *bool                        `yaml:"delete"`
	Provider      yaml11.Located[string]       `yaml:"provider"`
	NamespaceLink appinterface.Link            `yaml:"namespace"`
	Selector      yaml11.Located[selectorSpec] `yaml:"namespaceSelector"`
	Image         yaml11.Located[imageSpec]    `yaml:"image"`
	ImageList     []imageSpec                  `yaml:"images"`
	SLOLinks      []appinterface.Link          `yaml:"slos"`
	Job           *struct {
		Instance appinterface.Link `yaml:"instance,required"`
		Name     string            `yaml:"name,required"`
	} `yaml:"upstream"`
}

type imageSpec struct {
	Org  appinterface.Link `yaml:"org,required"`
	Name string            `yaml:"name,required"`
}

// addTargets adds the targets of one template, whose list is at a place.
func (l *loader) addTargets(f *File, template *Template, items []yaml11.Isolated[targetSpec], list place) {
	var selected []*Target
	for i, item := range items {
		f.Problems = append(f.Problems, item.Problems...)
		at := l.follow(list.child(strconv.Itoa(i)))
		own := f.note(l.slipsOf(at, targetKeys))
		if item.Problems.Failed() {
			continue
		}
		t := l.target(f, &item.Value)
		t.slips = template.slips.and(own)
		t.Template, t.Pos, t.Doc, t.DocPath = template, item.Pos, at.doc, at.path
		for _, ns := range l.namespacesOf(f, &item.Value, item.Pos) {
			switch {
			case !ns.complete():
			case t.FromSelector:
				selected = append(selected, l.placed(t, ns, at.node))
			default:
				f.Targets = append(f.Targets, l.placed(t, ns, at.node))
			}
		}
	}
	f.Targets = append(f.Targets, selected...)
}

// target returns what all the copies of a target have in common.
func (l *loader) target(f *File, spec *targetSpec) Target {
	t := spec.Target
	t.File, t.FromSelector = f, spec.Selector.Set
	t.written = optionals{spec.NameText, spec.DisableFlag, spec.DeleteFlag}
	t.Name, t.Disable, t.Delete = ptr.Deref(spec.NameText, ""), ptr.Deref(spec.DisableFlag, false), ptr.Deref(spec.DeleteFlag, false)
	wholeNumbers(t.Parameters)

	images := spec.ImageList
	if spec.Image.Set {
		if len(images) > 0 {
			f.errorf(spec.Image.Pos, "a target cannot have both image and images; move this one into images")
		}
		images = append(images, spec.Image.Value)
	}
	for _, image := range images {
		if org := shared[QuayOrg](l, image.Org, quayOrgSchema, &f.Problems); org != nil {
			t.Images = append(t.Images, Image{org, image.Name})
		}
	}
	if spec.Job != nil {
		if instance := shared[Jenkins](l, spec.Job.Instance, jenkinsSchema, &f.Problems); instance != nil {
			t.Upstream = &Upstream{instance, spec.Job.Name}
		}
	}
	for _, link := range spec.SLOLinks {
		if doc := shared[SLODocument](l, link, sloSchema, &f.Problems); doc != nil {
			t.SLOs = append(t.SLOs, doc)
		}
	}
	return t
}

func (l *loader) namespacesOf(f *File, spec *targetSpec, pos problem.Pos) []*Namespace {
	providers := []string{"static", "dynamic"}
	provider, hasNamespace := spec.Provider.Value, spec.NamespaceLink.Doc != nil
	switch {
	case spec.Provider.Set && !slices.Contains(providers, provider):
		f.errorf(spec.Provider.Pos, "provider: %q is unknown%s", provider, problem.Hint(provider, providers))
	case spec.Selector.Set && hasNamespace:
		f.errorf(spec.Selector.Pos, "a target cannot have both namespace and namespaceSelector")
	case spec.Selector.Set && provider != "dynamic":
		f.errorf(spec.Selector.Pos, "namespaceSelector needs provider: dynamic")
	case spec.Selector.Set:
		return l.selected(f, spec.Selector)
	case hasNamespace:
		return []*Namespace{l.namespace(spec.NamespaceLink, &f.Problems)}
	default:
		f.errorf(pos, "a target needs namespace or namespaceSelector")
	}
	return nil
}

// placed returns a copy of a target for one namespace, with its values rendered.
func (l *loader) placed(t Target, ns *Namespace, node *yaml11.Node) *Target {
	t.Namespace = ns
	t.Mistakes = t.slips.and(t.File.note(slips{problems: ns.Environment.mangled})).problems
	t.Parameters, t.SecretParameters = maps.Clone(t.Parameters), slices.Clone(t.SecretParameters)
	for name, value := range t.Parameters {
		if text, ok := value.(string); ok {
			pos := t.Pos
			if entry, ok := node.Get("parameters").Entry(name); ok && pos.Line > 0 {
				pos.Line = entry.Line
			}
			t.Parameters[name] = l.render(&t, pos, name, text)
		}
	}
	for i := range t.SecretParameters {
		p := &t.SecretParameters[i]
		p.Secret.Path = l.render(&t, p.Pos, p.Name, p.Secret.Path)
		p.Secret.Field = l.render(&t, p.Pos, p.Name, p.Secret.Field)
	}
	return &t
}

func (l *loader) render(t *Target, pos problem.Pos, name, text string) string {
	var vars map[string]any
	if strings.Contains(text, "{{") {
		vars = map[string]any{"resource": map[string]any{"namespace": l.view(t.Namespace)}}
	}
	rendered, err := jinja.Render(name, text, vars, jinja.Options{ExtraCurly: true})
	if err != nil {
		t.File.errorf(pos, "parameter %s, for namespace %s on %s: %v", name, t.Namespace.Name, t.Namespace.Cluster.Name, err)
	}
	return rendered
}
