package targetsim_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"drover/internal/app/demo"
	"drover/internal/data/appinterface"
	"drover/internal/sim/ocmsim"
)

const labels = "labels: {sre-capabilities.aus.workloads: shop, sre-capabilities.aus.schedule: '%s', sre-capabilities.aus.soak-days: '%d', sre-capabilities.aus.sector: %s}"

var twoMinorsBehind = fmt.Sprintf(`
start: 2027-01-04T08:00:00Z
releases: [{version: 4.16.31}, {version: 4.17.20}, {version: 4.17.21}, {version: 4.18.8}, {version: 4.18.9}, {version: 4.19.3}]
gates: [{minor: "4.17"}, {minor: "4.18"}, {minor: "4.19"}]
organizations:
- name: shop
  labels: {sre-capabilities.aus.sector-deps.stage: dev, sre-capabilities.aus.sector-deps.prod: stage, sre-capabilities.aus.sector-max-parallel-upgrades.prod: "25%%"}
  clusters:
  - {name: dev, count: 2, version: 4.16.30, `+labels+`}
  - {name: stage, count: 3, version: 4.16.30, `+labels+`}
  - {name: prod, count: 8, version: 4.16.30, `+labels+`}
# This one shows that 4.19 is on offer, since no target reaches it.
- name: lab
  labels: {sre-capabilities.aus.sector-deps.stage: dev}
  clusters: [{name: free, version: 4.16.30, `+labels+`}]
`, "0 * * * *", 0, "dev", "0 9-16 * * 1-5", 2, "stage", "0 9-15 * * 1-4", 12, "prod", "0 * * * *", 0, "dev")

// rehearse runs a world to its end, and counts the clusters by the versions that they took.
func rehearse(t *testing.T, w *demo.World) map[string]int {
	t.Helper()
	out, err := w.Run(t.Context(), nil)
	must(t, err)
	if out.Problems.Failed() || len(w.Sim.Violations()) > 0 {
		t.Fatalf("problems: %v\nviolations: %v", out.Problems, w.Sim.Violations())
	}
	taken := map[string][]string{}
	for _, e := range out.Events {
		if e.Kind == ocmsim.Finished && e.NodePool == "" {
			taken[e.Cluster] = append(taken[e.Cluster], e.Version)
		}
	}
	counts := map[string]int{}
	for route := range maps.Values(taken) {
		counts[fmt.Sprint(slices.Compact(route))]++
	}
	return counts
}

func TestAFleetTwoMinorsBehindArrivesAndStops(t *testing.T) {
	for name, graph := range map[string]string{"on offers alone": "", "on the simulator's graph": `, updateGraph: "https://updates.invalid/api/graph"`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data := appinterface.Texts{"/rules.yml": rulesFile(`match: {org: shop}, target: {version: "4.18"}` + graph)}
			got := rehearse(t, startWorld(t, "", twoMinorsBehind, data, 14*day))
			if want := map[string]int{"[4.17.21 4.18.9]": 13, "[4.16.31 4.17.21 4.18.9 4.19.3]": 1}; !maps.Equal(got, want) {
				t.Errorf("the clusters took %v, want %v", got, want)
			}
		})
	}
}

func TestClusterAPIClustersArriveAndStop(t *testing.T) {
	const fleet = `
clusterApi:
- name: management
  classes: [{versions: [1.32.4, 1.32.5, 1.33.1, 1.33.2, 1.34.0, 1.34.1, 1.35.0]}]
  clusters:
  - {name: dev, namespace: dev, version: 1.32.4}
  - {name: stage, namespace: stage, count: 2, version: 1.32.4}
  - {name: prod, namespace: prod, count: 3, version: 1.32.4}
`
	entries := fleetHead
	for soakDays, sector := range []string{"dev", "stage", "prod"} {
		entries += fmt.Sprintf("- {clusterApi: {kubeconfig: unread, namespace: %s}, upgradePolicy: {workloads: [batch], schedule: '0 * * * *', conditions: {soakDays: %d, sector: %[1]s}}}\n",
			sector, soakDays)
	}
	data := appinterface.Texts{"/shop.yml": entries, "/rules.yml": rulesFile(`target: {version: "1.34"}`)}
	if got, want := rehearse(t, startWorld(t, "", fleet, data, 6*day)), (map[string]int{"[1.33.2 1.34.1]": 6}); !maps.Equal(got, want) {
		t.Errorf("the clusters took %v, want %v", got, want)
	}
}
