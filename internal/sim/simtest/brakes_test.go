package simtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/policy/brake/orders"
	"drover/internal/runtime/journal"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
)

func TestBrakedRolloutsKeepEveryRuleAndArrive(t *testing.T) {
	eachSeed(t, 8, func(t *testing.T, seed uint64) {
		w := start(t, GenerateBraked(seed))
		w.Run(t.Context(), 6*day, Interval)
		wantArrival(t, w, 40*day)
		wantJournal(t, w)
	})
}

func TestACanaryDoesNotStayForAPeerThatCannotCome(t *testing.T) {
	canary, peer, prod := cluster("canary"), cluster("peer"), cluster("prod")
	// Nobody soaks anything for db, so prod will never see two clusters on a version.
	canary.Sector, peer.Sector, peer.Workloads, peer.SoakDays, prod.Sector = "test", "test", []string{"web", "db"}, 1, "prod"
	s := shop(canary, peer, prod)
	s.Orgs[0].Sectors = []Sector{{Name: "test"}, {Name: "prod", After: []string{"test"}}}
	s.Brakes = []Brakes{{Org: "shop", Sector: "test", Stay: true}, {Org: "shop", Sector: "prod", MinClusters: 2}}
	s.Releases = append(s.Releases, ocmsim.Release{Version: "4.16.10", At: s.Start.Add(day)})
	w := start(t, s)
	w.Run(t.Context(), 2*day, Interval)
	wantEvents(t, w, ocmsim.Finished, "canary", "canary")
}

func TestBrakedRolloutsSurviveFaults(t *testing.T) {
	eachSeed(t, 4, func(t *testing.T, seed uint64) {
		s := GenerateBraked(2000 + seed)
		s.Unreliable = true
		w := start(t, s)
		w.Sim.SetFaults(ocmsim.Faults{RateLimited: 0.03, BadGateway: 0.04, LostReply: 0.3, Lag: 90 * time.Second})
		w.Run(t.Context(), 6*day, Interval)
		noFindings(t, w.Converge(t.Context(), 60*day))
	})
}

// wantJournal compares what drover did, by the simulator's log, with what the journal says it did.
func wantJournal(t *testing.T, w *World) {
	t.Helper()
	w.Reconciler.Brake(t.Context(), w.Reconciler.Connect(w.Input))
	entries, problems := (journal.Search{Store: w.Store}).All(t.Context())
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	counts := map[string]int{}
	kinds := map[ocmsim.EventKind]journal.Kind{ocmsim.Booked: journal.Booked, ocmsim.Agreed: journal.GateAgreed, ocmsim.Finished: journal.Finished}
	for _, e := range w.Sim.Events() {
		// The workers of a self-managed cluster follow by themselves.
		follows := w.Scenario.Orgs[0].Fleet && e.NodePool == "worker"
		if kind, ok := kinds[e.Kind]; ok && !follows {
			counts[fmt.Sprint(kind, " ", e.Cluster, e.NodePool, e.Addon, " ", e.Version)]++
		}
	}
	for _, e := range entries {
		switch e.Kind {
		case journal.GateAgreed:
			e.Version = ""
			fallthrough
		case journal.Booked, journal.Finished:
			counts[fmt.Sprint(e.Kind, " ", e.Cluster, e.Pool, e.Addon, " ", e.Version)]--
			if e.Actor != journal.ByDrover || e.Why == "" && e.Kind != journal.Finished {
				t.Errorf("no actor or no reason: %+v", e)
			}
		}
	}
	for what, n := range counts {
		if n != 0 {
			t.Errorf("%s happened %d times more than the journal says", what, n)
		}
	}
}

func TestAKillAtAnyPointLosesNoHaltAndNoWithdrawal(t *testing.T) {
	for n := 1; ; n++ {
		late := cluster("late")
		late.Schedule.Hours = []int{10}
		s := shop(cluster("canary"), late)
		s.Failures = []ocmsim.Failure{{Cluster: "canary"}}
		w := start(t, s)
		w.Run(t.Context(), 75*time.Minute, 25*time.Minute)
		wantEvents(t, w, ocmsim.Booked, "canary", "late")
		around, killed := KillAt(n, n%2 == 0)
		w.Intercepted(around).Apply(t.Context(), w.Input)
		w.Run(t.Context(), 4*time.Hour, 20*time.Minute)
		wantEvents(t, w, ocmsim.Started, "canary")
		entries, _ := (journal.Search{Store: w.Store}).All(t.Context())
		var kinds []journal.Kind
		for _, e := range entries {
			kinds = append(kinds, e.Kind)
		}
		if got := fmt.Sprint(kinds); got != "[booked started booked failed halted withdrawn]" {
			t.Fatalf("killed at operation %d, the journal has %s", n, got)
		}
		if !killed() {
			return
		}
	}
}

