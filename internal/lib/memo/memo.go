// Package memo asks each question once, however many callers have it.
package memo

import (
	"context"
	"errors"
	"sync"
)

// errCrashed is what the others get if the first caller panics.
var errCrashed = errors.New("the look-up crashed")

// Map remembers an answer, or a failure, for each key. Its zero value is ready, and safe for concurrent use.
type Map[K comparable, V any] struct {
	calls sync.Map
}

type call[V any] struct {
	done  chan struct{}
	value V
	err   error
}

// Get returns what the key's first caller fetched.
func (m *Map[K, V]) Get(ctx context.Context, key K, fetch func() (V, error)) (V, error) {
	entry, asked := m.calls.LoadOrStore(key, &call[V]{done: make(chan struct{}), err: errCrashed})
	c := entry.(*call[V])
	if !asked {
		defer close(c.done)
		c.value, c.err = fetch()
		return c.value, c.err
	}
	select {
	case <-c.done:
		return c.value, c.err
	case <-ctx.Done():
		var none V
		return none, ctx.Err()
	}
}

// Value is Get for a value that carries its own failure, and whose zero means that nothing is known.
func (m *Map[K, V]) Value(key K, compute func() V) V {
	value, _ := m.Get(context.Background(), key, func() (V, error) { return compute(), nil })
	return value
}
