package plan

import (
	"time"

	"drover/internal/brake"
	"drover/internal/version"
)

// Reason is the stable code of a hold.
type Reason string

// Holds on a member, whatever the version.
const (
	InvalidPolicy   Reason = "invalid-policy"
	InvalidSettings Reason = "invalid-settings"
	NotReady        Reason = "not-ready"
	NotFound        Reason = "not-found"
	Unreadable      Reason = "unreadable"
	Busy            Reason = "busy"
	Unconfirmed     Reason = "unconfirmed"
	Refused         Reason = "refused"
	GateSettling    Reason = "gate-settling"
	Schedule        Reason = "schedule"
	Mutex           Reason = "mutex"
	SectorLimit     Reason = "sector-limit"
	PoolsFirst      Reason = "pools-first"
	PoolNoTarget    Reason = "pool-no-target"
	RoleJobRunning  Reason = "role-job"
	RoleJobFailed   Reason = "role-job-failed"
	BrakeUnreadable Reason = "brake-unreadable"
	Unfit           Reason = "unhealthy"
	Overdue         Reason = "stuck"
	Unaccounted     Reason = "vanished"
	// Frozen has a version where only minor upgrades are frozen.
	Frozen Reason = "frozen"
)

// Holds on one version.
const (
	Blocked          Reason = "blocked"
	Soaking          Reason = "soaking"
	SectorBehind     Reason = "sector"
	PublisherBehind  Reason = "publisher"
	PublisherUnknown Reason = "publisher-unknown"
	GateClosed       Reason = "gate"
	Halted           Reason = "halted"
	Suspected        Reason = "suspected"
	TooYoung         Reason = "min-age"
	TooFewClusters   Reason = "min-clusters"
	Staying          Reason = "staying"
)

// Hold is one cause of a wait, as data. Each reason fills the fields that its Message uses.
type Hold struct {
	Reason Reason
	// Version is zero for a hold on the member as a whole.
	Version version.Version
	// Until is when it clears, where that is known; for soak, at the present pace.
	Until time.Time
	// Since is when a stuck upgrade was to begin.
	Since time.Time
	// Members are the clusters behind it; for a stuck upgrade or a canary, those that wait for it. Holds share these lists: do not change them.
	Members []*Member

	Workload, Sector, Mutex, Pool, Publisher string
	// Pattern is a blocked-version pattern or a schedule.
	Pattern string
	// Own is set where a pattern is the cluster's own, or an upgrade is drover's.
	Own bool
	// Have and Need are days of soak, hours of age, or clusters.
	Have, Need float64
	// Lowest is the version that an earlier sector, a publisher or a canary is still on.
	Lowest  version.Version
	Gate    *Gate
	Upgrade *Upgrade
	Job     *RoleJob
	Halt    *Halt
	Freeze  *brake.Freeze
	// Order is the one that has shortened a soak.
	Order  *brake.Order
	Detail string
}

// Queues reports a wait for room, under a mutex or a limit.
func (h Hold) Queues() bool { return h.Reason == Mutex || h.Reason == SectorLimit }

// holds collects reasons. A nil one collects nothing, which keeps deciding cheap.
type holds []Hold

func (h *holds) add(hold Hold) {
	if h != nil {
		*h = append(*h, hold)
	}
}

// PatternFailed reports a block that holds only because its pattern could not be run.
func (h Hold) PatternFailed() bool { return h.Reason == Blocked && h.Detail != "" }
