package ocm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"sync"
	"time"

	"drover/internal/client/oauth"
	"drover/internal/client/outbound"
)

const (
	requestTimeout = time.Minute
	// maxReplyBytes is far above a page of 100 clusters, which is under 1 MiB.
	maxReplyBytes = 16 << 20
)

// replies are used again, as they would otherwise be a fifth of all that a pass allocates.
var replies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// call is one API call, which may take several attempts.
type call struct {
	method, path string
	query        url.Values
	body         any
	// changes is set unless the call is a read or a dry run.
	changes bool
	guard   func() error
	// read takes the body of a 2xx reply, and must not keep it.
	read func([]byte) error
}

// outcome is what came of one attempt.
type outcome struct {
	err    error
	status int // 0 without a reply
	token  oauth.Token
	// processed is set if OCM may have acted on the request.
	processed bool
	// transient is set if another attempt might succeed.
	transient  bool
	retryAfter time.Duration
	// pause is the length of a pause of all requests that this attempt has begun.
	pause time.Duration
}

// bareLimit reports whether OCM limits the rate without saying for how long.
func (o outcome) bareLimit() bool { return o.status == http.StatusTooManyRequests && o.retryAfter <= 0 }

func (c *Client) get(ctx context.Context, path string, into any) error {
	return c.do(ctx, call{method: http.MethodGet, path: path, read: func(body []byte) error {
		return json.Unmarshal(body, into)
	}})
}

// write sends a change and returns the id of what it made, if the reply names one.
func (c *Client) write(ctx context.Context, r call) (string, error) {
	var made ref
	r.changes = true
	r.read = func(body []byte) error {
		if len(bytes.TrimSpace(body)) == 0 {
			return nil
		}
		return json.Unmarshal(body, &made)
	}
	err := c.do(ctx, r)
	return made.ID, err
}

func (c *Client) do(ctx context.Context, r call) error {
	if err := c.retry(ctx, r); err != nil {
		return fmt.Errorf("%s %s: %w", r.method, r.path, err)
	}
	return nil
}

func (c *Client) newRequest(ctx context.Context, r call) (*http.Request, error) {
	// An id of "" or ".." would address another resource, such as the whole collection.
	if path.Clean(r.path) != r.path {
		return nil, errors.New("an id is empty or invalid")
	}
	var body io.Reader
	if r.body != nil {
		data, err := json.Marshal(r.body)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(data)
	}
	req, err := http.NewRequestWithContext(ctx, r.method, c.cfg.URL+r.path, body)
	if err != nil || !outbound.IsWeb(req.URL) {
		return nil, errors.New("OCM's address is not an http or https URL")
	}
	req.URL.RawQuery = r.query.Encode()
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", c.cfg.UserAgent)
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	return req, nil
}

// attempt waits for a slot and sends the call once.
func (c *Client) attempt(ctx context.Context, r call) (o outcome) {
	req, err := c.newRequest(ctx, r)
	if err != nil {
		return outcome{err: err}
	}
	// Log in before taking a slot, so that a slow login holds none.
	if _, err = c.tokens.Token(ctx, 0); err != nil {
		return outcome{err: err}
	}
	s, err := c.cfg.Limiter.acquire(ctx)
	if err != nil {
		return outcome{err: err}
	}
	defer func() { c.cfg.Limiter.release(s, o.status) }()
	token, err := c.tokens.Token(ctx, 0) // The wait may have outlasted the first one.
	if err == nil && r.guard != nil {
		err = r.guard()
	}
	if err == nil {
		err = ctx.Err()
	}
	if err != nil {
		return outcome{err: err}
	}
	o = c.exchange(req, token, r.read)
	if o.bareLimit() {
		o.pause, o.transient = c.cfg.Limiter.beginPause(s)
	}
	return o
}

func (c *Client) exchange(req *http.Request, token oauth.Token, read func([]byte) error) outcome {
	ctx, cancel := context.WithTimeout(req.Context(), requestTimeout)
	defer cancel()
	req.Header.Set("Authorization", "Bearer "+token.Value)
	if c.cfg.OnRequest != nil {
		c.cfg.OnRequest(req.Method, c.cfg.Credentials.ClientID)
	}
	// A bare round trip follows no redirect, which would carry the token elsewhere.
	resp, err := c.cfg.Transport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		return outcome{err: err, processed: !neverProcessed(err), transient: ctx.Err() == nil && !outbound.Untrusted(err)}
	}
	defer func() { _ = resp.Body.Close() }()

	now := c.cfg.Now()
	c.noteSkew(resp.Header, now)
	o := judge(resp, now)
	o.token = token
	reply := replies.Get().(*bytes.Buffer)
	defer replies.Put(reply)
	reply.Reset()
	_, err = reply.ReadFrom(io.LimitReader(resp.Body, maxReplyBytes+1))
	body := reply.Bytes()
	switch {
	case resp.StatusCode/100 != 2:
		o.err = c.refusal(resp.StatusCode, body, token)
	case err != nil:
		o.err, o.transient = fmt.Errorf("the reply broke off: %w", err), ctx.Err() == nil
	case len(body) > maxReplyBytes:
		o.err = fmt.Errorf("the reply is over %d MiB", maxReplyBytes>>20)
	default:
		if err := read(body); err != nil {
			o.err = fmt.Errorf("OCM answered %d with an unreadable reply: %s", resp.StatusCode, c.tokens.Scrub(err.Error(), token))
		}
	}
	return o
}
