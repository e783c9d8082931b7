package forecast

import (
	"slices"
	"strings"
	"time"

	"drover/internal/upgrade/plan"
)

// A class that is woken too early only costs time. One that is woken too late makes the forecast wrong.

// line is a mutex or limit that classes wait for.
type line struct {
	hold plan.Hold
	// moved is set, while classes are woken, if a place has come free.
	moved bool
}

func (r *run) lineOf(h *plan.Hold) *line {
	key := [2]string{h.Sector, h.Mutex}
	if r.lines[key] == nil {
		r.lines[key] = &line{hold: plan.Hold{Sector: h.Sector, Mutex: h.Mutex}}
	}
	return r.lines[key]
}

// wakeClasses tells the classes that something has changed: these clusters are free again or, with none, anything.
func (r *run) wakeClasses(at time.Time, freed []*cluster) {
	for _, l := range r.lines {
		l.moved = slices.ContainsFunc(freed, func(c *cluster) bool { return shares(c, &l.hold) })
	}
	for _, k := range r.classes {
		if k.queued != nil && !k.queued.moved || k.staysBehind() {
			continue
		}
		k.wake = earlier(k.wake, later(k.asleep, at))
		r.next = earlier(r.next, k.wake)
	}
}

// staysBehind reports whether each cluster of an earlier sector that the class waited for has its like still there.
func (k *class) staysBehind() bool {
	return len(k.behind) > 0 && !slices.ContainsFunc(k.behind, func(s *standIn) bool { return s.size == 0 })
}

// laggards returns a stand-in for each hold by an earlier sector, if those leave the member no version to take.
func (r *run) laggards(s plan.Standing) (behind []*standIn) {
	if s.Member.LaggingPool() != nil {
		return nil
	}
	for _, v := range s.Member.Available {
		before := len(behind)
		for i := range s.Holds {
			h := &s.Holds[i]
			if h.Reason != plan.HoldSector || !h.Version.Equal(v) {
				continue
			}
			// A sleeper has no stand-in.
			if c := r.byMember[h.Members[0]]; c != nil {
				behind = append(behind, c.standIn)
			} else if laggard := r.standInByMember[h.Members[0]]; laggard != nil {
				behind = append(behind, laggard)
			}
		}
		if len(behind) == before {
			return nil
		}
	}
	return behind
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
	k.wake, k.asleep, k.queued, k.behind = never, never, nil, nil
	if s.Status == plan.Waiting || m.FailedChecks() {
		k.asleep = now
		r.wait(k, s, now)
	}
	if s.Status == plan.Waiting && !k.switches {
		k.behind = r.laggards(s)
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
			k.queued, open = r.lineOf(h), never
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
