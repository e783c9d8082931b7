package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
)

// HoldNoRoute is the reason of a cluster that is offered nothing on its way to the target.
const HoldNoRoute plan.Reason = "no-route"

// maxCauses bounds how far a reason is followed through other clusters.
const maxCauses = 4

// reaches returns the hop with which a cluster, node pools included, comes to run a version or a later one.
func (c *cluster) reaches(v version.Version) (last *hop, ok bool) {
	if c.first.Running().IsZero() {
		return nil, false
	}
	behind := map[string]bool{"": c.first.Version.Less(v)}
	for _, pool := range c.first.Pools.Value {
		if c.Hosted || pool.Paused {
			behind[pool.ID] = pool.Version.Less(v)
		} else {
			behind[""] = behind[""] || pool.Version.Less(v)
		}
	}
	for _, h := range c.hops {
		if behind[h.pool] && !h.to.Less(v) {
			behind[h.pool] = false
			if last == nil || h.end.After(last.end) {
				last = h
			}
		}
	}
	for _, is := range behind {
		if is {
			return nil, false
		}
	}
	return last, true
}

func (c *cluster) standing() plan.Standing {
	if s, ok := c.run.last[&c.Member]; ok {
		return s
	}
	return c.run.last[c.first]
}

// arrival returns the hop that takes a cluster to its goal; nil if it is there already.
func (c *cluster) arrival(to version.Version) (last *hop, ok bool) {
	if !to.IsZero() {
		return c.reaches(to)
	}
	s := c.standing()
	open := slices.ContainsFunc(s.Candidates, func(v plan.Candidate) bool { return !v.Blocked })
	if open || c.Running().Less(c.Version) || c.flights > 0 || len(c.hops) == 0 && c.Behind() {
		return nil, false
	}
	return c.reaches(c.Version)
}

// blocker returns the hold that keeps a cluster from its goal, and whether it is sure to last.
func (c *cluster) blocker(to version.Version) (h plan.Hold, lasting bool) {
	s, r := c.standing(), c.run
	if c.flights > 0 {
		return h, false
	}
	if i := slices.IndexFunc(s.Holds, func(h plan.Hold) bool { return h.Reason == plan.HoldSchedule && h.Until.IsZero() }); i >= 0 {
		return s.Holds[i], true
	}
	switch {
	case s.Status == plan.Booking:
		return h, false
	case len(s.Holds) == 0 || s.Status == plan.UpToDate:
		return plan.Hold{Reason: HoldNoRoute}, r.atRest || r.released == len(r.world.Releases) && !c.Behind() && c.NextChannel() == ""
	case s.Status != plan.Waiting:
		return s.Holds[0], true
	}
	sealed := !slices.ContainsFunc(s.Candidates, func(v plan.Candidate) bool {
		return !v.Blocked && !slices.ContainsFunc(s.Holds, func(h plan.Hold) bool { return h.Reason == plan.HoldGate && h.Version.Equal(v.Version) })
	})
	beyond := func(v plan.Candidate) bool { return !c.Terms.Target.IsZero() && c.Terms.Target.Place(v.Version) > 0 }
	if c.Steered() && len(s.Candidates) > 0 && !slices.ContainsFunc(s.Candidates, func(v plan.Candidate) bool { return !beyond(v) }) {
		// All that it is offered would overshoot the target.
		return plan.Hold{Reason: HoldNoRoute}, r.atRest
	}
	if far := slices.DeleteFunc(slices.Clone(s.Candidates), func(v plan.Candidate) bool { return v.Version.Less(to) || c.Steered() && beyond(v) }); len(far) > 0 {
		s.Candidates = far
	}
	h, _ = s.MainHold()
	// A hold that has an end does not last. The wait for room behind it does.
	if i := slices.IndexFunc(s.Holds, plan.Hold.Queues); i >= 0 && !h.Until.IsZero() {
		h = s.Holds[i]
	}
	return h, r.atRest || sealed && r.released == len(r.world.Releases)
}

// explain words a lasting hold, with what holds the cluster that it waits for.
func (c *cluster) explain(h plan.Hold, to version.Version, depth int) string {
	// The lowest version of a minor stands for that minor.
	goal := strings.TrimSuffix(to.String(), ".0-0")
	if h.Reason == HoldNoRoute && c.Channel == "" {
		return fmt.Sprintf("no known release leads from %s to %s", c.Version, goal)
	}
	if h.Reason == HoldNoRoute {
		return fmt.Sprintf("no known release leads from %s in channel %s to %s", c.Version, c.Channel, goal)
	}
	text := h.Message()
	if h.Reason != plan.HoldSector && !h.Queues() || depth == maxCauses {
		return text
	}
	other := c.run.member(h.Members[0])
	if other == nil {
		return text
	}
	if cause, _ := other.blocker(to); cause.Reason != "" && cause.Reason != HoldNoRoute {
		text += "; " + other.Name + ": " + other.explain(cause, to, depth+1)
	}
	return text
}

// EndOfLife is a minor that a cluster runs past the end of its support.
type EndOfLife struct {
	Minor string    `json:"minor"`
	At    time.Time `json:"at"`
	// Leaves is zero where the forecast has no date for that.
	Leaves time.Time `json:"leaves,omitzero"`
}

func (c *cluster) outlives() *EndOfLife {
	stations := []*hop{{to: c.first.Running()}, {to: c.first.Version}}
	for _, h := range append(stations, c.hops...) {
		minor := h.to.Minor()
		end := cmp.Or(c.run.catalogue.endOfLife[minor], c.Terms.EndOfLifeOf(minor))
		if end.IsZero() || end.After(c.run.world.end) {
			continue
		}
		next := version.MustParse(version.Minor{X: minor.X, Y: minor.Y + 1}.String() + ".0-0")
		switch last, leaves := c.reaches(next); {
		case !leaves:
			return &EndOfLife{Minor: minor.String(), At: end}
		case last != nil && last.end.After(end):
			return &EndOfLife{Minor: minor.String(), At: end, Leaves: stamp(last.end)}
		}
	}
	return nil
}
