// Package gittest serves real Git repositories on loopback, through git http-backend.
package gittest

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"drover/internal/sim/testenv"
)

// Options say how a server behaves.
type Options struct {
	// Token, if set, must be the password of every request.
	Token string
	// Latency is added to every request.
	Latency time.Duration
}

// Server is a Git host.
type Server struct {
	// URL is http://127.0.0.1:PORT.
	URL string

	git, root string
	env       []string
	options   Options

	mu       sync.Mutex
	requests map[string]int
	failures map[string]int
}

// Start runs a server until the test ends.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	s := &Server{git: testenv.Program(t, "git"), root: t.TempDir(), options: options, requests: map[string]int{}, failures: map[string]int{}}
	s.env = []string{"HOME=" + s.root, "GIT_CONFIG_NOSYSTEM=1", "GIT_PROJECT_ROOT=" + s.root, "GIT_HTTP_EXPORT_ALL=1"}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// ServeHTTP lets a test put the server behind a listener or a handler of its own.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path, _, _ := strings.Cut(strings.TrimSuffix(r.URL.Path, "/git-upload-pack"), "/info/refs")
	name := strings.TrimSuffix(strings.TrimPrefix(path, "/"), ".git")
	s.mu.Lock()
	s.requests[name]++
	status, token := s.failures[name], s.options.Token
	s.mu.Unlock()
	time.Sleep(s.options.Latency)
	if _, password, _ := r.BasicAuth(); token != "" && password != token {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		status = http.StatusUnauthorized
	}
	if status != 0 {
		w.WriteHeader(status)
		return
	}
	args := []string{"-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true", "http-backend"}
	(&cgi.Handler{Path: s.git, Args: args, Env: s.env, Stderr: &bytes.Buffer{}}).ServeHTTP(w, r)
}

// Requests returns how many requests each repository has had since the last call.
func (s *Server) Requests() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := s.requests
	s.requests = map[string]int{}
	return counts
}

// Fail makes the server answer every request for a repository with a status; 0 ends that.
func (s *Server) Fail(name string, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures[name] = status
}

// Repo is a repository on a server.
type Repo struct {
	// URL has no .git at its end; the server takes both spellings.
	URL string

	server *Server
	dir    string
	heads  map[string]string
}

// Create makes an empty repository with a name such as acme/shop.
func (s *Server) Create(t testing.TB, name string) *Repo {
	t.Helper()
	r := &Repo{URL: s.URL + "/" + name, server: s, dir: filepath.Join(s.root, name+".git"), heads: map[string]string{}}
	r.run(t, "", "init", "--quiet", "--bare", "--template=", "--initial-branch=main", r.dir)
	return r
}

// Push adds a commit that writes the files, by path, to a branch, and returns it. A new branch starts empty.
func (r *Repo) Push(t testing.TB, branch string, files map[string]string) string {
	t.Helper()
	var script strings.Builder
	message := "Change " + branch + " of " + filepath.Base(r.dir)
	fmt.Fprintf(&script, "commit refs/heads/%s\nmark :1\ncommitter Test <test@example.com> 1700000000 +0000\ndata %d\n%s\n", branch, len(message), message)
	if parent := r.heads[branch]; parent != "" {
		fmt.Fprintf(&script, "from %s\n", parent)
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&script, "M 644 inline %s\ndata %d\n%s\n", strings.TrimPrefix(path, "/"), len(files[path]), files[path])
	}
	script.WriteString("\nget-mark :1\n")
	r.heads[branch] = r.run(t, script.String(), "fast-import", "--quiet")
	return r.heads[branch]
}

// Tag puts an annotated tag on a commit.
func (r *Repo) Tag(t testing.TB, name, commit string) {
	t.Helper()
	r.run(t, "", "-c", "user.name=Test", "-c", "user.email=test@example.com", "tag", "--message", name, name, commit)
}

func (r *Repo) run(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	cmd := exec.Command(r.server.git, args...)
	cmd.Env = append([]string{"GIT_DIR=" + r.dir}, r.server.env...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Open lets anyone read from now on.
func (s *Server) Open() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.options.Token = ""
}
