package upgrade

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"drover/internal/ocm"
	"drover/internal/problem"
	"drover/internal/upgrade/observe"
	"drover/internal/upgrade/plan"
)

const (
	// minMargin is OCM's five minutes and some slack for the request's way there.
	minMargin = 5*time.Minute + 15*time.Second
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
		if again, err := r.round(ctx, turns); err != nil || !again {
			return err
		}
	}
}

// round carries out one plan, and reports whether another is called for.
func (r *rolloutPass) round(ctx context.Context, turns map[*plan.Member]int) (acted bool, err error) {
	actions := r.decide(ctx, plan.Decide).Actions
	justify := plan.Justifier(r.Rollout, r.org.Now())
	for i := range actions {
		actions[i].Why = justify(actions[i])
	}
	for len(actions) > 0 {
		m := actions[0].Member
		n := slices.IndexFunc(actions, func(a plan.Action) bool { return a.Member != m })
		if n < 0 {
			n = len(actions)
		}
		own := actions[:n]
		if actions = actions[n:]; turns[m] >= maxTurns {
			continue
		}
		// After slow writes a new plan has new times, and an order counts from the moment it is given.
		if acted && r.slipped(own[n-1]) || r.ordersChanged(ctx) {
			return true, nil
		}
		turns[m]++
		again, err := r.turn(ctx, own, turns[m] == maxTurns)
		if err != nil {
			return false, err
		}
		if acted = true; !again {
			turns[m] = maxTurns
		}
	}
	return acted, nil
}

// turn sends one member's actions, and reports whether it learned something that calls for a new plan.
func (r *rolloutPass) turn(ctx context.Context, actions []plan.Action, last bool) (again bool, err error) {
	if final := actions[len(actions)-1]; r.entersMinor(final) {
		// Agreements cannot be taken back, so OCM is asked first what else stands in the way.
		refusal := r.org.reader.Own.DryRun(ctx, r.target(final), r.booking(final))
		if refusal != nil && !r.knowsGates(final, refusal) {
			return r.rejected(ctx, final, refusal, last)
		}
	}
	for _, a := range actions {
		refusal, err := r.write(ctx, a)
		switch {
		case err != nil:
			return false, err
		case refusal == nil:
			continue
		}
		// One refused cancellation does not stop the next; a booking does depend on its agreements.
		if again, err = r.rejected(ctx, a, refusal, last); err != nil || a.Kind != plan.CancelUpgrade {
			return again, err
		}
	}
	return false, nil
}

// write records the intent, sends, and records a success. Anything else from OCM
// comes back as the refusal, for the caller to record.
func (r *rolloutPass) write(ctx context.Context, a plan.Action) (refusal, err error) {
	m, recorded := a.Member, r.org.Now()
	if err := errors.Join(ctx.Err(), r.org.lock.Renew(ctx)); err != nil {
		return nil, err
	}
	m.Memory = m.Memory.Intend(a, r.org.lock.Generation, recorded)
	if err := r.ledger.save(ctx, r.Members, recorded); err != nil {
		m.Memory = m.Memory.Unsent()
		return nil, err
	}
	id, failure := r.send(ctx, a, recorded)
	switch {
	case failure == nil:
		m.Memory = m.Memory.Accepted(id)
		if a.Kind == plan.SwitchChannel {
			m.Channel = a.Channel
		}
		a.UpgradeID = cmp.Or(id, a.UpgradeID)
		if e, ok := a.Event(); ok {
			r.tell(e, recorded)
		}
		r.Steps = append(r.Steps, Step{Action: a, Outcome: Done})
		return nil, r.record(ctx)
	case !errors.Is(failure, ocm.ErrUnknownOutcome):
		m.Memory = m.Memory.Unsent()
	}
	return failure, nil
}

func (r *rolloutPass) send(ctx context.Context, a plan.Action, recorded time.Time) (upgradeID string, err error) {
	client := r.org.reader.Own
	switch a.Kind {
	case plan.AgreeGate:
		return "", client.AgreeGate(ctx, a.Member.ID, a.Gate)
	case plan.SwitchChannel:
		return "", client.SwitchChannel(ctx, a.Member.ID, a.Channel)
	case plan.CancelUpgrade:
		return "", client.Cancel(ctx, r.target(a), a.UpgradeID)
	case plan.StartRoleJob:
		return "", r.startRoleJob(ctx, a)
	default:
		return client.Book(ctx, r.target(a), r.booking(a), func() error {
			if r.slipped(a) || r.org.Now().Sub(recorded) > sendWithin {
				return errSlipped
			}
			return nil
		})
	}
}

