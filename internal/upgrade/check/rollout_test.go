package check_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"drover/internal/data/secret"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
	"drover/internal/runtime/journal"
	"drover/internal/sim/ocmsim"
	"drover/internal/sim/simtest"
	"drover/internal/upgrade/check"
)

const step = 20 * time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// cluster is on 4.16.8, and may upgrade on any hour without soak.
func cluster(name, sector string) *simtest.Cluster {
	return &simtest.Cluster{
		Cluster: ocmsim.Cluster{Name: name, Version: "4.16.8"},
		Sector:  sector, Workloads: []string{"web"}, Schedule: simtest.Schedule{Minutes: []int{0}},
	}
}

func shop(clusters ...*simtest.Cluster) *simtest.Org {
	return &simtest.Org{
		ID: "shop", Env: "production", ByFile: true, Clusters: clusters,
		Sectors: []simtest.Sector{{Name: "stage"}, {Name: "prod", After: []string{"stage"}}},
	}
}

// start offers 4.16.9 to an organization whose stage has these checks. A nil transport is the real one.
func start(t *testing.T, org *simtest.Org, transport http.RoundTripper, checks ...string) *simtest.World {
	t.Helper()
	dir := t.TempDir()
	rules := "$schema: /drover/rollout-rules-1.yml\nrules:\n- match: {sector: stage}\n  checks: [" + strings.Join(checks, ", ") + "]\n"
	must(t, os.WriteFile(filepath.Join(dir, "checks.yml"), []byte(rules), 0o600))
	releases := []ocmsim.Release{{Version: "4.16.8"}, {Version: "4.16.9"}}
	w, err := simtest.NewWorld(t.Context(), &simtest.Scenario{Start: simtest.Start(), Releases: releases, Orgs: []*simtest.Org{org}}, dir)
	must(t, err)
	if w.Input.Problems.Failed() {
		t.Fatal(w.Input.Problems.Text())
	}
	w.Input.Checks = check.Access{Transport: transport, Secrets: secret.WithLocal(nil, func(string) string { return "key" })}
	return w
}

// told returns the journal's entries of some kinds, as kind:cluster.
func told(t *testing.T, w *simtest.World, kinds ...journal.Kind) string {
	t.Helper()
	entries, problems := (journal.Search{Store: w.Store}).All(t.Context())
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	var words []string
	for _, e := range entries {
		if slices.Contains(kinds, e.Kind) {
			words = append(words, string(e.Kind)+":"+strings.TrimPrefix(e.Cluster, "shop/"))
		}
	}
	return strings.Join(words, " ")
}

