package provider

import (
	"context"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
	"drover/internal/upgrade/plan"
)

// A Connector finds the rollouts of an organization or fleet, and their providers.
type Connector interface {
	// Open reads no more than it takes to tell which rollouts there are: bookings must be read
	// after their ledger. An error stops the whole organization.
	Open(ctx context.Context, request Request) ([]*Draft, problem.List, error)
}

// A Surveyor is a Connector that can also tell which of an organization's clusters drover does not steer alone.
type Surveyor interface {
	// Survey is given, by cluster id, the upgrades that the pass has asked for already.
	Survey(ctx context.Context, request Request, known map[string]plan.Fact[[]plan.Upgrade]) ([]Uncovered, error)
}

// Uncovered is a cluster that has no policy, or that its provider upgrades by itself.
type Uncovered struct {
	ID, Name, Version   string
	NoPolicy, Automatic bool
	// Failure says why Automatic is not known.
	Failure string
}

// Request is what a pass asks of a Connector.
type Request struct {
	Org *desired.Org
	// All has the other organizations, whether or not they are in the pass.
	All *desired.Fleet
	// Kinds are the kinds of rollout to run. Those that they share mutexes with are returned too.
	Kinds []plan.Kind
	// IgnoreSTS drops STS clusters from the rollout by labels.
	IgnoreSTS bool
	// Health is set where a rule needs the clusters' alerts, whether or not the organization checks them.
	Health   bool
	Progress *Progress
	// Now is the pass's clock.
	Now func() time.Time
}

// Draft is a rollout before its members are known.
type Draft struct {
	ID        plan.ID
	Settings  plan.Settings
	Providers []Provider
	// Inherits are the rollouts whose soak it inherits.
	Inherits []Publisher
	// Publishes is set where others may inherit from it.
	Publishes bool
	Problems  Problems
	// Tell, if set, tells a member's owner of the mistakes in the settings, and in its policy.
	Tell func(ctx context.Context, m *plan.Member, settings string) error
}

// Publisher names a rollout to inherit from.
type Publisher struct {
	Org *desired.Org
	// Kinds are the rollouts that it may have. Those count that have stored a history or, with none, the first.
	Kinds []plan.Kind
}
