package simtest

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
)

func TestAnOutageOrAPartialListBooksNothingAndLosesNoHistory(t *testing.T) {
	for name, fault := range map[string]ocmsim.Fault{
		"everything":           {Path: "*", Kind: ocmsim.Unavailable},
		"subscriptions":        {Path: "/subscriptions", Kind: ocmsim.BadGateway},
		"later cluster pages":  {Path: "/clusters", Kind: ocmsim.BadGateway, Skip: 1},
		"shifting pages":       {Path: "/clusters", Kind: ocmsim.PageShift},
		"one sharer's booking": {Path: "/id-c/upgrade_policies", Kind: ocmsim.BadGateway},
	} {
		t.Run(name, func(t *testing.T) {
			s := shop(cluster("a", "m"), cluster("b", "m"), cluster("c", "m"))
			s.Releases[1].At = s.Start.Add(day)
			w, key := start(t, s), s.Orgs[0].HistoryKey("")
			w.Run(t.Context(), day, Interval)
			before := soakDays(t, w, key)
			fault.Times = -1
			w.Sim.SetFaults(ocmsim.Faults{PageCap: 2})
			w.Sim.Inject(fault)
			wantFailed(t, w.Apply(t.Context()), true)
			wantEvents(t, w, ocmsim.Booked)
			if after := soakDays(t, w, key); before < 2 || after < before {
				t.Errorf("soak went from %v to %v days", before, after)
			}
			w.Sim.ClearFaults()
			noFindings(t, w.Converge(t.Context(), day))
		})
	}
}

func TestARefusedMemberFreesItsMutexAndBacksOff(t *testing.T) {
	w := start(t, shop(cluster("a", "m"), cluster("b", "m")))
	w.Sim.Inject(ocmsim.Fault{Method: http.MethodPost, Path: "/id-a/upgrade_policies", Status: http.StatusBadRequest, Times: -1})
	// A first refusal may mean a booking that no list shows yet, so it holds the mutex for that pass.
	wantFailed(t, w.Apply(t.Context()), true)
	wantEvents(t, w, ocmsim.Booked)
	w.Sim.Advance(time.Minute)
	w.Apply(t.Context())
	wantEvents(t, w, ocmsim.Booked, "b")
	w.Sim.Advance(Interval - time.Minute)
	var tries []time.Time
	w.Run(t.Context(), day, 10*time.Minute, func(result *upgrade.Result) {
		if steps(result) != nil {
			tries = append(tries, result.At)
		}
	})
	if n := len(tries); n < 3 || n > 12 || tries[n-1].Sub(tries[n-2]) <= tries[1].Sub(tries[0]) {
		t.Errorf("the pauses do not grow: %v", tries)
	}
	w.Sim.ClearFaults()
	noFindings(t, w.Converge(t.Context(), 3*day))
	wantEvents(t, w, ocmsim.Finished, "b", "a")
}

func TestAFreshAgreementIsAWaitNotAFailure(t *testing.T) {
	w := start(t, gated(GateOCP, cluster("a")))
	w.Run(t.Context(), 2*time.Minute, time.Minute, func(result *upgrade.Result) { wantFailed(t, result, false) })
	wantEvents(t, w, ocmsim.Booked)
	w.Sim.Advance(3 * time.Minute)
	wantFailed(t, w.Apply(t.Context()), false)
	wantEvents(t, w, ocmsim.Agreed, "a")
	wantEvents(t, w, ocmsim.Booked, "a")
	noFindings(t, Check(w.Scenario, w.Record()))
}

