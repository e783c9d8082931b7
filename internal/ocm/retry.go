package ocm

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	maxRetries = 2
	// maxRetryAfter is the longest Retry-After that is waited out. Beyond it the call fails,
	// since coming back sooner than asked would only add load.
	maxRetryAfter = 2 * time.Minute
)

// retry attempts a call until it succeeds or another attempt would be useless or unsafe.
func (c *Client) retry(ctx context.Context, r call) error {
	renewed := false
	for retries, limited := 0, 0; ; {
		o := c.attempt(ctx, r)
		switch {
		case o.err == nil:
			return nil
		case r.changes && o.processed:
			return fmt.Errorf("%w; %w", o.err, ErrUnknownOutcome)
		case o.status == http.StatusUnauthorized && !renewed && c.tokens.Reject(o.token):
			renewed = true
			continue
		case o.status == http.StatusUnauthorized:
			return c.cfg.Credentials.Advise(o.err)
		case o.bareLimit():
			// A pause that was begun is sat out even by a call that then gives up, since it is for all.
			if err := c.sitOut(ctx, o.pause); err != nil {
				return fmt.Errorf("%w; not retried: %w", o.err, err)
			}
			if !o.transient || limited == maxPauses {
				return fmt.Errorf("%w; pauses did not help, so try later or lower --concurrency", o.err)
			}
			limited++
			continue
		case !o.transient || retries == maxRetries:
			return o.err
		case o.retryAfter > maxRetryAfter:
			return fmt.Errorf("%w; it asks for a pause of %s", o.err, o.retryAfter)
		}
		if err := c.cfg.Sleep(ctx, max(o.retryAfter, backoff(retries))); err != nil {
			return fmt.Errorf("%w; not retried: %w", o.err, err)
		}
		retries++
	}
}

// backoff is 1 s, then 2 s, each within 20%.
func backoff(retries int) time.Duration {
	base := time.Second << retries
	return base*4/5 + rand.N(base*2/5)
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
		o.retryAfter = retryAfter(resp.Header.Get("Retry-After"), now)
	}
	return o
}

func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return at.Sub(now)
	}
	return 0
}

// neverProcessed reports whether a transport error shows that OCM did not act on the request.
func neverProcessed(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return true
	}
	// net/http exports no type for these. A PROTOCOL_ERROR is not among them, since it may be in the answer.
	text := err.Error()
	return untrusted(err) || strings.Contains(text, "TLS handshake timeout") || strings.Contains(text, "REFUSED_STREAM")
}

func untrusted(err error) bool {
	var bad *tls.CertificateVerificationError
	return errors.As(err, &bad)
}
