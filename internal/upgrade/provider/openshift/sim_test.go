package openshift_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"drover/internal/client/kube"
	"drover/internal/runtime/state"
	"drover/internal/sim/ocmsim"
	"drover/internal/sim/openshiftsim"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
	"drover/internal/upgrade/provider/kubeaccess"
	"drover/internal/upgrade/provider/openshift"
	"drover/internal/upgrade/provider/providertest"
)

const (
	onePatch = "releases: [{version: 4.18.2}]\n"
	oneMinor = "releases: [{version: 4.18.2}, {version: 4.19.0}]\n"

	atNine = `{workloads: [web], schedule: "0 9 * * *", conditions: {soakDays: 0}}`
	north  = `{workloads: [web], schedule: "* * * * *", conditions: {soakDays: 0, mutexes: [north]}}`
	stage  = `{workloads: [web], schedule: "* * * * *", conditions: {soakDays: 0, sector: stage}}`
	prod   = `{workloads: [web], schedule: "* * * * *", conditions: {soakDays: 0, sector: prod}}`
)

// simulated is a fleet of simulated clusters, on a Monday at 09:00. A write that drover must never send fails the test.
type simulated struct {
	*fleet
	*ocmsim.Sim
}

func simulate(t *testing.T, world string, clusters ...string) simulated {
	described, err := ocmsim.ParseFleet("world.yml", []byte("start: 2027-01-04T09:00:00Z\n"+world))
	must(t, err)
	sim, err := ocmsim.New(described)
	must(t, err)
	t.Cleanup(func() {
		if violations := sim.Violations(); len(violations) > 0 {
			t.Errorf("violations: %+v", violations)
		}
	})
	pool := kube.NewPool("drover/test", func(string) string { return "" })
	pool.Now, pool.Transport = sim.Now, sim.Transport()
	s := simulated{newFleet(t, pool, sim.Now, string(sim.Kubeconfig("https://127.0.0.1", nil))), sim}
	s.declare(clusters...)
	return s
}

func (s simulated) after(d time.Duration) pass {
	s.Advance(d)
	return s.apply()
}

func (s simulated) editA(edit func(*openshiftsim.Cluster)) {
	must(s.t, s.EditOpenShift("a", edit))
}

// started checks all upgrades of control planes that have begun, each as "time cluster version".
func (s simulated) started(want ...string) {
	s.t.Helper()
	var got []string
	for _, e := range s.Events() {
		if e.Kind == ocmsim.Started && e.NodePool == "" {
			got = append(got, e.At.Format("15:04 ")+e.Cluster+" "+e.Version)
		}
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("started: %q, not %q", got, want)
	}
}

func TestItKeepsTheContract(t *testing.T) {
	for _, pickup := range []string{"0s", "5m"} {
		t.Run("picked up after "+pickup, func(t *testing.T) {
			providertest.Run(t, func(t *testing.T) providertest.World {
				s := simulate(t, onePatch+"openshift: [{name: a, version: 4.18.1, pickup: "+pickup+"}]", "a", anyTime)
				entry := s.input().Fleet.Orgs[0].Entries[0]
				return providertest.World{
					Open: func() provider.Provider { return openshift.New(kubeaccess.Access{Pool: s.pool}, entry, s.Now) }, Now: s.Now,
					FailReads: func() {
						s.editA(func(c *openshiftsim.Cluster) { c.Access.Forbidden = []string{"machineconfigpools"} })
					},
					LoseReply:     func() { s.Inject(ocmsim.Fault{Kind: ocmsim.LostReply}) },
					UpgradeByHand: func() { s.editA(func(c *openshiftsim.Cluster) { c.Request = "4.18.2" }) },
				}
			})
		})
	}
}

const twoClusters = onePatch + "openshift: [{name: a, version: 4.18.1, pickup: 2m, pools: [{name: worker, lag: 30m}]}, {name: b, version: 4.18.1, pickup: 2m}]"

