// Package longsim_test runs all jobs together through a long stretch of bad weather.
//
// testdata/releases.csv has the dates on which releases entered their stable channel,
// from the commit history of github.com/openshift/cincinnati-graph-data.
package longsim_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/data/appinterface"
	"drover/internal/data/secret"
	"drover/internal/runtime/journal"
	"drover/internal/sim/ocmsim"
	"drover/internal/sim/simtest"
	"drover/internal/upgrade"
)

const day = 24 * time.Hour

func TestThreeWeeks(t *testing.T) { simulate(t, 1, 4, 10, 21*day, 14*day) }

// TestAYear takes over twenty minutes.
func TestAYear(t *testing.T) {
	if os.Getenv("DROVER_LONG_SIM") == "" {
		t.Skip("DROVER_LONG_SIM=1 runs it")
	}
	simulate(t, 1, 20, 50, 365*day, 30*day)
}

// run is a simulation under way.
type run struct {
	*testing.T
	*simtest.World
	random *rand.Rand
	// around is the fate of this hour's process, and killed whether that has been met.
	around simtest.Interceptor
	killed func() bool
	// outage is how many more hours the store is down.
	outage             int
	kills, outageHours int
	soak               map[string]float64
}

func (r *run) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// simulate runs hourly passes under faults for a span, and then without until the fleet must have arrived.
func simulate(t *testing.T, seed uint64, orgs, size int, span, calm time.Duration) {
	file, err := os.Open("testdata/releases.csv")
	r := &run{T: t, random: rand.New(rand.NewPCG(seed, 3)), soak: map[string]float64{}, killed: func() bool { return true }}
	r.must(err)
	defer file.Close()
	releases, err := ocmsim.ReadReleases(file)
	r.must(err)
	s := simtest.GenerateFleet(seed, orgs, size, releases, time.Date(2025, 8, 1, 0, 52, 0, 0, time.UTC), span)
	s.Orgs = append(s.Orgs, &simtest.Org{ID: syncedOrg, Env: "production", ByFile: true})
	r.World, err = simtest.NewWorld(t.Context(), s, t.TempDir())
	r.must(err)
	shop, inventory := r.newShop(), r.newInventory()

	r.Sim.SetFaults(ocmsim.Faults{RateLimited: 0.02, RateLimitedBare: 0.005, BadGateway: 0.02, LostReply: 0.05, PageShift: 0.02, PageCap: size * 3 / 5, Lag: 90 * time.Second})
	for hour := range int((span + calm) / time.Hour) {
		rough := hour < int(span/time.Hour)
		r.weather(rough, orgs*size)
		if rough {
			shop.develop()
			inventory.develop()
		}
		r.World.Run(t.Context(), time.Hour, time.Hour, func(*upgrade.Result) {
			shop.pass()
			inventory.pass()
		})
		if hour%24 == 0 {
			r.checkSoak()
		}
		if hour%(30*24) == 0 {
			t.Logf("day %d", hour/24)
		}
	}
	record := r.Record()
	findings := append(simtest.Check(s, record), simtest.Outstanding(s, record)...)
	for _, f := range findings[:min(len(findings), 10)] {
		t.Error(f)
	}
	r.checkJournal(record.Events)
	shop.check()
	inventory.check()
	r.report(record.Events, len(findings), orgs*size)
}

// weather decides what happens to the next pass. A process that was killed starts again knowing nothing.
func (r *run) weather(rough bool, clusters int) {
	if r.killed() {
		r.kills++
		r.Reconciler = r.Intercepted(func(op simtest.Op, do func() error) error {
			if r.outage > 0 && op.Request == nil {
				return errors.New("the store is down")
			}
			return r.around(op, do)
		})
		r.Reconciler.Cache = upgrade.NewCache(6 * time.Hour)
	}
	at := math.MaxInt
	r.outage = max(0, r.outage-1)
	switch {
	case !rough:
		r.Sim.ClearFaults()
	case r.random.IntN(20) == 0:
		at = 1 + r.random.IntN(100+clusters)
	case r.random.IntN(100) == 0:
		r.outage = 1 + r.random.IntN(5)
	}
	r.outageHours += min(r.outage, 1)
	r.around, r.killed = simtest.KillAt(at, r.random.IntN(2) == 0)
}

