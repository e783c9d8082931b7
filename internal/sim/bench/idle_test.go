package bench_test

import (
	"net/http/httptest"
	"testing"
	"time"

	"drover/internal/sim/bench"
	"drover/internal/sim/ocmsim"
)

// BenchmarkSecondApply is an apply right after another, over 1,000 clusters with nothing due.
func BenchmarkSecondApply(b *testing.B) {
	idleApplies(b, nothingDue(1000, time.Now()))
}

// BenchmarkManyOrganizations is an apply on SQLite over 2,000 organizations of one cluster with nothing due.
func BenchmarkManyOrganizations(b *testing.B) {
	fleet := allDue(2000, 1, time.Now())
	fleet.Releases = fleet.Releases[:1]
	idleApplies(b, fleet)
}

// idleApplies measures the applies that follow a first one.
func idleApplies(b *testing.B, fleet ocmsim.Fleet) {
	binary := bench.Build(b)
	sim, err := ocmsim.New(fleet)
	if err != nil {
		b.Fatal(err)
	}
	server, dir := httptest.NewServer(sim), b.TempDir()
	defer server.Close()
	writeInputs(b, dir, server.URL, fleet)
	apply := []string{"upgrades", "apply", "--data", "data", "--config", "config.toml", "--state", "state.db"}
	binary.Run(b, dir, apply...)
	first, events := sim.Requests(), len(sim.Events())

	var runs []bench.Usage
	for b.Loop() {
		_, usage := binary.Run(b, dir, apply...)
		runs = append(runs, usage)
	}
	if len(sim.Events()) != events {
		b.Fatalf("the applies were not idle: %v", sim.Events()[events:])
	}
	bench.Report(b, runs)
	b.ReportMetric(float64(first), "requests/first")
	b.ReportMetric(float64(sim.Requests()-first)/float64(len(runs)), "requests/op")
}
