package plan

import (
	"cmp"
	"slices"
	"time"
)

// failingGrace is how long an upgrade may be failing before it has failed.
const failingGrace = 10 * time.Minute

// failingSince goes by drover's own clock, since a provider's may date from an earlier state.
func (s Seen) failingSince(now time.Time) time.Time {
	if !s.Failing {
		return time.Time{}
	}
	return cmp.Or(s.FailingSince, now.UTC())
}

// judgeFailing marks the upgrades as failed that have been failing for too long.
func (m *Member) judgeFailing(now time.Time) {
	for i, u := range m.Upgrades.Value {
		if s := m.Memory.seen(u); u.Failing && s != nil && s.Failing && now.Sub(s.FailingSince) >= failingGrace {
			m.Upgrades.Value = slices.Clone(m.Upgrades.Value)
			m.Upgrades.Value[i].Phase = PhaseFailed
		}
	}
}
