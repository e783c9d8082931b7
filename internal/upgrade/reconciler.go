// Package upgrade runs passes over a fleet: it observes, has the planner decide,
// and applies the plan under a lock, with an intent stored before each write.
package upgrade

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"drover/internal/ocm/identity"
	"drover/internal/state"
	"drover/internal/upgrade/observe"
	"drover/internal/upgrade/plan"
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
func (r *Reconciler) Plan(ctx context.Context, in Input) *Result { return r.run(ctx, in, false) }

// Apply reads, decides and carries the plan out.
func (r *Reconciler) Apply(ctx context.Context, in Input) *Result { return r.run(ctx, in, true) }

// pass is what the organizations of one run share.
type pass struct {
	*Reconciler
	Input
	apply bool
	// several is set where organizations compete for the requests in flight.
	several bool
	reads   *observe.Pass

	mu        sync.Mutex
	published map[string]func() plan.Fact[plan.History]
}

// Pass is a run whose caller takes the organizations in its own time, side by side if it likes.
type Pass struct{ pass *pass }

// Begin starts a pass. Without apply, it only plans.
func (r *Reconciler) Begin(in Input, apply bool) *Pass {
	return &Pass{&pass{
		Reconciler: r, Input: in, apply: apply, several: len(in.Orgs()) > 1,
		reads: &observe.Pass{Progress: r.Progress, Cache: r.Cache}, published: map[string]func() plan.Fact[plan.History]{},
	}}
}

func (r *Reconciler) run(ctx context.Context, in Input, apply bool) *Result {
	p, orgs := r.Begin(in, apply), in.Orgs()
	result := &Result{At: r.Now().UTC(), Applied: apply, Orgs: make([]*OrgResult, len(orgs)), Problems: in.Check()}
	var group errgroup.Group
	group.SetLimit(orgsAtOnce)
	for i, org := range orgs {
		group.Go(func() error {
			result.Orgs[i] = p.Org(ctx, org)
			return nil
		})
	}
	_ = group.Wait()
	return result
}

// atStart returns a history as it was stored when the pass began. Its owner asks
// too before it writes, so that the order of organizations changes nothing.
func (p *pass) atStart(ctx context.Context, id plan.ID) plan.Fact[plan.History] {
	p.mu.Lock()
	read := p.published[id.Key()]
	if read == nil {
		read = sync.OnceValue(func() plan.Fact[plan.History] {
			// Other organizations get this answer too, so it must outlive the one that asked first.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeWithin)
			defer cancel()
			var history plan.History
			_, err := state.Load(ctx, p.Store, id.Key(), &history)
			return plan.FactOf(history, err)
		})
		p.published[id.Key()] = read
	}
	p.mu.Unlock()
	return read()
}
