package labels

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"drover/internal/data/datarepo"
	"drover/internal/labels/plan"
	"drover/internal/lib/term"
)

// WriteText prints a line for each change and for all that waits, the diffs, and a total.
func (r *Result) WriteText(w io.Writer, style term.Style) {
	for _, u := range r.Units {
		if len(u.Actions)+len(u.Withheld)+len(u.Prunable)+len(u.Notes)+len(u.Edits) > 0 {
			u.writeText(w, style)
		}
	}
	fmt.Fprintln(w, r.total())
}

func (r *UnitResult) writeText(w io.Writer, style term.Style) {
	title := map[Part]string{Fleet: "Fleet labels", Sync: "Label sync", Defaults: "Default policies"}[r.Part]
	fmt.Fprintln(w, style.Paint(term.Bold, title+": "+r.Name))
	table := term.Table{Indent: "  "}
	row := func(sign string, color term.Color, subject, text string) {
		table.Add(term.Cell{Text: sign, Color: color}, term.Cell{Text: subject}, term.Cell{Text: text})
	}
	for _, a := range r.Actions {
		sign, color := mark(a)
		row(sign, color, a.Subject(), describe(a)+remark(a))
	}
	for _, a := range r.Withheld {
		row("", term.Plain, a.Subject(), "would "+describe(a)+", but "+a.Withheld)
	}
	if !slices.ContainsFunc(r.Actions, func(a plan.Action) bool { return a.Kind == plan.DeleteLabel }) {
		for _, a := range r.Prunable {
			row("?", term.Yellow, a.Subject(), "--prune would "+describe(a))
		}
	}
	for _, n := range r.Notes {
		row("", term.Plain, plan.Action{Cluster: n.Cluster, Org: n.Org}.Subject(), n.Detail)
	}
	table.Write(w, style)
	for _, e := range r.Edits {
		e.writeText(w, style)
	}
	fmt.Fprintln(w)
}

func mark(a plan.Action) (string, term.Color) {
	switch {
	case a.Status == plan.Failed, a.Status == plan.Skipped:
		return "!", term.Red
	case a.Kind == plan.DeleteLabel, a.Kind == plan.DropFromInventory:
		return "-", term.Red
	case a.Old != nil:
		return "~", term.Yellow
	}
	return "+", term.Green
}

func describe(a plan.Action) string {
	switch {
	case a.Kind == plan.DropFromInventory:
		return "drop from the inventory"
	case a.Kind == plan.AddToInventory:
		var pairs []string
		for _, key := range slices.Sorted(maps.Keys(a.Labels)) {
			pairs = append(pairs, key+"="+a.Labels[key])
		}
		return strings.TrimSuffix("add to the inventory with "+strings.Join(pairs, ", "), " with ")
	case a.Kind == plan.DeleteLabel:
		return "delete " + a.Key + "=" + a.Value
	case a.Old != nil:
		return "set " + a.Key + "=" + a.Value + " (was " + cmp.Or(*a.Old, "empty") + ")"
	}
	return "set " + a.Key + "=" + a.Value
}

func remark(a plan.Action) (text string) {
	if a.Status != plan.Planned && a.Status != plan.Done {
		text = " [" + string(a.Status) + "]"
	}
	if a.Reason != "" {
		text += ": " + a.Reason
	}
	return text
}

func (e Edit) writeText(w io.Writer, style term.Style) {
	headline := map[datarepo.State]string{
		datarepo.Written: "Wrote " + e.File, datarepo.Opened: "Opened", datarepo.Updated: "Updated",
		datarepo.Open: "Waiting to be merged:", datarepo.Closed: "Closed", datarepo.Planned: "Would change " + e.File,
	}[e.State]
	if e.State == datarepo.Planned && e.Diff == "" {
		headline = "Would close"
	}
	fmt.Fprintln(w, "  "+term.Safe(strings.TrimSpace(headline+" "+e.URL)))
	for line := range strings.Lines(e.Diff) {
		color := map[byte]term.Color{'+': term.Green, '-': term.Red, '@': term.Cyan}[line[0]]
		fmt.Fprintln(w, "    "+style.Paint(color, strings.TrimRight(line, "\r\n")))
	}
}

// clusters counts a cluster once, however many inventories it enters or leaves.
func (r *Result) clusters(kind plan.Kind) int {
	ids := map[string]bool{}
	for _, u := range r.Units {
		for _, a := range u.Actions {
			if a.Kind == kind && (a.Status == plan.Planned || a.Status == plan.Done) {
				ids[a.ClusterID] = true
			}
		}
	}
	return len(ids)
}

func (r *Result) total() string {
	s := r.Summary()
	var parts []string
	add := func(n int, noun, planned, applied string) {
		if r.Applied {
			planned = applied
		}
		if n > 0 {
			parts = append(parts, term.Count(n, noun)+" "+planned)
		}
	}
	add(s.Set, "label", "to set", "set")
	add(s.Deleted, "label", "to delete", "deleted")
	add(r.clusters(plan.AddToInventory), "cluster", "to add", "added")
	add(r.clusters(plan.DropFromInventory), "cluster", "to drop", "dropped")
	add(s.Edits, "edit", "to make", "made")
	add(s.Failed, "change", "not possible", "not made")
	if len(parts) == 0 {
		parts = append(parts, "no changes")
	}
	add(s.Requested, "change", "waiting in Git", "waiting in Git")
	add(s.Withheld, "label", "withheld", "withheld")
	if s.Deleted == 0 {
		add(s.Prunable, "label", "that --prune would delete", "left to prune")
	}
	if errs := len(r.AllProblems().Errors()); errs > 0 {
		parts = append(parts, term.Count(errs, "error"))
	}
	total := "Plan: "
	if r.Applied {
		total = "Applied: "
	}
	total += strings.Join(parts, ", ") + "."
	if r.Applied && s.Added > 0 {
		total += " A new entry takes effect in the first pass that finds it in the data."
	}
	return total
}
