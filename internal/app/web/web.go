// Package web is the dashboard: server-rendered pages without scripts, the forms for orders, and the same data as JSON.
package web

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"drover/internal/app/identity"
	"drover/internal/app/ordering"
	"drover/internal/delivery/status"
	"drover/internal/delivery/trigger"
	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
	"drover/internal/policy/desired"
	"drover/internal/runtime/daemon"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
)

//go:embed assets
var assets embed.FS

// Config says where the dashboard's data is. Its functions are called from many goroutines.
type Config struct {
	// Upgrades and Triggers return the latest results. Each is nil where its job does not run.
	Upgrades func() *upgrade.Result
	Triggers func() *trigger.Result
	// LastKnown, if set, returns the latest pass that could read an organization, or nil.
	LastKnown func(*desired.Org) *upgrade.OrgResult
	// Failures, if set, returns the jobs whose passes fail.
	Failures func() []daemon.Failure
	// Deliveries is nil where no job reads saas files, and returns nil until one has.
	Deliveries func() *status.Result
	// Store returns nil until the state is open.
	Store    func() state.Store
	Interval time.Duration
	Now      func() time.Time
	// Notes are shown on every page.
	Notes []string

	// Counter takes the orders of the pages. Gate tells how people sign in. Either may be nil.
	Counter *ordering.Counter
	Gate    *identity.Gate
}

type site struct {
	Config
	cache      cache
	templates  *template.Template
	confirming singleflight.Group
}

// screen is a page's data, which is also its JSON. An error of type refusal has a status of its own.
type screen func(*request) (any, error)

type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

// Dashboard serves the pages and the API, and keeps the forecast that they show.
type Dashboard struct {
	http.Handler
	cache *cache
}

// New returns the dashboard. Its work in the background ends with ctx.
func New(ctx context.Context, cfg Config) *Dashboard {
	s := &site{Config: cfg}
	s.cache.ctx, s.cache.Config = ctx, cfg
	s.templates = template.Must(template.New("").Funcs(template.FuncMap{
		"when": timetext.When, "count": term.Count, "words": func(code any) string { return strings.ReplaceAll(text(code), "-", " ") },
		"date": func(t time.Time) string { return t.UTC().Format(time.DateOnly) }, "mark": mark, "clusterPath": clusterPath,
	}).ParseFS(assets, "assets/*.html"))
	mux := http.NewServeMux()
	for _, route := range []struct {
		page, api, name, title string
		screen                 screen
	}{
		{"/{$}", "/fleet", "fleet", "Fleet", s.fleet},
		{"/forecast", "/forecast", "forecast", "Forecast", s.forecast},
		{"/history", "/history", "history", "History", s.history},
		{"/deploys", "/deploys", "deploys", "Deploys", s.deploys},
		{"/clusters/{org}/{cluster...}", "/clusters/{org}/{cluster...}", "cluster", "Cluster", s.cluster},
	} {
		mux.Handle("GET "+route.page, s.page(route.name, route.title, route.screen))
		mux.Handle("GET /api/v1"+route.api, s.api(route.screen))
	}
	s.routeOrders(mux)
	missing := func(*request) (any, error) { return nil, refusal{http.StatusNotFound, "There is no such page."} }
	mux.Handle("GET /api/v1/clusters", s.api(s.clusters))
	mux.Handle("GET /api/v1/{$}", s.api(func(*request) (any, error) {
		return map[string][]string{"routes": {"fleet", "clusters", "clusters/{org}/{cluster}", "forecast", "history", "deploys", "waiting"}}, nil
	}))
	mux.Handle("GET /api/", s.api(missing))
	mux.Handle("GET /", s.page("", "Not found", missing))
	for _, name := range []string{"style.css", "act.css", "icon.svg"} {
		mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, "assets/"+name) })
	}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		// With no-referrer, a form would hide its origin, which the gate needs over plain HTTP.
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
	return &Dashboard{Handler: handler, cache: &s.cache}
}

// request is one request, and what its template is given.
type request struct {
	*http.Request
	*snapshot
	query url.Values
	// api is set where the caller would rather wait than get an older forecast.
	api  bool
	site *site
	// status is set by a screen that shows a refusal itself.
	status int

	Name, Title string
	Notes       []string
	Now         time.Time
	Data        any
	Failure     string
	Caveats     caveats
}

func (s *site) run(r *http.Request, api bool, screen screen) (*request, int) {
	q := &request{Request: r, snapshot: s.cache.snapshot(), query: r.URL.Query(), api: api, Notes: s.Notes, Now: s.Now()}
	q.Caveats.Old = q.old
	if s.Failures != nil {
		q.Caveats.Failing = s.Failures()
	}
	q.site = s
	data, err := screen(q)
	if err == nil {
		q.Data = data
		return q, cmp.Or(q.status, http.StatusOK)
	}
	q.Failure = err.Error()
	if refused, ok := errors.AsType[refusal](err); ok {
		return q, refused.status
	}
	return q, http.StatusServiceUnavailable
}

func (s *site) page(name, title string, screen screen) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		q, status := s.run(r, false, screen)
		q.Name = name
		if q.Title == "" {
			q.Title = title
		}
		var page bytes.Buffer
		if err := s.templates.ExecuteTemplate(&page, "layout", q); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = page.WriteTo(w)
	}
}

func (s *site) api(screen screen) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		q, status := s.run(r, true, screen)
		if q.Failure != "" {
			q.Data = map[string]string{"error": q.Failure}
		}
		document, err := q.Caveats.addTo(q.Data)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(term.SafeJSON(w)).Encode(document)
	}
}

// Param returns a parameter of the URL.
func (q *request) Param(name string) string { return strings.TrimSpace(q.query.Get(name)) }

// Theme is light, dark, or empty for the browser's choice.
func (q *request) Theme() string {
	if theme := q.Param("theme"); theme == "light" || theme == "dark" {
		return theme
	}
	return ""
}

// Refresh is the seconds after which a page on a wall reloads itself, or 0.
func (q *request) Refresh() int {
	const quickest = 5
	if seconds, _ := strconv.Atoi(q.Param("refresh")); seconds > 0 {
		return max(seconds, quickest)
	}
	return 0
}

// Link returns a path with the settings that last from page to page, and these names and values.
func (q *request) Link(path string, pairs ...any) string {
	kept := url.Values{}
	for _, name := range []string{"theme", "refresh", "org"} {
		kept.Set(name, q.Param(name))
	}
	return link(path, kept, pairs)
}

// With returns this page with some parameters changed, from its first rows on.
func (q *request) With(pairs ...any) string {
	values := q.URL.Query()
	values.Del("page")
	return link(q.URL.EscapedPath(), values, pairs)
}

func link(path string, values url.Values, pairs []any) string {
	for i := 0; i+1 < len(pairs); i += 2 {
		values.Set(text(pairs[i]), text(pairs[i+1]))
	}
	for name := range values {
		if values.Get(name) == "" {
			values.Del(name)
		}
	}
	if len(values) == 0 {
		return path
	}
	return path + "?" + values.Encode()
}
