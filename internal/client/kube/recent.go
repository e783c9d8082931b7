package kube

import (
	"maps"
	"sync"
	"time"
)

// keepUnused is how long a pool keeps what nothing asks for, such as the connections of a replaced certificate.
const keepUnused = 2 * time.Hour

// recent holds values for as long as they are in use. Its zero value is ready, and safe for concurrent use.
type recent[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]*used[V]
	swept  time.Time
}

type used[V any] struct {
	value V
	at    time.Time
}

// get returns a key's value. All other callers wait while create runs.
func (r *recent[K, V]) get(key K, now time.Time, create func() V) V {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.values == nil {
		r.values = map[K]*used[V]{}
	}
	entry := r.values[key]
	if entry == nil {
		entry = &used[V]{value: create()}
		r.values[key] = entry
	}
	entry.at = now
	if now.Sub(r.swept) > keepUnused {
		r.swept = now
		maps.DeleteFunc(r.values, func(_ K, u *used[V]) bool { return now.Sub(u.at) > keepUnused })
	}
	return entry.value
}
