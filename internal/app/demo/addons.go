package demo

import (
	"slices"
	"time"

	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// addonPassGrid is the pace of a service that misses no add-on's slot. It must be under every SlotSpan.
const addonPassGrid = 5 * time.Minute

// addonPasses returns when to pass again before the next regular pass, in order. An add-on
// is booked only minutes before its slot, so regular passes alone would miss most schedules.
func addonPasses(regular *upgrade.Result, next time.Time) []time.Time {
	var passes []time.Time
	for _, org := range regular.Orgs {
		for _, rollout := range org.Rollouts {
			for _, s := range rollout.Standings {
				if at, needed := addonPass(s.Member, regular.At, next.Sub(regular.At)); needed && at.Before(next) {
					passes = append(passes, at)
				}
			}
		}
	}
	slices.SortFunc(passes, time.Time.Compare)
	return slices.CompactFunc(passes, time.Time.Equal)
}

// addonPass returns a time at which the member's next slot can be booked, unless it can be already
// or passes of this step cannot miss it.
func addonPass(m *plan.Member, now time.Time, step time.Duration) (at time.Time, needed bool) {
	if m.Policy.Schedule == nil || m.Traits.SlotSpan() >= step {
		return time.Time{}, false
	}
	lead, reach := m.Traits.Lead, m.Traits.Reach
	slot, fires := m.Policy.Schedule.Next(now.Add(lead), m.Zone())
	if !fires || slot.Sub(now) <= reach {
		return time.Time{}, false
	}
	// The first time on the grid that is within reach of the slot.
	return now.Add((slot.Sub(now) - reach + addonPassGrid - 1).Truncate(addonPassGrid)), true
}
