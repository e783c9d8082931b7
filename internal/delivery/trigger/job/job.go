// Package job is the daemon's trigger job: a task for each saas file.
package job

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"drover/internal/delivery/saas"
	"drover/internal/delivery/trigger"
	"drover/internal/lib/problem"
	"drover/internal/runtime/daemon"
)

// Name is the job's name in --jobs and in logs.
const Name = "triggers"

// Config describes the job.
type Config struct {
	// Engine should have no LockWait in a loop, where a locked file is skipped.
	Engine *trigger.Engine
	DryRun bool
	Log    *slog.Logger
}

// Job keeps the latest result of each saas file. It is safe for concurrent use.
type Job struct {
	cfg Config
	// accepted is set once the store is known to hold trigger state. Only Begin uses it.
	accepted bool

	mu       sync.Mutex
	names    []string
	latest   map[string]*trigger.FileResult
	problems problem.List
}

// New returns a job that has no results yet.
func New(cfg Config) *Job {
	cfg.Log = cfg.Log.With("job", Name)
	return &Job{cfg: cfg}
}

// Integrations returns the job's values of the integration label.
func (j *Job) Integrations() []string {
	var names []string
	for _, t := range j.cfg.Engine.Scope.Selected() {
		names = append(names, t.Integration())
	}
	return names
}

// Begin returns the work of one pass, and forgets the files that are no longer this shard's.
func (j *Job) Begin(ctx context.Context, in trigger.Input) (daemon.Work, error) {
	files, problems := j.cfg.Engine.Select(in)
	if !j.accepted {
		err := trigger.CheckStore(ctx, j.cfg.Engine.Store)
		if j.cfg.DryRun && errors.Is(err, trigger.ErrNoState) {
			problems = append(problems, problem.Warn(problem.Pos{}, "a real run will refuse", "%v", err))
		} else if err != nil {
			return daemon.Work{}, err
		}
		j.accepted = err == nil
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	work, latest := daemon.Work{Problems: problems}, map[string]*trigger.FileResult{}
	j.names = nil
	for _, file := range files {
		if _, twice := latest[file.Name]; twice {
			work.Problems = append(work.Problems, file.Problems...)
			continue
		}
		j.names, latest[file.Name] = append(j.names, file.Name), j.latest[file.Name]
		work.Tasks = append(work.Tasks, daemon.Task{
			Key: file.Name, Integrations: j.Integrations(),
			Run: func(ctx context.Context) daemon.Outcome { return j.run(ctx, in, file) },
		})
	}
	j.latest, j.problems = latest, work.Problems
	return work, nil
}

func (j *Job) run(ctx context.Context, in trigger.Input, file *saas.File) daemon.Outcome {
	result := j.cfg.Engine.File(ctx, in, file, !j.cfg.DryRun)
	if result.Locked && j.cfg.Engine.LockWait == 0 {
		j.cfg.Log.Debug("locked by another process", "task", file.Name)
		return daemon.Outcome{Skipped: true}
	}
	j.mu.Lock()
	before, wanted := j.latest[file.Name]
	if wanted && !errors.Is(ctx.Err(), context.Canceled) {
		j.latest[file.Name] = result
	}
	j.mu.Unlock()
	j.log(before, result)

	verdict := daemon.OK
	if result.Problems.Failed() {
		verdict = daemon.Failed
	} else if result.Invalid.Failed() {
		verdict = daemon.Invalid
	}
	outcome := daemon.Outcome{Verdicts: map[string]daemon.Verdict{}, Problems: slices.Concat(result.Invalid, result.Problems)}
	for _, name := range j.Integrations() {
		outcome.Verdicts[name] = verdict
	}
	return outcome
}

// log tells what was written. A dry run tells of each run once.
func (j *Job) log(before, result *trigger.FileResult) {
	for _, run := range result.Runs {
		known := before != nil && slices.ContainsFunc(before.Runs, func(r *trigger.Run) bool { return r.ID == run.ID })
		log := j.cfg.Log.With("task", result.Name, "environment", run.Environment, "trigger", run.Trigger, "reason", run.Reason, "id", run.ID)
		switch {
		case run.Status == trigger.Started && j.cfg.Engine.Queue:
			log.Info("queued a deploy")
		case run.Status == trigger.Started:
			log.Info("started a deploy", "pipeline_run", run.Name)
		case run.Status == trigger.Superseded:
			log.Warn("a newer deploy takes the place of one that could not start")
		case j.cfg.DryRun && !known:
			log.Info("would start a deploy")
		}
	}
	if result.Recorded > 0 && !j.cfg.DryRun {
		j.cfg.Log.Info("recorded first sightings", "task", result.Name, "keys", result.Recorded)
	}
}

// Latest returns the latest result of each saas file that has one. The caller must not change them.
func (j *Job) Latest() *trigger.Result {
	j.mu.Lock()
	defer j.mu.Unlock()
	result := &trigger.Result{Applied: !j.cfg.DryRun, Problems: j.problems}
	for _, name := range j.names {
		if file := j.latest[name]; file != nil {
			result.Files = append(result.Files, file)
		}
	}
	return result
}
