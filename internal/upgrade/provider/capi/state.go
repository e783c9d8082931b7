package capi

import (
	"regexp"
	"slices"
	"strings"

	"drover/internal/lib/version"
)

// state is where a Cluster stands. Its text is for people.
type state string

const (
	deleting     state = "deleting"
	provisioning state = "provisioning"
	classless    state = "without a ClusterClass"
	paused       state = "paused"
	unknown      state = "unknown"
	failing      state = "failing"
	deferred     state = "deferred"
	upgrading    state = "running"
	rolling      state = "rolling"
	idle         state = "idle"
)

// machines are the versions that a Cluster's machines have, whether or not they ever booted.
type machines struct {
	controlPlane, workers []version.Version
	// outside are those of workers that are not part of the topology. No upgrade reaches them.
	outside []version.Version
}

// cluster is a Cluster with all that was read for it.
type cluster struct {
	*object
	machines
	target version.Version
	// unread says why its machines' versions are not known.
	unread string
	// doubt says why it is not known whether the workers that lag are part of the topology.
	doubt string
	// followed is set where drover remembers an upgrade to the target, and has not seen it end.
	followed bool
}

func newCluster(o *object) *cluster {
	c := &cluster{object: o}
	if o.Spec.Topology != nil {
		c.target = parse(o.Spec.Topology.Version)
	}
	for _, listed := range o.status().ControlPlane.Versions {
		c.controlPlane = append(c.controlPlane, c.release(listed.Version))
	}
	for _, listed := range o.status().Workers.Versions {
		c.workers = append(c.workers, c.release(listed.Version))
	}
	return c
}

// parse returns the unknown version for what is none.
func parse(text string) version.Version {
	v, _ := version.Parse(strings.TrimPrefix(text, "v"))
	return v
}

var preRelease = regexp.MustCompile(`^(alpha|beta|rc)\b`)

// release returns the version of a machine. A kubelet may add its vendor's suffix, as in v1.31.2-eks-7f9249a,
// which would otherwise sort before 1.31.2 and never reach the target.
func (c *cluster) release(text string) version.Version {
	v := parse(text)
	if v.Equal(c.target) {
		return c.target
	}
	core, suffix, _ := strings.Cut(text, "-")
	if v.IsZero() || preRelease.MatchString(suffix) || c.targetHasVendorSuffix() {
		return v
	}
	return parse(core)
}

func (c *cluster) targetHasVendorSuffix() bool {
	withoutBuild, _, _ := strings.Cut(c.target.String(), "+")
	_, suffix, _ := strings.Cut(withoutBuild, "-")
	return suffix != "" && !preRelease.MatchString(suffix)
}

// lowest is zero where there is no version, or one is unknown.
func lowest(versions []version.Version) version.Version {
	if len(versions) == 0 {
		return version.Version{}
	}
	return slices.MinFunc(versions, version.Version.Compare)
}

// current is the version that the cluster runs, which its target is not.
func (c *cluster) current() version.Version { return lowest(c.controlPlane) }

func (c *cluster) atTarget(versions []version.Version) bool {
	return !slices.ContainsFunc(versions, func(v version.Version) bool { return !v.Equal(c.target) })
}

// arrived reports whether every machine that an upgrade reaches has the target.
func (c *cluster) arrived() bool { return c.atTarget(c.controlPlane) && c.atTarget(c.workers) }

// state gives the first that fits. Neither the phase nor Available tells anything of an upgrade.
func (c *cluster) state() state {
	reconciled, rollout := c.fresh(topologyReconciled), c.fresh(rollingOut)
	switch {
	case c.Metadata.DeletionTimestamp != "":
		return deleting
	case !c.initialized():
		return provisioning
	case c.Spec.Topology == nil:
		return classless
	case c.paused():
		return paused
	case c.current().IsZero() || c.target.IsZero():
		return unknown
	case reconciled.Reason == "ReconcileFailed":
		return failing
	case strings.HasSuffix(reconciled.Reason, "UpgradeDeferred"):
		return deferred
	case !c.arrived() || reconciled.Reason == "ClusterUpgrading":
		return upgrading
	case reconciled.Status != isTrue || rollout.Status == "":
		return unknown
	case rollout.Status != isFalse:
		return rolling
	}
	return idle
}

// whyUnknown explains that state.
func (c *cluster) whyUnknown() string {
	reconciled := c.fresh(topologyReconciled)
	switch {
	case c.unread != "":
		return c.unread
	case c.current().IsZero():
		return "its control plane reports no version"
	case c.target.IsZero():
		return "its spec.topology.version is not a version such as v1.33.4"
	case reconciled.Status == "":
		return "Cluster API has not yet reported " + topologyReconciled + " for its latest change"
	case reconciled.Status != isTrue:
		return withDetail("its topology is not reconciled: "+reconciled.Reason, c.quote(topologyReconciled))
	}
	return "Cluster API has not yet reported " + rollingOut + " for its latest change"
}

func withDetail(text, detail string) string {
	if detail == "" {
		return text
	}
	return text + " (" + detail + ")"
}
