package brake

import (
	"fmt"
	"slices"
	"time"
)

// Stop is a brake on a target. Until is zero for one that has no end, or could not be read.
type Stop struct {
	Message string
	Until   time.Time
}

// Stops returns the brake that lasts longest over a job's work for a target, or nil.
func (b Book) Stops(job Job, d Delivery, now time.Time) (stop *Stop) {
	unread := func(cause string) *Stop { return &Stop{Message: "a brake cannot be read, so it stays on: " + cause} }
	if b.Unreadable != "" {
		return unread(b.Unreadable)
	}
	var freezes []Freeze
	for _, rule := range b.Rules {
		switch {
		// A match that cannot pick any target may be the very mistake.
		case rule.MayDeliver && (rule.Match.Picks(d) || !rule.Match.ReachesDelivery()):
			return unread(rule.Unreadable)
		case rule.Match.Picks(d):
			freezes = append(freezes, rule.Freezes...)
		}
	}
	for _, o := range b.Orders {
		switch err := o.Check(); {
		case !o.Match.Picks(d) || len(o.Covers) == 0:
		case err != nil:
			return unread(fmt.Sprintf("order %s: %v", o.ID, err))
		default:
			freezes = append(freezes, freezeOf(o))
		}
	}
	for _, f := range freezes {
		if f.Jobs.Has(job) && f.Covers(now, true) && (stop == nil || !stop.Until.IsZero() && !f.Over(stop.Until)) {
			stop = &Stop{fmt.Sprintf("%s are frozen until %s%s", job, f.End(), f.Cause()), f.Until}
		}
	}
	return stop
}

// Delivers reports whether the rule may hold triggers or promotions.
func (r Rule) Delivers() bool {
	return r.MayDeliver || slices.ContainsFunc(r.Freezes, func(f Freeze) bool { return f.Jobs.Delivers() })
}
