package upgrade

import (
	"cmp"
	"context"

	"drover/internal/runtime/state"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// findPublishers gives the rollout the histories that it inherits, whether or
// not their organizations are in this pass's scope.
func (r *rolloutPass) findPublishers(ctx context.Context) {
	problems := &r.draft.Problems
	for _, from := range r.draft.Inherits {
		publisher, err := r.readPublisher(ctx, from)
		if err != nil {
			problems.Unread = append(problems.Unread, r.org.org.Problem("inherit from %s: %v", from.Org.Name, err))
			continue
		}
		unreadEvidence := r.pass.atStart(ctx, publisher.ID).evidence.Failure
		if failure := cmp.Or(publisher.History.Failure, unreadEvidence, publisher.Failures.Failure); failure != "" {
			problems.Other = append(problems.Other, r.org.org.Problem("inherit from %s: %s", from.Org.Name, failure))
		}
		r.rollout.Publishers = append(r.rollout.Publishers, publisher)
	}
}

func (r *rolloutPass) readPublisher(ctx context.Context, from provider.Publisher) (plan.Publisher, error) {
	where, _, err := r.pass.findHome(ctx, from.Org, false)
	if err != nil {
		return plan.Publisher{}, err
	}
	id := r.rollout.ID
	id.Kind, id.Env, id.StoredEnv, id.OrgID = from.Kind, from.Org.Env.Name, where.Env, from.Org.ID
	published := r.pass.atStart(ctx, id)
	publisher := plan.Publisher{ID: id, Name: from.Org.Name, Aliases: where.Names, History: published.history, Evidence: published.evidence.Value}
	if r.org.isPresent() {
		publisher.History.Value, publisher.Evidence = rewind(publisher.History.Value, publisher.Evidence, r.pass.now())
	}
	// Halts are read as late as can be: the sooner one is known, the better.
	publisher.Failures = storedFailures(ctx, r.pass.store, id, where)
	return publisher, nil
}

// publication is the soak that a rollout hands on.
type publication struct {
	history  plan.Fact[plan.History]
	evidence plan.Fact[plan.Evidence]
}

// atStart returns a rollout's soak as it was stored when the pass began. Its owner
// asks too before it writes, so that the order of organizations changes nothing.
func (p *Pass) atStart(ctx context.Context, id plan.ID) publication {
	return p.published.Value(id.Key(), func() publication {
		// Other organizations get this answer too, so it must outlive the one that asked first.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeWithin)
		defer cancel()
		var history plan.History
		_, err := state.Load(ctx, p.store, id.Key(), &history)
		evidence, _, evidenceErr := loadEvidence(ctx, p.store, id)
		return publication{plan.FactOf(history, err), plan.FactOf(evidence, evidenceErr)}
	})
}
