package promotion

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"drover/internal/data/datarepo"
	"drover/internal/delivery/promotion/plan"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/slo"
	"drover/internal/delivery/source"
	"drover/internal/lib/memo"
	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
)

const (
	// Integration is qontract-reconcile's name for this job.
	Integration = "saas-auto-promotions-manager"
	label       = "SAPM"
	autoMerge   = "bot/approved: progressive-delivery"
	sideBySide  = 32
)

// Pass is one look at all subscribers.
type Pass struct {
	Set     *saas.Set
	Source  *source.Source
	Records Records
	SLOs    *slo.Gate
	Book    brake.Book
	// Repo is asked only when there is something to edit or to close.
	Repo func() (datarepo.Repo, error)
	// Environment and App narrow the subscribers.
	Environment, App string
	Now              time.Time
	// Problems are those of the data as a whole.
	Problems problem.List
}

// Run evaluates every subscriber and, with apply, edits those that are due.
func (p *Pass) Run(ctx context.Context, apply bool) *Result {
	r := NewResult(apply, slices.Concat(p.Problems, p.Set.AllProblems().Errors()))
	r.Subscribers = append(r.Subscribers, p.evaluate(ctx)...)
	holdTogether(r.Subscribers)
	r.Subscribers = slices.DeleteFunc(r.Subscribers, func(s *Subscriber) bool { return !p.covers(s.target) })
	if apply {
		parallel.Each(sideBySide, r.Subscribers, func(_ int, s *Subscriber) { p.remember(ctx, s) })
	}
	due := map[string][]*Subscriber{}
	for _, s := range r.Subscribers {
		for _, w := range s.Waits {
			if w.Reason == plan.Unknown || w.Reason == plan.Unsupported {
				r.Problems = append(r.Problems, problem.New(s.Pos, "target "+s.target.String(), "%s", w.Message))
			}
		}
		if s.Status == Planned {
			title := p.title(s.Channels)
			due[title], r.Actions = append(due[title], s), append(r.Actions, s)
		}
	}
	for _, title := range slices.Sorted(maps.Keys(due)) {
		p.propose(ctx, r, title, due[title])
	}
	// A request merges by itself, so that of a held target or an unusable file is closed too. It comes back once that is mended.
	if apply && p.mayHaveRequests() {
		p.closeOutdated(ctx, r)
	}
	r.Problems = r.Problems.Sorted()
	return r
}

func (p *Pass) covers(t *saas.Target) bool {
	return (p.Environment == "" || p.Environment == t.Environment()) && (p.App == "" || p.App == t.File.App.Name)
}

// mayHaveRequests spares the forge a question where nothing in scope subscribes.
func (p *Pass) mayHaveRequests() bool {
	subscribes := func(t *saas.Target) bool { return p.covers(t) && t.Promotion != nil && len(t.Promotion.Subscribe) > 0 }
	return p.Set.AllProblems().Failed() || slices.ContainsFunc(p.Set.Files, func(f *saas.File) bool { return slices.ContainsFunc(f.Targets, subscribes) })
}

// evaluate takes whole files, since a target in scope may share its ref with one that is not.
func (p *Pass) evaluate(ctx context.Context) (all []*Subscriber) {
	var channels memo.Map[string, plan.Channel]
	channel := func(name string) plan.Channel {
		c, err := channels.Get(ctx, name, func() (plan.Channel, error) {
			return p.Records.channel(ctx, p.Set, name, func(t *saas.Target) (string, error) { return p.Source.Commit(ctx, t) }), nil
		})
		if err != nil {
			return plan.Channel{Name: name, Unknown: err.Error()}
		}
		return c
	}
	for _, f := range p.Set.Files {
		if f.Problems.Failed() || !slices.ContainsFunc(f.Targets, p.covers) {
			continue
		}
		all = append(all, subscribersOf(f)...)
	}
	inScope := map[string]bool{}
	for _, s := range all {
		inScope[placeOf(s.target)] = inScope[placeOf(s.target)] || p.covers(s.target)
	}
	all = slices.DeleteFunc(all, func(s *Subscriber) bool { return !inScope[placeOf(s.target)] })
	parallel.Each(sideBySide, all, func(_ int, s *Subscriber) {
		var subscribed []plan.Channel
		for _, name := range s.target.Promotion.Subscribe {
			subscribed = append(subscribed, channel(name))
		}
		p.decide(ctx, s, subscribed)
	})
	return all
}

// subscribersOf leaves out held targets, and the copies of a selector that share their ref with one.
func subscribersOf(f *saas.File) (all []*Subscriber) {
	held := map[string]bool{}
	for _, t := range f.Targets {
		if t.Held() {
			held[placeOf(t)] = true
		}
	}
	for _, t := range f.Targets {
		if t.Disable || t.Delete || !t.Promotion.IsAuto() || len(t.Promotion.Subscribe) == 0 || held[placeOf(t)] {
			continue
		}
		all = append(all, newSubscriber(t))
	}
	return all
}

