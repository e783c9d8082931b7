package plan

import (
	"slices"
	"time"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

const (
	// retryAfter is how long a webhook's run stands once it is over, so that a failure does not start a job in every pass.
	retryAfter = time.Hour
	// runsKept outlasts a monthly schedule, so that status still says why the last slot went by.
	runsKept = 40 * day
)

// BeforeQuestions returns what to ask for the planner's needs of NeedChecks. It begins runs in the members' memory,
// which must be stored before a webhook is called.
func (r *Rollout) BeforeQuestions(needs []Need, now time.Time) (questions []Question) {
	for _, n := range needs {
		m := n.Member
		m.Checked = append(slices.Clip(m.Checked), n.Version)
		for _, c := range m.Terms.ChecksOf(brake.Before) {
			i := runOf(m.Memory.Checks, c, n.Version)
			if i < 0 || m.Memory.Checks[i].outdated(c, now) && len(m.bookings()) == 0 {
				m.Memory.Checks = withRun(m.Memory.Checks, r.newRun(m, c, n.Version, now))
			}
			if run := m.Memory.Checks[runOf(m.Memory.Checks, c, n.Version)]; c.Webhook == nil || run.Result != Fail {
				questions = append(questions, run.question(m, c))
			}
		}
		if !n.Slot.IsZero() {
			m.Memory.Slot = n.Slot
		}
	}
	return questions
}

// PendingQuestions returns the webhooks before an upgrade that are still at work although no booking has asked about them in this pass.
// Their answers permit nothing.
func (r *Rollout) PendingQuestions() (questions []Question) {
	for _, m := range r.Members {
		for _, run := range m.Memory.Checks {
			i := slices.IndexFunc(m.Terms.Checks, func(c *brake.Check) bool { return c.Key == run.Key && c.Webhook != nil })
			if i >= 0 && run.Result == Pending && !m.wasChecked(run.Version) {
				questions = append(questions, run.question(m, m.Terms.Checks[i]))
			}
		}
	}
	return questions
}

// outdated reports a webhook's run whose verdict says nothing about the present.
func (run CheckRun) outdated(c *brake.Check, now time.Time) bool {
	if c.Webhook == nil {
		return false
	}
	end := later(run.Began, run.Waited).Add(c.Webhook.Timeout)
	switch run.Result {
	case Fail:
		end = run.Since
	case Pass:
		end = later(end, run.Since)
	}
	return now.Sub(end) >= retryAfter
}

func (m *Member) takeBefore(q Question, a Answer, now time.Time) []Event {
	was := m.Memory.Checks[runOf(m.Memory.Checks, q.Check, q.Version)]
	run := was.answered(q.Check, a, now)
	m.Memory.Checks = withRun(m.Memory.Checks, run)
	if run.Result == Fail && was.Result != Fail {
		return []Event{run.event(EventCheckFailed, m)}
	}
	return nil
}

// settleChecks forgets the runs for versions that the member has reached, and old ones.
func (m *Member) settleChecks(now time.Time) []CheckRun {
	return without(m.Memory.Checks, func(run CheckRun) bool {
		return !m.Running().Less(run.Version) || now.Sub(run.Began) > runsKept && now.Sub(run.Since) > runsKept
	})
}

func (m *Member) wasChecked(v version.Version) bool { return slices.ContainsFunc(m.Checked, v.Equal) }

// checked reports whether this pass has asked the checks before a booking. It asks for that.
func (p *pass) checked(m *Member, v version.Version, slot time.Time) bool {
	if m.wasChecked(v) || len(m.Terms.ChecksOf(brake.Before)) == 0 {
		return true
	}
	p.Needs = append(p.Needs, Need{Member: m, Topic: NeedChecks, Version: v, Slot: slot})
	return false
}

// checkHolds returns the checks before an upgrade whose latest run, of whichever pass, has not passed.
func (m *Member) checkHolds(v version.Version) (why holds) {
	for _, c := range m.Terms.ChecksOf(brake.Before) {
		if i := runOf(m.Memory.Checks, c, v); i >= 0 && m.Memory.Checks[i].Result != Pass {
			run := m.Memory.Checks[i]
			why.add(Hold{Reason: HoldCheck, Version: v, Check: &run, Since: run.Since, Source: c.Source})
		}
	}
	return why
}

// heldByChecks reports whether a check has not passed in this pass, and whether all such may yet.
func (m *Member) heldByChecks(v version.Version) (held, waiting bool) {
	if !m.wasChecked(v) {
		return false, false
	}
	why := m.checkHolds(v)
	decided := func(h Hold) bool { return h.Check.Result == Fail || h.Check.Result == Unanswered }
	return len(why) > 0, len(why) > 0 && !slices.ContainsFunc(why, decided)
}
