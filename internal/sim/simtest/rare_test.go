package simtest

import (
	"testing"
	"time"

	"drover/internal/sim/ocmsim"
)

// These tests bring about what seeded scenarios seldom do.

func TestAClusterWithAMistypedSectorHoldsLaterOnes(t *testing.T) {
	stray, ahead, prod := cluster("stray"), cluster("ahead"), cluster("prod")
	stray.Sector, ahead.Sector, prod.Sector, ahead.Version = "stage", "stage", "prod", "4.16.9"
	s := shop(stray, ahead, prod)
	s.Orgs[0].Sectors = []Sector{{Name: "stage", Limit: 1}, {Name: "prod", After: []string{"stage"}}}
	s.Slips = []Slip{{Kind: MistypedSector, From: s.Start, Until: s.Start.Add(2 * Interval), Org: "shop", Cluster: "stray"}}
	w := start(t, s)
	w.Run(t.Context(), 5*Interval, Interval)
	noFindings(t, Check(s, w.Record()))
	wantEvents(t, w, ocmsim.Booked, "stray", "prod")
}

func TestAnUpgradeThatHasJustVanishedHoldsItsVersion(t *testing.T) {
	first, next := cluster("first"), cluster("next")
	first.UpgradeDuration, next.Schedule.Hours = 3*time.Hour, []int{12}
	s := shop(first, next)
	s.Failures = []ocmsim.Failure{{Version: "4.16.9", Kind: ocmsim.Vanish}}
	w := start(t, s)
	w.Run(t.Context(), 3*Interval, Interval)
	noFindings(t, Check(s, w.Record()))
	wantEvents(t, w, ocmsim.Booked, "first")
}

func TestABookingIsWithdrawnWhenItsApprovalIsLifted(t *testing.T) {
	s := shop(cluster("a"))
	s.Brakes = []Brakes{{Org: "shop", AnyApprovals: 1}}
	s.Orders = []Order{{Kind: "approve", At: s.Start, Version: "4.16.9", Regretted: true}}
	w := start(t, s)
	w.Run(t.Context(), Interval, Interval)
	noFindings(t, Check(s, w.Record()))
	wantEvents(t, w, ocmsim.Cancelled, "a")
}

func TestWithdrawingABookingThatStartedBeforeAnyListShowedItIsNoMistake(t *testing.T) {
	w := start(t, shop(cluster("a")))
	w.Sim.SetFaults(ocmsim.Faults{Lag: 12 * time.Minute})
	w.Run(t.Context(), 9*time.Minute, 9*time.Minute)
	must(t, w.give(t.Context(), Order{Kind: "halt", Version: "4.16.9"}))
	wantFailed(t, w.Apply(t.Context()), false)
	noFindings(t, Check(w.Scenario, w.Record()))
	wantEvents(t, w, ocmsim.Started, "a")
}
