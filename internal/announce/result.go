package announce

import (
	"fmt"
	"io"

	"drover/internal/announce/plan"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
)

// Outcome is what became of a message.
type Outcome string

// The outcomes.
const (
	Planned  Outcome = "planned"
	Posted   Outcome = "posted"
	Recorded Outcome = "recorded"
	Failed   Outcome = "failed"
)

// Action is a message that was due.
type Action struct {
	plan.Message
	Outcome Outcome `json:"outcome"`
}

// Result is what a pass found and did.
type Result struct {
	Applied bool `json:"applied"`
	Init    bool `json:"init"`
	// Clusters is how many the pass covers.
	Clusters int          `json:"clusters"`
	Actions  []Action     `json:"actions"`
	Problems problem.List `json:"problems"`
	// failed is set if a read or a write failed, as opposed to a mistake in a file.
	failed bool
}

// NewResult returns a result with nothing but these problems.
func NewResult(apply bool, problems problem.List) *Result {
	return &Result{Applied: apply, Actions: []Action{}, Problems: append(problem.List{}, problems...)}
}

func (r *Result) add(m mark, outcome Outcome) {
	r.Actions = append(r.Actions, Action{Message: m.Message, Outcome: outcome})
}

func (r *Result) addAll(marks []mark, outcome Outcome) {
	for _, m := range marks {
		r.add(m, outcome)
	}
}

func (r *Result) fail(failures ...problem.Problem) {
	r.Problems = append(r.Problems, failures...)
	r.failed = r.failed || len(failures) > 0
}

func (r *Result) failMessage(m mark, err error) {
	r.add(m, Failed)
	r.fail(problem.New(m.file.Pos(), m.file.Subject(), "announce %s: %v", m.Version, err))
}

// WriteText prints a line for each message, and the totals.
func (r *Result) WriteText(w io.Writer, _ term.Style) {
	done := 0
	for _, a := range r.Actions {
		sign, event := "+", "is now running"
		if a.Kind == plan.Started {
			event = "is being upgraded to"
		}
		if a.Outcome == Failed {
			sign = "!"
		} else {
			done++
		}
		fmt.Fprintln(w, term.Safe(fmt.Sprintf("%s %s %s %s", sign, a.Cluster, event, a.Version)))
	}
	fmt.Fprintf(w, "%s: %s %s", term.Count(r.Clusters, "cluster"), term.Count(done, "message"), r.verb())
	if errs := len(r.Problems.Errors()); errs > 0 {
		fmt.Fprintf(w, ", %s", term.Count(errs, "error"))
	}
	fmt.Fprintln(w, ".")
}

func (r *Result) verb() string {
	switch {
	case r.Init && r.Applied:
		return "recorded and not posted"
	case r.Init:
		return "to record"
	case r.Applied:
		return "posted"
	}
	return "to post"
}
