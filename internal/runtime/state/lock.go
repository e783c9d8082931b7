package state

import (
	"strings"

	"al.essio.dev/pkg/shellescape"

	"drover/internal/lib/problem"

	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	lockPrefix = "drover/locks/"
	lockFormat = 1

	// Losing a race means that someone else took the lock, which the next read shows, so few tries are needed.
	acquireTries = 5
	// longestLock is far beyond any lock's lifetime.
	longestLock = 24 * time.Hour
	// releaseTimeout keeps a store that hangs from holding up an exit.
	releaseTimeout = 10 * time.Second
)

// ErrLockLost means that the lock is no longer this holder's.
var ErrLockLost = errors.New("the lock is no longer held")

// HeldError says who has a lock, and when it expires unless they renew it.
type HeldError struct {
	Holder string
	Until  time.Time
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("held by %s until %s", e.Holder, e.Until.UTC().Format(time.RFC3339))
}

// LockOptions says who asks for a lock and for how long.
type LockOptions struct {
	Holder string           // shown to those who wait; by default the process and host
	TTL    time.Duration    // how long the lock lasts after Acquire and after each Renew
	Wait   time.Duration    // how long, in real time, Acquire waits for a lock that is held
	Now    func() time.Time // by default time.Now
}

// Lock is an expiring lock in a Store. It is safe for concurrent use.
type Lock struct {
	// Generation grows with each acquisition. Locks are not exported, so it starts again at 1 in a new store.
	Generation int64

	mu    sync.Mutex
	store Store
	name  string
	token string
	opts  LockOptions
}

type lockDoc struct {
	Format     int       `json:"format"`
	Generation int64     `json:"generation"`
	Token      string    `json:"token"` // tells holders apart even if the document was deleted between them
	Holder     string    `json:"holder"`
	Process    process   `json:"process"`
	Until      time.Time `json:"until"`
	Released   bool      `json:"released,omitempty"`
}

