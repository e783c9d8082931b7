package demo

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/timetext"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
	"drover/internal/runtime/journal"
	"drover/internal/upgrade/plan"
)

// player follows a script through a run.
type player struct {
	world *World
	// cues are those still to come, the next one first.
	cues []cue
	// entries say what was given and lifted.
	entries  []journal.Entry
	problems problem.List

	mu sync.Mutex
	// used marks the results that some check has given.
	used map[int]bool
}

// cue is the moment to give an order, or to lift it.
type cue struct {
	at    time.Time
	order *scriptedOrder
	lifts bool
}

func newPlayer(w *World) (*player, error) {
	p := &player{world: w, used: map[int]bool{}}
	for _, o := range w.scenario.Script.orders {
		p.cues = append(p.cues, cue{at: o.At, order: &o})
		if !o.lift.IsZero() {
			p.cues = append(p.cues, cue{at: o.lift, order: &o, lifts: true})
		}
	}
	slices.SortStableFunc(p.cues, func(a, b cue) int { return a.at.Compare(b.at) })

	var mistakes []error
	for _, c := range w.scenario.Script.checks {
		if err := c.fits(w.Input.Rules); err != nil {
			mistakes = append(mistakes, problem.New(c.pos, "check "+c.Name, "%v", err))
		}
	}
	return p, errors.Join(mistakes...)
}

// fits says why no check of the rules could give the result.
func (c scriptedCheck) fits(rules []brake.Rule) error {
	var names []string
	webhook := false
	for _, rule := range rules {
		for _, check := range rule.Checks {
			names = append(names, check.Name)
			webhook = webhook || check.Name == c.Name && check.Webhook != nil
		}
	}
	switch {
	case names == nil:
		return errors.New("no rule has any check; name the rules with --data")
	case !slices.Contains(names, c.Name):
		return errors.New("no rule has it" + problem.Hint(c.Name, names))
	case plan.Result(c.Result) == plan.Pending && !webhook:
		return errors.New("only a webhook can be pending")
	}
	return nil
}

// answer stands in for every source of checks. The first entry that matches counts, and without one the check passes.
func (p *player) answer(q plan.Question) plan.Answer {
	now := p.world.Sim.Now()
	for i, c := range p.world.scenario.Script.checks {
		if c.answers(q, now) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.used[i] = true
			return plan.Answer{Result: plan.Result(c.Result), Message: cmp.Or(c.Message, "scripted at "+c.pos.Where())}
		}
	}
	return plan.Answer{Result: plan.Pass, Message: "nothing else is scripted"}
}

// cuesBefore returns the times of the cues that come before t.
func (p *player) cuesBefore(t time.Time) (times []time.Time) {
	for _, c := range p.cues {
		if c.at.Before(t) {
			times = append(times, c.at)
		}
	}
	return times
}

// play gives and lifts the orders that are due. One that its command would refuse is a problem, and the run goes on.
func (p *player) play(ctx context.Context) {
	for ; len(p.cues) > 0 && !p.cues[0].at.After(p.world.Sim.Now()); p.cues = p.cues[1:] {
		act, o := p.give, p.cues[0].order
		if p.cues[0].lifts {
			act = p.lift
		}
		if err := act(ctx, o); err != nil {
			p.problems = append(p.problems, problem.New(o.pos, "order", "%v", err))
		}
	}
}

func (p *player) give(ctx context.Context, o *scriptedOrder) (err error) {
	w, order := p.world, o.Order
	order.At = w.Sim.Now()
	if order.Expired(order.At) {
		return errors.New("it ends before the rehearsal starts, at " + timetext.When(order.At))
	}
	pass := w.Reconciler.Brake(ctx, w.Input)
	if unknown := pass.UnknownNames(order.Match); len(unknown) > 0 && pass.Complete() {
		return errors.New(strings.Join(unknown, "; "))
	}
	switch order.Kind {
	case brake.OrderResume:
		order, err = pass.Resume(order)
	case brake.OrderAccept:
		order, err = pass.Accept(order)
	}
	if err == nil {
		order, err = orders.Give(ctx, w.Reconciler.Store, order)
	}
	if err == nil {
		o.ID = order.ID
		p.entries = append(p.entries, journal.OfOrder(journal.OrderGiven, order, order.By, order.Reason, order.At))
	}
	return err
}

func (p *player) lift(ctx context.Context, o *scriptedOrder) error {
	if o.ID == "" {
		return nil // It was refused, and that is a problem already.
	}
	order, err := orders.Lift(ctx, p.world.Reconciler.Store, o.ID)
	if err == nil {
		p.entries = append(p.entries, journal.OfOrder(journal.OrderLifted, order, order.By, "", p.world.Sim.Now()))
	}
	return err
}

// leftOver warns of what the script has in vain, which a slip in a name or a date would otherwise hide.
func (p *player) leftOver(seen Timeline) (warnings problem.List) {
	for _, c := range p.cues {
		if !c.lifts {
			warnings = append(warnings, problem.Warn(c.order.pos, "order", "it was not given, since the rehearsal ends at %s", timetext.When(p.world.Sim.Now())))
		}
	}
	for _, o := range p.world.scenario.Script.orders {
		if o.Release() != "" && o.Addon == "" && !seen.knows(o.Names) {
			warnings = append(warnings, problem.Warn(o.pos, "order", "no cluster ran or was offered %s", o.Release()))
		}
	}
	for i, c := range p.world.scenario.Script.checks {
		if !p.used[i] {
			warnings = append(warnings, problem.Warn(c.pos, "check "+c.Name, "this result was never asked for; see its cluster, version and times"))
		}
	}
	return warnings
}
