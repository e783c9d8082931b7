package kube_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"drover/internal/client/kube"
)

func noEnv(string) string { return "" }

func TestTokenGoesOnlyToATrustedServerAndFollowsNoRedirect(t *testing.T) {
	seen := make(chan string, 20)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.UserAgent() + " " + r.Header.Get("Authorization")
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	}))
	defer server.Close()
	pool := kube.NewPool("drover/test", noEnv)
	for requests, insecure := range []bool{false, true} {
		client, err := pool.Client(kube.Credentials{URL: server.URL, Token: "hunter2", Insecure: insecure})
		if err != nil {
			t.Fatal(err)
		}
		err = client.Get(t.Context(), kube.Collection{Version: "v1", Resource: "namespaces"}, "x", new(any))
		if err == nil || strings.Contains(err.Error(), "hunter2") || len(seen) != requests {
			t.Fatalf("insecure=%v: %d requests, error %v", insecure, len(seen), err)
		}
	}
	if got := <-seen; got != "drover/test Bearer hunter2" {
		t.Errorf("the server saw %q", got)
	}
}

func TestACreateThatMayHaveLandedIsNotRepeated(t *testing.T) {
	posts := 0
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		posts++
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusInternalServerError)
	}))
	defer server.Close()
	client, err := kube.NewPool("drover/test", noEnv).Client(kube.Credentials{URL: server.URL, Token: "t", Insecure: true})
	if err == nil {
		_, err = client.Add(t.Context(), kube.Collection{Version: "v1", Resource: "pods"}, kube.Object{"kind": "Pod"}, false)
	}
	if err == nil || posts != 1 {
		t.Errorf("%d posts, error %v", posts, err)
	}
}
