package demo

import (
	"context"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"drover/internal/app/api"
	"drover/internal/app/identity"
	"drover/internal/app/jobs"
	"drover/internal/app/ordering"
	"drover/internal/app/web"
	"drover/internal/app/workspace"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
)

// visitor is whoever looks at a demo that has no users file.
var visitor = identity.Person{Name: "visitor", Grants: []identity.Grant{{Roles: []identity.Role{identity.Operator, identity.Approver}}}}

// Dashboard serves the world's pages and API behind a gate, from its last plan on. Orders reach only the simulator, and a pass follows each.
func (w *World) Dashboard(ctx context.Context, last *upgrade.Result, gate *identity.Gate) http.Handler {
	var latest atomic.Pointer[upgrade.Result]
	latest.Store(last)
	var passing sync.Mutex
	pass := func() {
		passing.Lock()
		defer passing.Unlock()
		latest.Store(w.passAfterOrder(ctx))
	}
	desk := w.desk()
	counter := ordering.NewCounter(func() (ordering.Desk, bool) { return desk, true }, false, pass)
	pages := api.Handler(counter, web.New(ctx, web.Config{
		Upgrades: latest.Load, Store: func() state.Store { return w.Reconciler.Store },
		Interval: w.scenario.Step, Now: w.Sim.Now, Notes: []string{"Simulated fleet"},
		Counter: counter, Gate: gate,
	}))
	if gate.Users != nil {
		return gate.Guard(pages)
	}
	return gate.Guard(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		pages.ServeHTTP(rw, r.WithContext(identity.With(r.Context(), visitor)))
	}))
}

// desk has a workspace that sees none of the user's variables, and so none of their logins.
func (w *World) desk() ordering.Desk {
	host := workspace.Host{Stderr: io.Discard, Getenv: func(string) string { return "" }, Now: w.Sim.Now}
	upgrades := jobs.NewUpgrades(workspace.New(host, workspace.Config{}), jobs.UpgradesConfig{LockWait: jobs.DefaultLockWait})
	upgrades.Simulated = &w.Input
	return ordering.Desk{Upgrades: upgrades, Store: w.Reconciler.Store}
}

// passAfterOrder moves the clock, which otherwise stands still, just enough to keep the journal in order.
func (w *World) passAfterOrder(ctx context.Context) *upgrade.Result {
	w.Sim.Advance(time.Second)
	w.Reconciler.Apply(ctx, w.Input)
	w.Sim.Advance(time.Second)
	input := w.Input
	input.Foresee = true
	return w.Reconciler.Plan(ctx, input)
}
