package cli

import (
	"github.com/spf13/cobra"

	"drover/internal/upgrade/report"
)

func (a *app) upgradesPlanCommand() *cobra.Command {
	var fleet fleetOptions
	var detailed bool
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what apply would do, and what waits; write nothing",
		Example: `  drover upgrades plan --data app-interface --config config.toml
  drover upgrades plan --at 2026-03-03T09:30:00Z -o json`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := a.upgrades(&fleet).Plan(cmd.Context())
			if err != nil {
				return err
			}
			v := planView(result)
			v.changes = detailed && report.Summarize(result).Actions > 0
			return a.show(v)
		},
	}
	fleet.declareReadOnly(cmd)
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit with 3 if there are changes and nothing failed")
	return cmd
}
