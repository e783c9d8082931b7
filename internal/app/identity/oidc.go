package identity

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"drover/internal/client/outbound"
)

// OIDCConfig names an OpenID Connect issuer, and drover's client there.
type OIDCConfig struct {
	Issuer, ClientID string
	// ClientSecret is empty for a public client.
	ClientSecret string
	// NameClaim defaults to email, and GroupsClaim to groups.
	NameClaim, GroupsClaim string
}

// OIDC verifies an issuer's ID tokens. It finds the issuer on first use, so that one that is down stops no pass.
type OIDC struct {
	OIDCConfig
	client *http.Client
	now    func() time.Time

	mu       sync.Mutex
	provider *oidc.Provider
}

// claims are what an ID token says of a person.
type claims struct {
	Name   string   `json:"name"`
	Groups []string `json:"groups,omitempty"`
}

// errIssuer is a failure of the issuer, and no fault of whoever is asking.
var errIssuer = errors.New("the OIDC issuer cannot be reached")

// NewOIDC contacts nothing yet. The transport must refuse plain HTTP to another machine.
func NewOIDC(cfg OIDCConfig, transport http.RoundTripper, now func() time.Time) *OIDC {
	return &OIDC{OIDCConfig: cfg, client: outbound.NewClient(transport, 15*time.Second), now: now}
}

func (o *OIDC) discover(ctx context.Context) (*oidc.Provider, error) {
	o.mu.Lock()
	known := o.provider
	o.mu.Unlock()
	if known != nil {
		return known, nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, o.client), o.Issuer)
	if err != nil {
		return nil, fmt.Errorf("%w: %s", errIssuer, outbound.Quote(err.Error()))
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.provider = provider
	return provider, nil
}

func (o *OIDC) oauth(ctx context.Context, redirect string) (*oauth2.Config, error) {
	provider, err := o.discover(ctx)
	if err != nil {
		return nil, err
	}
	var offered struct {
		Scopes []string `json:"scopes_supported"`
	}
	scopes := []string{oidc.ScopeOpenID, "email", "profile"}
	// Some issuers refuse a scope that they do not know.
	if provider.Claims(&offered) == nil && slices.Contains(offered.Scopes, "groups") {
		scopes = append(scopes, "groups")
	}
	return &oauth2.Config{ClientID: o.ClientID, ClientSecret: o.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: redirect, Scopes: scopes}, nil
}

// verify returns what an ID token says, and its nonce.
func (o *OIDC) verify(ctx context.Context, raw string) (c claims, nonce string, err error) {
	provider, err := o.discover(ctx)
	if err != nil {
		return c, "", err
	}
	token, err := provider.Verifier(&oidc.Config{ClientID: o.ClientID, Now: o.now}).Verify(ctx, raw)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return c, "", errors.New("the ID token has expired")
	}
	if err != nil {
		return c, "", fmt.Errorf("the ID token is not valid: %s", outbound.Quote(err.Error(), raw))
	}
	var all map[string]json.RawMessage
	if err := token.Claims(&all); err != nil {
		return c, "", errors.New("the ID token's claims cannot be read")
	}
	c, err = o.claimsOf(all)
	return c, token.Nonce, err
}

func (o *OIDC) claimsOf(all map[string]json.RawMessage) (c claims, err error) {
	nameClaim := cmp.Or(o.NameClaim, "email")
	if json.Unmarshal(all[nameClaim], &c.Name) != nil || strings.TrimSpace(c.Name) == "" {
		return c, fmt.Errorf("the ID token has no claim %q to take a name from", nameClaim)
	}
	if nameClaim == "email" && strings.Trim(string(all["email_verified"]), `"`) == "false" {
		return c, errors.New("the issuer has not verified that email address")
	}
	groups := all[cmp.Or(o.GroupsClaim, "groups")]
	// Some issuers give a single group as text.
	if only := ""; json.Unmarshal(groups, &c.Groups) != nil && json.Unmarshal(groups, &only) == nil {
		c.Groups = []string{only}
	}
	return c, nil
}
