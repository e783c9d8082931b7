package daemon

import (
	"context"

	"drover/internal/lib/problem"
)

// Job is one kind of work on data of type D.
type Job[D any] struct {
	Name string
	// Integrations are the job's values of the integration label. No two jobs share one.
	Integrations []string
	// Begin returns the work of one pass. Tasks of earlier passes may still be running.
	Begin func(ctx context.Context, data D) (Work, error)
}

// Work is what a job has to do in one pass.
type Work struct {
	Tasks []Task
	// Problems are the mistakes in the data that belong to no one task.
	Problems problem.List
}

// Task is a part of a job that runs, and fails, on its own.
type Task struct {
	// Key is the same in every pass and unique in the job. Two runs with one key never overlap.
	Key string
	// Integrations are those of the job's that the task serves.
	Integrations []string
	// Run must return soon after its context ends.
	Run func(context.Context) Outcome
}

// Verdict is how a run went; a greater one is worse.
type Verdict int

const (
	// OK is a run without errors.
	OK Verdict = iota
	// Invalid is a run that did all it could, but met mistakes in what users wrote.
	Invalid
	// Failed is a run in which a read or a write failed.
	Failed
)

// Outcome is the result of one run of a task.
type Outcome struct {
	// Skipped means that another process has the work. The run counts for nothing.
	Skipped bool
	// Blind means that the run got nowhere, so problems that it does not list may still be there.
	Blind bool
	// Verdicts are by integration. One that is left out is OK.
	Verdicts map[string]Verdict
	Problems problem.List
}

// failure is the outcome of a run that gave none of its own.
func (t Task) failure(err error) Outcome {
	o := Outcome{Blind: true, Verdicts: map[string]Verdict{}, Problems: problem.List{{Message: err.Error()}}}
	for _, name := range t.Integrations {
		o.Verdicts[name] = Failed
	}
	return o
}
