package connect_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"drover/internal/app/web"
	"drover/internal/lib/cron"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/lib/version"
	"drover/internal/policy/desired"
	"drover/internal/policy/rollout"
	"drover/internal/runtime/daemon"
	"drover/internal/runtime/shard"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
	"drover/internal/upgrade/forecast"
	"drover/internal/upgrade/job"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
	"drover/internal/upgrade/provider/connect"
	"drover/internal/upgrade/provider/ocm"
	"drover/internal/upgrade/provider/providertest"
	"drover/internal/upgrade/report"
)

// toy is a provider of one device. Writing starts its upgrade, which takes an hour, and its firmware has its own versions.
type toy struct {
	now     func() time.Time
	policy  plan.Policy
	version string
	started time.Time

	unreadable, losesReply bool
}

// firmware is below the OpenShift versions of the test, so comparing the two streams would hold them.
const firmware = "2.0.1"

func (d *toy) Stream() plan.Stream { return "firmware" }

func (d *toy) Discover(context.Context) provider.Inventory {
	if !d.started.IsZero() && d.now().Sub(d.started) >= time.Hour {
		d.version, d.started = firmware, time.Time{}
	}
	versions := provider.Versions{}
	m := &plan.Member{
		Identity: plan.Identity{ID: "toy-1", ExternalID: "toy-1", Name: "toaster"},
		Traits:   plan.Traits{Provider: "toy", Authority: "the device", Stream: d.Stream(), Books: plan.UpgradeCluster},
		Policy:   d.policy, Version: versions.Parse(d.version), Gates: plan.Known[[]plan.Gate](nil),
	}
	m.Available = versions.Above(m.Version, []string{firmware})
	return provider.Inventory{Members: []*plan.Member{m}}
}

func (d *toy) Read(_ context.Context, needs []plan.Need) {
	for _, n := range needs {
		switch {
		case n.Topic != plan.NeedUpgrades:
		case d.unreadable:
			n.Member.Upgrades = plan.FactOf[[]plan.Upgrade](nil, errors.New("it is unplugged"))
		case d.started.IsZero():
			n.Member.Upgrades = plan.Known[[]plan.Upgrade](nil)
		default:
			running := plan.Upgrade{ID: firmware, Version: version.MustParse(firmware), State: "flashing", Phase: plan.PhaseRunning, NextRun: d.started}
			n.Member.Upgrades = plan.Known([]plan.Upgrade{running})
		}
	}
}

func (d *toy) Apply(_ context.Context, _ plan.Action, guard func() error) (string, error) {
	if err := guard(); err != nil {
		return "", err
	}
	d.started = d.now()
	if d.losesReply {
		return "", provider.ErrUnknownOutcome
	}
	return firmware, nil
}

func TestAToyKeepsTheContract(t *testing.T) {
	providertest.Run(t, func(*testing.T) providertest.World {
		d := &toy{now: func() time.Time { return time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC) }, version: "2.0.0"}
		return providertest.World{
			Open: func() provider.Provider { return d }, Now: d.now,
			FailReads:     func() { d.unreadable = true },
			LoseReply:     func() { d.losesReply = true },
			UpgradeByHand: func() { d.started = d.now() },
		}
	})
}

// mixed connects a fleet of the toy and one of the shop's clusters.
type mixed struct {
	shop  shop
	toy   *toy
	entry desired.FileCluster
}

func (c mixed) Open(_ context.Context, request provider.Request) ([]*provider.Draft, problem.List, error) {
	entry := &desired.Entry{FileCluster: c.entry, Key: c.entry.Name, OCM: c.shop.org}
	return connect.FleetDrafts(request, c.toy, ocm.Entries(c.shop.access, request, []*desired.Entry{entry})), nil, nil
}

func policy(t *testing.T, sector, schedule string) plan.Policy {
	t.Helper()
	parsed, err := cron.Parse(schedule)
	if err != nil {
		t.Fatal(err)
	}
	return plan.Policy{Workloads: []string{"web"}, Schedule: parsed, Sector: sector, Mutexes: []string{"kitchen"}}
}

func contains(t *testing.T, view, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q:\n%s", view, want, text)
		}
	}
}

func TestAToyRunsInOneRolloutWithOCM(t *testing.T) {
	s := newShop(t)
	device := &toy{now: s.sim.Now, version: "2.0.0", policy: policy(t, "stage", "0 9 * * *")}
	fleet := &desired.Org{ID: "home", Name: "home", IsFleet: true, Env: &desired.Environment{Name: "fleet"}, Settings: plan.Settings{
		Sectors: map[string]rollout.Sector{"stage": {}, "prod": {DependsOn: []string{"stage"}}},
	}}
	in := upgrade.Input{
		Fleet: &desired.Fleet{Orgs: []*desired.Org{fleet}}, Foresee: true,
		Connector: mixed{s, device, desired.FileCluster{Name: "classic", Policy: policy(t, "prod", "10 11 * * *")}},
	}
	r := &upgrade.Reconciler{Store: state.NewMemory(), Now: s.sim.Now}
	written := func(write func(io.Writer)) string {
		var text strings.Builder
		write(&text)
		return text.String()
	}

	// The toy starts at its slot and no sooner. The cluster is not behind it in version, but waits for their mutex.
	result := r.Apply(t.Context(), in)
	ahead, err := forecast.Run(t.Context(), result, forecast.Options{Durations: forecast.Durations{Fixed: time.Hour}})
	if err != nil || !device.started.IsZero() {
		t.Fatal(err, device.started)
	}
	contains(t, "the forecast", written(func(w io.Writer) { ahead.Write(w, term.Style{}) }),
		"2.0.1 at 2027-01-04 09:00 UTC", "4.17.9 at 2027-01-04 11:10 UTC", "waits for mutex kitchen")
	s.sim.Advance(40 * time.Minute)
	contains(t, "the plan", written(func(w io.Writer) { report.WritePlan(w, term.Style{}, r.Plan(t.Context(), in)) }),
		"upgrade 2.0.0 -> 2.0.1 at 2027-01-04 09:10 UTC", "mutex kitchen is held by toaster")

	upgrades := job.New(job.Config{Reconciler: r, Shard: shard.Shard{Count: 1}, Log: slog.New(slog.DiscardHandler)})
	for range 2 {
		upgrades.Begin(t.Context(), in).Tasks[0].Run(t.Context())
	}
	result = upgrades.Latest()
	contains(t, "the status", written(func(w io.Writer) { report.WriteStatus(w, term.Style{}, result, report.Filter{}) }),
		"upgrade to 2.0.1 is flashing", "mutex kitchen is held by toaster")
	contains(t, "the explanation", written(func(w io.Writer) { report.WriteExplanation(w, term.Style{}, report.Explain(result, "toaster")) }), "started by: drover")

	metrics := daemon.NewMetrics(daemon.Identity{})
	metrics.AddSource(upgrades.Collect)
	dashboard := web.New(t.Context(), web.Config{Upgrades: upgrades.Latest, Store: func() state.Store { return r.Store }, Now: s.sim.Now, Interval: time.Minute})
	for path, handler := range map[string]http.Handler{"/metrics": metrics.Handler(slog.New(slog.DiscardHandler)), "/": dashboard, "/forecast": dashboard} {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
		contains(t, path, answer.Body.String(), "toaster", "2.0.0", "classic")
	}

	for range 20 {
		s.sim.Advance(10 * time.Minute)
		result = r.Apply(t.Context(), in)
	}
	if summary := report.Summarize(result); summary.Statuses[plan.UpToDate] != 2 || summary.Errors > 0 {
		t.Errorf("in the end: %+v", summary)
	}
}
