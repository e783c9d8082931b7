package demo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"drover/internal/client/kube"
	"drover/internal/client/oauth"
	"drover/internal/client/ocm"
	"drover/internal/data/appinterface"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake/rules"
	"drover/internal/policy/desired"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/graphs"
	"drover/internal/upgrade/provider/connect"
	"drover/internal/upgrade/provider/kubeaccess"
	ocmprovider "drover/internal/upgrade/provider/ocm"
)

// World is a scenario under way: a simulator on loopback, and a reconciler with a store in memory.
type World struct {
	Sim        *ocmsim.Sim
	Reconciler *upgrade.Reconciler
	Input      upgrade.Input

	scenario  Scenario
	player    *player
	server    *http.Server
	transport *http.Transport
}

// Outcome is what a run saw.
type Outcome struct {
	Start    time.Time `json:"start"`
	End      time.Time `json:"end"`
	Passes   int       `json:"passes"`
	Requests int       `json:"requests"`
	Timeline
	Events []ocmsim.Event `json:"events"`
	// Halts are the journal's entries for versions that drover stopped.
	Halts []journal.Entry `json:"halts"`
	// Orders are the entries for the scripted orders, and FailedChecks those for each check that failed.
	Orders       []journal.Entry `json:"orders"`
	FailedChecks []journal.Entry `json:"failedChecks"`
	// Problems are those of all passes, each once.
	Problems problem.List `json:"-"`
	// Final is a plan made at End.
	Final *upgrade.Result `json:"-"`
}

// Start serves the scenario's fleet. The caller must Close the world.
func Start(ctx context.Context, s Scenario) (*World, error) {
	// Any login will do, so that a rehearsal needs none of the real secrets.
	s.Fleet.Accounts = nil
	sim, err := ocmsim.New(withoutWaits(s.Fleet))
	if err != nil {
		return nil, err
	}
	if len(sim.Clusters()) == 0 && !HasKube(s.Fleet) {
		return nil, errors.New("the fleet has no cluster to upgrade")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the simulator: %w", err)
	}
	address := listener.Addr().String()
	w := &World{Sim: sim, scenario: s, server: &http.Server{Handler: sim, ReadHeaderTimeout: time.Minute}}
	go func() { _ = w.server.Serve(listener) }()

	// Whatever address a datafile names, no connection goes anywhere but to the simulator.
	w.transport = &http.Transport{
		MaxIdleConnsPerHost: ocm.MaxConcurrency,
		DisableCompression:  true,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}
	sleep := func(ctx context.Context, d time.Duration) error {
		sim.Advance(d)
		return ctx.Err()
	}
	w.Reconciler = &upgrade.Reconciler{Store: state.NewMemory(), Now: sim.Now, Holder: "demo"}
	clients := ocm.NewPool(ocm.Config{Now: sim.Now, Sleep: sleep, Transport: w.transport})
	w.Input, err = w.input(ctx, clients, "http://"+address)
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	apis := kube.NewPool("drover/demo", func(string) string { return "" })
	apis.Now, apis.Transport = sim.Now, sim.Transport()
	secrets := simSecrets{string(sim.Kubeconfig("https://simulator.invalid", nil))}
	w.Input.Connector = connect.Connector{
		OCM:  ocmprovider.Access{Clients: clients, Secrets: secrets},
		Kube: kubeaccess.Access{Pool: apis, Secrets: secrets},
	}
	w.Input.Graphs = graphs.NewSource(sim.GraphTransport())
	w.Input.Rules = append(w.Input.Rules, s.Rules...)
	w.player, err = newPlayer(w)
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	w.Input.Checks.StandIn = w.player.answer
	return w, nil
}

// Close stops the simulator's server.
func (w *World) Close() error {
	w.transport.CloseIdleConnections()
	return w.server.Close()
}

