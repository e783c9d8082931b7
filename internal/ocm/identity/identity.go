// Package identity hands out one OCM client per gateway and login, so that
// tokens and connections outlive a pass.
package identity

import (
	"context"
	"fmt"
	"sync"

	"drover/internal/oauth"
	"drover/internal/ocm"
	"drover/internal/secret"
)

// Login is a service account as datafiles name it.
type Login struct {
	TokenURL, ClientID string
	Secret             secret.Ref
}

// Credentials reads the login's secret.
func (l Login) Credentials(ctx context.Context, secrets secret.Reader) (oauth.Credentials, error) {
	value, err := secrets.Read(ctx, l.Secret)
	if err != nil {
		return oauth.Credentials{}, fmt.Errorf("the secret of client %s: %w", l.ClientID, err)
	}
	return oauth.Credentials{TokenURL: l.TokenURL, ClientID: l.ClientID, ClientSecret: value}, nil
}

// Pool keeps clients. It is safe for concurrent use.
type Pool struct {
	template ocm.Config
	mu       sync.Mutex
	clients  map[key]*ocm.Client
}

// key holds the secret too, so that a rotated one gets a new client.
type key struct {
	url         string
	credentials oauth.Credentials
}

// NewPool returns a pool whose clients are set up like template and share its limiter.
func NewPool(template ocm.Config) *Pool {
	if template.Limiter == nil {
		template.Limiter = ocm.NewLimiter(ocm.DefaultConcurrency)
	}
	return &Pool{template: template, clients: map[key]*ocm.Client{}}
}

// Template returns the settings that the pool's clients share.
func (p *Pool) Template() ocm.Config { return p.template }

// Client returns the client for a gateway and credentials.
func (p *Pool) Client(url string, credentials oauth.Credentials) *ocm.Client {
	p.mu.Lock()
	defer p.mu.Unlock()
	k := key{url, credentials}
	if p.clients[k] == nil {
		cfg := p.template
		cfg.URL, cfg.Credentials = url, credentials
		p.clients[k] = ocm.New(cfg)
	}
	return p.clients[k]
}

// As returns the client for a gateway and a login from a datafile.
func (p *Pool) As(ctx context.Context, url string, login Login, secrets secret.Reader) (*ocm.Client, error) {
	credentials, err := login.Credentials(ctx, secrets)
	if err != nil {
		return nil, err
	}
	return p.Client(url, credentials), nil
}
