package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"drover/internal/client/outbound"
)

const (
	// renewEarly is how long before its end a token is replaced.
	renewEarly = time.Minute
	// rememberFailure is how long callers share a failed login instead of trying their own.
	rememberFailure = 5 * time.Second
)

// Config sets up a Source. A nil field means its default.
type Config struct {
	Credentials Credentials
	UserAgent   string
	Now         func() time.Time
	Sleep       func(context.Context, time.Duration) error
	Transport   http.RoundTripper
}

// Token is an access token. Expires is zero if its end is unknown.
type Token struct {
	Value   string
	Expires time.Time
	renewAt time.Time
}

func (t Token) lasts(until time.Time) bool {
	return t.Value != "" && (t.Expires.IsZero() || t.Expires.After(until))
}

// Source hands out access tokens, renewing them early and one at a time.
type Source struct {
	cfg Config

	mu       sync.Mutex
	token    Token
	refresh  string
	renewing *renewal
	failure  error
	failedAt time.Time
}

// renewal is one login, shared by all who wait for it.
type renewal struct {
	done  chan struct{}
	token Token
	err   error
}

// NewSource returns a Source. It logs in only when first asked for a token.
func NewSource(cfg Config) *Source {
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	cfg.Transport = cmp.Or(cfg.Transport, outbound.Paired)
	given := cfg.Credentials.AccessToken
	expires := readClaims(given).expiry()
	return &Source{
		cfg:     cfg,
		refresh: cfg.Credentials.RefreshToken,
		token:   Token{Value: given, Expires: expires, renewAt: expires.Add(-renewEarly)},
	}
}

// Token returns a token that is good for more than minLife, or an error.
func (s *Source) Token(ctx context.Context, minLife time.Duration) (Token, error) {
	token, pending, err := s.current(ctx, minLife)
	if pending != nil {
		select {
		case <-pending.done:
			token, err = pending.token, pending.err
		case <-ctx.Done():
			return Token{}, ctx.Err()
		}
	}
	now := s.cfg.Now()
	switch {
	case token.lasts(now.Add(minLife)):
		return token, nil // A failed early renewal does no harm while the old token lasts.
	case err != nil:
		return Token{}, err
	case token.Value == "":
		return Token{}, errors.New("no credentials: need a client id and secret, a refresh token or an access token")
	case token.lasts(now):
		return Token{}, fmt.Errorf("the access token lasts only %s more, and %s is needed", token.Expires.Sub(now).Round(time.Second), minLife)
	}
	return Token{}, s.cfg.Credentials.Advise(fmt.Errorf("the access token expired at %s", token.Expires.UTC().Format(time.RFC3339)))
}

// current returns the token in hand, and the renewal to wait for if that token will not do.
func (s *Source) current(ctx context.Context, minLife time.Duration) (Token, *renewal, error) {
	now := s.cfg.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	usable := s.token.lasts(now.Add(minLife))
	fresh := usable && (s.token.Expires.IsZero() || now.Before(s.token.renewAt))
	switch {
	case fresh || !s.renewable():
		return s.token, nil, nil
	case s.failure != nil && now.Sub(s.failedAt).Abs() < rememberFailure:
		return s.token, nil, s.failure
	case s.renewing == nil:
		s.renewing = &renewal{done: make(chan struct{})}
		// The login serves every caller, so the first one's cancellation must not end it.
		go s.renew(context.WithoutCancel(ctx), s.renewing, s.refresh)
	case usable:
		return s.token, nil, nil
	}
	return s.token, s.renewing, nil
}

func (s *Source) renew(ctx context.Context, r *renewal, refresh string) {
	token, rotated, err := s.login(ctx, refresh)
	now := s.cfg.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.token = token
	}
	if rotated != "" {
		s.refresh = rotated
	}
	s.renewing, s.failure, s.failedAt = nil, err, now
	r.token, r.err = s.token, err
	close(r.done)
}

func (s *Source) hasSecret() bool {
	return s.cfg.Credentials.ClientID != "" && s.cfg.Credentials.ClientSecret != ""
}

func (s *Source) renewable() bool { return s.hasSecret() || s.cfg.Credentials.RefreshToken != "" }

// Reject drops a token that a server refused, and reports whether another can be had.
// However many callers reject the same token, it is renewed once.
func (s *Source) Reject(t Token) bool {
	if !s.renewable() {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.token == t {
		s.token = Token{}
	}
	return true
}

// Scrub makes a server's text fit for an error: one short line, without this source's
// secrets or the token that was sent.
func (s *Source) Scrub(text string, sent Token) string {
	c := s.cfg.Credentials
	s.mu.Lock()
	secrets := []string{sent.Value, s.token.Value, s.refresh, c.ClientSecret, c.RefreshToken, c.AccessToken}
	s.mu.Unlock()
	return outbound.Quote(text, secrets...)
}
