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
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", string(o.listen))
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	server := &http.Server{Handler: sim, ReadHeaderTimeout: time.Minute}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var kube *demo.KubeServer
	if demo.HasKube(fleet) {
		kube, err = sim.ServeKube(o.dir)
		if err != nil {
			return err
		}
		defer kube.Close()
	}
	url := "http://" + listener.Addr().String()
	fmt.Fprintf(a.Stderr, simGuide, term.Count(sim.Size(), "simulated cluster"), url, plan.When(sim.Now()), sim.Shift.Hours()/24)
	if len(sim.Clusters()) > 0 || !demo.HasKube(fleet) {
		fmt.Fprintf(a.Stderr, ocmGuide, url, demo.Token)
	}
	if kube != nil {
		fmt.Fprintf(a.Stderr, kubeGuide, kube.Data, kube.State, kube.Kubeconfig)
	}
	fmt.Fprint(a.Stderr, "To see weeks go by, run this command with --rehearse 30d.\n\n")

	watch := simWatch{app: a, sim: sim}
	tick := time.NewTicker(eventPoll)
	defer tick.Stop()
	for {
		select {
		case err := <-failed:
			return err
		case <-ctx.Done():
			return watch.catchUp()
		case <-tick.C:
			if err := watch.catchUp(); err != nil {
				return err
			}
		}
	}
}

// simWatch tells of what has happened since it last looked.
type simWatch struct {
	app                *app
	sim                *demo.Live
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
