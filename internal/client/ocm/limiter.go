package ocm

import (
	"container/list"
	"context"
	"net/http"
	"sync"
	"time"
)

// laneShare caps a lane at this many times the free slots: about four fifths of all slots
// for a lane alone, and four fifths of the rest for the next.
const laneShare = 4

// Limiter bounds the requests in flight of all clients that share it. The bound follows
// OCM's answers. A 429 that names no time also pauses them all.
type Limiter struct {
	mu sync.Mutex
	bound
	inFlight int
	waiting  int
	arrivals int
	pause    pause
	lanes    map[string]*lane // only those with a request waiting or in flight
}

type lane struct {
	name     string
	inFlight int
	waiting  list.List // of *slot, oldest first
}

type slot struct {
	lane    *lane
	arrival int
	// halvings and pauses are the limiter's counts when the slot was granted.
	halvings, pauses int
	granted          chan struct{}
	grantedAt        time.Time
}

type laneKey struct{}

// WithLane puts the requests made with the returned context in a named lane. No lane can take
// all of a Limiter's slots, so one hanging organization does not stall the others.
func WithLane(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, laneKey{}, name)
}

// NewLimiter allows at most n requests in flight. For 0, it starts at DefaultConcurrency
// and allows more while OCM keeps up.
func NewLimiter(n int) *Limiter {
	b := bound{usual: n, most: n, limit: n}
	if n <= 0 {
		b = bound{usual: DefaultConcurrency, most: MaxConcurrency, limit: DefaultConcurrency}
	}
	return &Limiter{bound: b, lanes: map[string]*lane{}}
}

func (l *Limiter) acquire(ctx context.Context) (*slot, error) {
	name, _ := ctx.Value(laneKey{}).(string)
	l.mu.Lock()
	if l.lanes[name] == nil {
		l.lanes[name] = &lane{name: name}
	}
	if l.inFlight == 0 {
		l.resume(time.Now())
	}
	l.arrivals++
	l.waiting++
	s := &slot{lane: l.lanes[name], arrival: l.arrivals, granted: make(chan struct{})}
	place := s.lane.waiting.PushBack(s)
	l.grant()
	l.mu.Unlock()

	select {
	case <-s.granted:
		return s, nil
	case <-ctx.Done():
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-s.granted:
		l.free(s)
	default:
		s.lane.waiting.Remove(place)
		l.waiting--
		l.forgetIfIdle(s.lane)
	}
	return nil, ctx.Err()
}

// release returns a slot. The status is that of its reply, or 0 if there was none.
func (l *Limiter) release(s *slot, status int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	served := status > 0 && status < http.StatusInternalServerError && status != http.StatusTooManyRequests
	if served && s.pauses == l.pause.begun {
		l.pause.inARow = 0
	}
	now := time.Now()
	l.lastAnswer = now
	switch {
	case s.halvings != l.halvings:
		// Sent before the last halving: it says nothing about the present limit.
	case status == http.StatusTooManyRequests:
		l.halve(now)
	case !served:
		l.troubled = now
		l.shrink()
	case now.Sub(s.grantedAt) > slowAnswer && l.limit >= l.usual:
		l.shrink()
	case l.waiting > 0 || l.limit < l.usual:
		// A limit that keeps nobody waiting has not been put to the test.
		l.grow(now)
	}
	l.free(s)
}

func (l *Limiter) free(s *slot) {
	l.inFlight--
	s.lane.inFlight--
	l.forgetIfIdle(s.lane)
	l.grant()
}

func (l *Limiter) forgetIfIdle(ln *lane) {
	if ln.inFlight == 0 && ln.waiting.Len() == 0 {
		delete(l.lanes, ln.name)
	}
}

func (l *Limiter) grant() {
	for !l.pause.on && l.inFlight < l.limit {
		s := l.next()
		if s == nil {
			return
		}
		s.lane.waiting.Remove(s.lane.waiting.Front())
		l.waiting--
		s.halvings, s.pauses, s.grantedAt = l.halvings, l.pause.begun, time.Now()
		s.lane.inFlight++
		l.inFlight++
		close(s.granted)
	}
}

// next picks the waiter of the least busy lane that may have a slot; among equals, the oldest.
func (l *Limiter) next() *slot {
	var best *slot
	for _, ln := range l.lanes {
		if ln.waiting.Len() == 0 || ln.name != "" && ln.inFlight >= laneShare*(l.limit-l.inFlight) {
			continue
		}
		s, _ := ln.waiting.Front().Value.(*slot)
		if best == nil || ln.inFlight < best.lane.inFlight || ln.inFlight == best.lane.inFlight && s.arrival < best.arrival {
			best = s
		}
	}
	return best
}
