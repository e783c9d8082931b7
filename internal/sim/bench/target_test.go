package bench_test

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"drover/internal/sim/bench"
	"drover/internal/sim/ocmsim"
)

// BenchmarkTargetedPlan is ColdPlan on 10,000 clusters, in turn without and with a target, an update graph and a deadline.
func BenchmarkTargetedPlan(b *testing.B) {
	drover := bench.Build(b)
	at, err := time.Parse(time.RFC3339, now)
	if err != nil {
		b.Fatal(err)
	}
	fleet := midRollout(10000, at)
	sim, err := ocmsim.New(fleet)
	if err != nil {
		b.Fatal(err)
	}
	server := httptest.NewServer(sim)
	defer server.Close()
	dir := b.TempDir()
	writeInputs(b, dir, server.URL, fleet)
	writeFiles(b, dir, map[string]string{
		"graph.json":      denseGraph(),
		"rules/rules.yml": "$schema: /drover/rollout-rules-1.yml\nrules: [{updateGraph: graph.json, target: {version: '4.21', by: 2026-12-01}}]\n",
	})
	drover.Run(b, dir, "state", "import", "history", "--state", "state.db")

	plan := func(targeted bool) time.Duration {
		args := []string{"upgrades", "plan", "--data", "data", "--config", "config.toml", "--state", "state.db", "--at", now, "-o", "json"}
		if targeted {
			args = append(args, "--data", "rules")
		}
		out, usage := drover.Run(b, dir, args...)
		if bytes.Contains(out, []byte(`"4.21"`)) != targeted || !bytes.Contains(out, []byte(`"planned"`)) {
			b.Fatalf("want a plan with actions; with a target: %t", targeted)
		}
		return usage.CPU
	}
	var without, with time.Duration
	for b.Loop() {
		without += plan(false)
		with += plan(true)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(without.Seconds()/float64(b.N), "plain-cpu-s/op")
	b.ReportMetric(with.Seconds()/float64(b.N), "targeted-cpu-s/op")
	b.ReportMetric(float64(with)/float64(without), "ratio")
}

// denseGraph has 40 patches of each of four minors, with an edge to every later release of the same minor and the next.
func denseGraph() string {
	const minors, patches = 4, 40
	var nodes, edges []string
	for from := range minors * patches {
		nodes = append(nodes, fmt.Sprintf(`{"version": "4.%d.%d"}`, 18+from/patches, from%patches))
		for to := from + 1; to < min(from/patches+2, minors)*patches; to++ {
			edges = append(edges, fmt.Sprintf("[%d,%d]", from, to))
		}
	}
	return fmt.Sprintf(`{"nodes": [%s], "edges": [%s]}`, strings.Join(nodes, ","), strings.Join(edges, ","))
}
