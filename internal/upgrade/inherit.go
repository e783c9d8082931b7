package upgrade

import (
	"cmp"
	"context"
	"slices"

	"drover/internal/policy/desired"
	"drover/internal/runtime/state"
	"drover/internal/upgrade/plan"
)

// findPublishers gives the rollout the histories that it inherits, whether or
// not their organizations are in this pass's scope.
func (r *rolloutPass) findPublishers(ctx context.Context) {
	problems := &r.draft.Problems
	for _, from := range r.draft.Inherits {
		where, _, err := r.pass.findHome(ctx, from.Org, false)
		if err != nil {
			problems.Unread = append(problems.Unread, r.org.org.Problem("inherit from %s: %v", from.Org.Name, err))
			continue
		}
		var all []plan.Publisher
		for _, kind := range from.Kinds {
			publisher, failure := r.readPublisher(ctx, from.Org, kind, where)
			if failure != "" {
				problems.Other = append(problems.Other, r.org.org.Problem("inherit from %s: %s", from.Org.Name, failure))
			}
			all = append(all, publisher)
		}
		used := slices.DeleteFunc(slices.Clone(all), func(p plan.Publisher) bool { return p.History.Read() && p.History.Value.CheckIn.IsZero() })
		if len(used) == 0 {
			used = all[:1]
		}
		r.rollout.Publishers = append(r.rollout.Publishers, used...)
	}
}

func (r *rolloutPass) readPublisher(ctx context.Context, org *desired.Org, kind plan.Kind, where home) (publisher plan.Publisher, failure string) {
	id := r.rollout.ID
	id.Kind, id.Env, id.StoredEnv, id.OrgID = kind, org.Env.Name, where.Env, org.ID
	published := r.pass.atStart(ctx, id)
	publisher = plan.Publisher{ID: id, Name: org.Name, Aliases: where.Names, History: published.history, Evidence: published.evidence.Value}
	if r.org.isPresent() {
		publisher.History.Value, publisher.Evidence = rewind(publisher.History.Value, publisher.Evidence, r.pass.now())
	}
	// Halts are read as late as can be: the sooner one is known, the better.
	publisher.Failures = storedFailures(ctx, r.pass.store, id, where)
	return publisher, cmp.Or(publisher.History.Failure, published.evidence.Failure, publisher.Failures.Failure)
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
