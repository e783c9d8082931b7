package promotion

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"drover/internal/data/datarepo"
	"drover/internal/delivery/promotion/plan"
	"drover/internal/delivery/saas"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
)

// Status is where a subscriber stands.
type Status string

// The statuses.
const (
	Current Status = "up-to-date"
	Waiting Status = "waiting"
	Planned Status = "planned"
	Done    Status = "done"
	// Requested is a promotion whose request was open or merged already.
	Requested Status = "requested"
	Failed    Status = "failed"
)

func statusOf(s datarepo.State) Status {
	switch s {
	case datarepo.Planned:
		return Planned
	case datarepo.Opened, datarepo.Updated, datarepo.Written:
		return Done
	}
	return Requested
}

// Subscriber is a target that is promoted automatically.
type Subscriber struct {
	problem.Pos
	SaasFile    string   `json:"saasFile"`
	Template    string   `json:"resourceTemplate"`
	Name        string   `json:"name,omitempty"`
	Cluster     string   `json:"cluster"`
	Namespace   string   `json:"namespace"`
	Environment string   `json:"environment"`
	Channels    []string `json:"channels"`
	// From is its ref, and To its publishers' commit.
	From    string        `json:"from"`
	To      string        `json:"ref,omitempty"`
	Parents []plan.Parent `json:"promotionData,omitempty"`
	Status  Status        `json:"status"`
	Waits   []plan.Wait   `json:"waits,omitempty"`
	// Until is set where time alone ends all its waits.
	Until time.Time `json:"until,omitzero"`
	URL   string    `json:"url,omitempty"`

	target   *saas.Target
	decision plan.Decision
	// memory is what stored should become. Both are unset where the facts could not be read.
	stored *storedMemory
	memory plan.Memory
}

func newSubscriber(t *saas.Target) *Subscriber {
	return &Subscriber{
		Pos: t.Pos, SaasFile: t.File.Name, Template: t.Template.Name, Name: t.Name, Cluster: t.Namespace.Cluster.Name, Namespace: t.Namespace.Name,
		Environment: t.Environment(), Channels: slices.Sorted(slices.Values(t.Promotion.Subscribe)), From: t.Ref, target: t,
	}
}

// placeOf returns where a target is written. The copies of a namespaceSelector share a place.
func placeOf(t *saas.Target) string { return t.Doc.Path + "#" + strings.Join(t.DocPath, "/") }

func (s *Subscriber) take(facts plan.Subscriber, d plan.Decision) {
	s.decision, s.To, s.Parents, s.Waits, s.Status = d, d.Ref, d.Parents, d.Waits, Current
	switch {
	case d.Moves(facts):
		s.Status = Planned
	case len(d.Waits) > 0:
		s.Status = Waiting
		if !slices.ContainsFunc(d.Waits, func(w plan.Wait) bool { return w.Until.IsZero() }) {
			s.Until = slices.MaxFunc(d.Waits, func(a, b plan.Wait) int { return a.Until.Compare(b.Until) }).Until
		}
	}
}

// Text says what happens to it, or why nothing does.
func (s *Subscriber) Text() string {
	if s.Status == Waiting {
		var causes []string
		for _, w := range s.Waits {
			causes = append(causes, w.Message)
		}
		return strings.Join(causes, "; ")
	}
	text := fmt.Sprintf("%.7s -> %.7s", s.From, s.To)
	if s.From == s.To {
		text = "the same commit"
	}
	for _, parent := range s.Parents {
		text += fmt.Sprintf(", config %s of %s", parent.Hash, parent.SaasFile)
	}
	return strings.TrimSpace(text + " " + s.URL)
}

// Result is one pass, and also its JSON.
type Result struct {
	Applied bool `json:"applied"`
	// Actions are those of the Subscribers that are due.
	Actions     []*Subscriber      `json:"actions"`
	Subscribers []*Subscriber      `json:"subscribers"`
	Edits       []datarepo.Outcome `json:"edits"`
	Problems    problem.List       `json:"problems"`
}

// NewResult returns one with empty lists.
func NewResult(applied bool, problems problem.List) *Result {
	return &Result{Applied: applied, Actions: []*Subscriber{}, Subscribers: []*Subscriber{}, Edits: []datarepo.Outcome{}, Problems: problems}
}

// WriteText prints a line for each subscriber that moves or waits, the diffs of a plan, and a total.
func (r *Result) WriteText(w io.Writer, style term.Style) {
	var table term.Table
	counts := map[Status]int{}
	colors := map[Status]term.Color{Waiting: term.Yellow, Planned: term.Green, Done: term.Green, Failed: term.Red}
	for _, s := range r.Subscribers {
		counts[s.Status]++
		if s.Status != Current {
			table.Add(term.Cell{Text: string(s.Status), Color: colors[s.Status]}, term.Cell{Text: s.SaasFile}, term.Cell{Text: s.target.String()}, term.Cell{Text: s.Text()})
		}
	}
	table.Write(w, style)
	for _, e := range r.Edits {
		if e.State == datarepo.Closed {
			fmt.Fprintln(w, term.Safe("Closed the outdated "+e.URL))
		}
		for line := range strings.Lines(e.Diff) {
			if !r.Applied {
				fmt.Fprintln(w, "    "+term.Safe(strings.TrimRight(line, "\r\n")))
			}
		}
	}
	total := fmt.Sprintf("Plan: %d to promote", counts[Planned])
	if r.Applied {
		total = fmt.Sprintf("Applied: %d promoted", counts[Done])
	}
	total += fmt.Sprintf(", %d requested already, %d waiting, %d up to date", counts[Requested], counts[Waiting], counts[Current])
	if n := len(r.Problems.Errors()); n > 0 {
		total += "; " + term.Count(n, "error")
	}
	fmt.Fprintln(w, style.Paint(term.Bold, total+"."))
}