// Acquire takes the named lock, or returns a *HeldError once opts.Wait is over. A lock is free once it is released
// or expired, or its process is known to be dead.
func Acquire(ctx context.Context, s Store, name string, opts LockOptions) (*Lock, error) {
	if opts.TTL <= 0 {
		return nil, fmt.Errorf("lock %s: its lifetime must be positive, not %s", name, opts.TTL)
	}
	self := thisProcess()
	if opts.Holder == "" {
		opts.Holder = fmt.Sprintf("process %d on %s", self.PID, self.Host)
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	l := &Lock{store: s, name: name, token: rand.Text(), opts: opts}
	err := l.try(ctx, self)
	for waited := time.Duration(0); waited < opts.Wait && isHeld(err) && ctx.Err() == nil; waited += lockPoll {
		time.Sleep(lockPoll)
		err = l.try(ctx, self)
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", name, err)
	}
	return l, nil
}

const lockPoll = 250 * time.Millisecond

func isHeld(err error) bool {
	_, held := errors.AsType[*HeldError](err)
	return held
}

func (l *Lock) try(ctx context.Context, self process) (err error) {
	for range acquireTries {
		if err = l.take(ctx, self); !errors.Is(err, ErrConflict) {
			break
		}
	}
	return err
}

func (l *Lock) take(ctx context.Context, self process) error {
	var old lockDoc
	rev, err := LoadOwn(ctx, l.store, lockPrefix+l.name, lockFormat, &old)
	if _, unreadable := errors.AsType[*contentError](err); unreadable {
		return fmt.Errorf("%w; %s", err, howToClear(l.name))
	}
	if err != nil {
		return err
	}
	if old.Token == l.token { // the last try landed, though its answer was lost
		return nil
	}
	now := l.opts.Now()
	if !old.Released && now.Before(old.Until) && !self.knowsDead(old.Process) {
		held := &HeldError{Holder: old.Holder, Until: old.Until}
		if old.Until.Sub(now) > longestLock {
			return fmt.Errorf("%v, so its clock or this one is wrong; %s", held.Error(), howToClear(l.name))
		}
		return held
	}
	l.Generation = old.Generation + 1
	_, err = Save(ctx, l.store, lockPrefix+l.name, lockDoc{
		Format: lockFormat, Generation: l.Generation, Token: l.token,
		Holder: l.opts.Holder, Process: self, Until: now.Add(l.opts.TTL).UTC(),
	}, rev)
	return err
}

// Renew extends the lock by its TTL from now. It returns ErrLockLost once the lock was released or anyone
// has taken it since. An expired lock that nobody took is renewed.
func (l *Lock) Renew(ctx context.Context) error {
	return l.rewrite(ctx, false)
}

// Release frees the lock, even if ctx is cancelled; releasing twice is harmless. If someone else has taken
// the lock, it stays theirs and Release returns ErrLockLost.
func (l *Lock) Release(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	return l.rewrite(ctx, true)
}

// Confirm returns ErrLockLost as Renew does, and writes nothing. It is for a holder that has renewed a moment ago.
func (l *Lock) Confirm(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _, err := l.load(ctx, false)
	return err
}

// load returns the lock's document while it is this holder's.
func (l *Lock) load(ctx context.Context, orReleased bool) (doc lockDoc, rev Revision, err error) {
	rev, err = LoadOwn(ctx, l.store, lockPrefix+l.name, lockFormat, &doc)
	if err == nil && (doc.Token != l.token || doc.Released && !orReleased) {
		err = l.lost()
	}
	return doc, rev, err
}

func (l *Lock) lost() error { return fmt.Errorf("lock %s: %w", l.name, ErrLockLost) }

// rewrite reads before it writes, so that an earlier write whose answer was lost does not cost the lock.
// It never deletes: some S3 servers let a conditional write to a missing key succeed.
func (l *Lock) rewrite(ctx context.Context, release bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	doc, rev, err := l.load(ctx, release)
	if err != nil {
		return err
	}
	doc.Released, doc.Until = release, l.opts.Now().UTC()
	if !release {
		doc.Until = doc.Until.Add(l.opts.TTL)
	}
	if _, err = Save(ctx, l.store, lockPrefix+l.name, doc, rev); errors.Is(err, ErrConflict) {
		return l.lost()
	}
	return err
}

// While renews the lock for as long as work runs. If it is lost, work's context ends, and the cause is returned.
func (l *Lock) While(ctx context.Context, work func(context.Context)) error {
	held, stop := context.WithCancel(ctx)
	defer stop()
	done, lost := make(chan struct{}), make(chan error, 1)
	go func() {
		defer close(lost)
		ticker := time.NewTicker(l.opts.TTL / 4)
		defer ticker.Stop()
		for failures := 0; failures < 3; {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			// The lock outlasts two failures in a row.
			if err := l.Renew(held); err == nil {
				failures = 0
			} else if failures++; failures == 3 {
				lost <- err
			}
		}
		stop()
	}()
	work(held)
	close(done)
	return <-lost
}

func howToClear(name string) string {
	return "once no other run is at work, clear it with: drover state unlock " + shellescape.Quote(name)
}

// Unlock frees a lock, whoever holds it and whatever its document says. A holder that is still at work loses it before its next write.
func Unlock(ctx context.Context, s Store, name string) error {
	doc, err := s.Get(ctx, lockPrefix+name)
	if errors.Is(err, ErrNotFound) {
		keys, _ := s.List(ctx, lockPrefix) // They serve only for a hint.
		for i, key := range keys {
			keys[i] = strings.TrimPrefix(key, lockPrefix)
		}
		return fmt.Errorf("the state at %s has no lock %q%s", s, name, problem.Hint(name, keys))
	}
	if err != nil {
		return keyError(s, lockPrefix+name, err)
	}
	var old lockDoc
	_ = decode(doc.Value, &old) // A corrupt lock has no generation to carry on.
	_, err = Save(ctx, s, lockPrefix+name, lockDoc{Format: lockFormat, Generation: old.Generation + 1, Released: true}, doc.Revision)
	return err
}