// inTurn runs passes until both clusters are done, and fails if they are ever busy together.
func (s simulated) inTurn() {
	s.t.Helper()
	busy := func(name string) bool {
		c, _ := s.OpenShift(name)
		return c.Request != "" && c.Pools[0].Version != c.Request
	}
	var p pass
	for range 24 {
		p = s.after(10 * time.Minute)
		if busy("a") && busy("b") {
			s.t.Fatalf("both are busy at %s", s.Now())
		}
	}
	p.shows("a", plan.UpToDate, "on 4.18.2").shows("b", plan.UpToDate, "on 4.18.2")
}

func TestALostReplyNeverStartsASecondClusterUnderOneMutex(t *testing.T) {
	s := simulate(t, twoClusters, "a", north, "b", north)
	s.Inject(ocmsim.Fault{Kind: ocmsim.LostReply})
	s.apply().writes("a upgrade-cluster 4.18.2 unconfirmed").shows("b", plan.Waiting, "mutex north")
	s.apply().writes().shows("a", plan.Scheduled)
	s.inTurn()
}

// mortal is the store and the network of a process that is killed around its nth write to either. From then on, nothing gets out.
type mortal struct {
	state.Store
	network http.RoundTripper
	// steps counts down, once before and once after each write.
	steps int
}

var errKilled = errors.New("killed")

func (m *mortal) write(do func() error) error {
	m.steps--
	if m.steps < 0 {
		return errKilled
	}
	err := do()
	m.steps--
	if m.steps < 0 {
		return errKilled
	}
	return err
}

func (m *mortal) Put(ctx context.Context, key string, value []byte, old state.Revision) (revision state.Revision, err error) {
	err = m.write(func() error {
		revision, err = m.Store.Put(ctx, key, value, old)
		return err
	})
	return revision, err
}

func (m *mortal) Delete(ctx context.Context, key string) error {
	return m.write(func() error { return m.Store.Delete(ctx, key) })
}

func (m *mortal) RoundTrip(r *http.Request) (answer *http.Response, err error) {
	if r.Method == http.MethodGet {
		return m.network.RoundTrip(r)
	}
	err = m.write(func() error {
		answer, err = m.network.RoundTrip(r) //nolint:bodyclose // The caller closes it.
		return err
	})
	if err != nil {
		return nil, err
	}
	return answer, nil
}

func TestAKillNeverStartsASecondClusterUnderOneMutex(t *testing.T) {
	outcomes := map[string]bool{}
	for steps, killed := 0, true; killed; steps++ {
		s := simulate(t, twoClusters, "a", north, "b", north)
		process := &mortal{Store: s.reconciler.Store, network: s.Transport(), steps: steps}
		s.reconciler.Store, s.pool.Transport = process, process
		s.apply()
		killed, process.steps = process.steps < 0, 1<<30
		a, _ := s.OpenShift("a")
		outcomes[fmt.Sprintf("killed %t, asked %t", killed, a.Request != "")] = true
		s.inTurn()
	}
	if len(outcomes) != 3 {
		t.Errorf("the kills did not fall on both sides of the write: %v", outcomes)
	}
}

func TestARefusedRequestCannotStartAtNight(t *testing.T) {
	for outcome, faults := range map[string][]ocmsim.Fault{"done": nil, "unconfirmed": {{Kind: ocmsim.LostReply}}} {
		t.Run("its clearing is "+outcome, func(t *testing.T) {
			s := simulate(t, onePatch+"openshift: [{name: a, version: 4.18.1, unsigned: [4.18.2]}]", "a", atNine)
			s.apply().writes("a upgrade-cluster 4.18.2 done")
			s.Inject(faults...)
			s.after(time.Minute).writes("a cancel-upgrade 4.18.2 " + outcome)
			s.after(time.Minute).writes().shows("a", plan.Waiting, "refused", "cannot be verified")
			s.after(15 * time.Minute).writes()
			s.Advance(16 * time.Hour)
			s.editA(func(c *openshiftsim.Cluster) { c.Unsigned = nil })
			s.apply().writes()
			s.after(7*time.Hour + 43*time.Minute).writes("a upgrade-cluster 4.18.2 done")
			s.Advance(time.Minute)
			s.started("09:00 a 4.18.2")
		})
	}
}

