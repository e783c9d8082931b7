package job_test

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"drover/internal/policy/desired"
	"drover/internal/runtime/daemon"
	"drover/internal/runtime/shard"
	"drover/internal/runtime/state"
	"drover/internal/sim/ocmsim"
	"drover/internal/sim/simtest"
	"drover/internal/upgrade"
	"drover/internal/upgrade/job"
)

type rig struct {
	*simtest.World
	job *job.Job
	log bytes.Buffer
}

func cluster(name string) *simtest.Cluster {
	return &simtest.Cluster{
		Cluster: ocmsim.Cluster{Name: name, Version: "4.16.8"}, Workloads: []string{"web", "db"}, Schedule: simtest.Schedule{Minutes: []int{0}},
	}
}

func start(t *testing.T, cfg job.Config, orgs ...*simtest.Org) *rig {
	w, err := simtest.NewWorld(t.Context(), &simtest.Scenario{
		Start: simtest.Start(), Orgs: orgs, Releases: []ocmsim.Release{{Version: "4.16.8"}, {Version: "4.16.9"}, {Version: "4.17.1"}},
		Gates:         []ocmsim.Gate{{Minor: "4.17", Label: simtest.GateIngress}},
		AddonReleases: []ocmsim.AddonRelease{{ID: simtest.Addon, Version: "1.1.0"}},
	}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{World: w}
	cfg.Reconciler, cfg.Log = w.Reconciler.Reconciler, slog.New(slog.NewTextHandler(&r.log, nil))
	r.job = job.New(cfg)
	return r
}

func (r *rig) pass(t *testing.T) (last daemon.Outcome) {
	for _, task := range r.job.Begin(context.Background(), r.Reconciler.Connect(r.Input)).Tasks {
		last = task.Run(t.Context())
	}
	return last
}

// want matches each pattern with a whole line of a scrape; one that starts with ! must match none.
func (r *rig) want(t *testing.T, patterns ...string) {
	t.Helper()
	metrics, reply := &daemon.Metrics{Registry: prometheus.NewRegistry()}, httptest.NewRecorder()
	metrics.AddSource(r.job.Collect)
	metrics.Handler(slog.New(slog.DiscardHandler)).ServeHTTP(reply, httptest.NewRequest("GET", "/", nil))
	for _, pattern := range patterns {
		bare, absent := strings.CutPrefix(pattern, "!")
		if reply.Code != 200 || regexp.MustCompile("(?m)^"+bare+"$").Match(reply.Body.Bytes()) == absent {
			t.Fatalf("%s does not hold for:\n%s", pattern, reply.Body)
		}
	}
}

func TestSeriesDescribeTheFleet(t *testing.T) {
	a, sick, bad := cluster("a"), cluster("sick"), cluster("bad")
	a.Channel, a.Addons = "stable-4.17", []ocmsim.Addon{{ID: simtest.Addon, Version: "1.0.0"}}
	sick.Alerts, bad.Invalid = []string{"Down"}, true
	r := start(t, job.Config{}, &simtest.Org{ID: "shop", Env: "prod", ByFile: true, Addons: true, Checked: true, Clusters: []*simtest.Cluster{a, sick, bad}})
	if got := r.pass(t).Verdicts["ocm-upgrade-scheduler-org"]; got != daemon.Invalid {
		t.Errorf("verdict %d for an invalid policy", got)
	}
	const base = `integration="ocm-upgrade-scheduler-org",ocm_env="prod"`
	r.want(t,
		`aus_cluster_upgrade_policy_info{channel="stable-4.17",cluster_name="a",cluster_uuid="uuid-a",current_version="4.16.8",hypershift="false",`+
			`integration="ocm-upgrade-scheduler-org",mutexes="",ocm_env="prod",org_id="shop",org_name="shop",product="osd",schedule="0 \* \* \* \*",sector="",soak_days="0",workloads="web,db"} 1`,
		`aus_addon_upgrade_policy_info{addon="logging",.*current_version="1.0.0".*} 1`,
		`aus_addon_version_remaining_soak_days{addon="logging",.*soaking_version="1.1.0"} -1`,
		`aus_cluster_missing_version_gate_agreements{cluster_uuid="uuid-a",`+base+`,org_id="shop",version_prefix="4.17"} 1`,
		`aus_cluster_health_state{cluster_uuid="uuid-sick",health_source="telemeter",`+base+`} 0`,
		`aus_cluster_health_state{cluster_uuid="uuid-a",health_source="telemeter",`+base+`} 1`,
		`aus_organization_version_data{`+base+`,org_id="shop",version="4.16.8",workload="db"} 0`,
		`aus_organization_validation_errors{`+base+`,org_id="shop"} 1`,
		`aus_organization_reconcile_errors_total{`+base+`,org_id="shop"} 1`,
		`drover_clusters{addon="",`+base+`,org_id="shop",status="invalid"} 1`,
		`drover_clusters_held{addon="",`+base+`,org_id="shop",reason="gate"} 1`,
		`!aus_cluster_upgrade_policy_info.*"bad".*`)

	r.Sim.Inject(ocmsim.Fault{Path: "*", Status: 500, Times: -1})
	r.pass(t)
	r.want(t, `aus_ocm_environment_errors_total{`+base+`} 1`, `!aus_cluster_.*`)
	if known := r.job.LastKnown(r.job.Latest().Orgs[0].Org); known == nil || len(known.Rollouts) == 0 {
		t.Errorf("the last known state is %+v", known)
	}
	r.Input.Scope.ExcludeOrgIDs = []string{"shop"}
	r.pass(t)
	r.want(t, `!.+`)
}

func TestAShardTakesItsOwnAndSkipsWhatIsLocked(t *testing.T) {
	r := start(t, job.Config{Interval: time.Minute, Shard: shard.Shard{Count: 3, ID: 2}},
		&simtest.Org{ID: "saas-shop", Env: "prod", Clusters: []*simtest.Cluster{cluster("a")}},
		&simtest.Org{ID: "saas-billing", Env: "prod", Clusters: []*simtest.Cluster{cluster("b")}})
	r.pass(t)
	if _, err := state.Acquire(t.Context(), r.Store, "upgrades/prod/saas-billing", state.LockOptions{Holder: "other", TTL: simtest.Interval, Now: r.Sim.Now}); err != nil {
		t.Fatal(err)
	}
	if !r.pass(t).Skipped || len(r.job.Latest().Orgs) != 1 {
		t.Error("want the locked organization skipped, and its result kept")
	}
	r.want(t, `aus_organization_reconciled_total{integration="advanced.*billing"} 1`, `.*uuid-b.* -1`, `!.*saas-shop.*`)
}

func TestEachFleetBelongsToOneShard(t *testing.T) {
	in := upgrade.Input{Fleet: &desired.Fleet{}}
	for _, name := range []string{"core", "edge", "labs", "stores"} {
		in.Fleet.Orgs = append(in.Fleet.Orgs, &desired.Org{ID: name, Name: name, IsFleet: true, Env: &desired.Environment{Name: desired.FleetEnv}})
	}
	var taken []string
	for id := range 3 {
		reconciler := &upgrade.Reconciler{Store: state.NewMemory(), Now: time.Now}
		j := job.New(job.Config{Reconciler: reconciler, Shard: shard.Shard{Count: 3, ID: id}, Log: slog.New(slog.DiscardHandler)})
		for _, task := range j.Begin(t.Context(), in).Tasks {
			taken = append(taken, task.Key)
		}
	}
	slices.Sort(taken)
	if want := []string{"fleet/core", "fleet/edge", "fleet/labs", "fleet/stores"}; !slices.Equal(taken, want) {
		t.Errorf("the shards took %v, want %v", taken, want)
	}
}

func TestARepeatedPassLogsNothing(t *testing.T) {
	for message, dryRun := range map[string]bool{"msg=write": false, `msg="would write"`: true} {
		r := start(t, job.Config{DryRun: dryRun}, &simtest.Org{ID: "shop", Env: "prod", Clusters: []*simtest.Cluster{cluster("a")}})
		r.pass(t)
		r.pass(t)
		if got := r.log.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, message) {
			t.Errorf("want one %s:\n%s", message, got)
		}
		if wrote := len(r.Record().CheckIns)+len(r.Sim.Events()) > 0; wrote == dryRun {
			t.Errorf("dry run %v, wrote %v", dryRun, wrote)
		}
	}
}

