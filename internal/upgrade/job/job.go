// Package job is the daemon's upgrade job: a task for each organization and fleet, with its logs and metrics.
package job

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
	"drover/internal/policy/rollout"
	"drover/internal/runtime/daemon"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/shard"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// Name is the job's name in --jobs and in logs.
const Name = "upgrades"

// Config describes the job.
type Config struct {
	// Reconciler should have no LockWait in a loop, so that a locked organization is skipped at once.
	Reconciler *upgrade.Reconciler
	Shard      shard.Shard
	DryRun     bool
	// Interval is the time between passes, or 0 for a single one.
	Interval time.Duration
	// StaleAfter is how long a result is shown when no later pass replaces it; 0 is for ever.
	StaleAfter time.Duration
	// Skipping, if set, reports whether passes cannot start. No result is current then.
	Skipping func() bool
	Log      *slog.Logger
	// Passed, if set, is called after each pass over an organization, and must not wait.
	Passed func()
	// Judged, if set, returns the passes whose deadlines were judged last, or nil. It must not wait.
	Judged func() *upgrade.Result
}

// Job keeps the latest result of each organization. It is safe for concurrent use.
type Job struct {
	cfg   Config
	turns turns

	mu       sync.Mutex
	orgs     []*orgState
	problems problem.List
	// envErrors counts, for the environments in use, the passes that could not read an organization there.
	envErrors map[envKind]int
}

type envKind struct {
	env  string
	kind plan.Kind
}

type orgState struct {
	key string
	// result is nil until a run has ended. It is never changed, only replaced.
	result *upgrade.OrgResult
	// known is the latest result that says where the clusters stand.
	known        *upgrade.OrgResult
	runs, errors map[plan.Kind]int
	events       map[eventKind]int
}

type eventKind struct {
	rollout plan.Kind
	kind    journal.Kind
}

// pass is what the tasks of one pass share.
type pass struct {
	*upgrade.Pass
	// counted holds what this pass has added to envErrors.
	counted map[envKind]bool
}

// New returns a job that has no results yet.
func New(cfg Config) *Job {
	cfg.Log = cfg.Log.With("job", Name)
	return &Job{cfg: cfg}
}

// Integrations returns the integration labels of these kinds of rollout, or with none, of all.
func Integrations(kinds []plan.Kind) []string {
	var names []string
	for _, kind := range rollout.AllKinds() {
		if len(kinds) == 0 || slices.Contains(kinds, kind) {
			names = append(names, kind.Integration())
		}
	}
	return names
}

