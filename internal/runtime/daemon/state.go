package daemon

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"drover/internal/lib/problem"
)

// jobState is what the daemon keeps about a job. Passes overlap, so a job's
// status is made from the latest run of each task, whichever pass started that.
type jobState struct {
	integrations []string
	log          *slog.Logger
	metrics      *Metrics
	// outage and data belong to the loop's goroutine.
	outage, data Lasting

	mu sync.Mutex
	// skipping is set while passes cannot start.
	skipping   bool
	failing    streak
	dataErrors int
	tasks      map[string]*taskState
	succeeded  map[string]time.Time
}

type taskState struct {
	integrations []string
	// cancel is set while the task runs.
	cancel context.CancelFunc
	// outdated is set where there has been news since its run began.
	outdated atomic.Bool
	// gone is set for a task that has left the job and has yet to return.
	gone             bool
	blind            bool
	failing          streak
	verdicts         map[string]Verdict
	succeeded        map[string]time.Time
	outage, problems Lasting
}

// run is a task that may start.
type run struct {
	Task
	ctx   context.Context
	state *taskState
}

func newJobState(integrations []string, log *slog.Logger, metrics *Metrics) *jobState {
	for _, name := range integrations {
		// A series that is there from the start lets an alert see a daemon that never succeeds.
		metrics.lastSuccess.WithLabelValues(name).Set(0)
	}
	return &jobState{integrations: integrations, log: log, metrics: metrics, tasks: map[string]*taskState{}, succeeded: map[string]time.Time{}}
}

func (j *jobState) count() {
	for _, name := range j.integrations {
		j.metrics.CountPass(name)
	}
}

func (j *jobState) skip(cause error, now time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.skipping = true
	j.failing.extend(problem.List{{Message: cause.Error()}}, now)
}

func (j *jobState) outdate() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, t := range j.tasks {
		t.outdated.Store(t.cancel != nil)
	}
}

// claim makes work the job's current one, and returns those of its tasks that are not running.
func (j *jobState) claim(ctx context.Context, work Work, now time.Time) []run {
	j.data.Update(j.log, work.Problems)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.skipping, j.dataErrors = false, len(work.Problems.Errors())
	if j.dataErrors > 0 && len(work.Tasks) == 0 {
		j.failing.extend(work.Problems, now)
	} else {
		j.failing = streak{}
	}
	for _, t := range j.tasks {
		t.gone = true
	}
	var runs []run
	for _, task := range work.Tasks {
		t := j.tasks[task.Key]
		if t == nil {
			t = &taskState{succeeded: map[string]time.Time{}}
			j.tasks[task.Key] = t
		}
		t.gone, t.integrations = false, task.Integrations
		if t.cancel != nil {
			j.log.Debug("still running", "task", task.Key)
			continue
		}
		r := run{Task: task, state: t}
		r.ctx, t.cancel = context.WithCancel(ctx)
		runs = append(runs, r)
	}
	for key, t := range j.tasks {
		if t.gone && t.cancel != nil {
			t.cancel()
		} else if t.gone {
			delete(j.tasks, key)
		}
	}
	return runs
}

func (j *jobState) finish(r run, o Outcome, now time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	t, stopped := r.state, r.ctx.Err() != nil
	t.cancel()
	t.cancel = nil
	if t.gone {
		delete(j.tasks, r.Key)
	}
	if stopped || o.Skipped {
		return
	}
	t.verdicts, t.blind = o.Verdicts, o.Blind
	if o.Failed() {
		t.failing.extend(o.Problems, now)
	} else {
		t.failing = streak{}
	}
	for _, name := range r.Integrations {
		if o.Verdicts[name] != Failed {
			t.succeeded[name] = now
		}
	}
	log := j.log.With("task", r.Key)
	if o.Blind {
		t.outage.Update(log, o.Problems)
		return
	}
	t.outage.Update(log, nil)
	t.problems.Update(log, o.Problems)
}

func (j *jobState) endPass(start, now time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, name := range j.integrations {
		verdict, succeeded := j.judge(name, now)
		if succeeded.After(j.succeeded[name]) {
			j.succeeded[name] = succeeded
			j.metrics.lastSuccess.WithLabelValues(name).Set(float64(succeeded.Unix()))
		}
		exitCode := 0
		if verdict != OK {
			exitCode = 1
		}
		j.metrics.dataErrors.WithLabelValues(name).Set(float64(j.dataErrors))
		j.metrics.EndPass(name, exitCode, now.Sub(start))
	}
	j.log.Debug("pass ended", "seconds", now.Sub(start).Seconds())
}

// judge returns an integration's worst verdict, and when the task that is furthest behind last succeeded.
func (j *jobState) judge(integration string, now time.Time) (worst Verdict, succeeded time.Time) {
	if j.skipping || j.dataErrors > 0 && len(j.tasks) == 0 {
		return Failed, time.Time{}
	}
	if j.dataErrors > 0 {
		worst = Invalid
	}
	succeeded = now
	for _, t := range j.tasks {
		if t.gone || !slices.Contains(t.integrations, integration) {
			continue
		}
		worst = max(worst, t.verdicts[integration])
		if at := t.succeeded[integration]; at.Before(succeeded) {
			succeeded = at
		}
	}
	return worst, succeeded
}

func (j *jobState) clean() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return !slices.ContainsFunc(j.integrations, func(name string) bool {
		verdict, _ := j.judge(name, time.Time{})
		return verdict != OK
	})
}
