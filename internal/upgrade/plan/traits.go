package plan

import "time"

// Stream is a line of versions. Versions compare only within one, so a Rollout has members of one stream.
type Stream string

// The streams of whole clusters, whoever runs them.
const (
	OpenShift  Stream = "openshift"
	Kubernetes Stream = "kubernetes"
)

// Traits say how a member is upgraded. The planner asks these, and never which provider it has.
type Traits struct {
	// Provider is the provider's name in JSON, and Authority what messages call the system behind it.
	Provider, Authority string
	Stream              Stream
	// Books is the kind of action that upgrades the member.
	Books ActionKind

	// A slot is booked once it is more than Lead and at most Reach away. Both are zero where writing starts the upgrade.
	Lead, Reach time.Duration
	// Margin is the least time before its start at which a booking may still be sent.
	Margin time.Duration
	// Delay is set where a booking is not for its slot, but for this long after it is sent.
	Delay time.Duration
	// IgnoresDelay is set where the provider starts such a booking at once.
	IgnoresDelay bool

	// Cancellable is set where a booking can be withdrawn until it starts.
	Cancellable bool
	// CancelsOnlyOwn is set where no rule lets drover withdraw someone else's.
	CancelsOnlyOwn bool
	// ListsOldUpgrades is set where upgrades that are over stay listed, and keep the member busy until drover deletes them.
	ListsOldUpgrades bool
	// Inspects is set where nothing is written to a member before its Findings are read. Its gates, too, are read only then.
	Inspects bool
	// Preflight says when the provider is asked for NeedPreflight.
	Preflight PreflightMode
	// FixedOffer is set where the versions on offer do not depend on the one that the member runs.
	FixedOffer bool
}

// StartsWhenWritten reports that there is no booking ahead: the write is sent at the slot.
func (t Traits) StartsWhenWritten() bool { return t.Reach == 0 }

// SlotSpan is for how long a slot can be used. Passes further apart can miss one.
func (t Traits) SlotSpan() time.Duration {
	if t.StartsWhenWritten() {
		return slotGrace
	}
	return t.Reach - t.Lead
}
