// Package provider is the seam between a pass and the places where clusters are upgraded.
// Package providertest holds its contract.
package provider

import (
	"context"
	"errors"
	"slices"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
	"drover/internal/upgrade/plan"
)

// A Provider is one place where clusters are upgraded, for the length of one pass.
// What it cannot read, it gives as failed and never as empty.
type Provider interface {
	// Stream is that of all its members.
	Stream() plan.Stream
	// Discover returns its members, with the facts that come with listing them.
	Discover(ctx context.Context) Inventory
	// Read gives members the facts that are asked for, afresh. It may leave only NeedRoles unanswered.
	Read(ctx context.Context, needs []plan.Need)
	// Apply sends one write, and returns the id of the upgrade that it has booked. Just before a
	// booking leaves, it calls guard, and gives up if that fails. An error means that nothing has
	// changed, unless it is ErrUnknownOutcome; see also Refusal.
	Apply(ctx context.Context, a plan.Action, guard func() error) (upgradeID string, err error)
}

// A DryRunner can tell whether a booking would be accepted. It is asked before one that enters a minor.
type DryRunner interface {
	DryRun(ctx context.Context, a plan.Action) error
}

// Inventory is what a provider has.
type Inventory struct {
	Members []*plan.Member
	// Sleepers have a policy and take no part; each comes with the hold that says why.
	Sleepers []plan.Standing
	// Skews say how far this machine's clock is ahead of each server's that answered.
	Skews    []time.Duration
	Problems Problems
}

// Problems are sorted by what they stop.
type Problems struct {
	// Settings are the mistakes that stop the rollout, and Unread the failed reads that do.
	Settings, Unread problem.List
	// Policies are the mistakes and warnings of single clusters, and Other the failed reads that hold only some.
	Policies, Other problem.List
}

// Add takes over more problems.
func (p *Problems) Add(more Problems) {
	p.Settings = slices.Concat(p.Settings, more.Settings)
	p.Unread = slices.Concat(p.Unread, more.Unread)
	p.Policies = slices.Concat(p.Policies, more.Policies)
	p.Other = slices.Concat(p.Other, more.Other)
}

// Stop reports whether the rollout cannot be planned.
func (p Problems) Stop() bool { return p.Unread.Failed() || p.Settings.Failed() }

// ErrUnknownOutcome marks a failed write that may have been applied all the same.
var ErrUnknownOutcome = errors.New("it may have been applied")

// UnknownOutcome marks an error as ErrUnknownOutcome, and keeps its words.
func UnknownOutcome(err error) error { return unknownOutcome{err} }

type unknownOutcome struct{ error }

func (unknownOutcome) Is(target error) bool { return target == ErrUnknownOutcome }

// Refusal is a refused write that has taught something.
type Refusal struct {
	Err error
	// Gates are those that must be agreed to first.
	Gates []plan.Gate
	// Outdated is set where the member may have changed since it was read.
	// A booking is then decided anew, on a fresh read of NeedUpgrades.
	Outdated bool
	// Busy is set where the member is only not ready for the write yet. That is a wait, and no failure.
	Busy bool
}

func (r *Refusal) Error() string { return r.Err.Error() }
func (r *Refusal) Unwrap() error { return r.Err }

// Patience is how long a cluster that does not answer is waited for.
const Patience = 15 * time.Second

// NewMember returns a member of a fleet's entry, with nothing read of it yet.
func NewMember(entry *desired.Entry, traits plan.Traits) *plan.Member {
	return &plan.Member{
		Identity: plan.Identity{Name: entry.Name, Entry: entry.Key}, Traits: traits, Policy: entry.Policy, Invalid: entry.Problems.Summary(),
	}
}

// Unread returns the member that stands for a fleet's entry that could not be read. It has no id, and the
// pass puts the clusters that the entry led to before in its place. No provider is asked to read it.
func Unread(entry *desired.Entry, traits plan.Traits, err error) *plan.Member {
	m := NewMember(entry, traits)
	m.Unread, m.Upgrades.Failure = true, err.Error()
	m.Gates, m.Channels = plan.Known[[]plan.Gate](nil), plan.Known[[]string](nil)
	return m
}
