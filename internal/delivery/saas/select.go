package saas

import (
	"fmt"

	"k8s.io/utils/ptr"

	"drover/internal/data/appinterface"
	"drover/internal/data/clusterfile"
	"drover/internal/delivery/selector"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

type selectorSpec struct {
	Paths struct {
		Include []yaml11.Located[string] `yaml:"include,required"`
		Exclude []yaml11.Located[string] `yaml:"exclude"`
	} `yaml:"jsonPathSelectors,required"`
}

// candidate is a namespace as selectors see it.
type candidate struct {
	namespace *Namespace
	id        [2]string // cluster and name
	view      map[string]any
	problems  problem.List
}

func (l *loader) allNamespaces() []candidate {
	tree := l.listing(namespaceSchema)
	l.unreadable = l.reportBroken(tree, namespaceSchema)
	var all []candidate
	for _, doc := range tree.Docs(namespaceSchema) {
		var c candidate
		c.namespace = l.namespace(appinterface.Link{Path: doc.Path, Doc: doc}, &c.problems)
		c.id = [2]string{ptr.Deref(c.namespace.Cluster, clusterfile.Cluster{}).Name, c.namespace.Name}
		c.view, _ = withoutNulls(l.view(c.namespace)).(map[string]any)
		if c.problems.Failed() {
			l.unreadable, l.problems = doc.File, append(l.problems, c.problems...)
		}
		all = append(all, c)
	}
	return all
}

// selected returns the namespaces that a selector stands for, in order of first match.
func (l *loader) selected(f *File, spec yaml11.Located[selectorSpec]) []*Namespace {
	skip := map[[2]string]bool{}
	for _, c := range l.matching(f, spec.Value.Paths.Exclude) {
		skip[c.id] = true
	}
	var namespaces []*Namespace
	for _, c := range l.matching(f, spec.Value.Paths.Include) {
		if !skip[c.id] {
			skip[c.id] = true
			namespaces = append(namespaces, c.namespace)
			f.Problems = append(f.Problems, c.problems...)
		}
	}
	if l.unreadable != "" {
		f.Incomplete = true
		f.Problems = append(f.Problems, problem.Warn(spec.Pos, "", "namespaceSelector may miss a namespace, since %s cannot be read", l.unreadable))
	}
	return namespaces
}

func (l *loader) matching(f *File, expressions []yaml11.Located[string]) []candidate {
	var all []candidate
	for _, expr := range expressions {
		matches, ok := l.matches[expr.Value]
		if !ok {
			var err error
			matches, err = l.evaluate(expr.Value)
			if err != nil {
				f.errorf(expr.Pos, "namespaceSelector: %v", err)
				continue
			}
			l.matches[expr.Value] = matches
		}
		all = append(all, matches...)
	}
	return all
}

// evaluate fails where any namespace cannot be judged, or an exclusion could let it through.
func (l *loader) evaluate(expr string) (matches []candidate, err error) {
	s, err := selector.Parse(expr)
	if err != nil {
		return nil, err
	}
	for _, c := range l.candidates() {
		ok, err := s.Match(c.view)
		if err != nil {
			return nil, fmt.Errorf("namespace %s: %w", c.namespace.Name, err)
		}
		if ok {
			matches = append(matches, c)
		}
	}
	return matches, nil
}
