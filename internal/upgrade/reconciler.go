// Package upgrade runs passes over a fleet: it observes, has the planner decide,
// and applies the plan under a lock, with an intent stored before each write.
package upgrade

import (
	"context"
	"slices"
	"sync"
	"time"

	"drover/internal/brake/rules"
	"drover/internal/desired"
	"drover/internal/memo"
	"drover/internal/ocm/identity"
	"drover/internal/parallel"
	"drover/internal/state"
	"drover/internal/upgrade/observe"
)

// orgsAtOnce keeps a large fleet's locks from running out while their reads queue.
const orgsAtOnce = 16

// Reconciler runs passes. It is safe for concurrent use.
type Reconciler struct {
	Store   state.Store
	Clients *identity.Pool
	// Now is the time of decisions.
	Now func() time.Time
	// Holder is shown to whoever finds a lock taken.
	Holder string
	// LockWait is how long an apply waits for someone else's to end.
	LockWait time.Duration
	// Progress, if set, is called from many goroutines as reads end; total grows.
	Progress func(done, total int)
	// Cache, if set, spares later passes most of their reads.
	Cache *observe.Cache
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
	p.pass.apply, p.pass.onlyBrakes = true, true
	return p.all(ctx)
}

// pass is what the organizations of one run share.
type pass struct {
	*Reconciler
	Input
	apply, onlyBrakes bool
	// several is set where organizations compete for the requests in flight.
	several bool
	reads   *observe.Pass
	// storedEnvs is listed once, and only for an organization that the state has no record of.
	storedEnvs memo.Map[struct{}, map[string][]string]

	mu        sync.Mutex
	published map[string]func() publication
}

// Pass is a run whose caller takes the organizations in its own time, side by side if it likes.
type Pass struct{ pass *pass }

// Begin starts a pass. Without apply, it only plans.
func (r *Reconciler) Begin(ctx context.Context, in Input, apply bool) *Pass {
	recalled, problems := rules.Recall(ctx, r.Store, in.RuleFiles, apply)
	in.Rules, in.Problems = slices.Concat(in.Rules, recalled), slices.Concat(in.Problems, problems)
	return &Pass{&pass{
		Reconciler: r, Input: in, apply: apply, several: len(in.Orgs()) > 1,
		reads: &observe.Pass{Progress: r.Progress, Cache: r.Cache}, published: map[string]func() publication{},
	}}
}

// Input returns what the pass goes by, the rules of earlier passes included.
func (p *Pass) Input() Input { return p.pass.Input }

func (p *Pass) all(ctx context.Context) *Result {
	orgs := p.pass.Orgs()
	result := &Result{At: p.pass.Now().UTC(), Applied: p.pass.apply, Orgs: make([]*OrgResult, len(orgs)), Problems: p.pass.Check()}
	parallel.Each(orgsAtOnce, orgs, func(i int, org *desired.Org) {
		result.Orgs[i] = p.Org(ctx, org)
	})
	result.Problems = append(result.Problems, p.pass.idleBrakes(result)...)
	return result
}