func TestAnOrderGivenDuringAPassStopsItsRemainingBookings(t *testing.T) {
	w := start(t, shop(cluster("a"), cluster("b"), cluster("c")))
	given := false
	w.Intercepted(func(op Op, do func() error) error {
		if isBooking(op.Request) && !given {
			given = true
			must(t, w.give(t.Context(), Order{Kind: "halt", Version: "4.16.9"}))
		}
		return do()
	}).Apply(t.Context(), w.Input)
	wantEvents(t, w, ocmsim.Booked, "a")
	w.Run(t.Context(), day, Interval)
	wantEvents(t, w, ocmsim.Started)
}

func TestOrdersThatCannotBeReadHoldEveryBooking(t *testing.T) {
	for _, text := range []string{`{"orders": [`, `{"format": 2}`, `{"format": 1, "orders": [{"id": "1", "kind": "pause"}]}`} {
		w := start(t, shop(cluster("a")))
		_, err := w.Store.Put(t.Context(), orders.Key, []byte(text), "")
		must(t, err)
		wantFailed(t, w.Apply(t.Context()), true)
		wantEvents(t, w, ocmsim.Booked)
	}
}

func TestAHaltReachesInheritorsAndNotPublishers(t *testing.T) {
	for failing, want := range map[string][]string{"lab": {"lab"}, "shop": {"shop", "lab"}} {
		clusters := map[string]*Cluster{"shop": cluster("shop"), "lab": cluster("lab")}
		for name, c := range clusters {
			if name != failing {
				c.Schedule.Hours = []int{20}
			}
		}
		s := shop(clusters["shop"])
		s.Orgs[0].Inherits, s.Failures = []string{"lab"}, []ocmsim.Failure{{Cluster: failing}}
		s.Orgs = append(s.Orgs, &Org{ID: "lab", Env: "stage", Clusters: []*Cluster{clusters["lab"]}})
		w := start(t, s)
		w.Run(t.Context(), day, 30*time.Minute)
		wantEvents(t, w, ocmsim.Started, want...)
	}
}

func TestLosingTheRaceToAStartIsNoError(t *testing.T) {
	w := start(t, shop(cluster("a")))
	w.Apply(t.Context())
	must(t, w.give(t.Context(), Order{Kind: "halt", Version: "4.16.9"}))
	result := w.Intercepted(func(op Op, do func() error) error {
		if op.Request != nil && op.Request.Method == "DELETE" {
			w.Sim.Advance(9 * time.Minute)
		}
		return do()
	}).Apply(t.Context(), w.Input)
	wantFailed(t, result, false)
	if !slices.ContainsFunc(steps(result), func(s string) bool { return strings.HasPrefix(s, string(upgrade.TooLate)) }) {
		t.Errorf("steps: %v", steps(result))
	}
}

func TestSlotsHoldAcrossClockChanges(t *testing.T) {
	for start, schedule := range map[time.Time]Schedule{
		time.Date(2025, 10, 26, 0, 52, 0, 0, time.UTC): {Minutes: []int{0, 20, 40}},
		time.Date(2026, 3, 28, 23, 52, 0, 0, time.UTC): {Minutes: []int{0}, Hours: []int{2, 10, 15}},
	} {
		s := shop(cluster("a"))
		s.Start, s.Orgs[0].Clusters[0].Schedule, s.Brakes = start, schedule, []Brakes{{Org: "shop", Zone: "Europe/Berlin"}}
		w, err := NewWorld(t.Context(), s, t.TempDir())
		must(t, err)
		w.Apply(t.Context())
		wantEvents(t, w, ocmsim.Booked, "a")
		noFindings(t, Check(s, w.Record()))
	}
}
