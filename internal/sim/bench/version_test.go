package bench_test

import (
	"testing"

	"drover/internal/sim/bench"
)

// BenchmarkVersion is what every command pays to start.
func BenchmarkVersion(b *testing.B) {
	drover, dir := bench.Build(b), b.TempDir()
	var runs []bench.Usage
	for b.Loop() {
		_, usage := drover.Run(b, dir, "version")
		runs = append(runs, usage)
	}
	bench.Report(b, runs)
}
