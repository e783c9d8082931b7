package check

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"drover/internal/client/outbound"
	"drover/internal/client/prometheus"
)

const (
	// requestsAtOnce is how many requests of one check are in flight, over all organizations.
	requestsAtOnce = 8
	requestTimeout = 30 * time.Second
	// giveUpAfter is how many requests in a row may find a source down before the others are spared the wait.
	giveUpAfter = 3
	// freshFor is how long a pass goes by what a source has said. Only a very long pass asks again.
	freshFor = 5 * time.Minute
)

// round counts the spans of freshFor since the pass began.
func (a *Asker) round() int { return int(a.access.Now().Sub(a.began) / freshFor) }

type sourceKey struct {
	check string
	round int
}

// source is the server behind one check. Checks share none, since one query may be too heavy for a server that answers others.
type source struct {
	slots    chan struct{}
	failures atomic.Int32
	// up ends once the source is given up, with the last failure as its cause.
	up     context.Context
	giveUp context.CancelCauseFunc
}

func (a *Asker) source(checkKey string) *source {
	return a.sources.Value(sourceKey{checkKey, a.round()}, func() *source {
		s := &source{slots: make(chan struct{}, requestsAtOnce)}
		s.up, s.giveUp = context.WithCancelCause(context.Background())
		return s
	})
}

// call makes a request in its turn, unless the source has been given up.
func call[T any](ctx context.Context, s *source, request func(context.Context) (T, error)) (none T, err error) {
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
	}
	if err := errors.Join(ctx.Err(), context.Cause(s.up)); err != nil {
		return none, err
	}

	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	defer context.AfterFunc(s.up, cancel)()
	result, err := request(limited)
	switch {
	case ctx.Err() != nil:
	case err != nil && s.up.Err() != nil:
		return none, context.Cause(s.up)
	case !isDown(err):
		s.failures.Store(0)
	case s.failures.Add(1) >= giveUpAfter:
		s.giveUp(err)
	}
	return result, err
}

// isDown tells a server that is not there from one that objects to a question.
func isDown(err error) bool {
	status, _ := outbound.Refusal(err)
	if answer, ok := errors.AsType[*prometheus.AnswerError](err); ok {
		status = answer.Status
	}
	_, unreachable := errors.AsType[net.Error](err)
	return unreachable || status == http.StatusBadGateway || status == http.StatusServiceUnavailable || status == http.StatusGatewayTimeout
}
