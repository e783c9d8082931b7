package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"drover/internal/app/workspace"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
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
			h, err := a.history(cmd.Context(), &o)
			if problem.IsUsage(err) {
				return err
			}
			v := view{text: h.Write, json: asJSON(h), problems: h.Problems}
			if a.output == outputCSV {
				// The buffer under it keeps a failed write for show to report.
				v.text = func(w io.Writer, _ term.Style) { _ = journal.WriteCSV(w, h.Entries) }
			}
			return a.show(v)
		},
	}
	declareDataAndState(cmd, &o.workspace)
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

func (a *app) history(ctx context.Context, o *historyOptions) (journal.History, error) {
	q := o.query
	q.Since, q.Until = o.since.before(a.Now()), o.until.before(a.Now())
	if !q.Until.IsZero() && !q.Since.Before(q.Until) {
		return journal.History{}, problem.Usagef("--since must be before --until")
	}
	store, err := a.open(o.workspace).ViewStore(ctx)
	if err != nil {
		return journal.History{Entries: []journal.Entry{}, Problems: problem.Of(err)}, err
	}
	defer store.Close()
	return (&journal.Reader{Store: store}).History(ctx, q), nil
}
