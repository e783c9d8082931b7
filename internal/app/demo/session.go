package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"drover/internal/client/kube"
	"drover/internal/client/ocm"
	"drover/internal/client/outbound"
	"drover/internal/data/appinterface"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake/rules"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/graphs"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider/connect"
	"drover/internal/upgrade/provider/kubeaccess"
	ocmprovider "drover/internal/upgrade/provider/ocm"
)

const (
	controlTimeout = time.Minute
	largestAnswer  = 64 << 20
)

// Session is one command's tie to a Manual simulator. As in a rehearsal, every request goes to the simulator,
// whatever address the data names, and no secret or kubeconfig is read.
type Session struct {
	// State is the file that the simulator keeps for its commands.
	State string

	url       string
	now       atomic.Pointer[time.Time]
	transport diversion
	ocm       *ocm.Pool
}

// Join asks the simulator at a loopback address for its clock and its state.
func Join(ctx context.Context, address string) (*Session, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" || !outbound.IsLoopback(u.Hostname()) {
		return nil, errors.New("want a simulator's address on this machine, such as http://127.0.0.1:8600")
	}
	s := &Session{url: "http://" + u.Host}
	s.transport = diversion{host: u.Host, next: &http.Transport{MaxIdleConnsPerHost: ocm.DefaultConcurrency}}
	var w welcome
	if err := s.control(ctx, http.MethodGet, sessionPath, &w); err != nil || w.State == "" {
		return nil, fmt.Errorf("no 'drover sim --manual' answers at %s; start one, or unset the variable", s.url)
	}
	s.State = shortPath(w.State)
	s.now.Store(&w.Now)
	s.ocm = ocm.NewPool(ocm.Config{Now: s.Now, Transport: s.transport})
	return s, nil
}

// shortPath is relative for a file under the working directory.
func shortPath(path string) string {
	dir, _ := os.Getwd()
	if short, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(short) {
		return short
	}
	return path
}

// Now is the simulator's time, as of joining or of this session's last step.
func (s *Session) Now() time.Time { return *s.now.Load() }

// Input returns the desired state of a pass. Without data, or with only rules, the policies are the first organization's labels.
func (s *Session) Input(ctx context.Context, data *appinterface.Tree, scope upgrade.Scope) (in upgrade.Input, err error) {
	if data == nil || rules.Alone(data) {
		in.Scope = scope
		in.Fleet, err = connect.FleetOfLogin(ctx, s.ocm, loginAt(s.url), scope.Env, scope.OrgIDs)
		if data != nil {
			in.AddRules(data)
		}
	} else {
		in = upgrade.InputFromTree(data, nil, scope)
		redirectAll(in.Fleet, ocmsim.Fleet{}, s.url)
	}
	// With an empty kubeconfig, a cluster outside OCM is one that cannot be read.
	secrets := simSecrets{}
	in.Connector = connect.Connector{
		OCM:  ocmprovider.Access{Clients: s.ocm, Secrets: secrets},
		Kube: kubeaccess.Access{Pool: kube.NewPool("drover/demo", func(string) string { return "" }), Secrets: secrets},
	}
	in.Graphs = graphs.NewSource(diversion{host: s.transport.host, path: "/graph", next: s.transport.next})
	in.Checks.StandIn = func(plan.Question) plan.Answer {
		return plan.Answer{Result: plan.Pass, Message: "every check passes in the simulator"}
	}
	return in, err
}

// Progress is what happened while the clock moved.
type Progress struct {
	Now    time.Time      `json:"now"`
	Events []ocmsim.Event `json:"events"`
	// Problems are those of the last pass.
	Problems problem.List `json:"problems"`
}

// Advance moves the clock, with a pass at the start, after each hour and at the end.
// It stops at a pass that fails, so that a slip in the data does not let the time go by unwatched.
func (s *Session) Advance(ctx context.Context, by time.Duration, pass func(context.Context) (*upgrade.Result, error)) (Progress, error) {
	var earlier []ocmsim.Event
	if err := s.control(ctx, http.MethodGet, "/_sim/events", &earlier); err != nil {
		return Progress{}, err
	}
	var p Progress
	for end := s.Now().Add(by.Truncate(time.Second)); ; {
		result, err := pass(ctx)
		if err != nil {
			return Progress{}, err
		}
		p.Now, p.Problems = s.Now(), append(problem.List{}, result.AllProblems()...)
		if !p.Problems.Failed() && !hasClusters(result) {
			return Progress{}, errors.New("no cluster has a policy, so the clock stays; name the policies with --data or DROVER_DATA")
		}
		if p.Problems.Failed() || !p.Now.Before(end) {
			break
		}
		if err := s.step(ctx, min(time.Hour, end.Sub(p.Now))); err != nil {
			return Progress{}, err
		}
	}
	err := s.control(ctx, http.MethodGet, fmt.Sprintf("/_sim/events?from=%d", len(earlier)), &p.Events)
	return p, err
}

func hasClusters(result *upgrade.Result) bool {
	for _, org := range result.Orgs {
		for _, rollout := range org.Rollouts {
			if len(rollout.Standings) > 0 {
				return true
			}
		}
	}
	return false
}

func (s *Session) step(ctx context.Context, by time.Duration) error {
	var clock struct{ Now time.Time }
	if err := s.control(ctx, http.MethodPost, "/_sim/advance?by="+by.String(), &clock); err != nil {
		return err
	}
	s.now.Store(&clock.Now)
	return nil
}

func (s *Session) control(ctx context.Context, method, path string, answer any) error {
	r, err := http.NewRequestWithContext(ctx, method, s.url+path, nil)
	if err != nil {
		return err
	}
	r.Header.Set("User-Agent", "drover/demo")
	body, err := outbound.Read(outbound.NewClient(s.transport, controlTimeout), r, largestAnswer)
	if err != nil {
		return fmt.Errorf("the simulator at %s: %w", s.url, err)
	}
	return json.Unmarshal(body, answer)
}

// diversion sends every request to one host and, if it has one, to one path.
type diversion struct {
	host, path string
	next       http.RoundTripper
}

func (d diversion) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host, r.Host = "http", d.host, d.host
	if d.path != "" {
		r.URL.Path, r.URL.RawPath = d.path, ""
	}
	return d.next.RoundTrip(r)
}
