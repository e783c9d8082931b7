package render

import (
	"maps"
	"strings"
	"testing"

	"drover/internal/lib/yaml11"
	"drover/internal/sim/discovertest"
)

func located(text string) yaml11.Located[string] {
	return yaml11.Located[string]{Value: text, Set: text != ""}
}

func load(t *testing.T, source, kind string) *Template {
	r := discovertest.New(t)
	r.Write("resources/t.j2", source)
	return Load(r.Tree(), "spec", Ref{Path: located("/t.j2"), Type: located(kind), Variables: map[string]any{"n": int64(7)}})
}

func external() map[string]string { return map[string]string{"kind": "010", "note": "a\nadmin: yes "} }

func TestValuesStayAsRendered(t *testing.T) {
	for source, want := range map[string]map[string]string{
		"a: {{ labels.kind }}\nb: {{ n }}\nc: yes\nd: 4.10\ne: ''": {"a": "010", "b": "7", "c": "yes", "d": "4.10", "e": ""},
		"a: {{ labels.note | tojson }}":                            {"a": "a\nadmin: yes "},
		"{# vault('x') #}a: url(b)\r\n":                            {"a": "url(b)"},
		"{% if false %}a: b{% endif %}\n# nothing\n":               nil,
		"{}": nil,
	} {
		got, problems := load(t, source, "").Labels("cluster a", external())
		if problems != nil || !maps.Equal(got, want) || (got == nil) != (want == nil) {
			t.Errorf("%q: got %v, %s", source, got, problems.Text())
		}
	}
}

func TestFailuresNameTheTemplatesLine(t *testing.T) {
	for line, want := range map[string]string{
		"- a":                                 "must be a mapping",
		"just text":                           "must be a mapping",
		"a: {b: c}":                           "flat mapping",
		"a: [{{ n }}]":                        "flat mapping",
		"a:":                                  "has no value",
		"$ref: /x.yml":                        "would be a reference",
		"a: b: c":                             "not YAML",
		"a: {{ labels.area }}":                `"area" is undefined`,
		"a: {{ labels.note }}":                "holds a line break",
		"a: {{ labels.note | trim | upper }}": "holds a line break",
		"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}":                              "too deeply",
		"{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}": "too much work",
	} {
		got, problems := load(t, "{# Two lines\nthat leave no output -#}\n"+line+"\n", "").Labels("cluster a", external())
		if text := problems.Text(); got != nil || !strings.Contains(text, "t.j2:3: cluster a: ") || !strings.Contains(text, want) {
			t.Errorf("%q: got %v, %s; want %s at line 3", line, got, text, want)
		}
	}
}

func TestOutsideFunctionsAreRefusedOnLoading(t *testing.T) {
	for _, name := range []string{"vault", "github", "query", "s3", "s3_ls", "url"} {
		template := load(t, "a: b\n{% if false %}c: {{ "+name+"('x') }}{% endif %}", "")
		if text := template.Problems.Text(); !strings.Contains(text, `t.j2:2: spec: the function "`+name+`" is refused`) {
			t.Errorf("%s: got %s", name, text)
		}
		if got, problems := template.Labels("cluster a", nil); got != nil || !problems.Failed() {
			t.Errorf("%s: rendered %v", name, got)
		}
	}
}

func TestUnknownTypeAndMissingFileAreReported(t *testing.T) {
	if text := load(t, "a: b", "jinja").Problems.Text(); !strings.Contains(text, "jinja2") {
		t.Errorf("got %q", text)
	}
	if text := Load(discovertest.New(t).Tree(), "spec", Ref{Path: located("/none.j2")}).Problems.Text(); !strings.Contains(text, "none.j2") {
		t.Errorf("got %q", text)
	}
}
