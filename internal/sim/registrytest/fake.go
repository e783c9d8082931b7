package registrytest

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"
)

// Options say how a Fake behaves.
type Options struct {
	// Private makes the registry ask for a bearer token, which its token service gives only to User.
	Private bool
	// Latency is added to every request but Push's.
	Latency time.Duration
}

// Step is a kind of request.
type Step string

// The steps of a look-up.
const (
	Ping     Step = "ping"
	Token    Step = "token"
	Manifest Step = "manifest"
)

// Fake is a registry in this process.
type Fake struct {
	Registry

	options Options
	store   http.Handler

	mu       sync.Mutex
	requests map[Step]int
	failures map[Step]int
	// generation is part of every token, so that changing it expires them.
	generation int
}

// StartFake runs a Fake until the test ends.
func StartFake(t testing.TB, options Options) *Fake {
	t.Helper()
	quiet := log.New(io.Discard, "", 0)
	f := &Fake{options: options, store: registry.New(registry.Logger(quiet)), requests: map[Step]int{}, failures: map[Step]int{}}
	// Pushes have a door of their own, so that they are neither counted nor failed.
	front, back := httptest.NewServer(http.HandlerFunc(f.serve)), httptest.NewServer(f.store)
	t.Cleanup(front.Close)
	t.Cleanup(back.Close)
	f.Registry = Registry{Host: front.Listener.Addr().String(), pushURL: back.URL}
	return f
}

// Fail makes the registry answer a step with a status; 0 ends that.
func (f *Fake) Fail(step Step, status int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failures[step] = status
}

// ExpireTokens makes the tokens given so far worthless.
func (f *Fake) ExpireTokens() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.generation++
}

// Requests returns how many requests of each step there have been since the last call.
func (f *Fake) Requests() map[Step]int {
	f.mu.Lock()
	defer f.mu.Unlock()
	counts := f.requests
	f.requests = map[Step]int{}
	return counts
}

func (f *Fake) serve(w http.ResponseWriter, r *http.Request) {
	step := Manifest
	switch r.URL.Path {
	case "/v2/":
		step = Ping
	case "/token":
		step = Token
	}
	f.mu.Lock()
	f.requests[step]++
	status, generation := f.failures[step], f.generation
	f.mu.Unlock()
	time.Sleep(f.options.Latency)

	repository, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v2/"), "/manifests/")
	user, password, _ := r.BasicAuth()
	switch {
	case status != 0:
		// Like a careless proxy, it echoes the credentials.
		http.Error(w, password+r.Header.Get("Authorization"), status)
	case step == Token && (user != User || password != Password):
		w.WriteHeader(http.StatusUnauthorized)
	case step == Token:
		fmt.Fprintf(w, `{"token": "%d-%s"}`, generation, r.URL.Query().Get("scope"))
	case f.options.Private && r.Header.Get("Authorization") != fmt.Sprintf("Bearer %d-repository:%s:pull", generation, repository):
		w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	default:
		f.store.ServeHTTP(w, r)
	}
}
