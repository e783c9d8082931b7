package plan

import (
	"fmt"
	"slices"
	"time"

	"drover/internal/lib/version"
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

// roleRequirements has the role job that must have succeeded before the booking. While it runs, the member is busy.
func (p *pass) roleRequirements(m *Member, v version.Version) []requirement {
	switch {
	case m.FailedRoleJob(p.now) != nil:
		return []requirement{{state: pending}}
	case m.lacksRoleJob(v) && m.Roles.Asked():
		return []requirement{{state: due, ahead: true, action: Action{Kind: StartRoleJob, Member: m, From: m.Version, Version: v}}}
	}
	return nil
}

// lacksRoleJob reports whether the member's roles are still to be upgraded for a version.
func (m *Member) lacksRoleJob(v version.Version) bool {
	return m.NeedsRoles && m.Memory.roleJob(func(j RoleJob) bool { return j.State == JobSucceeded && j.Version.Equal(v) }) == nil
}

// settleRoles returns the jobs to remember. They are stored so that a run without
// the job cluster explains them, and does not book past them.
func (m *Member) settleRoles(now time.Time) []RoleJob {
	if m.Roles.Read() {
		return m.Roles.Value
	}
	return without(m.Memory.Roles, func(j RoleJob) bool { return now.Sub(j.Started) > roleJobLife })
}
