// Package limit bounds how often each of many callers may ask.
package limit

import (
	"errors"
	"sync"

	"golang.org/x/time/rate"
)

// maxCallers bounds the memory. Past it, all callers start afresh.
const maxCallers = 10_000

// ErrTooMany is the refusal.
var ErrTooMany = errors.New("too many requests; try again in a moment")

// Rate gives each caller a bucket of tokens. It is safe for concurrent use.
type Rate struct {
	perSecond rate.Limit
	burst     int

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
}

// NewRate allows a burst at once, and so many a second after that.
func NewRate(perSecond float64, burst int) *Rate {
	return &Rate{perSecond: rate.Limit(perSecond), burst: burst, buckets: map[string]*rate.Limiter{}}
}

// Allow counts one request, or returns ErrTooMany.
func (r *Rate) Allow(caller string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.buckets[caller] == nil {
		if len(r.buckets) >= maxCallers {
			clear(r.buckets)
		}
		r.buckets[caller] = rate.NewLimiter(r.perSecond, r.burst)
	}
	if !r.buckets[caller].Allow() {
		return ErrTooMany
	}
	return nil
}
