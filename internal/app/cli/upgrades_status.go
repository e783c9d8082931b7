package cli

import (
	"github.com/spf13/cobra"

	"drover/internal/app/api"
	"drover/internal/upgrade/report"
)

func (a *app) upgradesStatusCommand() *cobra.Command {
	var fleet fleetOptions
	var filter report.Filter
	cmd := &cobra.Command{
		Use:   "status",
		Short: "List every cluster with its version, status and the reason for it",
		Example: `  drover upgrades status
  drover upgrades status --sector prod --status waiting
  drover upgrades status --all`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.ask(cmd.Context(), &api.Status{Scope: a.scope(&fleet), Filter: filter}, a.upgrades(&fleet))
		},
	}
	fleet.declareReadOnly(cmd)
	a.declareServer(cmd)
	wordsFlag(cmd, &filter.Sectors, "sector", "show only the sector of this `name`")
	wordsFlag(cmd, &filter.Statuses, "status", "show only this `status`", report.Statuses()...)
	cmd.Flags().BoolVar(&filter.All, "all", false, "also list the clusters that have no policy, or OCM's automatic upgrades on")
	return cmd
}
