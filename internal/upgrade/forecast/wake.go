package forecast

import (
	"slices"
	"strings"
	"time"

	"drover/internal/upgrade/plan"
)

// A class that is woken too early only costs time. One that is woken too late makes the forecast wrong.

// wakeClasses tells the classes that something has changed: these clusters are free again or, with none, anything.
func (r *run) wakeClasses(at time.Time, freed []*cluster) {
	for _, k := range r.classes {
		if k.queued == nil || slices.ContainsFunc(freed, func(c *cluster) bool { return shares(c, k.queued) }) {
			k.wake = earlier(k.wake, later(k.asleep, at))
			r.next = earlier(r.next, k.wake)
		}
	}
}

// shares reports whether a cluster counts under the mutex or limit of a hold.
func shares(c *cluster, h *plan.Hold) bool {
	if h.Sector != "" && c.Policy.Sector != h.Sector {
		return false
	}
	return slices.ContainsFunc(c.Policy.Mutexes, func(name string) bool { return strings.EqualFold(name, h.Mutex) }) || h.Mutex == "" && len(c.Policy.Mutexes) == 0
}

// schedule works out from its holds when a class that did not act needs its next turn.
func (r *run) schedule(k *class, s plan.Standing, now time.Time) {
	m := s.Member
	k.wake, k.asleep, k.queued = never, never, nil
	if s.Status == plan.Waiting || m.FailedChecks() {
		k.asleep = now
		r.wait(k, s, now)
	}
	if s.Status != plan.Waiting && s.Status != plan.UpToDate || !k.switches {
		return
	}
	// Its channel can switch once the present slot is over, or a back-off.
	queued := k.queued != nil
	k.asleep, k.queued = now, nil
	if slot, fires := m.Policy.Schedule.Next(now.Add(m.Traits.Lead), m.Zone()); fires && queued && !m.Hosted {
		k.wake = earlier(k.wake, slot.Add(-m.Traits.Lead))
	}
	if queued && !m.Hosted && m.Terms.Window > 0 {
		k.wake = now
	}
	for _, refusal := range m.Memory.Refusals {
		if refusal.Until.After(now) {
			k.wake = earlier(k.wake, refusal.Until)
		}
	}
}

func (r *run) wait(k *class, s plan.Standing, now time.Time) {
	reach := s.Member.Traits.Reach
	poolDue := slices.ContainsFunc(s.Holds, func(h plan.Hold) bool { return h.Reason == plan.HoldPoolsFirst })
	open := now
	for i := range s.Holds {
		switch h := &s.Holds[i]; {
		case h.Pool != "" && poolDue && h.Reason != plan.HoldPoolsFirst:
			open = later(open, r.clears(s.Member, *h, now))
		case !h.Version.IsZero():
		case h.Queues():
			k.queued, open = &plan.Hold{Sector: h.Sector, Mutex: h.Mutex}, never
		case h.Reason == plan.HoldSchedule && (!poolDue || s.Member.PoolsWait()):
			due := never
			if !h.Until.IsZero() {
				due = h.Until.Add(-reach)
			}
			// A pool that a halt keeps back needs no slot once that ends.
			open = later(open, due)
			if s.Member.LaggingPool() == nil || poolDue {
				k.asleep = due
			}
		case h.Reason == plan.HoldSchedule, h.Reason == plan.HoldPoolsFirst, h.Reason == plan.HoldRefused, h.Reason == plan.HoldCheck:
			// These may hold something else than its next upgrade.
		default:
			open = later(open, r.clears(s.Member, *h, now))
		}
	}
	k.wake = open
	if !poolDue && k.queued == nil {
		k.wake = later(open, r.ready(s, now))
	}
}

// ready returns the earliest that any version's holds can all have cleared.
func (r *run) ready(s plan.Standing, now time.Time) time.Time {
	first := never
	for _, v := range s.Member.Available {
		all := now
		for i := range s.Holds {
			if h := &s.Holds[i]; h.Version.Equal(v) {
				all = later(all, r.clears(s.Member, *h, now))
			}
		}
		first = earlier(first, all)
	}
	return first
}

// clears returns the earliest that time alone can end a hold.
func (r *run) clears(m *plan.Member, h plan.Hold, now time.Time) time.Time {
	if h.Reason == plan.HoldSoaking {
		return r.soakedAt(h, now)
	}
	if h.Until.IsZero() {
		return never
	}
	switch h.Entry().Clears {
	case plan.AtUntil:
		return h.Until.Add(-time.Second)
	case plan.AboutUntil:
		// An estimate may not know of every cluster that adds to the soak.
		return now.Add(h.Until.Sub(now) / 2)
	case plan.ForSlotsFromUntil:
		return h.Until.Add(-m.Traits.Reach)
	}
	return never
}

// soakedAt goes by the forecast's own count of the clusters that add to a soak, publishers' included.
func (r *run) soakedAt(h plan.Hold, now time.Time) time.Time {
	pace := r.pace(stint{h.Version.String(), h.Workload})
	days := (h.Need - h.Have) / float64(pace)
	if pace == 0 || days >= never.Sub(now).Hours()/24 {
		return never
	}
	return now.Add(time.Duration(days*float64(day)) - time.Second)
}
