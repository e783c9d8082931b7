package capi

import (
	"fmt"
	"slices"

	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
)

// maxSkew is by how many minors a kubelet may trail its control plane.
const maxSkew = 3

// describe gives a member all that follows from its Cluster. It returns the upgrades that the Cluster shows.
func (p *entry) describe(m *plan.Member, c *cluster) plan.Fact[[]plan.Upgrade] {
	offers := p.catalogueFor(c)
	m.Version, m.Catalogue, m.OffersUnknown = c.current(), offers.versions, offers.unknown
	m.Available = offers.from(m.Version)
	if missing, found := offers.gap(m.Version); found {
		m.OffersUnknown = fmt.Sprintf("drover goes one minor at a time, and no version of %s is listed", missing)
	}
	m.Reporting = plan.Known(c.status().condition("RemoteConnectionProbe").Status == isTrue)
	m.Pools, m.Broken, m.Restrictions = plan.Known(c.pools()), c.broken(), c.restrictions()
	if owner := c.gitOpsOwner(); owner != "" && p.ClusterAPI.VersionFile == "" && c.Spec.Topology != nil {
		m.Restrictions = append(m.Restrictions, plan.Restriction{Hold: plan.Hold{Reason: plan.HoldGitOps, Detail: owner}})
	}

	if m.Broken == "" && (c.state() == unknown || m.Version.IsZero()) {
		m.Pools = plan.Fact[[]plan.Pool]{Failure: c.whyUnknown()}
		return plan.Fact[[]plan.Upgrade]{Failure: c.whyUnknown()}
	}
	return plan.Known(c.upgrades())
}

// broken says why the cluster takes no turn and earns no soak.
func (c *cluster) broken() string {
	switch s := c.state(); {
	case s == deleting, s == provisioning:
		return string(s)
	// Available comes and goes during a sound upgrade, so it counts only at rest.
	case s == idle && c.status().condition(available).Status != isTrue:
		return withDetail("not available", c.quote(available))
	}
	return ""
}

// underWay reports an upgrade that has been asked for and has not ended. There is no undo, so even a paused one has begun.
func (c *cluster) underWay() bool {
	switch c.state() {
	case upgrading, deferred:
		return true
	case paused, failing, rolling:
		return !c.arrived() || c.followed
	default:
		return false
	}
}

// needsMemory reports that only earlier passes can tell whether this is still part of an upgrade. One ends when the cluster is idle.
func (c *cluster) needsMemory() bool {
	s := c.state()
	return c.arrived() && (s == paused || s == failing || s == rolling)
}

func follows(memory plan.Memory, v version.Version) bool {
	return slices.ContainsFunc(memory.Seen, func(s plan.Seen) bool { return s.Version.Equal(v) }) ||
		slices.ContainsFunc(memory.Intents, func(in plan.Intent) bool { return in.Version.Equal(v) })
}

func (c *cluster) upgrades() []plan.Upgrade {
	if !c.underWay() {
		return nil
	}
	s := c.state()
	u := plan.Upgrade{ID: c.target.String(), Version: c.target, State: string(s), Phase: plan.PhaseRunning, Failing: s == failing}
	// No condition ever says that an upgrade is stuck. These say why, once the clock does.
	u.Detail = c.quote(topologyReconciled, "ControlPlaneMachinesReady", "WorkerMachinesReady")
	if c.doubt != "" {
		u.Detail = withDetail(c.doubt, u.Detail)
	}
	return []plan.Upgrade{u}
}

// pools are the workers, for which later sectors wait.
func (c *cluster) pools() (pools []plan.Pool) {
	switch {
	case c.underWay() && c.arrived():
		// Machines that have the target may yet fail to boot.
		pools = append(pools, plan.Pool{ID: "workers"})
	case len(c.workers) > 0:
		pools = append(pools, plan.Pool{ID: "workers", Version: lowest(c.workers)})
	}
	if len(c.outside) > 0 {
		pools = append(pools, plan.Pool{ID: "workers outside the topology", Version: lowest(c.outside), Paused: true})
	}
	return pools
}

func (c *cluster) restrictions() (all []plan.Restriction) {
	restrict := func(reason plan.Reason, busy bool, detail string) {
		all = append(all, plan.Restriction{Hold: plan.Hold{Reason: reason, Detail: detail}, Busy: busy})
	}
	switch s := c.state(); s {
	case deleting, provisioning:
		restrict(plan.HoldUnsettled, true, "it is "+string(s))
	case classless:
		restrict(plan.HoldUnsupported, c.fresh(rollingOut).Status != isFalse, "it has no ClusterClass")
	case paused:
		restrict(plan.HoldPaused, false, "the Cluster is paused")
	case failing:
		restrict(plan.HoldUnsettled, true, c.quote(topologyReconciled))
	case rolling:
		restrict(plan.HoldUnsettled, true, withDetail("its machines are being replaced", c.quote(rollingOut)))
	case idle:
		if c.fresh(available).Status == "" {
			restrict(plan.HoldUnsettled, false, "Cluster API has not yet reported "+available+" for its latest change")
		}
	default:
	}
	if oldest := lowest(c.outside); trailsTooFar(oldest, nextMinor(c.current())) {
		detail := fmt.Sprintf("workers outside its topology are on %s, and may trail by %d minors at most", oldest, maxSkew)
		all = append(all, plan.Restriction{Hold: plan.Hold{Reason: plan.HoldNotUpgradeable, Detail: detail}, MinorOnly: true})
	}
	return all
}

func trailsTooFar(worker version.Version, controlPlane version.Minor) bool {
	return !worker.IsZero() && worker.Minor().Y+maxSkew < controlPlane.Y
}
