package web

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"drover/internal/app/ordering"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
)

const (
	// maxForm is as much as the API takes for an order.
	maxForm = 64 << 10
	// mostChanges bounds the clusters that a preview lists.
	mostChanges = 50
)

func (s *site) routeOrders(mux *http.ServeMux) {
	mux.Handle("GET /waiting", s.page("waiting", "Waiting", s.waiting))
	mux.Handle("GET /api/v1/waiting", s.api(s.waiting))
	mux.Handle("GET /orders", s.page("orders", "Orders", s.orders))
	mux.Handle("GET "+formPath, asForm(s.page("order", "Order", s.blankOrder)))
	mux.Handle("POST "+formPath, asForm(s.page("order", "Order", s.sentOrder)))
}

// asForm keeps a page out of frames, where another site could steer a click. The pages that only read may be framed.
func asForm(page http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add("Content-Security-Policy", "frame-ancestors 'none'")
		w.Header().Set("X-Frame-Options", "DENY")
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		// A reload would wipe what is being typed.
		query := r.URL.Query()
		query.Del("refresh")
		r.URL.RawQuery = query.Encode()
		page.ServeHTTP(w, r)
	}
}

type ordersPage struct {
	// Orders are those in force, newest first.
	Orders   []orderRow
	New      []proposal
	Problems problem.List
}

type orderRow struct {
	ordering.Listed
	Lift []button
}

func (s *site) listOrders(q *request) (ordering.List, error) {
	if s.Counter == nil {
		return ordering.List{}, refusal{http.StatusNotFound, q.Lacks(brake.OrderHalt)}
	}
	desk, open := s.Counter.Desk()
	if !open {
		return ordering.List{}, ordering.ErrNotOpen
	}
	return desk.List(q.Context(), false)
}

func (s *site) orders(q *request) (any, error) {
	list, err := s.listOrders(q)
	if err != nil {
		return nil, err
	}
	page := &ordersPage{Problems: list.Problems}
	for _, o := range slices.Backward(list.Orders) {
		row := orderRow{Listed: o}
		if q.Person().May(o.Order) == nil {
			row.Lift = q.liftButton(o.Kind, o.ID)
		}
		page.Orders = append(page.Orders, row)
	}
	for _, kind := range []brake.OrderKind{brake.OrderHalt, brake.OrderFreeze, brake.OrderSkip, brake.OrderResume, brake.OrderApprove} {
		page.New = append(page.New, proposal{Kind: kind, Match: brake.Selector{Orgs: names(q.Param("org"))}})
	}
	return page, nil
}

// orderPage is one of three steps: the form, its preview, and the result.
type orderPage struct {
	Form orderForm
	// Needs is the kind of order whose role the form needs, and Lifted the order that it takes back.
	Needs  brake.OrderKind
	Lifted *brake.Order
	// Versions are suggestions.
	Versions []string
	Mistake  string

	// Outcome is that of the preview or, if Done, of the order.
	Outcome *ordering.Outcome
	Done    bool
	// Changes are the first of the outcome's.
	Changes []ordering.Change
	// Notes are about the order, and Problems about the fleet.
	Notes, Problems problem.List
}

func (s *site) newOrderPage(q *request, form orderForm, known bool) (*orderPage, error) {
	if !known {
		return nil, refusal{http.StatusBadRequest, fmt.Sprintf("The pages have no order %q. Choose one under Orders.", form.Kind)}
	}
	q.Title = form.Verb
	page := &orderPage{Form: form, Needs: form.Kind}
	for _, versions := range q.versions {
		for _, v := range versions {
			page.Versions = append(page.Versions, v.String())
		}
	}
	if !form.Lifts() {
		return page, nil
	}
	list, err := s.listOrders(q)
	if i := slices.IndexFunc(list.Orders, func(o ordering.Listed) bool { return o.ID == form.ID }); i >= 0 {
		page.Lifted, page.Needs = &list.Orders[i].Order, list.Orders[i].Kind
	}
	return page, err
}

func (s *site) blankOrder(q *request) (any, error) {
	form, known := readForm(q.query)
	// A link must not put words in the mouth of whoever follows it.
	form.Reason, form.Key = "", ""
	form.narrowFor(q.Person())
	page, err := s.newOrderPage(q, form, known)
	if err == nil && form.Lifts() && page.Lifted == nil {
		return nil, refusal{http.StatusNotFound, fmt.Sprintf("No order %q is in force.", form.ID)}
	}
	return page, err
}

