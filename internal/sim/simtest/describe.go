package simtest

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"drover/internal/lib/term"
	"drover/internal/upgrade/report"
)

// Describe writes what it takes to understand a finding: the fleet, all that happened in order, and what holds each cluster now.
func (w *World) Describe(ctx context.Context, out io.Writer) {
	s := w.Scenario
	for _, o := range s.Orgs {
		fmt.Fprintf(out, "%s: sectors %+v, blocked %v\n", o.ID, o.Sectors, o.Blocked)
		for _, c := range o.Clusters {
			fmt.Fprintf(out, "%s: provider %q, hosted %t, risks in %v, %v\n", c.Name, c.Provider, c.Hosted, c.Risky, c.entry()["upgradePolicy"])
		}
	}
	for _, rule := range s.Brakes {
		fmt.Fprintln(out, "rule", rule.entry())
	}
	for _, line := range w.chronicle() {
		fmt.Fprintln(out, line)
	}
	result := w.Reconciler.Plan(ctx, w.Input)
	for _, o := range s.Orgs {
		for _, c := range o.Clusters {
			report.WriteExplanation(out, term.Style{}, report.Explain(result, c.Name))
		}
	}
}

func (w *World) chronicle() (lines []string) {
	add := func(at time.Time, format string, args ...any) {
		lines = append(lines, at.Format(time.RFC3339)+" "+fmt.Sprintf(format, args...))
	}
	s, record := w.Scenario, w.Record()
	for _, r := range slices.Concat(s.Releases, s.KubeReleases) {
		add(r.At, "release %s", r.Version)
	}
	for _, t := range s.Targets {
		add(t.From, "target %s", t.Minor)
	}
	for _, slip := range s.Slips {
		add(slip.From, "slip until %s: %s %s", slip.Until, slip.Kind, slip.Cluster)
	}
	for _, storm := range s.Storms {
		add(storm.From, "storm until %s", storm.Until)
	}
	for _, o := range s.Outages {
		add(o.From, "outage of %s until %s", o.Cluster, o.Until)
	}
	for _, b := range s.Breakdowns {
		add(b.From, "breakdown of %s until %s", b.Cluster, b.Until)
	}
	for _, o := range record.Orders {
		add(o.At, "order %s %s %s%s%s, until %s, lifted %s", o.Kind, o.Version, o.Sector, o.Cluster, o.By, o.Until, o.Lifted)
	}
	for _, at := range record.Kills {
		add(at, "a pass is cut short")
	}
	for _, a := range record.Answers {
		add(a.At, "check %s of %s on %s: %s %s", a.Check, a.Version, a.Cluster, a.Result, a.ID)
	}
	for _, e := range record.Events {
		add(e.At, "%s %s %s%s %s%s%s%s", e.Cluster, e.Kind, e.NodePool, e.Addon, e.Version, e.Gate, e.Channel, e.Key)
	}
	slices.Sort(lines)
	return lines
}
