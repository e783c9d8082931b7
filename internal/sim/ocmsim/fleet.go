// Package ocmsim simulates OCM, its token service and Telemeter over HTTP, on a clock that its user controls.
// It is strict: it refuses what OCM refuses, and also what drover must never send. It shares no code with
// the OCM client, so that one mistake cannot hide in both. A Sim also keeps the clock, the log and the faults
// of the clusters of openshiftsim and capisim, and serves them.
package ocmsim

import (
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/sim/capisim"
	"drover/internal/sim/graphsim"
	"drover/internal/sim/openshiftsim"
)

// Fleet is the world at the start of a simulation, and what is going to happen to it.
type Fleet struct {
	// Start is the time on the clock at first. Default: 2027-01-04 00:00 UTC, a Monday.
	Start time.Time `yaml:"start"`
	// Seed decides the order of unordered lists and which requests meet a fault.
	Seed uint64 `yaml:"seed"`
	// StartDelay is how long after its next_run an upgrade begins.
	StartDelay time.Duration `yaml:"startDelay"`
	// UpgradeDuration applies to clusters that have none of their own. Default: 1 hour.
	UpgradeDuration time.Duration `yaml:"upgradeDuration"`
	// TokenLifetime is how long an issued access token lasts. Default: 15 minutes.
	TokenLifetime time.Duration `yaml:"tokenLifetime"`
	// Accounts are the identities. With none, any client id and secret may do everything.
	Accounts      []Account      `yaml:"accounts"`
	Organizations []Organization `yaml:"organizations"`
	// OpenShift holds the self-managed clusters, which are offered the same Releases.
	OpenShift []openshiftsim.Cluster `yaml:"openshift"`
	// ClusterAPI holds the management clusters.
	ClusterAPI []capisim.Management `yaml:"clusterApi"`
	Releases   []Release            `yaml:"releases"`
	// Graph, if it has releases, takes the place of Releases. ParseFleet reads it from GraphFile, which may be
	// a folder, and HistoryFile. Both are relative to the fleet file.
	Graph       graphsim.Graph
	GraphFile   yaml11.Located[string] `yaml:"graph"`
	HistoryFile yaml11.Located[string] `yaml:"graphHistory"`
	// EndOfLife maps a minor, such as "4.17", to the end of its support.
	EndOfLife map[string]time.Time `yaml:"endOfLife"`
	Gates     []Gate               `yaml:"gates"`
	// Addons is the add-on catalogue.
	Addons   []AddonRelease `yaml:"addons"`
	Failures []Failure      `yaml:"failures"`
}

// Account is an identity and its rights.
type Account struct {
	Pos          problem.Pos
	ClientID     string `yaml:"clientId,required"`
	ClientSecret string `yaml:"clientSecret"`
	// RefreshToken is an offline token issued to ClientID. It lapses after 30 unused days.
	RefreshToken string `yaml:"refreshToken"`
	// AccessToken is a bearer token that never expires.
	AccessToken string `yaml:"accessToken"`
	// Organization is the id of the account's own organization, where it may write. It may be empty.
	Organization string `yaml:"organization"`
	// Read and Write hold further organization ids, or "*" for all. Write includes Read.
	Read  []string `yaml:"read"`
	Write []string `yaml:"write"`
}

// Organization owns clusters. Its ID defaults to org-<name>.
type Organization struct {
	Pos      problem.Pos
	ID       string            `yaml:"id"`
	Name     string            `yaml:"name"`
	Labels   map[string]string `yaml:"labels"`
	Clusters []Cluster         `yaml:"clusters"`
}

