package upgrade

import (
	"time"

	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
	"drover/internal/policy/desired"
	"drover/internal/runtime/journal"
	"drover/internal/upgrade/deadline"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// Result is one pass over the fleet. Every view is made from it.
type Result struct {
	At time.Time
	// Applied is set where the pass wrote, rather than only planned.
	Applied bool
	// Orgs are sorted by environment and name.
	Orgs []*OrgResult
	// Problems are those of no one organization.
	Problems problem.List
	// Deadline is set by whoever has forecast the pass, where some cluster has one.
	Deadline *deadline.Fleet
}

// OrgResult is one pass over an organization.
type OrgResult struct {
	Org *desired.Org
	// At is when the pass over it began.
	At time.Time
	// Aliases are the names that earlier passes knew it by.
	Aliases []string
	// WrongClock is set where this machine's clock disagrees with the provider's, so that nothing was written.
	WrongClock bool
	// Locked is set where another process held its lock, so that nothing was done.
	Locked bool
	// Kinds are the kinds of rollout that the pass covered.
	Kinds    []plan.Kind
	Rollouts []*RolloutResult
	// Uncovered is filled only with Input.Survey, by name. Unsurveyed is set where that failed.
	Uncovered  []provider.Uncovered
	Unsurveyed bool
	// Book is the rules and orders that the pass went by.
	Book brake.Book
	// Problems are those of no one rollout. With no Rollouts, the pass got nowhere.
	Problems problem.List
}

// RolloutResult is one pass over a rollout.
type RolloutResult struct {
	*plan.Rollout
	// Steps are the writes that were planned or, in an apply, tried.
	Steps []Step
	// Standings are by name, and include the clusters that take no part. After an
	// apply they show where the writes left each member.
	Standings []plan.Standing
	// Violations are the upgrades that go against a brake and stay.
	Violations []plan.Violation
	// Events are what the pass did or noticed. Only an apply records them.
	Events []journal.Entry
	// Stopped is set where nothing but withdrawals was planned, because of Problems.
	Stopped bool
	// Invalid counts the mistakes in policies and settings among Problems.
	Invalid  int
	Problems problem.List
}

// Outcome is what became of a write.
type Outcome string

// The outcomes of a step.
const (
	Planned Outcome = "planned"
	Done    Outcome = "done"
	// Deferred is a booking that waits for a fresh gate agreement to count. It is no failure.
	Deferred Outcome = "deferred"
	// TooLate is a withdrawal that lost the race to the upgrade's start. It is no failure.
	TooLate Outcome = "too-late"
	Failed  Outcome = "failed"
	// Unconfirmed is a write that may or may not have landed.
	Unconfirmed Outcome = "unconfirmed"
)

// Step is an action with its outcome.
type Step struct {
	plan.Action
	Outcome Outcome
	// Detail says why it is not done.
	Detail string
}

// AllProblems returns every problem of the pass, sorted, each once.
func (r *Result) AllProblems() problem.List {
	all := append(problem.List{}, r.Problems...)
	for _, org := range r.Orgs {
		all = append(all, org.AllProblems()...)
	}
	return all.Sorted()
}

// AllProblems returns the problems of the organization and of its rollouts.
func (o *OrgResult) AllProblems() problem.List {
	all := append(problem.List{}, o.Problems...)
	for _, rollout := range o.Rollouts {
		all = append(all, rollout.Problems...)
	}
	return all
}

// Subject returns the organization as selectors see it.
func (o *OrgResult) Subject() brake.Org {
	return brake.Org{ID: o.Org.ID, Name: o.Org.Name, Aliases: o.Aliases}
}
