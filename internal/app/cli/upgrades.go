package cli

import (
	"cmp"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	"drover/internal/lib/term"
	"drover/internal/policy/rollout"
	"drover/internal/upgrade"
	"drover/internal/upgrade/report"
)

func (a *app) upgradesCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "upgrades",
		Short: "Plan, book and explain cluster and add-on upgrades",
		Example: `  drover upgrades status
  drover upgrades explain prod-1`,
	}, a.upgradesPlanCommand(), a.upgradesApplyCommand(), a.upgradesStatusCommand(), a.upgradesExplainCommand(),
		a.upgradesForecastCommand(), a.upgradesRouteCommand(), a.upgradesHistoryCommand(), a.freezeCommand(), a.haltCommand(), a.resumeCommand(), a.expediteCommand(), a.acceptCommand(),
		a.approveCommand(), a.skipCommand(), a.ordersCommand(), a.liftCommand())
}

// fleetOptions are the flags of every command that makes a pass over the fleet.
type fleetOptions struct {
	workspace workspace.Config
	upgrades  jobs.UpgradesConfig
	flags     *pflag.FlagSet
}

func (o *fleetOptions) declare(cmd *cobra.Command) {
	o.flags = cmd.Flags()
	declareDataAndState(cmd, &o.workspace)
	declareConcurrency(cmd, &o.workspace)
	declareRepo(cmd, &o.workspace.Repo)
	for _, f := range roleJobFlags(&o.upgrades.RoleJobs) {
		o.flags.Var((*nonEmpty)(f.value), f.name, f.usage)
		complete(cmd, f.name)
	}
	scope := &o.upgrades.Scope
	declareOrgs(cmd, &scope.Env, &scope.OrgIDs, &scope.ExcludeOrgIDs)
	wordsFlag(cmd, &scope.Kinds, "rollout", "only this `kind` of rollout", rollout.AllKinds()...)
	o.flags.BoolVar(&scope.IgnoreSTS, "ignore-sts-clusters", false, "leave STS clusters out of rollouts by labels")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
}

// declareReadOnly adds --at, which a command that writes must not have.
func (o *fleetOptions) declareReadOnly(cmd *cobra.Command) {
	o.declare(cmd)
	declareAt(cmd, &o.upgrades.At)
}

// config completes the flags with qontract-reconcile's variables.
func (o *fleetOptions) config(getenv func(string) string) jobs.UpgradesConfig {
	cfg := o.upgrades
	if getenv("IGNORE_STS_CLUSTERS") != "" && !o.flags.Changed("ignore-sts-clusters") {
		cfg.Scope.IgnoreSTS = true
	}
	for _, f := range roleJobFlags(&cfg.RoleJobs) {
		*f.value = cmp.Or(*f.value, getenv(variableOf(f.name)))
	}
	return cfg
}

func (a *app) upgrades(o *fleetOptions) *jobs.Upgrades {
	cfg := o.config(a.Getenv)
	if a.session != nil {
		cfg.Simulator = a.session.Input
	}
	return jobs.NewUpgrades(a.open(o.workspace), cfg)
}

func planView(result *upgrade.Result) view {
	return view{
		text:     func(w io.Writer, style term.Style) { report.WritePlan(w, style, result) },
		json:     func(w io.Writer) error { return report.WritePlanJSON(w, result) },
		problems: result.AllProblems(),
	}
}
