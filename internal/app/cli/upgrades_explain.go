package cli

import (
	"github.com/spf13/cobra"

	"drover/internal/app/api"
)

func (a *app) upgradesExplainCommand() *cobra.Command {
	var fleet fleetOptions
	cmd := &cobra.Command{
		Use:   "explain CLUSTER",
		Short: "Say what holds each newer version of a cluster, and until when",
		Long: `Say what holds each newer version of a cluster, until when, and what to do about it.

CLUSTER is a name, an id, an external id or ORG/NAME. A Cluster API cluster is
NAMESPACE/NAME, or NAME where no other in its fleet has that. Every rollout that
the cluster is in gets a section.`,
		Example: `  drover upgrades explain prod-1
  drover upgrades explain shop/prod-1 --at 2026-03-10 -o json`,
		Args: arguments("CLUSTER"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.ask(cmd.Context(), &api.Explain{Scope: a.scope(&fleet), Cluster: args[0]}, a.upgrades(&fleet))
		},
	}
	fleet.declareReadOnly(cmd)
	a.declareServer(cmd)
	return cmd
}
