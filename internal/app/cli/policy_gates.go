package cli

import (
	"github.com/spf13/cobra"

	"drover/internal/labels/policy"
	"drover/internal/lib/problem"
	"drover/internal/lib/version"
)

func (a *app) gatesCommand() *cobra.Command {
	list := a.gateCommand(false, &cobra.Command{
		Use: "gates", Short: "List the version gates that clusters have not agreed to",
		Example: `  drover policy gates
  drover policy gates agree --cluster-name prod-1 --version 4.18`,
	})
	list.AddCommand(a.gateCommand(true, &cobra.Command{
		Use: "agree", Short: "Agree to one gate, or to those of a minor version",
		Example: "  drover policy gates agree --selector sector=stage --version 4.18 --dry-run",
	}))
	return list
}

func (a *app) gateCommand(agree bool, cmd *cobra.Command) *cobra.Command {
	var o policyOptions
	var filter policy.GateFilter
	cmd.RunE = a.policyRun(func(cmd *cobra.Command, _ []string) error {
		if _, ok := version.ParseMinor(filter.Minor); filter.Minor != "" && !ok {
			return problem.Usagef("--version %q: want a minor version, such as 4.18", filter.Minor)
		}
		if agree && filter == (policy.GateFilter{}) {
			return problem.Usagef("name what to agree to with --gate or --version")
		}
		return a.runGates(cmd, &o, filter, agree)
	})
	if agree {
		o.declareWrite(cmd)
	} else {
		o.declare(cmd)
	}
	o.declareClusters(cmd)
	cmd.Flags().Var((*nonEmpty)(&filter.ID), "gate", "only the gate with this `id`")
	cmd.Flags().Var((*nonEmpty)(&filter.Minor), "version", "only the gates of this `minor` version, such as 4.18")
	return cmd
}

func (a *app) runGates(cmd *cobra.Command, o *policyOptions, filter policy.GateFilter, agree bool) error {
	pick, err := o.picker(agree)
	if err != nil {
		return err
	}
	s, err := a.openPolicies(cmd.Context(), o)
	if err != nil {
		return err
	}
	clusters, err := pick(s.Snapshot)
	if err != nil {
		return err
	}
	gates, err := s.OpenGates(cmd.Context(), clusters, filter)
	if err != nil {
		return err
	}
	if agree {
		gates = s.Agree(cmd.Context(), gates, filter, o.dryRun)
	}
	return a.show(view{text: gates.Write, json: asJSON(gates), problems: gates.Problems})
}
