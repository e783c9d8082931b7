package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"drover/internal/data/datarepo"
	"drover/internal/delivery/promotion"
	"drover/internal/delivery/promotion/job"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/source"
	"drover/internal/policy/brake/orders"
	"drover/internal/policy/brake/rules"
	"drover/internal/runtime/daemon"
	"drover/internal/runtime/state"
)

// promotionOptions narrow the subscribers.
type promotionOptions struct{ env, app nonEmpty }

func (o *promotionOptions) declare(cmd *cobra.Command) {
	cmd.Flags().Var(&o.env, "env-name", "promote only in the environment of this `name`")
	cmd.Flags().Var(&o.app, "app-name", "promote only the saas files of the app of this `name`")
}

func promotionSchemas() []string {
	return slices.Concat(saas.Schemas(), datarepo.Schemas, []string{rules.Schema})
}

func (a *app) promotionsCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:     "promotions",
		Short:   "Move subscribers to the commits that their publishers have deployed",
		Example: "  drover promotions plan --data app-interface --config config.toml",
	}, a.promotionsPass("plan", "Show which refs apply would move, and why the others wait; write nothing"),
		a.promotionsPass("apply", "Move the refs that are due, in the working tree or by merge request"))
}

func (a *app) promotionsPass(verb, short string) *cobra.Command {
	var sources dataOptions
	var where storeOptions
	var repo repoOptions
	var scope promotionOptions
	var at instant
	var detailed bool
	apply := verb == "apply"
	pass := func(ctx context.Context) (*promotion.Result, error) {
		d, err := sources.load(ctx, a.Env, promotionSchemas())
		if err != nil {
			return nil, err
		}
		store, err := a.storeFor(ctx, apply, &where, &sources)
		if err != nil {
			return nil, err
		}
		defer store.Close()
		open, err := a.promotions(ctx, d, store, source.NewClients(userAgent(), a.Getenv), &repo, scope, apply)
		if err != nil {
			return nil, err
		}
		p := open(ctx)
		p.Now = at.or(a.Now)()
		return p.Run(ctx, apply), nil
	}
	cmd := &cobra.Command{
		Use: verb, Short: short, Args: arguments(), ValidArgsFunction: cobra.NoFileCompletions,
		Example: "  drover promotions " + verb + " --data app-interface --config config.toml --state state.db",
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := pass(cmd.Context())
			if isUsage(err) {
				return err
			} else if err != nil {
				result = promotion.NewResult(apply, problemsOf(err))
			}
			if err = a.show(view{text: result.WriteText, json: asJSON(result), problems: result.Problems}); err == nil && detailed && len(result.Actions) > 0 {
				return exitChanges
			}
			return err
		},
	}
	sources.declare(cmd)
	where.declare(cmd)
	scope.declare(cmd)
	repo.register(cmd.Flags())
	if !apply {
		cmd.Flags().Var(&at, "at", "decide as of this time, such as 2026-03-03T09:30:00Z (default: now)")
		cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit with 3 if there are promotions and nothing failed")
	}
	return cmd
}

// promotions returns what opens a pass over loaded data.
func (a *app) promotions(ctx context.Context, d data, store state.Store, clients *source.Clients, o *repoOptions, scope promotionOptions, apply bool) (func(context.Context) *promotion.Pass, error) {
	if d.tree == nil {
		return nil, errNoSaasFiles
	}
	repo, err := a.lockedRepo(ctx, o, d, store)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) *promotion.Pass {
		set := saas.Load(d.tree, d.settings)
		book, problems := orders.Book(ctx, store, d.tree, apply)
		return &promotion.Pass{
			Set: set, Source: source.New(clients, set, d.secrets), Records: a.records(store), Book: book, Repo: repo,
			Environment: string(scope.env), App: string(scope.app), Now: a.Now(), Problems: slices.Concat(d.problems, problems),
		}
	}, nil
}

func (s *service) promotionsJob() daemon.Job[data] {
	o := s.options
	promotions, clients := &job.Job{DryRun: o.dryRun, Log: s.log}, source.NewClients(userAgent(), s.app.Getenv)
	s.schemas = append(s.schemas, promotionSchemas()...)
	return daemon.Job[data]{Name: job.Name, Integrations: []string{promotion.Integration}, Begin: func(ctx context.Context, d data) (daemon.Work, error) {
		open, err := s.app.promotions(ctx, d, s.store, clients, &o.repo, o.promotions, !o.dryRun)
		if err != nil {
			return daemon.Work{}, s.stopOnUsage(err)
		}
		return promotions.Begin(open), nil
	}}
}
