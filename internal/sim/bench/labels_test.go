package bench_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"drover/internal/labels"
	"drover/internal/sim/bench"
	"drover/internal/sim/ocmsim"
)

const (
	labelledClusters = 1000
	idleLabelBudget  = 60
)

// BenchmarkIdleLabels is a new process that finds nothing to change. Every cluster is in a
// fleet spec and has a file with a policy, and its organization has default policies.
func BenchmarkIdleLabels(b *testing.B) {
	drover := bench.Build(b)
	org := ocmsim.Organization{ID: "org", Name: "org"}
	files := map[string]string{}
	var inventory strings.Builder
	for i := range labelledClusters {
		name := fmt.Sprintf("c%04d", i)
		org.Clusters = append(org.Clusters, ocmsim.Cluster{Name: name, Version: newest, Labels: map[string]string{"watch": "true"}})
		fmt.Fprintf(&inventory, "- {name: %s, clusterId: id-%[1]s, subscriptionId: sub-%[1]s, serverUrl: '', subscriptionLabels: {tenant: eu, tokenSpec: default}}\n", name)
		files["data/"+name+".yml"] = fmt.Sprintf(`$schema: /openshift/cluster-1.yml
name: %s
ocm: {$ref: /org.yml}
spec: {id: id-%[1]s}
upgradePolicy: {workloads: [web], schedule: 0 9 * * 1-4, conditions: {soakDays: 3}}
`, name)
	}
	files["resources/labels.j2"] = "tenant: eu\n"
	files["data/spec.yml"] = `$schema: /openshift/fleet-labels-spec-1.yml
name: monitoring
ocmEnv: {$ref: /env.yml}
managedSubscriptionLabelPrefix: sre-capabilities.dtp.v3
labelDefaults: [{name: all, matchSubscriptionLabels: {watch: "true"}, subscriptionLabelTemplate: {path: /labels.j2}}]
clusters:
` + inventory.String()
	files["data/org.yml"] = `$schema: /openshift/openshift-cluster-manager-1.yml
name: org
orgId: org
environment: {$ref: /env.yml}
upgradePolicyDefaults:
- {name: stage, matchLabels: {kind: stage}, upgradePolicy: {workloads: [web], schedule: 0 9 * * 1-4, conditions: {soakDays: 0}}}
`
	sim, err := ocmsim.New(ocmsim.Fleet{Organizations: []ocmsim.Organization{org}})
	if err != nil {
		b.Fatal(err)
	}
	server := httptest.NewServer(sim)
	defer server.Close()
	dir := b.TempDir()
	writeInputs(b, dir, server.URL, ocmsim.Fleet{})
	writeFiles(b, dir, files)
	apply := func(b *testing.B, only string) (labels.Summary, bench.Usage) {
		out, usage := drover.Run(b, dir, "labels", "apply", "--only", only, "--data", ".", "--config", "config.toml", "--state", "state.db", "-o", "json")
		var doc struct{ Summary labels.Summary }
		if err := json.Unmarshal(out, &doc); err != nil {
			b.Fatal(err)
		}
		return doc.Summary, usage
	}
	const all = "fleet,sync,defaults"
	if first, _ := apply(b, all); first.Set != 5*labelledClusters {
		b.Fatalf("want five labels set on each cluster, got %+v", first)
	}
	for _, only := range []string{"fleet", "sync", "defaults", all} {
		b.Run("only="+only, func(b *testing.B) {
			var runs []bench.Usage
			before := sim.Requests()
			for b.Loop() {
				summary, usage := apply(b, only)
				runs = append(runs, usage)
				if summary.Changes() {
					b.Fatalf("want no changes, got %+v", summary)
				}
			}
			requests := float64(sim.Requests()-before) / float64(len(runs))
			if requests > idleLabelBudget {
				b.Errorf("%v requests, want at most %d", requests, idleLabelBudget)
			}
			bench.Report(b, runs)
			b.ReportMetric(requests, "requests/op")
		})
	}
}
