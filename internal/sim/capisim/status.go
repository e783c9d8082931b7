package capisim

import (
	"slices"
	"strings"
	"time"

	"drover/internal/sim/kubesim"
)

const topologyReconciled = "TopologyReconciled"

func (c *Workload) controlPlaneName() string        { return c.now.Name + "-control-plane" }
func (c *Workload) deploymentName(of string) string { return c.now.Name + "-" + of }

// controlPlaneRolling reports whether the status shows a new control-plane machine.
func (c *Workload) controlPlaneRolling() bool {
	return c.controlPlane != nil && c.controlPlane.rolling && c.unseen == 0
}

func (c *Workload) workerRolling() bool {
	return c.worker != nil && c.worker.rolling && !c.worker.leaving
}

// controlPlaneVersions returns the version of each machine, oldest first.
func (c *Workload) controlPlaneVersions() []string {
	if c.controlPlaneRolling() {
		return []string{c.now.Version, c.controlPlane.steps[0]}
	}
	return []string{c.now.Version}
}

func (c *Workload) versionsOf(d Deployment) []string {
	if u := c.worker; u != nil && u.pool == d.Name && u.rolling {
		return []string{d.Version, u.to}
	}
	return []string{d.Version}
}

// describe writes the conditions, as far as the controllers have seen the spec.
func (c *Workload) describe(now time.Time) {
	set := func(kind string, holds bool, reason, message string) {
		c.conditions.Set(now, kubesim.Condition{Type: kind, Status: kubesim.Is(holds), Reason: reason, Message: message, ObservedGeneration: c.meta.Generation})
	}
	either := func(kind string, holds bool, yes, no, message string) {
		if holds {
			set(kind, true, yes, "")
		} else {
			set(kind, false, no, message)
		}
	}
	if c.unseen < 2 && !c.paused() || c.seen == 0 {
		c.seen = c.meta.Generation
		either("Available", !c.now.Unavailable && !c.now.Provisioning, "Available", "NotAvailable", "* ControlPlaneAvailable: no machine is healthy")
		either("RollingOut", c.now.Rolling || c.controlPlaneRolling() || c.workerRolling(), "RollingOut", "NotRollingOut", "")
		either("ControlPlaneMachinesReady", !c.controlPlaneRolling(), "Ready", "NotReady", booting(c.controlPlaneName()))
		either("WorkerMachinesReady", !c.workerRolling(), "Ready", "NotReady", booting(c.deploymentName("worker")))
		// Once true, this one is never written again.
		if c.conditions.Get("ControlPlaneInitialized").Status != kubesim.Is(!c.now.Provisioning) {
			either("ControlPlaneInitialized", !c.now.Provisioning, "Initialized", "NotInitialized", "Control plane not yet initialized")
		}
	}
	if c.unseen < 2 {
		either("Paused", c.paused(), "Paused", "NotPaused", "")
	}
	if !c.now.NoClass && (c.unseen == 0 || c.unseen == 1 && c.paused()) {
		reason, message := c.topology()
		set(topologyReconciled, reason == reconciled, reason, message)
	}
	c.changed()
}

func booting(owner string) string {
	return "* Machine " + owner + "-new:\n  * InfrastructureReady:\n    * VMProvisioned: WaitingForStartupTimeout"
}

const reconciled = "ReconcileSucceeded"

