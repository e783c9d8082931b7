// Package openshiftsim simulates a self-managed OpenShift cluster: its API, its cluster-version operator
// and its pools. Like a real one it accepts almost any write, and it notes those that drover must never send.
package openshiftsim

import (
	"cmp"
	"slices"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/version"
	"drover/internal/sim/kubesim"
)

// Cluster describes a cluster: at the start, at present, or as an edit wants it. With only a name and
// a version it is idle and healthy.
type Cluster struct {
	Pos problem.Pos
	// Name is also its context in the kubeconfig.
	Name string `yaml:"name"`
	// ID is spec.clusterID. Default: uuid-<name>.
	ID string `yaml:"id"`
	// Org is the OrgID of its events.
	Org string `yaml:"org"`
	// Count, in a fleet file, stands for so many clusters, named <name>-1 and up.
	Count  int            `yaml:"count"`
	Access kubesim.Access `yaml:"access"`

	// Version is the last release that was completed. An edit cannot change it.
	Version string `yaml:"version"`
	// Channel defaults to the stable channel of Version.
	Channel string `yaml:"channel"`
	// Request is the version of spec.desiredUpdate. To set or clear it is to act as a person.
	Request string `yaml:"request"`
	// Installing has completed no release yet, Hosted has an external control plane, and Managed belongs to OCM.
	Installing bool `yaml:"installing"`
	Hosted     bool `yaml:"hosted"`
	Managed    bool `yaml:"managed"`

	// NoUpdates cannot reach the update service.
	NoUpdates bool   `yaml:"noUpdates"`
	Risks     []Risk `yaml:"risks"`
	// Unsigned holds the releases that it refuses to load.
	Unsigned []string `yaml:"unsigned"`
	// AdminGates holds keys such as ack-4.18-kube-1.32-api-removals-in-4.19, and Acks those that were acknowledged.
	AdminGates []string `yaml:"adminGates"`
	Acks       []string `yaml:"acks"`
	// NotUpgradeable is the message of an operator that blocks the next minor.
	NotUpgradeable string `yaml:"notUpgradeable"`

	// Failing names an operator that is not available, which also keeps an upgrade from ending.
	Failing string `yaml:"failing"`
	// Stuck keeps an upgrade from ending, and shows nothing.
	Stuck bool `yaml:"stuck"`
	// Hiccup is how long Failing=True lasts in each upgrade, from a quarter of the way on.
	Hiccup time.Duration `yaml:"hiccup"`

	// Pools are the MachineConfigPools beside master. Default: worker.
	Pools []Pool `yaml:"pools"`
	// Alerts names the critical alerts that fire. ClusterOperatorDown comes with a failing operator.
	Alerts            []string `yaml:"alerts"`
	DegradedOperators []string `yaml:"degradedOperators"`
	// NotReadyNodes and CordonedNodes name nodes, such as worker-0. One that no pool has is added.
	NotReadyNodes []string `yaml:"notReadyNodes"`
	CordonedNodes []string `yaml:"cordonedNodes"`
	// BlockingBudgets holds NAMESPACE/NAME of PodDisruptionBudgets that allow no disruption.
	BlockingBudgets []string     `yaml:"blockingBudgets"`
	RemovedAPIs     []RemovedAPI `yaml:"removedApis"`

	// UpgradeDuration is how long the control plane takes. Default: the simulation's.
	UpgradeDuration time.Duration `yaml:"upgradeDuration"`
	// Pickup is how long a request goes unnoticed. Without it, only the answer to the write looks idle.
	Pickup time.Duration `yaml:"pickup"`
	// AckDelay is how long Upgradeable takes to follow an acknowledgement. Default: 1 minute.
	AckDelay time.Duration `yaml:"ackDelay"`
	// StaleFor is how long the old release's offers outlast an upgrade. Default: 2 minutes.
	StaleFor time.Duration `yaml:"staleFor"`
}

// Risk makes a release a conditional update. Without a Version, it gives the exposure to a risk of the update graph.
type Risk struct {
	Version string `yaml:"version"`
	Name    string `yaml:"name,required"`
	// Exposure is exposed (the default), unknown or none.
	Exposure string `yaml:"exposure"`
}

// The exposures to a risk.
const (
	Exposed         = "exposed"
	ExposureUnknown = "unknown"
	NotExposed      = "none"
)

// Pool is a MachineConfigPool of three machines.
type Pool struct {
	Name string `yaml:"name,required"`
	// Version defaults to the cluster's. A pool that is behind catches up unless it is paused or degraded.
	Version string `yaml:"version"`
	// Lag is how long after the control plane it is done.
	Lag      time.Duration `yaml:"lag"`
	Paused   bool          `yaml:"paused"`
	Degraded bool          `yaml:"degraded"`
}

// RemovedAPI is an APIRequestCount of an API that a Kubernetes release takes away.
type RemovedAPI struct {
	// Name is such as flowschemas.v1beta3.flowcontrol.apiserver.k8s.io, and RemovedIn such as 1.32.
	Name      string `yaml:"name,required"`
	RemovedIn string `yaml:"removedIn,required"`
	Requests  int    `yaml:"requests"`
}

// Clone returns a copy that shares nothing.
func (c Cluster) Clone() Cluster {
	c.Access, c.Risks, c.Pools, c.RemovedAPIs = c.Access.Clone(), slices.Clone(c.Risks), slices.Clone(c.Pools), slices.Clone(c.RemovedAPIs)
	for _, list := range []*[]string{
		&c.Unsigned, &c.AdminGates, &c.Acks, &c.Alerts, &c.DegradedOperators, &c.NotReadyNodes, &c.CordonedNodes, &c.BlockingBudgets,
	} {
		*list = slices.Clone(*list)
	}
	return c
}

// WithDefaults returns a copy with the defaults filled in.
func (c Cluster) WithDefaults() Cluster {
	c = c.Clone()
	c.ID = cmp.Or(c.ID, "uuid-"+c.Name)
	c.Channel = cmp.Or(c.Channel, "stable-"+parsed(c.Version).Minor().String())
	c.AckDelay, c.StaleFor = cmp.Or(c.AckDelay, time.Minute), cmp.Or(c.StaleFor, 2*time.Minute)
	if len(c.Pools) == 0 {
		c.Pools = []Pool{{Name: "worker"}}
	}
	for i, p := range c.Pools {
		c.Pools[i].Version = cmp.Or(p.Version, c.Version)
	}
	for i, r := range c.Risks {
		c.Risks[i].Exposure = cmp.Or(r.Exposure, Exposed)
	}
	return c
}

// parsed returns the version, or the unknown one for text that is none.
func parsed(text string) version.Version {
	v, _ := version.Parse(text)
	return v
}
