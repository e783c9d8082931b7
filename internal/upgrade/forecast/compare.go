package forecast

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
	"drover/internal/lib/version"
	"drover/internal/upgrade/report"
)

// markdownRows keeps a comment within what forges take.
const markdownRows = 100

// Effect is what a change does to one cluster.
type Effect string

// The effects, the gravest first.
const (
	EffectNever   Effect = "never"
	EffectRemoved Effect = "removed"
	EffectLater   Effect = "later"
	EffectEarlier Effect = "earlier"
	// EffectFurther is a cluster that gets to a version which it did not before.
	EffectFurther Effect = "further"
	EffectAdded   Effect = "added"
)

func effects() []Effect {
	return []Effect{EffectNever, EffectRemoved, EffectLater, EffectEarlier, EffectFurther, EffectAdded}
}

// Change is one cluster that fares differently.
type Change struct {
	report.Place
	Effect Effect `json:"effect"`
	// Version is the one whose arrival is compared. A time is zero where the forecast has none.
	Version string    `json:"version,omitempty"`
	Before  time.Time `json:"before,omitzero"`
	After   time.Time `json:"after,omitzero"`
	// Why is what keeps a stranded cluster back.
	Why string `json:"why,omitempty"`
}

// Comparison is what a change to the files does.
type Comparison struct {
	Summary  string         `json:"summary"`
	Counts   map[Effect]int `json:"counts"`
	Changes  []Change       `json:"changes"`
	Before   *Forecast      `json:"before"`
	After    *Forecast      `json:"after"`
	Problems problem.List   `json:"problems"`
}

// Compare sets two forecasts from the same moment side by side.
func Compare(before, after *Forecast) *Comparison {
	c := &Comparison{Counts: map[Effect]int{}, Changes: []Change{}, Before: before, After: after, Problems: slices.Concat(before.Problems, after.Problems).Sorted()}
	key := func(doc Cluster) [3]string {
		return [3]string{doc.OrgID, cmp.Or(doc.ClusterID, doc.Cluster), doc.Addon}
	}
	old := map[[3]string]Cluster{}
	for _, doc := range slices.Concat(before.Clusters, before.Addons) {
		old[key(doc)] = doc
	}
	for _, doc := range slices.Concat(after.Clusters, after.Addons) {
		if was, known := old[key(doc)]; !known {
			c.Changes = append(c.Changes, Change{Place: doc.Place, Effect: EffectAdded, After: doc.Arrives})
		} else if change := differ(was, doc, after.to); change.Effect != "" {
			c.Changes = append(c.Changes, change)
		}
		delete(old, key(doc))
	}
	for _, doc := range old {
		c.Changes = append(c.Changes, Change{Place: doc.Place, Effect: EffectRemoved, Before: doc.Arrives})
	}
	slices.SortFunc(c.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(slices.Index(effects(), a.Effect), slices.Index(effects(), b.Effect)), cmp.Compare(b.shift(), a.shift()), cmp.Compare(a.Label(), b.Label()))
	})
	for _, change := range c.Changes {
		c.Counts[change.Effect]++
	}
	c.Summary = c.summarize()
	return c
}

// furthest is the highest version that a cluster gets to, up to the target.
func (c *cluster) furthest(to version.Version) version.Version {
	highest := c.first.Running()
	for _, h := range c.hops {
		if _, whole := c.reaches(h.to); whole && highest.Less(h.to) {
			highest = h.to
		}
	}
	if !to.IsZero() {
		return version.Min(highest, to)
	}
	return highest
}

// differ compares the arrivals at the furthest version that either forecast takes the cluster to.
func differ(was, is Cluster, to version.Version) Change {
	goal := was.cluster.furthest(to)
	if other := is.cluster.furthest(to); goal.Less(other) {
		goal = other
	}
	change := Change{Place: is.Place, Version: goal.String()}
	first, _ := was.cluster.reaches(goal)
	second, _ := is.cluster.reaches(goal)
	if first != nil {
		change.Before = stamp(first.end)
	}
	if second != nil {
		change.After = stamp(second.end)
	}
	switch {
	case change.Before.Equal(change.After):
	case second == nil && is.Status != Later:
		h, _ := is.cluster.blocker(goal)
		change.Effect, change.Why = EffectNever, is.cluster.explain(h, goal, 0)
	case first == nil && was.Status != Later:
		change.Effect = EffectFurther
	case second == nil || first != nil && change.After.After(change.Before):
		change.Effect = EffectLater
	default:
		change.Effect = EffectEarlier
	}
	return change
}

