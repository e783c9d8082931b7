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

const demoIntro = `drover upgrades a fleet of OpenShift clusters in waves. Here it runs against a simulated OCM.
Each sector follows the one before it, and waits until a release has soaked: six clusters that run
it for two days earn 12 cluster-days. One release fails on the canaries, and drover stops it there.
Release dates are from openshift/cincinnati-graph-data; the failures are made up.
`

const demoOutro = `
Next: 'drover upgrades status' reads your own fleet and changes nothing ('ocm login' first).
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

The real reconciler talks HTTP to the OCM simulator on loopback, and keeps its
state in memory. It needs no account or network, and writes no file.`,
		Example:           "  drover demo\n  drover demo --serve",
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			scenario, err := demo.Shop()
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
	cmd.Flags().BoolVar(&serve, "serve", false, "stop in mid-rollout, and serve the dashboard until interrupted")
	cmd.Flags().Var((*nonEmpty)(&dashboard.Address), "listen", "`address` for --serve")
	declareDashboard(cmd, &dashboard)
	return cmd
}
