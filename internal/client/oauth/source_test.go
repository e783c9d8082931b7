package oauth

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func jwt(claims string) string {
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".sig"
}

// rig is a Source with its own token endpoint and a clock in seconds.
type rig struct {
	*Source
	logins, clock atomic.Int64
}

type endpoint func(w http.ResponseWriter, r *http.Request, login int64)

func newRig(t *testing.T, creds Credentials, serve endpoint) *rig {
	g := &rig{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serve(w, r, g.logins.Add(1)) }))
	t.Cleanup(server.Close)
	creds.TokenURL = server.URL
	g.Source = NewSource(Config{
		Credentials: creds,
		Now:         func() time.Time { return time.Unix(g.clock.Load(), 0) },
		Sleep:       func(context.Context, time.Duration) error { return nil },
	})
	return g
}

func (g *rig) expect(t *testing.T, at int64, want string) Token {
	t.Helper()
	g.clock.Store(at)
	token, err := g.Token(t.Context(), 0)
	if err != nil || token.Value != want {
		t.Errorf("at %d s: token %q, %v; want %q", at, token.Value, err, want)
	}
	return token
}

func serviceAccount() Credentials { return Credentials{ClientID: "robot", ClientSecret: "hunter2"} }

func issue(w http.ResponseWriter, _ *http.Request, login int64) {
	fmt.Fprintf(w, `{"access_token":"token-%d","expires_in":900}`, login)
}

func TestTokenIsRenewedInItsLastMinute(t *testing.T) {
	g := newRig(t, serviceAccount(), issue)
	g.expect(t, 0, "token-1")
	g.expect(t, 839, "token-1")
	g.expect(t, 840, "token-2")
}

func TestCallersShareOneLoginAndOneRenewal(t *testing.T) {
	g := newRig(t, serviceAccount(), issue)
	var refused Token
	for _, want := range []string{"token-1", "token-2"} {
		var wg sync.WaitGroup
		for range 50 {
			wg.Go(func() {
				g.Reject(refused)
				g.expect(t, 0, want)
			})
		}
		wg.Wait()
		refused = g.expect(t, 0, want)
	}
}

func TestMinimumLifeForcesARenewalOrFails(t *testing.T) {
	g := newRig(t, serviceAccount(), issue)
	g.expect(t, 0, "token-1")
	g.clock.Store(400)
	if token, err := g.Token(t.Context(), 10*time.Minute); err != nil || token.Value != "token-2" {
		t.Errorf("got %q, %v", token.Value, err)
	}
	if _, err := g.Token(t.Context(), time.Hour); err == nil || !strings.Contains(err.Error(), "lasts only 15m0s") {
		t.Errorf("got %v", err)
	}
}

func TestFailedLoginIsRememberedBrieflyAndHoldsNoSecret(t *testing.T) {
	g := newRig(t, serviceAccount(), func(w http.ResponseWriter, _ *http.Request, _ int64) {
		http.Error(w, `{"error":"invalid_client","error_description":"bad\nsecret hunter2"}`, http.StatusUnauthorized)
	})
	for _, step := range []struct{ at, logins int64 }{{0, 1}, {0, 1}, {4, 1}, {5, 2}} {
		g.clock.Store(step.at)
		_, err := g.Token(t.Context(), 0)
		if err == nil || !strings.HasSuffix(err.Error(), "401: invalid_client bad secret [redacted]") || g.logins.Load() != step.logins {
			t.Errorf("at %d s: %v after %d logins", step.at, err, g.logins.Load())
		}
	}
}

func TestOldTokenServesThroughAnOutageUntilItExpires(t *testing.T) {
	g := newRig(t, serviceAccount(), func(w http.ResponseWriter, r *http.Request, login int64) {
		if login != 2 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		issue(w, r, login)
	})
	g.expect(t, 0, "token-2")
	g.expect(t, 870, "token-2")
	g.clock.Store(900)
	if _, err := g.Token(t.Context(), 0); err == nil || !strings.Contains(err.Error(), "502") {
		t.Errorf("got %v", err)
	}
}

func TestRefreshTokenIsRotatedOrKept(t *testing.T) {
	offline := jwt(`{"typ":"Offline","azp":"ocm-cli"}`)
	g := newRig(t, Credentials{RefreshToken: offline}, func(w http.ResponseWriter, r *http.Request, login int64) {
		switch {
		case r.FormValue("grant_type") != "refresh_token":
		case login == 1 && r.FormValue("refresh_token") == offline && r.FormValue("client_id") == "ocm-cli":
			fmt.Fprint(w, `{"access_token":"token-1","expires_in":900,"refresh_token":"rotated"}`)
		case r.FormValue("refresh_token") == "rotated":
			issue(w, r, login)
		}
	})
	g.expect(t, 0, "token-1")
	g.expect(t, 1000, "token-2")
	g.expect(t, 2000, "token-3")
}

func TestAccessTokenAloneIsUsedUntilItExpires(t *testing.T) {
	access := jwt(`{"typ":"Bearer","exp":900}`)
	g := newRig(t, Credentials{AccessToken: access}, issue)
	if g.Reject(g.expect(t, 899, access)) {
		t.Error("Reject promised another token")
	}
	g.clock.Store(900)
	if _, err := g.Token(t.Context(), 0); err == nil || !strings.Contains(err.Error(), "expired") || g.logins.Load() != 0 {
		t.Errorf("got %v after %d logins", err, g.logins.Load())
	}
}

func TestOversizedReplyNamesTheLimit(t *testing.T) {
	g := newRig(t, serviceAccount(), func(w http.ResponseWriter, _ *http.Request, _ int64) {
		fmt.Fprintf(w, `{"access_token":"%s"}`, strings.Repeat("x", maxGrantBytes))
	})
	if _, err := g.Token(t.Context(), 0); err == nil || !strings.Contains(err.Error(), "larger than 1 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestLoginFollowsNoRedirect(t *testing.T) {
	g := newRig(t, serviceAccount(), func(w http.ResponseWriter, r *http.Request, _ int64) {
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	if _, err := g.Token(t.Context(), 0); err == nil || g.logins.Load() != 1 {
		t.Errorf("got %v after %d requests", err, g.logins.Load())
	}
}

func TestCredentialsPrintWithoutSecrets(t *testing.T) {
	if text := fmt.Sprintf("%v %+[1]v %#[1]v", serviceAccount()); strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}

func TestLoginWaitsOutARateLimit(t *testing.T) {
	g := newRig(t, serviceAccount(), func(w http.ResponseWriter, r *http.Request, login int64) {
		if login < 6 {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		issue(w, r, login)
	})
	g.expect(t, 0, "token-6")
}
