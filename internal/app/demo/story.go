package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"drover/internal/app/identity"
	"drover/internal/app/service"
	"drover/internal/app/workspace"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/upgrade/report"
	"drover/internal/upgrade/timeline"
)

// Story is a simulated run, as the demo and a rehearsal tell it.
type Story struct {
	*Outcome
	Highlights []Highlight `json:"highlights"`
	// Explanation is of a cluster that still waits at the end, if there is one.
	Explanation *report.Explanation `json:"explanation,omitempty"`
	Problems    problem.List        `json:"problems"`
}

// Play runs a scenario to its end.
func Play(ctx context.Context, host workspace.Host, scenario Scenario) (Story, error) {
	world, err := Start(ctx, scenario)
	if err != nil {
		return Story{}, err
	}
	defer world.Close()
	outcome, err := world.runWithProgress(ctx, host)
	if err != nil {
		return Story{}, err
	}
	s := Story{Outcome: outcome, Highlights: outcome.Highlights(), Problems: append(problem.List{}, outcome.Problems...)}
	if name := outcome.MostHeld(); name != "" {
		s.Explanation = new(report.Explain(outcome.Final, name))
	}
	return s, nil
}

// Serve runs a scenario to its end, and serves its dashboard until ctx ends.
func Serve(ctx context.Context, host workspace.Host, scenario Scenario, dashboard service.DashboardConfig) error {
	listener, access, err := dashboard.Listen(ctx, host, slog.New(slog.NewTextHandler(host.Stderr, nil)))
	if err != nil {
		return err
	}
	defer listener.Close()
	if access.Closed() {
		return problem.Usagef("%s", identity.HowToOpen)
	}
	world, err := Start(ctx, scenario)
	if err != nil {
		return err
	}
	defer world.Close()
	outcome, err := world.runWithProgress(ctx, host)
	if err != nil {
		return err
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: world.Dashboard(ctx, outcome.Final, access)}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	host.Notef("Serving the dashboard of a simulated fleet on http://%s until interrupted.", listener.Addr())
	host.Notef("Try an order under Waiting: it reaches only the simulator.")
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (w *World) runWithProgress(ctx context.Context, host workspace.Host) (*Outcome, error) {
	bar := host.StartProgress("Simulating")
	defer bar.Stop()
	return w.Run(ctx, bar.Set)
}

// Write prints the story as text, less its problems.
func (s Story) Write(w io.Writer, style term.Style) {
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
