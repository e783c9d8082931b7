package record

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
)

// Query asks for a part of the journal of deploys. An empty field lets all pass.
type Query struct {
	SaasFiles, Environments, Clusters, Namespaces []string
	// Commits may be cut short.
	Commits      []string
	Kinds        []journal.Kind
	Since, Until time.Time
	// Limit keeps only the latest so many.
	Limit int
}

// Kinds returns the kinds of entry that deploys leave.
func Kinds() []journal.Kind {
	return []journal.Kind{journal.Started, journal.Finished, journal.Failed, journal.RolledBack}
}

func deployOf(e journal.Entry) journal.Deploy { return ptr.Deref(e.Deploy, journal.Deploy{}) }

func (q Query) passes(e journal.Entry) bool {
	d := deployOf(e)
	begins := func(typed string) bool { return strings.HasPrefix(d.Commit, strings.ToLower(typed)) }
	return wants(q.SaasFiles, d.SaasFile) && wants(q.Environments, e.Env) && wants(q.Clusters, e.Cluster) &&
		wants(q.Namespaces, d.Namespace) && wants(q.Kinds, e.Kind) && (len(q.Commits) == 0 || slices.ContainsFunc(q.Commits, begins))
}

func wants[T comparable](wanted []T, value T) bool {
	return len(wanted) == 0 || slices.Contains(wanted, value)
}

// History is the answer to a query, oldest first.
type History struct {
	Entries  []journal.Entry `json:"entries"`
	Problems problem.List    `json:"problems"`
}

// ReadHistory answers a query.
func ReadHistory(ctx context.Context, store state.Store, q Query) History {
	entries, problems := (&journal.Reader{Store: store, Book: journal.Deploys}).Read(ctx, q.Since, q.Until)
	entries = slices.DeleteFunc(entries, func(e journal.Entry) bool { return !q.passes(e) })
	if q.Limit > 0 {
		entries = entries[max(0, len(entries)-q.Limit):]
	}
	return History{Entries: append([]journal.Entry{}, entries...), Problems: append(problem.List{}, problems...)}
}

// WriteText prints the history, less its problems.
func (h History) WriteText(w io.Writer, style term.Style) {
	if len(h.Entries) == 0 {
		if !h.Problems.Failed() {
			fmt.Fprintln(w, "The journal has no such deploy.")
		}
		return
	}
	colors := map[journal.Kind]term.Color{journal.Failed: term.Red, journal.Finished: term.Green}
	table := term.NewTable("TIME", "EVENT", "SAAS FILE", "ENVIRONMENT", "TARGET", "COMMIT", "DETAIL")
	for _, e := range h.Entries {
		d := deployOf(e)
		target := d.Template + " in " + e.Cluster + "/" + d.Namespace
		if d.Name != "" {
			target += " (" + d.Name + ")"
		}
		commit := fmt.Sprintf("%.7s", d.Commit)
		if d.Delete {
			commit = "deletion"
		}
		table.Add(term.Cell{Text: timetext.When(e.At)}, term.Cell{Text: string(e.Kind), Color: colors[e.Kind]},
			term.Cell{Text: d.SaasFile}, term.Cell{Text: e.Env}, term.Cell{Text: target}, term.Cell{Text: commit}, term.Cell{Text: e.Why})
	}
	table.Write(w, style)
}

// WriteCSV writes a header and a row for each entry.
func (h History) WriteCSV(w io.Writer) error {
	rows := [][]string{{"at", "kind", "actor", "saasFile", "env", "resourceTemplate", "name", "cluster", "namespace", "ref", "commit", "delete", "why", "id"}}
	for _, e := range h.Entries {
		d := deployOf(e)
		rows = append(rows, []string{
			e.At.UTC().Format(time.RFC3339), string(e.Kind), e.Actor, d.SaasFile, e.Env, d.Template, d.Name,
			e.Cluster, d.Namespace, d.Ref, d.Commit, fmt.Sprint(d.Delete), e.Why, e.ID,
		})
	}
	return journal.WriteRows(w, rows)
}