func TestARequestThatHasNotStartedIsCleared(t *testing.T) {
	slow := func(t *testing.T) simulated {
		s := simulate(t, onePatch+"openshift: [{name: a, version: 4.18.1, pickup: 3h}]", "a", atNine)
		s.apply().writes("a upgrade-cluster 4.18.2 done")
		s.after(29*time.Minute).writes().shows("a", plan.Scheduled)
		return s
	}
	for name, happen := range map[string]func(simulated){
		"at the end of its slot": func(s simulated) { s.Advance(2 * time.Minute) },
		"by a freeze":            func(s simulated) { s.rule("{freezes: [{from: 2027-01-01, until: 2027-02-01, reason: Peak}]}") },
		"although its pools cannot be read": func(s simulated) {
			s.editA(func(c *openshiftsim.Cluster) { c.Access.Forbidden = []string{"machineconfigpools"} })
			s.Advance(2 * time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := slow(t)
			happen(s)
			s.apply().writes("a cancel-upgrade 4.18.2 done")
			s.after(5 * time.Hour).writes()
			s.started()
		})
	}
	t.Run("but not someone's new request for the same version", func(t *testing.T) {
		s := slow(t)
		s.after(2 * time.Minute).writes("a cancel-upgrade 4.18.2 done")
		s.editA(func(c *openshiftsim.Cluster) { c.Request = "4.18.2" })
		s.after(time.Minute).writes().shows("a", plan.Scheduled)
		s.after(time.Hour).writes()
	})
	t.Run("but not once it begins between the read and the write", func(t *testing.T) {
		s := slow(t)
		s.Hook = func(r *http.Request) {
			if r.Method == http.MethodPatch {
				s.Advance(time.Minute)
			}
		}
		s.after(2*time.Hour + 30*time.Minute).writes("a cancel-upgrade 4.18.2 too-late")
		s.started("12:00 a 4.18.2")
	})
}

func TestNoRuleClearsSomeoneElsesRequest(t *testing.T) {
	for name, more := range map[string]string{"one that waits": "pickup: 3h", "one that is refused": "unsigned: [4.18.2]"} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, onePatch+"openshift: [{name: a, version: 4.18.1, "+more+"}]", "a", never)
			s.editA(func(c *openshiftsim.Cluster) { c.Request = "4.18.2" })
			s.rule("{withdraw: any, freezes: [{from: 2027-01-01, until: 2027-02-01, reason: Peak}]}")
			s.after(time.Minute).writes().reports("cluster a", "frozen", "drover did not book it and leaves it")
		})
	}
}

func TestAChangeJustBeforeTheWriteIsDecidedAnew(t *testing.T) {
	for name, c := range map[string]struct {
		edit   func(*openshiftsim.Cluster)
		writes []string
	}{
		"one that changes nothing": {func(*openshiftsim.Cluster) {}, []string{"a upgrade-cluster 4.18.2 done"}},
		"someone's request":        {func(c *openshiftsim.Cluster) { c.Request = "4.18.2" }, nil},
		"a failing operator":       {func(c *openshiftsim.Cluster) { c.Failing = "etcd" }, nil},
		"a new risk":               {func(c *openshiftsim.Cluster) { c.Risks = []openshiftsim.Risk{{Version: "4.18.2", Name: "Crash"}} }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s, edited := simulate(t, onePatch+"openshift: [{name: a, version: 4.18.1}]", "a", atNine), false
			s.Hook = func(r *http.Request) {
				if r.Method == http.MethodPatch && !edited {
					edited = true
					s.editA(c.edit)
				}
			}
			s.apply().writes(c.writes...)
			if !edited {
				t.Error("no write was tried")
			}
		})
	}
}

