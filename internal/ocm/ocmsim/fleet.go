// Package ocmsim simulates OCM, its token service and Telemeter over HTTP, on a clock that its user controls.
// It is strict: it refuses what OCM refuses, and also what drover must never send. It shares no code with
// the OCM client, so that one mistake cannot hide in both.
package ocmsim

import (
	"time"

	"drover/internal/problem"
)

// Fleet is the world at the start of a simulation, and what is going to happen to it.
type Fleet struct {
	// Start is the time on the clock at first. Default: 2027-01-04 00:00 UTC, a Monday.
	Start time.Time
	// Seed decides the order of unordered lists and which requests meet a fault.
	Seed uint64
	// StartDelay is how long after its next_run an upgrade begins.
	StartDelay time.Duration
	// UpgradeDuration applies to clusters that have none of their own. Default: 1 hour.
	UpgradeDuration time.Duration
	// TokenLifetime is how long an issued access token lasts. Default: 15 minutes.
	TokenLifetime time.Duration
	// Accounts are the identities. With none, any client id and secret may do everything.
	Accounts      []Account
	Organizations []Organization
	Releases      []Release
	// EndOfLife maps a minor, such as "4.17", to the end of its support.
	EndOfLife map[string]time.Time
	Gates     []Gate
	// Addons is the add-on catalogue.
	Addons   []AddonRelease
	Failures []Failure
}

// Account is an identity and its rights.
type Account struct {
	Pos          problem.Pos
	ClientID     string
	ClientSecret string
	// RefreshToken is an offline token issued to ClientID. It lapses after 30 unused days.
	RefreshToken string
	// AccessToken is a bearer token that never expires.
	AccessToken string
	// Organization is the id of the account's own organization, where it may write. It may be empty.
	Organization string
	// Read and Write hold further organization ids, or "*" for all. Write includes Read.
	Read, Write []string
}

// Organization owns clusters. Its ID defaults to org-<name>.
type Organization struct {
	Pos      problem.Pos
	ID, Name string
	Labels   map[string]string
	Clusters []Cluster
}

// Cluster describes a cluster and its subscription: in a Fleet at the start, from Sim.Clusters at present.
type Cluster struct {
	Pos  problem.Pos
	Name string
	// ID, SubscriptionID and ExternalID default to id-<name>, sub-<name> and uuid-<name>.
	ID, SubscriptionID, ExternalID string
	// OrgID is filled in by the simulator.
	OrgID string
	// Product defaults to rosa for a hosted or STS cluster, else osd.
	Product string
	// State defaults to ready, SubscriptionStatus to Active, and Region to us-east-1.
	State, SubscriptionStatus, Region string
	Hosted, STS, Unmanaged            bool
	Version                           string
	// Channel defaults to the stable channel of Version.
	Channel string
	// Labels are on the subscription; ExternalLabels are the external configuration's.
	Labels, ExternalLabels map[string]string
	// Facts are further fields for gate conditions, such as gcp.authentication.wif_config_id.
	Facts     map[string]string
	NodePools []NodePool
	Addons    []Addon
	// Alerts names the critical alerts that are firing. A Silent cluster sends no telemetry at all.
	Alerts   []string
	Silent   bool
	Policies []Policy
	// Agreements holds the ids of the gates that were agreed to.
	Agreements []string
	// UpgradeDuration is how long an upgrade of the cluster, of a pool or of an add-on takes.
	UpgradeDuration time.Duration
}

// NodePool is a pool of a hosted cluster. Its Version defaults to the control plane's.
type NodePool struct {
	ID, Version string
}

// Addon is an installed add-on. Its State defaults to ready.
type Addon struct {
	ID, Version, State string
}

// Policy is an upgrade policy or plan: for a node pool, for an add-on or, with neither, for the cluster.
type Policy struct {
	// ID is filled in by the simulator if empty.
	ID              string
	NodePool, Addon string
	// Plan puts an add-on's policy in the add-on service's upgrade_plans.
	Plan    bool
	Version string
	// NextRun is when the upgrade starts. Without it, the policy waits for ever.
	NextRun time.Time
	// Automatic policies have a cron Schedule. They stay pending and never run.
	Automatic bool
	Schedule  string
	// CVE marks Red Hat's own ControlPlaneCVE policy.
	CVE bool
	// State may be preset: started runs from now on; any other but pending and scheduled stays as it is.
	State string
	// Client is the client id that booked it, or Person.
	Client string
}

// Person stands for the client id in whatever was not done through the API.
const Person = "person"

// Release is a version that enters channels at some time. A version may have several entries.
type Release struct {
	Pos     problem.Pos
	Version string
	// At is when it appears; zero means that it was always there.
	At time.Time
	// Channels defaults to the stable channels of its own minor and of the next.
	Channels []string
}

// Gate must be agreed to before an upgrade enters its minor.
type Gate struct {
	Pos problem.Pos
	// ID defaults to the label's last part and the minor: gate-ocp-4.18.
	ID    string
	Minor string
	// Label defaults to api.openshift.com/gate-ocp. Any text will do.
	Label   string
	STSOnly bool
	// Condition, in the search language, limits the gate by a cluster's fields and Facts.
	Condition   string
	Description string
}

// AddonRelease is a version of an add-on. The catalogue offers the one that appeared last.
type AddonRelease struct {
	Pos         problem.Pos
	ID, Version string
	At          time.Time
}

// FailureKind is the way in which an upgrade goes wrong.
type FailureKind string

// The ways in which an upgrade goes wrong, each at the time when it should have finished.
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
	Version, Cluster string
	// Addon aims the failure at this add-on, in place of clusters and node pools.
	Addon string
	// Kind defaults to Fail.
	Kind FailureKind
	// After is how long a failed policy stays listed (default 1 hour), or how long the alert takes to fire.
	After time.Duration
	// Alert names the alert (default ClusterOperatorDown), and For is how long it fires (default: for ever).
	Alert string
	For   time.Duration
	// Times is how many upgrades it strikes; 0 means all.
	Times int
}
