package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/delivery/trigger"
	"drover/internal/runtime/shard"
	"drover/internal/runtime/state"
)

func (a *app) triggersCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "triggers",
		Short: "Start a deploy when a service's config, commit, images or build change",
		Example: `  drover triggers apply --init --data app-interface --config config.toml
  drover triggers plan --data app-interface --config config.toml`,
	}, a.triggersPlanCommand(), a.triggersApplyCommand())
}

// triggersPass is the flags of one pass over the saas files.
type triggersPass struct {
	data     dataOptions
	store    storeOptions
	triggers triggerOptions
	shard    shard.Shard
	init     bool
	lockWait time.Duration
}

func (o *triggersPass) declare(cmd *cobra.Command) {
	o.data.declare(cmd)
	o.store.declare(cmd)
	o.triggers.declare(cmd)
	declareShard(cmd, &o.shard, "saas files")
	cmd.Flags().BoolVar(&o.init, "init", false, "record everything as it is now, and deploy nothing")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
}

func (a *app) triggersPlanCommand() *cobra.Command {
	var o triggersPass
	var detailed bool
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show which deploys apply would start, and what waits; write nothing",
		Example: `  drover triggers plan --data app-interface --config config.toml
  drover triggers plan --trigger images --saas-file-name saas-shop -o json`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			summary, err := a.showTriggers(cmd.Context(), &o, false)
			if err == nil && detailed && summary.Runs > 0 {
				return exitChanges
			}
			return err
		},
	}
	o.declare(cmd)
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit with 3 if there are deploys to start and nothing failed")
	return cmd
}

func (a *app) triggersApplyCommand() *cobra.Command {
	var o triggersPass
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Start the deploys that are due",
		Long: `Start the deploys that are due: one for each saas file and environment.

It refuses a store that holds no trigger state, where every target would count
as new. Run it once with --init to record them without deploying.`,
		Example: "  drover triggers apply --data app-interface --config config.toml --state state.db",
		Args:    arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.lockWait < 0 {
				return usagef("--lock-wait cannot be negative")
			}
			_, err := a.showTriggers(cmd.Context(), &o, true)
			return err
		},
	}
	o.declare(cmd)
	cmd.Flags().DurationVar(&o.lockWait, "lock-wait", defaultLockWait, "how long to wait for a saas file that another run has locked")
	complete(cmd, "lock-wait")
	return cmd
}

func (a *app) showTriggers(ctx context.Context, o *triggersPass, apply bool) (trigger.Summary, error) {
	result, err := a.passTriggers(ctx, o, apply)
	if isUsage(err) {
		return trigger.Summary{}, err
	}
	if err != nil {
		// So that -o json still prints its document.
		result = &trigger.Result{Applied: apply, Problems: problemsOf(err)}
	}
	return result.Summary(), a.show(view{text: result.WriteText, json: asJSON(result.Document()), problems: result.AllProblems()})
}

func (a *app) passTriggers(ctx context.Context, o *triggersPass, apply bool) (*trigger.Result, error) {
	outside, err := a.triggerOutside(&o.triggers)
	if err = errors.Join(err, checkShard(o.shard)); err != nil {
		return nil, err
	}
	d, err := o.data.load(ctx, a.Env, trigger.Schemas())
	if err != nil {
		return nil, err
	}
	input, err := triggerInput(outside, d)
	if err != nil {
		return nil, err
	}
	store, err := a.triggerStore(ctx, o, apply)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	engine := &trigger.Engine{Store: store, Scope: o.triggers.scope, Init: o.init, LockWait: o.lockWait, Now: a.Now}
	engine.Scope.Shard = o.shard
	if apply {
		return engine.Apply(ctx, input), nil
	}
	return engine.Plan(ctx, input), nil
}

func (a *app) triggerStore(ctx context.Context, o *triggersPass, apply bool) (state.Store, error) {
	if where, err := a.findStore(ctx, &o.store, &o.data); err == nil && apply && o.shard.Count > 1 && !where.shared() {
		return nil, unsharedState(where)
	}
	return a.storeFor(ctx, apply, &o.store, &o.data)
}