func (c *Workload) topology() (reason, message string) {
	waiting := c.behind()
	if c.worker != nil && c.worker.leaving {
		waiting = slices.DeleteFunc(waiting, func(d Deployment) bool { return d.Name == c.worker.pool })
	}
	switch {
	case c.paused():
		return "Paused", "Cluster spec.paused is set to true"
	case c.now.ReconcileFailed != "":
		return "ReconcileFailed", c.now.ReconcileFailed
	case c.controlPlane == nil && len(waiting) == 0:
		return reconciled, ""
	}
	target := " to version v" + c.now.Target
	lines := []string{"Cluster is upgrading to v" + c.now.Target}
	if c.controlPlane != nil {
		lines = append(lines, "KubeadmControlPlane upgrading to version v"+c.controlPlane.steps[0])
	}
	for _, d := range waiting {
		state := " pending upgrade" + target
		switch {
		case c.worker != nil && c.worker.pool == d.Name:
			state = " upgrading" + target
		case d.Deferred:
			state = " upgrade" + target + " deferred using defer-upgrade or hold-upgrade-sequence annotations"
		}
		lines = append(lines, "MachineDeployment "+c.deploymentName(d.Name)+state)
	}
	reason = "ClusterUpgrading"
	if c.controlPlane == nil && c.worker == nil {
		reason = "MachineDeploymentsUpgradeDeferred"
	}
	return reason, strings.Join(lines, "\n  * ")
}

type machinesJSON struct {
	Replicas    int           `json:"replicas"`
	Versions    []versionJSON `json:"versions,omitempty"`
	UpgradePlan []versionJSON `json:"upgradePlan,omitempty"`
}

// detailsJSON is v1beta2's status, which v1beta1 has under status.v1beta2.
type detailsJSON struct {
	Conditions   kubesim.Conditions `json:"conditions"`
	ControlPlane *machinesJSON      `json:"controlPlane,omitempty"`
	Workers      *machinesJSON      `json:"workers,omitempty"`
}

type initializationJSON struct {
	ControlPlane bool `json:"controlPlaneInitialized,omitempty"`
}

type statusJSON struct {
	detailsJSON
	Phase              string              `json:"phase"`
	ObservedGeneration int                 `json:"observedGeneration"`
	Initialization     *initializationJSON `json:"initialization,omitempty"`
	V1Beta2            *detailsJSON        `json:"v1beta2,omitempty"`
}

func (c *Workload) status(apiVersion string) statusJSON {
	status := statusJSON{Phase: "Provisioned", ObservedGeneration: c.seen}
	details := c.details()
	if apiVersion == v1beta2 {
		status.detailsJSON, status.Initialization = details, &initializationJSON{!c.now.Provisioning}
		return status
	}
	status.V1Beta2 = &details
	for _, condition := range c.conditions {
		if condition.Type == topologyReconciled || condition.Type == "ControlPlaneInitialized" {
			condition.ObservedGeneration = 0
			status.Conditions = append(status.Conditions, condition)
		}
	}
	return status
}

func (c *Workload) details() detailsJSON {
	var workers, controlPlanePlan, workerPlan []string
	for _, d := range c.now.Workers {
		workers = append(workers, c.versionsOf(d)...)
	}
	if c.unseen == 0 && !c.paused() && !c.now.NoClass {
		if c.controlPlane != nil {
			controlPlanePlan = c.controlPlane.steps
		}
		if c.controlPlaneRolling() {
			controlPlanePlan = controlPlanePlan[1:]
		}
		if slices.ContainsFunc(c.behind(), func(d Deployment) bool { return len(c.versionsOf(d)) == 1 }) {
			workerPlan = []string{c.now.Target}
		}
	}
	return detailsJSON{c.conditions, c.machines(c.controlPlaneVersions(), controlPlanePlan), c.machines(workers, workerPlan)}
}

func (c *Workload) machines(versions, plan []string) *machinesJSON {
	m := &machinesJSON{Replicas: len(versions)}
	if c.owner.now.NoVersions {
		return m
	}
	slices.SortFunc(versions, func(a, b string) int { return parsed(a).Compare(parsed(b)) })
	for i, v := range versions {
		if i == 0 || v != versions[i-1] {
			m.Versions = append(m.Versions, versionJSON{Version: "v" + v})
		}
		m.Versions[len(m.Versions)-1].Replicas++
	}
	for _, v := range plan {
		m.UpgradePlan = append(m.UpgradePlan, versionJSON{Version: "v" + v})
	}
	return m
}
