package jobs

import (
	"context"
	"errors"
	"time"

	"drover/internal/app/tell"
	"drover/internal/data/secret"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake/orders"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
)

// pruneWithin bounds each pruning.
const pruneWithin = 20 * time.Second

// Chores follow an order: they send what the journal has gained since a time, and Prune. Their failures are only warnings.
func (u *Upgrades) Chores(ctx context.Context, store state.Store, began time.Time, pass *upgrade.Result) problem.List {
	if u.ChoresDue != nil {
		u.ChoresDue()
		return nil
	}
	round := u.Round(store, began, pass)
	round.OfOrder = true
	return u.doChores(ctx, round)
}

func (u *Upgrades) doChores(ctx context.Context, round *tell.Round) problem.List {
	if round.Pass.WrongClock() || u.Config.Simulator != nil {
		return nil
	}
	var couriers tell.Couriers
	couriers.Start(ctx, round)
	couriers.Wait()
	return append(couriers.Warnings(), Prune(ctx, round.Store, round.Pass)...)
}

// Round is the occasion to tell people that follows a pass.
func (u *Upgrades) Round(store state.Store, began time.Time, pass *upgrade.Result) *tell.Round {
	secrets := secret.Unavailable(errors.New("the data has not been read"))
	if d, loaded := u.Workspace.Loaded(); loaded {
		secrets = d.Secrets
	}
	return &tell.Round{Config: u.Config.Tell, Store: store, Secrets: secrets, Pass: pass, Began: began, Now: u.now()}
}

// Prune deletes old days of the journal and old orders, after a pass that has checked the clock.
func Prune(ctx context.Context, store state.Store, pass *upgrade.Result) (warnings problem.List) {
	if !pass.ClockChecked() {
		return nil
	}
	do := func(what string, prune func(context.Context, state.Store, time.Time) error) {
		bounded, cancel := context.WithTimeout(ctx, pruneWithin)
		defer cancel()
		// The clock may have jumped since the pass checked it.
		if err := prune(bounded, store, pass.At); err != nil && ctx.Err() == nil {
			for _, p := range problem.Of(err) {
				warnings = append(warnings, problem.Warn(problem.Pos{}, what, "%s", p.Message))
			}
		}
	}
	do("journal", journal.Prune)
	do("orders", orders.Prune)
	return warnings
}
