package upgrade

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

const (
	// sendWithin keeps a stalled process from sending a booking whose intent others have given up on.
	sendWithin = 3 * time.Minute
	// maxTurns bounds how often one pass plans a member anew.
	maxTurns = 4
	// storeWithin bounds a use of the store that goes on during a shutdown.
	storeWithin = 10 * time.Second
)

var errSlipped = errors.New("its slot came too near before the booking could be sent")

// apply carries out the plan. What it learns goes into the members' memory, and
// it plans again until nothing is left, so a repeated refusal frees its mutex at once.
// An error means that the lock or the store is lost.
func (r *rolloutPass) apply(ctx context.Context) error {
	turns := map[*plan.Member]int{}
	for {
		again, err := r.round(ctx, turns)
		err = cmp.Or(err, r.endBatch(ctx))
		if err != nil || !again {
			return err
		}
	}
}

// round carries out one plan, and reports whether another is called for.
func (r *rolloutPass) round(ctx context.Context, turns map[*plan.Member]int) (acted bool, err error) {
	actions := r.decide(ctx, plan.Decide).Actions
	if slices.ContainsFunc(actions, func(a plan.Action) bool { return a.Kind != plan.CancelUpgrade }) {
		if read, err := r.confirmIdle(ctx); read || err != nil {
			return read, err
		}
	}
	justify := plan.Justifier(r.rollout, r.pass.now())
	for i := range actions {
		actions[i].Why = justify(actions[i])
	}
	coming := slices.DeleteFunc(byMember(actions), func(own []plan.Action) bool { return turns[own[0].Member] >= maxTurns })
	for i, own := range coming {
		m := own[0].Member
		if turns[m] >= maxTurns {
			// It has had a turn earlier in this plan.
			return true, nil
		}
		// After slow writes a new plan has new times, and an order counts from the moment it is given.
		if acted && r.slipped(own[len(own)-1]) || r.ordersChanged(ctx) {
			return true, nil
		}
		if err := r.enterBatch(ctx, coming[i:]); err != nil {
			return false, err
		}
		turns[m]++
		again, err := r.turn(ctx, own, turns[m] == maxTurns)
		if err != nil {
			return false, err
		}
		acted = true
		if !again {
			turns[m] = maxTurns
		}
	}
	return acted, nil
}

// byMember cuts a plan into the runs of actions that are for one member.
func byMember(actions []plan.Action) (runs [][]plan.Action) {
	first := 0
	for i, a := range actions {
		if i+1 == len(actions) || actions[i+1].Member != a.Member {
			runs = append(runs, actions[first:i+1])
			first = i + 1
		}
	}
	return runs
}

// turn sends one member's actions, and reports whether it learned something that calls for a new plan.
func (r *rolloutPass) turn(ctx context.Context, actions []plan.Action, last bool) (again bool, err error) {
	final := actions[len(actions)-1]
	if p, ok := r.org.providers[final.Member].(provider.DryRunner); ok && entersMinor(final) {
		// Agreements cannot be taken back, so the provider is asked first what else stands in the way.
		if refusal := p.DryRun(ctx, final); refusal != nil && !onlyKnownGates(final, refusal) {
			return r.rejected(ctx, final, refusal, last)
		}
	}
	for _, a := range actions {
		refusal, err := r.write(ctx, a)
		if err != nil {
			return false, err
		}
		if refusal == nil {
			continue
		}
		// One refused cancellation does not stop the next; a booking does depend on its agreements.
		again, err = r.rejected(ctx, a, refusal, last)
		if err != nil || a.Kind != plan.CancelUpgrade {
			return again, err
		}
	}
	return false, nil
}

// write records the intent, sends, and records a success. Anything else from the provider
// comes back as the refusal, for the caller to record.
func (r *rolloutPass) write(ctx context.Context, a plan.Action) (refusal, err error) {
	m, now := a.Member, r.pass.now()
	recorded, err := r.intend(ctx, a, now)
	if err != nil {
		return nil, err
	}

	id, refusal := r.org.providers[m].Apply(ctx, a, func() error {
		if r.slipped(a) || r.pass.now().Sub(recorded) > sendWithin {
			return errSlipped
		}
		return nil
	})
	if errors.Is(refusal, provider.ErrUnknownOutcome) {
		return refusal, nil
	}
	if refusal != nil {
		m.Memory = m.Memory.Unsent()
		return refusal, nil
	}

	m.Memory = m.Memory.Accepted(id)
	if a.Kind == plan.SwitchChannel {
		m.Channel = a.Channel
	}
	a.UpgradeID = cmp.Or(id, a.UpgradeID)
	if e, ok := a.Event(); ok {
		r.tell(e, now)
	}
	r.result.Steps = append(r.result.Steps, Step{Action: a, Outcome: Done})
	return nil, r.record(ctx)
}

// intend confirms the lock, and returns the time at which the write's intent was stored.
func (r *rolloutPass) intend(ctx context.Context, a plan.Action, now time.Time) (recorded time.Time, err error) {
	m, lock := a.Member, r.org.lock
	if r.batch != nil {
		// The batch has renewed the lock, and sendWithin counts from then.
		if err := errors.Join(ctx.Err(), lock.Confirm(ctx)); err != nil {
			return recorded, err
		}
		m.Memory = m.Memory.Intend(a, lock.Generation, r.batch.recorded)
		return r.batch.recorded, nil
	}
	if err := errors.Join(ctx.Err(), lock.Renew(ctx)); err != nil {
		return recorded, err
	}
	m.Memory = m.Memory.Intend(a, lock.Generation, now)
	if err := r.ledger.save(ctx, r.rollout.Members, now); err != nil {
		m.Memory = m.Memory.Unsent()
		return recorded, err
	}
	return now, nil
}

func (r *rolloutPass) slipped(a plan.Action) bool {
	return a.Kind.Books() && r.pass.now().After(a.SendBy)
}

// record stores the ledger. Within a batch that waits for its end, since the stored intents keep their members busy meanwhile.
func (r *rolloutPass) record(ctx context.Context) error {
	if r.batch != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeWithin)
	defer cancel()
	return r.ledger.save(ctx, r.rollout.Members, r.pass.now())
}
