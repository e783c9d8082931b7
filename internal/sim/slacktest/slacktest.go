// Package slacktest is a strict fake of the part of Slack's Web API that announcements use.
// An unknown method or field fails the test.
package slacktest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The one bot's token, and the one channel that it can post to.
const (
	Token     = "xoxb-s3cr3t"
	Channel   = "upgrades"
	channelID = "C02"
)

// Post is a message that arrived.
type Post struct {
	Channel   string `json:"channel"`
	Text      string `json:"text"`
	Username  string `json:"username"`
	IconEmoji string `json:"icon_emoji"`
	Markup    bool   `json:"mrkdwn"`
	Previews  bool   `json:"unfurl_links"`
}

// Server is the fake. It is safe for concurrent use.
type Server struct {
	// URL is the address of the API.
	URL string
	// OnPost, if set, is called before a post is answered. Set it only while no request is in flight.
	OnPost func()

	t        testing.TB
	groups   map[string]string
	mu       sync.Mutex
	outside  bool
	failures map[string][]int
	calls    []string
	posts    []Post
}

type object = map[string]any

// New starts a server with these ids of user groups, by handle. It stops with the test.
func New(t testing.TB, groups map[string]string) *Server {
	s := &Server{t: t, groups: groups, failures: map[string][]int{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/api"
	return s
}

// Kick takes the bot out of the channel.
func (s *Server) Kick() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outside = true
}

// Fail answers the next calls of a method with these statuses, and does not carry them out.
func (s *Server) Fail(method string, statuses ...int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures[method] = append(s.failures[method], statuses...)
}

// Take returns the methods called and the posts made since the last Take.
func (s *Server) Take() (calls []string, posts []Post) {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls, posts, s.calls, s.posts = s.calls, s.posts, nil, nil
	return calls, posts
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	method := strings.TrimPrefix(r.URL.Path, "/api/")
	if method == "chat.postMessage" && s.OnPost != nil {
		s.OnPost()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, method)
	if statuses := s.failures[method]; len(statuses) > 0 {
		s.failures[method] = statuses[1:]
		w.WriteHeader(statuses[0])
		return
	}
	reply := refusal("invalid_auth")
	if r.Header.Get("Authorization") == "Bearer "+Token {
		reply = s.answer(method, r)
	}
	reply["ok"] = reply["error"] == nil
	_ = json.NewEncoder(w).Encode(reply)
}

func refusal(code string) object { return object{"error": code} }

func (s *Server) answer(method string, r *http.Request) object {
	switch method {
	case "chat.postMessage":
		return s.post(r)
	case "usergroups.list":
		s.allow(r)
		groups := []object{}
		for handle, id := range s.groups {
			groups = append(groups, object{"id": id, "handle": handle})
		}
		return object{"usergroups": groups}
	case "conversations.list":
		s.allow(r, "cursor", "limit", "exclude_archived")
		if r.FormValue("cursor") == "" {
			return object{"channels": []object{{"id": "C01", "name": "general"}}, "response_metadata": object{"next_cursor": "more"}}
		}
		return object{"channels": []object{{"id": channelID, "name": Channel}}}
	case "conversations.join":
		s.allow(r, "channel")
		if r.FormValue("channel") != channelID {
			return refusal("channel_not_found")
		}
		s.outside = false
		return object{}
	}
	s.t.Errorf("Slack: unknown method %s", method)
	return refusal("unknown_method")
}

func (s *Server) allow(r *http.Request, fields ...string) {
	if err := r.ParseForm(); err != nil {
		s.t.Errorf("Slack: %s: %v", r.URL.Path, err)
	}
	for field := range r.Form {
		if !slices.Contains(fields, field) {
			s.t.Errorf("Slack: %s: unexpected field %s", r.URL.Path, field)
		}
	}
}

func (s *Server) post(r *http.Request) object {
	var post Post
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&post); {
	case err != nil || post.Text == "" || r.Method != http.MethodPost || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json"):
		s.t.Errorf("Slack: bad post %+v: %v", post, err)
		return refusal("invalid_arguments")
	case strings.TrimPrefix(post.Channel, "#") != Channel:
		return refusal("channel_not_found")
	case s.outside:
		return refusal("not_in_channel")
	}
	s.posts = append(s.posts, post)
	return object{}
}
