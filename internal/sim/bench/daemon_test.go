package bench_test

import (
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"drover/internal/upgrade/provider/connect"
	ocmprovider "drover/internal/upgrade/provider/ocm"

	"drover/internal/client/ocm"
	"drover/internal/data/appinterface"
	"drover/internal/data/config"
	"drover/internal/data/secret"
	"drover/internal/runtime/state"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/report"
)

// BenchmarkIdlePasses is 1,000 passes at the daemon's default interval and cache age, over
// 1,000 clusters in mid-rollout with nothing due. Upgrades that are running never end.
func BenchmarkIdlePasses(b *testing.B) {
	const passes, warmUp = 1000, 100
	for b.Loop() {
		sim, pass := idleFleet(b, func(r *upgrade.Reconciler) { r.Cache = upgrade.NewCache(time.Hour) })
		var early, late footprint
		var requests int
		for i := 1; i <= passes; i++ {
			pass()
			switch i {
			case 1:
				requests = sim.Requests()
			case warmUp:
				early = measure()
			case passes:
				late = measure()
			}
		}
		b.ReportMetric(float64(sim.Requests()-requests)/(passes-1), "requests/pass")
		b.ReportMetric(early.heapMiB, "heap-MiB@100")
		b.ReportMetric(late.heapMiB, "heap-MiB@1000")
		b.ReportMetric(early.goroutines, "goroutines@100")
		b.ReportMetric(late.goroutines, "goroutines@1000")
	}
}

type footprint struct{ heapMiB, goroutines float64 }

func measure() footprint {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return footprint{float64(stats.HeapAlloc) / (1 << 20), float64(runtime.NumGoroutine())}
}

// nothingDue is midRollout with no slot for months, and upgrades that never end.
func nothingDue(clusters int, at time.Time) ocmsim.Fleet {
	fleet := midRollout(clusters, at)
	fleet.Failures = []ocmsim.Failure{{Kind: ocmsim.Hang}}
	schedule := fmt.Sprintf("0 9 1 %d *", at.AddDate(0, 3, 0).Month())
	for _, org := range fleet.Organizations {
		for _, c := range org.Clusters {
			c.Labels[label+"schedule"] = schedule
		}
	}
	return fleet
}

// BenchmarkCronPasses is an hour of applies over the fleet of BenchmarkIdlePasses that share nothing but the state.
func BenchmarkCronPasses(b *testing.B) {
	const passes = 12
	for b.Loop() {
		sim, pass := idleFleet(b, func(r *upgrade.Reconciler) { r.StoreFactsFor = time.Hour })
		pass()
		first := sim.Requests()
		for range passes {
			pass()
		}
		b.ReportMetric(float64(first), "requests/first")
		b.ReportMetric(float64(sim.Requests()-first)/passes, "requests/pass")
	}
}

func idleFleet(b *testing.B, remember func(*upgrade.Reconciler)) (sim *ocmsim.Sim, pass func()) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	at, err := time.Parse(time.RFC3339, now)
	check(err)
	fleet := nothingDue(1000, at)
	sim, err = ocmsim.New(fleet)
	check(err)
	server, dir := httptest.NewServer(sim), b.TempDir()
	b.Cleanup(server.Close)
	writeInputs(b, dir, server.URL, fleet)
	cfg, err := config.Load(filepath.Join(dir, "config.toml"))
	check(err)
	store, err := state.OpenSQLite(filepath.Join(dir, "state.db"), false)
	check(err)
	b.Cleanup(func() { check(store.Close()) })
	r := &upgrade.Reconciler{Store: store, Now: sim.Now}
	remember(r)
	connector := connect.Connector{OCM: ocmprovider.Access{Clients: ocm.NewPool(ocm.Config{Now: sim.Now}), Secrets: secret.FromConfig(cfg)}}
	return sim, func() {
		tree, err := appinterface.Folder(dir).Load(b.Context())
		check(err)
		if s := report.Summarize(r.Apply(b.Context(), upgrade.InputFromTree(tree, connector, upgrade.Scope{}))); s.Clusters != 1000 || s.Actions+s.Errors > 0 {
			b.Fatalf("want an idle pass over 1,000 clusters, got %+v", s)
		}
		sim.Advance(5 * time.Minute)
	}
}
