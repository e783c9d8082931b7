package ocm

import (
	"sync"

	"drover/internal/client/oauth"
)

// Pool keeps one client for each gateway and login, so that tokens and connections outlive a pass.
// It is safe for concurrent use.
type Pool struct {
	template Config
	mu       sync.Mutex
	clients  map[poolKey]*Client
}

// poolKey holds the secret too, so that a rotated one gets a new client.
type poolKey struct {
	url         string
	credentials oauth.Credentials
}

// NewPool returns a pool whose clients are set up like template and share its limiter.
func NewPool(template Config) *Pool {
	if template.Limiter == nil {
		template.Limiter = NewLimiter(0)
	}
	return &Pool{template: template, clients: map[poolKey]*Client{}}
}

// Template returns the settings that the pool's clients share.
func (p *Pool) Template() Config { return p.template }

// Client returns the client for a gateway and credentials.
func (p *Pool) Client(url string, credentials oauth.Credentials) *Client {
	p.mu.Lock()
	defer p.mu.Unlock()
	k := poolKey{url, credentials}
	if p.clients[k] == nil {
		cfg := p.template
		cfg.URL, cfg.Credentials = url, credentials
		p.clients[k] = New(cfg)
	}
	return p.clients[k]
}
