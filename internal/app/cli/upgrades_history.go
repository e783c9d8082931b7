package cli

import (
	"github.com/spf13/cobra"

	"drover/internal/app/api"
	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	"drover/internal/runtime/journal"
)

const outputCSV = "csv"

type historyOptions struct {
	workspace    workspace.Config
	query        journal.Query
	since, until moment
}

func (a *app) upgradesHistoryCommand() *cobra.Command {
	var o historyOptions
	cmd := &cobra.Command{
		Use:   "history",
		Short: "List what was booked, started, finished, failed, withdrawn and ordered, and why",
		Long: `List what was booked, started, finished, failed, withdrawn and ordered, and why.
It reads only the state, which keeps 400 days. The oldest entry comes first.`,
		Example: `  drover upgrades history --since 7d --kind failed,halted
  drover upgrades history --cluster prod-1 -o csv > prod-1.csv`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			q := &api.History{Query: o.query, CSV: a.output == outputCSV}
			q.Query.Since, q.Query.Until = o.since.before(a.Now()), o.until.before(a.Now())
			return a.ask(cmd.Context(), q, jobs.NewUpgrades(a.open(o.workspace), jobs.UpgradesConfig{}))
		},
	}
	declareDataAndState(cmd, &o.workspace)
	a.declareServer(cmd)
	a.declareOutput(cmd, outputCSV)
	wordsFlag(cmd, &o.query.Filter.Orgs, "org", "only the organization or fleet with this `name` or id")
	wordsFlag(cmd, &o.query.Filter.Sectors, "sector", "only the sector of this `name`")
	wordsFlag(cmd, &o.query.Filter.Clusters, "cluster", "only the cluster with this `name` or id")
	wordsFlag(cmd, &o.query.Filter.Versions, "version", "only what concerns this `version`")
	wordsFlag(cmd, &o.query.Filter.Actors, "actor", "only what this `actor` did")
	wordsFlag(cmd, &o.query.Filter.Kinds, "kind", "only this `kind` of entry", journal.Kinds()...)
	cmd.Flags().Var(&o.since, "since", "from this time on, or from this long ago, such as 7d")
	cmd.Flags().Var(&o.until, "until", "up to this time, or up to this long ago")
	cmd.Flags().Var((*positive)(&o.query.Limit), "limit", "only the latest so many")
	onlyTyped(cmd, "version")
	return cmd
}
