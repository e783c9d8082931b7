package capi_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"drover/internal/client/kube"
	"drover/internal/runtime/state"
	"drover/internal/sim/capisim"
	"drover/internal/sim/kubesim"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/provider"
	"drover/internal/upgrade/provider/providertest"
)

// simulated is a fleet on a simulated management cluster, at a slot. An upgrade takes an hour.
type simulated struct {
	*fleet
	sim *ocmsim.Sim
}

// entryOfAll has every Cluster under one mutex.
const entryOfAll = `
clusters:
- clusterApi: {kubeconfig: KUBECONFIG}
  versions: [1.32.5, 1.33.2]
  upgradePolicy: {workloads: [web], schedule: 0 9 * * *, conditions: {soakDays: 0, mutexes: [north]}}
`

// stageThenProd tells them apart by the label env.
const stageThenProd = `
sectors: [{name: stage}, {name: prod, dependencies: [{name: stage}]}]
clusters:
- clusterApi: {kubeconfig: KUBECONFIG, selector: env=stage}
  versions: [1.33.2, 1.34.1]
  upgradePolicy: {workloads: [web], schedule: '* * * * *', conditions: {soakDays: 0, sector: stage}}
- clusterApi: {kubeconfig: KUBECONFIG, selector: env=prod}
  versions: [1.33.2, 1.34.1]
  upgradePolicy: {workloads: [web], schedule: '* * * * *', conditions: {soakDays: 0, sector: prod}}
`

func named(names ...string) (clusters []capisim.Cluster) {
	for _, name := range names {
		clusters = append(clusters, capisim.Cluster{Name: name, Version: "1.32.0", Labels: map[string]string{"env": name}})
	}
	return clusters
}

func simulate(t *testing.T, file string, m capisim.Management) simulated {
	t.Helper()
	m.Name = "management"
	sim, err := ocmsim.New(ocmsim.Fleet{Start: monday, ClusterAPI: []capisim.Management{m}})
	must(t, err)
	t.Cleanup(func() {
		if violations := sim.Violations(); len(violations) > 0 {
			t.Errorf("drover sent what it never should: %v", violations)
		}
	})
	pool := kube.NewPool("drover", func(string) string { return "" })
	pool.Now, pool.Transport = sim.Now, sim.Transport()
	return simulated{newFleet(t, pool, sim.Now, string(sim.Kubeconfig("https://sim.invalid", nil)), file), sim}
}

func (s simulated) edit(name string, change func(*capisim.Cluster)) {
	s.t.Helper()
	must(s.t, s.sim.EditClusterAPI(name, change))
}

// after makes a pass so many minutes later.
func (s simulated) after(minutes time.Duration) pass {
	s.t.Helper()
	s.sim.Advance(minutes * time.Minute)
	return s.apply()
}

// wantStarted checks all upgrades that drover has started by a patch, in order.
func (s simulated) wantStarted(want ...string) {
	s.t.Helper()
	var started []string
	for _, e := range s.sim.Events() {
		if e.Kind == ocmsim.Booked && e.Client == kubesim.User {
			started = append(started, strings.TrimPrefix(e.Cluster, "default/")+"="+e.Version)
		}
	}
	if !slices.Equal(started, want) {
		s.t.Errorf("drover started %q, and not %q", started, want)
	}
}

// beforePatch acts once, between drover's read and its write.
func (s simulated) beforePatch(act func()) {
	var once sync.Once
	s.sim.Hook = func(r *http.Request) {
		if r.Method == http.MethodPatch {
			once.Do(act)
		}
	}
}

var variants = map[string]capisim.Management{"v1.14": {}, "without versions": {NoVersions: true}, "v1.10": {OnlyV1Beta1: true, NoVersions: true}}

