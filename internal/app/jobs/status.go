package jobs

import (
	"context"
	"slices"

	"drover/internal/policy/brake"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
	"drover/internal/upgrade/forecast"
)

// Status is Plan with a survey of the clusters that drover does not steer alone, with advisories, and with the verdicts on deadlines.
func (u *Upgrades) Status(ctx context.Context) (*upgrade.Result, error) {
	var options forecast.Options
	result, err := u.plan(ctx, func(input *upgrade.Input, store state.Store) {
		input.Survey, input.Deadlines = true, true
		if slices.ContainsFunc(input.Rules, func(r brake.Rule) bool { return r.Target.Dated() }) {
			options.Durations = u.durations(ctx, input, store)
		}
	})
	if err != nil {
		return nil, err
	}
	result.Problems = append(result.Problems, result.Advisories()...)
	if !forecast.HasDeadlines(result) {
		return result, nil
	}

	options.Advise = forecast.QuickToAdvise(result)
	f, err := forecast.Run(ctx, result, options)
	if err != nil {
		return nil, err
	}
	result.Deadline = f.Deadline
	return result, nil
}
