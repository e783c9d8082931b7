package qontracttest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"
)

// Server is a fake qontract-server on loopback. Of GraphQL it knows the names of
// its roots, the paths below them and the outline of the saas files, and refuses any other query.
type Server struct {
	// URL is the value for graphql.server.
	URL string

	tb    testing.TB
	token string

	mu       sync.Mutex
	bundles  map[string]content
	latest   string
	roots    map[string]string
	faults   []Fault
	requests []string
}

// Fault is a wrong answer to the requests whose path contains Path.
type Fault struct {
	Path   string
	Status int
	Body   string
	// Times is how many requests get it; 0 means all.
	Times int
}

// NewServer serves the Bundle of dir until the test ends. Each request's Authorization header must equal token.
func NewServer(tb testing.TB, dir, token string) *Server {
	tb.Helper()
	s := &Server{tb: tb, token: token, bundles: map[string]content{}, roots: defaultRoots()}
	s.Reload(dir)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /sha256", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, s.latest) })
	routes.HandleFunc("GET /git-commit-info/{new}", s.pinned(commitInfo))
	routes.HandleFunc("POST /graphqlsha/{new}", s.pinned(s.graphql))
	routes.HandleFunc("GET /diff/{old}/{new}", s.pinned(diffAll))
	routes.HandleFunc("GET /diff/{old}/{new}/{kind}/{path...}", s.pinned(diffOne))
	server := httptest.NewServer(s.guard(routes))
	tb.Cleanup(server.Close)
	s.URL = server.URL + "/graphql"
	return s
}

// Reload makes the Bundle of dir the latest. The older ones stay until Expire.
func (s *Server) Reload(dir string) {
	s.tb.Helper()
	bundle := Bundle(s.tb, dir)
	var c content
	in := json.NewDecoder(strings.NewReader(string(bundle)))
	in.UseNumber()
	if err := in.Decode(&c); err != nil {
		s.tb.Fatal(err)
	}
	for path, file := range c.Data {
		file["path"] = path
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest = sum(bundle)
	s.bundles[s.latest] = c
}

// Expire drops all bundles but the latest.
func (s *Server) Expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bundles = map[string]content{s.latest: s.bundles[s.latest]}
}

// DropRoot makes it a server from before a root query existed.
func (s *Server) DropRoot(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.roots, name)
}

// SetFaults replaces the faults; with none, the server is well again.
func (s *Server) SetFaults(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = faults
}

// TakeRequests returns the requests since its last call, as "METHOD path" with SHA for each bundle's sha.
func (s *Server) TakeRequests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

func (s *Server) guard(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		request := r.Method + " " + r.URL.Path
		for sha := range s.bundles {
			request = strings.ReplaceAll(request, sha, "SHA")
		}
		s.requests = append(s.requests, request)
		if r.Header.Get("Authorization") != s.token {
			refuse(w, http.StatusUnauthorized, "wrong credentials: "+r.Header.Get("Authorization"))
			return
		}
		for i, fault := range s.faults {
			if fault.Times < 0 || !strings.Contains(r.URL.Path, fault.Path) {
				continue
			}
			if fault.Times == 1 {
				s.faults[i].Times = -1
			} else if fault.Times > 1 {
				s.faults[i].Times--
			}
			refuse(w, fault.Status, fault.Body)
			return
		}
		next.ServeHTTP(w, r)
	}
}

func refuse(w http.ResponseWriter, status int, text string) {
	w.WriteHeader(status)
	fmt.Fprint(w, text)
}

func answer(w http.ResponseWriter, v any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(v) // The client has gone.
}

// pinned looks up the bundles that a route names.
func (s *Server) pinned(serve func(w http.ResponseWriter, r *http.Request, before, after content)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		before, after := r.PathValue("old"), r.PathValue("new")
		for _, sha := range []string{before, after} {
			if _, ok := s.bundles[sha]; !ok && sha != "" {
				refuse(w, http.StatusNotFound, "Bundle "+sha+" not found")
				return
			}
		}
		serve(w, r, s.bundles[before], s.bundles[after])
	}
}

func commitInfo(w http.ResponseWriter, _ *http.Request, _, c content) {
	answer(w, map[string]string{"commit": c.Commit, "timestamp": c.Timestamp})
}

type entry struct {
	Old map[string]any `json:"old,omitempty"`
	New map[string]any `json:"new,omitempty"`
}

func diffAll(w http.ResponseWriter, _ *http.Request, before, after content) {
	answer(w, map[string]any{"datafiles": changed(before.Data, after.Data), "resources": changed(before.Resources, after.Resources)})
}

func changed(before, after map[string]map[string]any) map[string]entry {
	entries := map[string]entry{}
	for _, side := range []map[string]map[string]any{before, after} {
		for path := range side {
			if !reflect.DeepEqual(before[path], after[path]) {
				entries[path] = entry{before[path], after[path]}
			}
		}
	}
	return entries
}

func diffOne(w http.ResponseWriter, r *http.Request, before, after content) {
	kind, path := r.PathValue("kind"), "/"+r.PathValue("path")
	e, ok := map[string]entry{
		"datafile":     {before.Data[path], after.Data[path]},
		"resourcefile": {before.Resources[path], after.Resources[path]},
	}[kind]
	switch {
	case !ok:
		refuse(w, http.StatusBadRequest, "unknown filetype "+kind)
	case e.Old == nil && e.New == nil:
		refuse(w, http.StatusNotFound, kind+" not found")
	default:
		answer(w, e)
	}
}
