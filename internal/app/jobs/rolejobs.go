package jobs

import (
	"context"
	"errors"
	"strings"

	"drover/internal/app/workspace"
	"drover/internal/client/kube"
	"drover/internal/data/clusterfile"
	"drover/internal/lib/problem"
	ocmprovider "drover/internal/upgrade/provider/ocm"
	"drover/internal/upgrade/provider/ocm/rolejob"
)

// RoleJobsConfig says where the Jobs run that upgrade the roles of ROSA STS clusters. With no Cluster, none runs.
type RoleJobsConfig struct {
	// Cluster is the name in a cluster's datafile.
	Cluster  string
	Settings rolejob.Settings
}

// Check demands all that a Job needs, or none of it.
func (c RoleJobsConfig) Check() error {
	var given, missing []string
	for _, setting := range []struct{ flag, value string }{
		{"--job-controller-cluster", c.Cluster}, {"--job-controller-namespace", c.Settings.Namespace},
		{"--rosa-job-service-account", c.Settings.ServiceAccount}, {"--rosa-role", c.Settings.Role},
	} {
		if setting.value == "" {
			missing = append(missing, setting.flag)
		} else {
			given = append(given, setting.flag)
		}
	}
	if len(given) == 0 {
		return nil
	}
	if len(missing) > 0 {
		return problem.Usagef("with %s, role Jobs also need %s", given[0], strings.Join(missing, ", "))
	}
	if err := c.Settings.Check(); err != nil {
		return problem.Usagef("role Jobs: %v", err)
	}
	return nil
}

// roleJobs is nil if no job cluster is named. One that cannot be found fails each call, which stops only the clusters that need a Job.
func (u *Upgrades) roleJobs(d workspace.Data) ocmprovider.RoleJobs {
	cfg := u.Config.RoleJobs
	if cfg.Cluster == "" {
		return nil
	}
	var cluster *clusterfile.Cluster
	err := errors.New("--job-controller-cluster names a datafile, and no --data is given")
	if d.Tree != nil {
		cluster, err = clusterfile.Find(d.Tree, cfg.Cluster)
	}
	return &rolejob.Runner{Settings: cfg.Settings, Connect: func(ctx context.Context) (*kube.Client, error) {
		if err != nil {
			return nil, err
		}
		return cluster.Connect(ctx, u.kube, d.Secrets)
	}}
}
