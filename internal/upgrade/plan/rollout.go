// Package plan decides which cluster moves to which version, and when. All of it
// is pure: a snapshot of a rollout and a time go in; actions and holds come out.
package plan

import (
	"cmp"
	"time"

	"drover/internal/policy/brake"
)

// ID names a rollout.
type ID struct {
	Kind  Kind
	Env   string
	OrgID string
	Addon string
	// Stream parts a fleet, whose members may have several, into rollouts.
	Stream Stream
	// StoredEnv is the environment's name in state keys, where that is an earlier one than Env.
	StoredEnv string
}

// Key is where the rollout's history is stored.
func (id ID) Key() string {
	key := id.Kind.Integration() + "/" + cmp.Or(id.StoredEnv, id.Env) + "/" + id.OrgID
	if id.Addon != "" {
		key += "/" + id.Addon
	}
	if id.Kind == Fleet {
		key += "/" + string(id.Stream)
	}
	return key
}

// Rollout is a snapshot of clusters that are planned together.
type Rollout struct {
	ID       ID
	Settings Settings
	Members  []*Member
	// Sleepers have a policy but take no part: they hibernate, are being installed, or
	// were not found. They stand in for the members that an earlier sector lacks.
	Sleepers []*Member
	// History and Evidence are already brought up to date; see their Advance.
	History  History
	Evidence Evidence
	// Watch is the terms on which the Evidence is taken.
	Watch brake.Watch
	// Failures are the evidence against versions, oldest first; see Review.
	Failures   []Failure
	Publishers []Publisher
	Neighbours []Neighbour
	// Searches, if set, keeps routes from one decision to the next.
	Searches RouteCache
	// LastPass is when the pass before this one was; zero for the first.
	LastPass time.Time
	// OnlyBrakes is set where a pass may withdraw bookings, and do nothing else.
	OnlyBrakes bool
}
