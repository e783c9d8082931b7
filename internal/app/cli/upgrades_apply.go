package cli

import (
	"time"

	"github.com/spf13/cobra"

	"drover/internal/app/jobs"
	"drover/internal/lib/problem"
)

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
			if o.fleet.upgrades.MaxAge < 0 {
				return problem.Usagef("--max-age cannot be negative")
			}
			upgrades, err := a.writingUpgrades(&o)
			if err != nil {
				return err
			}
			result, err := upgrades.Apply(cmd.Context())
			if err != nil {
				return err
			}
			return a.show(planView(result))
		},
	}
	o.declare(cmd)
	cmd.Flags().DurationVar(&o.fleet.upgrades.MaxAge, "max-age", time.Hour, "longest that a fact about a cluster is remembered; 0 reads everything in every pass")
	complete(cmd, "max-age")
	return cmd
}

// applyOptions are the flags of the commands that book or withdraw upgrades.
type applyOptions struct {
	fleet  fleetOptions
	notify notifyOptions
}

func (o *applyOptions) declare(cmd *cobra.Command) {
	o.fleet.declare(cmd)
	o.notify.declare(cmd)
	o.notify.declareKinds(cmd)
	cmd.Flags().DurationVar(&o.fleet.upgrades.LockWait, "lock-wait", jobs.DefaultLockWait, "how long to wait for an organization or fleet that another run has locked")
	complete(cmd, "lock-wait")
}

func (a *app) writingUpgrades(o *applyOptions) (_ *jobs.Upgrades, err error) {
	if o.fleet.upgrades.LockWait < 0 {
		return nil, problem.Usagef("--lock-wait cannot be negative")
	}
	o.fleet.upgrades.Tell, err = o.notify.config(a.host)
	return a.upgrades(&o.fleet), err
}
