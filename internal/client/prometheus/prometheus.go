// Package prometheus asks instant queries of Prometheus, or of a server with its API such as Thanos or Telemeter.
package prometheus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"drover/internal/client/oauth"
	"drover/internal/client/outbound"
)

const (
	timeout       = time.Minute
	maxReplyBytes = 32 << 20
)

// Config sets up a Client. QueryPath defaults to api/v1/query, and a nil field to its default.
type Config struct {
	BaseURL, QueryPath string
	// Credentials are optional. A static bearer token goes in AccessToken.
	Credentials oauth.Credentials
	// Username and Password are for basic authentication, in place of Credentials.
	Username, Password string
	UserAgent          string
	Now                func() time.Time
	Transport          http.RoundTripper
}

// Client queries one server. It is safe for concurrent use.
type Client struct {
	endpoint, userAgent string
	username, password  string
	http                *http.Client
	tokens              *oauth.Source
	anonymous           bool
}

// New returns a Client. It makes no request.
func New(cfg Config) *Client {
	return &Client{
		endpoint:  strings.TrimRight(cfg.BaseURL, "/") + "/" + strings.TrimLeft(cmp.Or(cfg.QueryPath, "api/v1/query"), "/"),
		userAgent: cmp.Or(cfg.UserAgent, "drover"),
		http:      outbound.NewClient(cmp.Or(cfg.Transport, outbound.Paired), 0),
		tokens:    oauth.NewSource(oauth.Config{Credentials: cfg.Credentials, UserAgent: cfg.UserAgent, Now: cfg.Now, Transport: cfg.Transport}),
		username:  cfg.Username,
		password:  cfg.Password,
		anonymous: cfg.Credentials == oauth.Credentials{},
	}
}

// Query returns the samples of an expression, now. A scalar is one sample without labels.
// A result that may be partial is an error.
func (c *Client) Query(ctx context.Context, promQL string) ([]Sample, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if c.anonymous {
		samples, _, err := c.get(ctx, promQL, oauth.Token{})
		return samples, err
	}
	for renewed := false; ; renewed = true {
		token, err := c.tokens.Token(ctx, 0)
		if err != nil {
			return nil, err
		}
		samples, status, err := c.get(ctx, promQL, token)
		if status != http.StatusUnauthorized || renewed || !c.tokens.Reject(token) {
			return samples, err
		}
	}
}

// get also returns the status of a refusal, or 0.
func (c *Client) get(ctx context.Context, promQL string, token oauth.Token) ([]Sample, int, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.endpoint+"?query="+url.QueryEscape(promQL), nil)
	if err != nil {
		return nil, 0, errors.New("its address is not a valid URL")
	}
	if token.Value != "" {
		req.Header.Set("Authorization", "Bearer "+token.Value)
	} else if c.username != "" {
		req.SetBasicAuth(c.username, c.password)
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", c.userAgent)
	body, err := outbound.Read(c.http, req, maxReplyBytes)
	status, refusal := outbound.Refusal(err)
	var samples []Sample
	switch {
	case status != 0:
		err = errors.New(cmp.Or(reasonIn(refusal), http.StatusText(status), "no reason given"))
	case err != nil:
		return nil, 0, fmt.Errorf("GET %s: %w", req.URL.Path, err)
	default:
		samples, err = samplesIn(body)
	}
	if err != nil && c.password != "" {
		err = errors.New(outbound.Quote(err.Error(), c.password, strings.TrimPrefix(req.Header.Get("Authorization"), "Basic ")))
	}
	if err != nil {
		return nil, status, &AnswerError{Path: req.URL.Path, Status: cmp.Or(status, http.StatusOK), Reason: c.tokens.Scrub(err.Error(), token)}
	}
	return samples, 0, nil
}

// AnswerError is a server's answer that gives no result.
type AnswerError struct {
	Path, Reason string
	Status       int
}

func (e *AnswerError) Error() string {
	return fmt.Sprintf("GET %s: answered %d: %s", e.Path, e.Status, e.Reason)
}
