package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	ocmprovider "drover/internal/upgrade/provider/ocm"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"drover/internal/client/kube"
	"drover/internal/data/clusterfile"
	"drover/internal/upgrade"
	"drover/internal/upgrade/provider/ocm/rolejob"
)

// roleJobOptions say where the Jobs run that upgrade the roles of ROSA STS clusters.
type roleJobOptions struct {
	cluster  string
	settings rolejob.Settings
	flags    *pflag.FlagSet
	// pool outlives a pass, so that a service keeps its connections.
	pool *kube.Pool
}

// roleJobFlag is a flag that qontract-reconcile also reads from the variable of its name, without a prefix.
type roleJobFlag struct {
	name, usage string
	value       *string
	optional    bool
}

func (o *roleJobOptions) table() []roleJobFlag {
	return []roleJobFlag{
		{name: "job-controller-cluster", value: &o.cluster, usage: "run ROSA role Jobs on the cluster whose datafile has this `name`"},
		{name: "job-controller-namespace", value: &o.settings.Namespace, usage: "`namespace` of ROSA role Jobs"},
		{name: "rosa-job-service-account", value: &o.settings.ServiceAccount, usage: "service `account` of ROSA role Jobs"},
		{name: "rosa-role", value: &o.settings.Role, usage: "IAM `role` that a Job assumes in a cluster's AWS account"},
		{name: "rosa-job-image", value: &o.settings.Image, usage: "`image` that holds rosa (default: " + rolejob.DefaultImage + ")", optional: true},
	}
}

func (o *roleJobOptions) declare(cmd *cobra.Command) {
	o.flags = cmd.Flags()
	for _, f := range o.table() {
		o.flags.Var((*nonEmpty)(f.value), f.name, f.usage)
		complete(cmd, f.name)
	}
}

// resolve adds qontract-reconcile's variables to the flags, and checks that they make a whole.
func (o *roleJobOptions) resolve(getenv func(string) string, scope *upgrade.Scope) error {
	if getenv("IGNORE_STS_CLUSTERS") != "" && !o.flags.Changed("ignore-sts-clusters") {
		scope.IgnoreSTS = true
	}
	var given, missing []string
	for _, f := range o.table() {
		*f.value = cmp.Or(*f.value, getenv(strings.ToUpper(strings.ReplaceAll(f.name, "-", "_"))))
		switch {
		case f.optional:
		case *f.value == "":
			missing = append(missing, "--"+f.name)
		default:
			given = append(given, "--"+f.name)
		}
	}
	if len(given) == 0 {
		return nil
	}
	if len(missing) > 0 {
		return usagef("with %s, role Jobs also need %s", given[0], strings.Join(missing, ", "))
	}
	if err := o.settings.Check(); err != nil {
		return usagef("role Jobs: %v", err)
	}
	return nil
}

// schemas returns the datafiles that role Jobs need.
func (o *roleJobOptions) schemas() []string {
	if o.cluster == "" {
		return nil
	}
	return []string{clusterfile.Schema}
}

// runner is nil if no job cluster is named. One that cannot be found fails each call, which stops only the clusters that need a Job.
func (o *roleJobOptions) runner(d data, getenv func(string) string) ocmprovider.RoleJobs {
	if o.cluster == "" {
		return nil
	}
	if o.pool == nil {
		o.pool = kube.NewPool(userAgent(), getenv)
	}
	var cluster *clusterfile.Cluster
	err := errors.New("--job-controller-cluster names a datafile, and no --data is given")
	if d.tree != nil {
		cluster, err = clusterfile.Find(d.tree, o.cluster)
	}
	return &rolejob.Runner{Settings: o.settings, Connect: func(ctx context.Context) (*kube.Client, error) {
		if err != nil {
			return nil, err
		}
		return cluster.Connect(ctx, o.pool, d.secrets)
	}}
}
