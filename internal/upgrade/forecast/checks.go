package forecast

import (
	"slices"
	"time"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
	"drover/internal/upgrade/plan"
)

// assumeConsent takes every approval as given, and every check before an upgrade as passed.
func (c *cluster) assumeConsent() {
	c.Terms.Approvals, c.Terms.Checks, c.Checked = brake.Approvals{}, c.Terms.ChecksOf(brake.After), nil
}

// passWebhooks gives the answers that an apply would get now, and that the plan could not ask for.
func (r *run) passWebhooks(now time.Time) {
	questions := slices.DeleteFunc(r.AfterQuestions(now), func(q plan.Question) bool { return q.Check.Webhook == nil })
	if len(questions) > 0 {
		r.TakeAnswers(questions, slices.Repeat([]plan.Answer{{Result: plan.Pass}}, len(questions)), now)
	}
}

// proven is the version that has passed the cluster's checks.
func (c *cluster) proven() version.Version {
	if proof := c.Memory.Proof; proof != nil {
		return proof.Proven
	}
	return c.Arrived()
}

// beginChecks keeps a cluster that has come from a proven version busy for as long as its checks must pass.
func (r *run) beginChecks(c *cluster, proven version.Version, now time.Time) {
	if !proven.Less(c.Arrived()) {
		return
	}
	end := now
	for _, check := range c.Terms.Checks {
		end = later(end, now.Add(check.For))
	}
	c.Memory.Proof = nil
	if end.After(now) {
		c.Memory.Proof = &plan.Proof{Proven: proven, Version: c.Arrived()}
		r.occupy(flight{cluster: c, lands: end, proves: true}, plan.Upgrade{Phase: plan.PhaseDone})
	}
}

// adoptChecks takes the checks that are under way at the start to pass. Those that have failed stay so.
func (r *run) adoptChecks(c *cluster, now time.Time) {
	proof := c.Memory.Proof
	switch {
	case proof == nil || c.FailedChecks() || c.flights > 0 && proof.Proven.Less(c.Arrived()):
		return
	case len(proof.Runs) == 0:
		c.Memory.Proof = nil
		return
	}
	end := now
	for _, check := range c.Terms.Checks {
		i := slices.IndexFunc(proof.Runs, func(run plan.CheckRun) bool { return run.Key == check.Key && run.Result == plan.Pass })
		if i < 0 {
			end = later(end, now.Add(r.world.Interval+check.For))
		} else if !proof.Runs[i].Done {
			end = later(end, proof.Runs[i].Since.Add(check.For))
		}
	}
	r.occupy(flight{cluster: c, lands: end, proves: true}, plan.Upgrade{Phase: plan.PhaseDone})
}

// describeConsent returns what is assumed of approvals and checks, where rules ask for any.
func (w *world) describeConsent() (assumed []string) {
	approvals, checks, preflight := false, false, false
	for _, r := range w.runs {
		for _, c := range r.clusters {
			approvals = approvals || c.first.Terms.Approvals != brake.Approvals{}
			checks = checks || len(c.first.Terms.Checks) > 0
			preflight = preflight || c.first.HasPreflight()
		}
	}
	if approvals {
		assumed = append(assumed, "Every approval is given at once.")
	}
	if checks {
		assumed = append(assumed, "Every check that has not failed after an upgrade passes as soon as it is asked.")
	}
	if preflight {
		assumed = append(assumed, "Pre-flight checks pass, unless they held a cluster at its last slot or hold it now: what they find there stays.")
	}
	return assumed
}
