package labels_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/client/ocm"
	"drover/internal/data/appinterface"
	"drover/internal/data/datarepo"
	"drover/internal/data/secret"
	"drover/internal/labels"
	"drover/internal/labels/plan"
	"drover/internal/sim/ocmsim"
)

const (
	aus     = "sre-capabilities.aus."
	envFile = `$schema: /openshift/openshift-cluster-manager-environment-1.yml
name: local
url: http://127.0.0.1:1
accessTokenUrl: http://127.0.0.1:1/token
accessTokenClientId: drover
accessTokenClientSecret: {path: ocm, field: secret}
`
	policy = "upgradePolicy: {workloads: [shop, billing], schedule: 0 13 * * 1-4, conditions: {soakDays: 3}}\n"
	spec   = `$schema: /openshift/fleet-labels-spec-1.yml
name: monitoring
ocmEnv: {$ref: /env.yml}
managedSubscriptionLabelPrefix: sre-capabilities.dtp
labelDefaults:
- {name: all, matchSubscriptionLabels: {watch: "true"}, subscriptionLabelTemplate: {path: /t.j2}}
clusters:
- {name: a, clusterId: id-a, subscriptionId: sub-a, serverUrl: "", subscriptionLabels: {tenant: lab}}
`
)

func orgFile(name, rest string) string {
	return "$schema: /openshift/openshift-cluster-manager-1.yml\nname: " + name + "\norgId: org-" + name + "\nenvironment: {$ref: /env.yml}\n" + rest
}

func clusterFile(name, rest string) string {
	return "$schema: /openshift/cluster-1.yml\nname: " + name + "\nocm: {$ref: /shop.yml}\nspec: {id: id-" + name + "}\n" + rest
}

type anySecret struct{ secret.Reader }

func (anySecret) Read(context.Context, secret.Ref) (string, error) { return "simulated", nil }

// world is a folder of datafiles and a simulator, which is reached without a socket.
type world struct {
	*ocmsim.Sim
	t    *testing.T
	dir  string
	repo func() (datarepo.Repo, error)
}

// newWorld has the organizations shop and stage. Shop has the clusters a, with these labels, and b.
func newWorld(t *testing.T, labelsOfA, files map[string]string) *world {
	sim, err := ocmsim.New(ocmsim.Fleet{Organizations: []ocmsim.Organization{
		{Name: "shop", Clusters: []ocmsim.Cluster{{Name: "a", Version: "4.20.1", Labels: labelsOfA}, {Name: "b", Version: "4.20.1"}}},
		{Name: "stage"},
	}})
	w := &world{Sim: sim, t: t, dir: t.TempDir(), repo: func() (datarepo.Repo, error) { return datarepo.WorkingTree(), nil }}
	w.must(err)
	w.write("data/env.yml", envFile)
	w.write("data/shop.yml", orgFile("shop", ""))
	w.write("resources/t.j2", "tenant: new\n")
	for name, text := range files {
		w.write("data/"+name, text)
	}
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) write(name, text string) {
	path := filepath.Join(w.dir, name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path, []byte(text), 0o600))
}

func (w *world) tree() *appinterface.Tree {
	tree, err := appinterface.Folder(w.dir).Load(w.t.Context(), labels.Schemas()...)
	w.must(err)
	return tree
}

func (w *world) pass(o labels.Options, apply bool) labels.Document {
	w.t.Helper()
	noWait := func(context.Context, time.Duration) error { return nil }
	clients := ocm.NewPool(ocm.Config{Transport: w.Transport(), UserAgent: "drover/test", Now: w.Now, Sleep: noWait})
	engine, events := &labels.Engine{Clients: clients, Options: o, Now: w.Now}, len(w.Events())
	run := engine.Plan
	if apply {
		run = engine.Apply
	}
	doc := run(w.t.Context(), labels.Input{Tree: w.tree(), Secrets: anySecret{}, Repo: w.repo}).Document()
	if len(w.Violations()) > 0 || !apply && len(w.Events()) > events {
		w.t.Fatalf("violations %v, events %v", w.Violations(), w.EventsFrom(events))
	}
	return doc
}

func (w *world) labelsOf(name string) map[string]string {
	c, _ := w.Cluster(name)
	return c.Labels
}

func wantActions(t *testing.T, actions []plan.Action, want ...string) {
	t.Helper()
	var got []string
	for _, a := range actions {
		got = append(got, strings.Join([]string{string(a.Status), string(a.Kind), a.Cluster + a.Org, strings.TrimPrefix(a.Key, aus) + "=" + a.Value}, " "))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %q", part, text)
		}
	}
}
