package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	defaultClient = "cloud-services"
	loginTimeout  = time.Minute
	maxGrantBytes = 1 << 20
)

// grant is a token endpoint's reply.
type grant struct {
	AccessToken  string      `json:"access_token"`
	RefreshToken string      `json:"refresh_token"`
	ExpiresIn    json.Number `json:"expires_in"`
	Error        string      `json:"error"`
	Description  string      `json:"error_description"`
}

// login returns a new access token, and a new refresh token if the server rotated it.
func (s *Source) login(ctx context.Context, refresh string) (Token, string, error) {
	endpoint, err := url.Parse(cmp.Or(s.cfg.Credentials.TokenURL, DefaultTokenURL))
	if err != nil || endpoint.Host == "" {
		return Token{}, "", errors.New("log in: the token URL is not a valid URL")
	}
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	form := s.form(refresh)
	for attempt := 1; ; attempt++ {
		asked := s.cfg.Now()
		g, status, err := s.post(ctx, endpoint.String(), form)
		if err == nil {
			return g.token(asked), g.RefreshToken, nil
		}
		if attempt < attemptsFor(status) && s.cfg.Sleep(ctx, time.Second<<(attempt-1)) == nil {
			continue
		}
		err = fmt.Errorf("log in as %q at %s: %w", form.Get("client_id"), endpoint.Host, err)
		if status == http.StatusBadRequest || status == http.StatusUnauthorized {
			err = s.cfg.Credentials.Advise(err)
		}
		return Token{}, "", err
	}
}

// attemptsFor says how often a login is tried that ends in this status. The pauses between double from a second.
func attemptsFor(status int) int {
	switch {
	case status == http.StatusTooManyRequests:
		return 6 // 31 s of pauses, within loginTimeout.
	case status >= http.StatusInternalServerError:
		return 3
	}
	return 1
}

func (s *Source) form(refresh string) url.Values {
	c := s.cfg.Credentials
	if !s.hasSecret() {
		// The server takes a token only from the client that it was issued to.
		client := cmp.Or(readClaims(refresh).Client, c.ClientID, defaultClient)
		return url.Values{"grant_type": {"refresh_token"}, "client_id": {client}, "refresh_token": {refresh}}
	}
	form := url.Values{"grant_type": {"client_credentials"}, "client_id": {c.ClientID}, "client_secret": {c.ClientSecret}}
	if c.Scope != "" {
		form.Set("scope", c.Scope)
	}
	return form
}

func (s *Source) post(ctx context.Context, endpoint string, form url.Values) (grant, int, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return grant{}, 0, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", cmp.Or(s.cfg.UserAgent, "drover"))
	// A bare round trip follows no redirect, which would carry the secret elsewhere.
	resp, err := s.cfg.Transport.RoundTrip(req)
	if err != nil {
		return grant{}, 0, err
	}
	defer func() { _ = resp.Body.Close() }()
	var g grant
	err = json.NewDecoder(http.MaxBytesReader(nil, resp.Body, maxGrantBytes)).Decode(&g)
	_, oversized := errors.AsType[*http.MaxBytesError](err)
	switch {
	case resp.StatusCode != http.StatusOK:
		reason := cmp.Or(s.Scrub(g.Error+" "+g.Description, Token{}), http.StatusText(resp.StatusCode))
		return grant{}, resp.StatusCode, fmt.Errorf("the server answered %d: %s", resp.StatusCode, reason)
	case oversized:
		return grant{}, resp.StatusCode, fmt.Errorf("the reply is larger than %d MiB", maxGrantBytes>>20)
	case err != nil || g.AccessToken == "":
		return grant{}, resp.StatusCode, errors.New("the reply holds no access token")
	}
	return g, resp.StatusCode, nil
}

// token prefers expires_in to the exp claim, since it does not depend on the server's clock.
func (g grant) token(asked time.Time) Token {
	t := Token{Value: g.AccessToken, Expires: readClaims(g.AccessToken).expiry()}
	if life, err := time.ParseDuration(g.ExpiresIn.String() + "s"); err == nil && life > 0 {
		t.Expires = asked.Add(life)
	}
	// A very short-lived token would otherwise be due for renewal as it arrives.
	t.renewAt = t.Expires.Add(-min(renewEarly, t.Expires.Sub(asked)/2))
	return t
}
