package cli

import (
	"github.com/spf13/cobra"

	"drover/internal/announce/writeback"
	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	"drover/internal/lib/problem"
)

// declareWriteBack adds the flags that the write-back commands share with the service.
func declareWriteBack(cmd *cobra.Command, cfg *jobs.WriteBackConfig) {
	cmd.Flags().Var((*nonEmpty)(&cfg.AutoMerge), "write-back-label", "`label` that lets the request for new versions merge unreviewed (default: none)")
	complete(cmd, "write-back-label")
}

func (a *app) writeBackCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:     "write-back",
		Short:   "Keep spec.version in cluster files at the version that each cluster runs",
		Example: "  drover write-back plan --data app-interface --config config.toml",
	}, a.writeBackPass("plan", "Show which versions apply would write; write nothing"),
		a.writeBackPass("apply", "Write the versions that are behind, in the working tree or by merge request"))
}

func (a *app) writeBackPass(verb, short string) *cobra.Command {
	var where workspace.Config
	var cfg jobs.WriteBackConfig
	var detailed bool
	apply := verb == "apply"
	cmd := &cobra.Command{
		Use: verb, Short: short, Args: arguments(), ValidArgsFunction: cobra.NoFileCompletions,
		Example: "  drover write-back " + verb + " --data app-interface --config config.toml",
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := jobs.NewWriteBack(a.open(where), cfg).Pass(cmd.Context(), apply)
			if problem.IsUsage(err) {
				return err
			}
			if err != nil {
				result = writeback.NewResult(apply, problem.Of(err))
			}
			return a.show(view{text: result.WriteText, json: asJSON(result), problems: result.Problems, changes: detailed && result.Pending()})
		},
	}
	declareDataAndState(cmd, &where)
	declareRepo(cmd, &where.Repo)
	declareWriteBack(cmd, &cfg)
	if !apply {
		cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit with 3 if apply would write something and nothing failed")
	}
	return cmd
}
