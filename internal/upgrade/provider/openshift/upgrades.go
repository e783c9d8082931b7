package openshift

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"drover/internal/upgrade/plan"
)

// failedAfter is how long Failing must last. It comes and goes in healthy upgrades, and the operator itself waits this long for a degraded one.
const failedAfter = 40 * time.Minute

// The states of an upgrade.
const (
	stateRequested = "requested"
	stateStarted   = "started"
	stateWorkers   = "updating its workers"
	stateFailed    = "failed"
)

// upgrades returns the one that is under way and the one that is asked for, where there are any.
func (cv *clusterVersion) upgrades(pools []machineConfigPool, now time.Time) (listed []plan.Upgrade) {
	if _, installed := cv.running(); !installed {
		return nil
	}
	if u, ok := cv.underWay(pools); ok {
		listed = append(listed, cv.judged(u, now))
	}
	if u, ok := cv.requested(); ok {
		listed = append(listed, u)
	}
	return listed
}

// underWay returns the newest update until its control plane and each pool that is not paused have it.
func (cv *clusterVersion) underWay(pools []machineConfigPool) (plan.Upgrade, bool) {
	newest := cv.Status.History[0]
	u := plan.Upgrade{ID: newest.id(), Version: parse(newest.Version), Phase: plan.PhaseRunning}
	if !newest.completed() {
		u.State, u.NextRun, u.Detail = stateStarted, newest.StartedTime, cv.Status.Conditions.of("Progressing").words()
		return u, true
	}

	var lagging []string
	for _, pool := range pools {
		if pool.Spec.Paused || !cv.versionOf(pool).Less(u.Version) {
			continue
		}
		if began := pool.began(newest); len(lagging) == 0 || began.Before(u.NextRun) {
			u.NextRun = began
		}
		lagging = append(lagging, pool.progress())
	}
	u.State, u.Detail = stateWorkers, strings.Join(lagging, "; ")
	return u, len(lagging) > 0
}

// judged marks an upgrade as failed once the cluster has been failing for long enough of it.
func (cv *clusterVersion) judged(u plan.Upgrade, now time.Time) plan.Upgrade {
	failing := cv.Status.Conditions.of("Failing")
	since := failing.LastTransitionTime
	if since.Before(u.NextRun) {
		since = u.NextRun
	}
	if failing.isTrue() && !since.IsZero() && now.Sub(since) >= failedAfter {
		u.State, u.Phase, u.Detail = stateFailed, plan.PhaseFailed, "it has been failing since "+plan.When(since)+": "+failing.words()
	}
	return u
}

// requested returns what the spec asks for and the history does not show. After an upgrade, the spec still names the running release.
func (cv *clusterVersion) requested() (plan.Upgrade, bool) {
	asked := cv.Spec.DesiredUpdate.release
	if asked == (release{}) || len(cv.Status.History) > 0 && asked.names(cv.Status.History[0].release) {
		return plan.Upgrade{}, false
	}
	target := asked
	if offer, ok := cv.offered(asked.names); ok {
		target = offer
	}
	u := plan.Upgrade{ID: target.id(), Version: parse(target.Version), State: stateRequested, Phase: plan.PhaseBooked}
	u.Foreign = cv.Spec.DesiredUpdate.Force || asked.Image == ""

	// ReleaseAccepted stays as it was until the operator has looked at this request, so it counts only if it is about no other.
	accepted, invalid := cv.Status.Conditions.of("ReleaseAccepted"), cv.Status.Conditions.of("Invalid")
	switch {
	case invalid.isTrue():
		u.Refusal = cmp.Or(invalid.words(), "Invalid=True")
	case accepted.isFalse() && (accepted.mentions(asked) || !accepted.mentionsAny()):
		u.Refusal = cmp.Or(accepted.words(), "ReleaseAccepted=False")
	case accepted.isTrue() && accepted.mentions(asked), asked.names(cv.Status.Desired.release):
		u.State, u.Phase = stateStarted, plan.PhaseRunning
	}
	return u, true
}

// mentions reports whether the message is about a release. The operator writes it as version="..." image="...".
func (c condition) mentions(r release) bool {
	if r.Image != "" && strings.Contains(c.Message, "image=") {
		return strings.Contains(c.Message, "image="+strconv.Quote(r.Image))
	}
	return r.Version != "" && strings.Contains(c.Message, "version="+strconv.Quote(r.Version))
}

func (c condition) mentionsAny() bool {
	return strings.Contains(c.Message, `version="`) || strings.Contains(c.Message, `image="`)
}
