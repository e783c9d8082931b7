package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"time"

	"drover/internal/app/demo"
	"drover/internal/lib/term"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade/plan"
)

const (
	eventPoll = 100 * time.Millisecond
	// toleratedSkew is what a booking's lead leaves over OCM's five minutes.
	toleratedSkew = time.Minute
)

const simGuide = `Serving %[1]s on %[2]s until interrupted.
Its clock reads %[3]s; the file's dates moved by %+.1[4]f days to match.

`

const ocmGuide = `In another terminal, on the first organization's labels:
  export OCM_URL=%s OCM_TOKEN=%s
  drover upgrades plan  --state sim.db
  drover upgrades apply --state sim.db
Or on datafiles that name this address (the examples name http://127.0.0.1:8600):
  drover upgrades plan --data examples/app-interface --config examples/config.toml --state sim.db
`

const manualGuide = `Serving %[1]s on %[2]s until interrupted.
Its clock reads %[3]s, and moves only by 'drover advance'.

In another terminal:
  export DROVER_SIM=%[2]s

`

const kubeGuide = `The clusters outside OCM have a fleet file to edit. In another terminal:
  drover upgrades plan  --data %[1]q --state %[2]q
  drover upgrades apply --data %[1]q --state %[2]q
Their kubeconfig is %[3]s.
`

// serveFleet prints its guide on stderr, and events on stdout.
func (a *app) serveFleet(ctx context.Context, fleet ocmsim.Fleet, o *simOptions) error {
	sim, err := demo.NewLive(fleet, a.Now, o.speed)
	if err != nil {
		return err
	}
	server, err := serveSim(ctx, sim, string(o.listen))
	if err != nil {
		return err
	}
	defer server.Close()
	var kube *demo.KubeServer
	if demo.HasKube(fleet) {
		kube, err = sim.ServeKube(o.dir)
		if err != nil {
			return err
		}
		defer kube.Close()
	}
	fmt.Fprintf(a.Stderr, simGuide, term.Count(sim.Size(), "simulated cluster"), server.url, plan.When(sim.Now()), sim.Shift.Hours()/24)
	if len(sim.Clusters()) > 0 || !demo.HasKube(fleet) {
		fmt.Fprintf(a.Stderr, ocmGuide, server.url, demo.Token)
	}
	if kube != nil {
		fmt.Fprintf(a.Stderr, kubeGuide, kube.Data, kube.State, kube.Kubeconfig)
	}
	fmt.Fprint(a.Stderr, "To see weeks go by, run this command with --rehearse 30d.\n\n")

	watch := simWatch{app: a, sim: sim.Sim}
	return watch.follow(ctx, server.failed)
}

// serveManually is serveFleet on a clock that only `drover advance` moves.
func (a *app) serveManually(ctx context.Context, fleet ocmsim.Fleet, o *simOptions) error {
	sim, err := demo.NewManual(fleet, o.dir)
	if err != nil {
		return err
	}
	defer sim.Close()
	server, err := serveSim(ctx, sim, string(o.listen))
	if err != nil {
		return err
	}
	defer server.Close()
	fmt.Fprintf(a.Stderr, manualGuide, term.Count(len(sim.Clusters()), "simulated cluster"), server.url, plan.When(sim.Now()))
	watch := simWatch{app: a, sim: sim.Sim, skewTold: true}
	return watch.follow(ctx, server.failed)
}

type simServer struct {
	*http.Server
	url    string
	failed chan error
}

func serveSim(ctx context.Context, sim http.Handler, address string) (*simServer, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	s := &simServer{
		Server: &http.Server{Handler: sim, ReadHeaderTimeout: time.Minute},
		url:    "http://" + listener.Addr().String(), failed: make(chan error, 1),
	}
	go func() { s.failed <- s.Serve(listener) }()
	return s, nil
}

// follow prints what happens until the context ends or the server fails.
func (w *simWatch) follow(ctx context.Context, failed <-chan error) error {
	tick := time.NewTicker(eventPoll)
	defer tick.Stop()
	for {
		select {
		case err := <-failed:
			return err
		case <-ctx.Done():
			return w.catchUp()
		case <-tick.C:
			if err := w.catchUp(); err != nil {
				return err
			}
		}
	}
}

// simWatch tells of what has happened since it last looked.
type simWatch struct {
	app                *app
	sim                *ocmsim.Sim
	events, violations int
	skewTold           bool
}

func (w *simWatch) catchUp() error {
	if now := w.sim.Now(); !w.skewTold && now.Sub(w.app.Now()).Abs() > toleratedSkew {
		w.skewTold = true
		w.app.host.Notef("The simulator's clock has left the wall clock, by which apply books: expect refusals.")
		w.app.host.Notef("plan, status and explain follow it with --at %s (see /_sim/now). --rehearse also applies.", now.Format(time.RFC3339))
	}
	for _, v := range w.sim.Violations()[w.violations:] {
		w.violations++
		w.app.host.Notef("Violation: %s", v)
	}
	for _, e := range w.sim.EventsFrom(w.events) {
		w.events++
		if err := w.print(e); err != nil {
			return fmt.Errorf("write an event: %w", err)
		}
	}
	return nil
}

func (w *simWatch) print(e ocmsim.Event) error {
	if w.app.output == outputJSON {
		return json.NewEncoder(term.SafeJSON(w.app.Stdout)).Encode(e)
	}
	_, err := fmt.Fprintf(w.app.Stdout, "%s  %s\n", plan.When(e.At), term.Safe(demo.Describe(e)))
	return err
}
