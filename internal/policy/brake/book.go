// Package brake is what stops or slows a rollout: lasting rules, and orders given
// in the moment. All of it is pure.
package brake

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"drover/internal/lib/problem"
	"drover/internal/policy/rollout"
)

// Book is every rule and order.
type Book struct {
	Rules []Rule
	// Orders are in the order in which they were given.
	Orders []Order
	// Unreadable says why the orders could not be read. That holds every booking.
	Unreadable string
}

// Terms are what a book says about one cluster. The zero value has only the defaults.
type Terms struct {
	Limits
	// Unreadable lists the brakes over it that could not be read.
	Unreadable []string
	// Conflict is the one of those that is no rule's own mistake: two rules disagree.
	Conflict      string
	Freezes       []Freeze
	AcceptRisks   []string
	Checks        []*Check
	SkipPreflight []PreflightCheck
	// Target is set by ChooseTarget, from targets.
	Target      Target
	targets     []Target
	UpdateGraph string
	EndsOfLife  []rollout.EndOfLife
	// Orders are all but the freezes, in the order in which they were given.
	Orders []Binding
}

// Binding is an order that reaches a cluster.
type Binding struct {
	*Order
	// Direct is set where it covers the cluster itself.
	Direct bool
	// Via are the ids of the publishers that it covers whole, whose halts are inherited.
	Via []string
}

// For returns a cluster's terms. Where rules overlap the strictest wins; of two
// time zones or update graphs, that of the narrower rule.
func (b Book) For(c Subject) (t Terms) {
	if b.Unreadable != "" {
		t.Unreadable = append(t.Unreadable, b.Unreadable)
	}
	var zoned, graphed []*Rule
	for i := range b.Rules {
		switch rule := &b.Rules[i]; {
		case !rule.Match.Covers(withBareName(c)):
		case rule.Unreadable != "":
			t.Unreadable = append(t.Unreadable, rule.Unreadable)
		default:
			t.tighten(rule.Limits)
			t.Freezes = append(t.Freezes, rule.Freezes...)
			t.addChecks(rule.Checks)
			if rule.Match.Covers(c) {
				t.AcceptRisks = append(t.AcceptRisks, rule.AcceptRisks...)
				t.SkipPreflight = append(t.SkipPreflight, rule.SkipPreflight...)
			}
			t.EndsOfLife = append(t.EndsOfLife, rule.EndsOfLife...)
			if !rule.Target.IsZero() {
				t.targets = append(t.targets, rule.Target)
			}
			if rule.UpdateGraph != "" {
				graphed = append(graphed, rule)
			}
			if rule.Zone != nil {
				zoned = append(zoned, rule)
			}
		}
	}
	t.Zone = t.narrowest(zoned, "the time zone", func(r *Rule) string { return r.Zone.String() }).Zone
	t.UpdateGraph = t.narrowest(graphed, "the update graph", func(r *Rule) string { return r.UpdateGraph }).UpdateGraph
	for i := range b.Orders {
		t.bind(&b.Orders[i], c)
	}
	t.Freezes = slices.DeleteFunc(t.Freezes, func(f Freeze) bool { return !f.Jobs.Has(Upgrades) })
	return t
}

// withBareName is a cluster as a brake sees it. One that was set for a bare name must stay on
// when a namesake appears in another namespace, so it covers both.
func withBareName(c Subject) Subject {
	c.ShortName = path.Base(c.Name)
	return c
}

// DeliveryProblems returns the brakes that cannot be read and hold triggers and promotions.
func (b Book) DeliveryProblems() (problems problem.List) {
	if b.Unreadable != "" {
		problems = append(problems, problem.Problem{Message: b.Unreadable})
	}
	for _, rule := range b.Rules {
		if rule.MayDeliver {
			problems = append(problems, problem.Problem{Message: rule.Unreadable})
		}
	}
	return problems
}

func (t *Terms) addChecks(checks []*Check) {
	for _, c := range checks {
		if !slices.ContainsFunc(t.Checks, func(other *Check) bool { return other.Key == c.Key }) {
			t.Checks = append(t.Checks, c)
		}
	}
}

// ChecksOf returns the checks of one phase.
func (t Terms) ChecksOf(when Phase) (checks []*Check) {
	for _, c := range t.Checks {
		if c.When == when {
			checks = append(checks, c)
		}
	}
	return checks
}

// narrowest returns the rule that decides a setting with no strictest value. Two that are as narrow must agree.
func (t *Terms) narrowest(rules []*Rule, setting string, value func(*Rule) string) Rule {
	if len(rules) == 0 {
		return Rule{}
	}
	first := slices.MaxFunc(rules, func(a, b *Rule) int { return cmp.Compare(a.Match.Narrowness(), b.Match.Narrowness()) })
	for _, other := range rules {
		if other.Match.Narrowness() == first.Match.Narrowness() && value(other) != value(first) {
			t.Conflict = fmt.Sprintf("%s gives %s %s, but %s gives %s", first.Source.Where(), setting, value(first), other.Source.Where(), value(other))
			t.Unreadable = append(t.Unreadable, t.Conflict)
			break
		}
	}
	return *first
}

func (t *Terms) bind(o *Order, c Subject) {
	if o.Kind == OrderFreeze || o.Kind == OrderHalt {
		c = withBareName(c)
	}
	b := Binding{Order: o, Direct: o.Picks(c)}
	for _, publisher := range c.Publishers {
		if (o.Kind == OrderHalt || o.Kind == OrderResume) && o.Match.CoversAll(publisher) {
			b.Via = append(b.Via, publisher.ID)
		}
	}
	if !b.Direct && len(b.Via) == 0 {
		return
	}
	switch err := o.Check(); {
	case err != nil:
		t.Unreadable = append(t.Unreadable, fmt.Sprintf("order %s: %v", o.ID, err))
	case o.Kind == OrderFreeze:
		t.Freezes = append(t.Freezes, freezeOf(*o))
	default:
		t.Orders = append(t.Orders, b)
	}
}

// WatchOf returns the strictest terms on which any rule takes evidence from an
// organization. One that publishes may be asked by any rule.
func (b Book) WatchOf(org Org, publishes bool) (w Watch) {
	for _, rule := range b.Rules {
		if publishes || rule.Match.Reaches(org) {
			w = w.and(rule.Soak.Watch)
		}
	}
	return w
}

// AsksHealth reports whether any rule needs the alerts of an organization's clusters.
func (b Book) AsksHealth(org Org) bool {
	return slices.ContainsFunc(b.Rules, func(rule Rule) bool { return rule.Soak.RequireHealthy && rule.Match.Reaches(org) })
}
