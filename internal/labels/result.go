package labels

import (
	"slices"

	"drover/internal/data/datarepo"
	"drover/internal/labels/fleet"
	"drover/internal/labels/plan"
	"drover/internal/lib/problem"
)

// Result is what a pass decided and did.
type Result struct {
	Applied bool
	Units   []*UnitResult
	// Problems belong to no one unit.
	Problems problem.List
}

// UnitResult is what one unit decided and did.
type UnitResult struct {
	Part      Part
	Name, Env string
	Actions   []plan.Action
	// Withheld are shown but never carried out. Prunable are what pruning removes, whether or not it was asked for.
	Withheld, Prunable []plan.Action
	Edits              []Edit
	Notes              []plan.Note
	Problems           problem.List
	// Failed is set if a read or a write failed, and Blind if nothing could be decided.
	Failed, Blind bool
	// Figures is set for a fleet spec.
	Figures *fleet.Figures

	pos problem.Pos
}

// Edit is what became of a change to a datafile, or of its request.
type Edit struct {
	File string `json:"file,omitempty"`
	datarepo.Outcome
}

func (r *UnitResult) subject() string {
	if r.Part == Fleet {
		return "fleet spec " + r.Name
	}
	return "organization " + r.Name
}

func (r *UnitResult) fail(at problem.Pos, subject, format string, args ...any) {
	r.Failed, r.Problems = true, append(r.Problems, problem.New(at, subject, format, args...))
}

func (r *UnitResult) take(actions []plan.Action) {
	for _, a := range actions {
		if a.Withheld != "" {
			r.Withheld = append(r.Withheld, a)
		} else {
			a.Status = plan.Planned
			r.Actions = append(r.Actions, a)
		}
	}
}

// Summary counts a pass. Set, Deleted, Added and Dropped are the actions that are planned or done.
type Summary struct {
	Set     int `json:"set"`
	Deleted int `json:"deleted"`
	Added   int `json:"added"`
	Dropped int `json:"dropped"`
	// Requested actions wait in a request that needs no change.
	Requested int `json:"requested"`
	// Failed includes the actions that were skipped for another's failure.
	Failed   int `json:"failed"`
	Withheld int `json:"withheld"`
	Prunable int `json:"prunable"`
	// Edits are the files and requests that are changed.
	Edits int `json:"edits"`
}

// Changes reports whether apply writes anything.
func (s Summary) Changes() bool { return s.Set+s.Deleted+s.Added+s.Dropped+s.Edits > 0 }

func (s *Summary) count(a plan.Action) {
	switch {
	case a.Status == plan.Requested:
		s.Requested++
	case a.Status == plan.Failed, a.Status == plan.Skipped:
		s.Failed++
	case a.Kind == plan.SetLabel:
		s.Set++
	case a.Kind == plan.DeleteLabel:
		s.Deleted++
	case a.Kind == plan.AddToInventory:
		s.Added++
	case a.Kind == plan.DropFromInventory:
		s.Dropped++
	}
}

// Summary counts the result.
func (r *Result) Summary() Summary {
	var s Summary
	for _, u := range r.Units {
		s.Withheld, s.Prunable = s.Withheld+len(u.Withheld), s.Prunable+len(u.Prunable)
		for _, a := range u.Actions {
			s.count(a)
		}
		for _, e := range u.Edits {
			if e.State != datarepo.Open {
				s.Edits++
			}
		}
	}
	return s
}

// AllProblems returns the problems of the pass and its units.
func (r *Result) AllProblems() problem.List {
	all := slices.Clone(r.Problems)
	for _, u := range r.Units {
		all = append(all, u.Problems...)
	}
	return all.Sorted()
}

// Document is the JSON form of a result. No list in it is null.
type Document struct {
	Applied  bool          `json:"applied"`
	Actions  []plan.Action `json:"actions"`
	Withheld []plan.Action `json:"withheld"`
	Prunable []plan.Action `json:"prunable"`
	Edits    []Edit        `json:"edits"`
	Notes    []plan.Note   `json:"notes"`
	Problems problem.List  `json:"problems"`
	Summary  Summary       `json:"summary"`
}

// Document returns the result's JSON form.
func (r *Result) Document() Document {
	d := Document{
		Applied: r.Applied, Actions: []plan.Action{}, Withheld: []plan.Action{}, Prunable: []plan.Action{}, Edits: []Edit{}, Notes: []plan.Note{},
		Problems: append(problem.List{}, r.AllProblems()...), Summary: r.Summary(),
	}
	for _, u := range r.Units {
		d.Actions, d.Withheld = append(d.Actions, u.Actions...), append(d.Withheld, u.Withheld...)
		d.Prunable, d.Edits, d.Notes = append(d.Prunable, u.Prunable...), append(d.Edits, u.Edits...), append(d.Notes, u.Notes...)
	}
	return d
}
