package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"drover/internal/desired"
	"drover/internal/problem"
	"drover/internal/upgrade/observe"
	"drover/internal/upgrade/plan"
)

// rolloutPass is one pass over one rollout.
type rolloutPass struct {
	org *orgPass
	*RolloutResult
	ledger *ledger
}

func (o *orgPass) runRollout(ctx context.Context, d *observe.Draft) *RolloutResult {
	if len(d.Members) > 0 {
		o.findPublishers(ctx, d)
	}
	if d.ID.Kind == plan.ByFile {
		d.Publishes = slices.ContainsFunc(o.Fleet.Orgs, func(other *desired.Org) bool { return slices.Contains(other.Inherits, o.Org) })
	}
	r := &rolloutPass{org: o, RolloutResult: &RolloutResult{
		Rollout: d.Rollout, Problems: slices.Concat(d.Settings, d.Policies, d.Unread, d.Other),
		Invalid: len(d.Settings.Errors()) + len(d.Policies.Errors()),
	}}
	// A rollout that cannot be planned still withdraws what runs into a brake.
	r.OnlyBrakes = o.onlyBrakes || d.Stopped()
	err := r.run(ctx, d)
	if err != nil {
		r.Problems = append(r.Problems, o.failure(err))
	}
	switch {
	case d.Unread.Failed():
		r.stop(plan.Unknown, plan.HoldUnreadable, observe.Describe(d.Unread))
	case d.Settings.Failed():
		r.stop(plan.Invalid, plan.HoldInvalidSettings, observe.Describe(d.Settings))
	case err != nil:
		r.stop(plan.Unknown, plan.HoldUnreadable, err.Error())
	}
	if o.apply && !o.onlyBrakes && d.ID.Kind == plan.ByLabels {
		r.Problems = append(r.Problems, o.tellOwners(ctx, d)...)
	}
	r.Standings = append(r.Standings, d.Absent...)
	slices.SortStableFunc(r.Standings, func(a, b plan.Standing) int { return cmp.Compare(a.Member.Name, b.Member.Name) })
	return r.RolloutResult
}

func (r *rolloutPass) stop(status plan.Status, reason plan.Reason, detail string) {
	r.Stopped, r.Standings = true, nil
	for _, m := range r.Members {
		r.Standings = append(r.Standings, plan.NewStanding(m, status, plan.Hold{Reason: reason, Detail: detail}))
	}
}

func (r *rolloutPass) run(ctx context.Context, d *observe.Draft) error {
	if r.ID.Kind == plan.Addons && r.ID.Addon == "" {
		return nil
	}
	soakErr, err := r.observe(ctx, d)
	if err != nil {
		return err
	}
	if r.org.apply {
		if err := r.apply(ctx); err != nil {
			r.Problems = append(r.Problems, r.org.failure(fmt.Errorf("no further writes in this pass: %w", err)))
		}
		r.flush(ctx)
	}
	r.conclude(ctx)
	return soakErr
}

// conclude explains where the pass has left the rollout.
func (r *rolloutPass) conclude(ctx context.Context) {
	decision := r.decide(ctx, plan.Explain)
	r.Standings, r.Violations = decision.Standings, decision.Violations
	if !r.org.apply {
		for _, a := range decision.Actions {
			r.Steps = append(r.Steps, Step{Action: a, Outcome: Planned})
		}
	}
	if r.org.Foresee && !r.OnlyBrakes {
		r.org.reader.Foresee(ctx, r.Rollout, r.org.Everyone)
	}
	r.noteFailedReads()
	r.noteRoles()
	r.noteBrakes()
	if !r.OnlyBrakes {
		r.org.Cache.Keep(r.Rollout, r.org.At)
	}
}

// observe completes the snapshot and, in an apply, stores what it has learned.
// Soak that cannot be read or stored stops bookings, but no withdrawal.
func (r *rolloutPass) observe(ctx context.Context, d *observe.Draft) (soakErr, err error) {
	o := r.org
	// The ledger is read before OCM's bookings: one made in between then changes
	// its revision, and this pass can record no intent.
	if r.ledger, err = loadLedger(ctx, o.Store, r.ID); err != nil {
		return nil, err
	}
	if r.Failures, err = o.home.failures(ctx, o.Store, r.ID, r.ledger.Failures); err != nil {
		return nil, err
	}
	r.Watch = o.Book.WatchOf(o.Subject(), d.Publishes)
	r.Bind(o.Book, o.Subject())
	for _, m := range r.Members {
		m.Memory = r.ledger.Members[m.ID].Memory
	}
	r.readHealth(ctx)
	o.reader.Fill(ctx, d, o.At)
	if !r.OnlyBrakes {
		r.readRoleJobs(ctx)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	now := o.Now()
	for _, e := range r.Review(now) {
		r.tell(e, now)
	}
	r.ledger.Failures = r.Failures
	if !d.Stopped() {
		soakErr = r.advanceSoak(ctx, now)
		r.OnlyBrakes = r.OnlyBrakes || soakErr != nil
	}
	if !o.apply {
		return soakErr, nil
	}
	return soakErr, r.ledger.save(ctx, r.Members, now)
}

// decide plans, reads what the planner turns out to need, and plans again.
func (r *rolloutPass) decide(ctx context.Context, planner func(*plan.Rollout, time.Time) plan.Decision) plan.Decision {
	for {
		decision := planner(r.Rollout, r.org.Now())
		if len(decision.Needs) == 0 {
			return decision
		}
		r.org.reader.Fulfil(ctx, r.ID, decision.Needs)
	}
}

// noteFailedReads fails the run for what stayed unknown. An outage gives one
// problem, not one a cluster; each cluster's standing has its own cause.
func (r *rolloutPass) noteFailedReads() {
	if r.Gates.Failed() {
		r.Problems = append(r.Problems, r.org.failure(fmt.Errorf("list version gates: %s", r.Gates.Failure)))
	}
	var failed problem.List
	for _, m := range r.Members {
		failure := cmp.Or(m.Pools.Failure, m.Upgrades.Failure, m.Agreed.Failure, m.Channels.Failure)
		if failure == "" && m.Version.IsZero() {
			failure = "OCM gives no semantic version for " + cmp.Or(r.ID.Addon, "it")
		}
		if failure != "" {
			failed = append(failed, problem.New(problem.Pos{}, "cluster "+m.Name, "%s", failure))
		}
	}
	const spelledOut = 5
	if failed = failed.Sorted(); len(failed) > spelledOut {
		failed = append(failed[:spelledOut], r.org.failure(fmt.Errorf("%d more clusters could not be read in full", len(failed)-spelledOut)))
	}
	r.Problems = append(r.Problems, failed...)
}
