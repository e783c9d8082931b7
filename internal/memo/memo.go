// Package memo asks each question once, however many callers have it.
package memo

import (
	"context"
	"sync"
)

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
	entry, asked := m.calls.LoadOrStore(key, &call[V]{done: make(chan struct{})})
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
