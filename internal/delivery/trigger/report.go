package trigger

import (
	"fmt"
	"io"

	"drover/internal/delivery/trigger/plan"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
)

// Document is a result as JSON.
type Document struct {
	Applied  bool         `json:"applied"`
	Actions  []*Run       `json:"actions"`
	Targets  []Waiting    `json:"targets"`
	Problems problem.List `json:"problems"`
	Summary  Summary      `json:"summary"`
}

// Waiting is a wait with its text.
type Waiting struct {
	plan.Wait
	Message string `json:"message"`
}

// Document returns the result for programs. Its lists are never null.
func (r *Result) Document() Document {
	doc := Document{
		Applied: r.Applied, Actions: []*Run{}, Targets: []Waiting{},
		Problems: append(problem.List{}, r.AllProblems()...), Summary: r.Summary(),
	}
	for _, f := range r.Files {
		doc.Actions = append(doc.Actions, f.Runs...)
		for _, w := range f.Waits {
			doc.Targets = append(doc.Targets, Waiting{w, w.Text()})
		}
	}
	return doc
}

// WriteText prints the runs, the waits and a total.
func (r *Result) WriteText(w io.Writer, style term.Style) {
	doc := r.Document()
	var table term.Table
	for _, run := range doc.Actions {
		mark, text := r.describe(run)
		table.Add(mark, term.Cell{Text: run.SaasFile}, term.Cell{Text: run.Environment}, term.Cell{Text: text})
	}
	for _, wait := range doc.Targets {
		table.Add(term.Cell{Text: " "}, term.Cell{Text: wait.SaasFile}, term.Cell{Text: wait.Environment},
			term.Cell{Text: fmt.Sprintf("%s waits: %s", wait.Target, wait.Message)})
	}
	table.Write(w, style)

	s, total := doc.Summary, "Plan: %s to start, %d waiting, %s to record, in %s"
	if r.Applied {
		total = "Applied: %s started, %d waiting, %s recorded, in %s"
	}
	fmt.Fprintf(w, total, term.Count(s.Runs, "run"), s.Waiting, term.Count(s.Recorded, "key"), term.Count(s.SaasFiles, "saas file"))
	if s.Errors > 0 {
		fmt.Fprint(w, "; ", term.Count(s.Errors, "error"))
	}
	fmt.Fprintln(w, ".")
}

func (r *Result) describe(run *Run) (mark term.Cell, text string) {
	mark, text = term.Cell{Text: "+", Color: term.Green}, "start"
	switch {
	case run.Status == Started && run.Name != "":
		text = "started " + run.Name
	case run.Status == Started:
		text = "started"
	case run.Status == Superseded:
		mark, text = term.Cell{Text: "-", Color: term.Yellow}, "superseded"
	case r.Applied:
		mark, text = term.Cell{Text: "!", Color: term.Red}, "not started"
	}
	if run.Resumed {
		text += " (left open by an earlier pass)"
	}
	return mark, fmt.Sprintf("%s for %s: %s", text, run.Trigger, run.Reason)
}
