package appinterface

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"drover/internal/lib/problem"
)

const (
	orgSchema = "/org-1.yml"
	orgHeader = "$schema: /org-1.yml\n"
)

// write makes a folder of files. A text that starts with "-> " makes a link.
func write(tb testing.TB, files map[string]string) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, text := range files {
		file := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(file), 0o755)
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			err = errors.Join(err, os.Symlink(target, file))
		} else {
			err = errors.Join(err, os.WriteFile(file, []byte(text), 0o644))
		}
		if err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}

func load(t *testing.T, files map[string]string, schemas ...string) *Tree {
	t.Helper()
	t.Chdir(write(t, files))
	tree, err := Folder(".").Load(t.Context(), schemas...)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func wantPaths(t *testing.T, docs []*Doc, want ...string) {
	t.Helper()
	var got []string
	for _, doc := range docs {
		got = append(got, doc.Path)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// wantProblems compares the problems, in order of place, with how each should start.
func wantProblems(t *testing.T, got problem.List, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got.Sorted(), want, func(p problem.Problem, w string) bool { return strings.HasPrefix(p.Error(), w) }) {
		t.Errorf("got  %q\nwant %q", got.Sorted(), want)
	}
}

func TestOnlyDatafilesAreRead(t *testing.T) {
	for _, level := range []string{"", "data/"} {
		tree := load(t, map[string]string{
			level + "z.yaml":         orgHeader,
			level + "a/b.json":       "{\n\t\"name\": \"b\",\n\t\"$schema\": \"\\/org-1.yml\"\n}",
			level + ".dir/c.yml":     "\"$schema\":\n  /org-1.yml\n",
			level + ".hidden.yml":    orgHeader,
			level + ".git/x.yml":     orgHeader,
			level + "notes.md":       orgHeader,
			level + "empty.yml":      "# nothing\n",
			"resources/manifest.yml": "kind: {{ x }}",
		})
		wantProblems(t, tree.Problems)
		wantPaths(t, tree.Docs(orgSchema), "/.dir/c.yml", "/a/b.json", "/z.yaml")
	}
}

func TestKubernetesVolumeHasNoTwins(t *testing.T) {
	tree := load(t, map[string]string{
		"..2026_01/a.yml": orgHeader, "..2026_01/sub/b.yml": orgHeader, "..2026_01/resources/r.txt": "text",
		"..data": "-> ..2026_01", "a.yml": "-> ..data/a.yml", "sub": "-> ..data/sub", "resources": "-> ..data/resources",
	})
	wantProblems(t, tree.Problems)
	wantPaths(t, tree.Docs(orgSchema), "/a.yml", "/sub/b.yml")
	if text, err := tree.Resource("/r.txt"); text != "text" {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestLinksNeitherLoopNorHideLoss(t *testing.T) {
	tree := load(t, map[string]string{
		"data/real/a.yml": orgHeader, "data/alias": "-> real", "data/real/loop": "-> ..", "data/up": "-> ..",
		"outside.yml": orgHeader, "data/gone.yml": "-> nowhere",
	}, orgSchema)
	wantPaths(t, tree.Docs(orgSchema), "/real/a.yml")
	wantProblems(t, tree.Problems, "data/gone.yml: cannot follow the link")
}

func TestMalformedFilesCountIfTheyMayBeWanted(t *testing.T) {
	files := map[string]string{
		"data/good.yml":    orgHeader,
		"data/list.yml":    "- a\n",
		"data/other.yml":   "$schema: /other-1.yml\na: b: c\n",
		"data/typo.yml":    "name: a\nschema: /org-1.yml\n",
		"data/unknown.yml": "a: b: c\n",
		"data/wanted.yml":  orgHeader + "a: b: c\n",
	}
	tree := load(t, files, orgSchema)
	wantProblems(t, tree.Problems, "data/list.yml:1: a datafile must be a mapping",
		`data/typo.yml:2: a required field is missing: found "schema" (did you mean "$schema"?)`,
		"data/unknown.yml:1: not valid YAML", "data/wanted.yml:2: not valid YAML")
	if b := tree.Broken; len(b) != 4 || b[3].Path != "/wanted.yml" || b[3].File != "data/wanted.yml" || b[3].Schema != orgSchema || tree.Broken[2].Schema != "" {
		t.Errorf("got %+v", tree.Broken)
	}
	wantPaths(t, tree.Docs(orgSchema), "/good.yml")
	if !tree.Has("/other-1.yml") || tree.Has("/absent-1.yml") || !slices.Equal(tree.Schemas(), []string{orgSchema, "/other-1.yml"}) {
		t.Errorf("got the schemas %q", tree.Schemas())
	}
	if all := load(t, files); len(all.Broken) != 5 {
		t.Errorf("with no schema named, got %+v", all.Broken)
	}
}

func TestMisleadingSchemaLinesHideNoFile(t *testing.T) {
	tree := load(t, map[string]string{
		"nested.yml":  "a:\n  $schema: /other-1.yml\n" + orgHeader,
		"quoted.yml":  "a: \"x\n$schema: /other-1.yml\n\"\n<<: {$schema: /org-1.yml}\n",
		"twice.yml":   "$schema: /other-1.yml\n" + orgHeader,
		"mention.yml": "$schema: /other-1.yml\nabout: /org-1.yml\n",
	}, orgSchema)
	wantProblems(t, tree.Problems)
	wantPaths(t, tree.Docs(orgSchema), "/nested.yml", "/quoted.yml", "/twice.yml")
}

func TestSchemaJoinedByAStrayLineIsReported(t *testing.T) {
	tree := load(t, map[string]string{"a.yml": orgHeader + "  stray\n"}, orgSchema)
	wantProblems(t, tree.Problems, "a.yml:1: $schema must be one path")
}

func TestUnreadableSourceIsAnError(t *testing.T) {
	dir := write(t, map[string]string{"a.yml": orgHeader, "lost/data": "-> nowhere"})
	for _, name := range []string{"absent", "a.yml", "lost"} {
		if _, err := Folder(filepath.Join(dir, name)).Load(t.Context()); err == nil {
			t.Errorf("%s was loaded", name)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Folder(dir).Load(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestResourcesAreConfined(t *testing.T) {
	tree := load(t, map[string]string{
		"data/a.yml": orgHeader, "resources/fleet/labels.j2": "{{ x }}", "resources/out": "-> ../data/a.yml", "resources/binary": "\xff",
	})
	if text, err := tree.Resource("/fleet/labels.j2"); text != "{{ x }}" {
		t.Errorf("got %q, %v", text, err)
	}
	for _, path := range []string{"/../data/a.yml", "/out", "/fleet", "/binary", ""} {
		if text, err := tree.Resource(path); err == nil {
			t.Errorf("%q gave %q", path, text)
		}
	}
	if _, err := tree.Resource("/fleet/lables.j2"); !errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), `did you mean "/fleet/labels.j2"`) {
		t.Errorf("got %v", err)
	}
}

func FuzzWantedFileIsNeverSkipped(f *testing.F) {
	for _, seed := range []string{orgHeader, "'$schema': \"/org-1.yml\" # c\r\n", `{"$schema": "/org-1.yml"}`, "$schema: /a.yml\n$schema: >-\n /org-1.yml"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file := &datafile{path: "/a.yml", read: func([]byte) ([]byte, error) { return data, nil }}
		doc, _ := file.parse(data)
		if doc == nil {
			return
		}
		file.classify([]string{doc.Schema}, nil)
		if file.schema != doc.Schema {
			t.Errorf("a file of %q was taken for %q", doc.Schema, file.schema)
		}
	})
}
