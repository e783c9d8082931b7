package brake

import (
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/timetext"
	"drover/internal/policy/rollout"
)

// Defaults of what a rule leaves out.
const (
	DefaultFailures     = 1
	DefaultStuckAfter   = 6 * time.Hour
	DefaultUnhealthyFor = 30 * time.Minute
)

// Rule is one entry of a rules file. A zero field is not set.
type Rule struct {
	Source problem.Pos
	Match  Selector
	// Unreadable says what is wrong with it. It then holds every booking that Match covers.
	Unreadable string
	// MayDeliver is set on such a rule where it may have been meant to freeze triggers or promotions too.
	MayDeliver bool
	Limits
	Freezes []Freeze
	// AcceptRisks are the names of the known risks that do not hold an upgrade.
	AcceptRisks []string
	Checks      []*Check
	// SkipPreflight are the pre-flight checks that are turned off.
	SkipPreflight []PreflightCheck
	Target        Target
	// UpdateGraph is the address of an update service, or a folder of graphs.
	UpdateGraph string
	EndsOfLife  []rollout.EndOfLife
	Routes      []Route
}

// Limits are the settings of a rule, or of all that cover a cluster.
type Limits struct {
	// Zone is that of the cluster's schedule.
	Zone *time.Location
	// PoolsKeepSchedule makes node pools wait for a slot too.
	PoolsKeepSchedule bool
	// WithdrawAny lets brakes cancel bookings that drover did not make.
	WithdrawAny bool
	StuckAfter  time.Duration
	Soak        Soak
	Halt        Halting
	Approvals   Approvals
	// Window is how long each time of the schedule stays open. An upgrade must be expected to end within it.
	Window time.Duration
	// ExpectedDuration takes the place of the cluster's own record in that.
	ExpectedDuration time.Duration
	Preflight        Switch
}

// Approvals are how many different people must approve an upgrade to another minor, and one to a patch.
type Approvals struct {
	Minor, Patch int
	// Verified counts only those that came through the service.
	Verified bool
}

// Switch is a setting whose default depends on the cluster. Of two, the later in this list is the stricter.
type Switch int

// The positions of a switch.
const (
	Default Switch = iota
	Off
	On
)

// Soak is the evidence that a cluster asks of a version, and what it gives as a canary.
type Soak struct {
	// MinAge is wall-clock time with at least one cluster on the version.
	MinAge time.Duration
	// MinClusters must have run it at one time.
	MinClusters int
	Watch
	// RequireHealthy keeps the cluster itself from upgrading while it has a critical alert.
	RequireHealthy bool
	// Stay keeps the cluster on its version while that helps another's soak.
	Stay bool
	// StayFor keeps it there until the version is this old, whoever waits.
	StayFor time.Duration
}

// Watch says which time counts as evidence.
type Watch struct {
	// MaxGap is the longest time between two passes that earns anything.
	MaxGap           time.Duration
	RequireTelemetry bool
}

// Halting says when failures halt a version.
type Halting struct {
	// Failures is how many clusters must fail.
	Failures int
	// A health error that begins within UnhealthyWithin of an upgrade, and lasts UnhealthyFor, is a failure.
	UnhealthyWithin, UnhealthyFor time.Duration
}

// Freeze is a stretch of time in which no upgrade starts.
type Freeze struct {
	// From is inside it, and Until is not. Until is zero for one that lasts until it is lifted.
	From, Until time.Time
	Reason      string
	// MinorOnly lets patch upgrades through.
	MinorOnly bool
	Jobs      Jobs
	// Source is a rule's file and line, or "order" and its id.
	Source string
}

// Cause ends a message with the reason and the source.
func (f Freeze) Cause() string {
	if f.Reason == "" {
		return " (" + f.Source + ")"
	}
	return ": " + f.Reason + " (" + f.Source + ")"
}

// Covers reports whether an upgrade that starts at this time is frozen.
func (f Freeze) Covers(start time.Time, minor bool) bool {
	return (minor || !f.MinorOnly) && !start.Before(f.From) && !f.Over(start)
}

// Over reports whether the freeze has ended.
func (f Freeze) Over(now time.Time) bool { return !f.Until.IsZero() && !now.Before(f.Until) }

// End says when the freeze ends, to follow the word "until".
func (f Freeze) End() string {
	if f.Until.IsZero() {
		return "it is lifted"
	}
	return timetext.When(f.Until)
}

// tighten takes the stricter of each setting but the zone.
func (l *Limits) tighten(by Limits) {
	l.PoolsKeepSchedule = l.PoolsKeepSchedule || by.PoolsKeepSchedule
	l.WithdrawAny = l.WithdrawAny || by.WithdrawAny
	l.StuckAfter = least(l.StuckAfter, by.StuckAfter)
	l.Approvals = Approvals{Minor: max(l.Approvals.Minor, by.Approvals.Minor), Patch: max(l.Approvals.Patch, by.Approvals.Patch), Verified: l.Approvals.Verified || by.Approvals.Verified}
	l.Window = least(l.Window, by.Window)
	l.ExpectedDuration = max(l.ExpectedDuration, by.ExpectedDuration)
	l.Preflight = max(l.Preflight, by.Preflight)
	l.Soak = Soak{
		MinAge: max(l.Soak.MinAge, by.Soak.MinAge), MinClusters: max(l.Soak.MinClusters, by.Soak.MinClusters),
		Watch:          l.Soak.and(by.Soak.Watch),
		RequireHealthy: l.Soak.RequireHealthy || by.Soak.RequireHealthy,
		Stay:           l.Soak.Stay || by.Soak.Stay, StayFor: max(l.Soak.StayFor, by.Soak.StayFor),
	}
	l.Halt = Halting{
		Failures:        least(l.Halt.Failures, by.Halt.Failures),
		UnhealthyWithin: max(l.Halt.UnhealthyWithin, by.Halt.UnhealthyWithin),
		UnhealthyFor:    least(l.Halt.UnhealthyFor, by.Halt.UnhealthyFor),
	}
}

func (w Watch) and(other Watch) Watch {
	return Watch{MaxGap: least(w.MaxGap, other.MaxGap), RequireTelemetry: w.RequireTelemetry || other.RequireTelemetry}
}

// least returns the lower of two settings, where zero means not set.
func least[T int | time.Duration](a, b T) T {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// freezeOf returns what a freeze order covers. It has no beginning: the order is
// in force once it is stored, whatever the clock of whoever gave it.
func freezeOf(o Order) Freeze {
	return Freeze{Until: o.Until, Reason: o.Reason, MinorOnly: o.MinorOnly, Jobs: o.Covers, Source: o.Source()}
}
