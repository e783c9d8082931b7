package ordering

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"drover/internal/policy/brake"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// advise warns of an order that does less, or more, than whoever gives it may think.
func advise(order brake.Order, pass *upgrade.Result, out *Outcome) {
	switch order.Kind {
	case brake.OrderApprove:
		adviseApproval(order, pass, out)
	case brake.OrderFreeze:
		adviseFreeze(order, pass, out)
	case brake.OrderSkip:
		adviseSkip(order, pass, out)
	}
}

// covered yields the members that an order's selectors pick, each with its rollout.
func covered(order brake.Order, pass *upgrade.Result) iter.Seq2[*plan.Rollout, *plan.Member] {
	return func(yield func(*plan.Rollout, *plan.Member) bool) {
		for _, org := range pass.Orgs {
			for _, r := range org.Rollouts {
				for _, m := range slices.Concat(r.Members, r.Sleepers) {
					if order.Picks(r.Subject(m, org.Subject())) && !yield(r.Rollout, m) {
						return
					}
				}
			}
		}
	}
}

func adviseApproval(order brake.Order, pass *upgrade.Result, out *Outcome) {
	repeats := func(b brake.Binding) bool {
		sameRelease := b.Addon == order.Addon && (b.Release() == order.Release() || order.Minor == "" && b.Names(order.Version))
		return b.Kind == brake.OrderApprove && sameRelease && !b.Expired(order.At) && strings.EqualFold(b.By, order.By)
	}
	asked, news, earlier := false, false, ""
	for r, m := range covered(order, pass) {
		if r.ID.Addon != order.Addon || !m.NeedsApproval(order) {
			continue
		}
		asked = true
		if i := slices.IndexFunc(m.Terms.Orders, repeats); i >= 0 {
			earlier = m.Terms.Orders[i].Source()
		} else {
			news = true
		}
	}
	switch {
	case !asked && pass.Complete():
		out.warn("no cluster of %s needs an approval of %s at present", order.Match, order.Release())
	case asked && !news:
		out.warn("%s has approved %s already (%s), and each person counts once", order.By, order.Release(), earlier)
	}
}

func adviseFreeze(order brake.Order, pass *upgrade.Result, out *Outcome) {
	told := map[string]bool{}
	for _, m := range covered(order, pass) {
		for _, b := range m.Terms.Orders {
			if b.ThroughFreezes && !b.Expired(order.At) && !told[b.ID] {
				told[b.ID] = true
				out.warn("%s takes %s through freezes, this one included; to stop it: drover upgrades lift %s", b.Source(), b.Version, b.ID)
			}
		}
	}
}

// adviseSkip points out a sector in which nobody is left to try a version for the later ones.
func adviseSkip(order brake.Order, pass *upgrade.Result, out *Outcome) {
	skipped, rollouts := map[*plan.Member]bool{}, map[*plan.Rollout]bool{}
	for r, m := range covered(order, pass) {
		skipped[m], rollouts[r] = true, true
	}
	emptied := map[string]bool{}
	for r := range rollouts {
		for _, sector := range r.EmptiedSectors(func(m *plan.Member) bool { return skipped[m] || m.Skip(order.At) != nil }) {
			emptied[sector] = true
		}
	}
	for _, sector := range slices.Sorted(maps.Keys(emptied)) {
		out.warn("all of sector %s is skipped, so the later sectors get versions that it has not run", sector)
	}
}

// picksAny reports whether the selectors, taken together, pick a cluster.
func picksAny(order brake.Order, pass *upgrade.Result) bool {
	for range covered(order, pass) {
		return true
	}
	return false
}
