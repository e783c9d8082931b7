package plan

import (
	"time"

	"drover/internal/lib/version"
)

// ActionKind is a kind of write.
type ActionKind string

// The kinds of action, as JSON plans name them.
const (
	UpgradeCluster      ActionKind = "upgrade-cluster"
	UpgradeControlPlane ActionKind = "upgrade-control-plane"
	UpgradeNodePool     ActionKind = "upgrade-node-pool"
	UpgradeAddon        ActionKind = "upgrade-addon"
	CancelUpgrade       ActionKind = "cancel-upgrade"
	AgreeGate           ActionKind = "agree-gate"
	SwitchChannel       ActionKind = "switch-channel"
	StartRoleJob        ActionKind = "start-role-job"
)

// Books reports whether the action books an upgrade.
func (k ActionKind) Books() bool {
	return k == UpgradeCluster || k == UpgradeControlPlane || k == UpgradeNodePool || k == UpgradeAddon
}

// Sort groups writes for back-off, so that a refused channel switch delays no booking.
type Sort string

// The sorts of write.
const (
	SortBooking Sort = "booking"
	SortCancel  Sort = "cancellation"
	SortChannel Sort = "channel switch"
)

// Sort returns the group that the action backs off with.
func (k ActionKind) Sort() Sort {
	switch k {
	case CancelUpgrade:
		return SortCancel
	case SwitchChannel:
		return SortChannel
	default:
		return SortBooking
	}
}

// Action is one write to a member.
type Action struct {
	Kind   ActionKind `json:"kind"`
	Member *Member    `json:"-"`
	// From is the version that a booking leaves.
	From version.Version `json:"from,omitzero"`
	// Version is the target; for an agreement, the one that needs it.
	Version version.Version `json:"version,omitzero"`
	At      time.Time       `json:"at,omitzero"`
	Pool    string          `json:"pool,omitempty"`
	Gate    string          `json:"gate,omitempty"`
	Channel string          `json:"channel,omitempty"`
	// FromChannel is the one that a switch leaves.
	FromChannel string `json:"-"`
	// Slot is the time of the schedule that a booking uses, or that a step before one is for. It is set only where writing starts the upgrade.
	Slot time.Time `json:"-"`
	// SendBy is when a booking can no longer be sent.
	SendBy time.Time `json:"-"`
	// UpgradeID is the upgrade to cancel, or the one that a booking became.
	UpgradeID string `json:"upgradeId,omitempty"`
	// Orders are the ids of those that a booking needs. Lifting one withdraws it.
	Orders []string `json:"orders,omitempty"`
	// Cause is the brake that a booking is withdrawn for.
	Cause Reason `json:"cause,omitempty"`
	// Why gives the facts behind it. Deciding fills it only for a withdrawal; see Justifier.
	Why string `json:"why,omitempty"`
	// WithoutRoles marks a booking that would have had a role job, given a cluster to run it on.
	WithoutRoles bool `json:"-"`
}

// Topic is a fact that is read only where a decision turns on it.
type Topic int

// The facts of a member that can be asked for.
const (
	NeedUpgrades Topic = iota
	NeedAgreed
	NeedChannels
	NeedPools
	NeedGates
	NeedRoles
	NeedReporting
	NeedFindings
	NeedPreflight
	// NeedChecks is answered by the pass, and not by a provider; see BeforeQuestions.
	NeedChecks
)

// Need is a fact to read before planning again.
type Need struct {
	Member *Member
	Topic  Topic
	// Version and Slot are those of the booking that NeedChecks or NeedPreflight is for.
	Version version.Version
	Slot    time.Time
}

// Decision is the outcome of one pass over a rollout.
type Decision struct {
	// Actions are in the order to apply them: cancellations, then member by member.
	Actions []Action
	// Needs are facts that were not asked, or only remembered. Actions that depend on them are left out.
	Needs []Need
	// Standings has one entry per member, by name; only Explain fills it.
	Standings []Standing
	// Violations are by member; only Explain fills it.
	Violations []Violation
}

// Occupies reports whether the action takes its member's place under its mutexes.
func (a Action) Occupies() bool { return a.Kind.Books() || a.Kind == StartRoleJob || !a.Slot.IsZero() }