func TestTheProviderKeepsTheContract(t *testing.T) {
	for name, m := range variants {
		t.Run(name, func(t *testing.T) {
			providertest.Run(t, func(t *testing.T) providertest.World {
				m.Clusters = named("one")
				s := simulate(t, entryOfAll, m)
				return providertest.World{
					Now: s.sim.Now,
					Open: func() provider.Provider {
						all := s.input().Fleet
						drafts, _, err := s.connector.Open(t.Context(), provider.Request{Org: all.Orgs[0], All: all})
						must(t, err)
						return drafts[0].Providers[0]
					},
					FailReads:     func() { must(t, s.sim.Edit("management", []byte(`{access: {forbidden: [clusters]}}`))) },
					LoseReply:     func() { s.sim.Inject(ocmsim.Fault{Method: http.MethodPatch, Path: "*", Kind: ocmsim.LostReply}) },
					UpgradeByHand: func() { s.edit("one", func(c *capisim.Cluster) { c.Target = "1.32.5" }) },
				}
			})
		})
	}
}

func TestProductionFollowsStageOneMinorAtATime(t *testing.T) {
	for name, m := range variants {
		t.Run(name, func(t *testing.T) {
			m.Clusters = named("stage", "prod")
			m.Clusters[0].Workers = []capisim.Deployment{{Name: "slow", Lag: time.Hour}}
			m.Classes = []capisim.Class{{Versions: []string{"1.32.0", "1.33.0", "1.33.2", "1.34.1"}}}
			s := simulate(t, stageThenProd, m)
			s.apply()
			p := s.after(90)
			p.want("stage", "upgrading 1.33.2")
			p.want("prod", "waiting 1.32.0", "waits for sector stage")
			for range 12 {
				p = s.after(30)
			}
			s.wantStarted("stage=1.33.2", "prod=1.33.2", "stage=1.34.1", "prod=1.34.1")
			p.want("prod", "up-to-date 1.34.1")
		})
	}
}

func TestAnUpgradeEndsOnlyWhenItsClusterIsIdle(t *testing.T) {
	s := simulate(t, stageThenProd, capisim.Management{Clusters: named("stage", "prod")})
	s.apply()
	s.sim.Advance(3 * time.Hour)
	s.edit("stage", func(c *capisim.Cluster) { c.Rolling = true })
	p := s.after(1)
	p.want("stage", "upgrading 1.33.2 | busy: upgrade to 1.33.2 is rolling")
	p.want("prod", "waiting 1.32.0", "waits for sector stage")
	s.edit("stage", func(c *capisim.Cluster) { c.Rolling = false })
	s.after(1).want("prod", "scheduled")
}

func TestWhatIsNotIdleHoldsItsMutex(t *testing.T) {
	for name, test := range map[string]struct {
		first capisim.Cluster
		busy  bool
	}{
		"provisioning":           {capisim.Cluster{Provisioning: true}, true},
		"deleting":               {capisim.Cluster{Deleting: true}, true},
		"rolling":                {capisim.Cluster{Rolling: true}, true},
		"failing":                {capisim.Cluster{ReconcileFailed: "no template"}, true},
		"paused after a write":   {capisim.Cluster{Paused: true, Target: "1.32.5"}, true},
		"paused at its target":   {capisim.Cluster{Paused: true}, false},
		"not available":          {capisim.Cluster{Unavailable: true}, false},
		"owned by Argo CD":       {capisim.Cluster{GitOps: capisim.ArgoCD}, false},
		"without a ClusterClass": {capisim.Cluster{NoClass: true}, false},
	} {
		t.Run(name, func(t *testing.T) {
			test.first.Name, test.first.Version = "a", "1.32.0"
			s := simulate(t, entryOfAll, capisim.Management{Clusters: append(named("b"), test.first)})
			if p := s.apply(); test.busy {
				p.want("b", "waiting", "mutex north is held by default/a")
				s.wantStarted()
			} else {
				s.wantStarted("b=1.33.2")
			}
		})
	}
}

