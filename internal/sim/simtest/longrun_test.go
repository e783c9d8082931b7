package simtest

import (
	"slices"
	"testing"
	"time"

	"drover/internal/sim/ocmsim"
)

// This is a slice of make soak.
func TestLongRunsKeepEveryRuleAndArrive(t *testing.T) {
	eachSeed(t, 5, func(t *testing.T, seed uint64) {
		const span = 60 * day
		run, err := NewLongRun(t.Context(), GenerateLong(seed, span), t.TempDir())
		must(t, err)
		run.Play(t.Context(), span)
		noFindings(t, run.Finish(t.Context()))
		if tally := run.Tally(); tally.Upgrades == 0 || tally.Releases < 2 {
			t.Errorf("the scenario tests nothing: %+v", tally)
		}
	})
}

func TestALongRunJumpsToAReleaseAndMeetsADailySlot(t *testing.T) {
	c := cluster("a")
	c.Schedule.Hours = []int{3}
	s := shop(c)
	s.Releases[1].At = s.Start.Add(30 * day)
	run, err := NewLongRun(t.Context(), s, t.TempDir())
	must(t, err)
	noFindings(t, run.Play(t.Context(), 60*day))
	events := run.Sim.Events()
	i := slices.IndexFunc(events, func(e ocmsim.Event) bool { return e.Kind == ocmsim.Started })
	if want := time.Date(2027, 2, 4, 3, 0, 0, 0, time.UTC); i < 0 || !events[i].At.Equal(want) {
		t.Errorf("got %+v, want a start at %s", events, want)
	}
	if passes := run.Tally().Passes; passes > 25 {
		t.Errorf("it made %d passes", passes)
	}
}
