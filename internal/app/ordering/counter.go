package ordering

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"drover/internal/app/identity"
	"drover/internal/lib/limit"
	"drover/internal/lib/problem"
)

const (
	// orderWithin bounds the work on one order.
	orderWithin = 10 * time.Minute
	// patience is how long a brake waits for the data, and the answer to a stored order for the fleet. Both together are less than the 30 s that proxies often allow.
	patience = 12 * time.Second
)

// The refusals of a Counter.
var (
	ErrNotOpen = errors.New("the service has not opened its state yet")
	ErrDryRun  = errors.New("the service is a dry run, and stores no order")
)

// Counter takes orders for a running service, from the people whom it has verified. The API and the pages share one.
type Counter struct {
	// Desk returns the service's, once its store is open.
	Desk func() (_ Desk, open bool)

	dryRun   bool
	changed  func()
	rate     *limit.Rate
	patience time.Duration

	// open lasts until Close. Each order's work holds working for reading.
	open    context.Context
	end     context.CancelFunc
	working sync.RWMutex
}

// NewCounter returns one that calls changed when an order has made a pass due.
func NewCounter(desk func() (Desk, bool), dryRun bool, changed func()) *Counter {
	open, end := context.WithCancel(context.Background())
	return &Counter{Desk: desk, dryRun: dryRun, changed: changed, rate: limit.NewRate(1, 60), patience: patience, open: open, end: end}
}

// Give is Desk.Give under the person's name.
func (c *Counter) Give(ctx context.Context, person identity.Person, request Request) (*Outcome, error) {
	return c.serve(ctx, person, request.DryRun, func(ctx context.Context, d Desk) (*Outcome, error) { return d.Give(ctx, request) })
}

// Lift is Desk.Lift under the person's name.
func (c *Counter) Lift(ctx context.Context, person identity.Person, request LiftRequest) (*Outcome, error) {
	return c.serve(ctx, person, request.DryRun, func(ctx context.Context, d Desk) (*Outcome, error) { return d.Lift(ctx, request) })
}

func (c *Counter) serve(ctx context.Context, person identity.Person, preview bool, work func(context.Context, Desk) (*Outcome, error)) (*Outcome, error) {
	desk, open := c.Desk()
	if !open {
		return nil, ErrNotOpen
	}
	if c.dryRun && !preview {
		return nil, ErrDryRun
	}
	if err := c.rate.Allow(person.Name); err != nil {
		return nil, err
	}
	desk.Signer = &person
	if !preview {
		return c.carryOut(desk, work)
	}
	ctx, cancel := context.WithTimeout(ctx, orderWithin)
	defer cancel()
	return work(ctx, desk)
}

type answer struct {
	out *Outcome
	err error
}

// carryOut does the work apart from the request, since a closed connection must not leave a halt without its withdrawals.
// Once the order is stored, the answer waits only so long for them: a provider may hang, or a pass hold the lock.
func (c *Counter) carryOut(desk Desk, work func(context.Context, Desk) (*Outcome, error)) (*Outcome, error) {
	stored, done := make(chan *Outcome, 1), make(chan answer, 1)
	desk.patience = c.patience
	desk.stored = func(interim *Outcome) { stored <- interim }
	go func() { done <- c.run(desk, work) }()

	var interim *Outcome
	select {
	case a := <-done:
		return a.out, a.err
	case interim = <-stored:
	}
	select {
	case a := <-done:
		return a.out, a.err
	case <-time.After(c.patience):
		return interim, nil
	}
}

func (c *Counter) run(desk Desk, work func(context.Context, Desk) (*Outcome, error)) (a answer) {
	c.working.RLock()
	defer c.working.RUnlock()
	defer func() {
		// No server stands behind this goroutine to keep a panic from ending the passes.
		if cause := recover(); cause != nil {
			a = answer{err: fmt.Errorf("the order met a fault in drover: %v", cause)}
		}
	}()
	ctx, cancel := context.WithTimeout(c.open, orderWithin)
	defer cancel()

	a.out, a.err = work(ctx, desk)
	// Even a refused order has held the locks, and a pass that met them has left its work undone.
	if a.err == nil && (a.out.Order != nil || a.out.locked) {
		c.changed()
	}
	return a
}

// Close ends the work on orders, and waits until it has released its locks.
func (c *Counter) Close() {
	c.end()
	c.working.Lock()
	defer c.working.Unlock()
}

// StatusOf returns the HTTP status for an error of a Counter, or of reading a request for one.
func StatusOf(err error) int {
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case errors.Is(err, identity.ErrForbidden):
		return http.StatusForbidden
	case tooLarge:
		return http.StatusRequestEntityTooLarge
	case problem.IsUsage(err):
		return http.StatusBadRequest
	case errors.Is(err, ErrDryRun):
		return http.StatusConflict
	case errors.Is(err, limit.ErrTooMany):
		return http.StatusTooManyRequests
	}
	return http.StatusServiceUnavailable
}
