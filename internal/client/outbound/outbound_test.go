package outbound

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

// offline has, in place of a network, an error that shows a request was let through.
func offline(paired bool) http.RoundTripper {
	return NewTransport(Options{Paired: paired, Tune: func(*http.Transport) error { return errLetThrough }})
}

var errLetThrough = errors.New("let through")

func TestPlainHTTPLeavesTheMachineOnlyForAPairedAddress(t *testing.T) {
	type allowed struct{ paired, other bool }
	always, ifPaired, never := allowed{true, true}, allowed{true, false}, allowed{}
	for url, want := range map[string]allowed{
		"https://git.example": always, "http://localhost:1": always, "http://127.0.0.9": always, "http://[::1]:1": always,
		"http://git.example": ifPaired, "http://192.0.2.1": ifPaired, "http://127.0.0.1.example": ifPaired,
		"http://localhost.example": ifPaired, "ssh://localhost": never,
	} {
		passes := func(paired bool, redirect *http.Response) bool {
			request, _ := http.NewRequest(http.MethodGet, url, nil)
			request.Response = redirect
			_, err := offline(paired).RoundTrip(request) //nolint:bodyclose // There is no answer.
			return errors.Is(err, errLetThrough)
		}
		if got := (allowed{passes(true, nil), passes(false, nil)}); got != want {
			t.Errorf("%s: got %+v, want %+v", url, got, want)
		}
		if got := passes(true, &http.Response{}); got != want.other {
			t.Errorf("a redirect from a paired address to %s: got %v", url, got)
		}
	}
}

func TestPolicyRepeatsOnlyWhatMayPass(t *testing.T) {
	broken := errors.New("broken")
	for name, c := range map[string]struct {
		failures []error
		// pauses are in seconds, less their variation.
		pauses []float64
		want   error
	}{
		"pauses double":         {[]error{broken, Status(503), nil}, []float64{1, 2}, nil},
		"attempts run out":      {[]error{Status(429), Status(408), broken}, []float64{1, 2}, broken},
		"a refusal":             {[]error{Status(404)}, nil, Status(404)},
		"a timeout":             {[]error{context.DeadlineExceeded}, nil, context.DeadlineExceeded},
		"the outer mark wins":   {[]error{Permanent(Passing(Status(503), 0))}, nil, Status(503)},
		"a pause is asked for":  {[]error{Passing(Status(412), time.Minute), nil}, []float64{60}, nil},
		"the pause is too long": {[]error{Passing(broken, time.Hour)}, nil, broken},
		"a mended one is free":  {[]error{ErrMended, broken, ErrMended, broken, nil}, []float64{1, 2}, nil},
	} {
		var pauses []float64
		policy := Policy{Attempts: 3, FirstPause: time.Second, LongestPause: time.Minute, Sleep: func(_ context.Context, d time.Duration) error {
			pauses = append(pauses, d.Round(time.Second).Seconds())
			return nil
		}}
		tries := 0
		err := policy.Do(t.Context(), func() error {
			tries++
			return c.failures[tries-1]
		})
		if !errors.Is(err, c.want) || tries != len(c.failures) || !slices.Equal(pauses, c.pauses) {
			t.Errorf("%s: %v after %d tries and pauses of %v", name, err, tries, pauses)
		}
	}
}

func TestCancellingEndsAPauseAndKeepsTheFailure(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := Policy{Attempts: 2, FirstPause: time.Hour}.Do(ctx, func() error { return Status(503) })
	if !errors.Is(err, context.Canceled) || !errors.Is(err, Status(503)) {
		t.Errorf("got %v", err)
	}
}

func TestHTTP2IsSpokenUnlessTunedOff(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Proto) }))
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	defer server.Close()
	for on, want := range map[bool]string{true: "HTTP/2.0", false: "HTTP/1.1"} {
		transport := NewTransport(Options{Tune: func(t *http.Transport) error {
			t.ForceAttemptHTTP2 = t.ForceAttemptHTTP2 && on
			return TrustAnyone(t)
		}})
		request, _ := http.NewRequest(http.MethodGet, server.URL, nil)
		if got, err := Read(NewClient(transport, 0), request, 100); string(got) != want {
			t.Errorf("got %q, %v; want %s", got, err, want)
		}
	}
}

func TestAnswerOverTheLimitIsAnError(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "12345") }))
	defer server.Close()
	request, _ := http.NewRequest(http.MethodGet, server.URL, nil)
	if body, err := Read(server.Client(), request, 5); err != nil || string(body) != "12345" {
		t.Errorf("at the limit: %q, %v", body, err)
	}
	if _, err := Read(server.Client(), request, 4); err == nil || !strings.Contains(err.Error(), "larger than 4 bytes") || judge(err).passing {
		t.Errorf("over the limit: %v", err)
	}
}

func TestARateLimitIsNoRefusalAndALongOneIsNotRetried(t *testing.T) {
	for header, want := range map[[2]string]int{{"Retry-After", "0"}: Quick.Attempts, {"Retry-After", "60"}: 1, {"X-Ratelimit-Remaining", "0"}: 1} {
		requests := 0
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests++
			w.Header().Set(header[0], header[1])
			w.WriteHeader(http.StatusForbidden)
		}))
		_, err := Retry(t.Context(), func() ([]byte, error) {
			r, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
			return Read(server.Client(), r, 1)
		})
		server.Close()
		if requests != want || Refused(err) || !errors.Is(err, Status(http.StatusTooManyRequests)) {
			t.Errorf("%v: %d requests, %v", header, requests, err)
		}
	}
}
