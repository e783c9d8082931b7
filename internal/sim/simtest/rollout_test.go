package simtest

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
)

func TestWholeRolloutsKeepEveryRuleAndArrive(t *testing.T) {
	eachSeed(t, 6, func(t *testing.T, seed uint64) {
		w := start(t, Generate(seed))
		noFindings(t, w.Converge(t.Context(), 40*day, func(result *upgrade.Result) {
			for _, p := range result.AllProblems().Errors() {
				if !strings.Contains(p.Message, "on Mondays") {
					t.Fatalf("%s: %v", result.At, p)
				}
			}
		}))
		if !slices.ContainsFunc(w.Sim.Events(), func(e ocmsim.Event) bool { return e.Kind == ocmsim.Finished }) {
			t.Error("no cluster moved")
		}
	})
}

// Tokens last 15 minutes, so they also expire between any two passes.
func TestWholeRolloutsSurviveFaults(t *testing.T) {
	eachSeed(t, 6, func(t *testing.T, seed uint64) {
		w := start(t, Generate(1000+seed))
		w.Sim.SetFaults(ocmsim.Faults{
			RateLimited: 0.03, RateLimitedBare: 0.02, BadGateway: 0.04, Unavailable: 0.02,
			LostReply: 0.3, PageShift: 0.1, PageCap: 4, Lag: 90 * time.Second,
		})
		// A pass right after another meets lists that do not show its writes yet.
		again := func(result *upgrade.Result) {
			if steps(result) != nil {
				w.Apply(t.Context())
			}
		}
		noFindings(t, w.Converge(t.Context(), 60*day, again))
	})
}

func TestASecondApplyDoesNothing(t *testing.T) {
	eachSeed(t, 4, func(t *testing.T, seed uint64) {
		s := Generate(seed)
		for _, o := range s.Orgs {
			o.Inherits = nil // What a publisher stores counts from the next pass on.
		}
		w := start(t, s)
		for range 24 {
			from := len(w.Sim.Events())
			w.Apply(t.Context())
			first := w.Sim.EventsFrom(from)
			w.Apply(t.Context())
			for _, e := range w.Sim.EventsFrom(from + len(first)) {
				// A new channel offers new versions, and a deleted add-on plan frees its mutexes.
				if e.Kind == ocmsim.ChannelSwitched || e.Kind == ocmsim.Cancelled || !slices.ContainsFunc(first, func(cause ocmsim.Event) bool {
					return cause.Kind == ocmsim.ChannelSwitched && cause.Cluster == e.Cluster ||
						cause.Kind == ocmsim.Cancelled && cause.OrgID == e.OrgID && cause.Addon == e.Addon
				}) {
					t.Fatalf("the second apply did %+v", e)
				}
			}
			w.Sim.Advance(Interval)
		}
		noFindings(t, Check(s, w.Record()))
	})
}

func TestPlanWritesNothing(t *testing.T) {
	eachSeed(t, 3, func(t *testing.T, seed uint64) {
		w := start(t, Generate(seed))
		planner := w.Intercepted(func(op Op, do func() error) error {
			if r := op.Request; op.Verb == "put" || op.Verb == "delete" || r != nil && r.Method != http.MethodGet && r.URL.Path != "/token" {
				t.Errorf("a plan wrote: %+v", op)
			}
			return do()
		})
		planned := 0
		for range 24 {
			planned += len(steps(planner.Plan(t.Context(), w.Input)))
			w.Run(t.Context(), Interval, Interval)
		}
		if planned == 0 {
			t.Error("no plan had anything to write")
		}
	})
}

func TestShuffledInputGivesTheSamePlan(t *testing.T) {
	eachSeed(t, 4, func(t *testing.T, seed uint64) {
		random, shuffled := rand.New(rand.NewPCG(seed, 1)), Generate(seed)
		shuffled.Seed++
		for _, o := range shuffled.Orgs {
			shuffle(random, o.Clusters)
			shuffle(random, o.Sectors)
			shuffle(random, o.Inherits)
			for _, c := range o.Clusters {
				shuffle(random, c.NodePools)
				shuffle(random, c.Mutexes)
				shuffle(random, c.Workloads)
			}
		}
		shuffle(random, shuffled.Gates)
		original := Generate(seed)
		// Whom a failure strikes depends on the order in which organizations happen to book.
		original.Failures, shuffled.Failures = nil, nil
		a, b := start(t, original), start(t, shuffled)
		shuffle(random, b.Input.Fleet.Orgs)
		a.Run(t.Context(), 3*day, Interval, func(result *upgrade.Result) {
			if want, got := steps(result), steps(b.Apply(t.Context())); !slices.Equal(got, want) {
				t.Fatalf("%s: got %q, want %q", result.At, got, want)
			}
			b.Sim.Advance(Interval)
		})
	})
}

func shuffle[T any](random *rand.Rand, items []T) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

func TestSoakIsInheritedAcrossEnvironments(t *testing.T) {
	for _, byFile := range []bool{false, true} {
		prod := cluster("prod")
		prod.SoakDays = 1
		s := shop(prod)
		s.Orgs[0].ByFile, s.Orgs[0].Inherits = byFile, []string{"lab"}
		s.Orgs = append(s.Orgs, &Org{ID: "lab", Env: "stage", ByFile: byFile, Clusters: []*Cluster{cluster("canary")}})
		w := start(t, s)
		noFindings(t, w.Converge(t.Context(), 2*day))
		wantEvents(t, w, ocmsim.Finished, "canary", "prod")
	}
}

func TestWritesUseTheOrganizationsOwnIdentity(t *testing.T) {
	s := gated(GateOCP, cluster("a"))
	s.Orgs[0].OwnLogin, s.Orgs[0].Clusters[0].Channel = true, ""
	w := start(t, s)
	noFindings(t, w.Converge(t.Context(), day))
	for _, kind := range []ocmsim.EventKind{ocmsim.ChannelSwitched, ocmsim.Agreed, ocmsim.Booked} {
		wantEvents(t, w, kind, "a")
	}
}
