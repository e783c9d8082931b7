package bench_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"drover/internal/client/outbound"
	"drover/internal/sim/bench"
	"drover/internal/sim/ocmsim"
)

// BenchmarkService is drover run, from a cold start until it has passed twice over each organization.
// A pass is due every 10 seconds, and /metrics is scraped all the while. Nothing is due.
func BenchmarkService(b *testing.B) {
	drover := bench.Build(b)
	for _, clusters := range []int{10_000, 100_000} {
		b.Run(fmt.Sprintf("clusters=%d", clusters), func(b *testing.B) { scrapedService(b, drover, clusters) })
	}
}

func scrapedService(b *testing.B, drover bench.Binary, clusters int) {
	const passes = 2
	fleet := midRollout(clusters, time.Now())
	fleet.Failures = []ocmsim.Failure{{Kind: ocmsim.Hang}}
	farOff := fmt.Sprintf("0 9 1 %d *", time.Now().AddDate(0, 6, 0).Month())
	for _, org := range fleet.Organizations {
		for _, c := range org.Clusters {
			c.Labels[label+"schedule"] = farOff
		}
	}
	sim, err := ocmsim.New(fleet)
	if err != nil {
		b.Fatal(err)
	}
	sim.Follow(time.Now, 1)
	server := httptest.NewServer(sim)
	defer server.Close()

	var runs []bench.Usage
	var last scrape
	for b.Loop() {
		dir, address := b.TempDir(), freeAddress(b)
		writeInputs(b, dir, server.URL, fleet)
		drover.Run(b, dir, "state", "import", "history", "--state", "state.db")
		_, usage := drover.RunWhile(b, dir, func(ctx context.Context) {
			for last = (scrape{}); last.orgsPassed < len(fleet.Organizations) && outbound.Sleep(ctx, 2*time.Second) == nil; {
				last, err = readScrape(ctx, address, passes)
			}
		}, "run", "--data", "data", "--config", "config.toml", "--state", "state.db", "--listen", address, "--interval", "10s")
		if err != nil || last.clusters != clusters || last.errors > 0 {
			b.Fatalf("want clean passes over %d clusters, got %+v, %v", clusters, last, err)
		}
		runs = append(runs, usage)
	}
	bench.Report(b, runs)
	b.ReportMetric(float64(last.series), "series")
	b.ReportMetric(float64(last.bytes)/(1<<20), "scrape-MiB")
}

func freeAddress(b *testing.B) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// scrape sums up one answer of /metrics.
type scrape struct {
	series, bytes, clusters, errors int
	// orgsPassed counts the organizations that have had enough passes.
	orgsPassed int
}

func readScrape(ctx context.Context, address string, passes int) (s scrape, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/metrics", nil)
	if err != nil {
		return s, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return s, err
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		line := lines.Text()
		s.bytes += len(line) + 1
		if strings.HasPrefix(line, "#") {
			continue
		}
		s.series++
		name, _, _ := strings.Cut(line, "{")
		count, _ := strconv.Atoi(line[strings.LastIndexByte(line, ' ')+1:])
		switch {
		case name == "aus_cluster_upgrade_policy_info":
			s.clusters++
		case name == "aus_organization_reconcile_errors_total":
			s.errors += count
		case name == "aus_organization_reconciled_total" && strings.Contains(line, "advanced-upgrade-scheduler") && count >= passes:
			s.orgsPassed++
		}
	}
	return s, lines.Err()
}