func TestAGateThatOnlyTheDryRunReveals(t *testing.T) {
	for label, want := range map[string]struct {
		version string
		agreed  []string
	}{GateOCP: {"4.17.1", []string{"a"}}, GateIngress: {"4.16.9", nil}} {
		t.Run(label, func(t *testing.T) {
			s := gated(label, cluster("a"))
			s.Releases = append(s.Releases, ocmsim.Release{Version: "4.16.9"})
			w := start(t, s)
			w.Reconciler = w.Intercepted(func(op Op, do func() error) error {
				if r := op.Request; r != nil && strings.HasSuffix(r.URL.Path, "/version_gates") {
					query := r.URL.Query()
					query.Set("search", "id='none'")
					r.URL.RawQuery = query.Encode()
				}
				return do()
			})
			w.Run(t.Context(), day, Interval, func(result *upgrade.Result) { wantFailed(t, result, false) })
			noFindings(t, w.Converge(t.Context(), 0))
			wantEvents(t, w, ocmsim.Agreed, want.agreed...)
			wantEvents(t, w, ocmsim.Booked, "a")
			if c, _ := w.Sim.Cluster("a"); c.Version != want.version {
				t.Errorf("it runs %s, want %s", c.Version, want.version)
			}
		})
	}
}

func TestASlotThatSlipsDuringARetryGivesWayToTheNext(t *testing.T) {
	s := shop(cluster("a"))
	s.Start = s.Start.Add(90 * time.Second) // 6.5 minutes before the hour.
	w := start(t, s)
	w.Sim.Inject(ocmsim.Fault{Method: http.MethodPost, Path: "/upgrade_policies", Kind: ocmsim.RateLimited})
	w.Sim.Hook = func(r *http.Request) {
		if isBooking(r) && w.Sim.Now().Equal(s.Start) {
			w.Sim.Advance(2 * time.Minute)
		}
	}
	wantFailed(t, w.Apply(t.Context()), false)
	noFindings(t, Check(s, w.Record()))
	if c, _ := w.Sim.Cluster("a"); len(c.Policies) != 1 || c.Policies[0].NextRun.Hour() != 9 {
		t.Errorf("want one booking for 09:00, got %+v", c.Policies)
	}
}

func TestInvalidLabelsAreLoggedOnceADay(t *testing.T) {
	bad := cluster("bad")
	bad.Invalid = true
	w := start(t, shop(bad, cluster("good")))
	w.Run(t.Context(), day, Interval, func(result *upgrade.Result) { wantFailed(t, result, true) })
	wantEvents(t, w, ocmsim.ServiceLogged, "bad")
	w.Run(t.Context(), day, Interval)
	wantEvents(t, w, ocmsim.ServiceLogged, "bad", "bad")
	wantEvents(t, w, ocmsim.Finished, "good")
}

func TestAnUnreadableHealthSourceStopsSoakOnlyIfEnforced(t *testing.T) {
	for _, enforced := range []bool{true, false} {
		s := shop(cluster("a"))
		s.Orgs[0].Checked, s.Orgs[0].Enforced, s.Releases[1].At = true, enforced, s.Start.Add(time.Hour)
		w := start(t, s)
		w.Run(t.Context(), Interval, Interval)
		w.Sim.Inject(ocmsim.Fault{Path: "/api/v1/query", Kind: ocmsim.Unavailable, Times: -1})
		wantFailed(t, w.Apply(t.Context()), enforced)
		wantEvents(t, w, ocmsim.Booked, "a")
		if soak := soakDays(t, w, s.Orgs[0].HistoryKey("")); (soak == 0) != enforced {
			t.Errorf("enforced=%t: earned %v days", enforced, soak)
		}
	}
}

func TestATokenThatExpiresInFlightIsRenewed(t *testing.T) {
	s := shop(cluster("a"))
	s.Start = s.Start.Add(10 * time.Minute)
	w := start(t, s)
	w.Reconciler.Plan(t.Context(), w.Input)
	w.Sim.Advance(13 * time.Minute) // The token has 2 of its 15 minutes left.
	sent := 0
	w.Sim.Hook = func(r *http.Request) {
		if !isBooking(r) {
			return
		}
		sent++
		if sent == 1 {
			w.Sim.Advance(2*time.Minute + time.Second)
		}
	}
	wantFailed(t, w.Apply(t.Context()), false)
	wantEvents(t, w, ocmsim.Booked, "a")
	if sent != 2 {
		t.Errorf("the booking was sent %d times, want once with each token", sent)
	}
}
