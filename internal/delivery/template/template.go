// Package template processes OpenShift templates in memory, as oc process --local does.
package template

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

// maxOutput bounds the text that substitution may produce.
const maxOutput = 64 << 20

var (
	placeholder = regexp.MustCompile(`\$\{([A-Za-z0-9_]+)\}`)
	whole       = regexp.MustCompile(`^\$\{\{([A-Za-z0-9_]+)\}\}$`)
)

// Template is a parsed one. It is not changed by use.
type Template struct {
	file string
	spec spec
}

type spec struct {
	Kind       yaml11.Located[string]      `yaml:"kind,required"`
	Labels     map[string]*yaml11.Node     `yaml:"labels"`
	Parameters []yaml11.Located[parameter] `yaml:"parameters"`
	Objects    []*yaml11.Node              `yaml:"objects"`
}

type parameter struct {
	Name     string       `yaml:"name,required"`
	Value    *yaml11.Node `yaml:"value"`
	Generate string       `yaml:"generate"`
	From     string       `yaml:"from"`
	Required bool         `yaml:"required"`
}

// Parse reads a template in YAML or JSON. file is what problems call it.
func Parse(file string, text []byte) (*Template, problem.List) {
	root, err := yaml11.Parse(text)
	if err != nil {
		return nil, problem.List{yaml11.Problem(file, err)}
	}
	t := &Template{file: file}
	problems := yaml11.Decode(root, &t.spec, yaml11.Options{File: file})
	if kind := t.spec.Kind; kind.Set && kind.Value != "Template" {
		problems = append(problems, problem.New(kind.Pos, "", "the kind is %s, not Template", kind.Value))
	}
	wantText := func(what string, n *yaml11.Node) {
		if !n.IsNull() && n.Kind != yaml11.String {
			problems = append(problems, problem.New(problem.Pos{File: file, Line: n.Line}, "", "%s must be text: put it in quotes", what))
		}
	}
	for _, p := range t.spec.Parameters {
		wantText("the value of parameter "+p.Value.Name, p.Value.Value)
	}
	for name, value := range t.spec.Labels {
		wantText("label "+name, value)
	}
	return t, problems.Sorted()
}

// Declares reports whether the template has a parameter.
func (t *Template) Declares(name string) bool {
	return slices.ContainsFunc(t.spec.Parameters, func(p yaml11.Located[parameter]) bool { return p.Value.Name == name })
}

// Process returns the objects with their parameters filled in. Supplied values that it does not declare are ignored.
func (t *Template) Process(supplied map[string]string) ([]map[string]any, problem.List) {
	values, problems := t.values(supplied)
	if problems != nil {
		return nil, problems
	}
	s := &substitution{values: values}
	objects := []map[string]any{}
	for _, node := range t.spec.Objects {
		object, ok := node.Value().(map[string]any)
		if !ok {
			continue
		}
		metadata, _ := object["metadata"].(map[string]any)
		if namespace, _ := metadata["namespace"].(string); namespace != "" && !placeholder.MatchString(namespace) {
			delete(metadata, "namespace")
		}
		object = s.mapping(object)
		t.label(object, s)
		if group := legacyGroup(object); group != "" {
			object["apiVersion"] = group + ".openshift.io/v1"
		}
		objects = append(objects, object)
		if s.err != nil {
			return nil, problem.List{problem.New(problem.Pos{File: t.file, Line: node.Line}, "", "%v", s.err)}
		}
	}
	return objects, nil
}

func (t *Template) values(supplied map[string]string) (values map[string]string, problems problem.List) {
	values = map[string]string{}
	for _, located := range t.spec.Parameters {
		p := located.Value
		value, given := supplied[p.Name]
		// As in oc, a supplied value goes to the first of two declarations, and the second wins.
		if _, again := values[p.Name]; again || !given {
			value, given = "", false
			if p.Value != nil {
				value = p.Value.Text
			}
		}
		var err error
		if value == "" && !given && p.Generate != "" {
			value, err = generate(p.Generate, p.From)
		}
		values[p.Name] = value
		switch {
		case err != nil:
			problems = append(problems, problem.New(located.Pos, "", "parameter %s: %v", p.Name, err))
		case value == "" && p.Required:
			problems = append(problems, problem.New(located.Pos, "", "parameter %s is required, and has no value", p.Name))
		}
	}
	return values, problems
}

func (t *Template) label(object map[string]any, s *substitution) {
	if len(t.spec.Labels) == 0 {
		return
	}
	metadata, ok := object["metadata"].(map[string]any)
	if !ok {
		metadata = map[string]any{}
	}
	labels, ok := metadata["labels"].(map[string]any)
	// oc drops labels that are not all text.
	if !ok || slices.ContainsFunc(slices.Collect(maps.Values(labels)), func(v any) bool { _, is := v.(string); return !is }) {
		labels = map[string]any{}
	}
	for name, node := range t.spec.Labels {
		text, _ := node.Value().(string)
		name, _ = s.text(name)
		labels[name], _ = s.text(text)
	}
	metadata["labels"], object["metadata"] = labels, metadata
}

type substitution struct {
	values map[string]string
	size   int
	err    error
}

// text also reports whether the result stands for JSON.
func (s *substitution) text(original string) (result string, raw bool) {
	if !strings.Contains(original, "${") || s.err != nil {
		return original, false
	}
	if match := whole.FindStringSubmatch(original); match != nil {
		if value, declared := s.values[match[1]]; declared && s.spend(len(value)) {
			return value, true
		}
	}
	result = original
	for _, match := range placeholder.FindAllStringSubmatch(original, -1) {
		// Each replacement copies the whole text, so that is what it costs.
		if value, declared := s.values[match[1]]; declared && s.spend(len(value)+len(result)/64) {
			result = strings.Replace(result, match[0], value, 1)
		}
	}
	return result, false
}

func (s *substitution) spend(size int) bool {
	s.size += size
	if s.size > maxOutput {
		s.err = fmt.Errorf("the parameters expand to more than %d MiB", maxOutput>>20)
	}
	return s.err == nil
}

func (s *substitution) mapping(m map[string]any) map[string]any {
	out := make(map[string]any, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if value := s.value(m[key]); value != nil || m[key] == nil {
			name, _ := s.text(key)
			out[name] = value
		}
	}
	return out
}

func (s *substitution) value(v any) any {
	switch v := v.(type) {
	case map[string]any:
		return s.mapping(v)
	case []any:
		for i, item := range v {
			v[i] = s.value(item)
		}
		return v
	case string:
		text, raw := s.text(v)
		var parsed any
		if raw && json.Unmarshal([]byte(text), &parsed) == nil {
			return Numbers(parsed)
		}
		return text
	}
	return Numbers(v)
}

// Numbers gives plain data the numbers that a trip through Go's JSON would: whole ones as int64, others as float64.
func Numbers(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key, value := range v {
			v[key] = Numbers(value)
		}
	case []any:
		for i, item := range v {
			v[i] = Numbers(item)
		}
	case *big.Int:
		f, _ := v.Float64()
		return f
	case float64:
		if v == math.Trunc(v) && math.Abs(v) < math.MaxInt64 {
			return int64(v)
		}
	}
	return v
}
