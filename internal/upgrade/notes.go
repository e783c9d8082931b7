package upgrade

import (
	"cmp"
	"context"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/upgrade/plan"
)

const (
	// spelledOut is how many clusters' failed reads are given one by one.
	spelledOut = 5
	// logOutage is how many failures in a row show that no owner can be told.
	logOutage = 5
)

func aboutMember(m *plan.Member, format string, args ...any) problem.Problem {
	return problem.New(problem.Pos{}, "cluster "+m.Name, format, args...)
}

func warnOfMember(m *plan.Member, format string, args ...any) problem.Problem {
	return problem.Warn(problem.Pos{}, "cluster "+m.Name, format, args...)
}

// noteFailedReads fails the run for what stayed unknown. An outage gives one
// problem, not one a cluster; each cluster's standing has its own cause.
func (r *rolloutPass) noteFailedReads() {
	org := r.org.org
	var shared, own problem.List
	for _, m := range r.rollout.Members {
		if m.Gates.Failed() {
			shared = append(shared, org.Problem("list version gates: %s", m.Gates.Failure))
		}
		if m.Roles.Failed() {
			shared = append(shared, org.Problem("%s", m.Roles.Failure))
		}
		if m.Reporting.Failed() {
			shared = append(shared, org.Problem("%s; no cluster gives evidence of soak in this pass", m.Reporting.Failure))
		}
		failure := cmp.Or(m.Pools.Failure, m.Upgrades.Failure, m.Agreed.Failure, m.Channels.Failure, m.Findings.Failure, m.Preflight.Failure)
		if failure == "" && m.Version.IsZero() && m.Broken == "" {
			failure = m.Traits.Authority + " gives no semantic version for " + cmp.Or(r.rollout.ID.Addon, "it")
		}
		if failure != "" && m.Skip(r.org.result.At) == nil {
			own = append(own, aboutMember(m, "%s", strings.TrimPrefix(failure, "cluster "+m.Name+": ")))
		}
	}
	r.note(shared.Sorted()...)
	r.noteFirst(own, "%d more clusters could not be read in full")
	r.noteFirst(r.unanswered, "%d more checks have no answer")
}

// noteFirst spells out a few problems, and counts the rest.
func (r *rolloutPass) noteFirst(problems problem.List, rest string) {
	problems = problems.Sorted()
	if len(problems) > spelledOut {
		problems = append(problems[:spelledOut], r.org.org.Problem(rest, len(problems)-spelledOut))
	}
	r.note(problems...)
}

// noteRefusals fails the run for what a cluster itself refuses or cannot take, and warns of a request of someone else's that it refuses.
func (r *rolloutPass) noteRefusals() {
	for _, step := range r.result.Steps {
		if step.Cause == plan.HoldRefused {
			r.note(aboutMember(step.Member, "the upgrade to %s is withdrawn, since %s", step.Version, step.Why))
		}
	}
	for _, s := range r.result.Standings {
		for _, h := range s.Holds {
			switch {
			case h.Reason == plan.HoldBusy && !h.Own && h.Upgrade.Refusal != "":
				r.note(warnOfMember(s.Member, "someone else's %s; it starts by itself, at any hour, once the cause is gone", h.Message()))
			case h.Reason == plan.HoldIdentity, h.Reason == plan.HoldUnsupported && s.Member.Findings.Read():
				r.note(aboutMember(s.Member, "%s", h.Message()))
				r.result.Invalid++
			}
		}
	}
}

// noteRoles fails the run for a failed job, and warns of bookings made without one.
func (r *rolloutPass) noteRoles() {
	now := r.pass.now()
	for _, m := range r.rollout.Members {
		if job := m.FailedRoleJob(now); job != nil {
			r.note(aboutMember(m, "the role upgrade for %s failed: %s", job.Version, job.Reason))
		}
	}
	for _, step := range r.result.Steps {
		if step.WithoutRoles && (step.Outcome == Planned || step.Outcome == Done) {
			r.note(warnOfMember(step.Member, "%s is booked without upgrading its AWS roles, since no job cluster is configured (--job-controller-cluster)", step.Version))
		}
	}
}

// noteBrakes reports rules that disagree and patterns that cannot be run, and warns of upgrades that go against a brake.
func (r *rolloutPass) noteBrakes() {
	told := map[string]bool{"": true}
	mistake := func(cause string, p func() problem.Problem) {
		if !told[cause] {
			told[cause] = true
			r.note(p())
			r.result.Invalid++
		}
	}
	for _, m := range r.rollout.Members {
		mistake(m.Terms.Conflict, func() problem.Problem { return aboutMember(m, "%s", m.Terms.Conflict) })
	}
	for _, s := range r.result.Standings {
		for _, h := range s.Holds {
			if h.NeverFits() && !told[h.Message()] {
				told[h.Message()] = true
				r.note(warnOfMember(s.Member, "%s, so it is never upgraded", h.Message()))
			}
			if h.PatternFailed() {
				mistake(h.Pattern, func() problem.Problem {
					return r.org.org.Problem("the blocked version %s could not be run on %s, so it blocks: %s; write a simpler pattern", h.Pattern, h.Version, h.Detail)
				})
			}
		}
	}
	for _, v := range r.result.Violations {
		r.note(warnOfMember(v.Member, "%s", v.Message()))
	}
}

// tellOwners tells the owner of each cluster that a mistake stops.
func (r *rolloutPass) tellOwners(ctx context.Context) {
	settings := r.draft.Problems.Settings.Summary()
	inARow := 0
	for _, m := range r.rollout.Members {
		if settings == "" && m.Invalid == "" {
			continue
		}
		err := r.pass.reconciler.Cache.tell(m.ID, settings+"\n"+m.Invalid, r.org.result.At, func() error { return r.draft.Tell(ctx, m, settings) })
		if err == nil {
			inARow = 0
			continue
		}
		r.note(r.org.org.Problem("write the service log of %s: %v", m.Name, err))
		inARow++
		if inARow == logOutage {
			return
		}
	}
}
