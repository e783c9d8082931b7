package api

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"drover/internal/app/jobs"
	"drover/internal/app/ordering"
	"drover/internal/app/workspace"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/policy/brake/rules"
	"drover/internal/policy/rollout"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
	"drover/internal/upgrade/forecast"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

// Question is a command that only reads. A command answers it at a desk of its own, or has the service answer it.
type Question interface {
	// Answer fails only for bad usage, or if ctx ends; other failures are among the view's problems.
	Answer(context.Context, ordering.Desk) (View, error)
	path() string
	params() params
}

// Scope narrows a question within what the desk covers.
type Scope struct {
	Env                   string
	OrgIDs, ExcludeOrgIDs []string
	Kinds                 []plan.Kind
	// At, if set, is the time of decisions.
	At time.Time
}

func (s *Scope) params() params {
	return params{"env": &s.Env, "orgId": &s.OrgIDs, "excludeOrgId": &s.ExcludeOrgIDs, "rollout": &s.Kinds, "at": &s.At}
}

func (s *Scope) narrow(d ordering.Desk) (*jobs.Upgrades, error) {
	u := *d.Upgrades
	u.Store, u.Config.At = d.Store, cmp.Or(s.At, u.Config.At)
	own := &u.Config.Scope
	if own.Env != "" && s.Env != "" && s.Env != own.Env || !within(s.OrgIDs, own.OrgIDs) || !within(s.Kinds, own.Kinds) {
		return nil, problem.Usagef("that is outside what the service runs")
	}
	if len(s.OrgIDs) > 0 && len(own.OrgIDs) == 0 && runsOnLogin(&u) {
		// There an id does not narrow: it names any organization that the service's login can see.
		return nil, problem.Usagef("the service runs only the organization of its login, so leave --org-id out")
	}
	own.Env, own.ExcludeOrgIDs = cmp.Or(s.Env, own.Env), slices.Concat(own.ExcludeOrgIDs, s.ExcludeOrgIDs)
	if len(s.OrgIDs) > 0 {
		own.OrgIDs = s.OrgIDs
	}
	if len(s.Kinds) > 0 {
		own.Kinds = s.Kinds
	}
	return &u, oneOf("rollout", s.Kinds, rollout.AllKinds())
}

func runsOnLogin(u *jobs.Upgrades) bool {
	d, loaded := u.Workspace.Loaded()
	return loaded && (d.Tree == nil || rules.Alone(d.Tree))
}

// within takes an empty bound for no bound.
func within[T comparable](asked, bound []T) bool {
	return len(bound) == 0 || !slices.ContainsFunc(asked, func(item T) bool { return !slices.Contains(bound, item) })
}

// Status is `upgrades status`.
type Status struct {
	Scope  Scope
	Filter report.Filter
}

func (*Status) path() string { return "/upgrades/status" }

func (q *Status) params() params {
	return q.Scope.params().and(params{"sector": &q.Filter.Sectors, "status": &q.Filter.Statuses, "all": &q.Filter.All})
}

// Answer implements Question.
func (q *Status) Answer(ctx context.Context, d ordering.Desk) (View, error) {
	u, err := q.Scope.narrow(d)
	if err := cmp.Or(err, oneOf("status", q.Filter.Statuses, report.Statuses())); err != nil {
		return View{}, err
	}
	result, err := u.Status(ctx)
	if err != nil {
		return View{}, err
	}
	// A misspelt filter must not read as "nothing is waiting".
	known := report.Sectors(result)
	for _, name := range q.Filter.Sectors {
		if !slices.Contains(known, name) {
			result.Problems = append(result.Problems, problem.New(problem.Pos{}, "--sector", "no sector %q was found%s", name, problem.Hint(name, known)))
		}
	}
	return View{
		Text:     func(w io.Writer, style term.Style) { report.WriteStatus(w, style, result, q.Filter) },
		JSON:     func(w io.Writer) error { return report.WriteStatusJSON(w, result, q.Filter) },
		Problems: result.AllProblems(),
	}, nil
}

// Explain is `upgrades explain`.
type Explain struct {
	Scope   Scope
	Cluster string
}

func (*Explain) path() string { return "/upgrades/explain" }

func (q *Explain) params() params { return q.Scope.params().and(params{"cluster": &q.Cluster}) }

// Answer implements Question.
func (q *Explain) Answer(ctx context.Context, d ordering.Desk) (View, error) {
	u, err := q.Scope.narrow(d)
	if err != nil {
		return View{}, err
	}
	doc, err := u.Explain(ctx, q.Cluster)
	text := func(w io.Writer, style term.Style) { report.WriteExplanation(w, style, doc) }
	return View{Text: text, JSON: AsJSON(doc), Problems: doc.Problems}, err
}

