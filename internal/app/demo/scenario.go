// Package demo runs the real reconciler against the simulators for simulated
// weeks, and draws what happened. It serves both `drover demo` and rehearsals.
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"drover/internal/data/appinterface"
	"drover/internal/lib/version"
	"drover/internal/policy/brake"
	"drover/internal/policy/rollout"
	"drover/internal/sim/capisim"
	"drover/internal/sim/ocmsim"
	"drover/internal/sim/openshiftsim"
)

// releaseDates says when the releases on the demo's path entered their stable channels.
// The dates are those of the commits in github.com/openshift/cincinnati-graph-data.
//
//go:embed releases.csv
var releaseDates string

// shopFile is the built-in fleet file, less the entries of its OpenShift clusters.
//
//go:embed shop.yml
var shopFile string

const (
	environmentFile = `$schema: /openshift/openshift-cluster-manager-environment-1.yml
name: simulator
url: http://127.0.0.1
accessTokenUrl: http://127.0.0.1/token
accessTokenClientId: drover
accessTokenClientSecret: {path: ocm, field: secret}
`
	orgFile = `$schema: /openshift/openshift-cluster-manager-1.yml
name: shop-rosa
orgId: org-shop
environment: {$ref: /environment.yml}
`
	entryText = "- {name: %s, %s, upgradePolicy: {workloads: [shop], schedule: %q, versionGateApprovals: [%s], conditions: {soakDays: %d, sector: %s, mutexes: [%s]}}}\n"
)

const (
	day = 24 * time.Hour

	firstVersion = "4.20.14"
	adminGate    = "ack-4.20-api-removals-in-4.21"
	// badVersion is the story's choice, and says nothing about the real release.
	badVersion = "4.21.5"
)

// Scenario is a fleet, and how to run drover on it.
type Scenario struct {
	Fleet ocmsim.Fleet
	// Data is the desired state as datafiles. Without it, or if it has only rules, the fleet's labels count.
	Data   *appinterface.Tree
	Rules  []brake.Rule
	Script Script
	// Length is how long the run lasts, and Step the time from one regular pass to the next.
	Length, Step time.Duration
}

// stage is one sector of the built-in fleet. Its clusters take the schedules in turn.
type stage struct {
	sector             string
	clusters, soakDays int
	schedules          []string
}

// Shop is the built-in scenario. Two sectors in OCM and a self-managed one cross from 4.20 to 4.21 in March 2026,
// with one release that fails on the canaries. Two sectors of Cluster API go through two minors beside them.
func Shop(ctx context.Context) (Scenario, error) {
	releases, err := ocmsim.ReadReleases(strings.NewReader(releaseDates))
	if err != nil {
		return Scenario{}, fmt.Errorf("the demo's releases: %w", err)
	}
	fleet := ocmsim.Fleet{
		Start:           time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC),
		UpgradeDuration: 50 * time.Minute,
		Organizations:   []ocmsim.Organization{{ID: "org-shop"}},
		ClusterAPI:      []capisim.Management{batch()},
		Releases:        releases,
		Failures:        []ocmsim.Failure{{Version: badVersion, Cluster: "canary-01"}, {Version: badVersion, Cluster: "canary-05"}},
		Gates:           []ocmsim.Gate{{Minor: "4.21", Description: "Kubernetes APIs are removed in 4.21"}},
	}
	entries := []string{shopFile}
	// Passes fall on even hours. OCM's slots are booked ahead, and the others are written at a pass.
	for _, s := range []stage{
		{"stage", 6, 0, []string{"0 7,13 * * *"}},
		{"canary", 8, 12, []string{"0 9 * * mon-fri", "0 15 * * mon-fri"}},
		{"prod", 12, 60, []string{"0 8 * * mon-thu"}},
	} {
		for i := range s.clusters {
			entries = append(entries, s.add(&fleet, i))
		}
	}
	data, err := appinterface.Texts{"/shop.yml": strings.Join(entries, ""), "/ocm.yml": orgFile, "/environment.yml": environmentFile}.Load(ctx)
	return Scenario{Length: 32 * day, Step: 2 * time.Hour, Fleet: fleet, Data: data}, err
}