// sentOrder previews a form, carries it out, or shows it again to be changed.
func (s *site) sentOrder(q *request) (any, error) {
	if err := q.ParseForm(); err != nil {
		status := http.StatusBadRequest
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			status = http.StatusRequestEntityTooLarge
		}
		return nil, refusal{status, "The form cannot be read: " + err.Error() + "."}
	}
	form, known := readForm(q.PostForm)
	page, err := s.newOrderPage(q, form, known)
	if err != nil {
		return nil, err
	}
	if s.Counter == nil {
		return nil, refusal{http.StatusForbidden, q.Lacks(form.Kind)}
	}
	switch q.PostForm.Get("step") {
	case "change":
	case "confirm":
		err = s.confirm(q, page)
	default:
		err = s.preview(q, page)
	}
	if err != nil {
		page.Mistake, q.status = err.Error(), statusOf(err)
	}
	return page, nil
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.status
	}
	return ordering.StatusOf(err)
}

// refused is the error of an outcome that cannot be, or was not, carried out.
func refused(err error) error {
	if errors.Is(err, orders.ErrNoSuchOrder) {
		return refusal{http.StatusNotFound, err.Error()}
	}
	return refusal{http.StatusUnprocessableEntity, err.Error()}
}

func (s *site) preview(q *request, page *orderPage) error {
	form := &page.Form
	end, err := form.end(q.Now)
	if err != nil {
		return problem.Usagef("%w", err)
	}
	if !end.IsZero() {
		// The order ends when its preview says, and a second confirmation is the same request.
		form.Until = end.Format(time.RFC3339)
	}
	form.Key = ""
	out, err := s.send(q, *form, true)
	if err != nil {
		return err
	}
	// No outage may keep a brake from being set, so one that cannot be previewed is offered all the same.
	blindBrake := out.Order == nil && (form.Kind == brake.OrderHalt || form.Kind == brake.OrderFreeze)
	if out.Err != nil && !blindBrake {
		return refused(out.Err)
	}
	form.Key = rand.Text()
	page.show(out)
	return nil
}

func (s *site) confirm(q *request, page *orderPage) error {
	form := page.Form
	if form.Key == "" {
		return problem.Usagef("an order is confirmed from its preview")
	}
	// A browser shows the answer to the second click of two, which would otherwise not tell what the first has withdrawn.
	shared, err, _ := s.confirming.Do(fmt.Sprintf("%q %#v", q.Person().Name, form), func() (any, error) { return s.send(q, form, false) })
	out, _ := shared.(*ordering.Outcome)
	switch {
	case err != nil:
		return err
	case out.Order == nil:
		return refused(cmp.Or(out.Err, errors.New("nothing was stored")))
	case !form.Lifts() && s.gone(q, out.Order.ID):
		return refusal{http.StatusConflict, "this form gave order " + out.Order.ID + " before, which is no longer in force; preview it to give it again"}
	}
	page.Done = true
	page.show(out)
	return nil
}

// gone reports whether an order is known not to be in force.
func (s *site) gone(q *request, id string) bool {
	list, err := s.listOrders(q)
	return err == nil && !list.Problems.Failed() && !slices.ContainsFunc(list.Orders, func(o ordering.Listed) bool { return o.ID == id })
}

func (s *site) send(q *request, form orderForm, dryRun bool) (*ordering.Outcome, error) {
	end, err := form.end(q.Now)
	if err = cmp.Or(form.check(), err); err != nil {
		return nil, problem.Usagef("%w", err)
	}
	if form.Lifts() {
		return s.Counter.Lift(q.Context(), q.Person(), ordering.LiftRequest{ID: form.ID, Reason: form.Reason, DryRun: dryRun, Key: form.Key})
	}
	return s.Counter.Give(q.Context(), q.Person(), ordering.Request{
		Kind: form.Kind, Match: form.Scope(), Version: form.Version, Addon: form.Addon, Until: end, MinorOnly: form.MinorOnly,
		Reason: form.Reason, DryRun: dryRun, Key: form.Key,
	})
}

func (page *orderPage) show(out *ordering.Outcome) {
	page.Outcome, page.Changes = out, out.Changes[:min(len(out.Changes), mostChanges)]
	for _, p := range out.Problems {
		// Those of the fleet name a file or a subject before their message.
		if p.Error() == p.Message {
			page.Notes = append(page.Notes, p)
		} else {
			page.Problems = append(page.Problems, p)
		}
	}
}
