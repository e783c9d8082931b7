// Package job is the daemon's labels job: a task for each fleet spec, and for each part in each organization.
package job

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"drover/internal/data/datarepo"
	"drover/internal/labels"
	"drover/internal/labels/plan"
	"drover/internal/runtime/daemon"
)

// Name is the job's name in --jobs and in logs.
const Name = "labels"

// Config describes the job.
type Config struct {
	Engine *labels.Engine
	DryRun bool
	Log    *slog.Logger
}

// Job keeps the latest result of each unit, and is the collector of their metrics. It is safe for concurrent use.
type Job struct {
	cfg Config

	mu sync.Mutex
	// latest is nil before the first pass, and holds nil for a unit that has not ended yet.
	latest          map[string]*labels.UnitResult
	managedClusters int
}

// New returns a job that has no results yet.
func New(cfg Config) *Job {
	cfg.Log = cfg.Log.With("job", Name)
	return &Job{cfg: cfg}
}

// Integrations returns the job's values of the integration label.
func (j *Job) Integrations() []string {
	var names []string
	for _, part := range j.cfg.Engine.Options.Selected() {
		names = append(names, part.Integration())
	}
	return names
}

// Begin returns the work of one pass, and forgets the units that are gone.
func (j *Job) Begin(in labels.Input) daemon.Work {
	pass := j.cfg.Engine.Prepare(in, !j.cfg.DryRun)
	j.mu.Lock()
	defer j.mu.Unlock()
	work, latest := daemon.Work{Problems: pass.Problems}, map[string]*labels.UnitResult{}
	for _, u := range pass.Units {
		latest[u.Key] = j.latest[u.Key]
		work.Tasks = append(work.Tasks, daemon.Task{
			Key: u.Key, Integrations: []string{u.Part.Integration()},
			Run: func(ctx context.Context) daemon.Outcome { return j.run(ctx, u) },
		})
	}
	j.latest, j.managedClusters = latest, pass.ManagedClusters
	return work
}

func (j *Job) run(ctx context.Context, u labels.Unit) daemon.Outcome {
	result := u.Run(ctx)
	j.mu.Lock()
	before, wanted := j.latest[u.Key]
	if wanted && !errors.Is(ctx.Err(), context.Canceled) {
		j.latest[u.Key] = result
	}
	j.mu.Unlock()
	if before == nil {
		before = &labels.UnitResult{}
	}
	logResult(j.cfg.Log.With("task", u.Key), before, result)

	verdict := daemon.OK
	if result.Failed {
		verdict = daemon.Failed
	} else if result.Problems.Failed() {
		verdict = daemon.Invalid
	}
	return daemon.Outcome{Blind: result.Blind && result.Failed, Verdicts: map[string]daemon.Verdict{u.Part.Integration(): verdict}, Problems: result.Problems}
}

// logResult tells of every write, and once of each that is not made.
func logResult(log *slog.Logger, before, result *labels.UnitResult) {
	told := map[[4]string]bool{}
	id := func(a plan.Action) [4]string { return [4]string{string(a.Kind), a.Subject(), a.Key, a.Value} }
	for _, a := range slices.Concat(before.Actions, before.Withheld, before.Prunable) {
		told[id(a)] = true
	}
	tell := func(message string, a plan.Action) {
		log.Info(message, "kind", a.Kind, "subject", a.Subject(), "key", a.Key, "value", a.Value)
		told[id(a)] = true
	}
	for _, a := range slices.Concat(result.Actions, result.Withheld) {
		if a.Status == plan.Done {
			tell("write", a)
		} else if (a.Status == plan.Planned || a.Withheld != "") && !told[id(a)] {
			tell("would write", a)
		}
	}
	for _, a := range result.Prunable {
		if !told[id(a)] {
			tell("prunable", a)
		}
	}
	for _, e := range result.Edits {
		if e.State != datarepo.Open && e.State != datarepo.Planned {
			log.Info("changed the data repository", "state", e.State, "file", e.File, "url", e.URL)
		}
	}
}
