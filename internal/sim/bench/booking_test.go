package bench_test

import (
	"fmt"
	"net/http/httptest"
	"testing"
	"time"

	"drover/internal/sim/bench"
	"drover/internal/sim/ocmsim"
)

// allDue is a fleet in which every cluster can be booked at once.
func allDue(orgs, clustersEach int, at time.Time) ocmsim.Fleet {
	fleet := ocmsim.Fleet{Start: at, Releases: []ocmsim.Release{{Version: "4.19.6"}, {Version: newest}}}
	for o := range orgs {
		org := ocmsim.Organization{ID: fmt.Sprint("org-", o), Name: fmt.Sprint("org-", o)}
		for c := range clustersEach {
			org.Clusters = append(org.Clusters, ocmsim.Cluster{
				Name: fmt.Sprintf("c-%d-%d", o, c), Version: "4.19.6",
				Labels: map[string]string{label + "workloads": "web", label + "soak-days": "0", label + "schedule": "0 * * * *"},
			})
		}
		fleet.Organizations = append(fleet.Organizations, org)
	}
	return fleet
}

// BenchmarkBookings is one apply on SQLite that books every cluster of one organization.
func BenchmarkBookings(b *testing.B) {
	binary := bench.Build(b)
	for _, clusters := range []int{250, 1000, 2000} {
		b.Run(fmt.Sprint(clusters), func(b *testing.B) {
			var runs []bench.Usage
			for b.Loop() {
				fleet := allDue(1, clusters, time.Now())
				sim, err := ocmsim.New(fleet)
				if err != nil {
					b.Fatal(err)
				}
				server, dir := httptest.NewServer(sim), b.TempDir()
				writeInputs(b, dir, server.URL, fleet)
				_, usage := binary.Run(b, dir, "upgrades", "apply", "--data", "data", "--config", "config.toml", "--state", "state.db")
				server.Close()
				if booked := len(sim.Events()); booked != clusters {
					b.Fatalf("%d of %d clusters were booked", booked, clusters)
				}
				runs = append(runs, usage)
			}
			bench.Report(b, runs)
			b.ReportMetric(float64(runs[0].CPU.Microseconds())/1000/float64(clusters), "cpu-ms/booking")
		})
	}
}