func (c Change) shift() time.Duration {
	if c.Before.IsZero() || c.After.IsZero() {
		return 0
	}
	return c.After.Sub(c.Before).Abs()
}

func (c *Comparison) summarize() string {
	var parts []string
	for _, effect := range []Effect{EffectLater, EffectEarlier, EffectNever, EffectFurther, EffectAdded, EffectRemoved} {
		n := c.Counts[effect]
		if n == 0 {
			continue
		}
		text := fmt.Sprintf("%d %s", n, effect)
		if parts == nil {
			text = term.Count(n, "cluster") + " " + string(effect)
		}
		if most := c.Changes[slices.IndexFunc(c.Changes, func(ch Change) bool { return ch.Effect == effect })].shift(); most > 0 {
			text += " by up to " + term.Span(most)
		}
		parts = append(parts, text)
	}
	text := cmp.Or(strings.Join(parts, "; "), "No cluster's date changes")
	if c.Problems.Failed() {
		text += " (but there are errors, so this may be incomplete)"
	}
	return text
}

func (c Change) cells() []string {
	when := func(t time.Time) string {
		if t.IsZero() {
			return "-"
		}
		return timetext.When(t)
	}
	effect := string(c.Effect)
	switch {
	case c.Why != "":
		effect += ": " + c.Why
	case c.shift() > 0:
		effect += " by " + term.Span(c.shift())
	}
	return []string{c.Label(), cmp.Or(c.Version, "-"), when(c.Before), when(c.After), effect}
}

// Write prints the clusters that differ, and a summary.
func (c *Comparison) Write(w io.Writer, style term.Style) {
	if len(c.Changes) > 0 {
		table := term.NewTable("CLUSTER", "VERSION", "BEFORE", "AFTER", "CHANGE")
		for _, change := range c.Changes {
			var row []term.Cell
			for _, text := range change.cells() {
				row = append(row, term.Cell{Text: text})
			}
			table.Add(row...)
		}
		table.Write(w, style)
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "Before: %s\nAfter:  %s\n%s\n", term.Safe(c.Before.Headline()), term.Safe(c.After.Headline()), style.Paint(term.Bold, c.Summary+"."))
}

// WriteMarkdown prints the same for a merge request.
func (c *Comparison) WriteMarkdown(w io.Writer) {
	fmt.Fprintf(w, "### Upgrade forecast: %s\n\n- Before: %s\n- After: %s\n", c.Summary, markdown(c.Before.Headline()), markdown(c.After.Headline()))
	if len(c.Changes) > 0 {
		fmt.Fprint(w, "\n| Cluster | Version | Before | After | Change |\n|---|---|---|---|---|\n")
	}
	for _, change := range c.Changes[:min(len(c.Changes), markdownRows)] {
		for _, cell := range change.cells() {
			fmt.Fprint(w, "| ", markdown(cell), " ")
		}
		fmt.Fprintln(w, "|")
	}
	if more := len(c.Changes) - markdownRows; more > 0 {
		fmt.Fprintf(w, "\nAnd %d more.\n", more)
	}
	var errs []string
	for _, p := range c.Problems.Errors() {
		errs = append(errs, p.Error())
	}
	writeList(w, "Errors", errs)
	writeList(w, "Assumptions", c.After.Assumptions)
}

func writeList(w io.Writer, title string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(w, "\n%s:\n\n", title)
	}
	for _, item := range items[:min(len(items), markdownRows)] {
		fmt.Fprintln(w, "-", markdown(item))
	}
}

// markdown keeps users' text from becoming markup, a table cell or a mention.
func markdown(text string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(term.Safe(text), "://", ":\u200b//") {
		switch {
		case r == '<' || r == '>' || r == '&':
			fmt.Fprintf(&b, "&#%d;", r)
		case r == '@':
			b.WriteString("@&#8203;")
		case strings.ContainsRune("\\`*_[]|#!~$", r):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
