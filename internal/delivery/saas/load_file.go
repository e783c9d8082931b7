package saas

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"drover/internal/data/appinterface"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

const (
	// minTimeout is long because Tekton deletes the pods of a run that times out, and their logs with them.
	minTimeout    = time.Hour
	maxHashLength = 64
	tekton        = "tekton"
)

type fileSpec struct {
	File
	AppLink       appinterface.Link               `yaml:"app,required"`
	ProviderLink  appinterface.Link               `yaml:"pipelinesProvider,required"`
	TimeoutText   yaml11.Located[string]          `yaml:"timeout"`
	TemplateSpecs []yaml11.Isolated[templateSpec] `yaml:"resourceTemplates,required"`
}

type templateSpec struct {
	Template
	ProviderName yaml11.Located[string]        `yaml:"provider"`
	Length       yaml11.Located[int]           `yaml:"hash_length"`
	Targets      []yaml11.Isolated[targetSpec] `yaml:"targets,required"`
}

func (l *loader) file(doc *appinterface.Doc) *File {
	spec := fileSpec{File: File{Compare: true, ValidatePlannedData: true}}
	problems := l.tree.Decode(doc, &spec)
	f := new(File)
	*f = spec.File
	f.Problems, f.doc = problems, doc
	f.App = shared[App](l, spec.AppLink, appSchema, &f.Problems)
	f.Provider = l.provider(spec.ProviderLink, &f.Problems)
	wholeNumbers(f.Parameters)
	f.setTimeout(spec.TimeoutText)
	root := place{doc: doc, node: doc.Root}
	f.Problems = append(f.Problems, l.slipsOf(root, fileKeys).problems...)

	templates := l.follow(root.child("resourceTemplates"))
	for i, item := range spec.TemplateSpecs {
		f.Problems = append(f.Problems, item.Problems...)
		template := l.template(f, item.Value, item.Pos)
		f.Templates = append(f.Templates, template)
		at := l.follow(templates.child(strconv.Itoa(i)))
		template.slips = f.note(l.slipsOf(at, templateKeys))
		l.addTargets(f, template, item.Value.Targets, l.follow(at.child("targets")))
	}
	f.markSharedKeys()
	for i := range f.Problems {
		f.Problems[i].Subject = f.subject()
	}
	if f.Problems.Failed() {
		// A misspelt key is often why another is missing.
		f.Problems, f.Mistakes = f.AllProblems(), nil
	}
	f.Problems = f.Problems.Sorted()
	return f
}

// note adds slips to the file's mistakes, and returns them under its name.
func (f *File) note(s slips) slips {
	s.problems = slices.Clone(s.problems)
	for i := range s.problems {
		s.problems[i].Subject = f.subject()
	}
	f.Mistakes = append(f.Mistakes, s.problems...)
	f.unread = append(f.unread, s.unread...)
	return s
}

func (l *loader) template(f *File, spec templateSpec, pos problem.Pos) *Template {
	t := spec.Template
	t.Pos, t.Provider = pos, cmp.Or(spec.ProviderName.Value, OpenShiftTemplate)
	t.HashLength = cmp.Or(spec.Length.Value, l.hashLength)
	wholeNumbers(t.Parameters)
	if known := []string{OpenShiftTemplate, Directory, Helm}; !slices.Contains(known, t.Provider) {
		f.errorf(spec.ProviderName.Pos, "provider: %q is unknown%s", t.Provider, problem.Hint(t.Provider, known))
	}
	if n := spec.Length.Value; n < 0 || n > maxHashLength {
		f.errorf(spec.Length.Pos, "hash_length: %d is not from 1 to %d", n, maxHashLength)
	}
	return &t
}

func (f *File) setTimeout(text yaml11.Located[string]) {
	if !text.Set {
		return
	}
	d, err := yaml11.ParseDuration(text.Value)
	switch {
	case err != nil:
		f.errorf(text.Pos, "timeout: %q is not a duration, such as 90m, 2h or 1d", text.Value)
	case d < minTimeout:
		f.errorf(text.Pos, "timeout: %s is under the minimum of 60 minutes", text.Value)
	case !strings.Contains(text.Value, "d"):
		f.Timeout = text.Value
	case d%time.Hour == 0:
		f.Timeout = fmt.Sprintf("%dh", int64(d/time.Hour))
	default:
		f.Timeout = d.String()
	}
}

type pipelineTemplates struct {
	Deploy named `yaml:"openshiftSaasDeploy"`
}

func (l *loader) provider(link appinterface.Link, problems *problem.List) *PipelinesProvider {
	return once(l, link, providerSchema, problems, func(found *problem.List) *PipelinesProvider {
		var spec struct {
			appinterface.Meta
			PipelinesProvider
			NamespaceLink appinterface.Link `yaml:"namespace"`
			Templates     pipelineTemplates `yaml:"pipelineTemplates"`
			Defaults      struct {
				Templates pipelineTemplates `yaml:"pipelineTemplates"`
			} `yaml:"defaults"`
		}
		*found = l.tree.Decode(link.Doc, &spec)
		spec.Namespace = l.namespace(spec.NamespaceLink, found)
		spec.TemplateName = cmp.Or(spec.Templates.Deploy.Name, spec.Defaults.Templates.Deploy.Name)
		if spec.Provider == tekton && !found.Failed() && (spec.Namespace == nil || spec.TemplateName == "") {
			*found = append(*found, problem.New(spec.Pos, "",
				"a tekton provider needs a namespace, and pipelineTemplates.openshiftSaasDeploy.name here or in its defaults"))
		}
		return &spec.PipelinesProvider
	})
}

// markSharedKeys warns of targets that the state cannot tell apart.
func (f *File) markSharedKeys() {
	configs, branches := map[string]*Target{}, map[string]*Target{}
	for _, t := range f.Targets {
		if t.Disable {
			continue
		}
		key, branch := t.ConfigKey(), t.Base()+"/"+t.Ref
		if earlier := configs[key]; earlier != nil {
			earlier.Shadowed = true
			f.warnShared(earlier, t, key, "give each target a name")
		} else if earlier := branches[branch]; earlier != nil && !t.Pinned() && earlier.Template.URL != t.Template.URL {
			f.warnShared(earlier, t, branch, "give the resource templates different names")
		}
		configs[key], branches[branch] = t, t
	}
}

func (f *File) warnShared(earlier, later *Target, key, advice string) {
	f.Problems = append(f.Problems, problem.Warn(earlier.Pos, f.subject(),
		"the targets at %s and %s share the state key %s, so only changes to the last start a deploy; %s",
		earlier.Pos.Where(), later.Pos.Where(), key, advice))
}
