package upgrade

import (
	"cmp"
	"context"

	"drover/internal/lib/problem"
	"drover/internal/lib/version"
	"drover/internal/upgrade/graphs"
	"drover/internal/upgrade/plan"
)

// readGraphs gives each OpenShift cluster the update graph that its rules name.
func (r *rolloutPass) readGraphs(ctx context.Context) {
	if r.rollout.ID.Addon != "" || r.rollout.ID.Stream == plan.Kubernetes {
		return
	}
	read := map[graphs.Span]graphs.Found{}
	for _, m := range r.rollout.Members {
		if m.Terms.UpdateGraph == "" || m.Version.IsZero() {
			continue
		}
		span := spanOf(m, r.pass.Input.Foresee)
		found, known := read[span]
		if !known {
			found = r.pass.graphs.Read(ctx, span)
			read[span] = found
			r.note(found.Problems...)
		}
		if !known && found.Missing != "" && m.Steered() {
			r.note(problem.Warn(problem.Pos{}, "", "%s, so routes to %s do without", found.Missing, m.Terms.Target))
		}
		m.Graph = found.Graph
	}
}

// spanOf returns the channels that matter to a member: up to its target, or else as far as the pass looks.
func spanOf(m *plan.Member, foresee bool) graphs.Span {
	span := graphs.Span{Where: m.Terms.UpdateGraph, Channel: m.Channel, Goal: m.Terms.Target.Minor}
	minor := m.Version.Minor()
	if span.Channel == "" {
		span.Channel = cmp.Or(m.ChannelGroup, "stable") + "-" + minor.String()
	}
	if m.Terms.Target.IsZero() && !foresee {
		span.Goal = version.Minor{X: minor.X, Y: minor.Y + 1}
	}
	return span
}
