package status

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
)

// Result is a survey's outcome, and also its JSON.
type Result struct {
	At       time.Time      `json:"at"`
	Targets  []*Target      `json:"targets"`
	Summary  map[Status]int `json:"summary"`
	Problems problem.List   `json:"problems"`
}

// Unsettled reports whether a target is not known to be as the data says.
func (r *Result) Unsettled() bool {
	return slices.ContainsFunc(r.Targets, func(t *Target) bool {
		return t.Status != Current && t.Status != Deleted && t.Status != Disabled
	})
}

// WriteText prints a row for each target, the details of those that have any, and a total.
func (r *Result) WriteText(w io.Writer, style term.Style) {
	if len(r.Targets) == 0 {
		if !r.Problems.Failed() {
			fmt.Fprintln(w, "There is no such target.")
		}
		return
	}
	colors := map[Status]term.Color{
		Current: term.Green, Behind: term.Yellow, Deploying: term.Cyan, Failed: term.Red, Interrupted: term.Red, Drifted: term.Red,
	}
	table := term.NewTable("SAAS FILE", "ENVIRONMENT", "TARGET", "WANTED", "DEPLOYED", "WHEN", "STATUS", "WAITS FOR")
	for _, t := range r.Targets {
		var when string
		if t.Deployed != nil {
			when = timetext.When(t.Deployed.Ended)
		}
		var reasons []string
		for _, wait := range t.Waits {
			reasons = append(reasons, wait.Code())
		}
		table.Add(term.Cell{Text: t.SaasFile}, term.Cell{Text: t.Environment}, term.Cell{Text: t.String()},
			term.Cell{Text: t.WantedText()}, term.Cell{Text: t.DeployedText()}, term.Cell{Text: when},
			term.Cell{Text: string(t.Status), Color: colors[t.Status]}, term.Cell{Text: strings.Join(slices.Compact(reasons), ", ")})
	}
	table.Write(w, style)
	r.writeDetails(w, style)

	var counts []string
	for _, status := range Statuses() {
		if n := r.Summary[status]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, status))
		}
	}
	fmt.Fprintf(w, "\n%s\n", style.Paint(term.Bold, term.Count(len(r.Targets), "target")+": "+strings.Join(counts, ", ")+"."))
	if r.Summary[Unknown] > 0 {
		fmt.Fprintln(w, "An unknown target may well be running: drover knows only the deploys that it made with this state.")
	}
}

// Code is the reason, with its subject where it would be unclear alone.
func (w Wait) Code() string {
	switch w.Reason {
	case "not-deployed", "deploy-failed":
		return "publisher " + w.Reason
	case "due", "requested", "failed", "running", "queued", "unknown":
		return string(w.Step) + " " + w.Reason
	}
	return w.Reason
}

func (r *Result) writeDetails(w io.Writer, style term.Style) {
	for _, t := range r.Targets {
		// After a switch to drover, every target would repeat this.
		lines := slices.DeleteFunc(t.Details(), func(line string) bool { return line == noRecord })
		if len(lines) > 0 {
			fmt.Fprintf(w, "\n%s\n", style.Paint(term.Bold, t.SaasFile+": "+t.String()))
		}
		for _, line := range lines {
			fmt.Fprintln(w, "  "+term.Safe(line))
		}
	}
}
