package bench_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"drover/internal/sim/bench"
	"drover/internal/sim/kubesim"
	"drover/internal/sim/ocmsim"
	"drover/internal/sim/openshiftsim"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

// BenchmarkIdleOpenShift is a new process that applies a fleet of self-managed clusters, none of which has anything due.
// Half are offered a minor behind an admin gate. Each has a TLS connection of its own.
func BenchmarkIdleOpenShift(b *testing.B) {
	drover := bench.Build(b)
	for _, hanging := range []int{0, 100} {
		b.Run(fmt.Sprintf("clusters=1000/hanging=%d", hanging), func(b *testing.B) { idleOpenShift(b, drover, 1000, hanging) })
	}
}

func idleOpenShift(b *testing.B, drover bench.Binary, clusters, hanging int) {
	world := ocmsim.Fleet{Start: time.Now().UTC(), Releases: []ocmsim.Release{{Version: "4.18.21"}, {Version: "4.18.22"}, {Version: newest}}}
	fleet := "$schema: /drover/fleet-1.yml\nname: edge\nclusters:\n"
	for i := range clusters {
		c := openshiftsim.Cluster{Name: fmt.Sprintf("store-%04d", i), Version: newest, Channel: "stable-4.20", Access: kubesim.Access{Latency: 50 * time.Millisecond}}
		if i%2 == 0 {
			c.Version, c.Channel, c.AdminGates = "4.18.20", "stable-4.19", []string{"ack-4.18-api-removals"}
		}
		c.Access.Hanging = hanging > 0 && i%(clusters/hanging) == 0
		world.OpenShift = append(world.OpenShift, c)
		fleet += fmt.Sprintf("- {name: %s, openshift: {kubeconfig: kubeconfig, context: %[1]s}, upgradePolicy: "+
			"{workloads: [web], schedule: 0 %d * * *, conditions: {soakDays: 3, mutexes: [region-%d]}}}\n", c.Name, (world.Start.Hour()+12)%24, i%20)
	}
	sim, err := ocmsim.New(world)
	if err != nil {
		b.Fatal(err)
	}
	sim.Follow(time.Now, 1)
	kubeconfig, stop := sim.ServeTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name, _, _ := strings.Cut(r.TLS.ServerName, "."); !strings.HasPrefix(r.URL.Path, "/kube/"+name+"/") {
			b.Errorf("%s was asked over the connection of %q", r.URL.Path, name)
		}
		sim.ServeHTTP(w, r)
	}))
	defer stop()
	// One server plays all clusters. A name for each keeps them from sharing connections.
	kubeconfig = regexp.MustCompile(`(store-\d+)", certificate`).ReplaceAll(kubeconfig, []byte(`$1", tls-server-name: $1.example.com, certificate`))
	dir := b.TempDir()
	writeFiles(b, dir, map[string]string{"data/fleet.yml": fleet, "kubeconfig": string(kubeconfig)})

	drover.Fails = hanging > 0
	var runs []bench.Usage
	for b.Loop() {
		out, usage := drover.Run(b, dir, "upgrades", "apply", "--data", "data", "--state", "state.db", "-o", "json")
		runs = append(runs, usage)
		var doc struct{ Summary report.Summary }
		if err := json.Unmarshal(out, &doc); err != nil {
			b.Fatal(err)
		}
		if s := doc.Summary; s.Clusters != clusters || s.Actions > 0 || s.Statuses[plan.Unknown] != hanging {
			b.Fatalf("want no action for %d clusters, and %d unknown, got %+v", clusters, hanging, s)
		}
	}
	bench.Report(b, runs)
	b.ReportMetric(float64(sim.Requests())/float64(len(runs)), "requests/op")
}
