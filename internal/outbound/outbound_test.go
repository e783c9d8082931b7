package outbound

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestPlainHTTPIsForLoopbackOnly(t *testing.T) {
	// In place of a network, the transport has an error that shows a request was let through.
	passed := errors.New("passed")
	transport := &Transport{inner: func() (*http.Transport, error) { return nil, passed }}
	for url, want := range map[string]bool{
		"https://git.example": true, "http://localhost:1": true, "http://127.0.0.9": true, "http://[::1]:1": true,
		"http://git.example": false, "http://10.0.0.1": false, "http://registry.local": false,
		"http://127.0.0.1.example": false, "http://localhost.example": false, "ssh://localhost": false,
	} {
		_, err := Do(&http.Client{Transport: transport}, &http.Request{URL: httptest.NewRequest(http.MethodGet, url, nil).URL}) //nolint:bodyclose // There is no answer.
		if errors.Is(err, passed) != want {
			t.Errorf("%s: %v", url, err)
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
	if _, err := Read(server.Client(), request, 4); err == nil || !strings.Contains(err.Error(), "larger than 4 bytes") || mayPass(err) {
		t.Errorf("over the limit: %v", err)
	}
}

func TestARateLimitIsNoRefusalAndALongOneIsNotRetried(t *testing.T) {
	for header, want := range map[[2]string]int{{"Retry-After", "0"}: attempts, {"Retry-After", "60"}: 1, {"X-Ratelimit-Remaining", "0"}: 1} {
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
		if server.Close(); requests != want || Refused(err) || !errors.Is(err, Status(http.StatusTooManyRequests)) {
			t.Errorf("%v: %d requests, %v", header, requests, err)
		}
	}
}
