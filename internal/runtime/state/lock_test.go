package state_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"drover/internal/runtime/state"
	"drover/internal/sim/statetest"
)

// lockBench hands out one-minute locks on a clock that the test moves.
type lockBench struct {
	t     *testing.T
	store state.Store
	now   time.Time
}

func newLockBench(t *testing.T, s state.Store) *lockBench {
	return &lockBench{t, s, time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)}
}

func (b *lockBench) try(holder string) (*state.Lock, error) {
	return state.Acquire(b.t.Context(), b.store, "org", state.LockOptions{Holder: holder, TTL: time.Minute, Now: func() time.Time { return b.now }})
}

func (b *lockBench) take(holder string, generation int64) *state.Lock {
	b.t.Helper()
	l, err := b.try(holder)
	statetest.Is(b.t, err, nil)
	if l.Generation != generation {
		b.t.Errorf("got generation %d, want %d", l.Generation, generation)
	}
	return l
}

func (b *lockBench) wantHeld(holder string, left time.Duration) {
	b.t.Helper()
	_, err := b.try("latecomer")
	if held, ok := errors.AsType[*state.HeldError](err); !ok || held.Holder != holder || held.Until.Sub(b.now) != left {
		b.t.Errorf("got %v, want it held by %s for %s", err, holder, left)
	}
}

func TestAStalledHolderLosesTheLock(t *testing.T) {
	b := newLockBench(t, state.NewMemory())
	first := b.take("first", 1)
	b.now = b.now.Add(59 * time.Second)
	b.wantHeld("first", time.Second)
	b.now = b.now.Add(time.Second)
	second := b.take("second", 2)
	statetest.Is(t, first.Confirm(t.Context()), state.ErrLockLost)
	statetest.Is(t, second.Confirm(t.Context()), nil)
	statetest.Is(t, first.Renew(t.Context()), state.ErrLockLost)
	statetest.Is(t, first.Release(t.Context()), state.ErrLockLost)
	b.wantHeld("second", time.Minute)
	statetest.Is(t, second.Release(t.Context()), nil)
	statetest.Is(t, first.Renew(t.Context()), state.ErrLockLost)
}

func TestAnExpiredLockThatNobodyTookRenews(t *testing.T) {
	b := newLockBench(t, state.NewMemory())
	l := b.take("first", 1)
	b.now = b.now.Add(time.Hour)
	statetest.Is(t, l.Renew(t.Context()), nil)
	b.wantHeld("first", time.Minute)
}

func TestReleaseWorksAfterCancellationAndKeepsTheGeneration(t *testing.T) {
	b := newLockBench(t, state.NewMemory())
	l := b.take("first", 1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	statetest.Is(t, l.Release(ctx), nil)
	statetest.Is(t, l.Renew(t.Context()), state.ErrLockLost)
	b.take("second", 2)
}

func TestDeletingALockDoesNotMakeTwoHolders(t *testing.T) {
	b := newLockBench(t, state.NewMemory())
	l := b.take("same", 1)
	statetest.Is(t, b.store.Delete(t.Context(), "drover/locks/org"), nil)
	b.take("same", 1)
	statetest.Is(t, l.Renew(t.Context()), state.ErrLockLost)
}

func TestACorruptLockIsNotTaken(t *testing.T) {
	b := newLockBench(t, state.NewMemory())
	statetest.Put(t, b.store, "drover/locks/org", "{")
	_, err := b.try("first")
	mentions(t, err, "drover/locks/org", "corrupt")
}

func TestOnlyAProvablyDeadHolderLosesTheLockEarly(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells the boot and the pid namespace")
	}
	if path := os.Getenv("STATE_TEST_CHILD"); path != "" {
		newLockBench(t, open(t, path, false)).take("child", 1)
		return
	}
	path := filepath.Join(t.TempDir(), "state.db")
	statetest.Is(t, child(t, path).Run(), nil)
	s := open(t, path, false)
	left, err := s.Get(t.Context(), "drover/locks/org")
	statetest.Is(t, err, nil)
	for _, field := range []string{`"host":"`, `"boot":"`, `"pid_namespace":"`} {
		elsewhere := newLockBench(t, state.NewMemory())
		statetest.Put(t, elsewhere.store, "drover/locks/org", strings.Replace(string(left.Value), field, field+"other", 1))
		elsewhere.wantHeld("child", time.Minute)
	}
	newLockBench(t, s).take("parent", 2)
}
