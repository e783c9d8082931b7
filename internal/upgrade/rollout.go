package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"drover/internal/desired"
	"drover/internal/problem"
	"drover/internal/state"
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
	switch {
	case d.Unread.Failed():
		r.stop(plan.Unknown, plan.Unreadable, observe.Describe(d.Unread))
	case d.Settings.Failed():
		r.stop(plan.Invalid, plan.InvalidSettings, observe.Describe(d.Settings))
	default:
		if err := r.run(ctx, d); err != nil {
			r.Problems = append(r.Problems, o.failure(err))
			r.stop(plan.Unknown, plan.Unreadable, err.Error())
		}
	}
	if o.apply && d.ID.Kind == plan.ByLabels {
		r.Problems = append(r.Problems, o.tellOwners(ctx, d)...)
	}
	r.Standings = append(r.Standings, d.Absent...)
	slices.SortStableFunc(r.Standings, func(a, b plan.Standing) int { return cmp.Compare(a.Member.Name, b.Member.Name) })
	return r.RolloutResult
}

func (r *rolloutPass) stop(status plan.Status, reason plan.Reason, detail string) {
	r.Stopped, r.Standings = true, nil
	for _, m := range r.Members {
		r.Standings = append(r.Standings, plan.Standing{Member: m, Status: status, Holds: []plan.Hold{{Reason: reason, Detail: detail}}})
	}
}

func (r *rolloutPass) run(ctx context.Context, d *observe.Draft) error {
	if r.ID.Kind == plan.Addons && r.ID.Addon == "" {
		return nil
	}
	if err := r.observe(ctx, d); err != nil {
		return err
	}
	if r.org.apply {
		if err := r.apply(ctx); err != nil {
			r.Problems = append(r.Problems, r.org.failure(fmt.Errorf("no further writes in this pass: %w", err)))
		}
	}
	decision := r.decide(ctx, plan.Explain)
	r.Standings = decision.Standings
	if !r.org.apply {
		for _, a := range decision.Actions {
			r.Steps = append(r.Steps, Step{Action: a, Outcome: Planned})
		}
	}
	r.noteFailedReads()
	r.noteRoles()
	r.org.Cache.Keep(r.Rollout, r.org.At)
	return nil
}

// observe completes the snapshot and, in an apply, stores the history.
func (r *rolloutPass) observe(ctx context.Context, d *observe.Draft) (err error) {
	o := r.org
	var stored plan.History
	revision, err := state.Load(ctx, o.Store, r.ID.Key(), &stored)
	if err != nil {
		return err
	}
	// The ledger is read before OCM's bookings: one made in between then changes
	// its revision, and this pass can record no intent.
	if r.ledger, err = loadLedger(ctx, o.Store, r.ID); err != nil {
		return err
	}
	for _, m := range r.Members {
		m.Memory, m.Unhealthy = r.ledger.Members[m.ID].Memory, o.unhealthy(m.ID)
	}
	o.reader.Fill(ctx, d, o.At)
	r.readRoleJobs(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	now := o.Now()
	for _, m := range r.Members {
		m.Memory = m.Settle(now)
	}
	r.History = stored.Advance(r.Members, now)
	if !o.apply || len(r.Members) == 0 && revision == "" {
		return nil
	}
	o.atStart(ctx, r.ID)
	if _, err := state.Save(ctx, o.Store, r.ID.Key(), r.History, revision); err != nil {
		return fmt.Errorf("store the soak history: %w", err)
	}
	return r.ledger.save(ctx, r.Members, now)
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
