package simtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"drover/internal/lib/term"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/report"
)

func TestMain(m *testing.M) {
	// The live heap is a few megabytes, so the collector would otherwise run in almost every pass.
	debug.SetGCPercent(800)
	m.Run()
}

// eachSeed runs a subtest named for each seed. DROVER_SIM_SEEDS raises their number.
func eachSeed(t *testing.T, seeds uint64, test func(*testing.T, uint64)) {
	if text := os.Getenv("DROVER_SIM_SEEDS"); text != "" {
		n, err := strconv.ParseUint(text, 10, 64)
		must(t, err)
		seeds = max(seeds, n)
	}
	for seed := range seeds {
		t.Run(fmt.Sprintf("seed=%d", seed), func(t *testing.T) {
			t.Parallel()
			test(t, seed)
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, s *Scenario) *World {
	t.Helper()
	w, err := NewWorld(t.Context(), s, t.TempDir())
	must(t, err)
	return w
}

// cluster is on 4.16.8, and may upgrade on any hour without soak.
func cluster(name string, mutexes ...string) *Cluster {
	return &Cluster{
		Cluster:   ocmsim.Cluster{Name: name, Version: "4.16.8"},
		Workloads: []string{"web"}, Mutexes: mutexes, Schedule: Schedule{Minutes: []int{0}},
	}
}

// shop is one organization by labels, with 4.16.9 on offer.
func shop(clusters ...*Cluster) *Scenario {
	return &Scenario{
		Start: Start(), Releases: []ocmsim.Release{{Version: "4.16.8"}, {Version: "4.16.9"}},
		Orgs: []*Org{{ID: "shop", Env: "production", Clusters: clusters}},
	}
}

// gated offers only 4.17.1, behind a gate with this label.
func gated(label string, clusters ...*Cluster) *Scenario {
	s := shop(clusters...)
	s.Releases[1].Version, s.Gates = "4.17.1", []ocmsim.Gate{{ID: "gate", Minor: "4.17", Label: label}}
	for _, c := range clusters {
		c.Channel = "stable-4.17"
	}
	return s
}

func noFindings(t *testing.T, findings []Finding) {
	t.Helper()
	for _, f := range findings[:min(len(findings), 5)] {
		t.Error(f)
	}
}

// wantArrival runs a world to its end. For a cluster with a finding, it logs what drover says holds it.
func wantArrival(t *testing.T, w *World, limit time.Duration) {
	t.Helper()
	findings := w.Converge(t.Context(), limit)
	noFindings(t, findings)
	for _, f := range findings[:min(len(findings), 5)] {
		var text strings.Builder
		report.WriteExplanation(&text, term.Style{}, report.Explain(w.Reconciler.Plan(t.Context(), w.Input), f.Cluster))
		t.Log(text.String())
	}
}

// wantEvents compares the clusters that events of one kind were about, in order.
func wantEvents(t *testing.T, w *World, kind ocmsim.EventKind, want ...string) {
	t.Helper()
	var got []string
	for _, e := range w.Sim.Events() {
		if e.Kind == kind {
			got = append(got, e.Cluster)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s: got %v, want %v", kind, got, want)
	}
}

func wantFailed(t *testing.T, result *upgrade.Result, want bool) {
	t.Helper()
	if problems := result.AllProblems(); problems.Failed() != want {
		t.Fatalf("failed: want %t; problems:\n%s", want, problems.Text())
	}
}

func steps(result *upgrade.Result) (all []string) {
	for _, org := range result.Orgs {
		for _, r := range org.Rollouts {
			for _, s := range r.Steps {
				all = append(all, fmt.Sprint(s.Outcome, " ", s.Kind, " ", s.Member.Name, " ", s.Pool, " ", s.Version, " ", s.Gate, " ", s.Channel, " ", s.At))
			}
		}
	}
	return all
}

func stored(t *testing.T, w *World, key string) string {
	t.Helper()
	doc, err := w.Store.Get(t.Context(), key)
	must(t, err)
	return string(doc.Value)
}

func isBooking(r *http.Request) bool {
	return r != nil && r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/upgrade_policies") && !r.URL.Query().Has("dryRun")
}

// soakDays reads what the stored history credits to 4.16.8 for the workload web.
func soakDays(t *testing.T, w *World, key string) float64 {
	t.Helper()
	var history struct {
		Versions map[string]struct {
			Workloads map[string]struct {
				SoakDays float64 `json:"soak_days"`
			}
		}
	}
	must(t, json.Unmarshal([]byte(stored(t, w, key)), &history))
	return history.Versions["4.16.8"].Workloads["web"].SoakDays
}
