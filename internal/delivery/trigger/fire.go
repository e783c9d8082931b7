package trigger

import (
	"context"
	"errors"
	"time"

	"drover/internal/delivery/trigger/plan"
	"drover/internal/runtime/state"
)

// Launcher starts the deploys of one saas file.
type Launcher interface {
	// Check returns the name of the Pipeline if that does not exist. It writes nothing.
	Check(ctx context.Context) (missing string, err error)
	// Start starts the action unless one with its id was started before, and returns the name of the run if it has one.
	Start(ctx context.Context, action plan.Action) (name string, err error)
}

// RefusedError is a Launcher's error where the same action would be refused again.
type RefusedError struct{ Err error }

func (e RefusedError) Error() string { return e.Err.Error() }
func (e RefusedError) Unwrap() error { return e.Err }

// firing carries out the deploys of one saas file under its lock.
type firing struct {
	store    state.Store
	lock     *state.Lock
	ledgers  *ledgers
	launcher Launcher
	now      func() time.Time
}

// deploy finishes the open intent, and then the next. It sets the status of their runs, either of which may be nil.
func (f *firing) deploy(ctx context.Context, d plan.Deploy, open, next *Run) error {
	if d.Open != nil {
		if err := f.finish(ctx, *d.Open, open); err != nil {
			refused := errors.As(err, &RefusedError{})
			if d.Next == nil || open.Status != Failed || !d.Open.Yields(refused, f.now()) {
				return err
			}
			d.Next = new(d.Next.Absorb(*d.Open))
			open.Status, next.Action = Superseded, d.Next.Action
		}
	}
	if d.Next == nil {
		return nil
	}
	if err := f.keepOpen(ctx, *d.Next); err != nil {
		return err
	}
	return f.finish(ctx, *d.Next, next)
}

// keepOpen records an intent. A holder that has stalled and lost the lock gets no further.
func (f *firing) keepOpen(ctx context.Context, intent plan.Intent) error {
	if err := f.lock.Renew(ctx); err != nil {
		return err
	}
	return f.ledgers.save(ctx, intent.Action.Environment, plan.Ledger{Sequence: intent.Sequence, Open: &intent})
}

// finish takes a recorded intent to its end. Every step can be repeated.
func (f *firing) finish(ctx context.Context, intent plan.Intent, run *Run) error {
	if !intent.Started {
		err := f.lock.Renew(ctx)
		if err != nil {
			return err
		}
		run.Name, err = f.launcher.Start(ctx, intent.Action)
		if err != nil {
			run.Status = Failed
			return err
		}
		run.Status, intent.Started = Started, true
		if err := f.keepOpen(ctx, intent); err != nil {
			return err
		}
	}
	run.Status = Started
	for _, w := range intent.Writes {
		if err := write(ctx, f.store, w); err != nil {
			return err
		}
	}
	return f.ledgers.save(ctx, intent.Action.Environment, plan.Ledger{Sequence: intent.Sequence})
}
