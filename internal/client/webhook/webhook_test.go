package webhook_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"drover/internal/client/webhook"
)

func TestDeliveryIsSignedAndRepeatedUntilA2xx(t *testing.T) {
	// RFC 4231, test case 2.
	const key, body, mac = "Jefe", "what do ya want for nothing?", "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
	for _, c := range []struct {
		answers []int
		failure string
	}{{[]int{204}, ""}, {[]int{503, 429, 200}, ""}, {[]int{500, 500, 500}, "tried 3 times"}, {[]int{400}, "400"}, {[]int{307}, "307"}} {
		var calls atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			got, _ := io.ReadAll(r.Body)
			if r.Method != http.MethodPost || string(got) != body || r.Header.Get("X-Drover-Signature-256") != "sha256="+mac || r.Header.Get("X-Drover-Delivery") != "id" {
				t.Errorf("%s %q with %v", r.Method, got, r.Header)
			}
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.answers[calls.Add(1)-1])
		}))
		err := webhook.Send(t.Context(), webhook.Config{URL: server.URL, Secret: key}, "id", []byte(body))
		server.Close()
		if int(calls.Load()) != len(c.answers) || (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%v: %d calls, %v", c, calls.Load(), err)
		}
	}
}

func TestErrorsKeepTheURLSecret(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("drop") {
			panic(http.ErrAbortHandler)
		}
		http.Error(w, r.URL.String(), http.StatusNotFound)
	}))
	defer server.Close()
	for _, url := range []string{server.URL + "/s3cret?k=s3cret", server.URL + "/s3cret?drop", server.URL + "/s3cret%zz", "s3cret"} {
		if err := webhook.Send(t.Context(), webhook.Config{URL: url}, "id", nil); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
