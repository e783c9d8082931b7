// Package oauth keeps a bearer token fresh for any number of concurrent callers.
package oauth

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"time"
)

// DefaultTokenURL is Red Hat's single sign-on, used when Credentials name no other.
const DefaultTokenURL = "https://sso.redhat.com/auth/realms/redhat-external/protocol/openid-connect/token"

// Credentials are what a Source logs in with. An AccessToken is used while it lasts; after
// that a client secret is preferred over a RefreshToken.
type Credentials struct {
	TokenURL, ClientID, ClientSecret, RefreshToken, AccessToken string
	// Scope is asked for with a client secret, as a list with spaces. A refresh token keeps its own.
	Scope string
	// Insecure asks whoever makes the transport not to verify certificates.
	Insecure bool
	// Remedy tells the owner what to do when the credentials have expired or are refused.
	Remedy string
}

// Advise adds the remedy, if there is one, to an error that blames the credentials.
func (c Credentials) Advise(err error) error {
	if c.Remedy == "" {
		return err
	}
	return fmt.Errorf("%w; %s", err, c.Remedy)
}

// String names the client and leaves the secrets out.
func (c Credentials) String() string { return fmt.Sprintf("credentials of client %q", c.ClientID) }

// GoString keeps the secrets out of %#v.
func (c Credentials) GoString() string { return c.String() }

// LogValue keeps the secrets out of structured logs.
func (c Credentials) LogValue() slog.Value { return slog.StringValue(c.String()) }

// IsRefreshToken reports whether token must be exchanged before use. Encrypted tokens are
// taken for refresh tokens, and opaque ones for access tokens.
func IsRefreshToken(token string) bool {
	const dotsWhenEncrypted = 4
	kind := strings.ToLower(readClaims(token).Kind)
	return kind == "refresh" || kind == "offline" || strings.Count(token, ".") == dotsWhenEncrypted
}

type claims struct {
	Kind    string  `json:"typ"`
	Client  string  `json:"azp"`
	Expires float64 `json:"exp"`
}

// readClaims returns no claims for a token that is not a JWT. The signature is the server's to check.
func readClaims(token string) claims {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return claims{}
	}
	var c claims
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	if err != nil || json.Unmarshal(payload, &c) != nil {
		return claims{}
	}
	return c
}

func (c claims) expiry() time.Time {
	if c.Expires <= 0 {
		return time.Time{}
	}
	return time.Unix(int64(c.Expires), 0).UTC()
}
