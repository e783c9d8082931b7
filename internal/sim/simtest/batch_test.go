package simtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/runtime/state"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

const (
	ledgers = "drover/rollouts/"
	// batchOf is the number of turns in a batch of these tests.
	batchOf = 3
)

func fiveClusters() []*Cluster {
	return []*Cluster{cluster("a"), cluster("b"), cluster("c"), cluster("d"), cluster("e")}
}

func applyInBatches(t *testing.T, w *World, around Interceptor) *upgrade.Result {
	p := w.Intercepted(around)
	p.LeastBatch = batchOf
	return p.Apply(t.Context(), w.Input)
}

func undisturbed(_ Op, do func() error) error { return do() }

// afterFirstBooking lets something happen once the first booking has been answered.
func afterFirstBooking(happen func()) Interceptor {
	happened := false
	return func(op Op, do func() error) error {
		if isBooking(op.Request) && !happened {
			happened = true
			defer happen()
		}
		return do()
	}
}

// memories returns the stored ledger of the first organization, by cluster name.
func memories(t *testing.T, w *World) map[string]plan.Memory {
	t.Helper()
	var ledger struct{ Members map[string]plan.Memory }
	must(t, json.Unmarshal([]byte(stored(t, w, ledgers+w.Scenario.Orgs[0].HistoryKey(""))), &ledger))
	byName := map[string]plan.Memory{}
	for id, memory := range ledger.Members {
		byName[strings.TrimPrefix(id, "id-")] = memory
	}
	return byName
}

// wantIntents compares the clusters that have stored intents. A question mark follows one that has no outcome.
func wantIntents(t *testing.T, w *World, want string) {
	t.Helper()
	var got []string
	for name, memory := range memories(t, w) {
		switch {
		case slices.ContainsFunc(memory.Intents, func(in plan.Intent) bool { return !in.Accepted }):
			got = append(got, name+"?")
		case len(memory.Intents) > 0:
			got = append(got, name)
		}
	}
	slices.Sort(got)
	if text := strings.Join(got, " "); text != want {
		t.Errorf("intents: got %q, want %q", text, want)
	}
}

func TestEachWriteOfABatchHasItsIntentStoredFirst(t *testing.T) {
	w := start(t, gated(GateOCP, fiveClusters()...))
	saves, writes := 0, 0
	result := applyInBatches(t, w, func(op Op, do func() error) error {
		if op.Verb == "put" && strings.HasPrefix(op.Key, ledgers) {
			saves++
		}
		kind := plan.UpgradeCluster
		if r := op.Request; r != nil && r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/gate_agreements") {
			kind = plan.AgreeGate
		} else if !isBooking(r) {
			return do()
		}
		writes++
		_, rest, _ := strings.Cut(op.Request.URL.Path, "/id-")
		name, _, _ := strings.Cut(rest, "/")
		if !slices.ContainsFunc(memories(t, w)[name].Intents, func(in plan.Intent) bool { return in.Kind == kind }) {
			t.Errorf("%s of %s was sent without an intent", kind, name)
		}
		return do()
	})
	wantFailed(t, result, false)
	wantIntents(t, w, "a b c d e")
	// Two batches, the last one's outcomes, and the emptied outbox.
	if writes != 10 || saves != 4 {
		t.Errorf("%d writes took %d saves of the ledger", writes, saves)
	}
}

func TestAKillAtAnyPointOfABatchBooksNothingTwice(t *testing.T) {
	scenarios := map[string]func() *Scenario{
		"mutexes": func() *Scenario {
			return shop(cluster("a", "m"), cluster("b", "m"), cluster("c", "n"), cluster("d", "n"), cluster("e"), cluster("f"), cluster("g"))
		},
		"gates": func() *Scenario { return gated(GateOCP, cluster("a", "m"), cluster("b", "m"), cluster("c")) },
		"self-managed": func() *Scenario {
			s := shop(cluster("a", "m"), cluster("b", "m"), cluster("c"))
			s.Orgs[0].Fleet, s.Orgs[0].ByFile = true, true
			for _, c := range s.Orgs[0].Clusters {
				c.Provider, c.Schedule = OpenShift, Schedule{Minutes: []int{s.Start.Minute()}}
			}
			return s
		},
	}
	for name, scenario := range scenarios {
		for _, after := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/after=%t", name, after), func(t *testing.T) {
				t.Parallel()
				for n := 1; ; n++ {
					w := start(t, scenario())
					w.Sim.SetFaults(ocmsim.Faults{Lag: lockExpiry + time.Minute})
					around, killed := KillAt(n, after)
					result := applyInBatches(t, w, around)
					if !killed() {
						if len(steps(result)) < 2 {
							t.Errorf("the pass had no batch: %v", steps(result))
						}
						return
					}
					w.Run(t.Context(), 2*lockExpiry, lockExpiry)
					noFindings(t, w.Converge(t.Context(), 2*day))
					wantJournal(t, w)
					if t.Failed() {
						t.Fatalf("killed at operation %d", n)
					}
				}
			})
		}
	}
}

