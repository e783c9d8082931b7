package simtest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"drover/internal/lib/version"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade/forecast"
)

// foreseeable takes out what no forecast can know, and gives some clusters twins.
func foreseeable(s *Scenario) forecast.Options {
	seed := s.Seed
	options := forecast.Options{
		Horizon: 8 * day, Interval: []time.Duration{Interval, time.Hour, 25 * time.Minute}[seed%5%3],
		Durations: forecast.Durations{Fixed: []time.Duration{40 * time.Minute, 3 * time.Hour}[seed%2]},
	}
	s.Failures, s.Outages, s.Cordons, s.Troubles, s.JobDuration = nil, nil, nil, nil, 0
	for i, o := range s.Orders {
		if !o.LiftAt.IsZero() {
			o.Until = o.LiftAt.Add(time.Minute)
		}
		o.At, o.LiftAt, o.Regretted = s.Start, time.Time{}, false
		s.Orders[i] = o
	}
	for i := range s.AddonReleases {
		s.AddonReleases[i].At = time.Time{}
	}
	for _, r := range s.Releases {
		options.Releases = append(options.Releases, forecast.Release{Version: version.MustParse(r.Version), At: r.At})
	}
	for _, o := range s.Orgs {
		for i, c := range o.Clusters {
			c.UpgradeDuration, c.WorkerLag, c.LimitedSupport = options.Durations.Fixed, 0, nil
			if slices.ContainsFunc(s.Brakes, func(b Brakes) bool { return b.Preflight != "" }) {
				c.Alerts = nil
			}
			for n := range 3 * (1 - min(i%4, 1)) {
				twin := *c
				twin.Name = fmt.Sprint(c.Name, "-", n)
				o.Clusters = append(o.Clusters, &twin)
			}
		}
	}
	return options
}

func TestTheForecastIsWhatThenHappens(t *testing.T) {
	eachSeed(t, 12, func(t *testing.T, seed uint64) {
		s := GenerateBraked(seed)
		if seed%4 == 3 {
			s = GenerateMixed(seed)
		}
		if seed%3 == 0 {
			s.Brakes = nil
		}
		wantForecast(t, s)
	})
}

func TestTheForecastOfAGuardedFleetIsWhatThenHappens(t *testing.T) {
	eachSeed(t, 6, func(t *testing.T, seed uint64) { wantForecast(t, GenerateGuarded(seed)) })
}

func wantForecast(t *testing.T, s *Scenario) {
	options := foreseeable(s)
	w := start(t, s)
	// Some forecasts start in mid-rollout.
	w.Run(t.Context(), time.Duration(1+s.Seed%4*7)*options.Interval, options.Interval)
	w.Input.Foresee, w.Input.Everyone = true, true
	planned := w.Reconciler.Plan(t.Context(), w.Input)
	f, err := forecast.Run(t.Context(), planned, options)
	must(t, err)

	var first []string
	for _, a := range f.FirstActions() {
		first = append(first, fmt.Sprint("planned ", a.Kind, " ", a.Member.Name, " ", a.Pool, " ", a.Version, " ", a.Gate, " ", a.Channel, " ", a.At))
	}
	// A plan calls no webhook, so it lacks the steps that follow from one.
	hooked := slices.ContainsFunc(s.checks(), func(c CheckRule) bool { return c.Webhook })
	if want := steps(planned); !hooked && !slices.Equal(first, want) {
		t.Fatalf("its first step is %q, and the plan %q", first, want)
	}

	w.Input.Foresee, w.Input.Everyone = false, false
	w.Run(t.Context(), options.Horizon+options.Interval, options.Interval)
	var foreseen, happened []string
	for _, c := range slices.Concat(f.Clusters, f.Addons) {
		for _, h := range slices.Concat(c.Hops, c.PoolHops) {
			if h.At.After(f.At) {
				foreseen = append(foreseen, fmt.Sprint(h.At, " ", c.Cluster, " ", c.Addon, h.NodePool, " ", h.Version))
			}
		}
	}
	for _, e := range w.Sim.Events() {
		if e.Kind == ocmsim.Started && e.Client != ocmsim.Person && e.At.After(f.At) && !e.At.After(f.Horizon) {
			happened = append(happened, fmt.Sprint(e.At, " ", e.Cluster, " ", e.Addon, e.NodePool, " ", e.Version))
		}
	}
	slices.Sort(foreseen)
	slices.Sort(happened)
	for i := range max(len(foreseen), len(happened)) {
		if i >= min(len(foreseen), len(happened)) || foreseen[i] != happened[i] {
			t.Fatalf("from %s on:\nforeseen %q\nhappened %q", f.At, foreseen[i:min(i+3, len(foreseen))], happened[i:min(i+3, len(happened))])
		}
	}
	t.Logf("%d upgrades", len(happened))
}
