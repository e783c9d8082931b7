package simtest

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"drover/internal/sim/ocmsim"
)

func TestAKillAtAnyPointBooksNothingTwice(t *testing.T) {
	scenarios := map[string]func() *Scenario{
		"mutex": func() *Scenario { return shop(cluster("a", "m"), cluster("b", "m")) },
		"gate":  func() *Scenario { return gated(GateOCP, cluster("a")) },
		"pool and add-on": func() *Scenario {
			c := cluster("a")
			c.Hosted, c.Version, c.NodePools = true, "4.16.9", []ocmsim.NodePool{{ID: "workers", Version: "4.16.8"}}
			c.Schedule, c.Addons = Schedule{}, []ocmsim.Addon{{ID: Addon, Version: "1.0.0"}}
			s := shop(c)
			s.Orgs[0].ByFile, s.Orgs[0].Addons = true, true
			s.AddonReleases = []ocmsim.AddonRelease{{ID: Addon, Version: "1.1.0"}}
			return s
		},
	}
	for name, scenario := range scenarios {
		for _, after := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/after=%t", name, after), func(t *testing.T) {
				t.Parallel()
				n := 1
				for killAndRecover(t, start(t, scenario()), n, after) {
					n++
				}
				t.Logf("%d points", n-1)
				if n < 10 {
					t.Errorf("an apply had only %d operations", n-1)
				}
			})
		}
	}
}

func killAndRecover(t *testing.T, w *World, n int, after bool) bool {
	// Lists lag for longer than the lock lasts, so only the stored intent can tell of a booking.
	w.Sim.SetFaults(ocmsim.Faults{Lag: lockExpiry + time.Minute})
	around, killed := KillAt(n, after)
	w.Intercepted(around).Apply(t.Context(), w.Input)
	w.Run(t.Context(), 2*lockExpiry, lockExpiry)
	if findings := w.Converge(t.Context(), day); findings != nil {
		t.Fatalf("killed at operation %d: %v", n, findings)
	}
	return killed()
}

func TestAStalledHolderWhoseLockWasTakenCannotBook(t *testing.T) {
	stalls := map[string]func(Op) bool{
		"reading": func(op Op) bool {
			return op.Request != nil && strings.HasSuffix(op.Request.URL.Path, "/upgrade_policies")
		},
		"storing the history":  func(op Op) bool { return op.Verb == "put" && strings.HasPrefix(op.Key, "advanced-") },
		"recording its intent": func(op Op) bool { return op.Verb == "put" && strings.HasPrefix(op.Key, "drover/rollouts/") },
	}
	for name, stallsAt := range stalls {
		for _, after := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/after=%t", name, after), func(t *testing.T) {
				s := shop(cluster("a"))
				s.Start = s.Start.Add(10 * time.Minute) // The slot outlasts the stall.
				w := start(t, s)
				var stalled atomic.Bool
				takeOver := func() {
					w.Sim.Advance(lockExpiry)
					w.Apply(t.Context())
				}
				result := w.Intercepted(func(op Op, do func() error) error {
					switch {
					case isBooking(op.Request):
						t.Error("the stalled holder sent a booking")
					case !stallsAt(op) || stalled.Swap(true):
					case after:
						defer takeOver()
					default:
						takeOver()
					}
					return do()
				}).Apply(t.Context(), w.Input)
				if !stalled.Load() {
					t.Fatal("it never stalled")
				}
				wantFailed(t, result, true)
				noFindings(t, w.Converge(t.Context(), day))
				wantEvents(t, w, ocmsim.Booked, "a")
			})
		}
	}
}

func TestACorruptDocumentIsAnErrorAndStaysAsItIs(t *testing.T) {
	for _, prefix := range []string{"", "drover/rollouts/"} {
		for _, text := range []string{`{"versions": {`, `null`, `[]`, `{"format": 1, "versions": 3, "members": 3}`} {
			w := start(t, shop(cluster("a")))
			key := prefix + w.Scenario.Orgs[0].HistoryKey("")
			_, err := w.Store.Put(t.Context(), key, []byte(text), "")
			must(t, err)
			wantFailed(t, w.Apply(t.Context()), true)
			wantEvents(t, w, ocmsim.Booked)
			if got := stored(t, w, key); got != text {
				t.Errorf("%s: %s became %s", key, text, got)
			}
		}
	}
}