// Begin returns the work of one pass, and forgets the organizations that are no longer this shard's.
func (j *Job) Begin(ctx context.Context, in upgrade.Input) daemon.Work {
	p := &pass{Pass: j.cfg.Reconciler.Begin(ctx, in, !j.cfg.DryRun), counted: map[envKind]bool{}}
	in = p.Input
	orgs := slices.DeleteFunc(in.Orgs(), func(org *desired.Org) bool { return !j.cfg.Shard.Has(org.ID) })
	work := daemon.Work{Problems: in.Check()}
	for _, rule := range in.Rules {
		if gap := rule.Soak.MaxGap; gap > 0 && gap <= j.cfg.Interval {
			work.Problems = append(work.Problems, problem.Warn(rule.Source, "", "soak.maxGap is not above --interval, so little or no time counts as soak"))
		}
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	before := map[string]*orgState{}
	for _, state := range j.orgs {
		before[state.key] = state
	}
	envErrors := map[envKind]int{}
	j.orgs = nil
	for _, org := range orgs {
		key := keyOf(org)
		state := before[key]
		if state == nil {
			state = &orgState{key: key, runs: map[plan.Kind]int{}, errors: map[plan.Kind]int{}, events: map[eventKind]int{}}
		}
		j.orgs = append(j.orgs, state)
		for _, kind := range plan.Kinds() {
			if at := (envKind{org.Env.Name, kind}); !org.IsFleet && (len(in.Scope.Kinds) == 0 || slices.Contains(in.Scope.Kinds, kind)) {
				envErrors[at] = j.envErrors[at]
			}
		}
		work.Tasks = append(work.Tasks, daemon.Task{
			Key: key, Integrations: Integrations(in.Scope.Kinds),
			Run: func(ctx context.Context) daemon.Outcome { return j.run(ctx, p, org, state) },
		})
	}
	j.problems, j.envErrors = work.Problems, envErrors
	return work
}

// checkInterval warns where passes are so far apart that a slot can be missed.
func (j *Job) checkInterval(result *upgrade.OrgResult) problem.List {
	for _, r := range slices.Backward(result.Rollouts) {
		for _, m := range r.Members {
			if span := m.Traits.SlotSpan(); j.cfg.Interval > span {
				of := "cluster"
				if r.ID.Addon != "" {
					of = "add-on"
				}
				return problem.List{problem.Warn(problem.Pos{}, "--interval", "with more than %s between passes, slots for %s upgrades can be missed", span, of)}
			}
		}
	}
	return nil
}

func (j *Job) run(ctx context.Context, p *pass, org *desired.Org, state *orgState) daemon.Outcome {
	if !org.IsFleet {
		defer j.turns.take(ctx, org.Env.Name)()
	}
	result := p.Org(ctx, org)
	// With no later pass to make up for it, a skipped organization is a failure.
	if result.Locked && j.cfg.Interval > 0 {
		j.cfg.Log.Debug("locked by another process", "task", state.key)
		return daemon.Outcome{Skipped: true}
	}
	result.Problems = append(result.Problems, j.checkInterval(result)...)
	trimHolds(result)
	outcome := judge(result)
	j.mu.Lock()
	before := state.result
	if !errors.Is(ctx.Err(), context.Canceled) {
		j.record(p, state, result, outcome)
	}
	j.mu.Unlock()
	logSteps(j.cfg.Log, before, result)
	if !j.cfg.DryRun {
		logEvents(j.cfg.Log, result)
	}
	if j.cfg.Passed != nil {
		j.cfg.Passed()
	}
	return outcome
}

// trimHolds frees the spare room in the lists of holds, since a result is kept until the next pass.
func trimHolds(result *upgrade.OrgResult) {
	for _, r := range result.Rollouts {
		for i := range r.Standings {
			r.Standings[i].Holds = slices.Clip(slices.Clone(r.Standings[i].Holds))
		}
	}
}

func (j *Job) record(p *pass, state *orgState, result *upgrade.OrgResult, outcome daemon.Outcome) {
	state.result = result
	if !learnedNothing(result, outcome) {
		state.known = result
	}
	for _, r := range result.Rollouts {
		for _, e := range r.Events {
			if !j.cfg.DryRun {
				state.events[eventKind{r.ID.Kind, e.Kind}]++
			}
		}
	}
	for _, kind := range result.Kinds {
		state.runs[kind]++
		if outcome.Verdicts[kind.Integration()] != daemon.OK {
			state.errors[kind]++
		}
		at := envKind{result.Org.Env.Name, kind}
		if _, inUse := j.envErrors[at]; inUse && outcome.Blind && !p.counted[at] {
			p.counted[at] = true
			j.envErrors[at]++
		}
	}
}

// learnedNothing reports whether a failure left a pass without the standing of any cluster.
func learnedNothing(result *upgrade.OrgResult, outcome daemon.Outcome) bool {
	stands := func(r *upgrade.RolloutResult) bool { return len(r.Standings) > 0 }
	return outcome.Failed() && !slices.ContainsFunc(result.Rollouts, stands)
}

// LastKnown returns the latest pass that could read an organization, however old it is, or nil.
// It is for people to look at: metrics and decisions go by Latest. The caller must not change it.
func (j *Job) LastKnown(org *desired.Org) *upgrade.OrgResult {
	j.mu.Lock()
	defer j.mu.Unlock()
	key := keyOf(org)
	for _, state := range j.orgs {
		if state.key == key {
			return state.known
		}
	}
	return nil
}

func keyOf(org *desired.Org) string { return org.Env.Name + "/" + org.ID }

// judge tells the mistakes of users from failures, for each kind of rollout.
func judge(result *upgrade.OrgResult) daemon.Outcome {
	outcome := daemon.Outcome{Verdicts: map[string]daemon.Verdict{}, Problems: result.AllProblems()}
	whole := verdict(result.Problems, fileErrors(result))
	outcome.Blind = whole == daemon.Failed && len(result.Rollouts) == 0
	for _, kind := range result.Kinds {
		outcome.Verdicts[kind.Integration()] = whole
	}
	for _, r := range result.Rollouts {
		name := r.ID.Kind.Integration()
		outcome.Verdicts[name] = max(outcome.Verdicts[name], verdict(r.Problems, r.Invalid))
	}
	return outcome
}

func verdict(problems problem.List, mistakes int) daemon.Verdict {
	switch errs := len(problems.Errors()); {
	case errs > mistakes:
		return daemon.Failed
	case errs > 0:
		return daemon.Invalid
	}
	return daemon.OK
}

// fileErrors counts the errors of an organization as a whole that are mistakes in its files.
func fileErrors(result *upgrade.OrgResult) int {
	return len(slices.DeleteFunc(result.Problems.Errors(), func(p problem.Problem) bool {
		return !slices.Contains(result.Org.Problems, p) && !slices.Contains(result.Org.Health.Problems, p)
	}))
}

// shown returns the result, or in place of one that is too old, one that knows nothing.
func (j *Job) shown(result *upgrade.OrgResult) *upgrade.OrgResult {
	fresh := j.cfg.StaleAfter == 0 || j.cfg.Reconciler.Now().Sub(result.At) <= j.cfg.StaleAfter
	if fresh && (j.cfg.Skipping == nil || !j.cfg.Skipping()) {
		return result
	}
	return &upgrade.OrgResult{Org: result.Org, At: result.At, Kinds: result.Kinds, Book: result.Book, Problems: problem.List{
		result.Org.Problem("no pass has reached it since %s", plan.When(result.At)),
	}}
}

// Latest returns the latest result of each organization that has one. Its At is the oldest of theirs.
// The caller must not change them.
func (j *Job) Latest() *upgrade.Result {
	j.mu.Lock()
	defer j.mu.Unlock()
	latest := &upgrade.Result{Applied: !j.cfg.DryRun, Problems: j.problems}
	for _, state := range j.orgs {
		if state.result == nil {
			continue
		}
		latest.Orgs = append(latest.Orgs, j.shown(state.result))
		if latest.At.IsZero() || state.result.At.Before(latest.At) {
			latest.At = state.result.At
		}
	}
	return latest
}
