package bench_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"drover/internal/sim/bench"
	"drover/internal/sim/capisim"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade/report"
)

// BenchmarkClusterAPIPlan is a new process that plans the 1,000 Clusters of one management cluster, of which a third are behind.
func BenchmarkClusterAPIPlan(b *testing.B) {
	const clusters, latency, mostRequests = 1000, 50 * time.Millisecond, 10
	management := capisim.Management{Name: "management", Classes: []capisim.Class{{Versions: []string{"1.32.0", "1.33.2"}}}}
	for i := range clusters {
		management.Clusters = append(management.Clusters, capisim.Cluster{
			Name: fmt.Sprintf("tenant-%04d", i), Namespace: fmt.Sprintf("team-%d", i%50), Version: []string{"1.32.0", "1.33.2", "1.33.2"}[i%3],
			Annotations: map[string]string{label + "mutexes": fmt.Sprintf("zone-%d", i%20)},
		})
	}
	sim, err := ocmsim.New(ocmsim.Fleet{Start: time.Now(), ClusterAPI: []capisim.Management{management}})
	if err != nil {
		b.Fatal(err)
	}
	sim.Follow(time.Now, 1)
	kubeconfig, stop := sim.ServeTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		sim.ServeHTTP(w, r)
	}))
	defer stop()
	drover, dir := bench.Build(b), b.TempDir()
	writeFiles(b, dir, map[string]string{"kubeconfig": string(kubeconfig), "data/fleet.yml": `$schema: /drover/fleet-1.yml
name: bench
clusters:
- clusterApi: {kubeconfig: kubeconfig}
  upgradePolicy: {workloads: [web], schedule: '* * * * *', conditions: {soakDays: 0}}
`})

	var runs []bench.Usage
	var doc struct{ Summary report.Summary }
	for b.Loop() {
		out, usage := drover.Run(b, dir, "upgrades", "plan", "--data", "data", "--state", "state.db", "-o", "json")
		runs = append(runs, usage)
		if err := json.Unmarshal(out, &doc); err != nil {
			b.Fatal(err)
		}
		if doc.Summary.Clusters != clusters || doc.Summary.Actions == 0 || sim.Requests() > mostRequests*len(runs) {
			b.Fatalf("after %d requests in %d runs, the plan has %+v", sim.Requests(), len(runs), doc.Summary)
		}
	}
	bench.Report(b, runs)
	b.ReportMetric(float64(sim.Requests())/float64(len(runs)), "requests/op")
}
