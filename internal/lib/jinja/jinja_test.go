package jinja

import (
	"errors"
	"strings"
	"testing"
)

func variables() map[string]any {
	return map[string]any{"n": nil, "tenants": map[string]any{"default": "tenant-us", "eu": "tenant-eu"},
		"labels": map[string]string{"area": "ap", "kind": "010"}}
}

// rendered pairs templates with what Jinja2 3.1.6 makes of them.
func rendered() [][2]string {
	return [][2]string{
		{"tenant: {{ tenants[labels['area']] | default(tenants['default']) }}\nspec: {{ labels.get('kind', 'default') }}\n", "tenant: tenant-us\nspec: 010"},
		{"{{ tenants.eu }} {{ labels.get('x') }}", "tenant-eu None"},
		{"plain\r\n\n", "plain\n"},
		{"{{ [n, true, 1.0, 1e-5, 'a', \"'\", (1,), {'b': {'a': 1}}] }}", "[None, True, 1.0, 1e-05, 'a', \"'\", (1,), {'b': {'a': 1}}]"},
		{"{{ -7 // 2 }} {{ 7 % -2 }} {{ 2 ** 10 }} {{ 1 / 2 }} {{ 1 < 2 < 2 }}", "-4 -1 1024 0.5 False"},
		{"{% for k, v in labels.items() if v %} {{- loop.index }}{{ k }}={{ v -}} \n{% else %}none{% endfor %}", "1area=ap2kind=010"},
		{"{% set ns = namespace(a=0) %}{% for i in range(5, 0, -2) %}{% set ns.a = ns.a + i %}{% endfor %}{{ ns.a }}", "9"},
		{"{% macro m(a, b='x') %}{{ a ~ b }}{% endmacro %}{{ m(1) }}{{ m(1, b=2) }}", "1x12"},
		{"a {#- c -#} b{% raw %}{{ x }}{% endraw %}", "ab{{ x }}"},
		{"{% if x is defined %}a{% elif 'e' not in 'abc' %}b{% else %}c{% endif %}{{ 1 if n }}", "b"},
		{"{{ 'a-B-c'.split('-')[1:] | map('upper') | sort(reverse=true) | join(',') }}", "C,B"},
		{"{{ '%s-%d' % ('a', 2) }} {{ labels | tojson }} {{ labels.kind | int }} {{ ' a ' | trim | replace('a', 'b') }}", "a-2 {\"area\": \"ap\", \"kind\": \"010\"} 10 b"},
	}
}

func TestAgreesWithJinja2(t *testing.T) {
	for _, c := range rendered() {
		if got, err := Render("t", c[0], variables(), Options{}); err != nil || got != c[1] {
			t.Errorf("%s: got %q, %v; want %q", c[0], got, err, c[1])
		}
	}
}

func TestExtraCurlyLeavesPlainMarkersAlone(t *testing.T) {
	got, err := Render("t", "{{ a }}{{# c #}}{{% if 1 %}}{{{ tenants.eu }}}{{% endif %}}.x\n", variables(), Options{ExtraCurly: true})
	if err != nil || got != "{{ a }}tenant-eu.x" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRefusalsGiveLineAndCause(t *testing.T) {
	grow := func(step string) string {
		return "{% set a = 'x' %}" + strings.Repeat("{% set a = "+step+" %}", 60) + "{{ a }}"
	}
	for _, c := range [][2]string{
		{"{{ tenants[labels['zone']] | default('x') }}", `"zone" is undefined`},
		{"{{ nope.a | default('x') }}", `"nope" is undefined`},
		{"{% include 'a' %}", `"include" is refused`},
		{"{{ vault('a') }}", `"vault" is refused`},
		{"{{ 1 | eval }}", `"eval" is not supported`},
		{"{{ [] | sort(attribute='a') }}", `"attribute"`},
		{"{% if 1 %}", "endif"},
		{"{{ range(10 ** 12) }}", "too much"},
		{"{{ 'a' * 10 ** 12 }}", "too much"},
		{"{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}", "too much"},
		{"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "too deeply"},
		{"{{ " + strings.Repeat("(", 9999), "too deeply"},
		{grow("a ~ a"), "too much"},
		{grow("[a, a]"), "too much"},
	} {
		_, err := Render("t", "\n"+c[0], variables(), Options{})
		var e *Error
		if !errors.As(err, &e) || e.Line != 2 || !strings.Contains(e.Message, c[1]) {
			t.Errorf("%.60s: got %v, want %s", c[0], err, c[1])
		}
	}
}

func FuzzRender(f *testing.F) {
	for _, c := range rendered() {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Render("t", text, variables(), Options{}); err != nil && strings.Contains(err.Error(), "runtime error") {
			t.Error(err)
		}
	})
}
