package upgrade

import (
	"context"
	"errors"
	"slices"

	"drover/internal/policy/brake"
	"drover/internal/upgrade/check"
	"drover/internal/upgrade/plan"
)

// followChecks asks about the upgrades that have ended.
func (r *rolloutPass) followChecks(ctx context.Context) error {
	if err := r.ask(ctx, r.rollout.AfterQuestions(r.pass.now())); err != nil {
		return err
	}
	return r.storeAnswers(ctx)
}

// followPending goes on asking the webhooks whose slot has gone by.
func (r *rolloutPass) followPending(ctx context.Context) {
	if !r.rollout.OnlyBrakes {
		r.noteUnstored(r.ask(ctx, r.rollout.PendingQuestions()))
		r.noteUnstored(r.storeAnswers(ctx))
	}
}

// answerChecks asks the checks that bookings wait for, and returns the other needs.
func (r *rolloutPass) answerChecks(ctx context.Context, needs []plan.Need) (others []plan.Need) {
	isCheck := func(n plan.Need) bool { return n.Topic == plan.NeedChecks }
	others = slices.DeleteFunc(slices.Clone(needs), isCheck)
	if len(others) > 0 {
		// What these turn up may spare a check.
		return others
	}
	r.noteUnstored(r.ask(ctx, r.rollout.BeforeQuestions(needs, r.pass.now())))
	return nil
}

// ask puts questions to their checks. A webhook is called only in an apply, and only once the id of its run is stored.
func (r *rolloutPass) ask(ctx context.Context, questions []plan.Question) (err error) {
	if len(questions) == 0 {
		return nil
	}
	hasWebhook := slices.ContainsFunc(questions, func(q plan.Question) bool { return q.Check.Webhook != nil })
	if r.pass.apply && hasWebhook {
		err = r.record(ctx)
	}
	answers := make([]plan.Answer, len(questions))
	if err == nil {
		org := r.org.org
		where := check.Place{Org: org.Name, OrgID: org.ID, Addon: r.rollout.ID.Addon}
		answers = r.pass.checks.Ask(ctx, where, questions, r.pass.apply)
	}
	for i, q := range questions {
		switch {
		case err != nil && q.Check.When == brake.Before:
			// An earlier pass's answer must not permit a booking.
			answers[i] = plan.Answer{Result: plan.Unanswered, Message: err.Error()}
		case answers[i].Result == plan.Unanswered && errors.Is(ctx.Err(), context.Canceled):
			// A shutdown says nothing of the source, and no write follows it.
			answers[i] = plan.Answer{}
		}
		if a := answers[i]; a.Result == plan.Unanswered {
			r.unanswered = append(r.unanswered, aboutMember(q.Member, "check %s has no answer, so it holds: %s", q.Check.Name, a.Message))
		}
	}

	now := r.pass.now()
	for _, e := range r.rollout.TakeAnswers(questions, answers, now) {
		r.tell(e, now)
	}
	r.ledger.Failures = r.rollout.Failures
	r.unstored = r.pass.apply && err == nil
	return err
}

// storeAnswers is a step of its own, since a queue of clusters that all fail a check is asked one by one.
func (r *rolloutPass) storeAnswers(ctx context.Context) error {
	if !r.unstored {
		return nil
	}
	r.unstored = false
	return r.record(ctx)
}

func (r *rolloutPass) noteUnstored(err error) {
	if err != nil {
		r.note(r.org.org.Problem("%v", err))
	}
}
