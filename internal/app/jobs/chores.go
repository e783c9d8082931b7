package jobs

import (
	"context"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/policy/brake/orders"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/notify"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
)

// choresWithin bounds what follows a pass.
const choresWithin = 20 * time.Second

// Chores sends what the journal has gained since a time. After a pass that has checked the clock, it also prunes the
// journal and the orders. Its failures are only warnings.
func (u *Upgrades) Chores(ctx context.Context, store state.Store, began time.Time, pass *upgrade.Result) (warnings problem.List) {
	if pass.WrongClock() {
		return nil
	}
	do := func(what string, chore func(context.Context) error) {
		bounded, cancel := context.WithTimeout(ctx, choresWithin)
		defer cancel()
		if err := chore(bounded); err != nil && ctx.Err() == nil {
			for _, p := range problem.Of(err) {
				warnings = append(warnings, problem.Warn(problem.Pos{}, what, "%s", p.Message))
			}
		}
	}
	for _, sink := range u.Config.Sinks {
		do("notify "+sink.Name(), func(ctx context.Context) error { return notify.Relay(ctx, store, sink, began, u.now()) })
	}
	// The clock may have jumped since the pass checked it.
	if pass.ClockChecked() {
		do("journal", func(ctx context.Context) error { return journal.Prune(ctx, store, pass.At) })
		do("orders", func(ctx context.Context) error { return orders.Prune(ctx, store, pass.At) })
	}
	return warnings
}