func (r *rolloutPass) slipped(a plan.Action) bool {
	return a.Kind.Books() && a.At.Sub(r.org.Now()) < minMargin
}

// rejected turns a write that did not succeed into a fact for the next planning.
func (r *rolloutPass) rejected(ctx context.Context, a plan.Action, failure error, last bool) (again bool, err error) {
	m, now := a.Member, r.org.Now()
	step := Step{Action: a, Outcome: Failed, Detail: failure.Error()}
	hidden := r.hiddenGates(a, failure)
	switch {
	case errors.Is(failure, ocm.ErrUnknownOutcome):
		step.Outcome = Unconfirmed
	case ctx.Err() != nil:
		// Being interrupted is not the member's fault.
		return false, errors.Join(ctx.Err(), r.record(ctx))
	case r.lostRace(ctx, a, failure):
		step.Outcome, step.Detail = TooLate, "the upgrade has begun"
	case !last && len(hidden) > 0:
		m.Memory = m.Memory.Reveal(hidden, now)
		return true, r.record(ctx)
	case !last && (errors.Is(failure, errSlipped) || r.slipped(a)):
		return true, r.record(ctx)
	case r.knowsGates(a, failure):
		var patient bool
		if m.Memory, patient = m.Memory.AwaitGate(now); patient {
			step.Outcome, step.Detail = Deferred, plan.Hold{Reason: plan.HoldGateSettling}.Message()
		}
	}
	if step.Outcome == Failed {
		m.Memory = m.Memory.Refused(a.Kind.Sort(), m.Version, step.Detail, now)
		if a.Kind.Books() {
			// Someone else may have booked it just now, so its peers must look again.
			m.Upgrades, m.Doubted = plan.Fact[[]plan.Upgrade]{}, m.Memory.Refusing(plan.SortBooking) == 1
		}
	}
	if step.Outcome == Failed || step.Outcome == Unconfirmed {
		r.Problems = append(r.Problems, problem.New(problem.Pos{}, "cluster "+m.Name, "%s: %s", a.Kind, step.Detail))
	}
	r.Steps = append(r.Steps, step)
	return false, r.record(ctx)
}

func (r *rolloutPass) record(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeWithin)
	defer cancel()
	return r.ledger.save(ctx, r.Members, r.org.Now())
}

func (r *rolloutPass) entersMinor(a plan.Action) bool {
	return (a.Kind == plan.UpgradeCluster || a.Kind == plan.UpgradeControlPlane) && a.Version.Minor() != a.From.Minor()
}

// namedGates returns the gates for which OCM refused a booking.
func (r *rolloutPass) namedGates(a plan.Action, failure error) []plan.Gate {
	var refusal *ocm.Error
	if !r.entersMinor(a) || !errors.As(failure, &refusal) {
		return nil
	}
	gates := observe.Gates(refusal.Gates)
	for i := range gates {
		gates[i].Minor = a.Version.Minor().String()
	}
	return gates
}

// hiddenGates returns those of the named gates that the plan did not know of.
func (r *rolloutPass) hiddenGates(a plan.Action, failure error) []plan.Gate {
	known := r.GatesOf(a.Member, a.Version)
	return slices.DeleteFunc(r.namedGates(a, failure), func(g plan.Gate) bool {
		return slices.ContainsFunc(known, func(k plan.Gate) bool { return k.ID == g.ID })
	})
}

// knowsGates reports a refusal that is only for gates which the plan has dealt with.
func (r *rolloutPass) knowsGates(a plan.Action, failure error) bool {
	return len(r.namedGates(a, failure)) > 0 && len(r.hiddenGates(a, failure)) == 0
}

func (r *rolloutPass) target(a plan.Action) ocm.Target {
	return r.org.reader.Target(r.ID, a.Member, a.Pool)
}

func (r *rolloutPass) booking(a plan.Action) ocm.Booking {
	return ocm.Booking{Version: a.Version.String(), Addon: r.ID.Addon, At: a.At}
}
