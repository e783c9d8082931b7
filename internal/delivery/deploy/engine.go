// Package deploy brings the objects of one saas file to the namespaces of one environment.
package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"drover/internal/client/kube"
	"drover/internal/data/appinterface"
	"drover/internal/data/secret"
	"drover/internal/data/settings"
	"drover/internal/delivery/manifest"
	"drover/internal/delivery/promotion"
	"drover/internal/delivery/record"
	"drover/internal/delivery/render"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/source"
	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
	"drover/internal/runtime/notify"
	"drover/internal/runtime/state"
)

const (
	// DefaultTimeout ends a wait before the shortest pipeline does, so that the failure is still published.
	DefaultTimeout = 50 * time.Minute
	lockTTL        = 2 * time.Minute
	// afterwards bounds what is still done once a deploy has been interrupted.
	afterwards = 20 * time.Second
)

// Engine makes deploys from one reading of the data. Every field but the sinks must be set.
type Engine struct {
	Tree     *appinterface.Tree
	Set      *saas.Set
	Settings settings.Settings
	Secrets  secret.Reader
	Source   *source.Source
	Renderer *render.Renderer
	Kube     *kube.Pool
	Records  promotion.Records
	// Timeout bounds the wait for a namespace and for the rollout; Poll is the longest pause between looks.
	Timeout, Poll, LockWait time.Duration
	// Workers is how many requests are in flight in each step.
	Workers int
	Now     func() time.Time
	// AllowMassPrune lets a render that is empty, or has lost most of its objects, prune them.
	AllowMassPrune bool
	// Artifacts says what to leave for the later steps of a pipeline.
	Artifacts Artifacts
	// Progress is told what a deploy waits for.
	Progress func(format string, args ...any)

	// Sinks hear of every result. Slack is the model for the bot that a saas file names.
	Sinks []notify.Sink
	Slack notify.Slack
	// Context is added to each message: the trigger, and where to look.
	Context string
	// Resumes is set where an interrupted deploy will be made again. It then publishes and tells no result.
	Resumes bool
	// Preparing, if set, is shared by the engines of a process. Its capacity is how many deploys render and read at once.
	Preparing chan struct{}
}

// Unit is what one deploy covers.
type Unit struct {
	File        *saas.File
	Environment string
}

// Find returns the unit of these names.
func Find(set *saas.Set, file, environment string) (Unit, problem.List) {
	var names, environments []string
	for _, f := range set.Files {
		names = append(names, f.Name)
		if f.Name != file {
			continue
		}
		if f.Problems.Failed() {
			return Unit{}, f.Problems
		}
		for _, t := range f.Targets {
			environments = append(environments, t.Environment())
		}
		if slices.Contains(environments, environment) {
			return Unit{f, environment}, nil
		}
		known := slices.Compact(slices.Sorted(slices.Values(environments)))
		return Unit{}, problem.List{problem.New(f.Pos, "saas file "+file, "it has no target in an environment %q%s", environment, problem.Hint(environment, known))}
	}
	return Unit{}, append(slices.Clone(set.Problems), problem.New(problem.Pos{}, "", "no saas file is named %q%s", file, problem.Hint(file, names)))
}

// run is one deploy.
type run struct {
	*Engine
	Unit
	*Outcome
	targets  []*render.Target
	clusters []*cluster
	// dryRun has the servers check each write, and store nothing.
	dryRun bool
	// announced are the places whose namespace the run has said that it waits for.
	announced sync.Map
	// lockedAt orders the deploys of a unit, which may end in another order.
	lockedAt time.Time
	recorded *record.Deploy
}

func (e *Engine) begin(u Unit) *run {
	return &run{Engine: e, Unit: u, Outcome: &Outcome{SaasFile: u.File.Name, Env: u.Environment, Targets: []Target{}, Problems: slices.Clone(u.File.Problems)}}
}

func (r *run) fail(err error) {
	if p, ok := errors.AsType[problem.Problem](err); ok {
		r.Problems = append(r.Problems, p)
	} else if err != nil {
		r.Problems = append(r.Problems, problem.New(r.File.Pos, "saas file "+r.File.Name, "%v", err))
	}
}

// each works on the items side by side.
func each[T any](r *run, items []T, work func(T)) {
	parallel.Each(r.Workers, items, func(_ int, item T) {
		work(item)
	})
}

// skipped reports a target that is not deployed, and whose objects stay as they are.
func skipped(t *saas.Target) bool {
	return t.Disable || t.Namespace.Cluster.Disabled(manifest.Integration)
}

