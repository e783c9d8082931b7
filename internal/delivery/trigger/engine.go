// Package trigger starts a deploy, exactly once, when a target's config, commit, images or upstream build change.
package trigger

import (
	"context"
	"errors"
	"slices"
	"time"

	"drover/internal/delivery/queue"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/slo"
	"drover/internal/delivery/source"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
	"drover/internal/runtime/shard"
	"drover/internal/runtime/state"
)

// filesAtOnce is well above the number of requests in flight, so that files which share a repository leave no slot idle.
const filesAtOnce = 256

// Scope narrows a pass. The zero value is everything.
type Scope struct {
	Triggers  []plan.Trigger
	SaasFiles []string
	// Internal and External keep only the files whose pipelines run on such a cluster.
	Internal, External bool
	Shard              shard.Shard
}

// Selected returns the triggers in scope, in a fixed order.
func (s Scope) Selected() []plan.Trigger {
	return slices.DeleteFunc(plan.Triggers(), func(t plan.Trigger) bool {
		return len(s.Triggers) > 0 && !slices.Contains(s.Triggers, t)
	})
}

// Input is the desired state of one pass, and its view of the outside.
type Input struct {
	Files []*saas.File
	// Problems belong to no one file.
	Problems problem.List
	// DataURL is the address of the data's commit, which is the reason of a config change.
	DataURL string
	Source  *source.Source
	SLOs    *slo.Gate
	// Book returns the rules with those that a store remembers and its orders, which it reads once; see orders.Book.
	Book func(ctx context.Context, store state.Store, keep bool) (brake.Book, problem.List)
	// Launcher contacts nothing until it is used.
	Launcher func(*saas.File) Launcher
}

// Engine makes passes over saas files.
type Engine struct {
	Store state.Store
	Scope Scope
	// Init records every change and starts nothing.
	Init bool
	// Queue leaves the deploys in the store for the deploys job, in place of the input's Launcher. Queued, if set, is told of each.
	Queue  bool
	Queued func(queue.Key)
	// LockWait is how long to wait for a file that another process has locked.
	LockWait time.Duration
	Now      func() time.Time
}

// Plan says what Apply would do, and writes nothing.
func (e *Engine) Plan(ctx context.Context, in Input) *Result { return e.run(ctx, in, false) }

// Apply starts the deploys that are due, and records what it saw.
func (e *Engine) Apply(ctx context.Context, in Input) *Result { return e.run(ctx, in, true) }

func (e *Engine) run(ctx context.Context, in Input, apply bool) *Result {
	files, problems := e.Select(in)
	result := &Result{Applied: apply, Problems: problems}
	if !e.Init {
		switch err := CheckStore(ctx, e.Store); {
		case !apply && errors.Is(err, ErrNoState):
			result.Problems = append(result.Problems, problem.Warn(problem.Pos{}, "apply will refuse", "%v", err))
		case err != nil:
			result.Problems = append(result.Problems, problem.Problem{Message: err.Error()})
			return result
		}
	}
	result.Files = make([]*FileResult, len(files))
	parallel.Each(filesAtOnce, files, func(i int, file *saas.File) {
		result.Files[i] = e.File(ctx, in, file, apply)
	})
	if apply && e.Init && ctx.Err() == nil {
		if err := markInitialized(ctx, e.Store); err != nil {
			result.Problems = append(result.Problems, problem.New(problem.Pos{}, "--init", "%v", err))
		}
	}
	return result
}

// Select returns the files in scope, and the problems that belong to none of them.
func (e *Engine) Select(in Input) ([]*saas.File, problem.List) {
	s := e.Scope
	var files []*saas.File
	var names []string
	for _, file := range in.Files {
		names = append(names, file.Name)
		if s.Names(file.Name) && s.Reaches(file) {
			files = append(files, file)
		}
	}
	problems := slices.Clone(in.Problems)
	for _, name := range s.SaasFiles {
		if !slices.Contains(names, name) {
			problems = append(problems, problem.New(problem.Pos{}, "--saas-file-name", "no saas file is named %q%s", name, problem.Hint(name, names)))
		}
	}
	return files, problems
}

// Names applies Shard and SaasFiles.
func (s Scope) Names(file string) bool {
	return s.Shard.Has(file) && (len(s.SaasFiles) == 0 || slices.Contains(s.SaasFiles, file))
}

// Reaches applies Internal and External. A file whose cluster is unknown stays, so that its problems are told.
func (s Scope) Reaches(file *saas.File) bool {
	if file.Provider == nil || file.Provider.Namespace == nil || file.Provider.Namespace.Cluster == nil {
		return true
	}
	if file.Provider.Namespace.Cluster.Internal {
		return !s.External
	}
	return !s.Internal
}
