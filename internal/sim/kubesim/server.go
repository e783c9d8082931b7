package kubesim

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

const (
	// Token is the bearer token of every kubeconfig that a simulation writes.
	Token = "sim-kube-token"
	// User is the client id, in the log, of whoever has the token.
	User = "drover"
)

// Access is what stands between a client and a server. The zero value is a sound server.
type Access struct {
	// Unreachable drops each connection, and Hanging never answers.
	Unreachable bool `yaml:"unreachable"`
	Hanging     bool `yaml:"hanging"`
	// Latency delays each answer, in real time.
	Latency time.Duration `yaml:"latency"`
	// Unauthorized no longer takes the token.
	Unauthorized bool `yaml:"unauthorized"`
	// Forbidden holds resources such as "nodes", or verbs and resources such as "patch clusters", or "*".
	Forbidden []string `yaml:"forbidden"`
	// Unserved holds resources that the server does not have.
	Unserved []string `yaml:"unserved"`
}

// Clone returns a copy that shares nothing.
func (a Access) Clone() Access {
	a.Forbidden, a.Unserved = slices.Clone(a.Forbidden), slices.Clone(a.Unserved)
	return a
}

// Resource is one kind of object in one API version.
type Resource struct {
	Type
	Plural     string
	Namespaced bool
	// Objects returns all of them, as Sort orders them.
	Objects func() []Object
	// Patch, if set, judges and applies a write. It returns a refusal, or nil.
	Patch func(*Write) *Reply
}

func (r *Resource) group() string {
	if group, _, named := strings.Cut(r.APIVersion, "/"); named {
		return group
	}
	return ""
}

func (r *Resource) fullName() string { return strings.TrimSuffix(r.Plural+"."+r.group(), ".") }

// Server is one cluster's API. It has no lock of its own.
type Server struct {
	Access    *Access
	Resources []Resource
}

// Request is a request whose body has been read.
type Request struct {
	Method string
	// Path lacks the prefix that chose the server.
	Path   string
	Query  url.Values
	Header http.Header
	Body   []byte
	// PageCap silently lowers the size of a page.
	PageCap int
}

// target is what a path names.
type target struct {
	*Resource
	namespace, name string
}

// Serve answers a request.
func (s *Server) Serve(r Request) *Reply {
	token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch {
	case !isBearer:
		return Refuse(http.StatusUnauthorized, "the request has no bearer token")
	case token != Token || s.Access.Unauthorized:
		return Decline(http.StatusUnauthorized, "Unauthorized")
	}
	apiVersion, rest := splitPath(r.Path)
	if len(rest) == 0 && r.Method == http.MethodGet {
		return s.discover(r.Path, apiVersion)
	}
	t := s.resolve(apiVersion, rest)
	if t.Resource == nil {
		return notServed()
	}
	verb := strings.ToLower(r.Method)
	if verb == "get" && t.name == "" {
		verb = "list"
	}
	if refusal := cmp.Or(t.checkRequest(verb, r.Query), s.authorize(verb, t)); refusal != nil {
		return refusal
	}
	if verb == "list" {
		return t.list(r)
	}
	objects := t.Objects()
	i, found := search(objects, t.namespace+"/"+t.name)
	switch {
	case !found:
		return Decline(http.StatusNotFound, "%s %q not found", t.fullName(), t.name)
	case verb == "patch":
		return t.patch(r, objects[i])
	}
	return ok(objects[i].JSON(t.Type))
}

func splitPath(path string) (apiVersion string, rest []string) {
	switch parts := strings.Split(strings.Trim(path, "/"), "/"); {
	case parts[0] == "api" && len(parts) >= 2:
		return parts[1], parts[2:]
	case parts[0] == "apis" && len(parts) >= 3:
		return parts[1] + "/" + parts[2], parts[3:]
	}
	return "", nil
}

func (s *Server) serves(r *Resource) bool { return !slices.Contains(s.Access.Unserved, r.Plural) }

func (s *Server) resolve(apiVersion string, rest []string) (t target) {
	if len(rest) > 2 && rest[0] == "namespaces" {
		t.namespace, rest = rest[1], rest[2:]
	}
	if len(rest) == 0 || len(rest) > 2 {
		return t
	}
	if len(rest) == 2 {
		t.name = rest[1]
	}
	for i := range s.Resources {
		r := &s.Resources[i]
		if r.APIVersion == apiVersion && r.Plural == rest[0] && s.serves(r) && (r.Namespaced || t.namespace == "") {
			t.Resource = r
		}
	}
	return t
}

var parameters = map[string][]string{
	"get":   {"timeout", "resourceVersion"},
	"list":  {"timeout", "resourceVersion", "labelSelector", "limit", "continue"},
	"patch": {"timeout", "dryRun", "fieldManager", "fieldValidation"},
}

func (t target) checkRequest(verb string, query url.Values) *Reply {
	known := parameters[verb]
	if known == nil || verb == "patch" && (t.Patch == nil || t.name == "") {
		return Refuse(http.StatusMethodNotAllowed, "nobody may %s %s", verb, t.fullName())
	}
	for name, values := range query {
		if !slices.Contains(known, name) || len(values) > 1 {
			return Refuse(http.StatusBadRequest, "query parameter %q is unknown or repeated", name)
		}
	}
	return nil
}

func (s *Server) authorize(verb string, t target) *Reply {
	if !slices.ContainsFunc(s.Access.Forbidden, func(f string) bool { return f == "*" || f == t.Plural || f == verb+" "+t.Plural }) {
		return nil
	}
	subject, scope := t.fullName(), "at the cluster scope"
	if t.name != "" {
		subject += " " + strconv.Quote(t.name)
	}
	if t.namespace != "" {
		scope = "in the namespace " + strconv.Quote(t.namespace)
	}
	return Decline(http.StatusForbidden, "%s is forbidden: User %q cannot %s resource %q in API group %q %s", subject, User, verb, t.Plural, t.group(), scope)
}

func search(objects []Object, key string) (int, bool) {
	return slices.BinarySearchFunc(objects, key, func(o Object, key string) int { return cmp.Compare(o.Meta().key(), key) })
}

func (t target) list(r Request) *Reply {
	selector, badSelector := labels.Parse(r.Query.Get("labelSelector"))
	limit, badLimit := strconv.Atoi(cmp.Or(r.Query.Get("limit"), "0"))
	from, badToken := base64.RawURLEncoding.DecodeString(r.Query.Get("continue"))
	if err := cmp.Or(badSelector, badLimit, badToken); err != nil {
		return Refuse(http.StatusBadRequest, "the query is invalid: %v", err)
	}
	// A client that sets no limit is owed the whole list.
	if limit > 0 && r.PageCap > 0 {
		limit = min(limit, r.PageCap)
	}
	objects := t.Objects()
	first, _ := search(objects, string(from))
	var items [][]byte
	var next string
	for _, o := range objects[first:] {
		meta := o.Meta()
		if t.namespace != "" && meta.Namespace != t.namespace || !selector.Matches(labels.Set(meta.Labels)) {
			continue
		}
		if limit > 0 && len(items) == limit {
			next = base64.RawURLEncoding.EncodeToString([]byte(meta.key()))
			break
		}
		items = append(items, o.JSON(t.Type))
	}
	head := fmt.Appendf(nil, `{"apiVersion":%q,"kind":"%sList","metadata":{"resourceVersion":"1","continue":%q},"items":[`, t.APIVersion, t.Kind, next)
	return ok(slices.Concat(head, bytes.Join(items, []byte(",")), []byte("]}")))
}