func TestAHangingOrganizationHoldsUpNoOtherAndIsUnlockedOnStop(t *testing.T) {
	r := start(t, job.Config{},
		&simtest.Org{ID: "hangs", Env: "prod", Clusters: []*simtest.Cluster{cluster("a")}},
		&simtest.Org{ID: "shop", Env: "prod", Clusters: []*simtest.Cluster{cluster("b")}})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	hanging := make(chan struct{})
	signal := sync.OnceFunc(func() { close(hanging) })
	r.Sim.Hook = func(req *http.Request) {
		if strings.Contains(req.URL.Path, "id-a") {
			signal()
			<-ctx.Done()
		}
	}
	tasks := r.job.Begin(t.Context(), r.Reconciler.Connect(r.Input)).Tasks
	var slow sync.WaitGroup
	slow.Go(func() { tasks[0].Run(ctx) })
	<-hanging
	tasks[1].Run(ctx)
	r.want(t, `.*uuid-b.* -1`, `!.*hangs.*`)
	stop()
	slow.Wait()
	r.pass(t)
	r.want(t, `.*uuid-a.* -1`)
}

func TestAHaltShowsInTheSeriesAndTheLog(t *testing.T) {
	late := cluster("late")
	late.Schedule.Hours = []int{20}
	r := start(t, job.Config{}, &simtest.Org{ID: "shop", Env: "production", Clusters: []*simtest.Cluster{cluster("first"), late}})
	r.pass(t)
	if _, err := r.Sim.Book("late", ocmsim.Policy{Version: "4.16.9", State: "failed"}); err != nil {
		t.Fatal(err)
	}
	r.pass(t)
	r.want(t, `drover_brake_clusters{.*kind="halt".*version="4.16.9"} 2`, `drover_clusters_held{.*reason="halted"} 2`,
		`drover_upgrade_events_total{.*kind="withdrawn".*} 1`)
	if !strings.Contains(r.log.String(), "kind=halted") || !strings.Contains(r.log.String(), "cause=halted") {
		t.Errorf("the log is:\n%s", &r.log)
	}
}
