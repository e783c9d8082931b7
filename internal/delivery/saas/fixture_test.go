package saas

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drover/internal/data/appinterface"
	"drover/internal/data/clusterfile"
	"drover/internal/data/settings"
	"drover/internal/lib/problem"
)

const (
	commit   = "a1b2c3d4e5f60718293a4b5c6d7e8f9012345678"
	base     = "saas-shop/api/east/shop-stage/stage"
	stage    = "namespace: {$ref: /stage.yml}, ref: main"
	pinned   = "namespace: {$ref: /stage.yml}, ref: " + commit
	imageAPI = "{org: {$ref: /acme.yml}, name: api}"
	imageWeb = "{org: {$ref: /acme.yml}, name: web}"
	upstream = "upstream: {instance: {$ref: /ci.yml}, name: build}"
	password = "secretParameters: [{name: PW, secret: {path: shop/db, field: pw, version: 2}}]"
)

type files = map[string]string

func datafile(schema, body string) string { return "$schema: " + schema + "\n" + body + "\n" }

func namespaceFile(name, cluster, env string) string {
	return datafile(namespaceSchema, fmt.Sprintf("name: %s\ncluster: {$ref: /%s.yml}\nenvironment: {$ref: /env-%s.yml}\napp: {$ref: /app.yml}", name, cluster, env))
}

// saasFile has its first target on line 11, and one on each line after.
func saasFile(name, extra string, targets ...string) string {
	return datafile(Schema, "name: "+name+`
app: {$ref: /app.yml}
pipelinesProvider: {$ref: /tekton.yml}
managedResourceTypes: [Deployment, Service]
resourceTemplates:
- name: api
  url: https://github.com/acme/shop
  path: /deploy/app.yml
  targets:
  - {`+strings.Join(targets, "}\n  - {")+"}\n"+extra)
}

func shop(extra string, targets ...string) files {
	return files{"saas.yml": saasFile("saas-shop", extra, targets...)}
}

func with(all files, name, text string) files {
	all[name] = text
	return all
}

// writeData returns a folder whose data/ holds the files, over those that every test has.
func writeData(t testing.TB, own files) string {
	t.Helper()
	all := files{
		"app.yml":       datafile(appSchema, "name: shop\ncodeComponents: [{url: 'https://github.com/acme/shop'}]"),
		"east.yml":      datafile(clusterfile.Schema, "name: east\nserverUrl: https://api.east.example:6443\nautomationToken: {path: east, field: token}"),
		"west.yml":      datafile(clusterfile.Schema, "name: west"),
		"env-stage.yml": datafile(environmentSchema, "name: stage"),
		"env-prod.yml":  datafile(environmentSchema, "name: prod"),
		"stage.yml":     namespaceFile("shop-stage", "east", "stage"),
		"pipelines.yml": namespaceFile("pipelines", "east", "prod"),
		"quay.yml":      datafile(quayInstanceSchema, "url: quay.io"),
		"acme.yml":      datafile(quayOrgSchema, "name: acme\ninstance: {$ref: /quay.yml}"),
		"ci.yml":        datafile(jenkinsSchema, "name: ci\nserverUrl: https://ci.example"),
		"tekton.yml": datafile(providerSchema, "name: p\nprovider: tekton\nnamespace: {$ref: /pipelines.yml}\n"+
			"defaults: {pipelineTemplates: {openshiftSaasDeploy: {name: deploy}}}"),
	}
	maps.Copy(all, own)
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "data"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range all {
		if err := os.WriteFile(filepath.Join(dir, "data", name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func readTree(t testing.TB, own files) *appinterface.Tree {
	t.Helper()
	tree, err := appinterface.Folder(writeData(t, own)).Load(t.Context(), Schemas()...)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func load(tree *appinterface.Tree) *Set { return Load(tree, settings.Settings{HashLength: 7}) }

func goodFile(t *testing.T, own files) *File {
	t.Helper()
	set := load(readTree(t, own))
	if problems := set.AllProblems(); problems.Failed() {
		t.Fatal(problems.Text())
	}
	return set.Files[0]
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// mentions wants no problems at all if text is empty.
func mentions(t *testing.T, problems problem.List, text string) {
	t.Helper()
	if got := problems.Text(); !strings.Contains(got, text) || text == "" && got != "" {
		t.Errorf("got %q, want %q in it", got, text)
	}
}
