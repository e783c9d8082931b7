package forecast

import (
	"context"
	"slices"
	"sort"
	"time"

	"drover/internal/upgrade"
	"drover/internal/upgrade/deadline"
	"drover/internal/upgrade/report"
)

// adviseUpTo is the largest fleet that gets advice without asking for a forecast.
const adviseUpTo = 1000

// QuickToAdvise reports whether the fleet is small enough for status and the service to wait for Options.Advise.
func QuickToAdvise(result *upgrade.Result) bool {
	return report.Summarize(result).Clusters <= adviseUpTo
}

// advise finds the smallest single change for each group of rollouts that misses a deadline.
func (w *world) advise(ctx context.Context, groups [][]*run) {
	w.deadline.Advised = true
	for _, group := range groups {
		now := deadlines(group)
		if now == nil || !now.Verdict.Missed() {
			continue
		}
		if change, found := w.smallestChange(ctx, group, now); found {
			w.deadline.Changes = append(w.deadline.Changes, change)
		} else if name := group[0].name(); !slices.Contains(w.deadline.Unhelped, name) {
			w.deadline.Unhelped = append(w.deadline.Unhelped, name)
		}
	}
}

// smallestChange tries each lever's largest step that would be an improvement, and bisects only where that meets the date.
// Whatever it returns has been played.
func (w *world) smallestChange(ctx context.Context, group []*run, now *deadline.Fleet) (change deadline.Change, found bool) {
	var best *trial
	for _, r := range group {
		for _, steps := range r.levers() {
			steps = slices.DeleteFunc(steps, func(t *trial) bool { return best != nil && !t.smaller(best) })
			meets := func(i int) bool {
				arrives, met := w.try(ctx, group, steps[i], now)
				if met && (best == nil || steps[i].smaller(best)) {
					best, change = steps[i], steps[i].Change
					change.Arrives = arrives
				}
				return met
			}
			if len(steps) > 0 && meets(len(steps)-1) {
				sort.Search(len(steps)-1, meets)
			}
		}
	}
	return change, best != nil
}

// try plays a group again with one change. It meets the date if every cluster is on track, but for those that were unknown before.
func (w *world) try(ctx context.Context, group []*run, t *trial, before *deadline.Fleet) (last time.Time, met bool) {
	again := *w
	again.cast(func(rollout *upgrade.RolloutResult) bool {
		return slices.ContainsFunc(group, func(r *run) bool { return r.source == rollout })
	})
	for _, r := range again.runs {
		if r.source == t.rollout {
			t.apply(r)
		}
	}
	for _, part := range again.groups() {
		if again.play(ctx, part) != nil {
			return last, false
		}
	}

	for m, o := range deadlines(again.runs).Members {
		if o.Verdict != deadline.OnTrack && before.Of(m).Verdict != deadline.Unknown || o.Verdict.Missed() {
			return last, false
		}
		last = later(last, o.Arrives)
	}
	return last, true
}
