package jobs

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"drover/internal/app/workspace"
	"drover/internal/client/outbound"
	"drover/internal/lib/problem"
	"drover/internal/lib/version"
	"drover/internal/runtime/state"
	"drover/internal/upgrade/graphs"
	"drover/internal/upgrade/route"
)

// RouteQuestion asks for the way from a release to a goal.
type RouteQuestion struct {
	From version.Version
	route.Terms
	// Graph is a service's address, a folder or a file.
	Graph string
	// Channel is the one to start in, or only its group. It defaults to stable.
	Channel string
}

// Route needs no fleet, state or login.
func Route(ctx context.Context, host workspace.Host, q RouteQuestion) (route.Answer, error) {
	span := graphs.Span{Where: q.Graph, Channel: cmp.Or(q.Channel, "stable"), Goal: q.Goal.Minor}
	if !strings.Contains(span.Channel, "-") {
		span.Channel += "-" + q.From.Minor().String()
	}
	found := newGraphSource(host).Begin(state.NewMemory(), false, host.Now()).Read(ctx, span)
	if found.Failure != "" {
		return route.Answer{}, errors.New(found.Failure)
	}

	answer := found.Find(q.From, q.Terms)
	answer.Channels = found.Channels
	if !answer.Reachable && found.Missing != "" {
		answer.Problems = append(answer.Problems, problem.Warn(problem.Pos{}, "", "%s", found.Missing))
	}
	return answer, nil
}

// newGraphSource allows plain HTTP, since no secret goes to an update service.
func newGraphSource(host workspace.Host) *graphs.Source {
	return graphs.NewSource(outbound.NewTransport(outbound.Options{UserAgent: host.UserAgent(), Paired: true, Tune: outbound.TrustCertFile(host.Getenv)}))
}
