package demo

import (
	"slices"
	"time"

	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// passGrid is the pace of a service that misses no slot. It must be under every SlotSpan.
const passGrid = 5 * time.Minute

// slotPasses returns when to pass again before the next regular pass. An add-on is booked only minutes
// before its slot, and a cluster outside OCM is written to at it, so regular passes alone would miss most schedules.
func slotPasses(regular *upgrade.Result, next time.Time) []time.Time {
	var passes []time.Time
	for _, org := range regular.Orgs {
		for _, rollout := range org.Rollouts {
			for _, s := range rollout.Standings {
				if at, needed := slotPass(s.Member, regular.At, next.Sub(regular.At)); needed && at.Before(next) {
					passes = append(passes, at)
				}
			}
		}
	}
	return passes
}

// inOrder sorts the times of passes, and keeps each once.
func inOrder(passes []time.Time) []time.Time {
	slices.SortFunc(passes, time.Time.Compare)
	return slices.CompactFunc(passes, time.Time.Equal)
}

// slotPass returns a time at which the member's next slot can be booked, unless a regular pass can book it
// or passes of this step cannot miss it.
func slotPass(m *plan.Member, now time.Time, step time.Duration) (at time.Time, needed bool) {
	if m.Policy.Schedule == nil || m.Traits.SlotSpan() >= step {
		return time.Time{}, false
	}
	if m.Traits.StartsWhenWritten() {
		return writingPass(m, now, now.Add(step))
	}
	lead, reach := m.Traits.Lead, m.Traits.Reach
	slot, fires := m.Policy.Schedule.Next(now.Add(lead), m.Zone())
	if !fires || slot.Sub(now) <= reach || slot.Sub(now) > step+lead {
		return time.Time{}, false
	}
	// The first time on the grid that is within reach of the slot.
	return now.Add((slot.Sub(now) - reach + passGrid - 1).Truncate(passGrid)), true
}

// writingPass returns the member's next slot, unless the next regular pass can use one.
func writingPass(m *plan.Member, now, next time.Time) (at time.Time, needed bool) {
	if usable, fires := m.Policy.Schedule.Next(next.Add(-m.Traits.SlotSpan()), m.Zone()); fires && !usable.After(next) {
		return time.Time{}, false
	}
	return m.Policy.Schedule.Next(now, m.Zone())
}

// prepared reports whether a self-managed cluster has got a channel or an acknowledgement since the first n events.
// Its upgrade then takes another pass within the same slot.
func (w *World) prepared(n int) bool {
	return slices.ContainsFunc(w.Sim.EventsFrom(n), func(e ocmsim.Event) bool {
		_, selfManaged := w.Sim.OpenShift(e.Cluster)
		return selfManaged && (e.Kind == ocmsim.Agreed || e.Kind == ocmsim.ChannelSwitched)
	})
}
