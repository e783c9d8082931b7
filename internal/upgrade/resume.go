package upgrade

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"drover/internal/policy/brake"
	"drover/internal/upgrade/plan"
)

// Resume checks a resume order against a pass, and returns it dated no earlier than
// the failures that it sets aside, which another machine's clock may have stamped.
func (r *Result) Resume(order brake.Order) (brake.Order, error) {
	halted, needed := map[string]bool{}, false
	for _, org := range r.Orgs {
		for _, rollout := range org.Rollouts {
			if rollout.ID.Addon != order.Addon {
				continue
			}
			for _, doubt := range rollout.Doubts(org.At) {
				halted[doubt.Version.String()] = true
				if !doubt.Version.Equal(order.Version) {
					continue
				}
				if doubt.Latest.After(order.At) {
					order.At = doubt.Latest
				}
				needed = needed || slices.ContainsFunc(doubt.Members, func(m *plan.Member) bool {
					return order.Match.Covers(rollout.Subject(m, org.Subject()))
				})
			}
		}
	}
	if needed || !r.Complete() {
		return order, nil
	}
	err := fmt.Errorf("%s is not halted for %s", order.Version, order.Match)
	delete(halted, order.Version.String())
	if len(halted) > 0 {
		err = fmt.Errorf("%w (halted: %s)", err, strings.Join(slices.Sorted(maps.Keys(halted)), ", "))
	}
	return order, err
}
