package upgrade

import (
	"context"
	"errors"
	"slices"

	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// rejected turns a write that did not succeed into a fact for the next planning.
func (r *rolloutPass) rejected(ctx context.Context, a plan.Action, failure error, last bool) (again bool, err error) {
	m, now := a.Member, r.pass.now()
	step := Step{Action: a, Outcome: Failed, Detail: failure.Error()}
	hidden := hiddenGates(a, failure)
	switch {
	case errors.Is(failure, provider.ErrUnknownOutcome):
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
	case !last && outdated(failure) && m.Traits.StartsWhenWritten():
		r.org.read(ctx, []plan.Need{{Member: m, Topic: plan.NeedUpgrades}})
		return true, r.record(ctx)
	case notReady(failure):
		step.Outcome = Deferred
		m.Restrictions = append(m.Restrictions, plan.Restriction{Busy: true, Hold: plan.Hold{Reason: plan.HoldUnsettled, Detail: step.Detail}})
	case onlyKnownGates(a, failure):
		var patient bool
		m.Memory, patient = m.Memory.AwaitGate(now)
		if patient {
			step.Outcome, step.Detail = Deferred, plan.Hold{Reason: plan.HoldGateSettling}.Message()
		}
	}

	if step.Outcome == Failed {
		m.Memory = m.Memory.Refused(a.Kind.Sort(), m.Version, step.Detail, now)
		if a.Kind.Books() {
			// Someone else may have booked it just now, so its peers must look again.
			m.Upgrades = plan.Fact[[]plan.Upgrade]{}
			m.Doubted = m.Memory.Refusing(plan.SortBooking) == 1
		}
	}
	if step.Outcome == Failed || step.Outcome == Unconfirmed {
		r.note(aboutMember(m, "%s: %s", a.Kind, step.Detail))
	}
	r.result.Steps = append(r.result.Steps, step)
	return false, r.record(ctx)
}

func outdated(failure error) bool {
	refusal, ok := errors.AsType[*provider.Refusal](failure)
	return ok && refusal.Outdated
}

func notReady(failure error) bool {
	refusal, ok := errors.AsType[*provider.Refusal](failure)
	return ok && refusal.Busy
}

// lostRace reports whether a withdrawal was refused because the upgrade has begun.
func (r *rolloutPass) lostRace(ctx context.Context, a plan.Action, failure error) bool {
	if !a.Withdraws() || !outdated(failure) {
		return false
	}
	// Lists lag, so a slot that has passed is proof enough.
	if !a.Member.Traits.StartsWhenWritten() && !a.At.IsZero() && !a.At.After(r.pass.now()) {
		return true
	}
	r.org.read(ctx, []plan.Need{{Member: a.Member, Topic: plan.NeedUpgrades}})
	return slices.ContainsFunc(a.Member.Upgrades.Value, func(u plan.Upgrade) bool { return u.ID == a.UpgradeID && u.Running() })
}

func entersMinor(a plan.Action) bool {
	return a.Kind.Books() && a.Pool == "" && a.Version.Minor() != a.From.Minor()
}

// namedGates returns the gates for which a booking was refused.
func namedGates(a plan.Action, failure error) []plan.Gate {
	refusal, ok := errors.AsType[*provider.Refusal](failure)
	if !ok || !entersMinor(a) {
		return nil
	}
	gates := slices.Clone(refusal.Gates)
	for i := range gates {
		gates[i].Minor = a.Version.Minor().String()
	}
	return gates
}

// hiddenGates returns those of the named gates that the plan did not know of.
func hiddenGates(a plan.Action, failure error) []plan.Gate {
	known := a.Member.GatesOf(a.Version)
	return slices.DeleteFunc(namedGates(a, failure), func(g plan.Gate) bool {
		return slices.ContainsFunc(known, func(k plan.Gate) bool { return k.ID == g.ID })
	})
}

// onlyKnownGates reports a refusal that is only for gates which the plan has dealt with.
func onlyKnownGates(a plan.Action, failure error) bool {
	return len(namedGates(a, failure)) > 0 && len(hiddenGates(a, failure)) == 0
}
