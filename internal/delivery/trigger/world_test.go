package trigger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"drover/internal/data/appinterface"
	"drover/internal/data/settings"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/source"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/runtime/state"
	"drover/internal/sim/gittest"
	"drover/internal/sim/kubetest"
	"drover/internal/sim/registrytest"
)

const (
	base      = "saas-shop/api/east/shop-stage/stage"
	stage     = "namespace: {$ref: /stage.yml}, ref: main"
	prod      = "namespace: {$ref: /prod.yml}, ref: main"
	imageAPI  = "{org: {$ref: /acme.yml}, name: api}"
	twoImages = stage + ", images: [{org: {$ref: /acme.yml}, name: web}, " + imageAPI + "]"
)

func pinned(namespace, digit string) string {
	return fmt.Sprintf("namespace: {$ref: /%s.yml}, ref: %s", namespace, strings.Repeat(digit, 40))
}

// world is an app-interface with its Git host, registry and store.
type world struct {
	*Engine
	t        *testing.T
	dir      string
	git      *gittest.Server
	repo     *gittest.Repo
	head     string
	registry *registrytest.Fake
	outside  *Outside
	// runs takes the place of the real launchers unless it is nil.
	runs      *fakeRuns
	now       time.Time
	kubeToken string
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, dir: t.TempDir(), runs: &fakeRuns{}, now: time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)}
	w.Engine = &Engine{Store: state.NewMemory(), Now: func() time.Time { return w.now }}
	w.outside = &Outside{Clients: source.NewClients("test", func(string) string { return "" }), Now: w.Now}
	w.git, w.registry = gittest.Start(t, gittest.Options{}), registrytest.StartFake(t, registrytest.Options{})
	w.repo = w.git.Create(t, "acme/shop")
	w.push()
	w.write("app", "/app-sre/app-1.yml", "name: shop")
	w.write("east", "/openshift/cluster-1.yml", "name: east\nserverUrl: https://127.0.0.1:1")
	for _, env := range []string{"stage", "prod"} {
		w.write("env-"+env, "/app-sre/environment-1.yml", "name: "+env)
		w.write(env, "/openshift/namespace-1.yml", "name: shop-"+env+"\ncluster: {$ref: /east.yml}\nenvironment: {$ref: /env-"+env+".yml}\napp: {$ref: /app.yml}")
	}
	w.write("quay", "/dependencies/quay-instance-1.yml", "url: "+w.registry.Host)
	w.write("acme", "/dependencies/quay-org-1.yml", "name: acme\ninstance: {$ref: /quay.yml}")
	w.write("tekton", "/app-sre/pipelines-provider-1.yml", "name: p\nprovider: tekton\nnamespace: {$ref: /prod.yml}\n"+
		"defaults: {pipelineTemplates: {openshiftSaasDeploy: {name: deploy}}}")
	must(t, markInitialized(t.Context(), w.Store))
	return w
}

func (w *world) push() {
	w.head = w.repo.Push(w.t, "main", map[string]string{"parent": w.head})
}

func (w *world) write(name, schema, body string) {
	must(w.t, os.WriteFile(filepath.Join(w.dir, name+".yml"), []byte("$schema: "+schema+"\n"+body+"\n"), 0o600))
}

// saasFile has its first target on line 12.
func (w *world) saasFile(name, url, extra string, targets ...string) {
	w.write(name, saas.Schema, fmt.Sprintf(`name: %s
app: {$ref: /app.yml}
pipelinesProvider: {$ref: /tekton.yml}
managedResourceTypes: [Deployment]
imagePatterns: ['%s/acme/']
resourceTemplates:
- name: api
  url: %s
  path: /app.yml
  targets:
  - {%s}
%s`, name, w.registry.Host, url, strings.Join(targets, "}\n  - {"), extra))
}

func (w *world) shop(targets ...string) { w.saasFile("saas-shop", w.repo.URL, "", targets...) }

func (w *world) only(t plan.Trigger) *world {
	w.Scope.Triggers = []plan.Trigger{t}
	return w
}

func (w *world) input() Input {
	tree, err := appinterface.Folder(w.dir).Load(w.t.Context(), Schemas()...)
	must(w.t, err)
	in := w.outside.Input(tree, settings.Settings{HashLength: 7}, kubetest.Token(w.kubeToken))
	if w.runs != nil {
		in.Launcher = func(*saas.File) Launcher { return w.runs }
	}
	return in
}

// pass applies, and wants so many runs started and errors.
func (w *world) pass(runs, errs int) *Result {
	w.t.Helper()
	result := w.Apply(w.t.Context(), w.input())
	if s := result.Summary(); s.Runs != runs || s.Errors != errs {
		w.t.Fatalf("%d runs and %d errors, want %d and %d: %s", s.Runs, s.Errors, runs, errs, result.AllProblems().Text())
	}
	return result
}

func (w *world) stored(t plan.Trigger, key string) string {
	value, _, err := readValue(w.t.Context(), w.Store, t.Integration()+"/"+key)
	must(w.t, err)
	return value
}

func (w *world) put(t plan.Trigger, key, value string) {
	key = t.Integration() + "/" + key
	doc, _ := w.Store.Get(w.t.Context(), key)
	_, err := w.Store.Put(w.t.Context(), key, []byte(value), doc.Revision)
	must(w.t, err)
}

type fakeRuns struct {
	mu      sync.Mutex
	started []plan.Action
	fail    func(plan.Action) error
}

func (f *fakeRuns) Check(context.Context) (string, error) { return "", nil }

func (f *fakeRuns) Start(_ context.Context, action plan.Action) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.fail != nil {
		if err := f.fail(action); err != nil {
			return "", err
		}
	}
	if !slices.ContainsFunc(f.started, func(a plan.Action) bool { return a.ID == action.ID }) {
		f.started = append(f.started, action)
	}
	return "run", nil
}

// dying is the store of a process that is killed at its nth write, before or after that lands.
type dying struct {
	state.Store
	left  int
	lands bool
}

func (d *dying) Put(ctx context.Context, key string, value []byte, rev state.Revision) (state.Revision, error) {
	d.left--
	if d.left > 0 {
		return d.Store.Put(ctx, key, value, rev)
	}
	if d.left == 0 && d.lands {
		_, _ = d.Store.Put(ctx, key, value, rev)
	}
	return "", errors.New("killed")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q lacks %q", text, want)
	}
}
