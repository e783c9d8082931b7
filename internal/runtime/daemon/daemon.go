// Package daemon runs jobs in passes, and serves their metrics and probes. It knows no job.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"drover/internal/lib/problem"
)

// Config describes a daemon. Every field must be set.
type Config[D any] struct {
	// Load reads the data of one pass, for all jobs.
	Load func(context.Context) (D, error)
	Jobs []Job[D]
	// Timeout bounds the loading, each job's Begin, and each run of a task.
	Timeout time.Duration
	Now     func() time.Time
	Log     *slog.Logger
	Metrics *Metrics
}

// Daemon makes passes. Call Run or Once from one goroutine at a time.
type Daemon[D any] struct {
	cfg    Config[D]
	passes sync.WaitGroup
	probes probes
	source Lasting
	// jobs are in the order of cfg.Jobs.
	jobs  []*jobState
	woken chan struct{}
}

// New returns a daemon that has made no pass.
func New[D any](cfg Config[D]) *Daemon[D] {
	d := &Daemon[D]{cfg: cfg, woken: make(chan struct{}, 1), probes: probes{now: cfg.Now, calls: map[*time.Time]string{}}}
	for _, job := range cfg.Jobs {
		d.jobs = append(d.jobs, newJobState(job.Integrations, cfg.Log.With("job", job.Name), cfg.Metrics))
	}
	return d
}

// Run makes a pass at once and at every tick. When ctx ends, it stops the tasks and waits for them.
func (d *Daemon[D]) Run(ctx context.Context, ticks <-chan time.Time) {
	for ctx.Err() == nil {
		d.begin(ctx)
		select {
		case <-ctx.Done():
		case <-ticks:
		case <-d.woken:
		}
	}
	d.probes.ready.Store(false)
	d.passes.Wait()
}

// Wake has Run begin a pass now, and another once the tasks that are running have ended, since they may have missed the news.
// It may be called from any goroutine.
func (d *Daemon[D]) Wake() {
	for _, job := range d.jobs {
		job.outdate()
	}
	d.beginSoon()
}

func (d *Daemon[D]) beginSoon() {
	select {
	case d.woken <- struct{}{}:
	default:
	}
}

// Once makes one pass to its end, and reports whether that was free of errors.
func (d *Daemon[D]) Once(ctx context.Context) bool {
	d.begin(ctx)
	d.passes.Wait()
	ok := ctx.Err() == nil
	for _, job := range d.jobs {
		ok = ok && job.clean()
	}
	return ok
}

// Stalled reports whether a job's last pass was skipped, and whether none of a job's tasks got anywhere.
func (d *Daemon[D]) Stalled() (skipped, blind bool) {
	for _, job := range d.jobs {
		job.mu.Lock()
		sighted := len(job.tasks) == 0 && job.dataErrors == 0
		for _, t := range job.tasks {
			sighted = sighted || !t.blind
		}
		skipped, blind = skipped || job.skipping, blind || !sighted
		job.mu.Unlock()
	}
	return skipped, blind
}

// begin starts a pass and does not wait for its tasks.
func (d *Daemon[D]) begin(ctx context.Context) {
	start := d.cfg.Now()
	var data D
	loadErr := d.guard(ctx, "reading the data", func(ctx context.Context) (err error) {
		data, err = d.cfg.Load(ctx)
		return err
	})
	if ctx.Err() != nil {
		return
	}
	d.source.Update(d.cfg.Log, skipped("the data cannot be read", loadErr))
	for i, job := range d.cfg.Jobs {
		state := d.jobs[i]
		state.count()
		var work Work
		err := loadErr
		if err == nil {
			err = d.guard(ctx, "job "+job.Name, func(ctx context.Context) (err error) {
				work, err = job.Begin(ctx, data)
				return err
			})
			if ctx.Err() != nil {
				return
			}
			state.outage.Update(state.log, skipped("the job cannot start", err))
		}
		if err != nil {
			state.skip(err, start)
			state.endPass(start, d.cfg.Now())
			continue
		}
		d.start(ctx, state, work, start)
		d.probes.ready.Store(true)
	}
}

func skipped(why string, err error) problem.List {
	if err == nil {
		return nil
	}
	return problem.List{{Message: fmt.Sprintf("%s, so passes are skipped: %v", why, err)}}
}

// start runs each task whose last run has ended. The pass ends with the last of those.
func (d *Daemon[D]) start(ctx context.Context, job *jobState, work Work, start time.Time) {
	var runs sync.WaitGroup
	claimed := job.claim(ctx, work, start)
	if len(claimed) == 0 && len(work.Tasks) > 0 {
		return // The earlier passes are still going, and will report.
	}
	for _, r := range claimed {
		runs.Go(func() {
			outcome := d.run(r.ctx, r.Task)
			job.finish(r, outcome, d.cfg.Now())
			if r.state.outdated.Swap(false) {
				d.beginSoon()
			}
		})
	}
	d.passes.Go(func() {
		runs.Wait()
		if ctx.Err() == nil {
			job.endPass(start, d.cfg.Now())
		}
	})
}

func (d *Daemon[D]) run(ctx context.Context, task Task) (outcome Outcome) {
	err := d.guard(ctx, task.Key, func(ctx context.Context) error {
		outcome = task.Run(ctx)
		return ctx.Err()
	})
	if err != nil {
		return task.failure(err)
	}
	return outcome
}

// guard calls f with a deadline, and turns its panic into an error.
func (d *Daemon[D]) guard(ctx context.Context, what string, f func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, d.cfg.Timeout)
	defer cancel()
	defer d.probes.watch(what, d.cfg.Timeout)()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if err = f(ctx); err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("not finished after %s: %w", d.cfg.Timeout, err)
	}
	return err
}
