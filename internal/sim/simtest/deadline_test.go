package simtest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/lib/version"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/deadline"
	"drover/internal/upgrade/forecast"
)

const dueUpgradeTakes = 150 * time.Minute

// dueFleet goes from 4.16 to 4.18 over a seeded graph, and one kind of setting slows it down.
type dueFleet struct {
	*World
	graph string
}

func startDueFleet(t *testing.T, seed uint64, slow deadline.ChangeKind) dueFleet {
	random := rand.New(rand.NewPCG(seed, 16))
	s := shop()
	s.Seed, s.Releases = seed, nil
	for _, v := range []string{"4.16.8", "4.16.9", "4.17.1", "4.17.2", "4.17.3", "4.18.1", "4.18.2"} {
		s.Releases = append(s.Releases, ocmsim.Release{Version: v})
	}
	s.Gates = []ocmsim.Gate{{ID: "gate", Minor: "4.17", Label: GateOCP}}
	org := s.Orgs[0]
	org.Sectors = []Sector{{Name: "stage"}, {Name: "prod", After: []string{"stage"}}}
	canary := cluster("canary")
	canary.Sector = "stage"
	org.Clusters = []*Cluster{canary}
	soak, weekday := 3+random.IntN(3), random.IntN(7)
	for i := range 4 + random.IntN(3) {
		c := cluster(fmt.Sprint("prod-", i))
		c.Sector = "prod"
		switch slow {
		case deadline.SoakDays:
			c.SoakDays = soak
		case deadline.Schedule:
			c.Schedule = Schedule{Minutes: []int{0}, Hours: []int{9}, Weekdays: []int{weekday}}
		case deadline.Limit:
			c.Mutexes, org.Sectors[1].Limit = []string{"prod"}, 1
		default:
			c.SoakDays = random.IntN(2)
		}
		org.Clusters = append(org.Clusters, c)
	}
	for _, c := range org.Clusters {
		c.Channel, c.UpgradeDuration = "stable-4.16", dueUpgradeTakes
	}
	f := dueFleet{start(t, s), filepath.Join(t.TempDir(), "graph.json")}
	writeJSON(t, f.graph, seededGraph(random, s.Releases, slow == deadline.AcceptRisk))
	return f
}

// seededGraph has the edges that the simulator offers. One patch of 4.17 has a way to 4.18, and with closed, that has a risk.
func seededGraph(random *rand.Rand, releases []ocmsim.Release, closed bool) object {
	wayOut := fmt.Sprint("4.17.", 1+random.IntN(3))
	var nodes, conditional []object
	var edges [][2]int
	for i, from := range releases {
		nodes = append(nodes, object{"version": from.Version})
		for j, to := range releases {
			minors := version.MustParse(to.Version).Minor().Y - version.MustParse(from.Version).Minor().Y
			if j <= i || minors > 1 {
				continue
			}
			if minors == 1 && strings.HasPrefix(to.Version, "4.18.") && (closed || from.Version != wayOut) {
				conditional = append(conditional, object{
					"edges": []object{{"from": from.Version, "to": to.Version}}, "risks": []object{{"name": "From" + from.Version}},
				})
			} else {
				edges = append(edges, [2]int{i, j})
			}
		}
	}
	return object{"nodes": nodes, "edges": edges, "conditionalEdges": conditional}
}

func writeJSON(t *testing.T, path string, doc object) {
	text, err := json.Marshal(doc)
	must(t, err)
	must(t, os.WriteFile(path, text, 0o600))
}

func (f dueFleet) setRule(t *testing.T, by time.Time, accepted ...string) {
	rule := object{"updateGraph": f.graph, "target": object{"version": "4.18", "by": by}}
	if accepted != nil {
		rule["acceptRisks"] = accepted
	}
	writeJSON(t, filepath.Join(f.dir, "deadline.json"), object{"$schema": "/drover/rollout-rules-1.yml", "rules": []object{rule}})
	must(t, f.write(t.Context()))
}

func (f dueFleet) foresee(t *testing.T) *forecast.Forecast {
	input := f.Input
	input.Deadlines = true
	planned := f.Reconciler.Plan(t.Context(), input)
	wantFailed(t, planned, false)
	ahead, err := forecast.Run(t.Context(), planned, forecast.Options{Interval: time.Hour, Durations: forecast.Durations{Fixed: dueUpgradeTakes}, Advise: true})
	must(t, err)
	return ahead
}

// follow makes a change as its owner would.
func (f dueFleet) follow(t *testing.T, change deadline.Change, by time.Time) {
	switch change.Kind {
	case deadline.AcceptRisk:
		f.setRule(t, by, strings.Split(change.To, ", ")...)
	case deadline.Limit:
		must(t, f.Sim.SetLabel(change.OrgID, labelPrefix+"sector-max-parallel-upgrades."+change.Sector, change.To))
	default:
		key := map[deadline.ChangeKind]string{deadline.SoakDays: "soak-days", deadline.Schedule: "schedule"}[change.Kind]
		for _, name := range change.Clusters {
			must(t, f.Sim.SetLabel(name, labelPrefix+key, change.To))
		}
	}
}

