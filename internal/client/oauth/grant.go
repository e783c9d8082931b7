package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"drover/internal/client/outbound"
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
	var g grant
	var asked time.Time
	var status, tries int
	// A rate limit gets 31 s of pauses, within loginTimeout. An outage gets three attempts.
	err = outbound.Policy{Attempts: 6, FirstPause: time.Second, Sleep: s.cfg.Sleep}.Do(ctx, func() (err error) {
		asked = s.cfg.Now()
		tries++
		g, status, err = s.post(ctx, endpoint.String(), form)
		if status == http.StatusTooManyRequests || status >= http.StatusInternalServerError && tries < 3 {
			return outbound.Passing(err, 0)
		}
		return outbound.Permanent(err)
	})
	if err == nil {
		return g.token(asked), g.RefreshToken, nil
	}
	err = fmt.Errorf("log in as %q at %s: %w", form.Get("client_id"), endpoint.Host, err)
	if status == http.StatusBadRequest || status == http.StatusUnauthorized {
		err = s.cfg.Credentials.Advise(err)
	}
	return Token{}, "", err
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

// post also returns the status of a refusal, or 0.
func (s *Source) post(ctx context.Context, endpoint string, form url.Values) (grant, int, error) {
	request := outbound.Request{Method: http.MethodPost, URL: endpoint, Body: []byte(form.Encode()), Header: map[string]string{
		"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json", "User-Agent": cmp.Or(s.cfg.UserAgent, "drover"),
	}}
	var g grant
	body, err := request.Read(ctx, outbound.NewClient(s.cfg.Transport, 0), maxGrantBytes)
	status, refusal := outbound.Refusal(err)
	switch {
	case status != 0:
		_ = json.Unmarshal(refusal, &g) // It may be a proxy's page.
		reason := cmp.Or(s.Scrub(g.Error+" "+g.Description, Token{}), http.StatusText(status))
		err = fmt.Errorf("the server answered %d: %s", status, reason)
	case err == nil && (json.Unmarshal(body, &g) != nil || g.AccessToken == ""):
		err = errors.New("the reply holds no access token")
	}
	return g, status, err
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