// checkSoak demands that all soak that was ever stored still is.
func (r *run) checkSoak() {
	now := map[string]float64{}
	for _, org := range r.Scenario.Orgs {
		var history struct {
			Versions map[string]struct {
				Workloads map[string]struct {
					Days float64 `json:"soak_days"`
				}
			}
		}
		if doc, err := r.Store.Get(r.Context(), org.HistoryKey("")); err == nil {
			r.must(json.Unmarshal(doc.Value, &history))
		}
		for version, v := range history.Versions {
			for workload, w := range v.Workloads {
				now[org.ID+" "+version+" "+workload] = w.Days
			}
		}
	}
	for key, days := range r.soak {
		if now[key] < days {
			r.Fatalf("%s: %s had soaked %v days, and now %v", r.Sim.Now(), key, days, now[key])
		}
	}
	r.soak = now
}

// checkJournal demands an entry for each upgrade that OCM finished.
func (r *run) checkJournal(events []ocmsim.Event) {
	entries, problems := (journal.Search{Store: r.Store}).All(r.Context())
	if len(problems) > 0 {
		r.Fatal(problems)
	}
	written := map[string]bool{}
	for _, e := range entries {
		written[fmt.Sprint(e.Kind, e.Cluster, "/", e.Pool, "/", e.Addon, "/", e.Version)] = true
	}
	lost := slices.DeleteFunc(slices.Clone(events), func(e ocmsim.Event) bool {
		return e.Kind != ocmsim.Booked || written[fmt.Sprint(journal.Booked, e.Cluster, "/", e.NodePool, "/", e.Addon, "/", e.Version)]
	})
	if len(lost) > 0 {
		r.Errorf("the journal lacks %d bookings, among them %+v", len(lost), lost[0])
	}
}

func (r *run) report(events []ocmsim.Event, findings, clusters int) {
	kinds, versions := map[ocmsim.EventKind]int{}, map[string]int{}
	for _, e := range events {
		kinds[e.Kind]++
	}
	for _, c := range r.Sim.Clusters() {
		versions[c.Version]++
	}
	r.Logf("%d findings; %d releases, %d requests, %d kills, %d hours without a store\nevents: %v\nversions: %v",
		findings, len(r.Scenario.Releases), r.Sim.Requests(), r.kills-1, r.outageHours, kinds, versions)
	if r.kills < 5 || r.outageHours == 0 || kinds[ocmsim.Finished] < clusters {
		r.Error("too little happened to prove anything")
	}
}

// folder is datafiles that jobs read and edit.
type folder struct {
	*run
	dir string
}

// copyExample returns a copy of an example, with each old text replaced.
func (r *run) copyExample(name string, pairs ...string) folder {
	f := folder{r, r.TempDir()}
	r.must(os.CopyFS(f.dir, os.DirFS("../../../examples/"+name)))
	files, _ := filepath.Glob(f.dir + "/data/*/*.yml")
	for _, file := range files {
		name := strings.TrimPrefix(file, f.dir)
		f.write(name, strings.NewReplacer(pairs...).Replace(f.read(name)))
	}
	return f
}

func (f folder) read(name string) string {
	text, err := os.ReadFile(filepath.Join(f.dir, name))
	f.must(err)
	return string(text)
}

func (f folder) write(name, text string) {
	f.must(os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o600))
}

func (f folder) load() *appinterface.Tree {
	tree, err := appinterface.Folder(f.dir).Load(f.Context())
	f.must(err)
	return tree
}

// password answers for every secret.
type password string

func (p password) Read(context.Context, secret.Ref) (string, error) { return string(p), nil }

func (p password) ReadAll(context.Context, secret.Ref) (map[string]string, error) {
	return map[string]string{"user": "robot", "token": string(p)}, nil
}