// Forecast is `upgrades forecast`, without a comparison.
type Forecast struct {
	Scope   Scope
	Options forecast.Options
}

func (*Forecast) path() string { return "/upgrades/forecast" }

func (q *Forecast) params() params {
	o := &q.Options
	return q.Scope.params().and(params{
		"to": &o.To, "horizon": &o.Horizon, "interval": &o.Interval, "upgradeDuration": &o.Durations.Fixed, "assumeRelease": &o.Releases,
	})
}

// Answer implements Question.
func (q *Forecast) Answer(ctx context.Context, d ordering.Desk) (View, error) {
	u, err := q.Scope.narrow(d)
	if err := cmp.Or(err, q.Options.Check()); err != nil {
		return View{}, err
	}
	u.Config.At = cmp.Or(u.Config.At, u.Workspace.Host.Now()).UTC().Truncate(time.Second)
	options := q.Options
	options.Advise = true
	f, err := u.Forecast(ctx, options)
	if err != nil {
		return View{}, err
	}
	return View{Text: f.Write, JSON: AsJSON(f), Problems: f.Problems}, nil
}

// History is `upgrades history`.
type History struct {
	Query journal.Query
	// CSV is then the text form.
	CSV bool
}

func (*History) path() string { return "/upgrades/history" }

func (q *History) params() params {
	f := &q.Query.Filter
	return params{
		"org": &f.Orgs, "sector": &f.Sectors, "cluster": &f.Clusters, "version": &f.Versions, "actor": &f.Actors, "kind": &f.Kinds,
		"since": &q.Query.Since, "until": &q.Query.Until, "limit": &q.Query.Limit, "csv": &q.CSV,
	}
}

// Answer implements Question.
func (q *History) Answer(ctx context.Context, d ordering.Desk) (View, error) {
	switch {
	case !q.Query.Until.IsZero() && !q.Query.Since.Before(q.Query.Until):
		return View{}, problem.Usagef("--since must be before --until")
	case q.Query.Limit < 0:
		return View{}, problem.Usagef("--limit cannot be negative")
	}
	if err := oneOf("kind", q.Query.Filter.Kinds, journal.Kinds()); err != nil {
		return View{}, err
	}
	if d.Store == nil {
		return OpenHistory(ctx, d.Upgrades.Workspace, q.Query.Search, journal.UpgradesLayout(), q.CSV)
	}
	return historyView(ctx, &journal.History{Layout: journal.UpgradesLayout(), Each: q.Query.Search(d.Store).Each}, q.CSV), nil
}

// OpenHistory opens the state for a search of the journal. The view closes it, so it must be printed, and only once.
// It fails only for bad usage.
func OpenHistory(ctx context.Context, w *workspace.Workspace, search func(state.Store) journal.Search, layout journal.Layout, csv bool) (View, error) {
	store, err := w.ViewStore(ctx)
	if problem.IsUsage(err) {
		return View{}, err
	}
	each := func(ctx context.Context, yield func(*journal.Entry) bool) problem.List {
		if err != nil {
			return problem.Of(err)
		}
		defer store.Close()
		return search(store).Each(ctx, yield)
	}
	return historyView(ctx, &journal.History{Layout: layout, Each: each}, csv), nil
}

func historyView(ctx context.Context, h *journal.History, csv bool) View {
	v := View{
		Text:     func(w io.Writer, style term.Style) { h.WriteText(ctx, w, style) },
		JSON:     func(w io.Writer) error { return h.WriteJSON(ctx, w) },
		Streamed: h.Problems,
	}
	if csv {
		v.Text = func(w io.Writer, _ term.Style) { h.WriteCSV(ctx, w) }
	}
	return v
}

// Orders is `upgrades orders`.
type Orders struct {
	// All adds those that have expired.
	All bool
}

func (*Orders) path() string { return "/orders" }

func (q *Orders) params() params { return params{"all": &q.All} }

// Answer implements Question.
func (q *Orders) Answer(ctx context.Context, d ordering.Desk) (View, error) {
	list, err := d.List(ctx, q.All)
	return View{Text: list.Write, JSON: AsJSON(list), Problems: list.Problems}, err
}

// OutcomeView is the view of an order that was given or lifted.
func OutcomeView(out *ordering.Outcome) View {
	return View{Text: out.Write, JSON: AsJSON(out), Problems: out.Problems}
}
