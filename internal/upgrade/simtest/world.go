package simtest

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"drover/internal/appinterface"
	"drover/internal/brake"
	"drover/internal/brake/orders"
	"drover/internal/ocm"
	"drover/internal/ocm/identity"
	"drover/internal/ocm/ocmsim"
	"drover/internal/state"
	"drover/internal/upgrade"
)

// World is a scenario under way: the simulator, a store and the desired state.
type World struct {
	Scenario *Scenario
	Sim      *ocmsim.Sim
	Store    state.Store
	Input    upgrade.Input
	// Reconciler makes the passes of Apply and Run. It may be replaced.
	Reconciler *upgrade.Reconciler

	store *timedStore
	given []Order
	// pending are the scenario's orders that are yet to be given.
	pending []Order
}

// NewWorld starts a scenario, with its datafiles in dir, an empty folder.
func NewWorld(ctx context.Context, s *Scenario, dir string) (*World, error) {
	sim, err := ocmsim.New(s.fleet())
	if err != nil {
		return nil, err
	}
	if err := s.writeFiles(dir); err != nil {
		return nil, err
	}
	tree, err := appinterface.Folder(dir).Load(ctx)
	if err != nil {
		return nil, err
	}
	store := &timedStore{Store: state.NewMemory(), now: sim.Now, puts: map[string][]time.Time{}}
	w := &World{Scenario: s, Sim: sim, Store: store, store: store, Input: upgrade.InputFromTree(tree, secrets{}, upgrade.Scope{})}
	w.pending = slices.SortedStableFunc(slices.Values(s.Orders), func(a, b Order) int { return a.At.Compare(b.At) })
	w.Reconciler = w.Process(store, sim.Transport())
	return w, nil
}

// Process returns a reconciler as a new process would have it, on the simulator's clock.
func (w *World) Process(store state.Store, transport http.RoundTripper) *upgrade.Reconciler {
	return &upgrade.Reconciler{Store: store, Now: w.Sim.Now, Holder: "simulation", Clients: identity.NewPool(ocm.Config{
		Now: w.Sim.Now, Transport: transport, Sleep: func(ctx context.Context, _ time.Duration) error { return ctx.Err() },
	})}
}

// Apply makes one pass and leaves the clock alone.
func (w *World) Apply(ctx context.Context) *upgrade.Result { return w.Reconciler.Apply(ctx, w.Input) }

// Run makes a pass and then moves the clock by step, until d has gone by. It
// gives each result to the observers.
func (w *World) Run(ctx context.Context, d, step time.Duration, observers ...func(*upgrade.Result)) {
	for end := w.Sim.Now().Add(d); w.Sim.Now().Before(end) && ctx.Err() == nil; w.Sim.Advance(step) {
		for len(w.pending) > 0 && !w.pending[0].At.After(w.Sim.Now()) && w.give(ctx, w.pending[0]) == nil {
			w.pending = w.pending[1:]
		}
		result := w.Apply(ctx)
		for _, observe := range observers {
			observe(result)
		}
	}
}

func (w *World) give(ctx context.Context, o Order) error {
	o.At = w.Sim.Now()
	order := brake.Order{Kind: brake.OrderKind(o.Kind), At: o.At, Until: o.Until, SoakSeconds: int64(o.Soak.Seconds()), By: "simulation"}
	if o.Sector != "" {
		order.Match.Sectors = []string{o.Sector}
	}
	err := order.Version.UnmarshalText([]byte(o.Version))
	if err == nil {
		_, err = orders.Give(ctx, w.Store, order)
	}
	if err == nil {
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
	return Record{Now: w.Sim.Now(), Events: w.Sim.Events(), Violations: w.Sim.Violations(), CheckIns: maps.Clone(w.store.puts), Orders: w.given}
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
