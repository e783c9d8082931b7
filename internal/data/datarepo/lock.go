package datarepo

import (
	"context"
	"fmt"
	"time"

	"drover/internal/runtime/state"
)

const (
	// lockTTL outlasts lockedWork, so that a holder has given up before its lock expires.
	lockTTL    = 5 * time.Minute
	lockedWork = 4 * time.Minute
	lockWait   = 30 * time.Second
	// lockName is the same for every repository: a store serves one, which may go by several addresses.
	lockName = "data-repository"
)

// Locked returns a Repo whose Propose and CloseOthers hold the data repository's lock in the store.
// If another process keeps it for half a minute, they fail with a *state.HeldError.
func Locked(repo Repo, store state.Store) Repo { return locked{repo, store, lockWait} }

type locked struct {
	Repo
	store state.Store
	wait  time.Duration
}

func (l locked) Propose(ctx context.Context, c Change) (Outcome, error) {
	return holding(ctx, l, func(ctx context.Context) (Outcome, error) { return l.Repo.Propose(ctx, c) })
}

func (l locked) CloseOthers(ctx context.Context, label string, keep func(string) bool) ([]Outcome, error) {
	return holding(ctx, l, func(ctx context.Context) ([]Outcome, error) { return l.Repo.CloseOthers(ctx, label, keep) })
}

func holding[T any](ctx context.Context, l locked, work func(context.Context) (T, error)) (T, error) {
	lock, err := state.Acquire(ctx, l.store, lockName, state.LockOptions{TTL: lockTTL, Wait: l.wait})
	if err != nil {
		var none T
		return none, fmt.Errorf("lock %s: %w", l.Repo, err)
	}
	// A lock that cannot be released expires.
	defer func() { _ = lock.Release(ctx) }()
	ctx, cancel := context.WithTimeout(ctx, lockedWork)
	defer cancel()
	return work(ctx)
}
