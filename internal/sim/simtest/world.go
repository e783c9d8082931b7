package simtest

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"drover/internal/client/kube"
	"drover/internal/client/ocm"
	"drover/internal/data/appinterface"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
	"drover/internal/runtime/state"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/check"
	"drover/internal/upgrade/provider/connect"
	"drover/internal/upgrade/provider/kubeaccess"
	ocmprovider "drover/internal/upgrade/provider/ocm"
)

// World is a scenario under way: the simulator, a store and the desired state.
type World struct {
	Scenario *Scenario
	Sim      *ocmsim.Sim
	Store    state.Store
	Input    upgrade.Input
	// Reconciler makes the passes of Apply and Run. It may be replaced.
	Reconciler *Process

	store   *timedStore
	sources *sources
	// kills are the times of passes that were killed, and lapses of those that lost their store.
	kills, lapses []time.Time
	// dir has the datafiles, with the slips of the time written.
	dir     string
	written time.Time
	// prepared is the time of the last pass.
	prepared time.Time
	// broken is what went wrong in playing the scenario.
	broken error
	given  []Order
	// pending are the scenario's orders that are yet to be given.
	pending []Order
}

// NewWorld starts a scenario, with its datafiles in dir, an empty folder.
func NewWorld(ctx context.Context, s *Scenario, dir string) (*World, error) {
	sim, err := ocmsim.New(s.fleet())
	if err != nil {
		return nil, err
	}
	store := &timedStore{Store: state.NewMemory(), now: sim.Now, puts: map[string][]time.Time{}}
	w := &World{Scenario: s, Sim: sim, Store: store, store: store, dir: dir, written: s.Start}
	w.sources = &sources{scenario: s, now: sim.Now, jobs: map[string]Answer{}}
	if err := os.WriteFile(filepath.Join(dir, kubeconfigName), sim.Kubeconfig(kubeAddress, nil), 0o600); err != nil {
		return nil, err
	}
	if err := w.write(ctx); err != nil {
		return nil, err
	}
	w.pending = slices.SortedStableFunc(slices.Values(s.Orders), func(a, b Order) int { return a.At.Compare(b.At) })
	w.Reconciler = w.Process(store, sim.Transport())
	return w, nil
}

// write writes the datafiles and labels with the present slips, and reads the files as drover does.
func (w *World) write(ctx context.Context) error {
	now := w.Sim.Now()
	if err := errors.Join(w.Scenario.writeFiles(w.dir, now), w.Scenario.mend(w.Sim, w.written, now)); err != nil {
		return err
	}
	tree, err := appinterface.Folder(w.dir).Load(ctx)
	if err != nil {
		return err
	}
	w.Input, w.written = upgrade.InputFromTree(tree, nil, upgrade.Scope{}), now
	return nil
}

// Process is one drover process, with its own clients.
type Process struct {
	*upgrade.Reconciler
	Access ocmprovider.Access
	Kube   kubeaccess.Access
	Checks check.Access
}

// Connect returns an input that this process reads with its own clients.
func (p *Process) Connect(in upgrade.Input) upgrade.Input {
	in.Connector = connect.Connector{OCM: p.Access, Kube: p.Kube}
	if in.Checks.Secrets == nil {
		// A test may bring sources of its own.
		in.Checks = p.Checks
	}
	return in
}

// Plan makes a pass that writes nothing.
func (p *Process) Plan(ctx context.Context, in upgrade.Input) *upgrade.Result {
	return p.Reconciler.Plan(ctx, p.Connect(in))
}

// Apply makes a pass.
func (p *Process) Apply(ctx context.Context, in upgrade.Input) *upgrade.Result {
	return p.Reconciler.Apply(ctx, p.Connect(in))
}

// Process returns a new process. Its clock is the simulator's, but for a slip.
func (w *World) Process(store state.Store, transport http.RoundTripper) *Process {
	clock := func() time.Time {
		now := w.Sim.Now()
		return now.Add(w.Scenario.skew(now))
	}
	noPause := func(ctx context.Context, _ time.Duration) error { return ctx.Err() }
	clients := ocm.NewPool(ocm.Config{Now: clock, Transport: transport, Sleep: noPause})
	kubeClients := kube.NewPool("simulation", func(string) string { return "" })
	kubeClients.Now, kubeClients.Transport, kubeClients.Retry.Sleep = clock, transport, noPause
	return &Process{
		Checks:     check.Access{Secrets: secrets{}, Now: clock, Transport: w.sources},
		Kube:       kubeaccess.Access{Pool: kubeClients, Secrets: secrets{}},
		Reconciler: &upgrade.Reconciler{Store: store, Now: clock, Holder: "simulation", LeastBatch: int(w.Scenario.Seed%2) * 4},
		Access:     ocmprovider.Access{Clients: clients, Secrets: secrets{}},
	}
}

// Apply makes one pass and leaves the clock alone.
func (w *World) Apply(ctx context.Context) *upgrade.Result { return w.Reconciler.Apply(ctx, w.Input) }

