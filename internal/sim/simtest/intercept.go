package simtest

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"drover/internal/runtime/state"
)

// lockExpiry is how long after a kill the next pass can take the lock.
const lockExpiry = 5*time.Minute + time.Second

// Op is one thing that a process does to the outside: a store operation or an HTTP request.
type Op struct {
	// Verb is get, put, list or delete with a Key, and empty with a Request.
	Verb, Key string
	Request   *http.Request
}

// Interceptor stands between a process and the outside. It calls do for the
// operation to take effect; if it returns an error, the process sees only that.
type Interceptor func(op Op, do func() error) error

// Intercepted returns a new process whose operations all go through around.
func (w *World) Intercepted(around Interceptor) *Process {
	via := intercepted{w.Store, w.Sim.Transport(), around}
	p := w.Process(via, via)
	p.Checks.Transport = intercepted{w.Store, w.sources, around}
	return p
}

// Kill makes a pass in a process of its own, which ends as KillAt says, and reports whether it got that far.
func (w *World) Kill(ctx context.Context, n int, after bool) bool {
	around, killed := KillAt(n, after)
	w.Intercepted(around).Apply(ctx, w.Input)
	if killed() {
		w.kills = append(w.kills, w.Sim.Now())
	}
	return killed()
}

// KillAt ends a process at its nth operation, counted from 1, before or after that
// takes effect. All later ones fail, so its lock stays. killed reports whether it got that far.
func KillAt(n int, after bool) (around Interceptor, killed func() bool) {
	var mu sync.Mutex
	count := 0
	around = func(_ Op, do func() error) error {
		mu.Lock()
		defer mu.Unlock()
		count++
		if count < n {
			return do()
		}
		if count == n && after {
			_ = do() // Nobody is left to see the outcome.
		}
		return errors.New("the process was killed")
	}
	return around, func() bool {
		mu.Lock()
		defer mu.Unlock()
		return count >= n
	}
}

type intercepted struct {
	state.Store
	transport http.RoundTripper
	around    Interceptor
}

func through[T any](around Interceptor, op Op, do func() (T, error)) (T, error) {
	var value, none T
	if err := around(op, func() (err error) { value, err = do(); return err }); err != nil {
		return none, err
	}
	return value, nil
}

func (i intercepted) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	return through(i.around, Op{Request: r}, func() (*http.Response, error) { return i.transport.RoundTrip(r) })
}

func (i intercepted) Get(ctx context.Context, key string) (state.Doc, error) {
	return through(i.around, Op{Verb: "get", Key: key}, func() (state.Doc, error) { return i.Store.Get(ctx, key) })
}

func (i intercepted) Put(ctx context.Context, key string, value []byte, rev state.Revision) (state.Revision, error) {
	return through(i.around, Op{Verb: "put", Key: key}, func() (state.Revision, error) { return i.Store.Put(ctx, key, value, rev) })
}

func (i intercepted) List(ctx context.Context, prefix string) ([]string, error) {
	return through(i.around, Op{Verb: "list", Key: prefix}, func() ([]string, error) { return i.Store.List(ctx, prefix) })
}

func (i intercepted) Delete(ctx context.Context, key string) error {
	return i.around(Op{Verb: "delete", Key: key}, func() error { return i.Store.Delete(ctx, key) })
}