func TestAGateIsAcknowledgedAtTheSlotAndTheUpgradeFollows(t *testing.T) {
	const both = `{workloads: [web], schedule: "0 10 * * *", versionGateApprovals: [ack-4.18-a, ack-4.18-b], conditions: {soakDays: 0}}`
	gated := func(t *testing.T, more string) simulated {
		return simulate(t, oneMinor+"openshift: [{name: a, version: 4.18.2, channel: stable-4.19, ackDelay: 3m, "+more+"}]", "a", both)
	}
	s := gated(t, "adminGates: [ack-4.17-old, ack-4.18-a, ack-4.18-b]")
	s.apply().writes()
	s.after(time.Hour).writes("a agree-gate 4.19.0 done", "a agree-gate 4.19.0 done")
	s.after(2*time.Minute).writes().shows("a", plan.Waiting, "not-upgradeable")
	s.after(2 * time.Minute).writes("a upgrade-cluster 4.19.0 done")

	// An acknowledgement cannot be taken back, so none is given while something else is in the way.
	gated(t, "adminGates: [ack-4.18-a, ack-4.18-c]").after(time.Hour).writes().shows("a", plan.Waiting, "needs gate ack-4.18-c")
	gated(t, "adminGates: [ack-4.18-a], notUpgradeable: Storage is old").after(time.Hour).writes().shows("a", plan.Waiting, "Storage is old")
	gated(t, "adminGates: [ack-4.18-a], access: {forbidden: [configmaps]}").after(time.Hour).writes().reports("cluster a", "forbidden")
}

func TestOnlyTheNextClusterUnderAMutexHasItsGateAcknowledged(t *testing.T) {
	const (
		cluster = "version: 4.18.2, channel: stable-4.19, ackDelay: 3m, adminGates: [ack-4.18-a]"
		policy  = `{workloads: [web], schedule: "* * * * *", versionGateApprovals: [ack-4.18-a], conditions: {soakDays: 0, mutexes: [north]}}`
	)
	s := simulate(t, oneMinor+"openshift: [{name: a, "+cluster+"}, {name: b, "+cluster+"}]", "a", policy, "b", policy)
	s.apply().writes("a agree-gate 4.19.0 done")
	s.after(2 * time.Minute).writes()
	s.after(2 * time.Minute).writes("a upgrade-cluster 4.19.0 done")
}

func TestAConditionalUpdateNeedsEachOfItsRisksAccepted(t *testing.T) {
	s := simulate(t, onePatch+`openshift:
- {name: exposed, version: 4.18.1, risks: [{version: 4.18.2, name: Crash}, {version: 4.18.2, name: Leak}]}
- {name: safe, version: 4.18.1, risks: [{version: 4.18.2, name: Crash, exposure: none}]}
- {name: unsure, version: 4.18.1, risks: [{version: 4.18.2, name: Crash, exposure: unknown}]}`, "exposed", anyTime, "safe", anyTime, "unsure", anyTime)
	s.apply().writes("safe upgrade-cluster 4.18.2 done").shows("exposed", plan.Waiting, "risks Crash, Leak").shows("unsure", plan.Waiting, "risk Crash")
	s.rule("{acceptRisks: [Crash]}")
	s.after(time.Minute).writes("unsure upgrade-cluster 4.18.2 done").shows("exposed", plan.Waiting, "risk Leak")
	s.rule("{acceptRisks: [Crash, Leak]}")
	s.after(time.Minute).writes("exposed upgrade-cluster 4.18.2 done")
}

func TestALaterSectorWaitsForEveryPool(t *testing.T) {
	s := simulate(t, onePatch+`openshift:
- {name: a, version: 4.18.1, pools: [{name: worker, lag: 1h}, {name: gpu, paused: true, lag: 1h}]}
- {name: b, version: 4.18.1}`, "a", stage, "b", prod)
	s.rule("{match: {}, preflight: {skip: [pools]}}")
	s.apply().writes("a upgrade-cluster 4.18.2 done")
	s.after(90*time.Minute).writes().shows("a", plan.Upgrading, "updating its workers")
	s.after(48*time.Hour).writes().shows("a", plan.Waiting, "pool gpu is still on 4.18.1").shows("b", plan.Waiting, "sector stage")
	s.editA(func(c *openshiftsim.Cluster) { c.Pools[1].Paused = false })
	s.after(time.Minute).writes().shows("a", plan.Upgrading)
	s.after(time.Hour).writes("b upgrade-cluster 4.18.2 done")
}

