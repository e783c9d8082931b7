package simtest

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// evening is 20 clusters with nothing due before 18:00, of which c00 is hosted and only c01 is due then.
func evening() *Scenario {
	var clusters []*Cluster
	for i := range 20 {
		c := cluster(fmt.Sprintf("c%02d", i))
		c.Schedule.Hours = []int{23}
		clusters = append(clusters, c)
	}
	clusters[0].Hosted, clusters[0].NodePools = true, []ocmsim.NodePool{{ID: "workers"}}
	clusters[1].Schedule.Hours = []int{20}
	return shop(clusters...)
}

// eveningReads are those of single clusters in a pass that remembers nothing.
const eveningReads = 22

func factsKey(w *World) string { return "drover/facts/" + w.Scenario.Orgs[0].HistoryKey("") }

// fromCron applies in a new process, and counts its reads of upgrades and node pools.
func fromCron(t *testing.T, w *World, maxAge time.Duration) (result *upgrade.Result, reads int) {
	var count atomic.Int64
	p := w.Intercepted(func(op Op, do func() error) error {
		if r := op.Request; r != nil && !isBooking(r) && (strings.HasSuffix(r.URL.Path, "/upgrade_policies") || strings.HasSuffix(r.URL.Path, "/node_pools")) {
			count.Add(1)
		}
		return do()
	})
	p.StoreFactsFor = maxAge
	result = p.Apply(t.Context(), w.Input)
	return result, int(count.Load())
}

func wantReads(t *testing.T, w *World, maxAge time.Duration, want int) *upgrade.Result {
	t.Helper()
	result, reads := fromCron(t, w, maxAge)
	wantFailed(t, result, false)
	if reads != want {
		t.Errorf("got %d reads, want %d", reads, want)
	}
	return result
}

func TestStoredFactsSpareReadsUntilTheyAreTooOld(t *testing.T) {
	w := start(t, evening())
	wantReads(t, w, time.Hour, eveningReads)
	wantReads(t, w, time.Hour, 0)
	total := 0
	for range 12 {
		w.Sim.Advance(5 * time.Minute)
		_, reads := fromCron(t, w, time.Hour)
		total += reads
	}
	if total != eveningReads {
		t.Errorf("an hour of passes made %d reads, and not each one once", total)
	}
	w.Sim.Advance(time.Hour)
	wantReads(t, w, time.Hour, eveningReads)
	wantReads(t, w, 30*time.Minute, eveningReads)
	wantReads(t, w, 0, eveningReads)
}

func TestFactsOfFormat1AreStillRead(t *testing.T) {
	sample, err := os.ReadFile("testdata/facts-format1.json")
	must(t, err)
	w := start(t, evening())
	_, err = w.Store.Put(t.Context(), factsKey(w), sample, "")
	must(t, err)
	// The sample has the hosted cluster, a classic one, one on another version and one with a booking. The first two are spared.
	wantReads(t, w, time.Hour, eveningReads-4)
}

func TestFactsThatCannotBeUsedOnlyCostRequests(t *testing.T) {
	sample, err := os.ReadFile("testdata/facts-format1.json")
	must(t, err)
	changed := func(from, to string) string { return strings.Replace(string(sample), from, to, 1) }
	for text, warns := range map[string]bool{
		"": true, "null": true, "[]": true, string(sample[:len(sample)/2]): true,
		changed(`"format": 1`, `"format": 2`): true,
		changed(`"idle": true`, `"idle": 1`):  true,
		changed(`"at": "20`, `"at": "21`):     false,
	} {
		w := start(t, evening())
		_, err := w.Store.Put(t.Context(), factsKey(w), []byte(text), "")
		must(t, err)
		problems := wantReads(t, w, time.Hour, eveningReads).AllProblems().Text()
		if strings.Contains(problems, factsKey(w)) != warns {
			t.Errorf("%s: the problems are %q", text, problems)
		}
		wantReads(t, w, time.Hour, 0)
	}
}

func TestAPublisherStoresNoFacts(t *testing.T) {
	s := evening()
	s.Orgs = append(s.Orgs, &Org{ID: "heir", Env: "production", Inherits: []string{"shop"}})
	w := start(t, s)
	wantReads(t, w, time.Hour, eveningReads)
	wantReads(t, w, time.Hour, eveningReads)
}

func TestTheServiceSeesAFailureOnAPublisherAtOnce(t *testing.T) {
	s := evening()
	s.Orgs = append(s.Orgs, &Org{ID: "heir", Env: "production", Inherits: []string{"shop"}})
	w := start(t, s)
	w.Reconciler.Cache = upgrade.NewCache(1000 * day)
	w.Apply(t.Context())
	_, err := w.Sim.Book("c07", ocmsim.Policy{Version: "4.16.9", State: "failed", NextRun: w.Sim.Now()})
	must(t, err)
	if hold := mainHold(w.Apply(t.Context()), "c01"); hold.Reason != plan.HoldHalted {
		t.Errorf("c01 is held by %q", hold.Reason)
	}
}

func TestARememberedIdleClusterHidesNoFailureFromABooking(t *testing.T) {
	const maxAge = 1000 * day
	for name, remember := range map[string]func(*Process){
		"in the state": func(p *Process) { p.StoreFactsFor = maxAge },
		"in memory":    func(p *Process) { p.Cache = upgrade.NewCache(maxAge) },
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, evening())
			remember(w.Reconciler)
			w.Apply(t.Context())
			_, err := w.Sim.Book("c07", ocmsim.Policy{Version: "4.16.9", State: "failed", NextRun: w.Sim.Now()})
			must(t, err)
			if hold := mainHold(w.Apply(t.Context()), "c01"); hold.Reason == plan.HoldHalted {
				t.Fatal("nothing was remembered")
			}
			w.Sim.Advance(11 * time.Hour)
			result := w.Apply(t.Context())
			if hold := mainHold(result, "c01"); hold.Reason != plan.HoldHalted || len(steps(result)) > 0 {
				t.Errorf("c01 is held by %q, after the steps %v", hold.Reason, steps(result))
			}
		})
	}
}

func TestAPeerAtRestIsReadOnlyForABooking(t *testing.T) {
	s := evening()
	due, peer := s.Orgs[0].Clusters[1], s.Orgs[0].Clusters[2]
	due.Mutexes, peer.Mutexes, peer.Version = []string{"m"}, []string{"m"}, "4.16.9"
	w := start(t, s)
	wantReads(t, w, time.Hour, eveningReads)
	for range 2 {
		w.Sim.Advance(time.Hour)
		wantReads(t, w, time.Hour, eveningReads-1)
	}
	_, err := w.Sim.Book("c02", ocmsim.Policy{Automatic: true, Schedule: "0 0 * * 0"})
	must(t, err)
	for range 9 {
		w.Sim.Advance(time.Hour)
		result, _ := fromCron(t, w, time.Hour)
		if all := steps(result); len(all) > 0 {
			t.Fatalf("the mutex is taken, and yet: %v", all)
		}
	}
	if result, _ := fromCron(t, w, time.Hour); !strings.Contains(stored(t, w, ledgers+s.Orgs[0].HistoryKey("")), `"automatic":true`) {
		t.Errorf("the peer's upgrade is not followed; c01 is held by %q", mainHold(result, "c01").Reason)
	}
}
