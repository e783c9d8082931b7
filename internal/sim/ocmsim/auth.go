package ocmsim

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// offlineIdle is how long a refresh token may go unused.
const offlineIdle = 30 * 24 * time.Hour

type account struct {
	Account
	refreshed time.Time
}

func (a *account) writes(orgID string) bool {
	return a.Organization == orgID || slices.Contains(a.Write, orgID) || slices.Contains(a.Write, "*")
}

func (a *account) reads(orgID string) bool {
	return a.writes(orgID) || slices.Contains(a.Read, orgID) || slices.Contains(a.Read, "*")
}

// allowed checks the caller's rights for a request about something that an organization owns.
func (c *call) allowed(orgID string) *reply {
	// Service logs come from an account that may only read the cluster.
	reading := c.Method == http.MethodGet || strings.HasPrefix(c.URL.Path, sl)
	switch {
	case !c.account.reads(orgID):
		return notFound(c)
	case !reading && !c.account.writes(orgID):
		return decline(http.StatusForbidden, "account %s may not write to organization %s", c.account.ClientID, orgID)
	}
	return nil
}

func notFound(c *call) *reply { return decline(http.StatusNotFound, "%s was not found", c.URL.Path) }

type auth struct {
	// open is set if the fleet has no accounts. They are then made up as clients arrive.
	open                          bool
	byClient, byRefresh, byAccess map[string]*account
}

func newAuth(accounts []Account, now time.Time) auth {
	a := auth{len(accounts) == 0, map[string]*account{}, map[string]*account{}, map[string]*account{}}
	for _, spec := range accounts {
		spec.Read, spec.Write = slices.Clone(spec.Read), slices.Clone(spec.Write)
		acc := &account{spec, now}
		if spec.ClientSecret != "" {
			a.byClient[spec.ClientID] = acc
		}
		if spec.RefreshToken != "" {
			a.byRefresh[spec.RefreshToken] = acc
		}
		if spec.AccessToken != "" {
			a.byAccess[spec.AccessToken] = acc
		}
	}
	return a
}

// anyone returns an account that may do everything, in the first organization.
func (s *Sim) anyone(clientID string) *account {
	a := s.auth.byClient[clientID]
	if a == nil {
		a = &account{Account: Account{ClientID: clientID, Write: []string{"*"}}}
		if len(s.orgs) > 0 {
			a.Organization = s.orgs[0].id
		}
		s.auth.byClient[clientID] = a
	}
	return a
}

func (s *Sim) authenticate(c *call) *reply {
	token, isBearer := strings.CutPrefix(c.Header.Get("Authorization"), "Bearer ")
	c.account = s.auth.byAccess[token]
	switch {
	case !isBearer || token == "":
		return refuse(http.StatusUnauthorized, "the request has no bearer token")
	case c.account != nil:
	case s.auth.byRefresh[token] != nil:
		return refuse(http.StatusUnauthorized, "a refresh token is not an access token")
	case s.auth.open && c.URL.Path == telemeterPath:
		c.account = s.anyone("telemeter")
	default:
		return decline(http.StatusUnauthorized, "the token is unknown or has expired")
	}
	return nil
}

func (s *Sim) token(c *call) *reply {
	form, err := url.ParseQuery(string(c.body))
	if err != nil || !c.hasType("application/x-www-form-urlencoded") {
		return oauthError("invalid_request", bad("the body must be form-encoded"))
	}
	id, secret := form.Get("client_id"), form.Get("client_secret")
	if user, password, isBasic := c.BasicAuth(); isBasic {
		id, _ = url.QueryUnescape(user)
		secret, _ = url.QueryUnescape(password)
	}
	switch grant := form.Get("grant_type"); grant {
	case "client_credentials":
		return s.grantByCredentials(id, secret)
	case "refresh_token":
		return s.grantByRefresh(id, form.Get("refresh_token"))
	default:
		return oauthError("unsupported_grant_type", bad("grant type %q is not supported", grant))
	}
}

func (s *Sim) grantByCredentials(id, secret string) *reply {
	if s.auth.open && id != "" && secret != "" {
		return s.issue(s.anyone(id))
	}
	if a := s.auth.byClient[id]; a != nil && secret != "" && a.ClientSecret == secret {
		return s.issue(a)
	}
	return oauthError("invalid_client", decline(http.StatusUnauthorized, "the client id or secret is wrong"))
}

func (s *Sim) grantByRefresh(id, token string) *reply {
	if s.auth.open && id != "" && token != "" {
		return s.issue(s.anyone(id))
	}
	a := s.auth.byRefresh[token]
	if a == nil || a.ClientID != id || s.now.Sub(a.refreshed) > offlineIdle {
		return oauthError("invalid_grant", decline(http.StatusBadRequest, "the refresh token is unknown, has lapsed or is another client's"))
	}
	a.refreshed = s.now
	return s.issue(a)
}

func (s *Sim) issue(a *account) *reply {
	life, encode := s.fleet.TokenLifetime, base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"typ":"Bearer","jti":"%d","iat":%d,"exp":%d}`, s.next(), s.now.Unix(), s.now.Add(life).Unix())
	token := encode([]byte(`{"alg":"none","typ":"JWT"}`)) + "." + encode(claims) + "." + encode([]byte("simulated"))
	s.auth.byAccess[token] = a
	s.after(life, func() { delete(s.auth.byAccess, token) })
	return ok(struct {
		AccessToken string `json:"access_token"`
		TokenType   string `json:"token_type"`
		ExpiresIn   int    `json:"expires_in"`
	}{token, "Bearer", int(life.Seconds())})
}

func oauthError(code string, r *reply) *reply {
	r.body = map[string]string{"error": code, "error_description": r.reason}
	return r
}
