package plan

import (
	"fmt"
	"time"

	"drover/internal/lib/cron"
	"drover/internal/lib/timetext"
)

// grace is how long after a schedule opens a pass may still act on it.
// It also gives the request that was opened in that minute the time to merge.
const grace = 30 * time.Minute

// LastOpen returns the last moment, up to now, of a window of the schedule that opened within the grace. It is zero if there is none.
func LastOpen(text string, now time.Time) (last time.Time) {
	schedule, err := cron.Parse(text)
	if err != nil {
		return last
	}
	// The minute before the grace tells a window that opens from one that was open already.
	before := now.Truncate(time.Minute).Add(-grace)
	previous, recent := before.Add(-time.Minute), false
	for {
		slot, fires := schedule.Next(previous, time.UTC)
		if !fires || slot.After(now) {
			return last
		}
		recent = recent || slot.Sub(previous) > time.Minute
		if recent {
			last = slot.Add(time.Minute - time.Nanosecond)
		}
		previous = slot
	}
}

// wasDue reports whether a pass in the window that has just closed would have promoted the commit.
func (s Subscriber) wasDue(commit string, now time.Time) bool {
	last := LastOpen(s.Schedule, now)
	if last.IsZero() || s.WasFrozen {
		return false
	}
	for _, p := range s.publishers() {
		if since, _ := p.Record.Since(); since.After(last) {
			return false
		}
	}
	_, soaking := s.soaking(commit, last)
	return !soaking
}

// shut is the wait for the schedule, which matters at the moment when the other waits have cleared.
func (s Subscriber) shut(commit string, waits []Wait, now time.Time) (Wait, bool) {
	if s.Schedule == "" {
		return Wait{}, false
	}
	schedule, err := cron.Parse(s.Schedule)
	if err != nil {
		return waitf(Unsupported, "its schedule %q is invalid: %v", s.Schedule, err), true
	}
	ready := now
	for _, w := range waits {
		if w.Until.After(ready) {
			ready = w.Until
		}
	}
	slot, fires := schedule.Next(ready.Truncate(time.Minute).Add(-time.Second), time.UTC)
	switch {
	case !fires:
		return waitf(Shut, "its schedule %q never opens", s.Schedule), true
	case !slot.After(ready), len(waits) == 0 && s.wasDue(commit, now):
		return Wait{}, false
	}
	return Wait{Reason: Shut, Message: fmt.Sprintf("its schedule %q opens at %s", s.Schedule, timetext.When(slot)), Until: slot}, true
}
