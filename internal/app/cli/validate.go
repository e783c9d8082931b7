package cli

import (
	"github.com/spf13/cobra"

	"drover/internal/app/jobs"
)

func (a *app) validateCommand() *cobra.Command {
	var fleet fleetOptions
	var cfg jobs.ValidateConfig
	cmd := &cobra.Command{
		Use:   "validate",
		Short: "Report every mistake in the data, with file and line",
		Long: `Report every mistake in the data, with file and line.

With --data it reads all the files and nothing else: no cluster, no OCM, no secrets.
With --live, or with no --data, it also makes a plan, which checks the labels
in OCM, each cluster of a fleet, the secrets and the state. Flags that narrow a
run narrow only that.`,
		Example: `  drover validate --data app-interface
  drover validate --live --data app-interface --config config.toml
  drover validate --users users.yml`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			v, err := jobs.Validate(cmd.Context(), a.upgrades(&fleet), cfg)
			if err != nil {
				return err
			}
			return a.show(view{text: asLine("%s", v.Verdict()), json: asJSON(v), problems: v.Problems})
		},
	}
	fleet.declare(cmd)
	declareLabelPrefixes(cmd, &cfg.Labels)
	cmd.Flags().BoolVar(&cfg.Live, "live", false, "also check the labels in OCM and the clusters of fleets (implied with no --data)")
	wordsFlag(cmd, &cfg.Kinds, "files", "check only the files of this `kind`", "upgrades", "saas", "labels")
	cmd.Flags().Var((*nonEmpty)(&cfg.UsersFile), "users", "also check this users `file`; with no data, check only that")
	onlyTyped(cmd, "users")
	return cmd
}