// Run applies once a step, and for the slots between, to the scenario's end.
// progress, if set, is told of each step.
func (w *World) Run(ctx context.Context, progress func(done, total int)) (*Outcome, error) {
	out := &Outcome{Start: w.Sim.Now()}
	seen := newRecorder()
	note := func(result *upgrade.Result) {
		seen.record(result)
		for _, p := range result.AllProblems() {
			// A reply's operation id would make each pass's copy of a problem a new one.
			p.Message, _, _ = strings.Cut(p.Message, " (operation ")
			out.Problems = append(out.Problems, p)
		}
		out.Problems = out.Problems.Sorted()
	}
	apply := func() *upgrade.Result {
		for {
			w.player.play(ctx)
			logged := w.Sim.EventCount()
			result := w.Reconciler.Apply(ctx, w.Input)
			note(result)
			out.Passes++
			if !w.prepared(logged) {
				return result
			}
			w.Sim.Advance(passGrid)
		}
	}
	steps := int((w.scenario.Length + w.scenario.Step - 1) / w.scenario.Step)
	for step := 1; step <= steps; step++ {
		next := out.Start.Add(min(time.Duration(step)*w.scenario.Step, w.scenario.Length))
		regular := apply()
		for _, at := range inOrder(append(slotPasses(regular, next), w.player.cuesBefore(next)...)) {
			w.Sim.Advance(max(0, at.Sub(w.Sim.Now())))
			apply()
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		w.Sim.Advance(next.Sub(w.Sim.Now()))
		if progress != nil {
			progress(step, steps)
		}
	}
	last := w.Input
	last.Foresee = true
	out.Final = w.Reconciler.Plan(ctx, last)
	note(out.Final)
	out.End, out.Requests, out.Timeline = w.Sim.Now(), w.Sim.Requests(), seen.timeline()
	out.Events = append([]ocmsim.Event{}, w.Sim.Events()...)
	entries, unread := (journal.Search{Store: w.Reconciler.Store}).All(ctx)
	out.Halts, out.FailedChecks = ofKind(entries, journal.Halted), ofKind(entries, journal.CheckFailed)
	out.Orders = append([]journal.Entry{}, w.player.entries...)
	out.Problems = slices.Concat(out.Problems, unread, w.player.problems, w.player.leftOver(out.Timeline))
	seen.mark(out.Events, out.Halts)
	return out, ctx.Err()
}

func ofKind(entries []journal.Entry, kind journal.Kind) []journal.Entry {
	return slices.DeleteFunc(append([]journal.Entry{}, entries...), func(e journal.Entry) bool { return e.Kind != kind })
}

func loginAt(url string) ocm.Login {
	return ocm.Login{URL: url, Env: "simulator", Credentials: oauth.Credentials{TokenURL: url + "/token", ClientID: "drover", ClientSecret: anySecret}}
}

// ownInput returns the desired state of a scenario without datafiles: OCM's labels, and the Starter for the rest.
func (w *World) ownInput(ctx context.Context, clients *ocm.Pool, url string) (upgrade.Input, error) {
	in := upgrade.Input{Fleet: &desired.Fleet{}}
	for _, c := range w.Sim.Clusters() {
		in.Scope.OrgIDs = append(in.Scope.OrgIDs, c.OrgID)
	}
	if len(in.Scope.OrgIDs) > 0 {
		fleet, err := connect.FleetOfLogin(ctx, clients, loginAt(url), "", in.Scope.OrgIDs)
		if err != nil {
			return in, err
		}
		in.Fleet = fleet
	}
	if HasKube(w.scenario.Fleet) {
		tree, err := appinterface.Texts{"/simulated.yml": Starter(w.scenario.Fleet, "kubeconfig")}.Load(ctx)
		if err != nil {
			return in, err
		}
		starter := w.redirected(tree, url).Fleet.Orgs[0]
		in.Fleet.Orgs, in.Scope.OrgIDs = append(in.Fleet.Orgs, starter), append(in.Scope.OrgIDs, starter.ID)
	}
	if w.scenario.Data != nil {
		in.AddRules(w.scenario.Data)
	}
	return in, nil
}

func (w *World) input(ctx context.Context, clients *ocm.Pool, url string) (upgrade.Input, error) {
	if data := w.scenario.Data; data != nil && !rules.Alone(data) {
		return w.redirected(data, url), nil
	}
	return w.ownInput(ctx, clients, url)
}

// redirected returns the desired state, with every address and secret replaced by the simulator's.
func (w *World) redirected(data *appinterface.Tree, url string) upgrade.Input {
	in := upgrade.InputFromTree(data, nil, upgrade.Scope{})
	redirectAll(in.Fleet, w.scenario.Fleet, url)
	return in
}

func redirectAll(declared *desired.Fleet, simulated ocmsim.Fleet, url string) {
	for _, org := range declared.Orgs {
		for _, e := range org.Entries {
			redirect(e, simulated)
		}
		org.Env.URL = url
		logins := []*desired.Login{&org.Env.Login, org.Login}
		if t := org.Env.Telemeter; t != nil {
			t.BaseURL, t.QueryPath = url, "api/v1/query"
			logins = append(logins, t.Login)
		}
		for _, login := range logins {
			if login != nil {
				login.TokenURL = url + "/token"
			}
		}
	}
}
