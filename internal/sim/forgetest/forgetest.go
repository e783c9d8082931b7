// Package forgetest is a strict fake of one repository on GitLab or GitHub. It
// refuses unknown fields, a second request for a branch and an unforced rewrite.
package forgetest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Kind is the API that a Server speaks.
type Kind string

// The kinds, as --repo-kind names them.
const (
	GitLab Kind = "gitlab"
	GitHub Kind = "github"
)

const (
	// Token is the only one accepted.
	Token = "forge-token-s3cr3t"
	// DefaultBranch is not "main", so that a client has to ask.
	DefaultBranch = "trunk"
	project       = "sre/app-interface"
)

// Files are contents by path in the repository, such as data/clusters/a.yml.
type Files = map[string]string

// Request is a merge request or pull request.
type Request struct {
	Number                     int
	Branch, Title, Description string
	Labels                     []string
	Closed, Fork               bool
}

type commit struct {
	parent, message string
	files           Files
}

// Server is the fake. Its methods act as a person would, and are safe for concurrent use.
type Server struct {
	// URL is the repository's page.
	URL string

	t        testing.TB
	mu       sync.Mutex
	commits  map[string]commit
	trees    map[string]Files
	branches map[string]string
	requests []*Request
	writes   []string
	faults   []fault
}

// New starts a server whose default branch has the files. It stops with the test.
func New(t testing.TB, kind Kind, files Files) *Server {
	s := &Server{t: t, commits: map[string]commit{}, trees: map[string]Files{}, branches: map[string]string{}}
	s.branches[DefaultBranch] = s.store("", "Begin", files)
	routes := s.gitLab
	if kind == GitHub {
		routes = s.gitHub
	}
	server := httptest.NewServer(s.handler(routes()))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/" + project
	return s
}

func (s *Server) lock() func() {
	s.mu.Lock()
	return s.mu.Unlock
}

func id(parts ...any) string { return fmt.Sprintf("%.20x", sha256.Sum256(fmt.Append(nil, parts...))) }

func overlay(base, changes Files) Files {
	files := Files{}
	maps.Copy(files, base)
	maps.Copy(files, changes)
	return files
}

func (s *Server) store(parent, message string, changes Files) string {
	sha := id("commit", len(s.commits))
	s.commits[sha] = commit{parent, message, overlay(s.commits[parent].files, changes)}
	return sha
}

func (s *Server) history(sha string) (shas []string) {
	for ; sha != ""; sha = s.commits[sha].parent {
		shas = append(shas, sha)
	}
	return shas
}

// gained returns head's commits since it left base, and the files that they changed.
func (s *Server) gained(base, head string) (shas []string, changes Files) {
	shared, fork := s.history(base), head
	for ; !slices.Contains(shared, fork) && fork != ""; fork = s.commits[fork].parent {
		shas = slices.Insert(shas, 0, fork)
	}
	changes = maps.Clone(s.commits[head].files)
	maps.DeleteFunc(changes, func(path, content string) bool {
		old, ok := s.commits[fork].files[path]
		return ok && old == content
	})
	return shas, changes
}

// Commit adds a commit to a branch; a new branch starts from the default one.
func (s *Server) Commit(branch string, changes Files) {
	defer s.lock()()
	if s.branches[branch] == "" {
		s.branches[branch] = s.branches[DefaultBranch]
	}
	s.branches[branch] = s.store(s.branches[branch], "By a person", changes)
}

// Amend rewrites a branch's last commit, and keeps its message.
func (s *Server) Amend(branch string, changes Files) {
	defer s.lock()()
	last := s.commits[s.branches[branch]]
	s.branches[branch] = s.store(last.parent, last.message, overlay(last.files, changes))
}

// Rebase moves a branch's last commit to the top of the default branch, where it gives these files.
func (s *Server) Rebase(branch string, result Files) {
	defer s.lock()()
	s.branches[branch] = s.store(s.branches[DefaultBranch], s.commits[s.branches[branch]].message, result)
}

// Merge squashes a request into the default branch, whole files at a time, and leaves its branch behind.
func (s *Server) Merge(number int) {
	defer s.lock()()
	r := s.requests[number-1]
	_, changes := s.gained(s.branches[DefaultBranch], s.branches[r.Branch])
	s.branches[DefaultBranch], r.Closed = s.store(s.branches[DefaultBranch], r.Title, changes), true
}

// File returns a file's content on a branch, or "".
func (s *Server) File(branch, path string) string {
	defer s.lock()()
	return s.commits[s.branches[branch]].files[path]
}

// Add opens someone's request and returns its number.
func (s *Server) Add(r Request) int {
	defer s.lock()()
	return s.add(&r)
}

func (s *Server) add(r *Request) int {
	s.requests = append(s.requests, r)
	r.Number = len(s.requests)
	return r.Number
}

// Edit changes a request.
func (s *Server) Edit(number int, change func(*Request)) {
	defer s.lock()()
	change(s.requests[number-1])
}

// Open returns the open requests, oldest first.
func (s *Server) Open() (open []Request) {
	defer s.lock()()
	for _, r := range s.requests {
		if !r.Closed {
			open = append(open, *r)
			open[len(open)-1].Labels = slices.Clone(r.Labels)
		}
	}
	return open
}

// Writes returns each call but a GET since the last Writes, as "METHOD /path".
func (s *Server) Writes() []string {
	defer s.lock()()
	writes := s.writes
	s.writes = nil
	return writes
}

type fault struct {
	method, part string
	status       int
	lands        bool
	body         string
}

// Fail answers the next call whose path contains part with a status, and does not carry it out.
func (s *Server) Fail(method, part string, status int) { s.FailWith(method, part, status, "") }

// FailWith is Fail with this body in the answer.
func (s *Server) FailWith(method, part string, status int, body string) {
	defer s.lock()()
	s.faults = append(s.faults, fault{method: method, part: part, status: status, body: body})
}

// LoseAnswer carries out the next call whose path contains part, and drops the connection.
func (s *Server) LoseAnswer(method, part string) {
	defer s.lock()()
	s.faults = append(s.faults, fault{method: method, part: part, lands: true})
}

func (s *Server) takeFault(method, path string) (f fault) {
	if i := slices.IndexFunc(s.faults, func(f fault) bool { return f.method == method && strings.Contains(path, f.part) }); i >= 0 {
		f = s.faults[i]
		s.faults = slices.Delete(s.faults, i, i+1)
	}
	return f
}
