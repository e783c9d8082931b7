package cli

import (
	"drover/internal/app/jobs"
	"drover/internal/upgrade/provider/ocm/rolejob"
)

// roleJobFlag is a flag that qontract-reconcile also reads from the variable of its name, without a prefix.
type roleJobFlag struct {
	name, usage string
	value       *string
}

func roleJobFlags(cfg *jobs.RoleJobsConfig) []roleJobFlag {
	return []roleJobFlag{
		{"job-controller-cluster", "run ROSA role Jobs on the cluster whose datafile has this `name`", &cfg.Cluster},
		{"job-controller-namespace", "`namespace` of ROSA role Jobs", &cfg.Settings.Namespace},
		{"rosa-job-service-account", "service `account` of ROSA role Jobs", &cfg.Settings.ServiceAccount},
		{"rosa-role", "IAM `role` that a Job assumes in a cluster's AWS account", &cfg.Settings.Role},
		{"rosa-job-image", "`image` that holds rosa (default: " + rolejob.DefaultImage + ")", &cfg.Settings.Image},
	}
}
