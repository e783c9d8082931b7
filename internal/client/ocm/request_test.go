package ocm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"drover/internal/client/oauth"
	"drover/internal/client/outbound"
)

// rig is a Client with a server of its own, a fixed clock and pauses that take no time.
type rig struct {
	*Client
	server           *httptest.Server
	requests, logins atomic.Int64
	pauses           chan time.Duration
}

func noon() time.Time { return time.Date(2027, 1, 5, 12, 0, 0, 0, time.UTC) }

func newRig(t testing.TB, api http.HandlerFunc) *rig {
	g := &rig{pauses: make(chan time.Duration, 100)}
	g.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			fmt.Fprintf(w, `{"access_token":"token-%d","expires_in":900}`, g.logins.Add(1))
			return
		}
		api(w, r)
	}))
	t.Cleanup(g.server.Close)
	g.Client = New(Config{
		URL: g.server.URL, Now: noon,
		Credentials: oauth.Credentials{TokenURL: g.server.URL + "/token", ClientID: "robot", ClientSecret: "hunter2"},
		Sleep:       func(_ context.Context, d time.Duration) error { g.pauses <- d; return nil },
		OnRequest:   func(string, string) { g.requests.Add(1) },
	})
	return g
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func limitedFor(retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(http.StatusTooManyRequests)
	}
}

func (g *rig) book(ctx context.Context, guard func() error) error {
	_, err := g.Book(ctx, Target{ClusterID: "c1"}, Booking{Version: "4.20.7", At: noon()}, guard)
	return err
}

func TestWritesAreRetriedOnlyWhenSurelyNotApplied(t *testing.T) {
	for name, tc := range map[string]struct {
		api           http.HandlerFunc
		reads, writes int64
		unknown       bool
	}{
		"429":      {limitedFor("1"), 3, 3, false},
		"503":      {answer(503, ""), 3, 3, false},
		"502":      {answer(502, "<html>"), 3, 1, true},
		"400":      {answer(400, "{}"), 2, 1, false}, // The second read is without the order.
		"401":      {answer(401, ""), 2, 2, false},
		"HTML 200": {answer(200, "<html>"), 1, 1, true},
		"huge":     {answer(200, strings.Repeat(" ", maxReplyBytes)+`{"items":[]}`), 1, 1, true},
		"hang-up":  {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 3, 1, true},
		"redirect": {http.RedirectHandler("/token", http.StatusTemporaryRedirect).ServeHTTP, 1, 1, false},
	} {
		t.Run(name, func(t *testing.T) {
			g := newRig(t, tc.api)
			_, err := g.Gates(t.Context())
			if n := g.requests.Swap(0); err == nil || errors.Is(err, ErrUnknownOutcome) || n != tc.reads {
				t.Errorf("read: %d requests, %v", n, err)
			}
			err = g.book(t.Context(), nil)
			if n := g.requests.Load(); err == nil || errors.Is(err, ErrUnknownOutcome) != tc.unknown || n != tc.writes {
				t.Errorf("write: %d requests, %v", n, err)
			}
		})
	}
}

func TestRefusedConnectionAppliesNothing(t *testing.T) {
	g := newRig(t, answer(201, ""))
	if _, _, err := g.AccessToken(t.Context(), 0); err != nil {
		t.Fatal(err)
	}
	g.cfg.Transport = outbound.NewTransport(outbound.Options{}) // It has no connection from the login.
	g.server.Close()
	if err := g.book(t.Context(), nil); err == nil || errors.Is(err, ErrUnknownOutcome) {
		t.Errorf("got %v", err)
	}
}

func TestCancellingMattersOnlyOnceTheWriteIsSent(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	g := newRig(t, func(http.ResponseWriter, *http.Request) { cancel(); <-t.Context().Done() })
	for _, unknown := range []bool{true, false} {
		if err := g.book(ctx, nil); !errors.Is(err, context.Canceled) || errors.Is(err, ErrUnknownOutcome) != unknown {
			t.Errorf("got %v, want unknown outcome: %v", err, unknown)
		}
	}
}