func TestAConflictIsDecidedAnew(t *testing.T) {
	for name, test := range map[string]struct {
		meanwhile func(*capisim.Cluster)
		started   []string
	}{
		"a new status":      {func(*capisim.Cluster) {}, []string{"a=1.33.2"}},
		"someone's upgrade": {func(c *capisim.Cluster) { c.Target = "1.32.5" }, nil},
		"a pause":           {func(c *capisim.Cluster) { c.Paused = true }, []string{"b=1.33.2"}},
		"a block": {func(c *capisim.Cluster) {
			c.Annotations = map[string]string{"sre-capabilities.aus.blocked-versions": ".*"}
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, entryOfAll, capisim.Management{Clusters: named("a", "b")})
			s.beforePatch(func() { s.edit("a", test.meanwhile) })
			if problems := s.apply().AllProblems(); len(problems) > 0 {
				t.Error(problems)
			}
			s.wantStarted(test.started...)
		})
	}
}

func TestAWebhookThatIsDownIsTriedAgainWithinTheSlot(t *testing.T) {
	s := simulate(t, entryOfAll, capisim.Management{Clusters: named("a"), WebhookDown: true})
	p := s.apply()
	p.wantSteps("upgrade-cluster default/a 1.33.2: failed")
	p.wantProblem("failed calling webhook")
	must(t, s.sim.Edit("management", []byte(`{webhookDown: false}`)))
	s.after(10)
	s.wantStarted("a=1.33.2")
}

func TestAFailingUpgradeHoldsItsVersionAndThenHaltsIt(t *testing.T) {
	file := strings.Replace(entryOfAll, ", mutexes: [north]", "", 1)
	s := simulate(t, file, capisim.Management{Clusters: append(named("b"), capisim.Cluster{Name: "a", Version: "1.32.0", Target: "1.33.2", ReconcileFailed: "no image"})})
	s.after(1).want("b", "scheduled", "1.33.2 may have failed on default/a")
	s.after(10).want("b", "upgrading", "1.33.2 is halted", "no image")
	s.wantStarted("b=1.32.5")
}

func TestSlipsInAnEntryAreNamedAndReleaseNothing(t *testing.T) {
	for name, test := range map[string]struct{ right, wrong, cluster, standing string }{
		"a misspelt selector": {"env=stage", "env=stgae", "*/*", "no Cluster matches"},
		"no versions":         {"  versions: [1.33.2, 1.34.1]\n", "", "stage", "lists no kubernetesVersions"},
		"a skipped minor":     {"1.33.2, ", "", "stage", "no version of 1.33 is listed"},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, strings.Replace(stageThenProd, test.right, test.wrong, 1), capisim.Management{Clusters: named("stage", "prod")})
			p := s.apply()
			p.want(test.cluster, "", test.standing)
			p.want("prod", "waiting", "waits for sector stage")
			s.wantStarted()
		})
	}
}

// mortal is a process's way to the store and the cluster. It dies at its nth operation, before or after that takes effect.
type mortal struct {
	state.Store
	transport http.RoundTripper
	left      int
	lands     bool
	// kill also keeps the process from trying again.
	kill context.CancelFunc
}

func live[T any](m *mortal, do func() (T, error)) (none T, err error) {
	m.left--
	if m.left > 0 {
		return do()
	}
	if m.left == 0 && m.lands {
		_, _ = do() // Nobody is left to see the outcome.
	}
	m.kill()
	return none, errors.New("the process was killed")
}

func (m *mortal) RoundTrip(r *http.Request) (*http.Response, error) {
	return live(m, func() (*http.Response, error) { return m.transport.RoundTrip(r) })
}

func (m *mortal) Put(ctx context.Context, key string, value []byte, revision state.Revision) (state.Revision, error) {
	return live(m, func() (state.Revision, error) { return m.Store.Put(ctx, key, value, revision) })
}

