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
	"drover/internal/data/secret"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake/rules"
	"drover/internal/policy/desired"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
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
	// Problems are those of all passes, each once.
	Problems problem.List `json:"-"`
	// Final is a plan made at End.
	Final *upgrade.Result `json:"-"`
}

// Start serves the scenario's fleet. The caller must Close the world.
func Start(ctx context.Context, s Scenario) (*World, error) {
	// Any login will do, so that a rehearsal needs none of the real secrets.
	s.Fleet.Accounts = nil
	sim, err := ocmsim.New(s.Fleet)
	if err != nil {
		return nil, err
	}
	if len(sim.Clusters()) == 0 {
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
		MaxIdleConnsPerHost: ocm.DefaultConcurrency,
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
	apis.Now, apis.Transport = sim.Now, w.transport
	w.Input.Connector = connect.Connector{
		OCM:  ocmprovider.Access{Clients: clients, Secrets: anySecrets{}},
		Kube: kubeaccess.Access{Pool: apis, Secrets: anySecrets{}},
	}
	w.Input.Rules = append(w.Input.Rules, s.Rules...)
	return w, nil
}

// Close stops the simulator's server.
func (w *World) Close() error {
	w.transport.CloseIdleConnections()
	return w.server.Close()
}

// Run applies once a step, and shortly before the slots of add-ons, to the scenario's end.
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
		result := w.Reconciler.Apply(ctx, w.Input)
		note(result)
		out.Passes++
		return result
	}
	steps := int((w.scenario.Length + w.scenario.Step - 1) / w.scenario.Step)
	for step := 1; step <= steps; step++ {
		next := out.Start.Add(min(time.Duration(step)*w.scenario.Step, w.scenario.Length))
		regular := apply()
		for _, at := range addonPasses(regular, next) {
			w.Sim.Advance(at.Sub(w.Sim.Now()))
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
	entries, unread := (&journal.Reader{Store: w.Reconciler.Store}).Read(ctx, time.Time{}, time.Time{})
	out.Halts = append([]journal.Entry{}, slices.DeleteFunc(entries, func(e journal.Entry) bool { return e.Kind != journal.Halted })...)
	out.Problems = append(out.Problems, unread...)
	seen.mark(out.Events, out.Halts)
	return out, ctx.Err()
}

// input returns the desired state, with every address and secret replaced by the simulator's.
func (w *World) input(ctx context.Context, clients *ocm.Pool, url string) (upgrade.Input, error) {
	tokenURL := url + "/token"
	data := w.scenario.Data
	if data == nil || rules.Alone(data) {
		var scope upgrade.Scope
		for _, c := range w.Sim.Clusters() {
			scope.OrgIDs = append(scope.OrgIDs, c.OrgID)
		}
		login := ocm.Login{URL: url, Env: "simulator", Credentials: oauth.Credentials{TokenURL: tokenURL, ClientID: "drover", ClientSecret: anySecret}}
		fleet, err := connect.FleetOfLogin(ctx, clients, login, "", scope.OrgIDs)
		in := upgrade.Input{Fleet: fleet, Scope: scope}
		if data != nil {
			in.AddRules(data)
		}
		return in, err
	}
	in := upgrade.InputFromTree(data, nil, upgrade.Scope{})
	for _, org := range in.Fleet.Orgs {
		org.Env.URL = url
		logins := []*desired.Login{&org.Env.Login, org.Login}
		if t := org.Env.Telemeter; t != nil {
			t.BaseURL, t.QueryPath = url, "api/v1/query"
			logins = append(logins, t.Login)
		}
		for _, login := range logins {
			if login != nil {
				login.TokenURL = tokenURL
			}
		}
	}
	return in, nil
}

const anySecret = "simulated"

// anySecrets answers every reference with a value that an open simulator accepts.
type anySecrets struct{}

func (anySecrets) Read(context.Context, secret.Ref) (string, error) { return anySecret, nil }

func (anySecrets) ReadAll(_ context.Context, ref secret.Ref) (map[string]string, error) {
	return map[string]string{ref.Field: anySecret}, nil
}
