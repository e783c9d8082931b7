package trigger

import (
	"slices"
	"time"

	"drover/internal/delivery/trigger/plan"
	"drover/internal/lib/problem"
)

// Status is how far a run has come.
type Status string

// The statuses.
const (
	Planned Status = "planned"
	Started Status = "started"
	Failed  Status = "failed"
	// Superseded is a run that could not start, and whose changes a newer one carries.
	Superseded Status = "superseded"
)

// Run is an action and what became of it.
type Run struct {
	plan.Action
	Status Status `json:"status"`
	// Name is that of the PipelineRun.
	Name string `json:"pipelineRun,omitempty"`
	// Resumed is set for an action that an earlier pass left unfinished.
	Resumed bool `json:"resumed,omitempty"`
}

// Head is the commit that a pass found at a target's ref.
type Head struct {
	Target      plan.Target
	Ref, Commit string
}

// FileResult is the outcome for one saas file.
type FileResult struct {
	Name  string
	At    time.Time
	Runs  []*Run
	Waits []plan.Wait
	Heads []Head
	// Recorded counts the state keys that are written without a deploy.
	Recorded int
	// Invalid are the mistakes in the file, and Problems whatever else went wrong.
	Invalid, Problems problem.List
	// Locked means that another process had the file's lock.
	Locked bool
}

// Result is the outcome of a pass.
type Result struct {
	Applied bool
	Files   []*FileResult
	// Problems belong to no one file.
	Problems problem.List
}

// AllProblems returns the problems of the pass and its files, sorted.
func (r *Result) AllProblems() problem.List {
	all := slices.Clone(r.Problems)
	for _, f := range r.Files {
		all = append(append(all, f.Invalid...), f.Problems...)
	}
	return all.Sorted()
}

// Summary is the totals of a pass.
type Summary struct {
	SaasFiles int `json:"saasFiles"`
	// Runs are those to start or, after an apply, those started.
	Runs     int `json:"runs"`
	Waiting  int `json:"waiting"`
	Recorded int `json:"recorded"`
	Errors   int `json:"errors"`
}

// Summary adds the result up.
func (r *Result) Summary() Summary {
	s := Summary{SaasFiles: len(r.Files), Errors: len(r.AllProblems().Errors())}
	for _, f := range r.Files {
		s.Waiting += len(f.Waits)
		s.Recorded += f.Recorded
		for _, run := range f.Runs {
			if !r.Applied || run.Status == Started {
				s.Runs++
			}
		}
	}
	return s
}
