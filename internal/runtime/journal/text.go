package journal

import (
	"encoding/csv"
	"io"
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

// WriteCSV writes a header and a row for each entry.
func WriteCSV(w io.Writer, entries []Entry) error {
	rows := [][]string{{"at", "kind", "actor", "env", "orgId", "org", "rollout", "addon", "sector", "clusterId", "cluster", "nodePool", "from", "version", "start", "order", "why", "id", "commit"}}
	stamp := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.UTC().Format(time.RFC3339)
	}
	for _, e := range entries {
		order := ""
		if e.Order != nil {
			order = e.Order.ID + ": " + e.Order.String()
		}
		row := []string{stamp(e.At), string(e.Kind), e.Actor, e.Env, e.OrgID, e.Org, e.Rollout, e.Addon, e.Sector, e.ClusterID, e.Cluster, e.Pool, e.From, e.Version, stamp(e.Start), order, e.Why, e.ID, e.Commit}
		rows = append(rows, row)
	}
	return WriteRows(w, rows)
}

// WriteRows writes CSV whose cells stay text in a spreadsheet and on a terminal. It changes the rows.
func WriteRows(w io.Writer, rows [][]string) error {
	for _, row := range rows {
		for i, cell := range row {
			// A spreadsheet would run such a cell as a formula.
			if trimmed := strings.TrimLeft(cell, " \t\r\n"); trimmed != "" && strings.ContainsAny(trimmed[:1], "=+-@") {
				cell = "'" + cell
			}
			row[i] = term.Safe(cell)
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
