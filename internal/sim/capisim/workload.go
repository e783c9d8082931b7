package capisim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"drover/internal/sim/kubesim"
	"drover/internal/sim/world"
)

const (
	// halfObserved and observed are how long after a write the first and the second controller have seen it.
	halfObserved = 5 * time.Second
	observed     = 15 * time.Second
	// handover is the pause before a deployment's turn, and the time that its old machine outlasts the upgrade.
	handover = 5 * time.Second
	// createdAgo is how long before the start a Cluster came up.
	createdAgo = 30 * 24 * time.Hour

	pausedAnnotation = "cluster.x-k8s.io/paused"
)

// Workload is one running Cluster.
type Workload struct {
	now   Cluster
	owner *Sim
	world world.World

	meta     kubesim.Meta
	revision int
	// rendered holds the object by API version.
	rendered map[string][]byte
	// owned is set until a patch takes the version from its GitOps tool.
	owned   bool
	removed bool

	// seen is status.observedGeneration.
	seen int
	// unseen counts the controllers that have yet to see the last write.
	unseen     int
	conditions kubesim.Conditions

	// controlPlane and worker are the upgrades under way.
	controlPlane, worker *upgrade
	upgrades             int
}

// upgrade is that of the control plane, or of one deployment.
type upgrade struct {
	id, client, pool, from, to string
	asked                      time.Time
	// steps are the versions that the control plane has yet to reach.
	steps []string
	// started is set once no pause holds it, rolling while a new machine is there, and due once that one's time is up.
	started, rolling, due bool
	// leaving is set while only a deployment's old machine is left to go.
	leaving bool
	failure world.Failure
}

func newWorkload(owner *Sim, spec Cluster) *Workload {
	c := &Workload{now: spec, owner: owner, world: owner.world, rendered: map[string][]byte{}, owned: spec.GitOps != ""}
	c.now.Target, c.meta.Generation = spec.Version, 1
	c.describe(c.world.Now().Add(-createdAgo))
	c.retarget(spec.Target, world.Person)
	c.reconcile()
	return c
}

// Cluster returns the Cluster as it truly is.
func (c *Workload) Cluster() Cluster { return c.now.Clone() }

// Is reports whether ref is the Cluster's name, full name or uid.
func (c *Workload) Is(ref string) bool {
	return ref == c.now.Name || ref == c.now.UID || ref == c.now.FullName()
}

// Become makes the Cluster as described, as a person or an accident would. It always changes the resourceVersion.
func (c *Workload) Become(spec Cluster) error {
	was := c.now
	if spec.Target != was.Target {
		if cause := c.objection(spec.Target); cause != "" {
			return fmt.Errorf("cluster %s: %s", was.FullName(), cause)
		}
	}
	c.now = spec
	c.now.Name, c.now.Namespace, c.now.Version, c.now.Target = was.Name, was.Namespace, was.Version, was.Target
	if spec.Paused != was.Paused {
		c.meta.Generation++
	}
	if spec.GitOps != was.GitOps || spec.Target != was.Target {
		c.owned = spec.GitOps != ""
	}
	c.retarget(spec.Target, world.Person)
	c.reconcile()
	return nil
}

func (c *Workload) remove() {
	for _, u := range []*upgrade{c.controlPlane, c.worker} {
		if u != nil {
			c.record(world.Cancelled, u)
		}
	}
	c.removed = true
}

func (c *Workload) log(e world.Event) {
	e.OrgID, e.Cluster, e.ClusterID = c.owner.now.Org, c.now.FullName(), c.now.UID
	c.world.Record(e)
}

func (c *Workload) record(kind world.EventKind, u *upgrade) {
	c.log(world.Event{Kind: kind, NodePool: u.pool, Client: u.client, PolicyID: u.id, From: u.from, Version: u.to, NextRun: u.asked})
}

func (c *Workload) book(client, pool, from string) *upgrade {
	c.upgrades++
	u := &upgrade{id: fmt.Sprintf("%s-%d", c.now.UID, c.upgrades), client: client, pool: pool, from: from, to: c.now.Target, asked: c.world.Now()}
	c.record(world.Booked, u)
	return u
}

// later changes something after a while, and lets the controllers see it.
func (c *Workload) later(d time.Duration, change func()) {
	c.world.After(d, func() {
		if !c.removed {
			change()
			c.reconcile()
		}
	})
}

func (c *Workload) paused() bool {
	_, annotated := c.now.Annotations[pausedAnnotation]
	return c.now.Paused || annotated
}

// retarget writes a version that the webhook has let pass.
func (c *Workload) retarget(target, client string) {
	if target == c.now.Target {
		return
	}
	c.now.Target = target
	c.meta.Generation++
	c.controlPlane = c.book(client, "", c.now.Version)
	c.controlPlane.steps = chain(c.owner.listed(&c.now), c.now.Version, target)
	c.unseen = 2
	c.later(min(halfObserved, c.now.UpgradeDuration/4+1), func() { c.unseen = 1 })
	c.later(min(observed, c.now.UpgradeDuration/2+1), func() { c.unseen = 0 })
}

