package upgrade

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"drover/internal/desired"
	"drover/internal/ocm"
	"drover/internal/ocm/identity"
	"drover/internal/problem"
	"drover/internal/state"
	"drover/internal/upgrade/observe"
	"drover/internal/upgrade/plan"
)

// lockTTL is how long a killed apply keeps others out. A living one renews before each write.
const lockTTL = 5 * time.Minute

// orgPass is one pass over one organization.
type orgPass struct {
	*pass
	*OrgResult
	reader *observe.Reader
	home   home
	// lock is nil in a plan.
	lock *state.Lock
	// ordersAt is the revision of the orders in Book.
	ordersAt state.Revision
	// reporting says which clusters send telemetry; it is asked on first use.
	reporting plan.Fact[map[string]bool]
}

// Org makes the pass over one organization.
func (p *Pass) Org(ctx context.Context, org *desired.Org) *OrgResult {
	if p.pass.several {
		ctx = ocm.WithLane(ctx, org.ID)
	}
	result := &OrgResult{Org: org, At: p.pass.Now().UTC(), Kinds: p.pass.Scope.kinds(org), Problems: slices.Clone(org.Problems)}
	if len(result.Kinds) == 0 || org.Problems.Failed() {
		return result
	}
	o := &orgPass{pass: p.pass, OrgResult: result}
	if err := o.run(ctx); err != nil {
		result.Problems = append(result.Problems, o.failure(err))
		_, result.Locked = errors.AsType[*state.HeldError](err)
	}
	return result
}

func (o *orgPass) failure(err error) problem.Problem {
	return problem.New(problem.Pos{}, "organization "+o.Org.Name, "%v", err)
}

func (o *orgPass) warning(format string, args ...any) problem.Problem {
	return problem.Warn(problem.Pos{}, "organization "+o.Org.Name, format, args...)
}

func (o *orgPass) run(ctx context.Context) (err error) {
	if o.reader, err = o.connect(ctx); err != nil {
		return err
	}
	if err := o.moveIn(ctx); err != nil {
		return err
	}
	if o.apply {
		options := state.LockOptions{Holder: o.Holder, TTL: lockTTL, Wait: o.LockWait, Now: o.Now}
		if o.lock, err = state.Acquire(ctx, o.Store, "upgrades/"+o.home.Env+"/"+o.Org.ID, options); err != nil {
			return err
		}
		// A lock that cannot be released expires, and losing it has been reported where it mattered.
		defer func() { _ = o.lock.Release(ctx) }()
	}
	o.Book.Rules = o.Rules
	o.readOrders(ctx)
	var health sync.WaitGroup
	health.Go(func() { o.Alerts = o.alerts(ctx) })
	inventory, err := o.reader.Discover(ctx, o.Kinds)
	health.Wait()
	if err != nil {
		return err
	}
	if err := o.checkClock(); err != nil {
		return err
	}
	o.Clusters = inventory.Clusters
	o.noteHealth()
	drafts := observe.Assemble(o.Org, inventory, o.Kinds, o.Scope.IgnoreSTS)
	o.holdForRuleTypos(drafts)
	for _, draft := range drafts {
		draft.ID.StoredEnv = o.home.Env
		o.Rollouts = append(o.Rollouts, o.runRollout(ctx, draft))
	}
	return nil
}

func (o *orgPass) connect(ctx context.Context) (*observe.Reader, error) {
	discovery, err := o.discovery(ctx, o.Org.Env)
	own := discovery
	if err == nil && o.Org.Login != nil {
		own, err = o.Clients.As(ctx, o.Org.Env.URL, identity.Login(*o.Org.Login), o.Secrets)
	}
	return &observe.Reader{Pass: o.reads, Org: o.Org, Discovery: discovery, Own: own}, err
}

// discovery returns the client with an environment's identity.
func (p *pass) discovery(ctx context.Context, env *desired.Environment) (*ocm.Client, error) {
	if p.Login != nil {
		return p.Clients.Client(p.Login.URL, p.Login.Credentials), nil
	}
	return p.Clients.As(ctx, env.URL, identity.Login(env.Login), p.Secrets)
}