// applyAndDie reports whether the pass got as far as its nth operation.
func (s simulated) applyAndDie(n int, lands bool) bool {
	ctx, kill := context.WithCancel(s.t.Context())
	defer kill()
	process := &mortal{Store: s.Store, transport: s.sim.Transport(), left: n, lands: lands, kill: kill}
	doomed := *s.fleet
	doomed.connector.Kube.Pool = kube.NewPool("drover", func(string) string { return "" })
	doomed.connector.Kube.Pool.Now, doomed.connector.Kube.Pool.Transport = s.sim.Now, process
	(&upgrade.Reconciler{Store: process, Now: s.sim.Now}).Apply(ctx, doomed.input())
	return process.left <= 0
}

// wantOneAtATime makes passes until both clusters are upgraded, and checks that they never were at once.
func (s simulated) wantOneAtATime() {
	s.t.Helper()
	for range 24 {
		s.after(10)
		a, _ := s.sim.ClusterAPI("a")
		b, _ := s.sim.ClusterAPI("b")
		if a.Version != a.Target && b.Version != b.Target {
			s.t.Fatalf("both are upgrading at %s", s.sim.Now())
		}
	}
	p := s.apply()
	p.want("a", "up-to-date 1.33.2")
	p.want("b", "up-to-date 1.33.2")
}

var anyTime = strings.Replace(entryOfAll, "0 9 * * *", "'* * * * *'", 1)

func TestAKillAtAnyMomentNeverStartsASecondClusterUnderOneMutex(t *testing.T) {
	for _, lands := range []bool{false, true} {
		for n, killed := 1, true; killed; n++ {
			t.Run(fmt.Sprintf("operation=%d/lands=%t", n, lands), func(t *testing.T) {
				killed = false
				s := simulate(t, anyTime, capisim.Management{Clusters: named("a", "b")})
				killed = s.applyAndDie(n, lands)
				if !killed && n < 8 {
					t.Errorf("a pass has only %d operations", n-1)
				}
				s.wantOneAtATime()
			})
		}
	}
}

func TestAWriteWithoutAClearAnswerKeepsItsMutex(t *testing.T) {
	for name, fault := range map[string]ocmsim.Fault{"it landed": {Kind: ocmsim.LostReply}, "it did not": {Kind: ocmsim.BadGateway}} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, anyTime, capisim.Management{Clusters: named("a", "b")})
			fault.Method, fault.Path = http.MethodPatch, "*"
			s.sim.Inject(fault)
			s.apply().wantSteps("upgrade-cluster default/a 1.33.2: unconfirmed")
			s.after(1).want("b", "waiting", "mutex north is held by default/a")
			s.wantOneAtATime()
		})
	}
}

// answering answers each patch with a recorded refusal.
type answering struct {
	http.RoundTripper
	code    int
	message string
}

func (a answering) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodPatch {
		return a.RoundTripper.RoundTrip(r)
	}
	answer := httptest.NewRecorder()
	answer.WriteHeader(a.code)
	fmt.Fprintf(answer, `{"kind": "Status", "reason": "Invalid", "message": %q}`, a.message)
	return answer.Result(), nil
}

func TestOnlyItsTextTellsABusyRefusalFromAWrongVersion(t *testing.T) {
	refusals, err := os.ReadFile("testdata/refusals.txt")
	must(t, err)
	outcomes := map[string]int{}
	for message := range strings.Lines(string(refusals)) {
		if !strings.HasPrefix(message, "admission webhook") {
			continue
		}
		s := simulate(t, entryOfAll, capisim.Management{Clusters: named("a")})
		s.connector.Kube.Pool.Transport = answering{s.sim.Transport(), http.StatusUnprocessableEntity, message}
		p, outcome := s.apply(), "failed"
		if strings.Contains(message, "cannot be changed") {
			outcome = "deferred"
			p.want("a", "waiting 1.32.0 | unsettled: it is not at rest: its version cannot be changed")
		}
		p.wantSteps("upgrade-cluster default/a 1.33.2: " + outcome)
		outcomes[outcome]++
	}
	if outcomes["failed"] == 0 || outcomes["deferred"] == 0 {
		t.Errorf("the recorded refusals gave %v", outcomes)
	}
}
