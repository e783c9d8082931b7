package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/client/kube"
	"drover/internal/delivery/deploy"
	"drover/internal/delivery/manifest"
	"drover/internal/delivery/promotion"
	"drover/internal/delivery/render"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/source"
	"drover/internal/lib/problem"
	"drover/internal/runtime/notify"
	"drover/internal/runtime/state"
)

const (
	deployWorkers = 10
	deployPoll    = 4 * time.Second
	// deployLockWait outlasts another deploy's writes, and the lock of one that was killed.
	deployLockWait = 10 * time.Minute
)

func (a *app) deployCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "deploy",
		Short: "Bring the objects of a saas file to the namespaces of an environment",
		Example: `  drover deploy plan --saas-file-name saas-shop --env-name stage --data app-interface --config config.toml
  drover deploy render -f template.yml -p IMAGE_TAG=abc1234`,
	}, a.deployPlanCommand(), a.deployApplyCommand(), a.deployRenderCommand())
}

type deployOptions struct {
	data              dataOptions
	store             storeOptions
	notify            notifyOptions
	file, env, helm   nonEmpty
	workers           positive
	timeout, lockWait span
	// These only go into messages.
	trigger, reason, pipelineRun, dashboard string
}

func (o *deployOptions) declare(cmd *cobra.Command) {
	o.data.declare(cmd)
	o.helm, o.workers = "helm", deployWorkers
	flags := cmd.Flags()
	flags.Var(&o.file, "saas-file-name", "`name` of the saas file")
	flags.Var(&o.env, "env-name", "`name` of the environment")
	flags.Var(&o.helm, "helm", "`program` for the helm provider")
	flags.Var(&o.workers, "thread-pool-size", "most targets, clusters or objects worked on at once")
	cmd.Args, cmd.ValidArgsFunction = arguments(), cobra.NoFileCompletions
}

func (o *deployOptions) needUnit() error {
	if o.file == "" || o.env == "" {
		return usagef("give both --saas-file-name and --env-name")
	}
	return nil
}

func (a *app) deployPlanCommand() *cobra.Command {
	var o deployOptions
	var since dataOptions
	var detailed bool
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what apply would change, as a diff without secrets; write nothing",
		Example: `  drover deploy plan --saas-file-name saas-shop --env-name stage
  drover deploy plan --data my-branch --changed-since main`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch err := o.needUnit(); {
			case since.sources == nil && err != nil:
				return usagef("%v, or --changed-since", err)
			case since.sources != nil && o.file+o.env != "":
				return usagef("--changed-since finds the files and environments itself")
			}
			since.config = o.data.config
			result, err := a.deploy(cmd.Context(), &o, false, &since)
			if err == nil && detailed && len(result.Actions) > 0 {
				return exitChanges
			}
			return err
		},
	}
	o.declare(cmd)
	o.store.declare(cmd)
	cmd.Flags().StringArrayVar(&since.sources, "changed-since", nil, "plan each file and environment that differs from the data at this `source`; repeatable")
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit with 3 if there are changes and nothing failed")
	return cmd
}

func (a *app) deployApplyCommand() *cobra.Command {
	o := deployOptions{timeout: span(deploy.DefaultTimeout), lockWait: span(deployLockWait)}
	cmd := &cobra.Command{
		Use:     "apply",
		Short:   "Apply and prune, wait for the rollout, and publish the result",
		Example: "  drover deploy apply --saas-file-name saas-shop --env-name stage --data app-interface --config config.toml",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.needUnit(); err != nil {
				return err
			}
			if err := o.notify.resolve(a.Getenv); err != nil {
				return err
			}
			_, err := a.deploy(cmd.Context(), &o, true, &dataOptions{})
			return err
		},
	}
	o.declare(cmd)
	o.store.declare(cmd)
	o.notify.declare(cmd)
	flags := cmd.Flags()
	flags.Var(&o.timeout, "timeout", "how long to wait for the rollout")
	flags.Var(&o.lockWait, "lock-wait", "how long to wait for another deploy of the same file and environment")
	flags.StringVar(&o.trigger, "trigger-integration", "", "`name` of the trigger, for notifications")
	flags.StringVar(&o.reason, "trigger-reason", "", "the trigger's reason, as `text` for notifications")
	flags.StringVar(&o.pipelineRun, "pipelinerun-name", "", "`name` of the PipelineRun, for notifications")
	flags.StringVar(&o.dashboard, "grafana-saas-deploy-url", "", "`URL` of the deploy's logs, for notifications")
	return cmd
}

