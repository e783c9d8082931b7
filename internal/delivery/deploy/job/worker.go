package job

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"drover/internal/delivery/deploy"
	"drover/internal/delivery/deploy/plan"
	"drover/internal/delivery/queue"
	"drover/internal/delivery/saas"
	"drover/internal/lib/problem"
	"drover/internal/runtime/state"
)

const (
	// lockTTL is how long the deploy of a dead process on another machine waits to be taken up.
	lockTTL = 2 * time.Minute
	// saveTimeout bounds the saving of a result, which a shutdown does not interrupt.
	saveTimeout = 10 * time.Second
)

// worker answers the requests of one key, one after the other.
type worker struct {
	*Job
	key  queue.Key
	lane *lane
	log  *slog.Logger
}

func (w *worker) enter(p phase) { w.change(w.key, func(l *lane) { l.phase = p }) }

// report logs an error when it appears and when it clears. The request stays, and the next pass tries again.
func (w *worker) report(err error) {
	var problems problem.List
	if err != nil {
		problems = problem.List{{Message: "the deploy stays in the queue: " + err.Error()}}
		w.enter(held)
	}
	w.lane.problems.Update(w.log, problems)
	w.change(w.key, func(l *lane) { l.stuck = err != nil })
}

// tell logs what every pass would otherwise say again.
func (w *worker) tell(request *queue.Request, message, reason string) {
	if news := request.ID + message + reason; w.lane.told != news {
		w.lane.told = news
		w.log.Info(message, "id", request.ID, "reason", reason)
	}
}

// next answers the request that is due, and reports whether there may be another.
func (w *worker) next(ctx context.Context) (more bool, err error) {
	if err := w.save(ctx); err != nil {
		return false, err
	}
	entry, err := w.queue().Read(ctx, w.key)
	if err != nil {
		return false, err
	}
	request, seen := entry.Due(), w.data.mark()
	if request == nil {
		w.enter(idle)
		return false, nil
	}
	w.change(w.key, func(l *lane) {
		if l.phase != held {
			l.phase = waiting
		}
	})
	select {
	case w.slots <- struct{}{}:
		defer func() { <-w.slots }()
	case <-ctx.Done():
		return false, nil
	}

	// The brakes are read only now, since the wait for a slot can be long.
	data, err := w.data.after(ctx, seen)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(data.Set.Files, func(f *saas.File) bool { return f.Name == w.key.SaasFile && !w.cfg.Scope.Reaches(f) }) {
		w.enter(idle)
		return false, nil
	}
	v := data.judge(*request, data.Book(ctx), w.cfg.Now())
	switch {
	case v.err != nil || ctx.Err() != nil:
		return false, v.err
	case v.hold != "":
		w.enter(held)
		w.tell(request, "a deploy is held", v.hold)
		return false, nil
	case w.cfg.DryRun && v.drop != "":
		w.tell(request, "would drop a deploy", v.drop)
		return false, nil
	case w.cfg.DryRun:
		w.enter(waiting)
		w.tell(request, "would deploy", request.Reason)
		return false, nil
	}
	return w.locked(ctx, request, func(ctx context.Context) result {
		if v.drop != "" {
			w.log.Warn("dropped a deploy", "id", request.ID, "reason", v.drop)
			return dropped
		}
		w.log.Info("deploying", "id", request.ID, "trigger", request.Trigger, "reason", request.Reason, "resumed", entry.Running != nil)
		return w.deploy(ctx, data, v.unit, *request)
	})
}

// locked takes a request from its beginning to its end, and keeps other processes from it.
func (w *worker) locked(ctx context.Context, request *queue.Request, run func(context.Context) result) (more bool, err error) {
	lock, err := state.Acquire(ctx, w.cfg.Store(), "deploy-queue/"+w.key.String(), state.LockOptions{TTL: lockTTL, Now: w.cfg.Now})
	if other, ok := errors.AsType[*state.HeldError](err); ok {
		w.enter(waiting)
		w.tell(request, "another process has the deploy", "its lock is held by "+other.Holder)
		return false, nil
	}
	if err != nil {
		return false, err
	}
	// A lock that cannot be released expires.
	defer func() { _ = lock.Release(ctx) }()
	if begun, err := w.queue().Begin(ctx, w.key, request.ID); err != nil || !begun {
		return err == nil, err
	}
	w.enter(running)
	var ended result
	lost := lock.While(ctx, func(ctx context.Context) { ended = run(ctx) })
	w.change(w.key, func(l *lane) { l.ended[ended]++ })
	if ended == interrupted {
		return false, lost
	}
	w.change(w.key, func(l *lane) { l.failed = ended == failed })
	w.lane.unsaved = &queue.Result{ID: request.ID, At: w.cfg.Now().UTC(), Failed: ended == failed}
	err = w.save(ctx)
	return err == nil, err
}

// save ends a request in the queue. Until the store takes that, the result is kept, so that the deploy is not made again.
func (w *worker) save(ctx context.Context) error {
	if w.lane.unsaved == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	if err := w.queue().End(ctx, w.key, *w.lane.unsaved); err != nil {
		return fmt.Errorf("record its end: %w", err)
	}
	w.lane.unsaved = nil
	return nil
}

func (w *worker) deploy(ctx context.Context, data *Data, unit deploy.Unit, request queue.Request) (ended result) {
	log, began := w.log.With("id", request.ID), w.cfg.Now()
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("a deploy failed", "errors", fmt.Sprintf("panic: %v\n%s", cause, debug.Stack()))
			ended = failed
		}
	}()
	outcome := data.Deploy(ctx, unit, request)
	if outcome.Interrupted {
		log.Info("a deploy was interrupted, and stays in the queue")
		return interrupted
	}
	for _, p := range outcome.Problems {
		if p.Warning {
			log.Warn("problem", "problem", p.Error())
		}
	}
	var commits []string
	for _, t := range outcome.Targets {
		if t.Commit != "" && !slices.Contains(commits, t.Commit) {
			commits = append(commits, t.Commit)
		}
	}
	done := deploy.Gather(true, nil, outcome).Summary
	log = log.With("commits", commits, "created", done[plan.Create], "updated", done[plan.Update], "deleted", done[plan.Delete],
		"unchanged", done[plan.Unchanged], "seconds", w.cfg.Now().Sub(began).Seconds())
	if outcome.Problems.Failed() {
		log.Error("a deploy failed", "errors", outcome.Problems.Errors().Text())
		return failed
	}
	log.Info("deployed")
	return succeeded
}
