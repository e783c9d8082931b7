package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"drover/internal/app/policyedit"
	"drover/internal/labels/policy"
	"drover/internal/lib/problem"
)

func (a *app) getClusterCommand() *cobra.Command {
	var o policyOptions
	cmd := &cobra.Command{
		Use:     "cluster",
		Short:   "Print the policies of clusters",
		Example: "  drover policy get cluster --selector sector=prod",
		RunE: a.policyRun(func(cmd *cobra.Command, _ []string) error {
			pick, err := o.picker(false)
			if err != nil {
				return err
			}
			s, err := a.openPolicies(cmd.Context(), &o)
			if err != nil {
				return err
			}
			clusters, err := pick(s.Snapshot)
			if err != nil {
				return err
			}
			return a.showDocument(s.Policies(clusters))
		}),
	}
	o.declare(cmd)
	o.declareClusters(cmd)
	return cmd
}

func (a *app) setClusterCommand() *cobra.Command {
	var o policyOptions
	cmd := &cobra.Command{
		Use:   "cluster [FILE | -]",
		Short: "Set the policies of clusters",
		Long: `Set the policies of clusters.

Flags change only the parts that they name, and an empty value removes a part.
JSON gives each cluster that it names exactly that policy.`,
		Example: `  drover policy set cluster -c stage-1 --schedule weekdays --workload web --soak-days 0
  drover policy set cluster --selector sector=prod --soak-days 7 --dry-run
  drover policy set cluster policies.json`,
		RunE: a.policyRun(func(cmd *cobra.Command, args []string) error {
			if err := oneSource(cmd, args, "schedule", "workload", "soak-days", "sector", "mutex", "blocked-versions", "block-version", "unblock-version"); err != nil {
				return err
			}
			if len(args) == 0 {
				patch, err := patchFromFlags(cmd)
				if err != nil {
					return err
				}
				patch.Replace = o.replace
				return a.editClusters(cmd, &o, func(s policy.Snapshot, clusters []policy.Cluster) policy.Plan {
					return s.PatchPolicies(clusters, patch)
				})
			}
			if len(o.names) > 0 || o.selector != "" {
				return problem.Usagef("JSON names its own clusters; leave out --cluster-name and --selector")
			}
			policies, err := readDocument[[]policy.Policy](a, args[0])
			if err != nil {
				return err
			}
			return a.editPolicies(cmd.Context(), &o, func(s *policyedit.Session) (policy.Plan, error) { return s.SetPolicies(policies), nil })
		}),
	}
	o.declareSet(cmd, "remove the parts of the policy that no flag names")
	o.declareClusters(cmd)
	flags := cmd.Flags()
	flags.StringP("schedule", "s", "", "when upgrades may start: `cron` in UTC, weekdays (Monday to Thursday) or anytime")
	flags.StringArrayP("workload", "w", nil, "a `name` that soak time is counted under (repeatable)")
	flags.StringP("soak-days", "d", "", "the `days` that a version must have soaked (0 for a new policy)")
	flags.String("sector", "", "the sector's `name`")
	flags.StringArrayP("mutex", "m", nil, "the `name` of a lock that an upgrade holds (repeatable)")
	flags.StringArrayP("blocked-versions", "b", nil, "a `pattern` of the whole list of blocked versions (repeatable)")
	flags.StringArray("block-version", nil, "add this `pattern` to the blocked versions (repeatable)")
	flags.StringArray("unblock-version", nil, "take this `pattern` from the blocked versions (repeatable)")
	complete(cmd, "schedule", "weekdays", "anytime")
	return cmd
}

func patchFromFlags(cmd *cobra.Command) (patch policy.Patch, err error) {
	for name, field := range map[string]**string{"schedule": &patch.Schedule, "soak-days": &patch.SoakDays, "sector": &patch.Sector} {
		if flag := cmd.Flags().Lookup(name); flag.Changed {
			*field = new(flag.Value.String())
		}
	}
	for name, field := range map[string]**policy.List{"workload": &patch.Workloads, "mutex": &patch.Mutexes} {
		if cmd.Flags().Changed(name) {
			*field = new(strings.Split(strings.Join(flagValues(cmd, name), ","), ","))
		}
	}
	if cmd.Flags().Changed("blocked-versions") {
		patch.Blocked = &policy.List{}
		if !slices.Equal(flagValues(cmd, "blocked-versions"), []string{""}) {
			*patch.Blocked, err = patternFlag(cmd, "blocked-versions")
			if err != nil {
				return patch, err
			}
		}
	}
	patch.Block, err = patternFlag(cmd, "block-version")
	if err != nil {
		return patch, err
	}
	patch.Unblock, err = patternFlag(cmd, "unblock-version")
	return patch, err
}

// flagValues returns a repeatable flag's values as typed, which GetStringArray does not: it passes them through CSV.
func flagValues(cmd *cobra.Command, name string) []string {
	return cmd.Flags().Lookup(name).Value.(interface{ GetSlice() []string }).GetSlice()
}

func patternFlag(cmd *cobra.Command, name string) ([]string, error) {
	patterns := flagValues(cmd, name)
	if err := policy.CheckItems(patterns...); err != nil {
		return nil, problem.Usagef("--%s: %v", name, err)
	}
	return patterns, nil
}

func (a *app) deleteClusterCommand() *cobra.Command {
	var o policyOptions
	cmd := &cobra.Command{
		Use:     "cluster",
		Short:   "Remove every upgrade label of clusters, gate approvals included",
		Example: "  drover policy delete cluster --cluster-name dev-1",
		RunE: a.policyRun(func(cmd *cobra.Command, _ []string) error {
			return a.editClusters(cmd, &o, policy.Snapshot.DeletePolicies)
		}),
	}
	o.declareWrite(cmd)
	o.declareClusters(cmd)
	return cmd
}

func (a *app) editClusters(cmd *cobra.Command, o *policyOptions, edit func(policy.Snapshot, []policy.Cluster) policy.Plan) error {
	pick, err := o.picker(true)
	if err != nil {
		return err
	}
	return a.editPolicies(cmd.Context(), o, func(s *policyedit.Session) (policy.Plan, error) {
		clusters, err := pick(s.Snapshot)
		if err != nil {
			return policy.Plan{}, err
		}
		return edit(s.Snapshot, clusters), nil
	})
}