// Eventful stops the built-in scenario on a day with something of everything to see:
// a halt, an upgrade that is stuck, a release that soaks, a freeze ahead, an approval that is wanted, and a deadline at an end of life.
// It stops in a slot of batch-prod, so that an approval starts an upgrade at once. The ends of life are made up.
func Eventful(s Scenario) Scenario {
	s.Length = 24*day + 10*time.Hour
	s.Fleet.Failures = append(s.Fleet.Failures, ocmsim.Failure{Version: "4.21.4", Cluster: "prod-02", Kind: ocmsim.Hang})
	s.Rules = []brake.Rule{{Match: brake.Selector{Sectors: []string{"prod"}}, Freezes: []brake.Freeze{{
		From: s.Fleet.Start.Add(31 * day), Until: s.Fleet.Start.Add(36 * day), Reason: "Easter", Source: "the demo's rules",
	}}}}
	batchProd := brake.Selector{Sectors: []string{"batch-prod"}}
	s.Rules = append(s.Rules,
		brake.Rule{Match: batchProd, Limits: brake.Limits{Approvals: brake.Approvals{Minor: 1}}},
		brake.Rule{EndsOfLife: []rollout.EndOfLife{
			{Minor: version.Minor{X: 4, Y: 20}, At: s.Fleet.Start.Add(59 * day)},
			{Minor: version.Minor{X: 1, Y: 34}, At: s.Fleet.Start.Add(45 * day)},
		}},
		brake.Rule{Match: batchProd, Target: brake.Target{Goal: version.Goal{Minor: version.Minor{X: 1, Y: 35}}, ByEndOfLife: true, Source: "the demo's rules"}},
	)
	s.Script.orders = []scriptedOrder{{Order: brake.Order{
		Kind: brake.OrderApprove, Minor: "1.34", Match: batchProd, By: "release-lead", Reason: "The batch jobs passed on 1.34", At: s.Fleet.Start.Add(7 * day),
	}}}
	return s
}

// add puts the stage's i-th cluster in the simulator's fleet, and returns its entry in the fleet file.
func (s stage) add(fleet *ocmsim.Fleet, i int) string {
	name, schedule := fmt.Sprintf("%s-%02d", s.sector, i+1), s.schedules[i%len(s.schedules)]
	if s.sector == "prod" {
		fleet.OpenShift = append(fleet.OpenShift, openshiftsim.Cluster{
			Name: name, Version: firstVersion, AdminGates: []string{adminGate}, Pools: []openshiftsim.Pool{{Name: "worker", Lag: 40 * time.Minute}},
		})
		return fmt.Sprintf(entryText, name, "openshift: {kubeconfig: kubeconfig}", schedule, adminGate, s.soakDays, s.sector, "prod")
	}
	c := ocmsim.Cluster{Name: name, Version: firstVersion, Hosted: i%5 == 2}
	if c.Hosted {
		c.NodePools = []ocmsim.NodePool{{ID: "web"}, {ID: "workers"}}
	}
	fleet.Organizations[0].Clusters = append(fleet.Organizations[0].Clusters, c)
	return fmt.Sprintf(entryText, name, "ocm: {$ref: /ocm.yml}", schedule, "api.openshift.com/gate-ocp", s.soakDays, s.sector, "")
}

func batch() capisim.Management {
	m := capisim.Management{Name: "management", Classes: []capisim.Class{{Versions: []string{"1.33.4", "1.34.1", "1.35.0"}}}}
	for _, name := range []string{"stage-a", "stage-b", "prod-a", "prod-b", "prod-c"} {
		env, _, _ := strings.Cut(name, "-")
		m.Clusters = append(m.Clusters, capisim.Cluster{Name: name, Namespace: "batch", Version: "1.33.4", Labels: map[string]string{"env": env}})
	}
	return m
}
