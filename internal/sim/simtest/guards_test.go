package simtest

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade/plan"
)

func TestGuardedRolloutsKeepEveryRuleAndArrive(t *testing.T) {
	eachSeed(t, 6, func(t *testing.T, seed uint64) {
		w := start(t, GenerateGuarded(seed))
		// At this pace, a booking meets further passes before it starts, and upgrades are timed.
		w.Run(t.Context(), 3*day, 30*time.Minute)
		w.Run(t.Context(), 3*day, Interval)
		// Passes two hours apart meet some slots only once, which is too seldom for a webhook that takes its time.
		w.Scenario.JobDuration = 0
		wantArrival(t, w, 20*day)
		upgrades, answers := len(upgraded(w)), len(w.Record().Answers)
		t.Logf("%d upgrades and %d answers", upgrades, answers)
		if upgrades == 0 || answers == 0 {
			t.Error("the scenario tests nothing")
		}
	})
}

func TestGuardedRolloutsSurviveKillsAndFaults(t *testing.T) {
	eachSeed(t, 4, func(t *testing.T, seed uint64) {
		s := GenerateGuarded(1000 + seed)
		s.Unreliable = true
		w, random := start(t, s), rand.New(rand.NewPCG(seed, 8))
		w.Sim.SetFaults(ocmsim.Faults{BadGateway: 0.03, Unavailable: 0.02, LostReply: 0.3, Lag: 90 * time.Second})
		for range 6 * day / Interval {
			w.prepare(t.Context())
			w.Kill(t.Context(), 1+random.IntN(80), random.IntN(2) == 0)
			w.Sim.Advance(lockExpiry)
			w.Run(t.Context(), Interval-lockExpiry, Interval-lockExpiry)
		}
		s.JobDuration = 0
		wantArrival(t, w, 30*day)
	})
}

// hooked has a stage with a webhook before and after its upgrade, and a production that needs an approval, which it has.
func hooked() *Scenario {
	stage, prod := cluster("stage"), cluster("prod")
	stage.Sector, prod.Sector, stage.UpgradeDuration = "stage", "prod", 20*time.Minute
	s := shop(stage, prod)
	s.Orgs[0].Sectors = []Sector{{Name: "stage"}, {Name: "prod", After: []string{"stage"}}}
	s.Brakes = []Brakes{
		{Org: "shop", Sector: "stage", Checks: []CheckRule{{Name: "backup", Webhook: true}, {Name: "smoke", Webhook: true, After: true}}},
		{Org: "shop", Sector: "prod", AnyApprovals: 1},
	}
	s.Orders = []Order{{Kind: "approve", At: s.Start, Version: "4.16.9"}}
	return s
}

func TestACheckThatFailsAtTheMomentOfAResumeStillHalts(t *testing.T) {
	s := hooked()
	s.Troubles = []Trouble{{Check: "smoke", Until: s.Start.Add(day), Result: Fail}}
	s.Orders = append(s.Orders, Order{Kind: "resume", At: s.Start.Add(2 * time.Hour), Version: "4.16.9"})
	w := start(t, s)
	w.Run(t.Context(), 3*time.Hour, time.Hour)
	if h := mainHold(w.Reconciler.Plan(t.Context(), w.Input), "prod"); h.Reason != plan.HoldHalted {
		t.Errorf("production waits for %s", h.Message())
	}
}

func TestAKillAtAnyPointLosesNoVerdictAndStartsNoWebhookTwice(t *testing.T) {
	for name, c := range map[string]struct {
		// passes come before the one that is killed.
		passes  time.Duration
		verdict Result
		want    []string
	}{
		"before":      {0, Pass, []string{"stage", "prod"}},
		"after":       {1, Pass, []string{"stage", "prod"}},
		"after fails": {1, Fail, []string{"stage"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for n, killed := 2, true; killed; n++ {
				s := hooked()
				// Only the first run would fail, so a second one would let production go.
				s.Troubles = []Trouble{{Check: "smoke", Until: s.Start.Add(70 * time.Minute), Result: c.verdict}}
				w := start(t, s)
				w.Run(t.Context(), c.passes*time.Hour, time.Hour)
				w.prepare(t.Context())
				killed = w.Kill(t.Context(), n/2, n%2 == 1)
				w.Sim.Advance(lockExpiry)
				w.Run(t.Context(), 7*time.Hour, time.Hour)

				ids := map[string]bool{}
				for _, a := range w.Record().Answers {
					ids[a.ID] = true
				}
				if findings := Check(s, w.Record()); findings != nil || len(ids) != 2 || !slices.Equal(upgraded(w), c.want) {
					t.Fatalf("killed at operation %d: upgraded %v, called %v, found %v", n/2, upgraded(w), ids, findings)
				}
			}
		})
	}
}
