package cli

import (
	"context"

	"github.com/spf13/cobra"

	"drover/internal/app/api"
	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	"drover/internal/delivery/record"
	"drover/internal/delivery/status"
	"drover/internal/lib/problem"
)

func (a *app) deployStatusCommand() *cobra.Command {
	job := jobs.DeployStatus{Deploy: jobs.Deploy{Helm: "helm", Workers: deployWorkers}}
	var config workspace.Config
	var detailed bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show each target's wanted and deployed commit, and what it waits for",
		Long: `Show each target's wanted and deployed commit, and what it waits for. It writes nothing.
A target that drover has no record of is unknown: another tool may have deployed it.`,
		Example: `  drover deploy status --app-name shop
  drover deploy status --env-name production --drift --status failed,drifted`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := job.Pass(cmd.Context(), a.open(config))
			if problem.IsUsage(err) {
				return err
			}
			if err != nil {
				result = &status.Result{At: a.Now().UTC(), Targets: []*status.Target{}, Summary: map[status.Status]int{}, Problems: problem.Of(err)}
			}
			return a.show(view{text: result.WriteText, json: asJSON(result), problems: result.Problems, changes: detailed && result.Unsettled()})
		},
	}
	declareDataAndState(cmd, &config)
	filter := &job.Filter
	declareTargetFilters(cmd, &filter.SaasFiles, &filter.Environments, &filter.Clusters, &filter.Namespaces)
	wordsFlag(cmd, &filter.Apps, "app-name", "only the saas files of the app of this `name`")
	wordsFlag(cmd, &job.Statuses, "status", "only targets with this `status`", status.Statuses()...)
	flags := cmd.Flags()
	flags.BoolVar(&job.Drift, "drift", false, "also compare the clusters with what was deployed")
	flags.Var((*nonEmpty)(&job.Deploy.Helm), "helm", "`program` for the helm provider, with --drift")
	flags.BoolVar(&detailed, "detailed-exitcode", false, "exit with 3 if a target is not up to date and nothing failed")
	return cmd
}

func declareTargetFilters(cmd *cobra.Command, files, environments, clusters, namespaces *[]string) {
	wordsFlag(cmd, files, "saas-file-name", "only the saas file of this `name`")
	wordsFlag(cmd, environments, "env-name", "only the environment of this `name`")
	wordsFlag(cmd, clusters, "cluster", "only the cluster of this `name`")
	wordsFlag(cmd, namespaces, "namespace", "only the namespace of this `name`")
}

type deployHistoryOptions struct {
	workspace    workspace.Config
	query        record.Query
	since, until moment
}

func (a *app) deployHistoryCommand() *cobra.Command {
	var o deployHistoryOptions
	cmd := &cobra.Command{
		Use:   "history",
		Short: "List the deploys that started, finished and failed, and why",
		Long: `List the deploys that started, finished and failed, and why.
It reads only the state, which keeps 400 days. The oldest entry comes first.`,
		Example: `  drover deploy history --since 7d --kind failed
  drover deploy history --commit a1b2c3d -o csv`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.showAnswer(a.deployHistory(cmd.Context(), &o))
		},
	}
	declareDataAndState(cmd, &o.workspace)
	a.declareOutput(cmd, outputCSV)
	q := &o.query
	declareTargetFilters(cmd, &q.SaasFiles, &q.Environments, &q.Clusters, &q.Namespaces)
	wordsFlag(cmd, &q.Commits, "commit", "only the `commit` that begins so")
	wordsFlag(cmd, &q.Kinds, "kind", "only this `kind` of entry", record.Kinds()...)
	cmd.Flags().Var(&o.since, "since", "from this time on, or from this long ago, such as 7d")
	cmd.Flags().Var(&o.until, "until", "up to this time, or up to this long ago")
	cmd.Flags().Var((*positive)(&q.Limit), "limit", "only the latest so many")
	return cmd
}

func (a *app) deployHistory(ctx context.Context, o *deployHistoryOptions) (api.View, error) {
	q := o.query
	q.Since, q.Until = o.since.before(a.Now()), o.until.before(a.Now())
	if !q.Until.IsZero() && !q.Since.Before(q.Until) {
		return api.View{}, problem.Usagef("--since must be before --until")
	}
	return api.OpenHistory(ctx, a.open(o.workspace), q.Search, record.Layout(), a.output == outputCSV)
}