func wantStory(t *testing.T, w *simtest.World, want string) {
	t.Helper()
	if got := told(t, w, journal.Booked, journal.Withdrawn, journal.CheckPassed, journal.CheckFailed, journal.Halted); got != want {
		t.Fatalf("the journal has %q, want %q", got, want)
	}
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func reply(body string) (*http.Response, error) {
	w := httptest.NewRecorder()
	_, err := io.WriteString(w, body)
	return w.Result(), err
}

const (
	zero        = `{"status":"success","data":{"resultType":"scalar","result":[1,"0"]}}`
	errorsAfter = "{name: errors, when: after, for: 2h, prometheus: {url: 'https://prom.test', query: errors, max: 0}}"
)

// jobs is a webhook that starts a job for each new id. A job is pending when first asked, and then gives its check's verdict.
type jobs struct {
	verdicts map[string]string

	mu      sync.Mutex
	started map[string]string
}

func (j *jobs) RoundTrip(r *http.Request) (*http.Response, error) {
	var request check.Request
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return nil, err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if _, known := j.started[request.ID]; known {
		return reply(`{"result":"` + j.verdicts[request.Check] + `"}`)
	}
	j.started[request.ID] = request.Check
	return reply(`{"result":"pending"}`)
}

func hook(name, when string) string {
	return fmt.Sprintf("{name: %s, when: %s, webhook: {url: 'https://ci.test', secret: {env: KEY}}}", name, when)
}

func TestAKillAtAnyPointLosesNoVerdictAndStartsNoJobTwice(t *testing.T) {
	const hours = 6
	for pass := range hours {
		for n, killed := 1, true; killed; n++ {
			ci := &jobs{verdicts: map[string]string{"ready": "pass", "smoke": "fail"}, started: map[string]string{}}
			w := start(t, shop(cluster("stage", "stage"), cluster("prod", "prod")), ci, hook("ready", "before"), hook("smoke", "after"))
			w.Run(t.Context(), time.Duration(pass)*time.Hour, time.Hour)
			killed = applyUntilWrite(t.Context(), w, n)
			w.Sim.Advance(time.Hour)
			w.Run(t.Context(), time.Duration(hours+2-pass)*time.Hour, time.Hour)

			if started := slices.Sorted(maps.Values(ci.started)); fmt.Sprint(started) != "[ready smoke]" {
				t.Fatalf("killed in pass %d at write %d, it started %v", pass, n, started)
			}
			wantStory(t, w, "booked:stage check-failed:stage halted:")
		}
	}
}

// applyUntilWrite makes a pass that is killed just before its nth write to the store or call of a check, and reports whether it got that far.
func applyUntilWrite(ctx context.Context, w *simtest.World, n int) bool {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	kill, killed := simtest.KillAt(n, false)
	around := func(op simtest.Op, do func() error) error {
		if op.Verb != "put" && !killed() {
			return do()
		}
		return kill(op, do)
	}
	input := w.Input
	input.Checks.Transport = transportFunc(func(r *http.Request) (response *http.Response, err error) {
		err = kill(simtest.Op{}, func() (err error) { response, err = w.Input.Checks.Transport.RoundTrip(r); return err }) //nolint:bodyclose // The caller does.
		if err != nil {
			stop() // Or it would pause for a retry.
		}
		return response, err
	})
	w.Intercepted(around).Apply(ctx, input)
	return killed()
}

func TestAShutdownDuringACheckDoesNotStartItsTimeAgain(t *testing.T) {
	w := start(t, shop(cluster("stage", "stage"), cluster("prod", "prod")), transportFunc(func(*http.Request) (*http.Response, error) { return reply(zero) }), errorsAfter)
	w.Apply(t.Context())
	w.Sim.Advance(4 * time.Hour)
	w.Run(t.Context(), 2*time.Hour, time.Hour)

	ctx, shutDown := context.WithCancel(t.Context())
	input := w.Input
	input.Checks.Transport = transportFunc(func(*http.Request) (*http.Response, error) {
		shutDown()
		return nil, errors.New("cut off")
	})
	w.Reconciler.Apply(ctx, input)
	wantStory(t, w, "booked:stage")
	w.Apply(t.Context())
	wantStory(t, w, "booked:stage check-passed:stage booked:prod")
}

func TestAThousandClustersMakeOneRequestAndAnIdlePassNone(t *testing.T) {
	org := shop()
	for i := range 1000 {
		c := cluster(fmt.Sprint("c", i), "stage")
		c.Schedule.Hours = []int{(simtest.Start().Hour() + 12) % 24}
		org.Clusters = append(org.Clusters, c)
	}
	var requests []string
	source := transportFunc(func(r *http.Request) (*http.Response, error) {
		requests = append(requests, r.URL.Query().Get("query"))
		return reply(zero)
	})
	w := start(t, org, source, "{name: quiet, when: before, prometheus: {url: 'https://prom.test', query: incidents, max: 0}}")
	if w.Reconciler.Plan(t.Context(), w.Input); len(requests) > 0 {
		t.Fatalf("half a day before the slot, it asked %v", requests)
	}
	w.Sim.Advance(11 * time.Hour)
	bookings := 0
	for _, rollout := range w.Reconciler.Plan(t.Context(), w.Input).Orgs[0].Rollouts {
		bookings += len(rollout.Steps)
	}
	if bookings != 1000 || len(requests) != 1 {
		t.Errorf("%d bookings took %d requests", bookings, len(requests))
	}
}

func TestChecksHoldOnEveryProvider(t *testing.T) {
	for name, change := range map[string]func(*simtest.Org, *simtest.Cluster){
		"hosted": func(_ *simtest.Org, c *simtest.Cluster) {
			c.Hosted, c.NodePools = true, []ocmsim.NodePool{{ID: "workers", Version: "4.16.8"}}
		},
		"openshift": func(o *simtest.Org, c *simtest.Cluster) { o.Fleet, c.Provider = true, simtest.OpenShift },
		"cluster-api": func(o *simtest.Org, c *simtest.Cluster) {
			o.Fleet, c.Provider, c.Name, c.Version = true, simtest.ClusterAPI, o.ID+"/"+c.Name, "1.32.4"
		},
	} {
		for verdict, want := range map[string]string{"pass": "check-passed:stage", "fail": "check-failed:stage halted:"} {
			t.Run(name+"/"+verdict, func(t *testing.T) {
				org := shop(cluster("stage", "stage"), cluster("prod", "prod"))
				for _, c := range org.Clusters {
					change(org, c)
				}
				ci := &jobs{verdicts: map[string]string{"ready": "pass", "smoke": verdict}, started: map[string]string{}}
				w := start(t, org, ci, hook("ready", "before"), hook("smoke", "after"))
				w.Run(t.Context(), 10*time.Hour, step)
				verdicts, booked := told(t, w, journal.CheckPassed, journal.CheckFailed, journal.Halted), told(t, w, journal.Booked)
				if verdicts != want || strings.Contains(booked, "prod") != (verdict == "pass") || len(ci.started) != 2 {
					t.Errorf("%s; %s; jobs %v", booked, verdicts, ci.started)
				}
			})
		}
	}
}

func TestALaterReleaseMendsAFailedCheck(t *testing.T) {
	ci := &jobs{verdicts: map[string]string{"smoke": "fail"}, started: map[string]string{}}
	w := start(t, shop(cluster("stage", "stage"), cluster("prod", "prod")), ci, hook("smoke", "after"))
	w.Run(t.Context(), 5*time.Hour, step)
	ci.verdicts["smoke"] = "pass"
	must(t, w.Sim.AddRelease(ocmsim.Release{Version: "4.16.10"}))
	w.Run(t.Context(), 8*time.Hour, step)
	wantStory(t, w, "booked:stage check-failed:stage halted: booked:stage check-passed:stage booked:prod")
	if prod, _ := w.Sim.Cluster("prod"); prod.Version != "4.16.10" {
		t.Errorf("prod runs %s", prod.Version)
	}
}

func TestAQueueThatFailsACheckIsNotStoredClusterByCluster(t *testing.T) {
	org := shop()
	for i := range 50 {
		c := cluster(fmt.Sprint("c", i), "stage")
		c.Mutexes = []string{"db"}
		org.Clusters = append(org.Clusters, c)
	}
	source := transportFunc(func(*http.Request) (*http.Response, error) { return reply(zero) })
	w := start(t, org, source, "{name: replicas, when: before, prometheus: {url: 'https://prom.test', query: replicas, min: 1}}")
	w.Apply(t.Context())
	writes := len(w.Record().CheckIns["drover/rollouts/"+org.HistoryKey("")])
	if failed := strings.Count(told(t, w, journal.CheckFailed), "check-failed"); failed != 50 || writes == 0 || writes > 3 {
		t.Errorf("%d failures took %d writes of the ledger", failed, writes)
	}
}

func TestAStageThatHibernatesDuringItsChecksStillHoldsProduction(t *testing.T) {
	w := start(t, shop(cluster("stage", "stage"), cluster("prod", "prod")), transportFunc(func(*http.Request) (*http.Response, error) { return reply(zero) }), errorsAfter)
	w.Run(t.Context(), 3*time.Hour, step)
	must(t, w.Sim.SetState("stage", "hibernating"))
	w.Run(t.Context(), 10*24*time.Hour, 12*time.Hour)
	must(t, w.Sim.SetState("stage", "ready"))
	wantStory(t, w, "booked:stage")

	// Its time starts again, since nothing was asked while it slept.
	w.Run(t.Context(), 2*time.Hour, time.Hour)
	wantStory(t, w, "booked:stage")
	w.Apply(t.Context())
	wantStory(t, w, "booked:stage check-passed:stage booked:prod")
}

func TestTheTimeOfASkipDoesNotCountTowardsACheck(t *testing.T) {
	w := start(t, shop(cluster("stage", "stage")), transportFunc(func(*http.Request) (*http.Response, error) { return reply(zero) }), errorsAfter)
	w.Run(t.Context(), 3*time.Hour, step)
	now := w.Sim.Now()
	skip := brake.Order{Kind: brake.OrderSkip, At: now, Until: now.Add(150 * time.Minute), By: "sre", Reason: "A drill"}
	skip.Match.Clusters = []string{"stage"}
	_, err := orders.Give(t.Context(), w.Store, skip)
	must(t, err)
	w.Run(t.Context(), 5*time.Hour, time.Hour)
	wantStory(t, w, "booked:stage")
	w.Apply(t.Context())
	wantStory(t, w, "booked:stage check-passed:stage")
}
