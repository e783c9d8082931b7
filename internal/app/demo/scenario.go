// Package demo runs the real reconciler against the OCM simulator for simulated
// weeks, and draws what happened. It serves both `drover demo` and rehearsals.
package demo

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"
	"time"

	"drover/internal/data/appinterface"
	"drover/internal/policy/brake"
	"drover/internal/sim/ocmsim"
)

// releaseDates says when the releases on the demo's path entered their stable channels.
// The dates are those of the commits in github.com/openshift/cincinnati-graph-data.
//
//go:embed releases.csv
var releaseDates string

const (
	day   = 24 * time.Hour
	label = "sre-capabilities.aus."

	firstVersion = "4.20.14"
	// badVersion is the story's choice, and says nothing about the real release.
	badVersion = "4.21.5"
)

// Scenario is a fleet, and how to run drover on it.
type Scenario struct {
	Fleet ocmsim.Fleet
	// Data is the desired state as datafiles. Without it, or if it has only rules, the fleet's labels count.
	Data  *appinterface.Tree
	Rules []brake.Rule
	// Length is how long the run lasts, and Step the time from one regular pass to the next.
	Length, Step time.Duration
}

// stage is one sector of the built-in fleet. Its clusters take the schedules in turn.
type stage struct {
	sector             string
	clusters, soakDays int
	schedules          []string
}

// Shop is the built-in scenario: three sectors that cross from 4.20 to 4.21 in March 2026,
// with one release that fails on the canaries.
func Shop() (Scenario, error) {
	releases, err := ocmsim.ReadReleases(strings.NewReader(releaseDates))
	if err != nil {
		return Scenario{}, fmt.Errorf("the demo's releases: %w", err)
	}
	org := ocmsim.Organization{Name: "shop", Labels: map[string]string{
		label + "sector-deps.canary":                "stage",
		label + "sector-deps.prod":                  "canary",
		label + "sector-max-parallel-upgrades.prod": "25%",
	}}
	// Passes fall on even hours and slots on odd ones, so that no slot is missed.
	for _, s := range []stage{
		{"stage", 6, 0, []string{"0 7,13 * * *"}},
		{"canary", 8, 12, []string{"0 9 * * mon-fri", "0 15 * * mon-fri"}},
		{"prod", 16, 60, []string{"0 9 * * mon-thu"}},
	} {
		for i := range s.clusters {
			org.Clusters = append(org.Clusters, s.cluster(i))
		}
	}
	return Scenario{Length: 32 * day, Step: 2 * time.Hour, Fleet: ocmsim.Fleet{
		Start:           time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC),
		UpgradeDuration: 50 * time.Minute,
		Organizations:   []ocmsim.Organization{org},
		Releases:        releases,
		Failures:        []ocmsim.Failure{{Version: badVersion, Cluster: "canary-01"}, {Version: badVersion, Cluster: "canary-05"}},
		Gates:           []ocmsim.Gate{{Minor: "4.21", Description: "Kubernetes APIs are removed in 4.21"}},
	}}, nil
}

// Eventful stops the built-in scenario on a day with something of everything to see:
// a halt, an upgrade that is stuck, a release that soaks, and a freeze ahead.
func Eventful(s Scenario) Scenario {
	s.Length = 24*day + 4*time.Hour
	s.Fleet.Failures = append(s.Fleet.Failures, ocmsim.Failure{Version: "4.21.4", Cluster: "prod-02", Kind: ocmsim.Hang})
	s.Rules = []brake.Rule{{Match: brake.Selector{Sectors: []string{"prod"}}, Freezes: []brake.Freeze{{
		From: s.Fleet.Start.Add(31 * day), Until: s.Fleet.Start.Add(36 * day), Reason: "Easter", Source: "the demo's rules",
	}}}}
	return s
}

func (s stage) cluster(i int) ocmsim.Cluster {
	c := ocmsim.Cluster{Name: fmt.Sprintf("%s-%02d", s.sector, i+1), Version: firstVersion, Labels: map[string]string{
		label + "workloads": "shop",
		label + "sector":    s.sector,
		label + "soak-days": strconv.Itoa(s.soakDays),
		label + "schedule":  s.schedules[i%len(s.schedules)],
	}}
	if s.sector == "prod" {
		c.Labels[label+"mutexes"] = "prod"
	}
	c.Hosted = i%5 == 2
	if c.Hosted {
		c.NodePools = []ocmsim.NodePool{{ID: "web"}, {ID: "workers"}}
	}
	return c
}
