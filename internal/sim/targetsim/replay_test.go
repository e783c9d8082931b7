// Package targetsim_test takes fleets to their targets with the real reconciler, over update graphs that change on the way.
package targetsim_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/app/demo"
	"drover/internal/data/appinterface"
	"drover/internal/sim/ocmsim"
)

const (
	day        = 24 * time.Hour
	timeLayout = "2006-01-02T15:04Z"

	// Each day has a pass at 08:00, which books OCM's slot at 09:00. Another at 08:50 can withdraw
	// such a booking, and is the slot of the self-managed clusters.
	firstPass  = 8 * time.Hour
	secondPass = firstPass + 50*time.Minute
	ocmSlot    = 9 * time.Hour

	environmentFile = `{$schema: /openshift/openshift-cluster-manager-environment-1.yml, name: simulator, url: "http://127.0.0.1",
accessTokenUrl: "http://127.0.0.1/token", accessTokenClientId: drover, accessTokenClientSecret: {path: ocm, field: secret}}`
	orgFile   = "{$schema: /openshift/openshift-cluster-manager-1.yml, name: rosa, orgId: org-shop, environment: {$ref: /environment.yml}}"
	fleetHead = `$schema: /drover/fleet-1.yml
name: shop
sectors: [{name: dev}, {name: stage, dependencies: [{name: dev}]}, {name: prod, dependencies: [{name: stage}]}]
clusters:
`
)

type cluster struct {
	name, sector string
	soakDays     int
	// weekdays is the last field of its schedule.
	weekdays    string
	selfManaged bool
}

// replay is a fleet on one version, and the history that it meets.
type replay struct {
	judge
	start    time.Time
	version  string
	clusters []cluster
	// blind leaves updateGraph out of the rules.
	blind bool
	// freeze is an entry of the rule's freezes, or empty.
	freeze string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func rulesFile(rule string) string {
	return "$schema: /drover/rollout-rules-1.yml\nrules: [{" + rule + "}]"
}

// startWorld is a rehearsal of a simulator's file, which may name files in dir.
func startWorld(t *testing.T, dir, fleet string, data appinterface.Texts, length time.Duration) *demo.World {
	t.Helper()
	scenario := demo.Scenario{Length: length, Step: time.Hour}
	var err error
	scenario.Fleet, _, err = demo.ParseFile(filepath.Join(dir, "fleet.yml"), []byte(fleet))
	must(t, err)
	scenario.Data, err = data.Load(t.Context())
	must(t, err)
	w, err := demo.Start(t.Context(), scenario)
	must(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func (r replay) historyFile() []byte {
	stamp := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.Format(timeLayout)
	}
	text := []byte("channel,from,to,risks,since,until\n")
	for _, e := range r.history {
		text = fmt.Appendf(text, "%s,%s,%s,%s,%s,%s\n", e.channel, e.from, e.to, strings.Join(e.risks, " "), stamp(e.since), stamp(e.until))
	}
	return text
}

func (r replay) rules() string {
	rule := fmt.Sprintf("acceptRisks: [%s], freezes: [%s]", strings.Join(r.accepted, ", "), r.freeze)
	if !r.blind {
		rule += `, updateGraph: "https://updates.invalid/api/graph"`
	}
	if r.target != "" {
		rule += fmt.Sprintf(", target: {version: %q}", r.target)
	}
	return rulesFile(rule)
}

func (r replay) world(t *testing.T) *demo.World {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "edges.csv"), r.historyFile(), 0o600))

	var inOCM, selfManaged []string
	entries := fleetHead
	for _, c := range r.clusters {
		described := fmt.Sprintf("{name: %s, version: %s, channel: %s}", c.name, r.version, r.channel)
		provider, slot := "ocm: {$ref: /rosa.yml}", "0 9"
		if c.selfManaged {
			provider, slot = "openshift: {kubeconfig: unread, context: "+c.name+"}", "50 8"
			selfManaged = append(selfManaged, described)
		} else {
			inOCM = append(inOCM, described)
		}
		entries += fmt.Sprintf("- {name: %s, %s, upgradePolicy: {workloads: [shop], schedule: '%s * * %s', conditions: {soakDays: %d, sector: %s}}}\n",
			c.name, provider, slot, c.weekdays, c.soakDays, c.sector)
	}
	fleet := fmt.Sprintf("start: %s\ngraphHistory: edges.csv\norganizations: [{name: shop, clusters: [%s]}]\nopenshift: [%s]\n",
		r.start.Format(time.DateOnly), strings.Join(inOCM, ", "), strings.Join(selfManaged, ", "))
	data := appinterface.Texts{"/environment.yml": environmentFile, "/rosa.yml": orgFile, "/shop.yml": entries, "/rules.yml": r.rules()}
	return startWorld(t, dir, fleet, data, 0)
}

// play makes passes until done, which is asked each night, or for so many days. It returns the log.
func (r replay) play(t *testing.T, days int, done func([]ocmsim.Event) bool) []ocmsim.Event {
	t.Helper()
	w := r.world(t)
	pass := func(at time.Time) {
		w.Sim.Advance(at.Sub(w.Sim.Now()))
		if problems := w.Reconciler.Apply(t.Context(), w.Input).AllProblems(); problems.Failed() {
			t.Fatalf("%s: %s", at, problems.Text())
		}
	}
	anySelfManaged := slices.ContainsFunc(r.clusters, func(c cluster) bool { return c.selfManaged })
	for n := 0; n < days && !done(w.Sim.Events()); n++ {
		midnight, logged := r.start.AddDate(0, 0, n), w.Sim.EventCount()
		pass(midnight.Add(firstPass))
		if anySelfManaged || w.Sim.EventCount() > logged {
			pass(midnight.Add(secondPass))
		}
		w.Sim.Advance(midnight.Add(day).Sub(w.Sim.Now()))
	}
	if violations := w.Sim.Violations(); len(violations) > 0 {
		t.Errorf("violations: %v", violations)
	}
	return w.Sim.Events()
}

// arrivals returns the day, counted from 1, on which each cluster first ran a minor or a later one.
func (r replay) arrivals(events []ocmsim.Event, minor string) map[string]int {
	days := map[string]int{}
	for _, e := range events {
		if e.Kind == ocmsim.Finished && e.NodePool == "" && days[e.Cluster] == 0 && compareMinors(e.Version, minor) >= 0 {
			days[e.Cluster] = 1 + int(e.At.Sub(r.start)/day)
		}
	}
	return days
}

func (r replay) allOn(minor string) func([]ocmsim.Event) bool {
	return func(events []ocmsim.Event) bool { return len(r.arrivals(events, minor)) == len(r.clusters) }
}

// routes tells which versions each cluster took, and on which day.
func (r replay) routes(events []ocmsim.Event) (text string) {
	for _, c := range r.clusters {
		text += "\n" + c.name + ":"
		for _, e := range events {
			if e.Cluster == c.name && e.Kind == ocmsim.Finished && e.NodePool == "" {
				text += fmt.Sprintf(" %s (%d)", e.Version, 1+e.At.Sub(r.start)/day)
			}
		}
	}
	return text
}

func (r replay) wantSound(t *testing.T, events []ocmsim.Event) {
	t.Helper()
	for _, finding := range r.findings(events) {
		t.Error(finding)
	}
}
