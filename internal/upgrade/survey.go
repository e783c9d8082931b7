package upgrade

import (
	"cmp"
	"context"
	"slices"

	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// survey finds the clusters that drover does not steer alone. No decision turns on it, so a failure is a warning.
func (o *orgPass) survey(ctx context.Context) {
	surveyor, can := o.pass.Input.Connector.(provider.Surveyor)
	if !can {
		return
	}
	known := map[string]plan.Fact[[]plan.Upgrade]{}
	for _, r := range o.rollouts {
		for _, m := range r.rollout.Members {
			if r.rollout.ID.Addon == "" && m.Upgrades.Asked() {
				known[m.ID] = m.Upgrades
			}
		}
	}
	found, err := surveyor.Survey(ctx, provider.Request{Org: o.org, Progress: &o.pass.progress}, known)
	if err != nil {
		o.result.Unsurveyed = true
		o.note(o.org.Warning("it is not known which of its clusters have no policy, or automatic upgrades: %v", err))
	}
	slices.SortStableFunc(found, func(a, b provider.Uncovered) int { return cmp.Compare(a.Name, b.Name) })
	o.result.Uncovered = found
}
