// Package ocm is a client for OpenShift Cluster Manager. A read returns all of a list or an
// error, never a part; a failed write says whether it may have been applied.
package ocm

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"drover/internal/client/oauth"
	"drover/internal/client/outbound"
)

const (
	accountsAPI = "/api/accounts_mgmt/v1"
	clustersAPI = "/api/clusters_mgmt/v1"
	addonsAPI   = "/api/addons_mgmt/v1"
	logsAPI     = "/api/service_logs/v1"
)

// Config sets up a Client. A nil field means its default.
type Config struct {
	URL         string
	Credentials oauth.Credentials
	Limiter     *Limiter
	UserAgent   string
	Now         func() time.Time
	// Sleep waits between attempts.
	Sleep     func(context.Context, time.Duration) error
	Transport http.RoundTripper
	// OnRequest is told of every API request sent, retries included, from many goroutines.
	OnRequest func(verb, clientID string)
}

// Client talks to one OCM gateway as one identity. It is safe for concurrent use.
type Client struct {
	cfg    Config
	tokens *oauth.Source
	// skew is nil until an answer has had a Date header.
	skew atomic.Pointer[time.Duration]
	// orderRefused has the kinds of collection that OCM lists only without an order.
	orderRefused sync.Map
}

// New returns a Client. It makes no request.
func New(cfg Config) *Client {
	cfg.URL = strings.TrimRight(cfg.URL, "/")
	cfg.UserAgent = cmp.Or(cfg.UserAgent, "drover")
	if cfg.Limiter == nil {
		cfg.Limiter = NewLimiter(0)
	}
	if cfg.Transport == nil {
		cfg.Transport = outbound.Paired
		if cfg.Credentials.Insecure {
			// It gets connections of its own, so that it weakens no other login.
			cfg.Transport = outbound.NewTransport(outbound.Options{Paired: true, Tune: outbound.TrustAnyone})
		}
	}
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	if cfg.Sleep == nil {
		cfg.Sleep = outbound.Sleep
	}
	return &Client{cfg: cfg, tokens: oauth.NewSource(oauth.Config{
		Credentials: cfg.Credentials, UserAgent: cfg.UserAgent, Now: cfg.Now, Sleep: cfg.Sleep, Transport: cfg.Transport,
	})}
}

// AccessToken returns a token that is good for more than minLife, to hand to another program.
// The expiry is zero if unknown.
func (c *Client) AccessToken(ctx context.Context, minLife time.Duration) (token string, expires time.Time, err error) {
	t, err := c.tokens.Token(ctx, minLife)
	return t.Value, t.Expires, err
}

// ClockSkew returns how far the client's clock was ahead of the gateway's, by the latest answer that
// had a Date header. The header counts whole seconds, so equal clocks give up to a second.
func (c *Client) ClockSkew() (skew time.Duration, known bool) {
	latest := c.skew.Load()
	if latest == nil {
		return 0, false
	}
	return *latest, true
}

func (c *Client) noteSkew(answer http.Header, now time.Time) {
	date, err := http.ParseTime(answer.Get("Date"))
	if err != nil {
		return
	}
	skew := now.Sub(date)
	c.skew.Store(&skew)
}
