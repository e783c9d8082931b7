package simtest

import (
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// mortal is a process that may be killed in a pass, and then starts again knowing nothing.
type mortal struct {
	world *World
	// maxAge is 0 for a person's apply, which remembers nothing anyway.
	maxAge     time.Duration
	reconciler *Process
	around     Interceptor
	killed     func() bool
}

// prepare readies the next pass, which one time in five is to be killed.
func (m *mortal) prepare(random *rand.Rand) {
	if m.reconciler == nil || m.killed() {
		m.reconciler = m.world.Intercepted(func(op Op, do func() error) error { return m.around(op, do) })
		m.reconciler.Cache = upgrade.NewCache(m.maxAge)
	}
	at := math.MaxInt
	if random.IntN(5) == 0 {
		at = 1 + random.IntN(60)
	}
	m.around, m.killed = KillAt(at, random.IntN(2) == 0)
}

// contend runs two daemons and a person's apply at once, and returns how many were killed.
func contend(t *testing.T, w *World, seed uint64, passes int, step time.Duration) (kills int) {
	random := rand.New(rand.NewPCG(seed, 1))
	processes := []*mortal{{world: w, maxAge: 6 * time.Hour}, {world: w, maxAge: 6 * time.Hour}, {world: w}}
	for range passes {
		var running sync.WaitGroup
		for _, p := range processes {
			p.prepare(random)
			running.Go(func() { p.reconciler.Apply(t.Context(), w.Input) })
		}
		running.Wait()
		for _, p := range processes {
			if p.killed() {
				kills++
			}
		}
		w.Sim.Advance(step)
	}
	return kills
}

func TestTwoDaemonsAndAPersonOnOneStoreBreakNoRule(t *testing.T) {
	eachSeed(t, 3, func(t *testing.T, seed uint64) {
		w := start(t, Generate(seed))
		w.Sim.SetFaults(ocmsim.Faults{LostReply: 0.1, Lag: 10 * time.Minute})
		if kills := contend(t, w, seed, 200, Interval/4); kills < 10 {
			t.Errorf("only %d kills", kills)
		}
		w.Sim.ClearFaults()
		noFindings(t, w.Converge(t.Context(), 60*day))
	})
}

func TestSoakIsCountedOnceWhoeverCounts(t *testing.T) {
	s := shop(cluster("a"), cluster("b"), cluster("c"))
	s.Releases = s.Releases[:1]
	w := start(t, s)
	w.Apply(t.Context())
	contend(t, w, 0, 10*24, time.Hour)
	w.Apply(t.Context())
	if days := soakDays(t, w, s.Orgs[0].HistoryKey("")); math.Abs(days-30) > 1e-6 {
		t.Errorf("three clusters earned %v days in ten", days)
	}
}

// remembering returns a world whose reconciler has read the fleet once, an hour before 4.16.10 appears.
func remembering(t *testing.T, s *Scenario) *World {
	t.Helper()
	s.Releases = append(s.Releases, ocmsim.Release{Version: "4.16.10", At: s.Start.Add(time.Hour)})
	s.Orgs[0].Blocked = []string{`^4\.16\.9$`}
	w := start(t, s)
	w.Reconciler.Cache = upgrade.NewCache(1000 * day)
	w.Run(t.Context(), time.Hour, time.Hour)
	return w
}

func TestARememberedIdlePeerPermitsNothing(t *testing.T) {
	w := remembering(t, shop(cluster("a", "m"), cluster("b", "m")))
	_, err := w.Sim.Book("b", ocmsim.Policy{Version: "4.16.10", NextRun: w.Sim.Now().Add(day)})
	must(t, err)
	wantFailed(t, w.Apply(t.Context()), false)
	wantEvents(t, w, ocmsim.Booked, "b")
}

func TestRememberedPoolsOfAnEarlierSectorAreReadBeforeABooking(t *testing.T) {
	stage, prod := cluster("stage"), cluster("prod")
	stage.Sector, stage.Version, stage.Hosted, stage.NodePools = "stage", "4.16.10", true, []ocmsim.NodePool{{ID: "workers"}}
	prod.Sector = "prod"
	s := shop(stage, prod)
	s.Orgs[0].Sectors = []Sector{{Name: "stage"}, {Name: "prod", After: []string{"stage"}}}
	w := remembering(t, s)
	w.Sim.Inject(ocmsim.Fault{Path: "/id-stage/node_pools", Kind: ocmsim.BadGateway, Times: -1})
	wantFailed(t, w.Apply(t.Context()), true)
	wantEvents(t, w, ocmsim.Booked)
	w.Sim.ClearFaults()
	wantFailed(t, w.Apply(t.Context()), false)
	wantEvents(t, w, ocmsim.Booked, "prod")
}

func TestSomeoneElsesBookingShowsWithinTheBoundAndIsThenFollowed(t *testing.T) {
	const maxAge, interval = time.Hour, 5 * time.Minute
	s := shop(cluster("a"))
	s.Orgs[0].Blocked = []string{"."}
	w := start(t, s)
	w.Reconciler.Cache = upgrade.NewCache(maxAge)
	status := func() plan.Status {
		return w.Reconciler.Plan(t.Context(), w.Input).Orgs[0].Rollouts[0].Standings[0].Status
	}
	status()
	_, err := w.Sim.Book("a", ocmsim.Policy{Version: "4.16.9", NextRun: w.Sim.Now().Add(day)})
	must(t, err)
	if got := status(); got != plan.Waiting {
		t.Fatalf("the cluster was read again at once: %s", got)
	}
	w.Sim.Advance(maxAge)
	if got := status(); got != plan.Scheduled {
		t.Fatalf("after the bound it is %s", got)
	}
	must(t, w.Sim.Cancel("a", ""))
	w.Sim.Advance(interval)
	if got := status(); got != plan.Waiting {
		t.Errorf("a pass after the cancellation it is %s", got)
	}
}
