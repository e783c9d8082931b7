package openshift

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
)

// handOver is how long after the control plane's end a pool that begins to lag still counts as part of that upgrade.
// Later, it is a new node or a changed MachineConfig.
const handOver = 30 * time.Minute

func (p machineConfigPool) lags() bool {
	s := p.Status
	return s.UpdatedMachineCount < s.MachineCount || s.MachineCount > 0 && s.Conditions.of("Updated").isFalse()
}

func (p machineConfigPool) degraded() bool {
	return p.Status.DegradedMachineCount > 0 || p.Status.Conditions.of("Degraded").isTrue()
}

// began returns when a pool set out for an update: with the control plane, or when a pause of it ended.
func (p machineConfigPool) began(u update) time.Time {
	if updating := p.Status.Conditions.of("Updating"); updating.isTrue() && updating.LastTransitionTime.After(u.CompletionTime.Add(handOver)) {
		return updating.LastTransitionTime
	}
	return u.StartedTime
}

func (p machineConfigPool) progress() string {
	s := p.Status
	text := fmt.Sprintf("pool %s has updated %d of %d machines", p.Metadata.Name, s.UpdatedMachineCount, s.MachineCount)
	if p.degraded() {
		text += ", and is degraded"
	}
	return text
}

func (cv *clusterVersion) poolVersions(pools []machineConfigPool) []plan.Pool {
	all := make([]plan.Pool, len(pools))
	for i, pool := range pools {
		all[i] = plan.Pool{ID: pool.Metadata.Name, Version: cv.versionOf(pool), Paused: pool.Spec.Paused}
	}
	slices.SortFunc(all, func(a, b plan.Pool) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// versionOf returns the release that all of a pool's machines have. A pool does not say which that is,
// so it is the one that the cluster ran when the pool was last up to date. Where that is not known, it is the oldest.
func (cv *clusterVersion) versionOf(pool machineConfigPool) (v version.Version) {
	var since, left time.Time
	if updated := pool.Status.Conditions.of("Updated"); updated.isFalse() {
		since = updated.LastTransitionTime
	}
	for i, u := range cv.Status.History {
		if u.completed() {
			v = parse(u.Version)
			untilNext := i > 0 && !since.Before(left)
			if !pool.lags() || untilNext || since.After(u.CompletionTime.Add(handOver)) {
				return v
			}
		}
		left = u.StartedTime
	}
	return v
}
