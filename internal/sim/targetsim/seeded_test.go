package targetsim_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"drover/internal/sim/ocmsim"
)

// roughDays is how long a generated graph changes. Then each minor gets a sound release, which all earlier ones lead to.
const roughDays = 16

// generator makes up the history of the minors 4.16 to 4.19.
type generator struct {
	*rand.Rand
	start time.Time
}

type appearance struct {
	minor, patch int
	at           time.Time
	sound        bool
}

func (a appearance) String() string { return fmt.Sprintf("4.%d.%d", a.minor, a.patch) }

// moment is a time of the rough days. Half are between a booking and its start.
func (g generator) moment() time.Time {
	hour := 14 * time.Hour
	if g.IntN(2) == 0 {
		hour = (firstPass + secondPass) / 2
	}
	return g.start.AddDate(0, 0, g.IntN(roughDays)).Add(hour)
}

func (g generator) releases() (all []appearance) {
	for minor := 16; minor <= 19; minor++ {
		times := []time.Time{{}, {}, g.moment(), g.moment()}
		slices.SortFunc(times, time.Time.Compare)
		for i, at := range times {
			all = append(all, appearance{minor, i + 1, at, false})
		}
		all = append(all, appearance{minor, len(times) + 1, g.start.AddDate(0, 0, roughDays), true})
	}
	return all
}

// fate returns the rows of one edge, which may be missing, go, gain a risk or lose one.
func (g generator) fate(from, to appearance) []edge {
	e := edge{from: from.String(), to: to.String(), since: slices.MaxFunc([]time.Time{from.at, to.at}, time.Time.Compare)}
	risks := []string{[]string{"Mild", "Grave", "Fatal!"}[g.IntN(3)]}
	change, kind := g.moment(), g.IntN(8)
	before, after := e, e
	before.until, after.since = change, change
	switch {
	case to.sound:
	case kind == 0 && from.minor != to.minor:
		return nil
	case kind == 1:
		e.risks = risks
	case !change.After(e.since):
	case kind == 2:
		return []edge{before}
	case kind == 3:
		before.risks = risks
		return []edge{before, after}
	case kind <= 5:
		after.risks = risks
		return []edge{before, after}
	}
	return []edge{e}
}

func (g generator) history(group string) (history []edge) {
	releases := g.releases()
	for i, from := range releases {
		for _, to := range releases[i+1:] {
			if to.minor > from.minor+1 {
				break
			}
			for _, e := range g.fate(from, to) {
				history = append(history, inChannels(e, group, from.minor, to.minor)...)
			}
		}
	}
	return history
}

// inChannels repeats an edge for each channel that has both its ends. A channel reaches back to the one before it.
func inChannels(e edge, group string, fromMinor, toMinor int) (rows []edge) {
	step := 1
	if group == "eus" {
		step = 2
	}
	for minor := 16; minor <= 20; minor += step {
		if minor-step <= fromMinor && toMinor <= minor {
			e.channel = fmt.Sprintf("%s-4.%d", group, minor)
			rows = append(rows, e)
		}
	}
	return rows
}

// generated takes stable and eus in turn, and with each a fleet in OCM, a self-managed one and a mixed one.
func generated(seed uint64) replay {
	g := generator{rand.New(rand.NewPCG(seed, 16)), time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)}
	group := []string{"stable", "eus"}[seed%2]
	r := replay{judge: judge{history: g.history(group), channel: group + "-4.16", target: "4.18", accepted: []string{"Mild"}}, start: g.start, version: "4.16.1"}
	for i, sector := range []string{"dev", "dev", "stage", "prod"} {
		r.clusters = append(r.clusters, cluster{
			name: sector + strconv.Itoa(i), sector: sector, soakDays: []int{0, 0, 1 + g.IntN(3), 4 + g.IntN(5)}[i],
			weekdays: []string{"*", "1-5", "1,4"}[g.IntN(3)], selfManaged: []bool{false, true, i%2 == 1}[seed%3],
		})
	}
	return r
}

func TestFleetsArriveOverGeneratedHistories(t *testing.T) {
	more, _ := strconv.ParseUint(os.Getenv("DROVER_SIM_SEEDS"), 10, 64)
	for seed := range max(12, more) {
		t.Run(fmt.Sprintf("seed=%d", seed), func(t *testing.T) {
			t.Parallel()
			r := generated(seed)
			events := r.play(t, 90, r.allOn(r.target))
			r.wantSound(t, events)
			arrived := r.arrivals(events, r.target)
			for _, c := range r.clusters {
				switch {
				case arrived[c.name] > 0:
				case r.cutOffLate(c, events):
					t.Logf("%s was cut off after the canaries had left", c.name)
				default:
					t.Errorf("%s did not arrive:%s", c.name, r.routes(events))
				}
			}
		})
	}
}

