package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"drover/internal/app/policyedit"
	"drover/internal/app/workspace"
	"drover/internal/labels/policy"
	"drover/internal/lib/problem"
)

func (a *app) policyCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "policy",
		Short: "Read and edit the upgrade policies that are kept as OCM labels",
		Example: `  drover policy get cluster > policies.json
  drover policy set cluster --selector sector=prod --soak-days 7 --dry-run`,
		PersistentPreRunE: a.finishPolicyParsing,
	},
		group(&cobra.Command{Use: "get", Short: "Print labels as aus-cli's JSON", Example: "  drover policy get sectors"},
			a.getClusterCommand(),
			a.getOrgCommand("sectors", "Print the sectors", func(s policy.Snapshot) any { return s.Sectors() }),
			a.getOrgCommand("blocks", "Print the versions that the organization blocks", func(s policy.Snapshot) any { return s.Blocks() }),
			a.getOrgCommand("inheritance", "Print whom the organization inherits from and publishes to", func(s policy.Snapshot) any { return s.Inheritance() })),
		group(&cobra.Command{Use: "set", Short: "Change labels, from flags or from aus-cli's JSON", Example: "  drover policy set sectors --add-dep prod=stage"},
			a.setClusterCommand(), a.setSectorsCommand(), a.setBlocksCommand(), a.setInheritanceCommand()),
		group(&cobra.Command{Use: "delete", Short: "Remove labels", Example: "  drover policy delete cluster --cluster-name dev-1"},
			a.deleteClusterCommand(), a.deleteSectorsCommand(), a.deleteBlocksCommand(), a.deleteInheritanceCommand()),
		a.gatesCommand())
}

// finishPolicyParsing takes from the environment only where and how to work, never what
// to change: a DROVER_SECTOR meant for `upgrades status` must not move clusters.
func (a *app) finishPolicyParsing(cmd *cobra.Command, _ []string) error {
	names := []string{"output", "data", "config", "concurrency", "ocm-env", "dry-run", "state", "by"}
	if !cmd.Flags().Changed("org") && !cmd.Flags().Changed("org-id") {
		names = append(names, "org-id", "org")
	}
	shared := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag != nil {
			shared.AddFlag(flag)
		}
	}
	if err := flagsFromEnv(shared, a.Getenv); err != nil {
		return err
	}
	a.parsed = true
	return a.checkLocal(cmd)
}

// ausNouns are aus-cli's words for ours.
var ausNouns = map[string][]string{"cluster": {"policies", "policy", "clusters"}, "blocks": {"version-blocks"}}

// policyOptions are the flags of the policy commands.
type policyOptions struct {
	workspace    workspace.Config
	target       policyedit.Target
	dryRun, dump bool
	replace, all bool
	names        []string
	selector     nonEmpty
	by, reason   nonEmpty
}

func (o *policyOptions) declare(cmd *cobra.Command) {
	cmd.Aliases, cmd.ValidArgsFunction = ausNouns[cmd.Name()], cobra.NoFileCompletions
	if cmd.Args == nil {
		cmd.Args = arguments()
	}
	declareData(cmd, &o.workspace)
	declareConcurrency(cmd, &o.workspace)
	cmd.Flags().Var((*nonEmpty)(&o.target.Org), "org", "the organization's `id`, or its name in --data (default: your own, or the only one in --data)")
	cmd.Flags().Var((*nonEmpty)(&o.target.Org), "org-id", "the same as --org, for an `id`")
	cmd.Flags().Var((*nonEmpty)(&o.target.Env), "ocm-env", "look for the organization only in the OCM environment of this `name`")
}

func (o *policyOptions) declareWrite(cmd *cobra.Command) {
	o.declare(cmd)
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "check and show the change, and write nothing")
	declareState(cmd, &o.workspace)
	cmd.Flags().Var(&o.reason, "reason", "why, as `text` for the journal")
	cmd.Flags().Var(&o.by, "by", "`name` of who makes the change (default: your user name)")
}

func (o *policyOptions) declareSet(cmd *cobra.Command, replace string) {
	cmd.Args = cobra.MaximumNArgs(1)
	o.declareWrite(cmd)
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveFilterFileExt)
	cmd.Flags().BoolVar(&o.dump, "dump", false, "print the result as JSON, and write nothing")
	cmd.Flags().BoolVar(&o.replace, "replace", false, replace)
}

func (o *policyOptions) declareClusters(cmd *cobra.Command) {
	o.target.Clusters = true
	cmd.Flags().StringArrayVarP(&o.names, "cluster-name", "c", nil, "the cluster with this `name`, id or subscription id (repeatable)")
	cmd.Flags().VarP(&o.selector, "selector", "l", "the clusters that meet all `terms`, such as sector=prod,workload=web,name=eu-*,team!=red")
}

// picker checks the flags that name clusters, and returns the function that finds them.
func (o *policyOptions) picker(required bool) (func(policy.Snapshot) ([]policy.Cluster, error), error) {
	var selector policy.Selector
	switch {
	case len(o.names) > 0 && o.selector != "":
		return nil, problem.Usagef("give --cluster-name or --selector, not both")
	case slices.Contains(o.names, ""):
		return nil, problem.Usagef("--cluster-name is empty")
	case o.selector != "":
		var err error
		selector, err = policy.ParseSelector(string(o.selector))
		if err != nil {
			return nil, problem.Usagef("--selector: %v", err)
		}
	case required && len(o.names) == 0:
		return nil, problem.Usagef("name the clusters with --cluster-name or --selector")
	}
	return func(s policy.Snapshot) ([]policy.Cluster, error) { return s.Select(o.names, selector) }, nil
}

func (a *app) openPolicies(ctx context.Context, o *policyOptions) (*policyedit.Session, error) {
	s, err := policyedit.Open(ctx, a.open(o.workspace), o.target)
	if err != nil {
		return nil, err
	}
	s.Author = policyedit.Author{By: a.author(o.by), Reason: string(o.reason)}
	return s, nil
}

// readDocument reads the JSON that the argument names, where - is stdin.
func readDocument[T any](a *app, source string) (doc T, err error) {
	text, err := a.readInput(source)
	if err != nil {
		return doc, err
	}
	if source == "-" {
		source = "stdin"
	}
	return policy.Decode[T](source, text)
}

// oneSource demands either a document or some of the flags that say what to change.
func oneSource(cmd *cobra.Command, args []string, flags ...string) error {
	i := slices.IndexFunc(flags, cmd.Flags().Changed)
	switch {
	case cmd.Flags().Changed("replace") && slices.ContainsFunc([]string{"unblock-version", "remove-dep"}, cmd.Flags().Changed):
		return problem.Usagef("--replace starts from nothing, so it would remove more than the flag names; give only one of them")
	case len(args) > 0 && i >= 0:
		return problem.Usagef("give JSON or --%s, not both", flags[i])
	case len(args) == 0 && i < 0:
		return problem.Usagef("nothing to set: give a JSON file, - for stdin, or a flag such as --%s", flags[0])
	}
	return nil
}
