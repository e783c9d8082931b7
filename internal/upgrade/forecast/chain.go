package forecast

import (
	"fmt"
	"slices"
	"time"

	"drover/internal/lib/timetext"
	"drover/internal/policy/brake"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

// obstacle is a hold, and the pass that last met it.
type obstacle struct {
	plan.Hold
	at time.Time
}

// observe notes what keeps the class from each of its versions, schedules aside.
func (k *class) observe(s plan.Standing, now time.Time) {
	has := func(reason plan.Reason) bool {
		return slices.ContainsFunc(s.Holds, func(h plan.Hold) bool { return h.Reason == reason })
	}
	if i := slices.IndexFunc(s.Holds, plan.Hold.Queues); i >= 0 && (!has(plan.HoldSchedule) || has(plan.HoldPoolsFirst)) {
		k.queue = obstacle{s.Holds[i], now}
		k.queue.Members = nil
	}
	for i, c := range s.Candidates {
		one := s
		one.Candidates = s.Candidates[i : i+1]
		if len(s.Holds) == 0 {
			return
		}
		h, _ := one.MainHold()
		if freeze := slices.IndexFunc(s.Holds, func(f plan.Hold) bool { return f.Reason == plan.HoldFrozen && f.Version.IsZero() }); freeze >= 0 && !s.Holds[freeze].Freeze.Over(h.Until) {
			h = s.Holds[freeze]
		}
		if h.Reason != plan.HoldSchedule && h.Reason != plan.HoldPoolsFirst && (h.Version.IsZero() || h.Version.Equal(c.Version)) {
			h.Members = nil
			k.obstacles[c.Version.String()] = obstacle{h, now}
		}
	}
}

// Link is one step in the chain of waits that sets the fleet's date.
type Link struct {
	report.Place
	NodePool string    `json:"nodePool,omitempty"`
	Version  string    `json:"version"`
	At       time.Time `json:"at"`
	Done     time.Time `json:"done"`
	// Count is above 1 where it ends a queue of so many.
	Count int `json:"count"`
	// Reason is the code of what it waited for last.
	Reason  plan.Reason `json:"reason,omitempty"`
	Message string      `json:"message"`
}

// chain walks back from the last upgrade through those that it waited for, and returns them in order.
func chain(last *hop) (links []Link) {
	for h := last; h != nil; {
		link := Link{Place: h.cluster.place(), NodePool: h.pool, Version: h.to.String(), At: stamp(h.start), Done: stamp(h.end), Count: 1, Reason: h.waited.Reason, Message: h.why()}
		var queue []*hop
		if h.waited.Queues() {
			queue = hopsIn(append([]*run{h.cluster.run}, h.cluster.run.neighbours...), func(o *hop) bool { return shares(o.cluster, &h.waited.Hold) })
		}
		// The turns under one mutex are one link, but for the first, which had a wait of its own.
		first, before := h, h.cause(queue)
		for before != nil && h.waited.Queues() && before.inQueueOf(h) {
			first, before = before, before.cause(queue)
			link.Count++
		}
		if link.Count > 1 {
			link.Message = fmt.Sprintf("is the last of %d upgrades that take turns under %s, from %s on", link.Count, h.waited.Awaits(), timetext.When(first.start))
		}
		for h.follows() && before != nil && before.follows() {
			before = before.cause(nil)
		}
		links, h = append(links, link), before
	}
	slices.Reverse(links)
	return links
}

// follows reports a node pool that waited only for its own cluster.
func (h *hop) follows() bool { return h.waited.Reason == "" && h.pool != "" }

// inQueueOf also holds for a node pool that only followed its cluster in that queue.
func (h *hop) inQueueOf(other *hop) bool {
	if h.follows() {
		return shares(h.cluster, &other.waited.Hold)
	}
	return h.waited.Queues() && h.waited.Mutex == other.waited.Mutex && h.waited.Sector == other.waited.Sector
}

// hopsOf returns the hops that match, by their end.
func (r *run) hopsOf(match func(*hop) bool) (hops []*hop) {
	for _, c := range r.clusters {
		for _, h := range c.hops {
			if match(h) {
				hops = append(hops, h)
			}
		}
	}
	slices.SortStableFunc(hops, byEnd)
	return hops
}

func byEnd(a, b *hop) int { return a.end.Compare(b.end) }

// cause returns the upgrade that let this one go, if there was one.
func (h *hop) cause(queue []*hop) *hop {
	r, w := h.cluster.run, h.waited
	brings := func(o *hop) bool {
		return o.from.Less(h.to) && !o.to.Less(h.to) && slices.Contains(o.cluster.Policy.Workloads, w.Workload)
	}
	var candidates []*hop
	switch w.Reason {
	case plan.HoldMutex, plan.HoldSectorLimit:
		candidates = queue
	case plan.HoldSector:
		candidates = r.hopsOf(func(o *hop) bool { return (o.cluster.Policy.Sector == w.Sector || w.Sector == "") && brings(o) })
	case plan.HoldPublisher:
		candidates = hopsIn(r.publishers, brings)
	case plan.HoldSoaking, plan.HoldMinAge, plan.HoldMinClusters:
		candidates = hopsIn(append([]*run{r}, r.publishers...), func(o *hop) bool { return o.pool == "" && o.to.Equal(h.to) && brings(o) })
		candidates = candidates[:min(len(candidates), 1)]
	case "":
		candidates = h.cluster.hops
	}
	n, _ := slices.BinarySearchFunc(candidates, h.booked, func(o *hop, t time.Time) int { return o.end.Compare(t.Add(time.Nanosecond)) })
	if n == 0 {
		return nil
	}
	return candidates[n-1]
}

func hopsIn(runs []*run, match func(*hop) bool) (hops []*hop) {
	for _, r := range runs {
		if r != nil {
			hops = append(hops, r.hopsOf(match)...)
		}
	}
	slices.SortStableFunc(hops, byEnd)
	return hops
}

// turn names what an upgrade waits for once nothing holds it.
func (h *hop) turn() string {
	c := h.cluster
	fast := func(o brake.Binding) bool {
		return o.Now && o.Addon == c.run.ID.Addon && o.Names(h.to) && !o.Expired(h.start)
	}
	switch {
	case h.pool != "" && !c.PoolsWait():
		return "its control plane and the node pools before it"
	case slices.ContainsFunc(c.Terms.Orders, fast):
		return "the next pass, in the fast lane"
	case c.Terms.Window > 0:
		return fmt.Sprintf("a window of %q", c.Policy.Schedule)
	}
	return fmt.Sprintf("a slot of %q", c.Policy.Schedule)
}

func (h *hop) why() string {
	slot := h.turn()
	switch {
	case h.waited.Reason != "":
		return "waits for " + h.waited.Awaits() + ", then for " + slot
	case h.listed:
		return "is booked already"
	}
	return "waits for " + slot
}
