package ocm

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"drover/internal/client/outbound"
)

// retry attempts a call until it succeeds or another attempt would be useless or unsafe.
func (c *Client) retry(ctx context.Context, r call) error {
	policy := outbound.Policy{Attempts: 3, FirstPause: time.Second, LongestPause: 2 * time.Minute, Sleep: c.cfg.Sleep}
	renewed, limited := false, 0
	return policy.Do(ctx, func() error {
		o := c.attempt(ctx, r)
		switch {
		case o.err == nil:
			return nil
		case r.changes && o.processed:
			o.err = fmt.Errorf("%w; %w", o.err, ErrUnknownOutcome)
		case o.status == http.StatusUnauthorized && !renewed && c.tokens.Reject(o.token):
			renewed = true
			return outbound.ErrMended
		case o.status == http.StatusUnauthorized:
			o.err = c.cfg.Credentials.Advise(o.err)
		case o.bareLimit():
			limited++
			return c.outwaitLimit(ctx, o, limited)
		case o.retryAfter > policy.LongestPause:
			o.err = fmt.Errorf("%w; it asks for a pause of %s", o.err, o.retryAfter)
		case o.transient:
			return outbound.Passing(o.err, o.retryAfter)
		}
		return outbound.Permanent(o.err)
	})
}

// outwaitLimit answers a call's nth 429 that names no time.
func (c *Client) outwaitLimit(ctx context.Context, o outcome, nth int) error {
	// A pause that was begun is sat out even by a call that then gives up, since it is for all.
	if err := c.sitOut(ctx, o.pause); err != nil {
		return outbound.Permanent(fmt.Errorf("%w; not retried: %w", o.err, err))
	}
	if !o.transient || nth > maxPauses {
		return outbound.Permanent(fmt.Errorf("%w; pauses did not help, so try later or lower --concurrency", o.err))
	}
	return outbound.ErrMended
}

// judge reads what a reply's status and headers say about trying again.
func judge(resp *http.Response, now time.Time) outcome {
	o := outcome{status: resp.StatusCode}
	switch {
	case o.status == http.StatusTooManyRequests, o.status == http.StatusServiceUnavailable:
		o.transient = true
	case o.status >= http.StatusInternalServerError:
		o.transient, o.processed = true, true
	case o.status/100 == 2, o.status == http.StatusSeeOther:
		o.processed = true
	}
	if o.transient {
		o.retryAfter, _ = outbound.RetryAfter(resp.Header, now)
	}
	return o
}

// neverProcessed reports whether a transport error shows that OCM did not act on the request.
func neverProcessed(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return true
	}
	// net/http exports no type for these. A PROTOCOL_ERROR is not among them, since it may be in the answer.
	text := err.Error()
	return outbound.Untrusted(err) || strings.Contains(text, "TLS handshake timeout") || strings.Contains(text, "REFUSED_STREAM")
}
