package ordering

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"drover/internal/lib/term"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

// mostShown is how many clusters a list in text has; JSON has all.
const mostShown = 20

// Change is what an order would do to one cluster in one rollout.
type Change struct {
	report.Place
	Before Standing `json:"before"`
	After  Standing `json:"after"`
}

// Standing is where a cluster stands, and what a pass would write for it.
type Standing struct {
	Status  plan.Status     `json:"status"`
	Reason  string          `json:"reason"`
	Holds   []report.Hold   `json:"holds"`
	Actions []report.Action `json:"actions"`
}

// changes returns the clusters whose status, holds or writes differ between two plans.
func changes(before, after *upgrade.Result) []Change {
	_, old := standings(before)
	places, next := standings(after)
	found := []Change{}
	for _, place := range places {
		c := Change{Place: place, Before: old[place], After: next[place]}
		if c.Before.Status != c.After.Status || len(c.Before.beyond(c.After))+len(c.After.beyond(c.Before)) > 0 {
			found = append(found, c)
		}
	}
	return found
}

func standings(result *upgrade.Result) (places []report.Place, byPlace map[report.Place]Standing) {
	byPlace = map[report.Place]Standing{}
	for _, row := range report.Rows(result) {
		c := row.Full()
		c.Holds = gathered(c.Holds, len(row.Standing.Member.Available))
		places = append(places, c.Place)
		byPlace[c.Place] = Standing{Status: c.Status, Reason: c.Reason, Holds: c.Holds, Actions: []report.Action{}}
	}
	for a := range report.Actions(result) {
		s := byPlace[a.Place]
		s.Actions = append(s.Actions, a)
		byPlace[a.Place] = s
	}
	return places, byPlace
}

// gathered makes one hold of a freeze or a schedule that the fast lane has had listed for each of so many versions.
func gathered(holds []report.Hold, versions int) []report.Hold {
	repeats := map[string]int{}
	for _, h := range holds {
		if h.Version != "" && (h.Reason == plan.HoldFrozen || h.Reason == plan.HoldSchedule) && !strings.Contains(h.Message, h.Version) {
			repeats[h.Message]++
		}
	}
	all, listed := []report.Hold{}, map[string]bool{}
	for _, h := range holds {
		if versions > 0 && repeats[h.Message] == versions {
			if listed[h.Message] {
				continue
			}
			h.Version, listed[h.Message] = "", true
		}
		all = append(all, h)
	}
	return all
}

// item is a hold or a write, in words.
type item struct{ kind, text string }

// Gone returns the holds and writes that the order would end, in words.
func (c Change) Gone() []string { return texts(c.Before.beyond(c.After)) }

// Added returns those that it would bring.
func (c Change) Added() []string { return texts(c.After.beyond(c.Before)) }

func texts(items []item) (all []string) {
	for _, i := range items {
		all = append(all, i.text)
	}
	return all
}

// beyond returns the holds and writes that the other standing lacks.
func (s Standing) beyond(other Standing) (items []item) {
	for _, h := range s.Holds {
		if !slices.ContainsFunc(other.Holds, func(o report.Hold) bool { return sameHold(h, o) }) {
			text := h.Message
			if !strings.Contains(text, h.Version) {
				text = "for " + h.Version + ", " + text
			}
			items = append(items, item{"hold " + string(h.Reason), text})
		}
	}
	for _, a := range s.Actions {
		if !slices.ContainsFunc(other.Actions, func(o report.Action) bool { return sameWrite(a, o) }) {
			items = append(items, item{"write", a.String()})
		}
	}
	return items
}

// sameHold overlooks the figures that move while the two plans are made, such as the days of soak.
func sameHold(a, b report.Hold) bool {
	causes := func(h report.Hold) [7]string {
		return [7]string{h.Version, h.Source, h.Workload, h.Sector, h.Mutex, h.NodePool, h.Publisher}
	}
	sameCount := a.Reason != plan.HoldApproval || a.Message == b.Message
	return a.Reason == b.Reason && causes(a) == causes(b) && slices.Equal(a.Clusters, b.Clusters) && sameCount
}

// sameWrite overlooks the drift of a start that is counted from the present.
func sameWrite(a, b report.Action) bool {
	const driftMinutes = 2
	return a.Kind == b.Kind && a.Version == b.Version && a.NodePool == b.NodePool && a.Gate == b.Gate && a.At.Sub(b.At).Abs().Minutes() < driftMinutes
}

func writeChanges(w io.Writer, style term.Style, changes []Change) {
	for _, c := range changes[:min(len(changes), mostShown)] {
		status := string(c.After.Status)
		if c.Before.Status != c.After.Status {
			status = cmp.Or(string(c.Before.Status), "not planned") + " -> " + status
		}
		fmt.Fprintf(w, "\n%s  %s\n", style.Paint(term.Bold, c.Label()), status)
		table := term.Table{Indent: "  "}
		for _, gone := range c.Before.beyond(c.After) {
			table.Add(term.Cell{Text: "-", Color: term.Red}, term.Cell{Text: gone.kind}, term.Cell{Text: gone.text})
		}
		for _, added := range c.After.beyond(c.Before) {
			table.Add(term.Cell{Text: "+", Color: term.Green}, term.Cell{Text: added.kind}, term.Cell{Text: added.text})
		}
		table.Write(w, style)
	}
	if more := len(changes) - mostShown; more > 0 {
		fmt.Fprintf(w, "\n%d more are listed with -o json.\n", more)
	}
	if len(changes) == 0 {
		fmt.Fprintln(w, "No hold or booking of a cluster would change at present.")
	} else {
		fmt.Fprintln(w)
	}
}
