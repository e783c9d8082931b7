package ordering

import (
	"context"
	"errors"
	"slices"
	"time"

	"drover/internal/app/jobs"
	"drover/internal/policy/brake"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
	"drover/internal/upgrade/forecast"
	"drover/internal/upgrade/report"
)

// errand is the work on the fleet that goes with one order.
type errand struct {
	upgrades *jobs.Upgrades
	store    state.Store
	input    upgrade.Input
	out      *Outcome
	began    time.Time
	// pass is the latest look at the fleet. In a dry run, it is the plan without the order.
	pass *upgrade.Result
}

// begin must be called before the orders change.
func (d Desk) begin(ctx context.Context, store state.Store, input upgrade.Input, out *Outcome) *errand {
	e := &errand{upgrades: d.Upgrades, store: store, input: input, out: out, began: d.Upgrades.Workspace.Host.Now().UTC(), pass: &upgrade.Result{}}
	if out.DryRun {
		e.pass = e.upgrades.Reconciler(store).Plan(ctx, input)
	}
	return e
}

// withdraw cancels the bookings that run into a brake. A dry run leaves them.
func (e *errand) withdraw(ctx context.Context) {
	if !e.out.DryRun {
		e.out.locked = true
		e.pass = e.upgrades.Reconciler(e.store).Brake(ctx, e.input)
		e.out.Actions = slices.AppendSeq(e.out.Actions, report.Actions(e.pass))
	}
}

// permit stores an order that lets something through.
func (e *errand) permit(ctx context.Context, order brake.Order) (err error) {
	if e.pass.WrongClock() {
		return errors.New("the order is not stored, since it would bear a wrong time")
	}
	switch order.Kind {
	case brake.OrderResume:
		order, err = e.pass.Resume(order)
	case brake.OrderAccept:
		order, err = e.pass.Accept(order)
	}
	if err != nil {
		return err
	}
	if err := e.out.store(ctx, e.store, order); err != nil {
		return err
	}
	if order.Kind == brake.OrderSkip {
		e.withdraw(ctx)
	}
	if order.Now || order.ThroughFreezes {
		e.foresee(ctx, *e.out.Order)
	}
	return nil
}

func (e *errand) foresee(ctx context.Context, order brake.Order) {
	var options forecast.Options
	if order.Addon == "" {
		options.To = order.Version
	}
	pass := e.upgrades.Foresee(ctx, e.store, e.input, &options)
	outlook, err := newOutlook(ctx, order, pass, options)
	if err != nil {
		e.out.warn("there is no forecast: %v", err)
	}
	e.out.Outlook = outlook
}

// end completes the outcome. A dry run plans once more, with the order; a real one does the chores.
func (e *errand) end(ctx context.Context) {
	out, last := e.out, e.pass
	switch {
	case !out.DryRun:
		out.Problems = append(out.Problems, e.upgrades.Chores(ctx, e.store, e.began, e.pass)...)
	case out.Order != nil:
		last = e.upgrades.Reconciler(e.store).Plan(ctx, e.input)
		out.Changes = changes(e.pass, last)
	}
	out.Problems = append(out.Problems, last.AllProblems()...)
}
