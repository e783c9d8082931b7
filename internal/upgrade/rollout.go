package upgrade

import (
	"cmp"
	"context"
	"slices"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// rolloutPass is one pass over one rollout.
type rolloutPass struct {
	pass    *Pass
	org     *orgPass
	draft   *provider.Draft
	rollout *plan.Rollout
	result  *RolloutResult
	// ledger is nil where it could not be read.
	ledger *ledger
	// batch is set while turns are taken whose intents were stored together.
	batch *batch
	// cache has what earlier passes have read, and stored is its document where it came from the state.
	cache  *Cache
	stored *storedFacts
	// idleConfirmed is set once the members that were presumed idle have been read.
	idleConfirmed bool
	// sleepers are the standings of the clusters that take no part.
	sleepers []plan.Standing
	// unanswered are the checks whose sources could not be read.
	unanswered problem.List
	// unstored is set while the ledger lacks answers of checks.
	unstored bool
	// broken is what keeps the rollout from any write, and soakErr what keeps it from all but withdrawals.
	broken, soakErr error
}

func (o *orgPass) newRollout(ctx context.Context, d *provider.Draft) *rolloutPass {
	rollout := &plan.Rollout{ID: d.ID, Settings: d.Settings}
	rollout.ID.StoredEnv = o.home.Env
	r := &rolloutPass{pass: o.pass, org: o, draft: d, rollout: rollout, result: &RolloutResult{Rollout: rollout}}
	r.ledger, r.broken = loadLedger(ctx, o.pass.store, rollout.ID)
	if r.broken == nil {
		rollout.Failures, r.broken = o.home.failures(ctx, o.pass.store, rollout.ID, r.ledger.Failures)
	}
	return r
}

func (r *rolloutPass) passive() bool { return !slices.Contains(r.org.result.Kinds, r.rollout.ID.Kind) }

func (r *rolloutPass) note(problems ...problem.Problem) {
	r.result.Problems = append(r.result.Problems, problems...)
}

// admit takes in what a provider has found, and gives the members their memory.
func (r *rolloutPass) admit(p provider.Provider, found provider.Inventory) {
	r.draft.Problems.Add(found.Problems)
	r.rollout.Members = append(r.rollout.Members, found.Members...)
	r.sleepers = append(r.sleepers, found.Sleepers...)
	for _, s := range found.Sleepers {
		r.rollout.Sleepers = append(r.rollout.Sleepers, s.Member)
		if r.ledger != nil {
			s.Member.Memory.Proof = r.ledger.keepProof(s.Member.ID)
		}
	}
	for _, m := range found.Members {
		if !m.Unread {
			r.org.providers[m] = p
		}
		if r.ledger != nil {
			m.Memory = r.ledger.Members[m.ID].Memory
		}
		if r.passive() {
			m.Memory = m.Memory.Unexpired(r.org.result.At)
		}
	}
}

// meetNeighbours gives the rollout its neighbours as they stand, and its members their terms.
func (r *rolloutPass) meetNeighbours() {
	r.rollout.Neighbours = nil
	for _, other := range r.org.rollouts {
		if !r.rollout.ID.SharesMutexes(other.rollout.ID) || len(other.rollout.Members)+len(other.rollout.Failures) == 0 && other.broken == nil {
			continue
		}
		n := plan.Neighbour{ID: other.rollout.ID, Members: other.rollout.Members, Failures: plan.FactOf(other.rollout.Failures, other.broken)}
		for _, step := range other.result.Steps {
			if step.Outcome == Planned && step.Occupies() {
				n.Planned = append(n.Planned, step.Member)
			}
		}
		r.rollout.Neighbours = append(r.rollout.Neighbours, n)
	}
	r.rollout.Bind(r.org.result.Book, r.org.result.Subject())
}

// observe completes the snapshot and, in an apply, stores what it has learned.
// Soak that cannot be read or stored stops bookings, but no withdrawal.
func (r *rolloutPass) observe(ctx context.Context) {
	if len(r.rollout.Members) > 0 {
		r.findPublishers(ctx)
	}
	problems := r.draft.Problems
	r.result.Problems = slices.Concat(problems.Settings, problems.Policies, problems.Unread, problems.Other)
	r.result.Invalid = len(problems.Settings.Errors()) + len(problems.Policies.Errors())
	// A rollout that cannot be planned still withdraws what runs into a brake.
	r.rollout.OnlyBrakes = r.pass.onlyBrakes || problems.Stop()
	if r.broken != nil {
		return
	}

	r.rollout.Watch = r.org.result.Book.WatchOf(r.org.result.Subject(), r.draft.Publishes)
	r.meetNeighbours()
	r.readGraphs(ctx)
	r.readFacts(ctx)
	r.broken = ctx.Err()
	if r.broken != nil {
		return
	}

	now := r.pass.now()
	events := r.rollout.Review(now)
	for _, e := range events {
		r.tell(e, now)
	}
	r.ledger.Failures = r.rollout.Failures
	if !r.rollout.OnlyBrakes {
		r.broken = r.followChecks(ctx)
	}
	if r.broken != nil {
		return
	}
	if !problems.Stop() {
		r.soakErr = r.advanceSoak(ctx, now)
		r.rollout.OnlyBrakes = r.rollout.OnlyBrakes || r.soakErr != nil
	}
	r.rollout.TimeUpgrades(events, now)
	if !r.rollout.OnlyBrakes {
		for _, e := range r.rollout.RequestApprovals(now) {
			r.tell(e, now)
		}
	}
	if r.pass.apply {
		r.broken = r.ledger.save(ctx, r.rollout.Members, now)
	}
}

// act plans or applies, and completes the result.
func (r *rolloutPass) act(ctx context.Context) {
	if r.broken == nil {
		if len(r.org.rollouts) > 1 {
			r.meetNeighbours()
		}
		if r.pass.apply {
			if err := r.apply(ctx); err != nil {
				r.note(r.org.org.Problem("no further writes in this pass: %v", err))
			}
			r.followPending(ctx)
			r.flush(ctx)
		}
		r.conclude(ctx)
	}

	err := cmp.Or(r.broken, r.soakErr)
	if err != nil {
		r.note(r.org.org.Problem("%v", err))
	}
	switch problems := r.draft.Problems; {
	case problems.Unread.Failed():
		r.stop(plan.Unknown, plan.HoldUnreadable, problems.Unread.Summary())
	case problems.Settings.Failed():
		r.stop(plan.Invalid, plan.HoldInvalidSettings, problems.Settings.Summary())
	case err != nil:
		r.stop(plan.Unknown, plan.HoldUnreadable, err.Error())
	}
	if r.pass.apply && !r.pass.onlyBrakes && r.draft.Tell != nil {
		r.tellOwners(ctx)
	}
	r.result.Standings = append(r.result.Standings, r.sleepers...)
	slices.SortStableFunc(r.result.Standings, func(a, b plan.Standing) int { return cmp.Compare(a.Member.Name, b.Member.Name) })
}

func (r *rolloutPass) stop(status plan.Status, reason plan.Reason, detail string) {
	r.result.Stopped, r.result.Standings = true, nil
	for _, m := range r.rollout.Members {
		r.result.Standings = append(r.result.Standings, plan.NewStanding(m, status, plan.Hold{Reason: reason, Detail: detail}))
	}
}

// conclude explains where the pass has left the rollout.
func (r *rolloutPass) conclude(ctx context.Context) {
	decision := r.decide(ctx, plan.Explain)
	r.result.Standings, r.result.Violations = decision.Standings, decision.Violations
	if !r.pass.apply {
		for _, a := range decision.Actions {
			r.result.Steps = append(r.result.Steps, Step{Action: a, Outcome: Planned})
		}
	}
	if r.foresees() && !r.rollout.OnlyBrakes {
		r.readAhead(ctx)
	}
	r.noteFailedReads()
	r.noteRoles()
	r.noteRefusals()
	r.noteBrakes()
	if !r.rollout.OnlyBrakes {
		r.cache.keep(r.rollout, r.org.result.At)
		r.storeFacts(ctx)
	}
}

// decide plans, reads what the planner turns out to need, and plans again.
func (r *rolloutPass) decide(ctx context.Context, planner func(*plan.Rollout, time.Time) plan.Decision) plan.Decision {
	for {
		decision := planner(r.rollout, r.pass.now())
		if len(decision.Needs) == 0 {
			r.noteUnstored(r.storeAnswers(ctx))
			return decision
		}
		r.org.read(ctx, r.answerChecks(ctx, decision.Needs))
		r.notePreflights(ctx, decision.Needs)
	}
}
