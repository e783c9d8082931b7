package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/upgrade"
)

const defaultLockWait = 30 * time.Second

func (a *app) upgradesApplyCommand() *cobra.Command {
	var o applyOptions
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Record soak time and book the upgrades that are due",
		Long: `Record soak time and book the upgrades that are due.

It makes one pass and asks no questions. Run it every few minutes: an upgrade
is booked only when its slot is near.`,
		Example: "  drover upgrades apply --data app-interface --config config.toml --state state.db",
		Args:    arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.check(a.Getenv); err != nil {
				return err
			}
			result, err := a.applyFleet(cmd.Context(), &o)
			if err != nil {
				return err
			}
			return a.show(planView(result))
		},
	}
	o.declare(cmd)
	return cmd
}

// applyOptions are the flags of the commands that write to OCM.
type applyOptions struct {
	fleetOptions
	notify   notifyOptions
	lockWait time.Duration
}

func (o *applyOptions) declare(cmd *cobra.Command) {
	o.fleetOptions.declare(cmd)
	o.notify.declare(cmd)
	cmd.Flags().DurationVar(&o.lockWait, "lock-wait", defaultLockWait, "how long to wait for an organization that another run has locked")
	complete(cmd, "lock-wait")
}

func (o *applyOptions) check(getenv func(string) string) error {
	if o.lockWait < 0 {
		return usagef("--lock-wait cannot be negative")
	}
	return o.notify.resolve(getenv)
}

func (a *app) applyFleet(ctx context.Context, options *applyOptions) (*upgrade.Result, error) {
	o := &options.fleetOptions
	r, input, err := a.prepare(ctx, o)
	if err != nil {
		return a.failedPass(o, err)
	}
	store, err := a.writeStore(ctx, &o.store, &o.data)
	if err != nil {
		return a.failedPass(o, err)
	}
	defer store.Close()
	bar := a.startProgress("Applying")
	defer bar.Stop()
	r.Store, r.LockWait, r.Progress = store, options.lockWait, bar.Set
	result := r.Apply(ctx, input)
	result.Problems = append(result.Problems, a.chores(ctx, store, &options.notify, result.At, result)...)
	return result, nil
}
