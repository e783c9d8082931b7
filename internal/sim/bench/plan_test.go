package bench_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"drover/internal/sim/bench"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade/report"
)

// BenchmarkColdPlan is a new process that logs in, reads the whole fleet and prints its plan.
func BenchmarkColdPlan(b *testing.B) {
	drover := bench.Build(b)
	for _, size := range []struct {
		clusters int
		latency  time.Duration
	}{{1000, 50 * time.Millisecond}, {10000, 0}} {
		b.Run(fmt.Sprintf("clusters=%d/latency=%s", size.clusters, size.latency), func(b *testing.B) {
			coldPlan(b, drover, size.clusters, size.latency)
		})
	}
}

func coldPlan(b *testing.B, drover bench.Binary, clusters int, latency time.Duration) {
	at, err := time.Parse(time.RFC3339, now)
	if err != nil {
		b.Fatal(err)
	}
	fleet := midRollout(clusters, at)
	sim, err := ocmsim.New(fleet)
	if err != nil {
		b.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		sim.ServeHTTP(w, r)
	}))
	defer server.Close()
	dir := b.TempDir()
	writeInputs(b, dir, server.URL, fleet)
	drover.Run(b, dir, "state", "import", "history", "--state", "state.db")

	var runs []bench.Usage
	var doc struct{ Summary report.Summary }
	for b.Loop() {
		out, usage := drover.Run(b, dir, "upgrades", "plan", "--data", "data", "--config", "config.toml", "--state", "state.db", "--at", now, "-o", "json")
		runs = append(runs, usage)
		if err := json.Unmarshal(out, &doc); err != nil {
			b.Fatal(err)
		}
		if doc.Summary.Clusters != clusters || doc.Summary.Actions == 0 {
			b.Fatalf("want a plan with actions for %d clusters, got %+v", clusters, doc.Summary)
		}
	}
	bench.Report(b, runs)
	b.ReportMetric(float64(sim.Requests())/float64(len(runs)), "requests/op")
	b.ReportMetric(float64(doc.Summary.Actions), "actions/op")
}
