package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/lib/version"
	"drover/internal/policy/brake/rules"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
	"drover/internal/upgrade/forecast"
)

const (
	outputMarkdown = "markdown"
	longestHorizon = 10 * 366 * day
)

type forecastOptions struct {
	fleet                       fleetOptions
	to                          nonEmpty
	horizon, interval, duration span
	releases, compare           []string
	detailed                    bool
}

func (a *app) upgradesForecastCommand() *cobra.Command {
	o := forecastOptions{horizon: span(forecast.DefaultHorizon), interval: span(forecast.DefaultInterval)}
	cmd := &cobra.Command{
		Use:   "forecast",
		Short: "Say when each cluster will get each version, and what sets the fleet's date",
		Long: `Say when each cluster will get each version, and what sets the fleet's date.
It runs the planner forward on a copy of the fleet, and writes nothing.`,
		Example: `  drover upgrades forecast --to 4.17.10
  drover upgrades forecast --to 4.17.11 --assume-release 4.17.11@2027-01-12
  drover upgrades forecast --data main --compare my-branch -o markdown`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			v, err := a.forecastView(cmd.Context(), &o)
			if err != nil {
				return err
			}
			return a.show(v)
		},
	}
	o.fleet.declareReadOnly(cmd)
	a.declareOutput(cmd, outputMarkdown)
	flags := cmd.Flags()
	flags.Var(&o.to, "to", "the `version` to reach, or a minor such as 4.18 (default: as far as each cluster can go)")
	flags.Var(&o.horizon, "horizon", "how far to look")
	flags.Var(&o.interval, "interval", "time between passes")
	flags.Var(&o.duration, "upgrade-duration", "how long every upgrade takes (default: as the journal has it)")
	wordsFlag(cmd, &o.releases, "assume-release", "a release to come, as `VERSION[@TIME]`")
	flags.BoolVar(&o.detailed, "detailed-exitcode", false, "with --compare: exit with 1 if a cluster becomes never, and with 3 for other changes")
	onlyTyped(cmd, "detailed-exitcode")
	flags.StringArrayVar(&o.compare, "compare", nil, "tell what changes with this `source` in place of --data; repeatable")
	return cmd
}

func (o *forecastOptions) resolve(now time.Time) (options forecast.Options, err error) {
	options.Horizon, options.Interval, options.Durations.Fixed = time.Duration(o.horizon), time.Duration(o.interval), time.Duration(o.duration)
	switch {
	case options.Horizon <= 0 || options.Horizon > longestHorizon:
		return options, usagef("--horizon must be more than 0, and at most ten years")
	case options.Interval < time.Second || options.Interval > options.Horizon:
		return options, usagef("--interval must be from a second to the horizon")
	case options.Durations.Fixed > longestHorizon:
		return options, usagef("--upgrade-duration is over ten years")
	case slices.Contains(o.compare, ""):
		return options, usagef("--compare is empty")
	}
	if o.to != "" {
		options.To, err = version.ParseTarget(string(o.to))
		if err != nil {
			return options, usagef("--to: %v", err)
		}
	}
	for _, text := range o.releases {
		name, date, dated := strings.Cut(text, "@")
		var at moment
		v, err := version.Parse(name)
		if err == nil && dated {
			err = at.Set(date)
		}
		if err != nil {
			return options, usagef("--assume-release %s: %v", text, err)
		}
		options.Releases = append(options.Releases, forecast.Release{Version: v, At: at.after(now)})
	}
	return options, nil
}

func (a *app) forecastView(ctx context.Context, o *forecastOptions) (view, error) {
	// Both sides of a comparison start at one instant.
	o.fleet.at.at = o.fleet.at.or(a.Now)().UTC().Truncate(time.Second)
	options, err := o.resolve(o.fleet.at.at)
	if err != nil {
		return view{}, err
	}
	if a.output == outputMarkdown && o.compare == nil {
		return view{}, usagef("-o markdown goes with --compare")
	}
	if o.detailed && o.compare == nil {
		return view{}, usagef("--detailed-exitcode goes with --compare")
	}
	before, err := a.forecast(ctx, &o.fleet, options)
	if err != nil {
		return view{}, err
	}
	if o.compare == nil {
		return view{text: before.Write, json: asJSON(before), problems: before.Problems}, nil
	}
	if err := a.swapSources(ctx, &o.fleet.data, o.compare); err != nil {
		return view{}, fmt.Errorf("--compare: %w", err)
	}
	after, err := a.forecast(ctx, &o.fleet, options)
	if err != nil {
		return view{}, err
	}
	c := forecast.Compare(before, after)
	if n := c.Counts[forecast.EffectNever]; o.detailed && n > 0 {
		c.Problems = append(c.Problems, problem.New(problem.Pos{}, "--compare", "with this change, %s would never get there", term.Count(n, "cluster")))
	}
	v := view{text: c.Write, json: asJSON(c), problems: c.Problems, changes: o.detailed && len(c.Changes) > 0}
	if a.output == outputMarkdown {
		v.text = func(w io.Writer, _ term.Style) { c.WriteMarkdown(w) }
	}
	return v, nil
}

// swapSources puts others in the place of the sources of their kind, so that a branch of
// app-interface is compared under the same rules folder, and new rules on the same app-interface.
func (a *app) swapSources(ctx context.Context, o *dataOptions, others []string) error {
	old, oldSources := o.loaded.Load(), o.sources
	if old == nil {
		return errors.New("there is nothing to compare with, since --data cannot be read")
	}
	o.sources = others
	d, err := o.load(ctx, a.Env, upgrade.Schemas())
	if err != nil || old.tree == nil {
		return err
	}
	replaced := map[bool]bool{}
	for _, layer := range d.tree.Layers() {
		replaced[rules.Alone(layer)] = true
	}
	if len(oldSources) == 0 {
		oldSources = []string{old.server}
	}
	var kept []string
	for i, layer := range old.tree.Layers() {
		if !replaced[rules.Alone(layer)] {
			kept = append(kept, oldSources[i])
		}
	}
	o.sources = slices.Concat(kept, others)
	return nil
}

func (a *app) forecast(ctx context.Context, o *fleetOptions, options forecast.Options) (*forecast.Forecast, error) {
	result, err := a.readFleet(ctx, o, func(input *upgrade.Input, store state.Store) {
		input.Foresee, input.Everyone = true, len(options.Releases) > 0
		if options.Durations.Fixed > 0 {
			return
		}
		entries, problems := (&journal.Reader{Store: store}).Read(ctx, o.at.at.Add(-forecast.LookBack), time.Time{})
		options.Durations = forecast.DurationsFrom(entries)
		for _, p := range problems {
			input.Problems = append(input.Problems, problem.Warn(p.Pos, "upgrade durations", "%s", p.Message))
		}
	})
	if err != nil {
		return nil, err
	}
	return forecast.Run(ctx, result, options)
}
