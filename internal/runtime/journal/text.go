package journal

import (
	"strings"
	"time"

	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
)

// shortCommit is how many digits of a commit a line of text gives.
const shortCommit = 12

// Subject names what the entry is about.
func (e Entry) Subject() string {
	switch {
	case e.Order != nil:
		return "order " + e.Order.ID
	case e.Cluster == "":
		return e.Org
	}
	return e.Org + "/" + e.Cluster
}

// Detail says what happened, without its kind, subject or actor.
func (e Entry) Detail() string {
	var parts []string
	add := func(prefix, value string) {
		if value != "" {
			parts = append(parts, prefix+value)
		}
	}
	if e.Order != nil {
		add("", e.Order.String())
	} else {
		add("add-on ", e.Addon)
		add("node pool ", e.Pool)
		if e.From != "" && e.From != e.Version {
			add("", e.From+" ->")
		}
		add("", e.Version)
	}
	if (e.Kind == Booked || e.Kind == Withdrawn || e.Kind == Cancelled) && !e.Start.IsZero() {
		add("for ", timetext.When(e.Start))
	}
	if len(parts) > 0 && e.Why != "" {
		parts[len(parts)-1] += ":"
	}
	add("", e.Why)
	if e.Commit != "" {
		parts = append(parts, "(data at commit "+e.Commit[:min(len(e.Commit), shortCommit)]+")")
	}
	return strings.Join(parts, " ")
}

// UpgradesLayout is how the book of upgrades is printed.
func UpgradesLayout() Layout {
	return Layout{
		None:   "The journal has no such entry.",
		Titles: []string{"TIME", "EVENT", "SUBJECT", "ACTOR", "DETAIL"},
		Cells:  cellsOf,
		Columns: []string{
			"at", "kind", "actor", "env", "orgId", "org", "rollout", "addon", "sector", "clusterId", "cluster", "nodePool",
			"from", "version", "start", "order", "why", "id", "commit",
		},
		Row: rowOf,
	}
}

var colors = map[Kind]term.Color{Failed: term.Red, CheckFailed: term.Red, Halted: term.Red, Stuck: term.Red, Withdrawn: term.Yellow, Finished: term.Green}

func cellsOf(e *Entry) []term.Cell {
	return []term.Cell{{Text: timetext.When(e.At)}, {Text: string(e.Kind), Color: colors[e.Kind]}, {Text: e.Subject()}, {Text: e.Actor}, {Text: e.Detail()}}
}

func rowOf(e *Entry) []string {
	stamp := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.UTC().Format(time.RFC3339)
	}
	order := ""
	if e.Order != nil {
		order = e.Order.ID + ": " + e.Order.String()
	}
	return []string{
		stamp(e.At), string(e.Kind), e.Actor, e.Env, e.OrgID, e.Org, e.Rollout, e.Addon, e.Sector, e.ClusterID, e.Cluster, e.Pool,
		e.From, e.Version, stamp(e.Start), order, e.Why, e.ID, e.Commit,
	}
}
