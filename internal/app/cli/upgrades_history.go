package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
	"drover/internal/runtime/journal"
)

const outputCSV = "csv"

type historyOptions struct {
	data         dataOptions
	store        storeOptions
	filter       journal.Filter
	since, until moment
	limit        positive
}

type history struct {
	Entries  []journal.Entry `json:"entries"`
	Problems problem.List    `json:"problems"`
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
			if isUsage(err) {
				return err
			}
			h.Problems = append(problemsOf(err), h.Problems...)
			v := view{text: h.write, json: asJSON(h), problems: h.Problems}
			if a.output == outputCSV {
				// The buffer under it keeps a failed write for show to report.
				v.text = func(w io.Writer, _ term.Style) { _ = journal.WriteCSV(w, h.Entries) }
			}
			return a.show(v)
		},
	}
	o.data.declare(cmd)
	o.store.declare(cmd)
	a.declareOutput(cmd, outputCSV)
	wordsFlag(cmd, &o.filter.Orgs, "org", "only the organization with this `name` or id")
	wordsFlag(cmd, &o.filter.Sectors, "sector", "only the sector of this `name`")
	wordsFlag(cmd, &o.filter.Clusters, "cluster", "only the cluster with this `name` or id")
	wordsFlag(cmd, &o.filter.Versions, "version", "only what concerns this `version`")
	wordsFlag(cmd, &o.filter.Actors, "actor", "only what this `actor` did")
	wordsFlag(cmd, &o.filter.Kinds, "kind", "only this `kind` of entry", journal.Kinds()...)
	cmd.Flags().Var(&o.since, "since", "from this time on, or from this long ago, such as 7d")
	cmd.Flags().Var(&o.until, "until", "up to this time, or up to this long ago")
	cmd.Flags().Var(&o.limit, "limit", "only the latest so many")
	onlyTyped(cmd, "version")
	return cmd
}

func (a *app) history(ctx context.Context, o *historyOptions) (history, error) {
	h := history{Entries: []journal.Entry{}}
	since, until := o.since.before(a.Now()), o.until.before(a.Now())
	if !until.IsZero() && !since.Before(until) {
		return h, usagef("--since must be before --until")
	}
	store, exists, err := a.readStore(ctx, &o.store, &o.data)
	if err != nil {
		return h, err
	}
	defer store.Close()
	if !exists {
		a.notef("There is no state at %s yet.", store)
	}
	entries, problems := (&journal.Reader{Store: store}).Read(ctx, since, until)
	entries = slices.DeleteFunc(entries, func(e journal.Entry) bool { return !o.filter.Passes(e) })
	if o.limit > 0 {
		entries = entries[max(0, len(entries)-int(o.limit)):]
	}
	h.Entries, h.Problems = append(h.Entries, entries...), problems
	return h, nil
}

func (h history) write(w io.Writer, style term.Style) {
	if len(h.Entries) == 0 {
		if !h.Problems.Failed() {
			fmt.Fprintln(w, "The journal has no such entry.")
		}
		return
	}
	colors := map[journal.Kind]term.Color{journal.Failed: term.Red, journal.Halted: term.Red, journal.Stuck: term.Red, journal.Withdrawn: term.Yellow, journal.Finished: term.Green}
	table := term.NewTable("TIME", "EVENT", "SUBJECT", "ACTOR", "DETAIL")
	for _, e := range h.Entries {
		table.Add(term.Cell{Text: timetext.When(e.At)}, term.Cell{Text: string(e.Kind), Color: colors[e.Kind]},
			term.Cell{Text: e.Subject()}, term.Cell{Text: e.Actor}, term.Cell{Text: e.Detail()})
	}
	table.Write(w, style)
}
