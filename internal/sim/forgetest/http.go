package forgetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"unicode/utf8"
)

// route returns a status, and a body that is sent as JSON unless it is raw.
type (
	route  func(r *http.Request) (int, any)
	raw    string
	object = map[string]any
)

func refuse(status int, why string) (int, any) { return status, object{"message": why} }

func notFound() (int, any) { return refuse(http.StatusNotFound, "not found") }

func (s *Server) handler(routes map[string]route) http.Handler {
	mux := http.NewServeMux()
	for pattern, serve := range routes {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			status, body := serve(r)
			w.WriteHeader(status)
			if text, ok := body.(raw); ok {
				fmt.Fprint(w, text)
			} else if body != nil {
				_ = json.NewEncoder(w).Encode(body)
			}
		})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer s.lock()()
		if r.Method != http.MethodGet {
			s.writes = append(s.writes, r.Method+" "+r.URL.Path)
		}
		// Refusals echo the credentials, to catch a client that quotes them.
		auth := r.Header.Get("Authorization")
		switch f := s.takeFault(r.Method, r.URL.Path); {
		case auth != "Bearer "+Token:
			http.Error(w, auth, http.StatusUnauthorized)
		case f.lands:
			mux.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		case f.status != 0:
			http.Error(w, cmp.Or(f.body, auth), f.status)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

// withBody refuses a body that is not JSON or has a field unknown to T.
func withBody[T any](serve func(*http.Request, T) (int, any)) route {
	return func(r *http.Request) (int, any) {
		var body T
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&body); err != nil || r.Header.Get("Content-Type") != "application/json" {
			return refuse(http.StatusBadRequest, fmt.Sprint("bad body: ", err))
		}
		return serve(r, body)
	}
}

// withRequest finds the request that the path numbers.
func withRequest[T any](s *Server, serve func(*Request, T) (int, any)) route {
	return withBody(func(r *http.Request, body T) (int, any) {
		if found := s.numbered(r); found != nil {
			return serve(found, body)
		}
		return notFound()
	})
}

func (s *Server) numbered(r *http.Request) *Request {
	if n, _ := strconv.Atoi(r.PathValue("number")); n >= 1 && n <= len(s.requests) {
		return s.requests[n-1]
	}
	return nil
}

// list pages the requests, newest first. Closed ones show unless the state asked for is open.
func (s *Server) list(open string, show func(*Request) object) route {
	return func(r *http.Request) (int, any) {
		query, all := r.URL.Query(), []object{}
		for _, found := range slices.Backward(s.requests) {
			if !found.Closed || query.Get("state") != open {
				all = append(all, show(found))
			}
		}
		size, _ := strconv.Atoi(query.Get("per_page"))
		page, _ := strconv.Atoi(query.Get("page"))
		size, page = min(cmp.Or(max(size, 0), 20), 100), max(page, 1)
		return http.StatusOK, all[min((page-1)*size, len(all)):min(page*size, len(all))]
	}
}

func (s *Server) repository(*http.Request) (int, any) {
	return http.StatusOK, object{"id": 1, "default_branch": DefaultBranch}
}

func (s *Server) resolve(ref string) (sha string, ok bool) {
	sha = cmp.Or(s.branches[ref], ref)
	_, ok = s.commits[sha]
	return sha, ok
}

func (s *Server) rawFile(r *http.Request) (int, any) {
	sha, _ := s.resolve(r.URL.Query().Get("ref"))
	if content, ok := s.commits[sha].files[r.PathValue("path")]; ok {
		return http.StatusOK, raw(content)
	}
	return notFound()
}

func (s *Server) deleteBranch(r *http.Request) (int, any) {
	name := r.PathValue("branch")
	if s.branches[name] == "" {
		return notFound()
	}
	if name == DefaultBranch {
		return refuse(http.StatusForbidden, "the branch is protected")
	}
	delete(s.branches, name)
	return http.StatusNoContent, nil
}

// objection says why a request cannot be opened, or is "".
func (s *Server) objection(r *Request, target string) string {
	switch {
	case r.Title == "" || utf8.RuneCountInString(r.Title) > 255 || utf8.RuneCountInString(r.Description) > 65536:
		return "bad title or description"
	case target != DefaultBranch || s.branches[r.Branch] == "":
		return "no such branch"
	case slices.Contains(s.history(s.branches[target]), s.branches[r.Branch]):
		return "no commits between the branches"
	case slices.ContainsFunc(s.requests, func(o *Request) bool { return !o.Closed && !o.Fork && o.Branch == r.Branch }):
		return "a request for this branch exists already"
	}
	return ""
}

func (r *Request) relabel(add, remove []string) {
	all := slices.DeleteFunc(slices.Concat(r.Labels, add), func(l string) bool { return l == "" || slices.Contains(remove, l) })
	slices.Sort(all)
	r.Labels = slices.Compact(all)
}

// source is the id of the repository that the request comes from.
func (r *Request) source() int {
	if r.Fork {
		return 2
	}
	return 1
}