// chain goes by way of the last listed version of each minor between.
func chain(listed []string, from, to string) (steps []string) {
	for i, v := range listed {
		minor := parsed(v).Minor()
		last := i+1 == len(listed) || parsed(listed[i+1]).Minor() != minor
		if last && minor.Compare(parsed(from).Minor()) > 0 && minor.Compare(parsed(to).Minor()) < 0 {
			steps = append(steps, v)
		}
	}
	return append(steps, to)
}

// reconcile takes every step that nothing holds back, and then writes the status.
func (c *Workload) reconcile() {
	if !c.paused() && !c.now.NoClass && !c.now.Provisioning {
		c.reconcileControlPlane()
		c.reconcileWorkers()
	}
	c.describe(c.world.Now())
}

func (c *Workload) reconcileControlPlane() {
	u := c.controlPlane
	if u == nil {
		return
	}
	if !u.started {
		c.start(u)
	}
	if u.due && !c.controlPlaneStuck() {
		c.now.Version, u.steps, u.rolling, u.due = u.steps[0], u.steps[1:], false, false
	}
	switch {
	case len(u.steps) == 0:
		c.finish(u)
	case !u.rolling && c.now.ReconcileFailed == "":
		u.rolling = true
		c.later(c.now.UpgradeDuration, func() {
			u.due = true
			if c.controlPlaneStuck() {
				c.record(world.Delayed, u)
			}
		})
	}
}

func (c *Workload) controlPlaneStuck() bool {
	return c.now.Stuck || strings.HasSuffix(c.controlPlane.steps[0], ".99")
}

// start draws the failure at once, since a Cluster fails before any machine is touched.
func (c *Workload) start(u *upgrade) {
	u.started, u.failure = true, c.world.Strike(u.to, c.now.Name, c.now.FullName(), c.now.UID)
	c.record(world.Started, u)
	switch u.failure.Kind {
	case world.Fail, world.Vanish:
		c.now.ReconcileFailed = "error computing the desired state of the Cluster topology: there is no image for v" + u.to
	case world.Hang:
		c.now.Stuck = true
	}
	if c.now.ReconcileFailed != "" {
		c.record(world.Failed, u)
	}
	if u.failure.Kind != world.Alert && u.failure.For > 0 {
		c.later(u.failure.For, func() { c.now.ReconcileFailed, c.now.Stuck = "", false })
	}
}

func (c *Workload) finish(u *upgrade) {
	c.record(world.Finished, u)
	c.controlPlane = nil
	if u.failure.Kind != world.Alert {
		return
	}
	u.failure.Raise(c.world, func(name string, firing bool) {
		kind := world.AlertCleared
		if firing {
			kind = world.AlertRaised
		}
		c.log(world.Event{Kind: kind, Key: name})
		c.now.Unavailable = firing
		c.describe(c.world.Now())
	})
}

// behind returns the deployments of the topology that lack the target.
func (c *Workload) behind() []Deployment {
	return slices.DeleteFunc(slices.Clone(c.now.Workers), func(d Deployment) bool { return d.Unowned || d.Version == c.now.Target })
}

// reconcileWorkers upgrades one deployment at a time. Nobody asks for that, so the log has it as a person's.
func (c *Workload) reconcileWorkers() {
	for c.controlPlane == nil {
		if c.worker == nil {
			behind := c.behind()
			next := slices.IndexFunc(behind, func(d Deployment) bool { return !d.Deferred })
			if next < 0 {
				return
			}
			c.startWorker(behind[next])
		}
		if !c.worker.due {
			return
		}
		c.record(world.Finished, c.worker)
		for i, d := range c.now.Workers {
			if d.Name == c.worker.pool {
				c.now.Workers[i].Version = c.worker.to
			}
		}
		c.worker = nil
	}
}

func (c *Workload) startWorker(d Deployment) {
	u := c.book(world.Person, d.Name, d.Version)
	c.worker = u
	c.record(world.Started, u)
	switch pause := min(handover, d.Lag/4); {
	case strings.HasSuffix(u.to, ".98"):
		u.rolling = true
		c.later(d.Lag+1, func() { c.record(world.Delayed, u) })
	case pause == 0:
		u.due = true
	default:
		c.later(pause, func() { u.rolling = true })
		c.later(d.Lag-pause, func() { u.leaving = true })
		c.later(d.Lag, func() { u.due = true })
	}
}

// changed gives the Cluster a new resourceVersion.
func (c *Workload) changed() {
	c.revision++
	c.meta = c.metadata()
	c.meta.ResourceVersion = strconv.Itoa(c.revision)
	clear(c.rendered)
}
