package upgrade

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
	"drover/internal/runtime/state"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// lockTTL is how long a killed apply keeps others out. A living one renews before each write.
const lockTTL = 5 * time.Minute

// orgPass is one pass over the rollouts of an organization or fleet. They share a lock, since they share mutexes.
type orgPass struct {
	pass   *Pass
	org    *desired.Org
	result *OrgResult
	home   home
	// lock is nil in a plan.
	lock *state.Lock
	// ordersAt is the revision of the orders in the result's Book.
	ordersAt state.Revision
	rollouts []*rolloutPass
	// providers has the provider of each member, but for those of a fleet's entry that could not be read.
	providers map[*plan.Member]provider.Provider
}

// Org makes the pass over one organization or fleet.
func (p *Pass) Org(ctx context.Context, org *desired.Org) *OrgResult {
	result := &OrgResult{Org: org, At: p.now().UTC(), Kinds: p.Input.Scope.kinds(org), Problems: slices.Clone(org.Problems)}
	result.Book.Rules = p.Input.Rules
	if len(result.Kinds) == 0 || org.Problems.Failed() {
		return result
	}
	o := &orgPass{pass: p, org: org, result: result, providers: map[*plan.Member]provider.Provider{}}
	if err := o.run(ctx); err != nil {
		o.note(org.Problem("%v", err))
		_, result.Locked = errors.AsType[*state.HeldError](err)
	}
	return result
}

func (o *orgPass) note(problems ...problem.Problem) {
	o.result.Problems = append(o.result.Problems, problems...)
}

func (o *orgPass) run(ctx context.Context) error {
	if err := o.findOwnHome(ctx); err != nil {
		return err
	}
	if o.pass.apply {
		if err := o.acquire(ctx); err != nil {
			return err
		}
		// A lock that cannot be released expires, and losing it has been reported where it mattered.
		defer func() { _ = o.lock.Release(ctx) }()
	}
	o.readOrders(ctx)
	if err := o.discover(ctx); err != nil {
		return err
	}
	o.holdForSectorTypos()
	o.holdForRuleTypos()

	// Neighbours are all observed before any of them books.
	for rest := o.active(); len(rest) > 0; {
		size := 1
		for size < len(rest) && rest[0].rollout.ID.SharesMutexes(rest[size].rollout.ID) {
			size++
		}
		for _, r := range rest[:size] {
			r.observe(ctx)
		}
		for _, r := range rest[:size] {
			r.act(ctx)
			o.result.Rollouts = append(o.result.Rollouts, r.result)
		}
		rest = rest[size:]
	}
	if o.pass.Input.Survey {
		o.survey(ctx)
	}
	return nil
}

func (o *orgPass) acquire(ctx context.Context) (err error) {
	r := o.pass.reconciler
	options := state.LockOptions{Holder: r.Holder, TTL: lockTTL, Wait: r.LockWait, Now: r.Now}
	o.lock, err = state.Acquire(ctx, r.Store, "upgrades/"+o.home.Env+"/"+o.org.ID, options)
	return err
}

// discover finds the rollouts and their members.
func (o *orgPass) discover(ctx context.Context) error {
	in := o.pass.Input
	drafts, problems, err := in.Connector.Open(ctx, provider.Request{
		Org: o.org, All: in.Fleet, Kinds: o.result.Kinds, IgnoreSTS: in.Scope.IgnoreSTS,
		Health: o.result.Book.AsksHealth(o.result.Subject()), Progress: &o.pass.progress, Now: o.pass.now,
	})
	if err != nil {
		return err
	}
	o.note(problems...)

	// A ledger is read before its rollout's bookings: one that is made in between
	// then changes its revision, and this pass can record no intent.
	for _, d := range drafts {
		o.rollouts = append(o.rollouts, o.newRollout(ctx, d))
	}
	sources := o.pass.list(ctx, drafts)
	var skews []time.Duration
	for _, s := range sources {
		skews = append(skews, s.found.Skews...)
	}
	if err := o.checkClock(skews); err != nil {
		return err
	}
	if o.org.IsFleet {
		if err := o.identify(ctx, sources); err != nil {
			return err
		}
	}
	for _, s := range sources {
		o.rollouts[slices.Index(drafts, s.draft)].admit(s.provider, s.found)
	}
	return nil
}

// source is a provider of a rollout, with what it has found.
type source struct {
	draft    *provider.Draft
	provider provider.Provider
	found    provider.Inventory
}

// list has all providers discover their members.
func (p *Pass) list(ctx context.Context, drafts []*provider.Draft) (sources []*source) {
	for _, d := range drafts {
		for _, each := range d.Providers {
			sources = append(sources, &source{draft: d, provider: each})
		}
	}
	provider.Each(&p.progress, sources, func(s *source) { s.found = s.provider.Discover(ctx) })
	return sources
}

// active returns the rollouts that this pass runs. It only looks at the others, for their mutexes and halts.
func (o *orgPass) active() []*rolloutPass {
	return slices.DeleteFunc(slices.Clone(o.rollouts), (*rolloutPass).passive)
}

// read has each member's provider answer the needs.
func (o *orgPass) read(ctx context.Context, needs []plan.Need) {
	byProvider := map[provider.Provider][]plan.Need{}
	for _, n := range needs {
		if p := o.providers[n.Member]; p != nil {
			byProvider[p] = append(byProvider[p], n)
		}
	}
	provider.Each(&provider.Progress{}, slices.Collect(maps.Keys(byProvider)), func(p provider.Provider) { p.Read(ctx, byProvider[p]) })
}
