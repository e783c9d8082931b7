package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	"drover/internal/delivery/deploy"
	"drover/internal/lib/problem"
)

const (
	deployWorkers = 10
	// deployLockWait outlasts another deploy's writes, and the lock of one that was killed.
	deployLockWait = 10 * time.Minute
)

func (a *app) deployCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "deploy",
		Short: "Bring the objects of a saas file to the namespaces of an environment",
		Example: `  drover deploy plan --saas-file-name saas-shop --env-name stage --data app-interface --config config.toml
  drover deploy render -f template.yml -p IMAGE_TAG=abc1234`,
	}, a.deployPlanCommand(), a.deployApplyCommand(), a.deployRollbackCommand(), a.deployRenderCommand(), a.deployStatusCommand(), a.deployHistoryCommand())
}

type deployOptions struct {
	workspace workspace.Config
	deploy    jobs.Deploy
	detailed  bool
}

func (o *deployOptions) declare(cmd *cobra.Command) {
	o.deploy.Helm, o.deploy.Workers = "helm", deployWorkers
	flags := cmd.Flags()
	flags.Var((*nonEmpty)(&o.deploy.SaasFile), "saas-file-name", "`name` of the saas file")
	flags.Var((*nonEmpty)(&o.deploy.Environment), "env-name", "`name` of the environment")
	flags.Var((*nonEmpty)(&o.deploy.Helm), "helm", "`program` for the helm provider")
	flags.Var((*positive)(&o.deploy.Workers), "thread-pool-size", "most targets, clusters or objects worked on at once")
	cmd.Args, cmd.ValidArgsFunction = arguments(), cobra.NoFileCompletions
}

func (o *deployOptions) declareMassPrune(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.deploy.AllowMassPrune, "allow-mass-prune", false, "prune even if a target renders nothing, or would lose most of its objects")
}

func (o *deployOptions) needUnit() error {
	if o.deploy.SaasFile == "" || o.deploy.Environment == "" {
		return problem.Usagef("give both --saas-file-name and --env-name")
	}
	return nil
}

func (a *app) deployPlanCommand() *cobra.Command {
	var o deployOptions
	var since []string
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what apply would change, as a diff without secrets; write nothing",
		Example: `  drover deploy plan --saas-file-name saas-shop --env-name stage
  drover deploy plan --data app-interface --changed-since main`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if since == nil {
				if err := o.needUnit(); err != nil {
					return problem.Usagef("%v, or --changed-since", err)
				}
				return a.showDeploy(cmd.Context(), &o, false, nil)
			}
			if o.deploy.SaasFile != "" || o.deploy.Environment != "" {
				return problem.Usagef("--changed-since finds the files and environments itself")
			}
			return a.showChanged(cmd.Context(), &o, since)
		},
	}
	o.declare(cmd)
	declareDataAndState(cmd, &o.workspace)
	cmd.Flags().StringArrayVar(&since, "changed-since", nil, "plan each file and environment that differs from the data at this Git `ref`, or in this source; repeatable")
	o.declareMassPrune(cmd)
	cmd.Flags().BoolVar(&o.detailed, "detailed-exitcode", false, "exit with 3 if there are changes and nothing failed")
	return cmd
}

func (a *app) deployApplyCommand() *cobra.Command {
	o := deployOptions{deploy: jobs.Deploy{Timeout: deploy.DefaultTimeout, LockWait: deployLockWait}}
	var notify notifyOptions
	var origin deployOrigin
	cmd := &cobra.Command{
		Use:     "apply",
		Short:   "Apply and prune, wait for the rollout, and publish the result",
		Example: "  drover deploy apply --saas-file-name saas-shop --env-name stage --data app-interface --config config.toml",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.needUnit(); err != nil {
				return err
			}
			sinks, err := notify.sinks(a.host)
			if err != nil {
				return err
			}
			o.deploy.Sinks, o.deploy.SlackAPI, o.deploy.Context = sinks, string(notify.slackAPI), origin.String()
			o.deploy.Artifacts.Trigger, o.deploy.Artifacts.Reason = origin.trigger, origin.reason
			return a.showDeploy(cmd.Context(), &o, true, nil)
		},
	}
	o.declare(cmd)
	declareDataAndState(cmd, &o.workspace)
	notify.declare(cmd)
	o.declareMassPrune(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.deploy.Artifacts.Dir, "io-dir", "", "`directory` for the logs of Jobs and the inputs of scanners")
	flags.Var((*span)(&o.deploy.Timeout), "timeout", "how long to wait for the rollout")
	flags.Var((*span)(&o.deploy.LockWait), "lock-wait", "how long to wait for another deploy of the same file and environment")
	flags.StringVar(&origin.trigger, "trigger-integration", "", "`name` of the trigger, for notifications")
	flags.StringVar(&origin.reason, "trigger-reason", "", "the trigger's reason, as `text` for notifications")
	flags.StringVar(&origin.pipelineRun, "pipelinerun-name", "", "`name` of the PipelineRun, for notifications")
	flags.StringVar(&origin.logs, "grafana-saas-deploy-url", "", "`URL` of the deploy's logs, for notifications")
	return cmd
}

// deployOrigin is what started a deploy.
type deployOrigin struct{ trigger, reason, pipelineRun, logs string }

func (o deployOrigin) String() string {
	var parts []string
	for _, part := range [][2]string{{"Trigger", o.trigger}, {"Reason", o.reason}, {"PipelineRun", o.pipelineRun}, {"Logs", o.logs}} {
		if part[1] != "" {
			parts = append(parts, part[0]+": "+part[1])
		}
	}
	return strings.Join(parts, " | ")
}

func (a *app) showChanged(ctx context.Context, o *deployOptions, since []string) error {
	before, remove, err := a.open(o.workspace).Earlier(ctx, since)
	if err != nil {
		return err
	}
	defer remove()
	return a.showDeploy(ctx, o, false, before)
}

func (a *app) showDeploy(ctx context.Context, o *deployOptions, apply bool, before *workspace.Workspace) error {
	result, err := o.deploy.Pass(ctx, a.open(o.workspace), apply, before)
	if problem.IsUsage(err) {
		return err
	}
	if err != nil {
		result = deploy.Gather(apply, problem.Of(err))
	}
	return a.show(view{text: result.WriteText, json: asJSON(result), problems: result.Problems, changes: o.detailed && len(result.Actions) > 0})
}
