package bench_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"drover/internal/sim/bench"
)

// BenchmarkLargeTree is a new process that loads and validates the saas files of a tree of 50,000 datafiles. They need a tenth of it.
func BenchmarkLargeTree(b *testing.B) {
	const all, registry = 50_000, "registry.example.com"
	drover, dir, files := bench.Build(b), b.TempDir(), deliveryBasics(registry)
	for i := 0; len(files) < all/10; i++ {
		name := fmt.Sprint("service-", i)
		maps.Copy(files, service(name, "https://github.com/acme/"+name, registry))
	}
	other := "$schema: /access/user-1.yml\npermissions:\n" + strings.Repeat("- name: some-name\n  labels: {team: sre, tier: 1}\n  path: /some/where.yml\n", 14)
	for i := len(files); i < all; i++ {
		files[fmt.Sprintf("data/teams/%d/%d.yml", i/25, i)] = other
	}
	writeFiles(b, dir, files)
	var runs []bench.Usage
	for b.Loop() {
		out, usage := drover.Run(b, dir, "validate", "--files", "saas", "--data", "data")
		runs = append(runs, usage)
		if !strings.HasPrefix(string(out), "No errors") {
			b.Fatalf("got %s", out)
		}
	}
	bench.Report(b, runs)
}
