package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/upgrade"
)

const defaultLockWait = 30 * time.Second

func (a *app) upgradesApplyCommand() *cobra.Command {
	var fleet fleetOptions
	var lockWait time.Duration
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Record soak time and book the upgrades that are due",
		Long: `Record soak time and book the upgrades that are due.

It makes one pass and asks no questions. Run it every few minutes: an upgrade
is booked only when its slot is near.`,
		Example: "  drover upgrades apply --data app-interface --config config.toml --state state.db",
		Args:    arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if lockWait < 0 {
				return usagef("--lock-wait cannot be negative")
			}
			result, err := a.applyFleet(cmd.Context(), &fleet, lockWait)
			if err != nil {
				return err
			}
			return a.show(planView(result))
		},
	}
	fleet.declare(cmd)
	cmd.Flags().DurationVar(&lockWait, "lock-wait", defaultLockWait, "how long to wait for an organization that another run has locked")
	complete(cmd, "lock-wait")
	return cmd
}

func (a *app) applyFleet(ctx context.Context, o *fleetOptions, lockWait time.Duration) (*upgrade.Result, error) {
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
	r.Store, r.LockWait, r.Progress = store, lockWait, bar.Set
	return r.Apply(ctx, input), nil
}
