package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"drover/internal/app/ordering"
	"drover/internal/client/outbound"
	"drover/internal/lib/problem"
)

// maxReply has room for the status of 100,000 clusters.
const maxReply = 512 << 20

// Client asks a running service.
type Client struct {
	base  *url.URL
	token string
	form  Form
	http  *http.Client
}

// NewClient refuses an address to which the token would go in the clear. It contacts nothing.
func NewClient(address, token string, form Form, options outbound.Options) (*Client, error) {
	base, err := url.Parse(address)
	switch {
	case err != nil || !outbound.IsWeb(base) || base.User != nil || base.RawQuery != "":
		return nil, problem.Usagef("--server needs an address such as https://drover.example.com, without a user or a query")
	case token != "" && outbound.Confidential(base) != nil:
		return nil, fmt.Errorf("a token goes over plain HTTP only to this machine; use https://%s", base.Host)
	}
	// The check above is the stricter one: without a token, there is nothing to keep secret.
	options.Paired = true
	return &Client{base: base, token: token, form: form, http: outbound.NewClient(outbound.NewTransport(options), answerWithin)}, nil
}

// Ask has the service answer a question.
func (c *Client) Ask(ctx context.Context, q Question) (View, error) {
	return c.call(ctx, http.MethodGet, q.path(), q.params(), nil)
}

// Give has the service take an order, under the name that it verifies.
func (c *Client) Give(ctx context.Context, request ordering.Request) (View, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return View{}, err
	}
	return c.call(ctx, http.MethodPost, "/orders", params{}, body)
}

// Lift has the service take an order back.
func (c *Client) Lift(ctx context.Context, request ordering.LiftRequest) (View, error) {
	if strings.Trim(request.ID, "0123456789") != "" || request.ID == "" {
		return View{}, fmt.Errorf("no such order: %q", request.ID)
	}
	return c.call(ctx, http.MethodDelete, "/orders/"+request.ID, liftParams(&request), nil)
}

// call repeats a request whose answer is lost. All attempts bear one key, so the service acts once.
func (c *Client) call(ctx context.Context, method, path string, p params, body []byte) (View, error) {
	u := c.base.JoinPath(Prefix, path)
	u.RawQuery = p.and(c.form.params()).encode().Encode()
	key := rand.Text()
	printed, err := outbound.Retry(ctx, func() (Printed, error) {
		r, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(body))
		if err != nil {
			return Printed{}, outbound.Permanent(err)
		}
		r.Header = http.Header{"Accept": {printedType}, "Content-Type": {"application/json"}, keyHeader: {key}}
		if c.token != "" {
			r.Header.Set("Authorization", "Bearer "+c.token)
		}
		return c.send(r)
	})
	if err == nil || problem.IsUsage(err) {
		return printed.View(), err
	}
	if _, refused := errors.AsType[refusal](err); !refused && method != http.MethodGet {
		err = fmt.Errorf("%w; `drover upgrades orders` shows whether it was taken", err)
	}
	return View{}, fmt.Errorf("the service at %s: %w", c.base.Host, err)
}

// refusal is the service's own word that it has done nothing.
type refusal string

func (r refusal) Error() string { return string(r) }

func (c *Client) send(r *http.Request) (printed Printed, err error) {
	answer, err := c.http.Do(r)
	if err != nil {
		if outbound.Untrusted(err) {
			return printed, outbound.Permanent(fmt.Errorf("%w; SSL_CERT_FILE can name its authority", errors.Unwrap(err)))
		}
		return printed, outbound.Passing(errors.Unwrap(err), 0)
	}
	defer answer.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(answer.Body, maxReply))
	if answer.Header.Get("Content-Type") == printedType {
		if err := decoder.Decode(&printed); err != nil {
			return printed, outbound.Passing(fmt.Errorf("its answer is cut off: %w", err), 0)
		}
		return printed, nil
	}

	var said failure
	err = fmt.Errorf("it answers %d, and not as drover does; is that its address?", answer.StatusCode)
	if decoder.Decode(&said) == nil && said.Error != "" {
		err = refusal(strings.ReplaceAll(said.Error, cmp.Or(c.token, "\x00"), "[redacted]"))
	}
	switch status := answer.StatusCode; {
	case status == http.StatusBadRequest && said.Error != "":
		return printed, outbound.Permanent(problem.Usagef("%v", err))
	case status == http.StatusUnauthorized && c.token == "":
		return printed, outbound.Permanent(refusal("it needs a token; set DROVER_TOKEN"))
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		pause, _ := outbound.RetryAfter(answer.Header, time.Now())
		return printed, outbound.Passing(err, pause)
	}
	return printed, outbound.Permanent(err)
}