func TestAKillInABatchCostsItsUnsentTurnsOneBackOff(t *testing.T) {
	w := start(t, gated(GateOCP, fiveClusters()...))
	dead := false
	kill := afterFirstBooking(func() { dead = true })
	applyInBatches(t, w, func(op Op, do func() error) error {
		if dead {
			return errors.New("the process was killed")
		}
		return kill(op, do)
	})
	// The first booking was refused, since its agreement did not count yet. That outcome is lost too.
	wantIntents(t, w, "a? b? c?")

	w.Sim.Advance(lockExpiry)
	w.Run(t.Context(), 20*time.Minute, 5*time.Minute)
	wantEvents(t, w, ocmsim.Booked, "d", "e")
	if n := memories(t, w)["b"].Refusing(plan.SortBooking); n != 1 {
		t.Errorf("an agreement and its booking count as %d refusals", n)
	}
	w.Apply(t.Context())
	wantEvents(t, w, ocmsim.Booked, "d", "e", "a")
	wantEvents(t, w, ocmsim.Agreed, "a", "d", "e", "b", "c")
}

func TestALockThatIsLostInABatchEndsIt(t *testing.T) {
	w := start(t, shop(fiveClusters()...))
	result := applyInBatches(t, w, afterFirstBooking(func() {
		must(t, state.Unlock(t.Context(), w.Store, "upgrades/production/shop"))
	}))
	wantFailed(t, result, true)
	wantEvents(t, w, ocmsim.Booked, "a")
	wantIntents(t, w, "a")
}

func TestWhoeverTakesOverABatchLeavesItsMembersAlone(t *testing.T) {
	w := start(t, shop(cluster("a"), cluster("b", "m"), cluster("c"), cluster("d", "m"), cluster("e")))
	result := applyInBatches(t, w, afterFirstBooking(func() {
		w.Sim.Advance(lockExpiry)
		w.Apply(t.Context())
	}))
	wantFailed(t, result, true)
	wantEvents(t, w, ocmsim.Booked, "a", "e")
	wantIntents(t, w, "b? c? e")
	noFindings(t, w.Converge(t.Context(), day))
	wantJournal(t, w)
}

func TestAnOrderThatIsGivenInABatchEndsIt(t *testing.T) {
	w := start(t, shop(fiveClusters()...))
	applyInBatches(t, w, afterFirstBooking(func() { must(t, w.give(t.Context(), Order{Kind: "halt", Version: "4.16.9"})) }))
	wantEvents(t, w, ocmsim.Booked, "a")
	wantIntents(t, w, "a")
	w.Run(t.Context(), 3*time.Hour, 10*time.Minute)
	wantEvents(t, w, ocmsim.Started)
}

func TestASlowBatchStoresItsIntentsAnew(t *testing.T) {
	w := start(t, shop(fiveClusters()...))
	w.Sim.Advance(10 * time.Minute) // The slot outlasts the pass.
	result := applyInBatches(t, w, func(op Op, do func() error) error {
		if isBooking(op.Request) {
			defer w.Sim.Advance(2 * time.Minute)
		}
		return do()
	})
	wantFailed(t, result, false)
	wantEvents(t, w, ocmsim.Booked, "a", "b", "c", "d", "e")
	for _, e := range w.Sim.Events() {
		if recorded := memories(t, w)[e.Cluster].Intents[0].Recorded; !recorded.Equal(e.At) {
			t.Errorf("%s was booked at %s on an intent of %s", e.Cluster, e.At, recorded)
		}
	}
}

func TestAStallInABatchSendsNoBookingOnAnOldIntent(t *testing.T) {
	w := start(t, shop(fiveClusters()...))
	w.Sim.Advance(10 * time.Minute) // The slot outlasts the pass.
	booked, stalled := false, false
	applyInBatches(t, w, func(op Op, do func() error) error {
		booked = booked || isBooking(op.Request)
		if booked && !stalled && strings.HasPrefix(op.Key, "drover/locks/") {
			stalled = true
			w.Sim.Advance(4 * time.Minute)
		}
		return do()
	})
	wantEvents(t, w, ocmsim.Booked, "a", "c", "d", "e", "b")
	wantIntents(t, w, "a b c d e")
}

func TestARefusalInABatchStopsOnlyItsOwnTurn(t *testing.T) {
	w := start(t, shop(fiveClusters()...))
	w.Sim.Inject(
		ocmsim.Fault{Method: http.MethodPost, Path: "/id-a/upgrade_policies", Status: http.StatusForbidden},
		ocmsim.Fault{Method: http.MethodPost, Path: "/id-d/upgrade_policies", Kind: ocmsim.LostReply},
	)
	wantFailed(t, applyInBatches(t, w, undisturbed), true)
	wantEvents(t, w, ocmsim.Booked, "b", "c", "d", "e")
	wantIntents(t, w, "b c d? e")
	if n := memories(t, w)["a"].Refusing(plan.SortBooking); n != 1 {
		t.Errorf("%d refusals are stored", n)
	}
}

func TestARefusedAgreementInABatchLeavesNoIntentOfItsBooking(t *testing.T) {
	w := start(t, gated(GateOCP, fiveClusters()...))
	w.Sim.Inject(ocmsim.Fault{Method: http.MethodPost, Path: "/id-a/gate_agreements", Status: http.StatusForbidden})
	wantFailed(t, applyInBatches(t, w, undisturbed), true)
	wantEvents(t, w, ocmsim.Agreed, "b", "c", "d", "e")
	wantIntents(t, w, "b c d e")
}

func TestABatchThatCannotBeStoredSendsNothing(t *testing.T) {
	w := start(t, shop(fiveClusters()...))
	saves := 0
	result := applyInBatches(t, w, func(op Op, do func() error) error {
		if op.Verb == "put" && strings.HasPrefix(op.Key, ledgers) {
			if saves++; saves == 2 {
				return errors.New("the disk is full")
			}
		}
		return do()
	})
	wantFailed(t, result, true)
	wantEvents(t, w, ocmsim.Booked, "a", "b", "c")
	wantIntents(t, w, "a b c")
}
