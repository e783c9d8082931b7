package jobs_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"drover/internal/data/appinterface"
	"drover/internal/data/settings"
	"drover/internal/delivery/saas"
	"drover/internal/lib/problem"
	"drover/internal/upgrade"
)

const everyRule = `$schema: /drover/rollout-rules-1.yml
rules:
- match: {sector: [prod], org: shop}
  timezone: Europe/Berlin
  approval: {for: minor, count: 2, verified: true}
  window: 4h
  preflight: {skip: [pools]}
  target: {version: "4.20", by: 2027-06-30}
  endOfLife: {"4.18": 2026-08-25}
  acceptRisks: [A]
  soak: {minAge: 2d, stay: true}
  freezes: [{from: 2027-01-01, until: 2027-01-02, only: minor}]
  checks:
  - {name: errors, when: after, for: 2h, prometheus: {url: "https://prom.test", query: 'e{c="$cluster"}', max: 0.01}}
  - {name: smoke, when: before, webhook: {url: "https://ci.test", secret: {env: KEY}}}
`

const everyEntry = `$schema: /drover/fleet-1.yml
name: edge
sectors: [{name: stage}, {name: prod, maxParallelUpgrades: 10%, dependencies: [{name: stage}]}]
clusters:
- {name: a, openshift: {inCluster: true}, upgradePolicy: &p {workloads: [web], schedule: 0 2 * * *, conditions: {soakDays: 1, sector: stage, mutexes: [m]}}}
- {clusterApi: {kubeconfigSecret: {env: K}, namespace: n, selector: a=b}, versions: [1.33.1], versionFile: "{name}.yml", upgradePolicy: *p}
`

// fuzzDatafile replaces one file of a folder, and demands that each mistake has a message and a place in that folder.
func fuzzDatafile(f *testing.F, dir, name string, schemas []string, validate func(*appinterface.Tree) problem.List) {
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			t.Fatal(err)
		}
		tree, err := appinterface.Folder(dir).Load(t.Context(), schemas...)
		if err != nil {
			return
		}
		for _, p := range validate(tree) {
			if p.Message == "" || p.Line < 0 || !p.Warning && p.File == "" {
				t.Errorf("a mistake without its place or cause: %+v", p)
			}
		}
	})
}

func FuzzRulesAndFleetFiles(f *testing.F) {
	f.Add([]byte(everyRule))
	f.Add([]byte(everyEntry))
	fuzzDatafile(f, f.TempDir(), "file.yml", upgrade.Schemas(), upgrade.Validate)
}

func FuzzSaasFile(f *testing.F) {
	dir := f.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../../examples/delivery/data")); err != nil {
		f.Fatal(err)
	}
	example, err := os.ReadFile(filepath.Join(dir, "shop/saas.yml"))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(example)
	noVariables := func(string) string { return "" }
	fuzzDatafile(f, dir, "shop/saas.yml", slices.Concat(saas.Schemas(), settings.Schemas(noVariables)), func(tree *appinterface.Tree) problem.List {
		s, _ := settings.Load(tree)
		return saas.Validate(tree, saas.Load(tree, s))
	})
}
