package ordering

import (
	"context"
	"errors"
	"net/http"
	"time"

	"drover/internal/app/identity"
	"drover/internal/lib/limit"
	"drover/internal/lib/problem"
)

// orderWithin bounds the work on one order.
const orderWithin = 10 * time.Minute

// The refusals of a Counter.
var (
	ErrNotOpen = errors.New("the service has not opened its state yet")
	ErrDryRun  = errors.New("the service is a dry run, and stores no order")
)

// Counter takes orders for a running service, from the people whom it has verified. The API and the pages share one.
type Counter struct {
	// Desk returns the service's, once its store is open.
	Desk func() (_ Desk, open bool)

	dryRun  bool
	changed func()
	rate    *limit.Rate
}

// NewCounter returns one that calls changed after each order that is stored or lifted.
func NewCounter(desk func() (Desk, bool), dryRun bool, changed func()) *Counter {
	return &Counter{Desk: desk, dryRun: dryRun, changed: changed, rate: limit.NewRate(1, 60)}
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
	if !preview {
		// A closed connection must not leave a halt without its withdrawals.
		ctx = context.WithoutCancel(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, orderWithin)
	defer cancel()

	desk.Signer = &person
	out, err := work(ctx, desk)
	if err == nil && out.Order != nil && !preview {
		c.changed()
	}
	return out, err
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
