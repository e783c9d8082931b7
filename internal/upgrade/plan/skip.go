package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/policy/brake"
)

// HoldSkipped is a member that an order leaves alone.
var HoldSkipped = define(Entry{
	Reason: "skipped", Rank: RankMember + 9, Clears: AtUntil,
	Message: func(h Hold) string {
		return fmt.Sprintf("it is skipped until %s: %s (%s)", When(h.Until), h.Detail, h.Source)
	},
	Advice: func(h Hold, _ Place) string {
		return "wait, or take it back in with: drover upgrades lift " + strings.TrimPrefix(h.Source, "order ")
	},
	Awaits: func(h Hold) string { return "its skip to end at " + When(h.Until) },
})

// Skip returns the order that leaves the member alone at this time, or nil; of several, the longest.
func (m *Member) Skip(at time.Time) (skip *brake.Order) {
	for _, o := range m.Terms.Orders {
		if o.Kind == brake.OrderSkip && !o.Expired(at) && (skip == nil || o.Until.After(skip.Until)) {
			skip = o.Order
		}
	}
	return skip
}

// unskipped reports whether no order leaves the member alone at this time.
func (m *Member) unskipped(at time.Time, why *holds) bool {
	skip := m.Skip(at)
	if skip != nil {
		why.add(Hold{Reason: HoldSkipped, Since: skip.At, Until: skip.Until, Detail: skip.Reason, Source: skip.Source()})
	}
	return skip == nil
}

// EmptiedSectors returns the sectors that others wait for, and whose clusters are all skipped.
func (r *Rollout) EmptiedSectors(skipped func(*Member) bool) (sectors []string) {
	left := map[string]bool{}
	for _, m := range slices.Concat(r.Members, r.Sleepers) {
		left[m.Policy.Sector] = left[m.Policy.Sector] || !skipped(m)
	}
	for _, later := range r.Settings.Sectors {
		for _, sector := range later.DependsOn {
			if someone, exists := left[sector]; exists && !someone {
				sectors = append(sectors, sector)
			}
		}
	}
	slices.Sort(sectors)
	return slices.Compact(sectors)
}
