package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	"drover/internal/delivery/trigger"
	"drover/internal/lib/problem"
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
	workspace workspace.Config
	triggers  triggerOptions
}

func (o *triggersPass) declare(cmd *cobra.Command) {
	declareDataAndState(cmd, &o.workspace)
	o.triggers.declare(cmd)
	declareShard(cmd, &o.triggers.config.Scope.Shard, "saas files")
	cmd.Flags().BoolVar(&o.triggers.config.Init, "init", false, "record everything as it is now, and deploy nothing")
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
			if o.triggers.config.LockWait < 0 {
				return problem.Usagef("--lock-wait cannot be negative")
			}
			_, err := a.showTriggers(cmd.Context(), &o, true)
			return err
		},
	}
	o.declare(cmd)
	cmd.Flags().DurationVar(&o.triggers.config.LockWait, "lock-wait", jobs.DefaultLockWait, "how long to wait for a saas file that another run has locked")
	complete(cmd, "lock-wait")
	return cmd
}

func (a *app) showTriggers(ctx context.Context, o *triggersPass, apply bool) (trigger.Summary, error) {
	result, err := a.passTriggers(ctx, o, apply)
	if problem.IsUsage(err) {
		return trigger.Summary{}, err
	}
	if err != nil {
		// So that -o json still prints its document.
		result = &trigger.Result{Applied: apply, Problems: problem.Of(err)}
	}
	return result.Summary(), a.show(view{text: result.WriteText, json: asJSON(result.Document()), problems: result.AllProblems()})
}

func (a *app) passTriggers(ctx context.Context, o *triggersPass, apply bool) (*trigger.Result, error) {
	cfg, err := o.triggers.resolve(a.host)
	err = errors.Join(err, checkShard(cfg.Scope.Shard))
	if err != nil {
		return nil, err
	}
	return jobs.NewTriggers(a.open(o.workspace), cfg).Pass(ctx, apply)
}
