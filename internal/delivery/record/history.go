package record

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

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

// Search returns the search that answers the query.
func (q Query) Search(store state.Store) journal.Search {
	return journal.Search{Store: store, Book: journal.Deploys, Since: q.Since, Until: q.Until, Wanted: q.passes, Limit: q.Limit}
}

// Layout is how the book of deploys is printed.
func Layout() journal.Layout {
	return journal.Layout{
		None:    "The journal has no such deploy.",
		Titles:  []string{"TIME", "EVENT", "SAAS FILE", "ENVIRONMENT", "TARGET", "COMMIT", "DETAIL"},
		Cells:   cellsOf,
		Columns: []string{"at", "kind", "actor", "saasFile", "env", "resourceTemplate", "name", "cluster", "namespace", "ref", "commit", "delete", "why", "id"},
		Row:     rowOf,
	}
}

var colors = map[journal.Kind]term.Color{journal.Failed: term.Red, journal.Finished: term.Green}

func cellsOf(e *journal.Entry) []term.Cell {
	d := deployOf(*e)
	target := d.Template + " in " + e.Cluster + "/" + d.Namespace
	if d.Name != "" {
		target += " (" + d.Name + ")"
	}
	commit := fmt.Sprintf("%.7s", d.Commit)
	if d.Delete {
		commit = "deletion"
	}
	return []term.Cell{
		{Text: timetext.When(e.At)}, {Text: string(e.Kind), Color: colors[e.Kind]},
		{Text: d.SaasFile}, {Text: e.Env}, {Text: target}, {Text: commit}, {Text: e.Why},
	}
}

func rowOf(e *journal.Entry) []string {
	d := deployOf(*e)
	return []string{
		e.At.UTC().Format(time.RFC3339), string(e.Kind), e.Actor, d.SaasFile, e.Env, d.Template, d.Name,
		e.Cluster, d.Namespace, d.Ref, d.Commit, fmt.Sprint(d.Delete), e.Why, e.ID,
	}
}
