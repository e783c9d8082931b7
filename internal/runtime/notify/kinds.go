package notify

import (
	"slices"

	"drover/internal/runtime/journal"
)

// The kinds of notification that are not the journal's.
const (
	// Upcoming is a slot at which drover means to start an upgrade that cannot be booked ahead.
	Upcoming journal.Kind = "upcoming"
	Digest   journal.Kind = "digest"
	// All stands for every kind.
	All journal.Kind = "all"
)

// Kinds are those that a receiver has asked for. None means the default ones.
type Kinds []journal.Kind

var (
	// defaultKinds are in the order of their gravity.
	defaultKinds = Kinds{
		journal.Halted, journal.Failed, journal.Stuck, journal.OrderGiven, journal.OrderLifted, journal.CheckFailed,
		journal.ApprovalWanted, journal.DeadlineLate, journal.Finished, journal.Started,
	}
	optionalKinds = Kinds{journal.Withdrawn, journal.Cancelled, journal.Booked, Upcoming, Digest}
	knownKinds    = slices.Concat(defaultKinds, optionalKinds)
)

// KindNames returns every word that may be asked for.
func KindNames() Kinds { return append(slices.Clone(knownKinds), All) }

// Has reports whether a kind is asked for.
func (k Kinds) Has(kind journal.Kind) bool {
	switch {
	case len(k) == 0:
		return slices.Contains(defaultKinds, kind)
	case slices.Contains(k, All):
		return slices.Contains(knownKinds, kind)
	}
	return slices.Contains(k, kind)
}