func TestRetryAfterIsHonouredWithoutHoldingASlot(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"7": 14 * time.Second, noon().Add(time.Minute).Format(http.TimeFormat): 2 * time.Minute, "3600": 0,
	} {
		g := newRig(t, limitedFor(header))
		var slept time.Duration
		held := 0
		g.cfg.Sleep = func(_ context.Context, d time.Duration) error {
			slept, held = slept+d, held+g.cfg.Limiter.inFlight
			return nil
		}
		if err := g.book(t.Context(), nil); statusOf(err) != 429 || slept != want || held != 0 {
			t.Errorf("%s: slept %s holding %d slots, %v", header, slept, held, err)
		}
	}
}

func TestRefusedTokenIsRenewedAndTheCallRepeated(t *testing.T) {
	g := newRig(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer token-2" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	if err := g.book(t.Context(), nil); err != nil || g.logins.Load() != 2 || len(g.pauses) != 0 {
		t.Errorf("got %v after %d logins", err, g.logins.Load())
	}
}

func TestGuardCanStopARetry(t *testing.T) {
	g := newRig(t, answer(503, ""))
	late := errors.New("too late")
	err := g.book(t.Context(), func() error {
		if len(g.pauses) > 0 {
			return late
		}
		return nil
	})
	if !errors.Is(err, late) || errors.Is(err, ErrUnknownOutcome) || g.requests.Load() != 1 {
		t.Errorf("got %v after %d requests", err, g.requests.Load())
	}
}

func TestErrorNamesTheCallAndItsGatesButNoSecret(t *testing.T) {
	g := newRig(t, answer(400, `{"reason":"no\ntoken-1","operation_id":"op1","details":[
		{"Error_Key":"x"},"text",{"kind":"VersionGate"},{"kind":"VersionGate","id":"g1","version_raw_id_prefix":"4.21"}]}`))
	err := g.DryRun(t.Context(), Target{ClusterID: "c1"}, Booking{Version: "4.21.0"})
	e, ok := errors.AsType[*Error](err)
	if !ok || len(e.Gates) != 1 || e.Gates[0] != (Gate{ID: "g1", Minor: "4.21"}) {
		t.Fatalf("got %#v", e)
	}
	want := "POST " + clustersAPI + "/clusters/c1/upgrade_policies: " +
		"OCM answered 400: no [redacted] [Error_Key: x; text; kind: VersionGate; version gate g1] (operation op1)"
	if err.Error() != want {
		t.Errorf("got %s", err)
	}
}

func TestClockSkewIsThatOfTheLatestDatedAnswer(t *testing.T) {
	dates := make(chan string, 1)
	g := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", <-dates)
		w.WriteHeader(http.StatusForbidden)
	})
	for _, step := range []struct {
		date  string
		skew  time.Duration
		known bool
	}{
		{"yesterday", 0, false},
		{noon().Add(-time.Hour).Format(http.TimeFormat), time.Hour, true},
		{"", time.Hour, true},
		{noon().Add(time.Minute).Format(http.TimeFormat), -time.Minute, true},
	} {
		dates <- step.date
		_, _ = g.CurrentAccount(t.Context())
		if skew, known := g.ClockSkew(); skew != step.skew || known != step.known {
			t.Errorf("after %q: skew %s, known %v", step.date, skew, known)
		}
	}
}

func TestRefusalShowsItsDetailsInAnyForm(t *testing.T) {
	const gathered = `[{
		"validation_error_1": {"reason": "The role is old", "details": [], "timestamp": "0001-01-01T00:00:00Z"},
		"validation_error_2": {"reason": "A gate is open", "details": [{"kind": "VersionGate", "id": "g1"}]}}]`
	for details, want := range map[string]string{
		gathered: "no [The role is old; A gate is open; version gate g1]",
		`{"description":"not\u001b token-1","limit":3}`: "no [description: not [redacted]; limit: 3]",
		`"just text"`:                                   "no [just text]",
		`[1,2,3,4,5,6,7,8,9,10,11,12]`:                  "10; and 2 more]",
		`"` + strings.Repeat("x", maxDetailBytes) + `"`: "no [its details are over 256 KiB]",
		`[null,"",{}]`:                                  "400: no",
	} {
		err := newRig(t, answer(400, `{"reason":"no","details":`+details+`}`)).book(t.Context(), nil)
		if err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