// cutOffLate reports whether a cluster that needs soak, or one that it waits for, lost its way into 4.17 only after
// the canaries had been booked to leave that. No steering can foresee this.
func (r replay) cutOffLate(c cluster, events []ocmsim.Event) bool {
	var left time.Time
	var soaked []string
	runs := map[string]string{}
	for _, e := range events {
		if e.Kind == ocmsim.Finished && e.NodePool == "" {
			runs[e.Cluster] = e.Version
		}
		if e.Kind == ocmsim.Booked && e.NodePool == "" && strings.HasPrefix(e.Cluster, "dev") && compareMinors(e.From, "4.17") == 0 {
			left, soaked = e.At, append(soaked, e.From)
		}
	}
	hasWayIn := func(from string, at time.Time) bool {
		return slices.ContainsFunc(soaked, func(to string) bool {
			channel := map[string]string{"stable-4.16": "stable-4.17", "eus-4.16": "eus-4.18"}[r.channel]
			return r.hopFaults(ocmsim.Event{From: from, Version: to, At: at}, channel) == nil
		})
	}
	return slices.ContainsFunc(r.clusters, func(ahead cluster) bool {
		from := cmp.Or(runs[ahead.name], r.version)
		return 0 < ahead.soakDays && ahead.soakDays <= c.soakDays && hasWayIn(from, left) && !hasWayIn(from, r.start.AddDate(0, 0, roughDays))
	})
}

func TestACanaryStaysInAMinorThatOthersAreShutOutOf(t *testing.T) {
	start := time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
	var history []edge
	for _, e := range []edge{
		{from: "4.16.1", to: "4.17.1", until: start.Add(day)},
		{from: "4.16.1", to: "4.17.1", since: start.Add(day), risks: []string{"Grave"}},
		{from: "4.16.1", to: "4.17.2", since: start.Add(10 * day)},
		{from: "4.17.1", to: "4.17.2", since: start.Add(10 * day)},
		{from: "4.17.1", to: "4.17.3", since: start.Add(10 * day)},
		{from: "4.17.1", to: "4.18.1"},
		{from: "4.17.2", to: "4.18.1", since: start.Add(10 * day)},
		{from: "4.17.3", to: "4.18.1", since: start.Add(10 * day)},
	} {
		history = append(history, inChannels(e, "stable", releaseOf(e.from)[1], releaseOf(e.to)[1])...)
	}
	history = append(history, edge{channel: "stable-4.16", from: "4.16.0", to: "4.16.1"})
	r := replay{judge: judge{history: history, channel: "stable-4.16", target: "4.18"}, start: start, version: "4.16.1", clusters: []cluster{
		{name: "dev", sector: "dev", weekdays: "*"}, {name: "prod", sector: "stage", soakDays: 2, weekdays: "*"},
	}}
	events := r.play(t, 30, r.allOn(r.target))
	r.wantSound(t, events)
	if got, want := r.routes(events), "\ndev: 4.17.1 (1) 4.17.2 (11) 4.18.1 (14)\nprod: 4.17.2 (14) 4.18.1 (17)"; got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
}

// OCM lists conditional updates like any other, so a drover that is given no graph takes some.
func TestTheCheckerCatchesARunWithoutTheGraphOrTheTarget(t *testing.T) {
	r := generated(0)
	for i := range r.history {
		r.history[i].risks = []string{"Grave"}
	}
	careless := r
	careless.blind, careless.target = true, ""
	found := strings.Join(r.findings(careless.play(t, 30, func([]ocmsim.Event) bool { return false })), "\n")
	for _, want := range []string{"the risk Grave", "beyond the target"} {
		if !strings.Contains(found, want) {
			t.Errorf("no %q in the findings:\n%s", want, found)
		}
	}
}

// alone is one cluster on 4.16.1 in stable-4.17, on its way to 4.17.
func alone(start time.Time, edges ...edge) replay {
	for i := range edges {
		edges[i].channel = "stable-4.17"
	}
	return replay{
		judge: judge{history: edges, channel: "stable-4.17", target: "4.17"}, start: start, version: "4.16.1",
		clusters: []cluster{{name: "dev", sector: "dev", weekdays: "*"}},
	}
}

func (r replay) wantRoutes(t *testing.T, want string) {
	t.Helper()
	events := r.play(t, 5, r.allOn(r.target))
	r.wantSound(t, events)
	if got := r.routes(events); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnEdgeThatGoesBeforeTheStartIsNotTaken(t *testing.T) {
	start := time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
	r := alone(start, edge{from: "4.16.1", to: "4.17.1"}, edge{from: "4.16.1", to: "4.17.2", until: start.Add((firstPass + secondPass) / 2)})
	r.wantRoutes(t, "\ndev: 4.17.1 (2)")
}

func TestADeadEndIsNotTakenWhileTheWayOnIsFrozen(t *testing.T) {
	r := alone(time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC), edge{from: "4.16.1", to: "4.17.1"}, edge{from: "4.16.1", to: "4.16.2"})
	r.freeze = `{from: "2027-01-04T00:00:00Z", until: "2027-01-06T00:00:00Z", only: minor}`
	r.wantRoutes(t, "\ndev: 4.17.1 (3)")
}