func TestOnlyFortyMinutesOfFailingHaltARelease(t *testing.T) {
	for hiccup, halted := range map[string]bool{"39m": false, "41m": true} {
		s := simulate(t, onePatch+"openshift: [{name: a, version: 4.18.1, upgradeDuration: 2h, hiccup: "+hiccup+"}, {name: b, version: 4.18.1}]", "a", stage, "b", prod)
		s.rule("{halt: {failures: 1}}")
		s.apply().writes("a upgrade-cluster 4.18.2 done")
		s.after(68*time.Minute).shows("a", plan.Upgrading)
		s.after(2 * time.Minute)
		if p := s.after(time.Hour); halted {
			p.writes().shows("a", plan.UpToDate).shows("b", plan.Waiting, "halted")
		} else {
			p.writes("b upgrade-cluster 4.18.2 done")
		}
	}
}

func TestAFailingClusterEarnsNoSoak(t *testing.T) {
	const afterADay = `{workloads: [web], schedule: "* * * * *", conditions: {soakDays: 1}}`
	for name, want := range map[string]struct {
		request string
		status  plan.Status
	}{"at rest": {"", plan.UpToDate}, "with a request that it refuses": {"4.18.99", plan.Waiting}} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, onePatch+"openshift: [{name: a, version: 4.18.2, unsigned: [4.18.99]}, {name: b, version: 4.18.1}]", "a", anyTime, "b", afterADay)
			s.apply().writes()
			s.editA(func(c *openshiftsim.Cluster) { c.Failing, c.Request = "etcd", want.request })
			s.after(48*time.Hour).writes().shows("a", want.status).shows("b", plan.Waiting, "soaking")
			s.editA(func(c *openshiftsim.Cluster) { c.Failing = "" })
			s.after(23 * time.Hour).writes()
			s.after(time.Hour).writes("b upgrade-cluster 4.18.2 done")
		})
	}
}

func TestAClusterWithNothingDueGetsTwoRequests(t *testing.T) {
	s := simulate(t, oneMinor+`openshift:
- {name: current, version: 4.19.0, channel: stable-4.20}
- {name: gated, version: 4.18.1, channel: stable-4.19, adminGates: [ack-4.18-a]}
- {name: open, version: 4.18.1, channel: stable-4.19}
- {name: busy, version: 4.18.1, request: 4.18.2}
- {name: new, version: 4.18.1, installing: true}`, "current", anyTime, "gated", never, "open", never, "busy", anyTime, "new", anyTime)
	s.apply().writes().shows("new", plan.NotReady, "installing")
	if s.Requests() != 10 {
		t.Errorf("five clusters got %d requests", s.Requests())
	}
}

func TestAClusterThatCannotBeReadStopsOnlyItsMutex(t *testing.T) {
	for access, cause := range map[string]string{
		"hanging: true":               "no answer within 15s",
		"latency: 8s":                 "no answer within 15s",
		"unreachable: true":           "connection refused",
		"unauthorized: true":          "Unauthorized",
		"unserved: [clusterversions]": "not an OpenShift cluster",
	} {
		synctest.Test(t, func(t *testing.T) {
			s := simulate(t, onePatch+"openshift: [{name: a, version: 4.18.1, access: {"+access+"}}, {name: b, version: 4.18.1}, {name: c, version: 4.18.1}]",
				"a", north, "b", north, "c", anyTime)
			began := time.Now()
			s.apply().writes("c upgrade-cluster 4.18.2 done").shows("a", plan.Unknown, cause).shows("b", plan.Waiting, "mutex north").reports("cluster a", cause)
			if waited := time.Since(began); waited > provider.Patience {
				t.Errorf("with %s, the pass took %s of simulated time", access, waited)
			}
		})
	}
}

func TestAnAccessWithAMistakeIsNotTried(t *testing.T) {
	s := simulate(t, onePatch+"openshift: [{name: a, version: 4.18.1}]")
	s.write("data/fleet.yml", strings.Join([]string{
		"$schema: /drover/fleet-1.yml", "name: edge", "clusters:",
		fmt.Sprintf("- {name: b, openshift: {kubeconfig: %q, contxt: b}, upgradePolicy: %s}", s.dir+"/kubeconfig", anyTime),
	}, "\n"))
	s.apply().writes().shows("b", plan.Invalid, "contxt")
	if s.Requests() > 0 {
		t.Error("the kubeconfig's current context was read in its place")
	}
}
