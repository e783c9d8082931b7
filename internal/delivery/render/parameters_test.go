package render

import (
	"maps"
	"strings"
	"testing"

	"drover/internal/delivery/saas"
	"drover/internal/delivery/template"
)

const commit = "a1b2c3d4e5f60718293a4b5c6d7e8f9012345678"

type plain = map[string]any

func resolved(t *testing.T, levels ...saas.Values) *parameters {
	t.Helper()
	p, err := merge(levels, func(s saas.SecretParameter) (string, error) { return "secret " + s.Name, nil })
	if err != nil || p.flatten() != nil || p.substitute() != nil {
		t.Fatal("the parameters do not resolve: ", err)
	}
	return p
}

func TestParametersAreMergedAndSubstituted(t *testing.T) {
	for name, c := range map[string]struct {
		levels []saas.Values
		want   map[string]string
	}{
		"the later level wins": {[]saas.Values{
			{Parameters: plain{"X": "e", "Y": "e"}},
			{Parameters: plain{"X": "f"}, SecretParameters: []saas.SecretParameter{{Name: "X"}, {Name: "Y"}}},
			{Parameters: plain{"X": "r"}},
		}, map[string]string{"X": "r", "Y": "secret Y"}},
		"chain":  {[]saas.Values{{Parameters: plain{"A": "${B}", "B": "${C}", "C": "x"}}}, map[string]string{"A": "x", "B": "x", "C": "x"}},
		"circle": {[]saas.Values{{Parameters: plain{"A": "${B}", "B": "${A}"}}}, map[string]string{"A": "${B}", "B": "${B}"}},
		"values become text": {
			[]saas.Values{{Parameters: plain{"N": int64(3), "T": true, "U": "${N}-${T}-${IMAGE_TAG}", "L": []any{"a", plain{"z": int64(1), "b": false}}, "Z": nil}}},
			map[string]string{"N": "3", "T": "true", "U": "${N}-true-${IMAGE_TAG}", "L": `["a", {"b": false, "z": 1}]`, "Z": "None"},
		},
	} {
		if got := resolved(t, c.levels...).texts(); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAutomaticParametersFollowTheCommitAndChannel(t *testing.T) {
	declared, _ := template.Parse("t.yml", []byte("{kind: Template, parameters: [{name: REPO_DIGEST}, {name: CHANNEL, value: default}]}"))
	target := &saas.Target{File: &saas.File{UseChannelInImageTag: true}, Template: &saas.Template{HashLength: 7}}
	automatic := func(given plain) (map[string]string, error) {
		return resolved(t, saas.Values{Parameters: given}).automatic(target, commit, declared, func(image string) (string, error) { return "D-of-" + image, nil })
	}
	got, err := automatic(plain{"CHANNEL": "beta", "REGISTRY_IMG": "quay.io/acme/api", "IMAGE_TAG": ""})
	if err != nil || got["IMAGE_TAG"] != "beta-a1b2c3d" || got["REPO_DIGEST"] != "quay.io/acme/api@D-of-quay.io/acme/api:beta-a1b2c3d" || got["COMMIT_SHA"] != commit {
		t.Errorf("got %v, %v", got, err)
	}
	for lacking, given := range map[string]plain{"CHANNEL": {"REGISTRY_IMG": "x"}, "REGISTRY_IMG": {"CHANNEL": "x"}} {
		if _, err := automatic(given); err == nil || !strings.Contains(err.Error(), "the parameter "+lacking) {
			t.Errorf("without %s: %v", lacking, err)
		}
	}
}

func TestParametersCannotGrowWithoutBound(t *testing.T) {
	p, _ := merge([]saas.Values{{Parameters: plain{
		"A": strings.Repeat("x", 1000), "B": strings.Repeat("${A}", 1000), "C": strings.Repeat("${B}", 1000),
	}}}, nil)
	if err := p.substitute(); err == nil || !strings.Contains(err.Error(), "C grows past 16 MiB") {
		t.Errorf("got %v", err)
	}
}