// holdTogether keeps back the subscribers that are written in one place with another that waits.
func holdTogether(all []*Subscriber) {
	waiting := map[string]*Subscriber{}
	for _, s := range all {
		if s.Status == Waiting {
			waiting[placeOf(s.target)] = s
		}
	}
	for _, s := range all {
		if other := waiting[placeOf(s.target)]; other != nil && s.Status == Planned {
			w := other.Waits[0]
			w.Message = fmt.Sprintf("it shares its ref with %s: %s", other.target, w.Message)
			s.Status, s.Waits = Waiting, []plan.Wait{w}
		}
	}
}

// scope ends a title, so that processes with different scopes leave each other's requests alone.
func (p *Pass) scope() string {
	return fmt.Sprintf(" [environment %s, app %s]", orAll(p.Environment), orAll(p.App))
}

func orAll(name string) string {
	if name == "" {
		return "any"
	}
	return name
}

func (p *Pass) title(channels []string) string {
	return "[auto-promotion] " + strings.Join(channels, ", ") + p.scope()
}

func (p *Pass) propose(ctx context.Context, r *Result, title string, due []*Subscriber) {
	c := datarepo.Change{
		Key: Integration + ":" + title, Title: title, CommitMessage: "auto-promote " + strings.Join(due[0].Channels, ", "),
		BranchPrefix: "sapm-", Labels: []string{label}, AutoMerge: autoMerge,
		Description: "These subscribers follow their publishers, whose deploys have succeeded and soaked.\n",
	}
	failures := map[*Subscriber]error{}
	for _, s := range due {
		c.Description += fmt.Sprintf("\n- `%s`: %s/commit/%s", strings.ReplaceAll(s.SaasFile+" "+s.target.String(), "`", "'"), s.target.Template.URL, s.To)
		c.Edits = append(c.Edits, datarepo.Edit{Doc: s.target.Doc, Apply: func(src []byte) ([]byte, error) {
			// One target that cannot be edited does not keep the others back.
			edited, err := edit(src, s.target, s.decision)
			failures[s] = err
			if err != nil {
				edited = src
			}
			return edited, nil
		}})
	}
	var outcome datarepo.Outcome
	repo, err := p.Repo()
	switch {
	case err == nil && r.Applied:
		outcome, err = repo.Propose(ctx, c)
	case err == nil:
		outcome, err = repo.Preview(ctx, c)
	case !r.Applied:
		r.Problems = append(r.Problems, problem.Warn(due[0].Pos, "", "apply cannot edit this file: %v", err))
		return
	}
	if err == nil && outcome.State != datarepo.Unchanged {
		r.Edits = append(r.Edits, outcome)
	}
	for _, s := range due {
		failure := err
		if failure == nil {
			failure = failures[s]
		}
		if failure == nil && outcome.State == datarepo.Written {
			// So that an edit which a person takes back before the next pass is not made again.
			failure = p.Records.remember(ctx, s.stored, s.memory.Arrive(s.To, p.Now))
		}
		s.Status, s.URL = statusOf(outcome.State), outcome.URL
		if failure != nil {
			s.Status, r.Problems = Failed, append(r.Problems, problem.New(s.Pos, "target "+s.target.String(), "promote it: %v", failure))
		}
	}
}

// wanted returns the titles of the requests that stay open: those that are due, and those that may still be.
// An outage does not keep one that a freeze would close.
func (p *Pass) wanted(r *Result) map[string]bool {
	titles := map[string]bool{}
	for _, s := range r.Subscribers {
		if slices.ContainsFunc(s.Waits, func(w plan.Wait) bool { return w.Reason == plan.Unknown }) {
			titles[p.title(s.Channels)] = true
		}
	}
	for _, s := range r.Subscribers {
		if p.Book.Stops(brake.Promotions, s.target.Delivery(), p.Now) != nil {
			delete(titles, p.title(s.Channels))
		}
	}
	for _, s := range r.Actions {
		titles[p.title(s.Channels)] = true
	}
	return titles
}

func (p *Pass) closeOutdated(ctx context.Context, r *Result) {
	repo, unusable := p.Repo()
	if unusable != nil {
		return
	}
	keep := p.wanted(r)
	closed, err := repo.CloseOthers(ctx, label, func(title string) bool { return keep[title] || !strings.HasSuffix(title, p.scope()) })
	r.Edits = append(r.Edits, closed...)
	if err != nil {
		r.Problems = append(r.Problems, problem.New(problem.Pos{}, repo.String(), "close outdated requests: %v", err))
	}
}
