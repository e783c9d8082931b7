package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/app/demo"
	"drover/internal/app/service"
	"drover/internal/lib/term"
)

const day = 24 * time.Hour

const demoIntro = `drover upgrades a fleet of clusters in waves. Here it runs against simulators: stage and canary are
in OCM, prod is self-managed OpenShift, and the batch sectors belong to Cluster API.
Each sector follows the one before it, and waits until a release has soaked: six clusters that run
it for two days earn 12 cluster-days. One release fails on the canaries, and drover stops it there.
OpenShift's release dates are from openshift/cincinnati-graph-data; the rest is made up.
`

const demoOutro = `
Next: 'drover upgrades status' reads your own fleet and changes nothing. Before it, run
      'ocm login', or make a fleet file with 'drover init --kubeconfig FILE'.
      'drover demo --serve' shows this fleet in the dashboard.
      'drover sim --help' shows how to rehearse a policy of your own.
`

func (a *app) demoCommand() *cobra.Command {
	var serve bool
	dashboard := service.DashboardConfig{Address: "127.0.0.1:8080"}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch a month of upgrades on a simulated fleet; no account needed",
		Long: `Watch a month of upgrades on a simulated fleet.

The real reconciler talks to simulators of OCM, OpenShift and Cluster API, and
keeps its state in memory. It needs no account or network, and writes no file.`,
		Example:           "  drover demo\n  drover demo --serve",
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			scenario, err := demo.Shop(cmd.Context())
			if err != nil {
				return err
			}
			if serve {
				return demo.Serve(cmd.Context(), a.host, demo.Eventful(scenario), dashboard)
			}
			s, err := demo.Play(cmd.Context(), a.host, scenario)
			if err != nil {
				return err
			}
			return a.show(view{json: asJSON(s), problems: s.Problems, text: func(w io.Writer, style term.Style) {
				fmt.Fprint(w, demoIntro, "\n")
				s.Write(w, style)
				fmt.Fprint(w, demoOutro)
			}})
		},
	}
	cmd.Flags().BoolVar(&serve, "serve", false, "stop in mid-rollout, and serve the dashboard, where you can try orders, until interrupted")
	cmd.Flags().Var((*nonEmpty)(&dashboard.Address), "listen", "`address` for --serve")
	declareDashboard(cmd, &dashboard)
	return cmd
}
