package bench_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"drover/internal/app/demo"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade/plan"
)

const (
	label          = "sre-capabilities.aus."
	clustersPerOrg = 250
	newest         = "4.19.7"
	// now is a Tuesday morning, when some schedules are near.
	now = "2026-03-03T09:30:00Z"
)

// midRollout is a labelled fleet whose stage and canary sectors run the newest version,
// as does a third of prod. Three clusters in ten are hosted, with three node pools each.
func midRollout(clusters int, at time.Time) ocmsim.Fleet {
	random := rand.New(rand.NewPCG(7, 7))
	older := []string{"4.18.20", "4.18.21", "4.18.22", "4.18.23"}
	fleet := ocmsim.Fleet{Start: at, Gates: []ocmsim.Gate{{ID: "ocp", Minor: "4.19"}}, Releases: []ocmsim.Release{{Version: newest}}}
	for _, v := range older {
		fleet.Releases = append(fleet.Releases, ocmsim.Release{Version: v})
	}
	for i := range clusters {
		if i%clustersPerOrg == 0 {
			id := fmt.Sprintf("org-%d", i/clustersPerOrg)
			fleet.Organizations = append(fleet.Organizations, ocmsim.Organization{ID: id, Name: id, Labels: map[string]string{
				label + "blocked-versions":                  `^4\.18\.21$,-rc\.`,
				label + "sector-deps.canary":                "stage",
				label + "sector-deps.prod":                  "canary",
				label + "sector-max-parallel-upgrades.prod": "10%",
			}})
		}
		sector := []string{"stage", "canary", "prod"}[min(i%5, 2)]
		c := ocmsim.Cluster{
			Name: fmt.Sprintf("%s-%05d", sector, i), Version: newest, Channel: "stable-4.19", Agreements: []string{"ocp"},
			Hosted: random.IntN(10) < 3,
			Labels: map[string]string{
				label + "sector":    sector,
				label + "workloads": []string{"web", "db"}[random.IntN(2)],
				label + "soak-days": strconv.Itoa(random.IntN(8)),
				label + "schedule":  fmt.Sprintf("0 %d * * mon-thu", 2+random.IntN(12)),
				label + "mutexes":   fmt.Sprintf("%s-%d", sector, random.IntN(5)),
			},
		}
		if c.Hosted {
			c.NodePools = []ocmsim.NodePool{{ID: "a"}, {ID: "b"}, {ID: "c"}}
		}
		if sector == "prod" && random.IntN(3) > 0 {
			c.Version = older[random.IntN(len(older))]
			if random.IntN(25) == 0 {
				c.Policies = []ocmsim.Policy{{Version: newest, State: "started", NextRun: at.Add(-time.Hour / 2)}}
			}
		}
		org := &fleet.Organizations[i/clustersPerOrg]
		org.Clusters = append(org.Clusters, c)
	}
	return fleet
}

// writeInputs writes the datafiles, the secret and a history in which the newest version has soaked.
func writeInputs(tb testing.TB, dir, url string, fleet ocmsim.Fleet) {
	tb.Helper()
	files := map[string]string{
		"config.toml": "[ocm]\nsecret = 'simulated'\n",
		"data/env.yml": fmt.Sprintf(`$schema: /openshift/openshift-cluster-manager-environment-1.yml
name: bench
url: %s
accessTokenClientId: bench
accessTokenUrl: %[1]s/token
accessTokenClientSecret: {path: ocm, field: secret}
`, url),
	}
	for _, org := range fleet.Organizations {
		files["data/"+org.ID+".yml"] = fmt.Sprintf(`$schema: /openshift/openshift-cluster-manager-1.yml
name: %s
orgId: %[1]s
environment: {$ref: /env.yml}
`, org.ID)
		files["history/"+plan.ID{Kind: plan.ByLabels, Env: "bench", OrgID: org.ID}.Key()] = fmt.Sprintf(
			`{"check_in": %q, "versions": {%q: {"workloads": {"web": %s, "db": %[3]s}}}}`, now, newest, `{"soak_days": 30, "reporting": []}`)
	}
	writeFiles(tb, dir, files)
}

func writeFiles(tb testing.TB, dir string, files map[string]string) {
	tb.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
}

// start serves a fleet to a reconciler in this process.
func start(b *testing.B, fleet ocmsim.Fleet) *demo.World {
	world, err := demo.Start(b.Context(), demo.Scenario{Fleet: fleet})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = world.Close() })
	return world
}
