package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"drover/internal/lib/yaml11"
	"drover/internal/sim/testenv"
)

var oldTemplateVersion = regexp.MustCompile(`(?m)^(apiVersion: "?|\{\s+(?:"kind": "Template",\s+)?"apiVersion": ")v1`)

// wantAsOC processes a template with both programs. Whatever oc refuses, drover must.
func wantAsOC(t *testing.T, file string, pairs []string) (accepted bool) {
	t.Helper()
	args := []string{"-o", "json"}
	for _, pair := range pairs {
		args = append(args, "-p", pair)
	}
	var stderr bytes.Buffer
	oc := exec.CommandContext(t.Context(), testenv.Program(t, "oc"), append([]string{"process", "--local", "--ignore-unknown-parameters", "-f", "-"}, args...)...)
	// Deploys ignore a template's own apiVersion, and oc refuses the old one.
	text, _ := os.ReadFile(file)
	oc.Stdin = bytes.NewReader(oldTemplateVersion.ReplaceAll(text, []byte("${1}template.openshift.io/v1")))
	oc.Env, oc.Stderr = []string{"HOME=" + t.TempDir()}, &stderr
	theirs, err := oc.Output()
	args = append([]string{"deploy", "render", "-f", file}, args...)
	if err != nil {
		t.Logf("oc: %.300s", &stderr)
		wantRun(t, 1, nil, args...)
		return false
	}
	ours := wantRun(t, 0, nil, args...)
	var got, want any
	if json.Unmarshal([]byte(ours), &got) != nil || json.Unmarshal(theirs, &want) != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v\ndrover: %s\noc: %s", args, ours, theirs)
	}
	return true
}

func TestRenderEqualsOCOnRealTemplates(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "data/templates"), "*.*[ln]"))
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, _ := os.ReadFile(file)
			root, err := yaml11.Parse(text)
			if err != nil {
				t.Fatal(err)
			}
			var pairs []string
			for _, p := range root.Get("parameters").Items {
				if p.Get("generate") != nil || p.Get("required") != nil {
					pairs = append(pairs, p.Get("name").Text+"=7")
				}
			}
			if !wantAsOC(t, file, slices.Compact(slices.Sorted(slices.Values(pairs)))) {
				t.Error("oc refuses it")
			}
		})
	}
	if len(files) == 0 {
		t.Error("the folder has no templates")
	}
}

// dice makes up templates.
type dice struct{ *rand.Rand }

func (d dice) of(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) text() string {
	name := func() string { return d.of("A", "B", "C_1", "NOPE") }
	return d.of("plain", "${"+name()+"}", "${{"+name()+"}}", "a-${"+name()+"}-${"+name()+"}", "x${{"+name()+"}}", "$("+name()+")", "$${"+name()+"}", "é<&>\n", "")
}

func (d dice) parameter() string {
	return d.of("", "3", "1.0", "2.5", "007", "true", "web", "${B}", "${{A}}", `{"k": [1, "${A}"]}`, "[a, b]", `"quoted"`, "1234e56", " 4 ", "9007199254740993", "a=b,c")
}

func (d dice) value(depth int) any {
	switch kind := d.IntN(8); {
	case kind == 0 && depth > 0:
		return []any{d.value(depth - 1), d.value(depth - 1)}
	case kind <= 2 && depth > 0:
		return map[string]any{"k": d.value(depth - 1), d.of("l", "key-${A}", "${NOPE}"): d.value(depth - 1)}
	case kind == 3:
		return []any{nil, true, 12, 1.5, map[string]any{}, []any{}}[d.IntN(6)]
	}
	return d.text()
}

func (d dice) template() (file []byte, pairs []string) {
	// oc may substitute a label's name twice, by the chance of its map order, so that gets a plain value.
	parameters, objects := []any{map[string]any{"name": "KEY", "value": "k"}}, []any{}
	for _, name := range []string{"A", "B", "C_1", "UNDECLARED"} {
		if name != "UNDECLARED" {
			parameters = append(parameters, map[string]any{"name": name, "value": d.parameter(), "required": d.IntN(4) == 0})
		}
		if d.IntN(2) == 0 {
			pairs = append(pairs, name+"="+d.parameter())
		}
	}
	for i := range 8 {
		metadata := map[string]any{"name": fmt.Sprintf("o%d-${A}", i), "namespace": d.of("literal", "${B}", "x-${NOPE}", "")}
		if d.IntN(2) == 0 {
			metadata["labels"] = map[string]any{"app": "own", "tier": "t-${C_1}"}
		}
		objects = append(objects, map[string]any{
			"apiVersion": d.of("v1", "example.com/v1"), "kind": d.of("Thing", "Route", "ConfigMap"), "metadata": metadata, "spec": map[string]any{"v": d.value(3)},
		})
	}
	template := map[string]any{"apiVersion": "template.openshift.io/v1", "kind": "Template", "parameters": parameters, "objects": objects}
	if d.IntN(2) == 0 {
		template["labels"] = map[string]string{"app": "a-${A}", "of-${KEY}": "x"}
	}
	file, _ = json.MarshalIndent(template, "", " ")
	return file, pairs
}

func TestRenderEqualsOCOnGeneratedTemplates(t *testing.T) {
	const seeds = 40
	accepted := 0
	for seed := range uint64(seeds) {
		text, pairs := dice{rand.New(rand.NewPCG(seed, 8))}.template()
		file := filepath.Join(t.TempDir(), fmt.Sprintf("seed-%d.json", seed))
		if err := os.WriteFile(file, text, 0o600); err != nil {
			t.Fatal(err)
		}
		if wantAsOC(t, file, pairs) {
			accepted++
		}
	}
	if accepted < seeds*3/4 {
		t.Errorf("oc accepted only %d of %d templates", accepted, seeds)
	}
}