// Cluster describes a cluster and its subscription: in a Fleet at the start, from Sim.Clusters at present.
type Cluster struct {
	Pos  problem.Pos
	Name string `yaml:"name,required"`
	// ID, SubscriptionID and ExternalID default to id-<name>, sub-<name> and uuid-<name>.
	ID             string `yaml:"id"`
	SubscriptionID string `yaml:"subscriptionId"`
	ExternalID     string `yaml:"externalId"`
	// Count, in a fleet file, stands for so many clusters, named <name>-1 and up. ParseFleet spells them out.
	Count int `yaml:"count"`
	// OrgID is filled in by the simulator.
	OrgID string
	// Product defaults to rosa for a hosted or STS cluster, else osd.
	Product string `yaml:"product"`
	// DisplayName defaults to Name.
	DisplayName string `yaml:"displayName"`
	// State defaults to ready, SubscriptionStatus to Active, and Region to us-east-1.
	State              string `yaml:"state"`
	SubscriptionStatus string `yaml:"subscriptionStatus"`
	Region             string `yaml:"region"`
	Hosted             bool   `yaml:"hosted"`
	STS                bool   `yaml:"sts"`
	Unmanaged          bool   `yaml:"unmanaged"`
	Version            string `yaml:"version,required"`
	// Channel defaults to the stable channel of Version.
	Channel string `yaml:"channel"`
	// Labels are on the subscription; ExternalLabels are the external configuration's.
	Labels         map[string]string `yaml:"labels"`
	ExternalLabels map[string]string `yaml:"externalLabels"`
	// Facts are further fields for gate conditions, such as gcp.authentication.wif_config_id.
	Facts     map[string]string `yaml:"facts"`
	NodePools []NodePool        `yaml:"nodePools"`
	Addons    []Addon           `yaml:"addons"`
	// Alerts names the critical alerts that are firing. A Silent cluster sends no telemetry at all.
	Alerts   []string `yaml:"alerts"`
	Silent   bool     `yaml:"silent"`
	Policies []Policy `yaml:"policies"`
	// LimitedSupport holds the summaries of the reasons, and MissingNodes counts the compute nodes that do not report.
	LimitedSupport    []string `yaml:"limitedSupport"`
	DegradedOperators []string `yaml:"degradedOperators"`
	MissingNodes      int      `yaml:"missingNodes"`
	// Agreements holds the ids of the gates that were agreed to.
	Agreements []string `yaml:"agreements"`
	// UpgradeDuration is how long an upgrade of the cluster, of a pool or of an add-on takes.
	UpgradeDuration time.Duration `yaml:"upgradeDuration"`
}

// NodePool is a pool of a hosted cluster. Its Version defaults to the control plane's.
type NodePool struct {
	ID      string `yaml:"id,required"`
	Version string `yaml:"version"`
}

// Addon is an installed add-on. Its State defaults to ready.
type Addon struct {
	ID      string `yaml:"id,required"`
	Version string `yaml:"version,required"`
	State   string `yaml:"state"`
}

// Policy is an upgrade policy or plan: for a node pool, for an add-on or, with neither, for the cluster.
type Policy struct {
	// ID is filled in by the simulator if empty.
	ID       string `yaml:"id"`
	NodePool string `yaml:"nodePool"`
	Addon    string `yaml:"addon"`
	// Plan puts an add-on's policy in the add-on service's upgrade_plans.
	Plan    bool   `yaml:"plan"`
	Version string `yaml:"version"`
	// NextRun is when the upgrade starts. Without it, the policy waits for ever.
	NextRun time.Time `yaml:"nextRun"`
	// Automatic policies have a cron Schedule. They stay pending and never run.
	Automatic bool   `yaml:"automatic"`
	Schedule  string `yaml:"schedule"`
	// CVE marks Red Hat's own ControlPlaneCVE policy.
	CVE bool `yaml:"cve"`
	// State may be preset: started runs from now on; any other but pending and scheduled stays as it is.
	State string `yaml:"state"`
	// Client is the client id that booked it, or Person.
	Client string
}

// Release is a version that enters channels at some time. A version may have several entries.
type Release struct {
	Pos     problem.Pos
	Version string `yaml:"version,required"`
	// At is when it appears; zero means that it was always there.
	At time.Time `yaml:"at"`
	// Channels defaults to the stable channels of its own minor and of the next.
	Channels []string `yaml:"channels"`
}

// Gate must be agreed to before an upgrade enters its minor.
type Gate struct {
	Pos problem.Pos
	// ID defaults to the label's last part and the minor: gate-ocp-4.18.
	ID    string `yaml:"id"`
	Minor string `yaml:"minor,required"`
	// Label defaults to api.openshift.com/gate-ocp. Any text will do.
	Label   string `yaml:"label"`
	STSOnly bool   `yaml:"stsOnly"`
	// Condition, in the search language, limits the gate by a cluster's fields and Facts.
	Condition   string `yaml:"condition"`
	Description string `yaml:"description"`
}

// AddonRelease is a version of an add-on. The catalogue offers the one that appeared last.
type AddonRelease struct {
	Pos     problem.Pos
	ID      string    `yaml:"id,required"`
	Version string    `yaml:"version,required"`
	At      time.Time `yaml:"at"`
}
