package template_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"drover/internal/delivery/template"
)

// process returns the objects as JSON, or else the problems.
func process(text string, values map[string]string) (string, bool) {
	parsed, problems := template.Parse("t.yml", []byte(text))
	if problems.Failed() {
		return problems.Text(), false
	}
	objects, problems := parsed.Process(values)
	if problems.Failed() {
		return problems.Text(), false
	}
	out, err := json.Marshal(objects)
	return string(out), err == nil
}

func TestParametersAreSubstitutedAsByOc(t *testing.T) {
	const head = "kind: Template\nparameters: [{name: 'N'}, {name: V}, {name: A, value: '${W}'}, {name: W, value: web}]\nobjects:\n- "
	for _, c := range []struct{ name, object, v, want string }{
		{"text, number and key", `{a: "${N}", b: "${{N}}", c: "x${{N}}", d: "${NOPE}", "${N}-k": 1}`, "", `{"3-k":1,"a":"3","b":3,"c":"x${{N}}","d":"${NOPE}"}`},
		{"unquoted true", `{v: "${{V}}"}`, "true", `{"v":true}`},
		{"unquoted empty", `{v: "${{V}}"}`, "", `{"v":""}`},
		{"unquoted 007", `{v: "${{V}}"}`, "007", `{"v":"007"}`},
		{"unquoted 1.0", `{v: "${{V}}"}`, "1.0", `{"v":1}`},
		{"unquoted YAML", `{v: "${{V}}"}`, "[a, b]", `{"v":"[a, b]"}`},
		{"unquoted commit", `{v: "${{V}}"}`, "1234e56", `{"v":1.234e+59}`},
		{"unquoted null", `{v: "${{V}}"}`, "null", `{}`},
		{"a value that names another", `{a: "${A}", b: "${A}-${W}"}`, "", `{"a":"${W}","b":"web-${W}"}`},
	} {
		if got, _ := process(head+c.object, map[string]string{"N": "3", "V": c.v}); got != "["+c.want+"]" {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestGeneratedValues(t *testing.T) {
	const text = `{kind: Template, parameters: [{name: G, generate: expression, from: 'job-[a-c\d]{40}'}], objects: [{v: "${G}"}]}`
	first, _ := process(text, nil)
	if second, _ := process(text, nil); first == second || !regexp.MustCompile(`^\[{"v":"job-[a-c0-9]{40}"}]$`).MatchString(first) {
		t.Errorf("got %s and %s", first, second)
	}
	if got, _ := process(text, map[string]string{"G": ""}); got != `[{"v":""}]` {
		t.Errorf("an empty value must cancel the generator: %s", got)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"kind: Template\nparameters:\n- name: A\n  required: true":                           "t.yml:3: parameter A is required",
		"kind: Template\nparameters:\n- name: A\n  value: 3":                                 "t.yml:4: the value of parameter A must be text",
		"kind: Template\nparameters:\n- {name: A, generate: expression, from: '[a-z]{256}'}": "from 1 to 255",
		"kind: Template\nparameters:\n- {name: A, generate: dice}":                           `"dice" is unknown`,
		"kind: Deployment":             "t.yml:1: the kind is Deployment",
		"kind: Template\nobjects: [\n": "t.yml:",
		"kind: Template\nparameters: [{name: BIG}]\nobjects:\n- v: " + strings.Repeat("x${BIG}", 99): "t.yml:4: the parameters expand to more than 64 MiB",
	} {
		if got, ok := process(text, map[string]string{"BIG": strings.Repeat("x", 1<<20)}); ok || !strings.Contains(got, want) {
			t.Errorf("%.80q: got %.200s, want %s", text, got, want)
		}
	}
}

func FuzzProcess(f *testing.F) {
	f.Add("kind: Template\nlabels: {a: '${A}'}\nparameters: [{name: A, generate: expression, from: '[\\w]{3}'}, {name: B}]\nobjects: [{metadata: {namespace: x}, '${B}': ['${{B}}']}]", `{"a": [1]}`)
	f.Fuzz(func(t *testing.T, text, value string) {
		parsed, problems := template.Parse("t.yml", []byte(text))
		if problems.Failed() {
			return
		}
		if objects, problems := parsed.Process(map[string]string{"B": value}); (objects == nil) != problems.Failed() {
			t.Errorf("objects %v with the problems %v", objects, problems)
		}
	})
}
