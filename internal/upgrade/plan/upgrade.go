package plan

import (
	"time"

	"drover/internal/lib/version"
)

// Phase is how far an upgrade has come, in drover's own words.
type Phase string

// The phases.
const (
	// PhaseBooked is also for a state that is not understood: a provider refuses to cancel what has begun.
	PhaseBooked    Phase = "booked"
	PhaseRunning   Phase = "running"
	PhaseFailed    Phase = "failed"
	PhaseDone      Phase = "done"
	PhaseCancelled Phase = "cancelled"
)

// The states that drover gives an upgrade itself.
const (
	// StateScheduled is a booking that no list shows yet, and StateWithdrawn one that drover has just cancelled.
	StateScheduled = "scheduled"
	StateWithdrawn = "withdrawn"
)

// Upgrade is a booking, whoever made it.
type Upgrade struct {
	ID   string `json:"id"`
	Pool string `json:"pool,omitempty"`
	// Version is zero for an automatic upgrade that has no target yet.
	Version version.Version `json:"version,omitzero"`
	// State is the provider's own word, for people. Decisions go by Phase.
	State     string `json:"state,omitempty"`
	Phase     Phase  `json:"phase,omitempty"`
	Automatic bool   `json:"automatic,omitempty"`
	// NextRun is when it is to start, or did; zero if the provider cannot tell.
	NextRun time.Time `json:"nextRun,omitzero"`
	// Detail is what the provider says of one that has failed or is slow.
	Detail string `json:"detail,omitempty"`
	// Failing is set while the provider reports an error that may pass. It counts as failed once that has lasted.
	Failing bool `json:"failing,omitempty"`
	// Foreign is set where its form shows that someone else wrote it last, although it may have the id of drover's.
	Foreign bool `json:"foreign,omitempty"`
	// Refusal is why the cluster does not start one that it was asked for. It would by itself, once the cause is gone.
	Refusal string `json:"refusal,omitempty"`
}

// PhaseOf returns the phase of one of OCM's states. A ledger that has no phases has only these words.
func PhaseOf(state string) Phase {
	switch state {
	case "started", "delayed":
		return PhaseRunning
	case "failed":
		return PhaseFailed
	case "completed":
		return PhaseDone
	case "cancelled":
		return PhaseCancelled
	}
	return PhaseBooked
}

// Running reports whether the upgrade has begun and is not over.
func (u Upgrade) Running() bool { return u.Phase == PhaseRunning }

func (u Upgrade) over() bool {
	return u.Phase == PhaseDone || u.Phase == PhaseFailed || u.Phase == PhaseCancelled
}

func (u Upgrade) waiting() bool { return !u.Running() && !u.over() }
