package appinterface

import (
	"fmt"
	"reflect"
	"sync"
	"testing"

	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

type environment struct {
	Meta
	Name yaml11.Located[string] `yaml:"name,required"`
}

type org struct {
	Meta
	Name        string                          `yaml:"name"`
	Environment environment                     `yaml:"environment"`
	Others      []yaml11.Isolated[*environment] `yaml:"others"`
	Inherit     []Link                          `yaml:"inheritVersionData"`
	Optional    []*Link                         `yaml:"optional"`
	Blocked     []string                        `yaml:"blockedVersions"`
	Free        any                             `yaml:"free"`
}

func decode[T any](t *testing.T, tree *Tree, path string) (value T, problems problem.List) {
	t.Helper()
	doc, err := tree.Doc(path)
	if err != nil {
		t.Fatal(err)
	}
	problems = tree.Decode(doc, &value)
	return value, problems
}

func TestSampleDecodesSideBySide(t *testing.T) {
	const schema = "/openshift/openshift-cluster-manager-1.yml"
	for _, dir := range []string{"testdata/sample", "testdata/sample/data"} {
		tree, err := Folder(dir).Load(t.Context(), schema)
		if err != nil {
			t.Fatal(err)
		}
		wantProblems(t, tree.Problems)
		wantPaths(t, tree.Docs(schema), "/ocm/orgs/prod.yml", "/ocm/orgs/stage.yml")
		if _, err := tree.Resource("/fleet/monitoring-labels.yml.j2"); err != nil {
			t.Error(err)
		}
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				var got org
				wantProblems(t, tree.Decode(tree.Docs(schema)[0], &got))
				want := Meta{"/ocm/environments/local.yml", "/openshift/openshift-cluster-manager-environment-1.yml",
					problem.Pos{File: "testdata/sample/data/ocm/environments/local.yml", Line: 2}}
				if got.Schema != schema || got.Environment.Meta != want || got.Inherit[0].Doc != tree.Docs(schema)[1] || got.Inherit[0].Pos.Line != 19 {
					t.Errorf("got %+v", got)
				}
			})
		}
		group.Wait()
	}
}

func TestReferencesResolveInTypedFieldsOnly(t *testing.T) {
	got, problems := decode[org](t, load(t, map[string]string{
		"a.yml": orgHeader + `name: {$ref: "/e.yml#/a~1b/1"}
others: [{$ref: /e.yml}, {name: inline}]
blockedVersions: {$ref: "/e.yml#/again"}
free: {$ref: /nowhere.yml}
optional:
- $ref: /e.yml
- $ref: /e.yml
`,
		"e.yml": "$schema: /env-1.yml\nname: e\na/b: [x, y]\nagain: {$ref: '#/a~1b'}\n",
	}, orgSchema), "/a.yml")
	wantProblems(t, problems)
	if got.Name != "y" || !reflect.DeepEqual(got.Blocked, []string{"x", "y"}) || !reflect.DeepEqual(got.Free, map[string]any{"$ref": "/nowhere.yml"}) {
		t.Errorf("got %+v", got)
	}
	if ref, inline := got.Others[0].Value, got.Others[1].Value; ref.Name.Pos.Where() != "e.yml:2" || inline.Path != "/a.yml" {
		t.Errorf("got %+v and %+v", ref, inline)
	}
	if got.Optional[0].Pos.Line != 7 || got.Optional[1].Pos.Line != 8 {
		t.Errorf("got %+v and %+v", got.Optional[0], got.Optional[1])
	}
}

func TestBadReferencesAreReportedAtTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"environment:\n  $ref: /envs/prdo.yml":          `a.yml:3: environment: $ref "/envs/prdo.yml": no such file (did you mean "/envs/prod.yml"?)`,
		"environment: {$ref: /far/far/away/prod.yml}":   `a.yml:2: environment: $ref "/far/far/away/prod.yml": no such file (did you mean "/envs/prod.yml"?)`,
		"environment: {$ref: /bad.yml}":                 `a.yml:2: environment: $ref "/bad.yml" is malformed: bad.yml:2: not valid YAML`,
		"environment: {$ref: /empty.yml}":               `a.yml:2: environment: $ref "/empty.yml" is empty`,
		"environment: {$ref: [x]}":                      "a.yml:2: environment: $ref must be the path of a file",
		"environment: {$ref: /envs/prod.yml, name: x}":  "a.yml:2: environment: $ref must be the only key",
		"name: {$ref: '/envs/prod.yml#/naame'}":         `a.yml:2: name: $ref "/envs/prod.yml#/naame": there is no key "naame" (did you mean "name"?)`,
		"name: {$ref: '#/x/1'}\nx: [a]":                 `a.yml:2: name: $ref "#/x/1": there is no item "1"`,
		"name: {$ref: '#/x'}\nx: {$ref: '#/name'}":      `a.yml:2: $ref "#/x" closes a loop`,
		"inheritVersionData:\n- $ref: /nothing/at.yml":  `a.yml:3: inheritVersionData[0]: $ref "/nothing/at.yml": no such file`,
		"inheritVersionData: [/envs/prod.yml]":          "a.yml:2: inheritVersionData[0]: expected a reference",
		"inheritVersionData: [{$ref: '/a.yml#/x'}]\nx:": `a.yml:2: inheritVersionData[0]: $ref "/a.yml#/x" must name a whole file`,
	} {
		_, problems := decode[org](t, load(t, map[string]string{
			"a.yml": orgHeader + text, "envs/prod.yml": "$schema: /env-1.yml\nname: p", "bad.yml": "$schema: /env-1.yml\na: b: c", "empty.yml": "",
		}, orgSchema), "/a.yml")
		wantProblems(t, problems, want)
	}
}

func TestEachReferrerLearnsOfAFaultyTarget(t *testing.T) {
	got, problems := decode[org](t, load(t, map[string]string{
		"a.yml": orgHeader + "others: [{$ref: /e.yml}, {$ref: /e.yml}]", "e.yml": "$schema: /env-1.yml\nname: [x]",
	}), "/a.yml")
	wantProblems(t, problems)
	for i := range 2 {
		wantProblems(t, got.Others[i].Problems, "e.yml:2: name: expected text, found a list")
	}
}

func TestRecursiveTypesEnd(t *testing.T) {
	type byPointer struct {
		Meta
		Peers []*byPointer `yaml:"peers"`
	}
	type byValue struct {
		Next []byValue `yaml:"next"`
	}
	files, peers := map[string]string{}, "peers:\n"
	for i := range 30 {
		peers += fmt.Sprintf("- $ref: /%d.yml\n", i)
	}
	for i := range 30 {
		files[fmt.Sprintf("%d.yml", i)] = orgHeader + "next: [{$ref: /0.yml}]\n" + peers
	}
	tree := load(t, files)
	got, problems := decode[byPointer](t, tree, "/0.yml")
	wantProblems(t, problems)
	if path := got.Peers[7].Peers[7].Peers[3].Path; path != "/3.yml" {
		t.Errorf("got %q", path)
	}
	_, problems = decode[byValue](t, tree, "/1.yml")
	wantProblems(t, problems, `0.yml:2: next[0]: $ref "/0.yml" closes a loop`)
}

func FuzzDecodeEndsAndPlacesItsProblems(f *testing.F) {
	for _, seed := range []string{"environment: {$ref: /a.yml}", "name: {$ref: '#/name'}", "others: [{$ref: '#/others/0'}, ~]", "optional: [{$ref: '#%zz'}]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file := &datafile{path: "/a.yml", file: "a.yml", read: func([]byte) ([]byte, error) { return []byte(orgHeader + text), nil }}
		tree, err := newTree(t.Context(), []*datafile{file}, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		problems := tree.Problems
		for _, doc := range tree.Docs(orgSchema) {
			problems = append(problems, tree.Decode(doc, new(org))...)
		}
		for _, p := range problems {
			if p.File != "a.yml" || p.Line == 0 {
				t.Errorf("%v has no place", p)
			}
		}
	})
}
