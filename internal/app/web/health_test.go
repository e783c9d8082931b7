package web_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"drover/internal/app/web"
	"drover/internal/delivery/trigger"
	"drover/internal/runtime/daemon"
	"drover/internal/runtime/shard"
	"drover/internal/runtime/state"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/job"
)

func TestPagesKeepTheLastKnownStateWhilePassesFail(t *testing.T) {
	world, log := largeWorld(t), slog.New(slog.DiscardHandler)
	var passes *daemon.Daemon[upgrade.Input]
	upgrades := job.New(job.Config{
		Reconciler: world.Reconciler, DryRun: true, Log: log, Shard: shard.Shard{Count: 1}, Skipping: func() bool { return passes.Skips(job.Name) },
	})
	metrics := daemon.NewMetrics(daemon.Identity{Shards: 1})
	metrics.AddSource(upgrades.Collect)
	scrape := metrics.Handler(log)
	var unreadable error
	passes = daemon.New(daemon.Config[upgrade.Input]{
		Load: func(context.Context) (upgrade.Input, error) { return world.Input, unreadable },
		Jobs: []daemon.Job[upgrade.Input]{{
			Name: job.Name, Integrations: job.Integrations(nil),
			Begin: func(ctx context.Context, in upgrade.Input) (daemon.Work, error) { return upgrades.Begin(ctx, in), nil },
		}},
		Timeout: time.Minute, Now: world.Sim.Now, Log: log, Metrics: metrics,
	})
	h := web.New(t.Context(), web.Config{
		Upgrades: upgrades.Latest, LastKnown: upgrades.LastKnown, Failures: passes.Failures,
		Store: func() state.Store { return world.Reconciler.Store }, Now: world.Sim.Now,
	})
	passes.Once(t.Context())
	shows(t, h, "/", "ingress drops", "!have failed", "!last known")
	shows(t, scrape, "/", "drover_clusters{")

	unreadable = errors.New("data: no such folder")
	passes.Once(t.Context())
	for page, route := range map[string]string{"/": "/fleet", "/forecast": "/forecast", "/history": "/history", "/deploys": "/deploys"} {
		shows(t, h, page, "Passes of the upgrades job have failed since", "data: no such folder", "last known state")
		shows(t, h, "/api/v1"+route, `"failing":[{"job":"upgrades"`)
	}
	shows(t, scrape, "/", "drover_organization_last_pass_timestamp_seconds{", "!drover_clusters{")

	unreadable = nil
	world.Sim.Inject(ocmsim.Fault{Path: "*", Status: http.StatusServiceUnavailable, Times: -1})
	passes.Once(t.Context())
	shows(t, h, "/", "have failed", "503", "last known state", "ingress drops", "shop/prod-1<", "is-old")
	shows(t, h, "/clusters/bank/vault", "last known state", "<h1>bank/vault", "audit")
	shows(t, h, "/api/v1/clusters", `"cluster":"vault"`, `"old":[{"org":"bank"`)
	shows(t, h, "/api/v1/forecast", `"clusters":[]`, `"done":null`)
	shows(t, scrape, "/", "!drover_clusters{", "!drover_brake_clusters{")

	world.Sim.ClearFaults()
	passes.Once(t.Context())
	shows(t, h, "/", "ingress drops", "!have failed", "!last known")
}

func TestFailingTriggersDoNotSayThatNothingWaits(t *testing.T) {
	h := web.New(t.Context(), web.Config{
		Store: func() state.Store { return nil }, Now: time.Now, Triggers: func() *trigger.Result { return &trigger.Result{} },
		Failures: func() []daemon.Failure { return []daemon.Failure{{Job: "triggers", Cause: "start with --init"}} },
	})
	shows(t, h, "/deploys", "start with --init", "What waits is not known", "!No such trigger waits")
}
