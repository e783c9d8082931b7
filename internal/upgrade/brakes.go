package upgrade

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"drover/internal/brake"
	"drover/internal/brake/orders"
	"drover/internal/ocm"
	"drover/internal/problem"
	"drover/internal/upgrade/plan"
)

// Subject returns the organization as selectors see it.
func (o *OrgResult) Subject() brake.Org {
	return brake.Org{ID: o.Org.ID, Name: o.Org.Name, Aliases: o.Aliases}
}

// readOrders reports whether they differ from what was read before. Once they
// could not be read, they stay so for the rest of the pass.
func (o *orgPass) readOrders(ctx context.Context) (changed bool) {
	if o.Book.Unreadable != "" {
		return false
	}
	given, revision, err := orders.Load(ctx, o.Store)
	if err != nil {
		o.Book.Unreadable = err.Error()
		o.Problems = append(o.Problems, problem.New(problem.Pos{}, "", "%v; nothing is booked until they can be read", err))
		return true
	}
	changed = revision != o.ordersAt
	for _, order := range given {
		if err := order.Check(); err != nil && changed && order.Match.Reaches(o.Subject()) {
			o.Problems = append(o.Problems, problem.New(problem.Pos{}, "order "+order.ID, "%v; nothing that it covers is booked until it is lifted", err))
		}
	}
	o.Book.Orders, o.ordersAt = given, revision
	return changed
}

func (r *rolloutPass) ordersChanged(ctx context.Context) bool {
	if ctx.Err() != nil || !r.org.readOrders(ctx) {
		return false
	}
	r.Bind(r.org.Book, r.org.Subject())
	return true
}

// lostRace reports whether OCM refused a withdrawal because the upgrade has begun.
func (r *rolloutPass) lostRace(ctx context.Context, a plan.Action, failure error) bool {
	refusal, ok := errors.AsType[*ocm.Error](failure)
	if !a.Withdraws() || !ok || refusal.Status != http.StatusBadRequest && refusal.Status != http.StatusConflict {
		return false
	}
	// Lists lag, so a slot that has passed is proof enough.
	if !a.At.IsZero() && !a.At.After(r.org.Now()) {
		return true
	}
	r.org.reader.Fulfil(ctx, r.ID, []plan.Need{{Member: a.Member, Topic: plan.NeedUpgrades}})
	return slices.ContainsFunc(a.Member.Upgrades.Value, func(u plan.Upgrade) bool { return u.ID == a.UpgradeID && u.Running() })
}

// noteBrakes reports rules that disagree and patterns that cannot be run, and warns of upgrades that go against a brake.
func (r *rolloutPass) noteBrakes() {
	told := map[string]bool{"": true}
	for _, m := range r.Members {
		if conflict := m.Terms.Conflict; !told[conflict] {
			told[conflict] = true
			r.Problems = append(r.Problems, problem.New(problem.Pos{}, "cluster "+m.Name, "%s", conflict))
			r.Invalid++
		}
	}
	for _, s := range r.Standings {
		for _, h := range s.Holds {
			if h.PatternFailed() && !told[h.Pattern] {
				told[h.Pattern] = true
				r.Problems = append(r.Problems, r.org.failure(fmt.Errorf(
					"the blocked version %s could not be run on %s, so it blocks: %s; write a simpler pattern", h.Pattern, h.Version, h.Detail)))
				r.Invalid++
			}
		}
	}
	for _, d := range r.Violations {
		r.Problems = append(r.Problems, problem.Warn(problem.Pos{}, "cluster "+d.Member.Name, "%s", d.Message()))
	}
}