func (r *run) render(ctx context.Context, checkImages bool) {
	for _, t := range r.File.Targets {
		switch {
		case t.Environment() != r.Environment:
		case !skipped(t):
			r.targets = append(r.targets, &render.Target{Target: t})
		case !t.Disable:
			r.Problems = append(r.Problems, problem.Warn(t.Pos, "target "+t.String(), "it is skipped, since its cluster disables %s", manifest.Integration))
		}
	}
	each(r, r.targets, func(t *render.Target) {
		*t = *r.Renderer.Render(ctx, t.Target)
		if checkImages {
			r.checkImages(ctx, t)
		}
	})
	for _, t := range r.targets {
		r.Problems, r.Targets = append(r.Problems, t.Problems...), append(r.Targets, newTarget(t))
	}
}

// Render returns the unit's objects, each with its namespace and without secrets.
func (e *Engine) Render(ctx context.Context, u Unit) ([]manifest.Object, problem.List) {
	r, objects := e.begin(u), []manifest.Object{}
	r.render(ctx, false)
	for _, t := range r.targets {
		for _, o := range t.Objects {
			o = e.Renderer.Mask.Object(o)
			if o.Meta("namespace") == "" {
				o.Set(t.Namespace.Name, "metadata", "namespace")
			}
			objects = append(objects, o)
		}
	}
	return objects, r.finish().Problems
}

// Plan does all that comes before the first write, and has the servers check each write in a dry run.
func (e *Engine) Plan(ctx context.Context, u Unit) *Outcome {
	r := e.begin(u)
	r.prepare(ctx)
	r.rehearse(ctx)
	return r.finish()
}

// prepare reports whether the run got past the gate.
func (r *run) prepare(ctx context.Context) bool {
	if err := r.File.CheckManaged(); err != nil {
		r.fail(err)
		return false
	}
	r.render(ctx, true)
	open := true
	for _, t := range r.targets {
		if t.Commit == "" {
			continue
		}
		if why := r.Records.Gate(ctx, r.Set, r.Source, t.Target, t.Commit, r.Now()); why != "" {
			open, r.Problems = false, append(r.Problems, problem.New(t.Pos, "target "+t.String(), "the promotion gate stops the whole deploy: %s", why))
		}
	}
	if open {
		r.observe(ctx)
		r.decide(r.terms())
	}
	return open
}

// Apply deploys, waits for the rollout, publishes the result and tells of it.
func (e *Engine) Apply(ctx context.Context, u Unit) *Outcome {
	r := e.begin(u)
	sinks := r.sinks(ctx)
	if slack := u.File.Slack; slack != nil && slack.Notifications.Start {
		r.tell(ctx, sinks, r.message("started", ""))
	}
	attempted, err := r.locked(ctx, func(ctx context.Context) bool {
		open := r.prepareInTurn(ctx)
		r.recordStart(ctx)
		r.write(ctx)
		return open
	})
	r.fail(err)
	if attempted {
		r.awaitRollout(ctx)
		r.saveArtifacts(ctx)
	}
	if e.Resumes && ctx.Err() != nil {
		r.Interrupted = true
		return r.finish()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), afterwards)
	defer cancel()
	if attempted {
		r.publish(ctx)
	}
	r.recordEnd(ctx)
	r.tell(ctx, sinks, r.finish().messages(r)...)
	return r.Outcome
}

// locked keeps other deploys of the unit out while refs are resolved and objects written, so that an
// older commit cannot overwrite a newer one. The wait for the rollout is outside it: a fix must not queue behind that.
func (r *run) locked(ctx context.Context, work func(context.Context) bool) (bool, error) {
	lock, err := state.Acquire(ctx, r.Records.Store, "deploy/"+r.File.Name+"/"+r.Environment, state.LockOptions{TTL: lockTTL, Wait: r.LockWait, Now: r.Now})
	if err != nil {
		return false, err
	}
	// A lock that cannot be released expires.
	defer func() { _ = lock.Release(ctx) }()
	r.lockedAt = r.Now()
	var done bool
	err = lock.While(ctx, func(ctx context.Context) { done = work(ctx) })
	return done, err
}

func (r *run) publish(ctx context.Context) {
	success := !r.Problems.Failed()
	for _, t := range r.targets {
		if t.Commit == "" {
			continue
		}
		if err := r.Records.Publish(ctx, t.Target, t.Commit, success, r.lockedAt, r.Now()); err != nil {
			r.fail(fmt.Errorf("publish the result of %s: %w", t.Target, err))
		}
	}
}

// finish takes the secrets out of whatever a server or a template has quoted.
func (r *run) finish() *Outcome {
	for i := range r.Problems {
		r.Problems[i].Message = r.Renderer.Mask.Text(r.Problems[i].Message)
	}
	r.Problems = r.Problems.Sorted()
	return r.Outcome
}