func (o *deployOptions) context() string {
	var parts []string
	for _, part := range [][2]string{{"Trigger", o.trigger}, {"Reason", o.reason}, {"PipelineRun", o.pipelineRun}, {"Logs", o.dashboard}} {
		if part[1] != "" {
			parts = append(parts, part[0]+": "+part[1])
		}
	}
	return strings.Join(parts, " | ")
}

// loadSaas reads the saas files, and whatever else the schemas name.
func (a *app) loadSaas(ctx context.Context, o *dataOptions) (data, *saas.Set, error) {
	d, err := o.load(ctx, a.Env, saas.Schemas())
	if err == nil && d.tree == nil {
		err = errNoSaasFiles
	}
	if err != nil {
		return d, nil, err
	}
	return d, saas.Load(d.tree, d.settings), nil
}

var errNoSaasFiles = usagef("this needs saas files: give --data")

// deployEngine returns one that has no store yet.
func (a *app) deployEngine(ctx context.Context, o *deployOptions) (*deploy.Engine, problem.List, error) {
	d, set, err := a.loadSaas(ctx, &o.data)
	if err != nil {
		return nil, nil, err
	}
	from := source.New(source.NewClients(userAgent(), a.Getenv), set, d.secrets)
	return &deploy.Engine{
		Tree: d.tree, Set: set, Settings: d.settings, Secrets: d.secrets, Source: from, Kube: kube.NewPool(userAgent(), a.Getenv),
		Renderer: &render.Renderer{Source: from, Mask: &manifest.Mask{}, Helm: render.Helm{Program: string(o.helm), Getenv: a.Getenv}},
		Timeout:  time.Duration(o.timeout), Poll: deployPoll, LockWait: time.Duration(o.lockWait), Workers: int(o.workers), Now: a.Now, Progress: a.notef,
		Sinks: o.notify.sinks, Slack: notify.Slack{API: string(o.notify.slackAPI), UserAgent: userAgent()}, Context: o.context(),
	}, d.problems, nil
}

func (a *app) records(store state.Store) promotion.Records {
	return promotion.Records{Store: store, ForSecurity: strings.EqualFold(a.Getenv("USED_FOR_SECURITY"), "true")}
}

func (a *app) deploy(ctx context.Context, o *deployOptions, apply bool, since *dataOptions) (*deploy.Result, error) {
	result, err := a.runDeploy(ctx, o, apply, since)
	if isUsage(err) {
		return nil, err
	}
	if err != nil {
		result = deploy.Gather(apply, problemsOf(err))
	}
	return result, a.show(view{text: result.WriteText, json: asJSON(result), problems: result.Problems})
}

func (a *app) runDeploy(ctx context.Context, o *deployOptions, apply bool, since *dataOptions) (*deploy.Result, error) {
	engine, problems, err := a.deployEngine(ctx, o)
	if err != nil {
		return nil, err
	}
	unit, missing := deploy.Find(engine.Set, string(o.file), string(o.env))
	if since.sources == nil && missing != nil || problems.Failed() {
		return deploy.Gather(apply, append(problems, missing...)), nil
	}
	store, err := a.storeFor(ctx, apply, &o.store, &o.data)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	engine.Records = a.records(store)
	switch {
	case apply:
		return deploy.Gather(true, problems, engine.Apply(ctx, unit)), nil
	case since.sources == nil:
		return deploy.Gather(false, problems, engine.Plan(ctx, unit)), nil
	}
	_, before, err := a.loadSaas(ctx, since)
	if err != nil {
		return nil, err
	}
	engine.Renderer.Unreviewed = true
	return engine.Changed(ctx, before), nil
}
