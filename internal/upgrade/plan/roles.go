package plan

import (
	"fmt"
	"slices"
	"time"

	"drover/internal/rollout"
	"drover/internal/version"
)

// The holds of a role job.
var (
	HoldRoleJob = define(Entry{
		Reason: "role-job", Rank: RankMember + 4,
		Message: func(h Hold) string {
			return fmt.Sprintf("its AWS roles are being upgraded for %s, since %s", h.Job.Version, When(h.Job.Started))
		},
	})
	HoldRoleJobFailed = define(Entry{
		Reason: "role-job-failed", Rank: RankMember + 3, Clears: AtUntil,
		Message: func(h Hold) string {
			return fmt.Sprintf("the upgrade of its AWS roles for %s failed: %s", h.Job.Version, h.Job.Reason)
		},
		Advice: always("read the Job's log on the job cluster; drover runs it again by itself, or sooner if you delete it"),
	})
)

// roleJobLife is how long a failed job holds its member before it is run again,
// and how long any job is believed by a process that cannot see the job cluster.
const roleJobLife = time.Hour

// JobState is how far a role job has come.
type JobState string

// The states of a role job.
const (
	JobRunning   JobState = "running"
	JobSucceeded JobState = "succeeded"
	JobFailed    JobState = "failed"
)

// RoleJob upgrades a cluster's AWS roles for a version, before that is booked.
type RoleJob struct {
	Version version.Version `json:"version"`
	State   JobState        `json:"state"`
	// Reason says why it failed.
	Reason  string    `json:"reason,omitempty"`
	Started time.Time `json:"started"`
}

// NeedsRoles reports whether the member's roles are upgraded before each booking.
func (m *Member) NeedsRoles() bool {
	return m.OwnsRoles && slices.Contains(m.Policy.GateApprovals, rollout.GateSTS)
}

// FailedRoleJob returns a job whose failure still holds the member, if there is one.
func (m *Member) FailedRoleJob(now time.Time) *RoleJob {
	return m.Memory.roleJob(func(j RoleJob) bool {
		return j.State == JobFailed && m.Version.Less(j.Version) && now.Before(j.Started.Add(roleJobLife))
	})
}

func (m Memory) runningRoleJob() *RoleJob {
	return m.roleJob(func(j RoleJob) bool { return j.State == JobRunning })
}

func (m Memory) roleJob(matches func(RoleJob) bool) *RoleJob {
	if i := slices.IndexFunc(m.Roles, matches); i >= 0 {
		return &m.Roles[i]
	}
	return nil
}

// beforeBooking returns the booking itself, or the role job that must come first.
func beforeBooking(booking Action) Action {
	m := booking.Member
	if !m.NeedsRoles() || m.Memory.roleJob(func(j RoleJob) bool { return j.State == JobSucceeded && j.Version.Equal(booking.Version) }) != nil {
		return booking
	}
	if !m.Roles.Asked() {
		booking.WithoutRoles = true
		return booking
	}
	return Action{Kind: StartRoleJob, Member: m, From: m.Version, Version: booking.Version}
}

// settleRoles returns the jobs to remember. They are stored so that a run without
// the job cluster explains them, and does not book past them.
func (m *Member) settleRoles(now time.Time) []RoleJob {
	if m.Roles.Read() {
		return m.Roles.Value
	}
	return without(m.Memory.Roles, func(j RoleJob) bool { return now.Sub(j.Started) > roleJobLife })
}
