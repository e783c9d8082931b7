package writeback

import (
	"cmp"
	"fmt"
	"io"

	"drover/internal/announce/clusters"
	"drover/internal/data/datarepo"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
)

// Outcome is what became of a move.
type Outcome string

// The outcomes.
const (
	Planned Outcome = "planned"
	Done    Outcome = "done"
	// Waiting means that a request was open already, and has yet to be merged.
	Waiting Outcome = "waiting"
	Failed  Outcome = "failed"
)

func outcomeOf(s datarepo.State) Outcome {
	switch s {
	case datarepo.Planned:
		return Planned
	case datarepo.Open:
		return Waiting
	}
	return Done
}

// Action is a spec.version that is behind.
type Action struct {
	Cluster string  `json:"cluster"`
	File    string  `json:"file"`
	From    string  `json:"from"`
	To      string  `json:"to"`
	Outcome Outcome `json:"outcome"`
}

// Skipped is a cluster for which nothing can be written now.
type Skipped struct {
	Cluster string `json:"cluster"`
	Reason  string `json:"reason"`
}

// Result is what a pass found and did.
type Result struct {
	Applied bool `json:"applied"`
	// Clusters is how many the pass covers.
	Clusters int       `json:"clusters"`
	Actions  []Action  `json:"actions"`
	Skipped  []Skipped `json:"skipped"`
	// Change is nil if the repository was not reached.
	Change   *datarepo.Outcome `json:"change,omitempty"`
	Problems problem.List      `json:"problems"`
	// failed is set if a read or a write failed, as opposed to a mistake in a file.
	failed bool
}

// NewResult returns a result with nothing but these problems.
func NewResult(apply bool, problems problem.List) *Result {
	return &Result{Applied: apply, Actions: []Action{}, Skipped: []Skipped{}, Problems: append(problem.List{}, problems...)}
}

// Pending reports whether apply would write something.
func (r *Result) Pending() bool { return r.Change != nil && r.Change.State == datarepo.Planned }

// unsure reports that an open request must not be closed for want of moves: it may be for an organization that could not be read.
func (r *Result) unsure(moves []*move) bool { return len(moves) == 0 && r.failed }

func (r *Result) addAll(moves []*move, outcome Outcome) {
	for _, m := range moves {
		from := m.file.Spec.Version.Value
		if m.found != nil && m.found.behind {
			from = m.found.from
		}
		r.Actions = append(r.Actions, Action{Cluster: m.file.Name, File: m.file.Doc.File, From: from, To: m.to.Version, Outcome: outcome})
	}
}

func (r *Result) skip(f *clusters.File, reason string) {
	r.Skipped = append(r.Skipped, Skipped{Cluster: f.Name, Reason: reason})
}

func (r *Result) fail(failure problem.Problem) {
	r.Problems, r.failed = append(r.Problems, failure), true
}

func (r *Result) failChange(moves []*move, err error) {
	r.addAll(moves, Failed)
	r.fail(problem.New(problem.Pos{}, "the data repository", "%v", err))
}

// WriteText prints a line for each cluster that moves or is skipped, and the totals.
func (r *Result) WriteText(w io.Writer, _ term.Style) {
	line := func(format string, args ...any) { fmt.Fprintln(w, term.Safe(fmt.Sprintf(format, args...))) }
	for _, a := range r.Actions {
		sign := "~"
		if a.Outcome == Failed {
			sign = "!"
		}
		line("%s %s: %s -> %s in %s", sign, a.Cluster, cmp.Or(a.From, "no version"), a.To, a.File)
	}
	for _, s := range r.Skipped {
		line("  %s is skipped: %s", s.Cluster, s.Reason)
	}
	totals := fmt.Sprintf("%s: %s behind", term.Count(r.Clusters, "cluster"), term.Count(len(r.Actions), "version"))
	if errs := len(r.Problems.Errors()); errs > 0 {
		totals += ", " + term.Count(errs, "error")
	}
	line("%s.%s", totals, r.changeText())
}

func (r *Result) changeText() string {
	if r.Change == nil {
		return ""
	}
	switch state, url := r.Change.State, r.Change.URL; {
	case state == datarepo.Written:
		return " Written to the working tree."
	case state == datarepo.Open:
		return " Waiting for " + url
	case state == datarepo.Planned && url != "" && len(r.Actions) == 0:
		return " Apply would close " + url
	case state == datarepo.Planned && url != "":
		return " Apply would update " + url
	case url != "":
		return fmt.Sprintf(" The request was %s: %s", state, url)
	}
	return ""
}
