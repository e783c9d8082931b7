package ocm

import (
	"context"
	"fmt"
	"time"

	api "drover/internal/client/ocm"
	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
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
	Cluster       api.Cluster
	Version       version.Version
	Now           time.Time
	// Token returns an OCM access token that lasts at least minLife, and when it expires.
	Token func(ctx context.Context, minLife time.Duration) (string, time.Time, error)
}

// readRoleJobs leaves the fact unasked where there is no job cluster.
func (o *Org) readRoleJobs(ctx context.Context, m *plan.Member) plan.Fact[[]plan.RoleJob] {
	if o.access.RoleJobs == nil {
		return plan.Fact[[]plan.RoleJob]{}
	}
	jobs, err := o.roleJobs.Get(ctx, struct{}{}, func() (map[string][]plan.RoleJob, error) { return o.access.RoleJobs.List(ctx, o.Org.ID) })
	if err != nil {
		err = fmt.Errorf("list role jobs: %w", err)
	}
	return plan.FactOf(jobs[m.ID], err)
}

func (o *Org) startRoleJob(ctx context.Context, a plan.Action) error {
	return o.access.RoleJobs.Start(ctx, RoleRequest{
		OrgID: o.Org.ID, OCMURL: o.Org.Env.URL, Cluster: *o.byID[a.Member.ID], Version: a.Version,
		Now: o.access.Clients.Template().Now(), Token: o.Own.AccessToken,
	})
}
