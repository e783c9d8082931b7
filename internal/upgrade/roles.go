package upgrade

import (
	"context"
	"fmt"
	"slices"
	"time"

	"drover/internal/ocm"
	"drover/internal/problem"
	"drover/internal/upgrade/plan"
	"drover/internal/version"
)

// RoleJobs runs the jobs that upgrade the AWS roles of classic ROSA STS clusters.
type RoleJobs interface {
	// List returns an organization's jobs by cluster id.
	List(ctx context.Context, orgID string) (map[string][]plan.RoleJob, error)
	// Start begins a job, or replaces a failed one, and does not wait. It may be repeated.
	Start(ctx context.Context, request RoleRequest) error
}

// RoleRequest asks for a cluster's roles to be made fit for a version.
type RoleRequest struct {
	OrgID, OCMURL string
	Cluster       ocm.Cluster
	Version       version.Version
	Now           time.Time
	// Token returns an OCM access token that lasts at least minLife, and when it expires.
	Token func(ctx context.Context, minLife time.Duration) (string, time.Time, error)
}

// readRoleJobs asks the job cluster, if there is one, about the members that could be booked.
func (r *rolloutPass) readRoleJobs(ctx context.Context) {
	due := slices.DeleteFunc(slices.Clone(r.Members), func(m *plan.Member) bool {
		return !m.NeedsRoles() || !m.Behind() && len(m.Memory.Roles) == 0
	})
	if r.org.RoleJobs == nil || len(due) == 0 {
		return
	}
	jobs, err := r.org.RoleJobs.List(ctx, r.ID.OrgID)
	if err != nil {
		err = fmt.Errorf("list role jobs: %w", err)
		r.Problems = append(r.Problems, r.org.failure(err))
	}
	for _, m := range due {
		m.Roles = plan.FactOf(jobs[m.ID], err)
	}
}

func (r *rolloutPass) startRoleJob(ctx context.Context, a plan.Action) error {
	o := r.org
	return o.RoleJobs.Start(ctx, RoleRequest{
		OrgID: r.ID.OrgID, OCMURL: o.Org.Env.URL, Cluster: *o.Clusters[a.Member.ID], Version: a.Version,
		Now: o.Now(), Token: o.reader.Own.AccessToken,
	})
}

// noteRoles fails the run for a failed job, and warns of bookings made without one.
func (r *rolloutPass) noteRoles() {
	for _, m := range r.Members {
		if job := m.FailedRoleJob(r.org.Now()); job != nil {
			r.Problems = append(r.Problems, problem.New(problem.Pos{}, "cluster "+m.Name, "the role upgrade for %s failed: %s", job.Version, job.Reason))
		}
	}
	for _, step := range r.Steps {
		if step.WithoutRoles && (step.Outcome == Planned || step.Outcome == Done) {
			r.Problems = append(r.Problems, problem.Warn(problem.Pos{}, "cluster "+step.Member.Name,
				"%s is booked without upgrading its AWS roles, since no job cluster is configured (--job-controller-cluster)", step.Version))
		}
	}
}
