//go:build unix

package bench_test

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"drover/internal/lib/version"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/forecast"
)

// planned reads the fleet of BenchmarkColdPlan, as it is or as one organization.
func planned(b *testing.B, clusters int, merged bool) *upgrade.Result {
	at, err := time.Parse(time.RFC3339, now)
	if err != nil {
		b.Fatal(err)
	}
	fleet := midRollout(clusters, at)
	if merged {
		for _, org := range fleet.Organizations[1:] {
			fleet.Organizations[0].Clusters = append(fleet.Organizations[0].Clusters, org.Clusters...)
		}
		fleet.Organizations = []ocmsim.Organization{fleet.Organizations[0]}
	}
	world := start(b, fleet)
	world.Input.Foresee = true
	result := world.Reconciler.Plan(b.Context(), world.Input)
	if problems := result.AllProblems(); problems.Failed() {
		b.Fatal(problems)
	}
	return result
}

// cpuTime is what this process has used so far.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkForecast looks 90 days ahead, with a release every 30, so that the fleet is on the move throughout.
func BenchmarkForecast(b *testing.B) {
	for _, clusters := range []int{1000, 10000, 100000} {
		for _, merged := range []bool{false, true} {
			b.Run(fmt.Sprintf("clusters=%d/one-organization=%t", clusters, merged), func(b *testing.B) {
				result := planned(b, clusters, merged)
				var options forecast.Options
				for i := range 3 {
					options.Releases = append(options.Releases, forecast.Release{
						Version: version.MustParse(fmt.Sprint("4.19.", 8+i)), At: result.At.AddDate(0, 0, 30*i),
					})
				}
				hops, began := 0, cpuTime(b)
				for b.Loop() {
					f, err := forecast.Run(b.Context(), result, options)
					hops = 0
					if err != nil {
						b.Fatal(err)
					}
					for _, c := range f.Clusters {
						hops += len(c.Hops) + len(c.PoolHops)
					}
				}
				b.ReportMetric((cpuTime(b)-began).Seconds()/float64(b.N), "cpu-s/op")
				b.ReportMetric(float64(hops), "upgrades")
				if hops < clusters/2 {
					b.Errorf("only %d upgrades", hops)
				}
			})
		}
	}
}
