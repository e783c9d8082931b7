package plan

import (
	"testing"
	"time"

	"drover/internal/lib/version"
)

func intending(now time.Time) (*Member, Action) {
	m := web("a")
	a := Action{Kind: UpgradeCluster, Version: version.MustParse("4.17.10"), At: now.Add(time.Hour)}
	m.Memory, m.Upgrades = m.Memory.Intend(a, 1, now), Known([]Upgrade{})
	return m, a
}

func TestAWriteThatNoListShowsIsGivenUpOnlyAfterTimeAndTwoReads(t *testing.T) {
	start := time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)
	for name, reads := range map[string][]time.Duration{
		"quick passes": {time.Minute, 2 * time.Minute, 14 * time.Minute, 16 * time.Minute},
		"slow passes":  {time.Hour, 2 * time.Hour},
	} {
		m, _ := intending(start)
		for i, after := range reads {
			m.Memory, _ = m.Settle(start.Add(after))
			if got, want := m.busy(start.Add(after)), i < len(reads)-1; got != want {
				t.Errorf("%s: busy after %s is %v", name, after, got)
			}
		}
	}
}

func TestAListedBookingSettlesItsIntentAndIsKnownAsOwn(t *testing.T) {
	now := time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)
	m, a := intending(now)
	m.Upgrades = Known([]Upgrade{{ID: "mine", Version: a.Version, NextRun: a.At}, {ID: "theirs", Version: a.Version, NextRun: now}})
	for range 2 {
		m.Memory, _ = m.Settle(now)
		if seen := m.Memory.Seen; len(m.Memory.Intents) > 0 || len(seen) != 2 || !seen[0].Own || seen[1].Own {
			t.Fatalf("memory is %+v", m.Memory)
		}
	}
}

func TestBackoffGrowsAndIsKeptBySort(t *testing.T) {
	now := time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)
	var memory Memory
	for _, want := range []time.Duration{10 * time.Minute, 20 * time.Minute, 40 * time.Minute} {
		memory = memory.Refused(SortChannel, version.Version{}, "no", now)
		if !memory.backingOff(SortChannel, now.Add(want-time.Second)) || memory.backingOff(SortChannel, now.Add(want)) {
			t.Errorf("want a pause of %s, got %+v", want, memory.Refusals)
		}
	}
	if memory.backingOff(SortBooking, now) {
		t.Error("a refused channel switch holds up bookings")
	}
}
