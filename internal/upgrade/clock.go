package upgrade

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"drover/internal/lib/term"
	"drover/internal/upgrade/plan"
)

const (
	// maxSkew is how far this machine's clock may be from the provider's. Soak, slots and the ends of freezes all go by it.
	maxSkew = 10 * time.Minute
	// A check-in further ahead than this was not written by a clock that is merely a little fast.
	maxCheckInAhead = day
	// longGap is a time between two passes that is worth a warning.
	longGap = 3 * day
	day     = 24 * time.Hour
)

// checkClock fails an apply on a clock that disagrees with most servers'. A plan goes on, with a warning.
func (o *orgPass) checkClock(skews []time.Duration) error {
	if len(skews) == 0 {
		return nil
	}
	slices.SortFunc(skews, func(a, b time.Duration) int { return cmp.Compare(a.Abs(), b.Abs()) })
	skew := skews[(len(skews)-1)/2]
	if skew.Abs() <= maxSkew {
		return nil
	}
	o.result.WrongClock = true
	direction, whose := "ahead of", "OCM's"
	if skew < 0 {
		direction = "behind"
	}
	if o.org.IsFleet {
		whose = "that of its clusters"
	}
	wrong := fmt.Sprintf("this machine's clock is %s %s %s", term.Span(skew.Abs()), direction, whose)
	if o.pass.apply {
		return fmt.Errorf("%s, so nothing is written; set the clock", wrong)
	}
	o.note(o.org.Warning("%s, so apply would write nothing; set the clock", wrong))
	return nil
}

// ClockChecked reports whether the pass reached a provider, and none that it reached disagrees with this machine's clock.
func (r *Result) ClockChecked() bool {
	return slices.ContainsFunc(r.Orgs, func(o *OrgResult) bool { return len(o.Rollouts) > 0 }) && !r.WrongClock()
}

// WrongClock reports whether any provider disagrees with this machine's clock.
func (r *Result) WrongClock() bool {
	return slices.ContainsFunc(r.Orgs, func(o *OrgResult) bool { return o.WrongClock })
}

// checkGap looks at the time since the last pass. It warns of a long one, and takes back a check-in that a wrong clock left in the future.
func (r *rolloutPass) checkGap(history plan.History, evidence plan.Evidence, now time.Time) (plan.History, plan.Evidence) {
	if history.CheckIn.IsZero() || !r.org.isPresent() {
		return history, evidence
	}
	switch gap := now.Sub(history.CheckIn.Time); {
	case gap > longGap && len(r.rollout.Members) > 0:
		r.note(r.org.org.Warning("the last pass was %s ago, and all of that counts as soak; the rule soak.maxGap counts only watched time", term.Span(gap)))
	case gap < -maxCheckInAhead:
		r.note(r.org.org.Warning("its soak history was last written at %s, by a wrong clock; the time up to then is taken back, and soak counts from now", plan.When(history.CheckIn.Time)))
	}
	return rewind(history, evidence, now)
}

// isPresent is false in a plan for another time, or on a wrong clock. Those can tell nothing about a stored time.
func (o *orgPass) isPresent() bool {
	return !o.result.WrongClock && !o.pass.reconciler.Pretends
}

// rewind takes back what a check-in in the future has credited.
func rewind(history plan.History, evidence plan.Evidence, now time.Time) (plan.History, plan.Evidence) {
	if history.CheckIn.Sub(now) > maxCheckInAhead {
		history = history.Rewind(now)
	}
	if evidence.Checked.Sub(now) > maxCheckInAhead {
		evidence = evidence.Rewind(now)
	}
	return history, evidence
}
