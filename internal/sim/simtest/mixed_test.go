package simtest

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// mixed has an OCM stage, a self-managed production, and a Cluster API cluster that shares a mutex with that.
func mixed() *Scenario {
	stage, prod, batch := cluster("stage"), cluster("prod", "north"), cluster("shop/batch", "north")
	stage.Sector = "stage"
	prod.Provider, prod.Sector, prod.SoakDays, prod.Schedule = OpenShift, "prod", 1, Schedule{Minutes: []int{30}}
	batch.Provider, batch.Version, batch.Schedule = ClusterAPI, "1.32.4", prod.Schedule
	s := shop(stage, prod, batch)
	o := s.Orgs[0]
	o.Fleet, o.ByFile, o.Sectors = true, true, []Sector{{Name: "stage"}, {Name: "prod", After: []string{"stage"}}}
	return s
}

// upgraded returns the clusters whose control planes have finished an upgrade, in order.
func upgraded(w *World) (names []string) {
	for _, e := range w.Sim.Events() {
		if e.Kind == ocmsim.Finished && e.NodePool == "" {
			names = append(names, e.Cluster)
		}
	}
	return names
}

func mainHold(result *upgrade.Result, name string) (h plan.Hold) {
	for _, org := range result.Orgs {
		for _, r := range org.Rollouts {
			for _, s := range r.Standings {
				if s.Member.Name == name && len(s.Holds) > 0 {
					h, _ = s.MainHold()
				}
			}
		}
	}
	return h
}

func TestProductionSoaksOnAnOCMStageAndWaitsForAClusterAPIMutex(t *testing.T) {
	s := mixed()
	s.Orgs[0].Clusters[2].UpgradeDuration = 2 * day
	w := start(t, s)
	var reasons []plan.Reason
	noFindings(t, w.Converge(t.Context(), 4*day, func(result *upgrade.Result) { reasons = append(reasons, mainHold(result, "prod").Reason) }))
	if got, want := upgraded(w), []string{"stage", "shop/batch", "prod"}; !slices.Equal(got, want) {
		t.Errorf("upgraded %v, want %v", got, want)
	}
	if got, want := slices.Compact(reasons)[:3], []plan.Reason{plan.HoldSector, plan.HoldSoaking, plan.HoldMutex}; !slices.Equal(got, want) {
		t.Errorf("production waited for %v, want %v", got, want)
	}
}

func TestAFailureOnAnOCMStageHaltsTheReleaseForASelfManagedProduction(t *testing.T) {
	s := mixed()
	// Nothing but the halt is left to hold production.
	s.Orgs[0].Clusters[1].SoakDays, s.Orgs[0].Clusters[1].Sector, s.Orgs[0].Clusters[2].UpgradeDuration = 0, "", 8*time.Hour
	s.Orgs[0].Clusters[1].Schedule.Weekdays = []int{2, 3}
	s.Failures = []ocmsim.Failure{{Version: "4.16.9", Cluster: "stage"}}
	w := start(t, s)
	w.Run(t.Context(), 2*day, Interval)
	noFindings(t, Check(s, w.Record()))
	if got := upgraded(w); !slices.Equal(got, []string{"shop/batch"}) {
		t.Errorf("upgraded %v, want only the cluster of the other stream", got)
	}
	if h := mainHold(w.Apply(t.Context()), "prod"); h.Reason != plan.HoldHalted || h.Halt.Failures[0].Cluster != "stage" {
		t.Errorf("production waits for %+v", h)
	}
}

func TestOnlyTheClusterWhoseTurnItIsAcknowledgesItsGate(t *testing.T) {
	s := gated(GateOCP, cluster("a", "m"), cluster("b", "m"))
	s.Orgs[0].Fleet, s.Orgs[0].ByFile = true, true
	for _, c := range s.Orgs[0].Clusters {
		c.Provider, c.Gated, c.Approves, c.Schedule = OpenShift, true, []string{AdminGate}, Schedule{}
	}
	w := start(t, s)
	w.Apply(t.Context())
	wantEvents(t, w, ocmsim.Agreed, "a")
}

func TestMixedFleetsKeepEveryRuleAndArrive(t *testing.T) {
	eachSeed(t, 6, func(t *testing.T, seed uint64) {
		w := start(t, GenerateMixed(seed))
		w.Run(t.Context(), 6*day, Interval)
		noFindings(t, w.Converge(t.Context(), 40*day))
		if len(upgraded(w)) == 0 {
			t.Error("no cluster moved")
		}
	})
}

func TestMixedFleetsSurviveKillsAndFaults(t *testing.T) {
	eachSeed(t, 6, func(t *testing.T, seed uint64) {
		s := GenerateMixed(1000 + seed)
		s.Unreliable = true
		w, random := start(t, s), rand.New(rand.NewPCG(seed, 6))
		w.Sim.SetFaults(ocmsim.Faults{BadGateway: 0.03, Unavailable: 0.02, LostReply: 0.3, PageCap: 2, Lag: 90 * time.Second})
		for range 6 * day / Interval {
			// The next process finds the lock expired, and the slots of the killed one still open.
			w.prepare(t.Context())
			around, _ := KillAt(1+random.IntN(80), random.IntN(2) == 0)
			w.Intercepted(around).Apply(t.Context(), w.Input)
			w.Sim.Advance(lockExpiry)
			w.Apply(t.Context())
			w.Sim.Advance(Interval - lockExpiry)
		}
		noFindings(t, w.Converge(t.Context(), 60*day))
	})
}

func TestAKillAtAnyPointStartsNoSecondClusterUnderAMutex(t *testing.T) {
	for _, after := range []bool{false, true} {
		for n := 1; ; n++ {
			s := mixed()
			o := s.Orgs[0]
			o.Clusters = o.Clusters[1:]
			o.Clusters[0].SoakDays, o.Clusters[0].Sector = 0, ""
			w := start(t, s)
			around, killed := KillAt(n, after)
			w.Intercepted(around).Apply(t.Context(), w.Input)
			w.Sim.Advance(lockExpiry)
			w.Run(t.Context(), Interval-lockExpiry, Interval-lockExpiry)
			if findings := w.Converge(t.Context(), day); findings != nil {
				t.Fatalf("killed at operation %d: %v", n, findings)
			}
			if !killed() {
				break
			}
		}
	}
}
