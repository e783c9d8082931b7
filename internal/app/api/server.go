package api

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"drover/internal/app/identity"
	"drover/internal/app/ordering"
	"drover/internal/lib/limit"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake/orders"
)

const (
	// Prefix is what all routes begin with.
	Prefix = "/api/v1"
	// MaxBody bounds an order. It has room for a thousand clusters' names.
	MaxBody = 64 << 10
	// keyHeader makes a retry harmless.
	keyHeader = "Idempotency-Key"
	// readsAtOnce bounds the questions that read the whole fleet.
	readsAtOnce  = 2
	answerWithin = 10 * time.Minute
)

//go:embed openapi.yml
var description []byte

// Route is one operation. Its path is below Prefix.
type Route struct {
	Method, Path string
	Handler      http.HandlerFunc
}

type server struct {
	counter *ordering.Counter
	reads   chan struct{}
	rate    *limit.Rate
}

// Routes returns the operations. They must be served behind an identity.Gate.
func Routes(counter *ordering.Counter) []Route {
	s := &server{counter: counter, reads: make(chan struct{}, readsAtOnce), rate: limit.NewRate(1, 60)}
	routes := []Route{
		{http.MethodPost, "/orders", s.give},
		{http.MethodDelete, "/orders/{id}", s.lift},
		{http.MethodGet, "/me", me},
		{http.MethodGet, "/openapi.yml", describe},
	}
	for _, fresh := range []func() Question{
		func() Question { return &Orders{} }, func() Question { return &Status{} }, func() Question { return &Explain{} },
		func() Question { return &Forecast{} }, func() Question { return &History{} },
	} {
		routes = append(routes, Route{http.MethodGet, fresh().path(), func(w http.ResponseWriter, r *http.Request) { s.answer(w, r, fresh()) }})
	}
	return routes
}

// Handler serves the routes, and leaves all other requests to the pages.
func Handler(counter *ordering.Counter, pages http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", pages)
	for _, route := range Routes(counter) {
		mux.HandleFunc(route.Method+" "+Prefix+route.Path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Cache-Control", "no-store")
			route.Handler(w, r)
		})
	}
	return mux
}

func describe(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = w.Write(description)
}

func me(w http.ResponseWriter, r *http.Request) {
	person := identity.From(r.Context())
	person.Grants = append([]identity.Grant{}, person.Grants...)
	_ = AsJSON(person)(w)
}

func (s *server) answer(w http.ResponseWriter, r *http.Request, q Question) {
	var form Form
	if err := q.params().and(form.params()).decode(r.URL.RawQuery); err != nil {
		refuse(w, err)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), answerWithin)
	defer cancel()
	view, err := s.ask(ctx, q)
	if err != nil {
		refuse(w, err)
		return
	}
	if view.Streamed == nil {
		reply(w, r, http.StatusOK, form, view)
		return
	}
	// Its reading is still to come. The deadline keeps a client that stops listening from holding the turn.
	deadline, _ := ctx.Deadline()
	_ = http.NewResponseController(w).SetWriteDeadline(deadline.Add(time.Second))
	if err := s.inTurn(ctx, func() { reply(w, r, http.StatusOK, form, view) }); err != nil {
		refuse(w, err)
	}
}

// inTurn does a read once few enough others are under way.
func (s *server) inTurn(ctx context.Context, read func()) error {
	select {
	case s.reads <- struct{}{}:
		defer func() { <-s.reads }()
		read()
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *server) ask(ctx context.Context, q Question) (View, error) {
	desk, open := s.counter.Desk()
	if !open {
		return View{}, ordering.ErrNotOpen
	}
	if _, cheap := q.(*Orders); cheap {
		return q.Answer(ctx, desk)
	}
	if err := s.rate.Allow(identity.From(ctx).Name); err != nil {
		return View{}, err
	}
	var view View
	var err error
	if late := s.inTurn(ctx, func() { view, err = q.Answer(ctx, desk) }); late != nil {
		return View{}, late
	}
	return view, err
}

func (s *server) give(w http.ResponseWriter, r *http.Request) {
	var form Form
	var request ordering.Request
	err := form.params().decode(r.URL.RawQuery)
	if err == nil {
		err = decodeBody(w, r, &request)
	}
	var out *ordering.Outcome
	if err == nil {
		request.Key = r.Header.Get(keyHeader)
		out, err = s.counter.Give(r.Context(), identity.From(r.Context()), request)
	}
	replyOutcome(w, r, form, out, err)
}

func decodeBody(w http.ResponseWriter, r *http.Request, into any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, MaxBody))
	// A misspelt selector would widen the order to the whole fleet.
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil && !errors.Is(decoder.Decode(&struct{}{}), io.EOF) {
		err = errors.New("more follows its JSON")
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err == nil || tooLarge {
		return err
	}
	return problem.Usagef("the body is not an order: %s", strings.TrimPrefix(err.Error(), "json: "))
}

func liftParams(request *ordering.LiftRequest) params {
	return params{"reason": &request.Reason, "dryRun": &request.DryRun}
}

func (s *server) lift(w http.ResponseWriter, r *http.Request) {
	var form Form
	request := ordering.LiftRequest{ID: r.PathValue("id"), Key: r.Header.Get(keyHeader)}
	var out *ordering.Outcome
	err := liftParams(&request).and(form.params()).decode(r.URL.RawQuery)
	if err == nil {
		out, err = s.counter.Lift(r.Context(), identity.From(r.Context()), request)
	}
	replyOutcome(w, r, form, out, err)
}

func replyOutcome(w http.ResponseWriter, r *http.Request, form Form, out *ordering.Outcome, err error) {
	switch {
	case err != nil:
		refuse(w, err)
	case errors.Is(out.Err, orders.ErrNoSuchOrder):
		reply(w, r, http.StatusNotFound, form, OutcomeView(out))
	case out.Order == nil:
		reply(w, r, http.StatusUnprocessableEntity, form, OutcomeView(out))
	default:
		reply(w, r, http.StatusOK, form, OutcomeView(out))
	}
}

func reply(w http.ResponseWriter, r *http.Request, status int, form Form, view View) {
	if r.Header.Get("Accept") != printedType {
		w.WriteHeader(status)
		_ = view.JSON(w)
		return
	}
	if view.Streamed != nil {
		w.Header().Set("Content-Type", printedType)
		w.WriteHeader(status)
		_ = view.stream(w, form)
		return
	}
	printed, err := view.print(form)
	if err != nil {
		refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", printedType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(printed)
}

// failure is the body of a refusal.
type failure struct {
	Error string `json:"error"`
}

func refuse(w http.ResponseWriter, err error) {
	if errors.Is(err, limit.ErrTooMany) {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(ordering.StatusOf(err))
	_ = AsJSON(failure{err.Error()})(w)
}
