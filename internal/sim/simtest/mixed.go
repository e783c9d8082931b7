package simtest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/sim/capisim"
	"drover/internal/sim/ocmsim"
	"drover/internal/sim/openshiftsim"
)

// Provider is who upgrades a cluster of a fleet, where that is not OCM. Writing to such a cluster starts its upgrade.
type Provider string

// The providers. The name of a Cluster API cluster is its fleet's id, a slash and its own.
const (
	OpenShift  Provider = "openshift"
	ClusterAPI Provider = "cluster-api"
)

// AdminGate keeps a self-managed cluster on 4.16.
const AdminGate = "ack-4.16-kube-1.30-api-removals-in-4.17"

// The streams of a fleet.
const (
	openShiftStream  = "openshift"
	kubernetesStream = "kubernetes"
)

// slotGrace is how long after its slot a cluster outside OCM may still be started.
const slotGrace = 30 * time.Minute

// KubernetesVersions are those that every Cluster API cluster is offered.
func KubernetesVersions() []string { return []string{"1.32.3", "1.32.4", "1.33.1"} }

// kubeVersions are those that the fleet file lists at a time.
func (s *Scenario) kubeVersions(at time.Time) []string {
	if s.KubeReleases == nil {
		return KubernetesVersions()
	}
	return released(s.KubeReleases, at)
}

func released(releases []ocmsim.Release, by time.Time) (versions []string) {
	for _, r := range releases {
		if !r.At.After(by) {
			versions = append(versions, r.Version)
		}
	}
	return versions
}

// Outage is a time in which a self-managed cluster cannot be reached.
type Outage struct {
	Cluster     string
	From, Until time.Time
}

func (c *Cluster) stream() string {
	if c.Provider == ClusterAPI {
		return kubernetesStream
	}
	return openShiftStream
}

func (o *Org) clustersOf(p Provider) []*Cluster {
	return slices.DeleteFunc(slices.Clone(o.Clusters), func(c *Cluster) bool { return c.Provider != p })
}

// ocmID is the organization that has its OCM clusters.
func (o *Org) ocmID() string {
	if o.Fleet {
		return o.ID + "-ocm"
	}
	return o.ID
}

func (o *Org) management() string { return o.ID + "-management" }

// addKubeClusters gives the simulator the organization's clusters outside OCM.
func (o *Org) addKubeClusters(f *ocmsim.Fleet) {
	for _, c := range o.clustersOf(OpenShift) {
		cluster := openshiftsim.Cluster{
			Name: c.Name, Org: o.ID, Version: c.Version, Channel: c.Channel, UpgradeDuration: c.UpgradeDuration,
			Pools: []openshiftsim.Pool{{Name: "worker", Lag: c.WorkerLag}},
		}
		for _, version := range c.Risky {
			cluster.Risks = append(cluster.Risks, openshiftsim.Risk{Version: version, Name: "Grave", Exposure: openshiftsim.Exposed})
		}
		if c.Gated {
			cluster.AdminGates = []string{AdminGate}
		}
		f.OpenShift = append(f.OpenShift, cluster)
	}
	management := capisim.Management{Name: o.management(), Org: o.ID}
	for _, c := range o.clustersOf(ClusterAPI) {
		namespace, name, _ := strings.Cut(c.Name, "/")
		management.Clusters = append(management.Clusters, capisim.Cluster{
			Namespace: namespace, Name: name, Version: c.Version, UpgradeDuration: c.UpgradeDuration, Annotations: c.labels(),
			Workers: []capisim.Deployment{{Name: "worker", Lag: c.WorkerLag}},
		})
	}
	if management.Clusters != nil {
		f.ClusterAPI = append(f.ClusterAPI, management)
	}
}

// fleetFile has one entry for all Cluster API clusters, whose annotations hold their policies.
func (o *Org) fleetFile(kubeconfig string, kubeVersions []string) object {
	var entries []object
	for _, c := range o.Clusters {
		entry := c.entry()
		switch c.Provider {
		case OpenShift:
			entry["openshift"] = object{"kubeconfig": kubeconfig, "context": c.Name}
		case ClusterAPI:
			continue
		default:
			entry["ocm"] = ref(o.ocmID())
		}
		entries = append(entries, entry)
	}
	if o.clustersOf(ClusterAPI) != nil {
		entries = append(entries, object{
			"clusterApi": object{"kubeconfig": kubeconfig, "context": o.management()}, "versions": kubeVersions,
			"upgradePolicy": object{"workloads": []string{"none"}, "schedule": "0 0 1 1 *", "conditions": object{"soakDays": 99}},
		})
	}
	return object{
		"$schema": "/drover/fleet-1.yml", "name": o.ID, "blockedVersions": o.Blocked, "sectors": each(o.Sectors, Sector.entry), "clusters": entries,
	}
}

// applyOutages cuts off the clusters that are out of reach at present, and no others.
func (s *Scenario) applyOutages(sim *ocmsim.Sim) error {
	now := sim.Now()
	var errs []error
	for _, outage := range s.Outages {
		out := slices.ContainsFunc(s.Outages, func(o Outage) bool {
			return o.Cluster == outage.Cluster && !now.Before(o.From) && now.Before(o.Until)
		})
		if c, _ := sim.OpenShift(outage.Cluster); c.Access.Unreachable != out {
			errs = append(errs, sim.EditOpenShift(outage.Cluster, func(c *openshiftsim.Cluster) { c.Access.Unreachable = out }))
		}
	}
	return errors.Join(errs...)
}

// outsideSlot says why a cluster outside OCM may not be started at a time.
func (m *member) outsideSlot(at time.Time, zone *time.Location) string {
	if _, due := m.Schedule.first(at.Add(-slotGrace-time.Second), at, zone); !due {
		return fmt.Sprintf("%q has had no slot in the last %s", m.Schedule, slotGrace)
	}
	return ""
}

// gates are those that may stand in the member's way.
func (m *member) gates() []ocmsim.Gate {
	switch {
	case m.Provider == "":
		return m.rollout.replay.Gates
	case m.Gated:
		return []ocmsim.Gate{{ID: AdminGate, Label: AdminGate, Minor: "4.17"}}
	}
	return nil
}

// startsLate says why a request should have been cleared before the cluster took it up by itself.
func (m *member) startsLate(e ocmsim.Event) string {
	if waited := e.At.Sub(m.bookings[e.PolicyID]); m.Provider != "" && waited > slotGrace {
		return fmt.Sprintf("it was asked for %s before", waited)
	}
	return ""
}
