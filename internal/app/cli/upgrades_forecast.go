package cli

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/app/api"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/lib/version"
	"drover/internal/upgrade/forecast"
)

const outputMarkdown = "markdown"

type forecastOptions struct {
	fleet             fleetOptions
	forecast          forecast.Options
	to                nonEmpty
	releases, compare []string
	detailed          bool
}

func (a *app) upgradesForecastCommand() *cobra.Command {
	o := forecastOptions{forecast: forecast.Options{Horizon: forecast.DefaultHorizon, Interval: forecast.DefaultInterval}}
	cmd := &cobra.Command{
		Use:   "forecast",
		Short: "Say when each cluster will get each version, and what sets the fleet's date",
		Long: `Say when each cluster will get each version, and what sets the fleet's date.
It runs the planner forward on a copy of the fleet, and writes nothing.`,
		Example: `  drover upgrades forecast --to 4.17.10
  drover upgrades forecast --to 4.17.11 --assume-release 4.17.11@2027-01-12
  drover upgrades forecast --data main --compare my-branch -o markdown`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.showForecast(cmd.Context(), &o) },
	}
	o.fleet.declareReadOnly(cmd)
	a.declareServer(cmd)
	a.declareOutput(cmd, outputMarkdown)
	flags := cmd.Flags()
	flags.Var(&o.to, "to", "the `version` to reach, or a minor such as 4.18 (default: as far as each cluster can go)")
	flags.Var((*span)(&o.forecast.Horizon), "horizon", "how far to look")
	flags.Var((*span)(&o.forecast.Interval), "interval", "time between passes")
	flags.Var((*span)(&o.forecast.Durations.Fixed), "upgrade-duration", "how long every upgrade takes (default: as the journal has it)")
	wordsFlag(cmd, &o.releases, "assume-release", "a release to come, as `VERSION[@TIME]`")
	flags.BoolVar(&o.detailed, "detailed-exitcode", false, "with --compare: exit with 1 if a cluster becomes never, and with 3 for other changes")
	onlyTyped(cmd, "detailed-exitcode")
	flags.StringArrayVar(&o.compare, "compare", nil, "tell what changes with this `source` in place of --data; repeatable")
	return cmd
}

func (o *forecastOptions) resolve(now time.Time) (options forecast.Options, err error) {
	options = o.forecast
	switch {
	case options.Horizon == 0:
		return options, problem.Usagef("--horizon must be more than 0")
	case options.Interval == 0:
		return options, problem.Usagef("--interval must be from a second to the horizon")
	case slices.Contains(o.compare, ""):
		return options, problem.Usagef("--compare is empty")
	}
	if o.to != "" {
		options.To, err = version.ParseTarget(string(o.to))
		if err != nil {
			return options, problem.Usagef("--to: %v", err)
		}
	}
	for _, text := range o.releases {
		name, date, dated := strings.Cut(text, "@")
		var at moment
		v, err := version.Parse(version.Plain(name))
		if err == nil && dated {
			err = at.Set(date)
		}
		if err != nil {
			return options, problem.Usagef("--assume-release %s: %v", text, err)
		}
		options.Releases = append(options.Releases, forecast.Release{Version: v, At: at.after(now)})
	}
	return options, options.Check()
}

func (a *app) showForecast(ctx context.Context, o *forecastOptions) error {
	scope, at := a.scope(&o.fleet), &o.fleet.upgrades.At
	*at = cmp.Or(*at, a.Now()).UTC().Truncate(time.Second)
	options, err := o.resolve(*at)
	switch {
	case err != nil:
		return err
	case o.compare != nil && a.server == "":
		return a.showComparison(ctx, o, options)
	case a.output == outputMarkdown:
		return problem.Usagef("-o markdown goes with --compare")
	case o.detailed:
		return problem.Usagef("--detailed-exitcode goes with --compare")
	}
	return a.ask(ctx, &api.Forecast{Scope: scope, Options: options}, a.upgrades(&o.fleet))
}

func (a *app) showComparison(ctx context.Context, o *forecastOptions, options forecast.Options) error {
	c, err := a.upgrades(&o.fleet).Compare(ctx, options, o.compare)
	if err != nil {
		return err
	}
	if n := c.Counts[forecast.EffectNever]; o.detailed && n > 0 {
		c.Problems = append(c.Problems, problem.New(problem.Pos{}, "--compare", "with this change, %s would never get there", term.Count(n, "cluster")))
	}
	v := view{text: c.Write, json: asJSON(c), problems: c.Problems, changes: o.detailed && len(c.Changes) > 0}
	if a.output == outputMarkdown {
		v.text = func(w io.Writer, _ term.Style) { c.WriteMarkdown(w) }
	}
	return a.show(v)
}
