// Package render fills in the templates that give a new cluster its labels or its upgrade policy.
package render

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"drover/internal/data/appinterface"
	"drover/internal/lib/jinja"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

const (
	plainType = "jinja2"
	curlyType = "extracurlyjinja2"
)

// Ref is how a datafile names a template.
type Ref struct {
	Path      yaml11.Located[string] `yaml:"path,required"`
	Type      yaml11.Located[string] `yaml:"type"`
	Variables map[string]any         `yaml:"variables"`
}

// Template is a template with its variables. One that has Problems renders nothing.
type Template struct {
	// File is what messages call it.
	File     string
	Problems problem.List

	lines     []string
	parsed    *jinja.Template
	variables map[string]any
}

// Load reads and parses a template. Its mistakes are reported under subject.
func Load(tree *appinterface.Tree, subject string, ref Ref) *Template {
	t := &Template{File: path.Join("resources", ref.Path.Value), variables: ref.Variables}
	if kind := ref.Type.Value; ref.Type.Set && kind != plainType && kind != curlyType {
		t.Problems = problem.List{problem.New(ref.Type.Pos, subject, "%q is not a template type%s", kind, problem.Hint(kind, []string{plainType, curlyType}))}
		return t
	}
	source, err := tree.Resource(ref.Path.Value)
	if err != nil {
		t.Problems = problem.List{problem.New(ref.Path.Pos, subject, "%v", err)}
		return t
	}
	t.lines = strings.Split(source, "\n")
	t.parsed, err = jinja.Parse(t.File, source, jinja.Options{ExtraCurly: ref.Type.Value == curlyType})
	if err != nil {
		t.Problems = t.failure(subject, err)
	}
	return t
}

func (t *Template) failure(subject string, err error) problem.List {
	if fault, ok := errors.AsType[*jinja.Error](err); ok {
		return problem.List{problem.New(problem.Pos{File: t.File, Line: fault.Line}, subject, "%s", fault.Message)}
	}
	return problem.List{problem.New(problem.Pos{File: t.File}, subject, "%v", err)}
}

// Output is what a template gave for one cluster.
type Output struct {
	// Root is a mapping, or nil if the output was empty.
	Root *yaml11.Node

	template *Template
	lines    []string
}

// Render fills the template in with its variables, a cluster's external labels and any further values.
func (t *Template) Render(subject string, labels map[string]string, more map[string]any) (Output, problem.List) {
	if t.Problems != nil {
		first := t.Problems[0]
		first.Subject = subject
		return Output{}, problem.List{first}
	}
	variables := map[string]any{}
	maps.Copy(variables, t.variables)
	maps.Copy(variables, more)
	variables["labels"] = labels
	text, err := t.parsed.Render(variables)
	if err != nil {
		return Output{}, t.failure(subject, err)
	}
	out := Output{template: t, lines: strings.Split(text, "\n")}
	if key, line := t.brokenLine(variables, labels, text); line > 0 {
		return Output{}, out.fail(subject, line, "the external label %q holds a line break", key)
	}
	root, err := yaml11.Parse([]byte(text))
	if err != nil {
		fault := yaml11.Problem(t.File, err)
		return Output{}, out.fail(subject, fault.Line, "the output is not YAML: %s", fault.Message)
	}
	if root.IsNull() {
		return out, nil
	}
	if root.Kind != yaml11.Mapping {
		return Output{}, out.fail(subject, root.Line, "the output must be a mapping")
	}
	if len(root.Entries) > 0 {
		out.Root = root
	}
	return out, nil
}

// brokenLine finds a label whose line break reaches the output, through whatever filters.
// A cluster's owner sets its labels, and must not be able to add keys that way.
func (t *Template) brokenLine(variables map[string]any, labels map[string]string, text string) (key string, line int) {
	isBreak := func(r rune) bool { return strings.ContainsRune("\r\n\u0085\u2028\u2029", r) }
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if !strings.ContainsFunc(labels[key], isBreak) {
			continue
		}
		joined, others := maps.Clone(labels), maps.Clone(variables)
		joined[key], others["labels"] = strings.Join(strings.FieldsFunc(labels[key], isBreak), " "), joined
		safe, _ := t.parsed.Render(others) // A failure gives no lines, which counts as a difference.
		if len(strings.FieldsFunc(text, isBreak)) > len(strings.FieldsFunc(safe, isBreak)) {
			same := 0
			for same < len(text) && same < len(safe) && text[same] == safe[same] {
				same++
			}
			return key, 1 + strings.Count(text[:same], "\n")
		}
	}
	return "", 0
}

// Labels renders a flat mapping, each value as the text rendered. Empty output gives none.
func (t *Template) Labels(subject string, external map[string]string) (map[string]string, problem.List) {
	out, problems := t.Render(subject, external, nil)
	if out.Root == nil {
		return nil, problems
	}
	labels := map[string]string{}
	for _, entry := range out.Root.Entries {
		switch value := entry.Value; {
		case strings.TrimSpace(entry.Key) == "":
			return nil, out.fail(subject, entry.Line, "a label needs a key")
		case entry.Key == yaml11.RefKey:
			return nil, out.fail(subject, entry.Line, "%s cannot be a label's key: in the inventory it would be a reference", entry.Key)
		case value.IsNull():
			return nil, out.fail(subject, entry.Line, "the label %q has no value; quote it if it is meant as text", entry.Key)
		case !value.IsScalar():
			return nil, out.fail(subject, entry.Line, "the output must be a flat mapping, but %q holds a list or mapping", entry.Key)
		default:
			labels[entry.Key] = value.Text
		}
	}
	return labels, nil
}

func (o Output) fail(subject string, line int, format string, args ...any) problem.List {
	return problem.List{problem.New(o.Source(line), subject, format, args...)}
}

// Source returns the template's line that most likely gave a line of the output: the one
// whose fixed beginning matches best, as conditions and loops shift the numbers.
func (o Output) Source(line int) problem.Pos {
	t := o.template
	at := problem.Pos{File: t.File, Line: max(1, min(line, len(t.lines)))}
	if line < 1 || line > len(o.lines) {
		return at
	}
	rendered, longest := strings.TrimSpace(o.lines[line-1]), 0
	for i, text := range t.lines {
		fixed, _, _ := strings.Cut(text, "{")
		fixed = strings.TrimSpace(fixed)
		if fixed != "" && strings.HasPrefix(rendered, fixed) && (len(fixed) > longest || len(fixed) == longest && i+1 == line) {
			at.Line, longest = i+1, len(fixed)
		}
	}
	return at
}
