package desired_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"drover/internal/data/appinterface"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/desired"
	"drover/internal/upgrade"
)

// fullFleet has every field of the format.
const fullFleet = `
$schema: /drover/fleet-1.yml
name: edge
description: Stores
labels: {}
blockedVersions: ['-rc\.']
inheritVersionData: [{$ref: /org.yml}]
sectors: [{name: prod, maxParallelUpgrades: 25%, dependencies: [{name: stage}]}]
clusters:
- name: a
  ocm: {$ref: /org.yml}
  upgradePolicy:
    workloads: [web]
    schedule: 0 9 * * *
    schedule_type: manual
    versionGateApprovals: [gate]
    conditions: {soakDays: 0, sector: stage, mutexes: [north], blockedVersions: ['^4\.1\.']}
- {name: b, openshift: {kubeconfig: config, context: b}, upgradePolicy: &p {workloads: [web], schedule: 0 2 * * *, conditions: {soakDays: 1}}}
- {name: c, openshift: {kubeconfigSecret: {path: c, field: config, version: 2, format: base64}}, upgradePolicy: *p}
- {name: d, openshift: {cluster: {$ref: /cluster.yml}}, upgradePolicy: *p}
- {name: e, openshift: {inCluster: true}, upgradePolicy: *p}
- {name: f, clusterApi: {kubeconfig: config, context: f, namespace: f, selector: env=prod}, versions: [v1.33.4], versionFile: f.yml, upgradePolicy: *p}
- {clusterApi: {kubeconfigSecret: {env: CONFIG}, versionFile: '{name}.yml'}, upgradePolicy: *p}
- {clusterApi: {kubeconfigSecret: {file: config}}, upgradePolicy: *p}
- {clusterApi: {cluster: {$ref: /cluster.yml}}, upgradePolicy: *p}
- {clusterApi: {inCluster: true}, upgradePolicy: *p}
`

var fleetNeighbours = map[string]string{
	"cluster.yml": "{$schema: /openshift/cluster-1.yml, name: d}",
	"org.yml":     "{$schema: /openshift/openshift-cluster-manager-1.yml, name: shop, orgId: '1', environment: {$ref: /env.yml}}",
	"env.yml": `{$schema: /openshift/openshift-cluster-manager-environment-1.yml, name: prod, url: 'https://ocm.invalid',
  accessTokenClientId: id, accessTokenUrl: 'https://sso.invalid', accessTokenClientSecret: {path: a, field: b}}`,
}

// slips calls try with each small change to a value, and puts the value back.
func slips(path string, value any, set func(any), try func(change string)) {
	wrong := []any{[]any{[]any{}}}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			kept := value[key]
			delete(value, key)
			try(path + "." + key + " is left out")
			value[key+"x"] = kept
			try(path + "." + key + " is misspelt")
			delete(value, key+"x")
			value[key] = kept
			slips(path+"."+key, kept, func(v any) { value[key] = v }, try)
		}
		wrong = append(wrong, "text")
	case []any:
		for i, item := range value {
			slips(fmt.Sprintf("%s[%d]", path, i), item, func(v any) { value[i] = v }, try)
		}
		wrong = append(wrong, "text", []any{})
	case int64:
		wrong = append(wrong, -1, "text")
	case bool:
		wrong = append(wrong, false)
	}
	for _, other := range wrong {
		set(other)
		try(fmt.Sprintf("%s is %v", path, other))
	}
	set(value)
}

func TestTheFleetSchemaAndTheLoaderAgree(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	source, err := os.ReadFile("../../../schemas/drover/fleet-1.yml")
	check(err)
	definition, err := yaml11.Parse(source)
	check(err)
	compiler := jsonschema.NewCompiler()
	check(compiler.AddResource("fleet", definition.Value()))
	schema, err := compiler.Compile("fleet")
	check(err)
	dir := t.TempDir()
	for name, text := range fleetNeighbours {
		check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	root, err := yaml11.Parse([]byte(fullFleet))
	check(err)
	file := root.Value()

	load := func() (problem.List, []*desired.Org) {
		text, err := json.Marshal(file)
		check(err)
		check(os.WriteFile(filepath.Join(dir, "fleet.yml"), text, 0o600))
		tree, err := appinterface.Folder(dir).Load(t.Context(), upgrade.Schemas()...)
		check(err)
		return upgrade.Validate(tree).Errors(), desired.LoadWithFleets(tree).Orgs
	}
	if mistakes, orgs := load(); len(mistakes) > 0 || len(orgs) != 2 || len(orgs[1].Entries) != 10 || schema.Validate(file) != nil {
		t.Fatalf("the full example: %s; %v", mistakes.Text(), schema.Validate(file))
	}
	slips("", file, func(any) {}, func(change string) {
		mistakes, _ := load()
		// Only the loader can know which sectors there are.
		mistakes = slices.DeleteFunc(mistakes, func(p problem.Problem) bool { return strings.Contains(p.Message, "is not declared") })
		if refusal := schema.Validate(file); (refusal != nil) != (len(mistakes) > 0) {
			t.Errorf("%s: the schema refuses it: %v; the loader says %q", change, refusal != nil, mistakes.Text())
		}
	})
}
