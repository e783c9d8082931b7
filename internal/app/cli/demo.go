package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/app/demo"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/upgrade/report"
	"drover/internal/upgrade/timeline"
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
	var dashboard dashboardOptions
	listen := nonEmpty("127.0.0.1:8080")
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
				return a.serveDemo(cmd.Context(), demo.Eventful(scenario), listen, &dashboard)
			}
			s, err := a.play(cmd.Context(), scenario)
			if err != nil {
				return err
			}
			return a.show(view{json: asJSON(s), problems: s.Problems, text: func(w io.Writer, style term.Style) {
				fmt.Fprint(w, demoIntro, "\n")
				s.write(w, style)
				fmt.Fprint(w, demoOutro)
			}})
		},
	}
	cmd.Flags().BoolVar(&serve, "serve", false, "stop in mid-rollout, and serve the dashboard until interrupted")
	cmd.Flags().Var(&listen, "listen", "`address` for --serve")
	dashboard.declare(cmd)
	return cmd
}

// story is a simulated run, as the demo and a rehearsal tell it.
type story struct {
	*demo.Outcome
	Highlights []demo.Highlight `json:"highlights"`
	// Explanation is of a cluster that still waits at the end, if there is one.
	Explanation *report.Explanation `json:"explanation,omitempty"`
	Problems    problem.List        `json:"problems"`
}

func (a *app) play(ctx context.Context, scenario demo.Scenario) (story, error) {
	world, err := demo.Start(ctx, scenario)
	if err != nil {
		return story{}, err
	}
	defer world.Close()
	bar := a.startProgress("Simulating")
	defer bar.Stop()
	outcome, err := world.Run(ctx, bar.Set)
	if err != nil {
		return story{}, err
	}
	s := story{Outcome: outcome, Highlights: outcome.Highlights(), Problems: append(problem.List{}, outcome.Problems...)}
	if name := outcome.MostHeld(); name != "" {
		s.Explanation = new(report.Explain(outcome.Final, name))
	}
	return s, nil
}

func (s story) write(w io.Writer, style term.Style) {
	s.WritePicture(w, style)
	clusters, pools, addons := s.Upgrades()
	fmt.Fprintf(w, "\nIn %s, %s got %s and %s.\n", term.Count(int(s.End.Sub(s.Start).Round(day)/day), "day"),
		term.Count(len(s.Tracks), "cluster"), term.Count(clusters, "upgrade"), term.Count(pools, "node pool upgrade"))
	if addons > 0 {
		fmt.Fprintf(w, "Their add-ons got %s, which the picture leaves out.\n", term.Count(addons, "upgrade"))
	}
	// Long lines wrap at the picture's width, even in a pipe.
	if style.Width == 0 || style.Width > timeline.PageWidth {
		style.Width = timeline.PageWidth
	}
	table := term.Table{Indent: "  "}
	for _, h := range s.Highlights {
		table.Add(term.Cell{Text: h.At.Format("Jan 02 15:04"), Color: term.Dim}, term.Cell{Text: h.Text})
	}
	table.Write(w, style)
	if e := s.Explanation; e != nil && len(e.Clusters) > 0 {
		command := fmt.Sprintf("$ drover upgrades explain %s --at %s", e.Clusters[0].Place.Cluster, e.At.Format(time.RFC3339))
		fmt.Fprintf(w, "\n%s\n", style.Paint(term.Bold, command))
		report.WriteExplanation(w, style, *e)
	}
}