// runUntil returns the upgrades that start, and when the last cluster reaches 4.18; zero if some cluster does not.
func (f dueFleet) runUntil(t *testing.T, end time.Time) (started []string, arrived time.Time) {
	f.Run(t.Context(), end.Sub(f.Sim.Now()), time.Hour)
	there := map[string]bool{}
	for _, e := range f.Sim.Events() {
		switch {
		case e.Kind == ocmsim.Started:
			started = append(started, fmt.Sprint(e.At, " ", e.Cluster, " ", e.Version))
		case e.Kind == ocmsim.Finished && strings.HasPrefix(e.Version, "4.18.") && !there[e.Cluster]:
			there[e.Cluster], arrived = true, e.At
		}
	}
	if len(there) < len(f.Scenario.Orgs[0].Clusters) {
		arrived = time.Time{}
	}
	slices.Sort(started)
	return started, arrived
}

func TestTheForecastOverAGraphIsWhatThenHappens(t *testing.T) {
	eachSeed(t, 8, func(t *testing.T, seed uint64) {
		f := startDueFleet(t, seed, []deadline.ChangeKind{deadline.SoakDays, deadline.Schedule, deadline.Limit, ""}[seed%4])
		f.setRule(t, Start().AddDate(0, 3, 0))
		// Half of the forecasts start in mid-rollout.
		f.Run(t.Context(), time.Duration(seed/4%2*7)*time.Hour, time.Hour)
		ahead := f.foresee(t)
		if ahead.Deadline.Verdict != deadline.OnTrack {
			t.Fatal(ahead.Deadline.Headline())
		}

		end := ahead.Deadline.Arrives.Add(2 * time.Hour)
		var foreseen []string
		for _, c := range ahead.Clusters {
			for _, h := range c.Hops {
				if h.At.After(ahead.At) && h.At.Before(ahead.Deadline.Arrives) {
					foreseen = append(foreseen, fmt.Sprint(h.At, " ", c.Cluster, " ", h.Version))
				}
			}
		}
		slices.Sort(foreseen)
		started, arrived := f.runUntil(t, end)
		started = slices.DeleteFunc(started, func(s string) bool {
			return s < ahead.At.Add(time.Second).String() || s >= ahead.Deadline.Arrives.String()
		})
		if !slices.Equal(foreseen, started) || !arrived.Equal(ahead.Deadline.Arrives) {
			t.Errorf("foreseen %q, arriving %s\nhappened %q, arriving %s", foreseen, ahead.Deadline.Arrives, started, arrived)
		}
	})
}

func TestTheSuggestedChangeMeetsTheDeadline(t *testing.T) {
	eachSeed(t, 8, func(t *testing.T, seed uint64) {
		kind := []deadline.ChangeKind{deadline.SoakDays, deadline.Schedule, deadline.Limit, deadline.AcceptRisk}[seed%4]
		f := startDueFleet(t, seed, kind)
		by := Start().Add(6 * day)
		f.setRule(t, by)
		if arrives := f.foresee(t).Deadline.Arrives; !arrives.IsZero() {
			by = Start().Add(arrives.Sub(Start()) * 3 / 4).Truncate(time.Minute)
			f.setRule(t, by)
		}
		verdict := f.foresee(t).Deadline
		if !verdict.Verdict.Missed() || len(verdict.Changes) != 1 || verdict.Changes[0].Kind != kind {
			t.Fatalf("want a change of %s: %s %q", kind, verdict.Headline(), verdict.Advice())
		}

		change := verdict.Changes[0]
		f.follow(t, change, by)
		started, arrived := f.runUntil(t, by.Add(time.Hour))
		if arrived.IsZero() || arrived.After(by) || !arrived.Equal(change.Arrives) {
			t.Errorf("%s: due %s, promised %s, arrived %s, after %q", change.Message, by, change.Arrives, arrived, started)
		}
	})
}

// The service reads more for its verdicts than a pass needs, and must not act on that.
func TestReadingForDeadlinesChangesNoWrite(t *testing.T) {
	t.Parallel()
	var writes [2][]string
	for i := range writes {
		f := startDueFleet(t, 0, deadline.Limit)
		f.setRule(t, Start().Add(6*day))
		f.Input.Deadlines = i == 1
		f.Run(t.Context(), 2*day, time.Hour, func(result *upgrade.Result) {
			for _, step := range steps(result) {
				writes[i] = append(writes[i], fmt.Sprint(result.At, " ", step))
			}
		})
	}
	if len(writes[0]) == 0 || !slices.Equal(writes[0], writes[1]) {
		t.Errorf("without: %q\nwith: %q", writes[0], writes[1])
	}
}
