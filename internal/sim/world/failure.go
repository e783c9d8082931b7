package world

import (
	"time"

	"drover/internal/lib/problem"
)

// FailureKind is the way in which an upgrade goes wrong.
type FailureKind string

// The ways in which an upgrade goes wrong, each at the time when it should have finished. Outside OCM nothing
// is rolled back: Fail and Vanish leave a cluster failing, and Hang leaves it upgrading, for as long as For says.
const (
	// Fail leaves the version unchanged and the policy listed as failed for a while.
	Fail FailureKind = "fail"
	// Vanish leaves the version unchanged and removes the policy.
	Vanish FailureKind = "vanish"
	// Hang leaves the policy delayed for ever.
	Hang FailureKind = "hang"
	// Alert lets the upgrade finish and raises a critical alert afterwards.
	Alert FailureKind = "alert"
)

// Failure makes upgrades go wrong. The first one that matches an upgrade counts.
type Failure struct {
	Pos problem.Pos
	// Version is the upgrade's target, and Cluster a name or id. Empty matches all.
	Version string `yaml:"version"`
	Cluster string `yaml:"cluster"`
	// Addon aims the failure at this add-on, in place of clusters and node pools.
	Addon string `yaml:"addon"`
	// Kind defaults to Fail.
	Kind FailureKind `yaml:"kind"`
	// After is how long a failed policy stays listed (default 1 hour), or how long the alert takes to fire.
	After time.Duration `yaml:"after"`
	// Alert names the alert (default ClusterOperatorDown), and For is how long it fires (default: for ever).
	Alert string        `yaml:"alert"`
	For   time.Duration `yaml:"for"`
	// Times is how many upgrades it strikes; 0 means all.
	Times int `yaml:"times"`
}
