package plan

import (
	"time"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// Hold is one cause of a wait, as data. Each reason fills the fields that its Entry uses.
type Hold struct {
	Reason Reason
	// Version is zero for a hold on the member as a whole.
	Version version.Version
	// Until is when it clears, where that is known; for soak, at the present pace.
	Until time.Time
	// Since is when a halt or freeze began, or a stuck upgrade was to.
	Since time.Time
	// Members are the clusters behind it; for a stuck upgrade or a canary, those that wait for it. Holds share these lists: do not change them.
	Members []*Member

	Workload, Sector, Mutex, Pool, Publisher string
	// Pattern is a blocked version, and Schedule a cron schedule.
	Pattern, Schedule string
	// Own is set where a pattern is the cluster's own, or an upgrade is drover's.
	Own bool
	// OfFleet is set where the pattern is a fleet's, or the publisher is one.
	OfFleet bool
	// Have and Need are in the Unit of the reason's Entry.
	Have, Need float64
	// Lowest is the version that an earlier sector, a publisher or a canary is still on.
	Lowest  version.Version
	Risks   []Risk
	Faults  []Fault
	Gate    *Gate
	Upgrade *Upgrade
	Job     *RoleJob
	Halt    *Halt
	Freeze  *brake.Freeze
	Check   *CheckRun
	// Window is how long a time of the schedule stays open, and Takes how long the upgrade is expected to.
	Window, Takes time.Duration
	// Leads is set on the approval that people are asked for, which is then the member's one reason.
	Leads bool
	// Source is the rule's file and line, or the order, behind it. For soak, that order has shortened it.
	Source string
	// Authority is what messages call the system that upgrades the member; see Traits.
	Authority string
	Detail    string
	// Verified is set where only approvals under verified names count.
	Verified bool
}

// Entry returns all that is said and known about holds of this reason.
func (h Hold) Entry() Entry { return entries[h.Reason] }

// Message says in one sentence what holds the member.
func (h Hold) Message() string { return h.Entry().Message(h) }

// Advice says what the member's owner can do, or nothing.
func (h Hold) Advice(at Place) string {
	if advise := h.Entry().Advice; advise != nil {
		return advise(h, at)
	}
	return ""
}

// Awaits names what the member waits for, to follow the words "waits for".
func (h Hold) Awaits() string {
	if awaits := h.Entry().Awaits; awaits != nil {
		return awaits(h)
	}
	return "its hold (" + string(h.Reason) + ") to end"
}

// Queues reports a wait for room, under a mutex or a limit.
func (h Hold) Queues() bool { return h.Reason == HoldMutex || h.Reason == HoldSectorLimit }

// Stops reports a hold that is meant to keep its version away, rather than delay it.
func (h Hold) Stops() bool {
	return h.Reason == HoldBlocked || h.Reason == HoldHalted || h.Reason == HoldTarget
}

// PatternFailed reports a block that holds only because its pattern could not be run.
func (h Hold) PatternFailed() bool { return h.Reason == HoldBlocked && h.Detail != "" }

// holds collects reasons. A nil one collects nothing, which keeps deciding cheap.
type holds []Hold

func (h *holds) add(hold Hold) {
	if h != nil {
		*h = append(*h, hold)
	}
}
