// Package upgrade runs passes over a fleet: it has providers observe, has the planner decide,
// and applies the plan under a lock, with an intent stored before each write.
package upgrade

import (
	"context"
	"slices"
	"time"

	"drover/internal/client/outbound"
	"drover/internal/lib/memo"
	"drover/internal/lib/parallel"
	"drover/internal/policy/brake/rules"
	"drover/internal/policy/desired"
	"drover/internal/runtime/state"
	"drover/internal/upgrade/check"
	"drover/internal/upgrade/graphs"
	"drover/internal/upgrade/provider"
)

// orgsAtOnce keeps a large fleet's locks from running out while their reads queue.
const orgsAtOnce = 16

// Reconciler runs passes. It is safe for concurrent use.
type Reconciler struct {
	Store state.Store
	// Now is the time of decisions.
	Now func() time.Time
	// Pretends is set where Now is not this machine's clock, as in a plan for another time.
	Pretends bool
	// Holder is shown to whoever finds a lock taken.
	Holder string
	// LockWait is how long an apply waits for someone else's to end.
	LockWait time.Duration
	// Progress, if set, is called from many goroutines as reads end; total grows.
	Progress func(done, total int)
	// Cache, if set, spares later passes most of their reads.
	Cache *Cache
	// StoreFactsFor, if set, does the same for the applies of later processes, through the state. It is the greatest age of a fact.
	StoreFactsFor time.Duration
	// LeastBatch, if set, stores the intents of a small rollout as those of a large one, for simulations.
	LeastBatch int
}

// Plan reads and decides, and writes nothing anywhere.
func (r *Reconciler) Plan(ctx context.Context, in Input) *Result {
	return r.Begin(ctx, in, false).all(ctx)
}

// Apply reads, decides and carries the plan out.
func (r *Reconciler) Apply(ctx context.Context, in Input) *Result {
	return r.Begin(ctx, in, true).all(ctx)
}

// Brake notes how the upgrades that drover knows of have ended, and withdraws the
// bookings that run into a brake. It books nothing, and gives no standings.
func (r *Reconciler) Brake(ctx context.Context, in Input) *Result {
	// Whoever gives an order may have older rules than the service, so these are not remembered.
	p := r.Begin(ctx, in, false)
	p.apply, p.onlyBrakes = true, true
	return p.all(ctx)
}

// Pass is one run over the fleet. Its caller may take the organizations in its own time, and side by side.
type Pass struct {
	// Input has the rules of earlier passes too.
	Input Input

	reconciler        *Reconciler
	store             state.Store
	now               func() time.Time
	apply, onlyBrakes bool
	progress          provider.Progress
	checks            *check.Asker
	graphs            *graphs.Reader
	// storedEnvs is listed once, and only for an organization that the state has no record of.
	storedEnvs memo.Map[struct{}, map[string][]string]
	// listed has the cluster ids of the fleets whose rosters do not tell them yet.
	listed memo.Map[*desired.Org, []string]
	// published has, by key, the soak of each rollout as it was stored when the pass began.
	published memo.Map[string, publication]
}

// Begin starts a pass. Without apply, it only plans.
func (r *Reconciler) Begin(ctx context.Context, in Input, apply bool) *Pass {
	recalled, problems := rules.Recall(ctx, r.Store, in.RuleFiles, apply)
	in.Rules = slices.Concat(in.Rules, recalled)
	in.Problems = slices.Concat(in.Problems, problems)
	if in.Graphs == nil {
		in.Graphs = graphs.NewSource(outbound.Paired)
	}
	return &Pass{
		Input: in, reconciler: r, store: r.Store, now: r.Now, apply: apply,
		progress: provider.Progress{Report: r.Progress}, checks: check.NewAsker(in.Checks),
		graphs: in.Graphs.Begin(r.Store, apply, r.Now()),
	}
}

func (p *Pass) all(ctx context.Context) *Result {
	orgs := p.Input.Orgs()
	result := &Result{At: p.now().UTC(), Applied: p.apply, Orgs: make([]*OrgResult, len(orgs)), Problems: p.Input.Check()}
	parallel.Each(orgsAtOnce, orgs, func(i int, org *desired.Org) {
		result.Orgs[i] = p.Org(ctx, org)
	})
	result.Problems = append(result.Problems, p.idleBrakes(result)...)
	return result
}
