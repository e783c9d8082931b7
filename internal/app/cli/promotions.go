package cli

import (
	"github.com/spf13/cobra"

	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	"drover/internal/delivery/promotion"
	"drover/internal/lib/problem"
)

// declarePromotions adds the flags that the promotions commands share with the service.
func declarePromotions(cmd *cobra.Command, cfg *jobs.PromotionsConfig) {
	cmd.Flags().Var((*nonEmpty)(&cfg.Environment), "env-name", "promote only in the environment of this `name`")
	cmd.Flags().Var((*nonEmpty)(&cfg.App), "app-name", "promote only the saas files of the app of this `name`")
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
	var where workspace.Config
	var cfg jobs.PromotionsConfig
	var detailed bool
	apply := verb == "apply"
	cmd := &cobra.Command{
		Use: verb, Short: short, Args: arguments(), ValidArgsFunction: cobra.NoFileCompletions,
		Example: "  drover promotions " + verb + " --data app-interface --config config.toml --state state.db",
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := jobs.NewPromotions(a.open(where), cfg).Pass(cmd.Context(), apply)
			if problem.IsUsage(err) {
				return err
			}
			if err != nil {
				result = promotion.NewResult(apply, problem.Of(err))
			}
			return a.show(view{text: result.WriteText, json: asJSON(result), problems: result.Problems, changes: detailed && len(result.Actions) > 0})
		},
	}
	declareDataAndState(cmd, &where)
	declareRepo(cmd, &where.Repo)
	declarePromotions(cmd, &cfg)
	if !apply {
		declareAt(cmd, &cfg.At)
		cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit with 3 if there are promotions and nothing failed")
	}
	return cmd
}