// Run makes a pass and then moves the clock by step, until d has gone by. It
// gives each result to the observers.
func (w *World) Run(ctx context.Context, d, step time.Duration, observers ...func(*upgrade.Result)) {
	for end := w.Sim.Now().Add(d); w.Sim.Now().Before(end) && ctx.Err() == nil; w.Sim.Advance(step) {
		result := w.pass(ctx)
		for _, observe := range observers {
			observe(result)
		}
	}
}

// pass makes a pass, with what people do before and after it.
func (w *World) pass(ctx context.Context) *upgrade.Result {
	w.prepare(ctx)
	logged := w.Sim.EventCount()
	result := w.Apply(ctx)
	w.regret(ctx, w.Sim.EventsFrom(logged))
	return result
}

// edited reports whether people change a datafile or a label between two times.
func (s *Scenario) edited(from, to time.Time) bool {
	return !slices.Equal(s.slipsAt(from), s.slipsAt(to)) || s.target(from) != s.target(to) || !slices.Equal(s.kubeVersions(from), s.kubeVersions(to))
}

// prepare makes and mends the slips, and gives the orders, that are due before a pass.
func (w *World) prepare(ctx context.Context) {
	now := w.Sim.Now()
	if w.Scenario.edited(w.written, now) {
		w.note(w.write(ctx))
	}
	w.note(w.Scenario.applyOutages(w.Sim))
	w.note(w.Scenario.applyCordons(w.Sim))
	w.note(w.Scenario.applyBreakdowns(w.Sim, w.prepared))
	w.prepared = now
	// An order waits for a pass that can obey it.
	if w.Scenario.slipping(WrongClock, now) {
		return
	}
	for len(w.pending) > 0 && !w.pending[0].At.After(now) && w.give(ctx, w.pending[0]) == nil {
		w.pending = w.pending[1:]
	}
	for i, o := range w.given {
		if !o.LiftAt.IsZero() && !o.LiftAt.After(now) && o.Lifted.IsZero() {
			_, err := orders.Lift(ctx, w.Store, o.id)
			w.note(err)
			w.given[i].Lifted = now.Add(-time.Nanosecond)
		}
	}
}

// regret lifts, as the command does, the regretted orders whose version has just been booked.
func (w *World) regret(ctx context.Context, events []ocmsim.Event) {
	now := w.Sim.Now()
	for i, o := range w.given {
		booked := func(e ocmsim.Event) bool { return e.Kind == ocmsim.Booked && e.Version == o.Version }
		if !o.Regretted || !o.Lifted.IsZero() || !o.stands(now, now) || !slices.ContainsFunc(events, booked) {
			continue
		}
		_, err := orders.Lift(ctx, w.Store, o.id)
		w.note(err)
		w.given[i].Lifted = now
		w.Reconciler.Brake(ctx, w.Reconciler.Connect(w.Input))
	}
}

func (w *World) note(err error) { w.broken = errors.Join(w.broken, err) }

func (w *World) give(ctx context.Context, o Order) error {
	o.At = w.Sim.Now()
	order := brake.Order{Kind: brake.OrderKind(o.Kind), At: o.At, Until: o.Until, SoakSeconds: int64(o.Soak.Seconds()), By: cmp.Or(o.By, "simulation")}
	order.Addon, order.Now, order.ThroughFreezes = o.Addon, o.Now, o.ThroughFreezes
	if o.Cluster != "" {
		order.Match.Clusters = []string{o.Cluster}
	}
	if o.Sector != "" {
		order.Match.Sectors = []string{o.Sector}
	}
	var err error
	if strings.Count(o.Version, ".") == 1 {
		order.Minor = o.Version
	} else {
		err = order.Version.UnmarshalText([]byte(o.Version))
	}
	if err == nil {
		order, err = orders.Give(ctx, w.Store, order)
	}
	if err == nil {
		o.id = order.ID
		w.given = append(w.given, o)
	}
	return err
}

// Converge runs until nothing is outstanding or limit has gone by, and returns all findings.
func (w *World) Converge(ctx context.Context, limit time.Duration, observers ...func(*upgrade.Result)) []Finding {
	for end := w.Sim.Now().Add(limit); ; w.Run(ctx, 2*Interval, Interval, observers...) {
		record := w.Record()
		if left := Outstanding(w.Scenario, record); left == nil || !record.Now.Before(end) || ctx.Err() != nil {
			return append(Check(w.Scenario, record), left...)
		}
	}
}

// Record returns what has happened so far.
func (w *World) Record() Record {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	return Record{
		Now: w.Sim.Now(), Events: w.Sim.Events(), Violations: w.Sim.Violations(), CheckIns: maps.Clone(w.store.puts),
		Orders: w.given, Answers: w.sources.answers(), Kills: slices.Concat(w.kills, w.lapses), Broken: w.broken,
	}
}

// timedStore notes when each key is written.
type timedStore struct {
	state.Store
	now  func() time.Time
	mu   sync.Mutex
	puts map[string][]time.Time
}

func (s *timedStore) Put(ctx context.Context, key string, value []byte, rev state.Revision) (state.Revision, error) {
	rev, err := s.Store.Put(ctx, key, value, rev)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.puts[key] = append(s.puts[key], s.now())
	}
	return rev, err
}
