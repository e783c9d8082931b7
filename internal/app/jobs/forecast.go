package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"drover/internal/app/workspace"
	"drover/internal/data/appinterface"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake/rules"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
	"drover/internal/upgrade/forecast"
)

// Forecast reads the fleet, and runs the planner forward from there.
func (u *Upgrades) Forecast(ctx context.Context, options forecast.Options) (*forecast.Forecast, error) {
	result, err := u.plan(ctx, func(input *upgrade.Input, store state.Store) { u.prepareForecast(ctx, store, input, &options) })
	if err != nil {
		return nil, err
	}
	return forecast.Run(ctx, result, options)
}

// Foresee makes the plan that a forecast starts from, for a caller that has the state and the input at hand. It completes the options.
func (u *Upgrades) Foresee(ctx context.Context, store state.Store, input upgrade.Input, options *forecast.Options) *upgrade.Result {
	u.prepareForecast(ctx, store, &input, options)
	return u.Reconciler(store).Plan(ctx, input)
}

// prepareForecast asks the pass for what only a forecast needs, and takes the upgrades' durations from the journal.
func (u *Upgrades) prepareForecast(ctx context.Context, store state.Store, input *upgrade.Input, options *forecast.Options) {
	input.Foresee, input.Everyone = true, len(options.Releases) > 0
	if options.Durations.Fixed == 0 {
		options.Durations = u.durations(ctx, input, store)
	}
}

// durations reads from the journal how long upgrades take. What it cannot read becomes a warning of the input.
func (u *Upgrades) durations(ctx context.Context, input *upgrade.Input, store state.Store) forecast.Durations {
	search := journal.Search{Store: store, Since: u.now().Add(-forecast.LookBack), Wanted: forecast.Times}
	var problems problem.List
	durations := forecast.DurationsFrom(func(yield func(*journal.Entry) bool) { problems = search.Each(ctx, yield) })
	for _, p := range problems {
		input.Problems = append(slices.Clip(input.Problems), problem.Warn(p.Pos, "upgrade durations", "%s", p.Message))
	}
	return durations
}

// Compare tells how the forecast changes with other sources of data. Both sides start at one instant.
func (u Upgrades) Compare(ctx context.Context, options forecast.Options, sources []string) (*forecast.Comparison, error) {
	u.Config.At = u.now()
	before, err := u.Forecast(ctx, options)
	if err != nil {
		return nil, err
	}
	u.Workspace, err = u.swapSources(ctx, sources)
	if err != nil {
		return nil, fmt.Errorf("--compare: %w", err)
	}
	after, err := u.Forecast(ctx, options)
	if err != nil {
		return nil, err
	}
	return forecast.Compare(before, after), nil
}

// swapSources puts others in the place of the sources of their kind, so that a branch of
// app-interface is compared under the same rules folder, and new rules on the same app-interface.
func (u *Upgrades) swapSources(ctx context.Context, others []string) (*workspace.Workspace, error) {
	old, loaded := u.Workspace.Loaded()
	if !loaded {
		return nil, errors.New("there is nothing to compare with, since --data cannot be read")
	}
	w := u.Workspace.WithSources(others)
	d, err := w.Load(ctx, upgrade.Schemas())
	if err != nil || old.Tree == nil {
		return w, err
	}
	var kept []string
	for i, layer := range old.Tree.Layers() {
		sameKind := func(other *appinterface.Tree) bool { return rules.Alone(other) == rules.Alone(layer) }
		if !slices.ContainsFunc(d.Tree.Layers(), sameKind) {
			kept = append(kept, old.Sources[i])
		}
	}
	return w.WithSources(slices.Concat(kept, others)), nil
}
