package ordering

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"drover/internal/app/identity"
	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
	"drover/internal/policy/desired"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
)

var (
	onCall = identity.Person{Name: "on-call", Grants: []identity.Grant{{Roles: []identity.Role{identity.Operator}}}}
	halt   = Request{Kind: brake.OrderHalt, Version: "4.17.9", Reason: "Broken"}
)

// bench is a counter with its desk, and the passes that it has asked for.
type bench struct {
	*Counter
	desk  Desk
	woken atomic.Int32
}

func newBench(t *testing.T, cfg workspace.Config) *bench {
	vars := map[string]string{"HOME": t.TempDir(), "OCM_SECRET": "hunter2"}
	host := workspace.Host{Stderr: io.Discard, Getenv: func(name string) string { return vars[name] }, Now: time.Now}
	b := &bench{desk: Desk{Upgrades: jobs.NewUpgrades(workspace.New(host, cfg), jobs.UpgradesConfig{}), Store: state.NewMemory()}}
	b.desk.Upgrades.ChoresDue = func() {}
	if cfg.Sources == nil {
		b.desk.Upgrades.Simulated = &upgrade.Input{Fleet: &desired.Fleet{}}
	}
	b.Counter = NewCounter(func() (Desk, bool) { return b.desk, true }, false, func() { b.woken.Add(1) })
	t.Cleanup(b.Close)
	return b
}

func (b *bench) wantStored(t *testing.T, want int) {
	t.Helper()
	if given, _, err := orders.Load(t.Context(), b.desk.Store); err != nil || len(given) != want {
		t.Errorf("%d orders are stored, want %d; error %v", len(given), want, err)
	}
}

// silentServer takes requests, and answers none.
func silentServer(t *testing.T) string {
	over := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-over }))
	t.Cleanup(func() {
		close(over)
		server.Close()
	})
	return server.URL
}

func TestAHaltIsStoredAndAnsweredWhileAServerHangs(t *testing.T) {
	silent, data := silentServer(t), t.TempDir()
	for name, text := range map[string]string{
		"shop.yml": "{$schema: /openshift/openshift-cluster-manager-1.yml, name: shop, orgId: org-shop, environment: {$ref: /env.yml}}",
		"env.yml": fmt.Sprintf(`{$schema: /openshift/openshift-cluster-manager-environment-1.yml, name: prod, url: %q, accessTokenUrl: %[1]q,
  accessTokenClientId: drover, accessTokenClientSecret: {env: OCM_SECRET}}`, silent),
	} {
		if err := os.WriteFile(filepath.Join(data, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ hangs, source, want string }{
		{"OCM", data, "bookings may still stand"},
		{"the data's server", silent + "/graphql", "is stored"},
	} {
		b := newBench(t, workspace.Config{Sources: []string{c.source}, Concurrency: 1})
		b.patience = 200 * time.Millisecond
		if c.source == data {
			// As a pass has, so that the short patience is not spent on the files.
			if _, err := b.desk.Upgrades.LatestInput(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		out, err := b.Give(t.Context(), onCall, halt)
		if err != nil || out.Order == nil || !strings.Contains(fmt.Sprint(out.Problems), c.want) {
			t.Fatalf("while %s hangs: %+v, error %v", c.hangs, out, err)
		}
		b.wantStored(t, 1)
		b.Close()
		if b.woken.Load() != 1 {
			t.Errorf("while %s hangs, %d passes were asked for", c.hangs, b.woken.Load())
		}
	}
}

// slowStore leaves others the time to write between a read and its write, as a bucket does.
type slowStore struct{ state.Store }

func (s slowStore) Put(ctx context.Context, key string, value []byte, revision state.Revision) (state.Revision, error) {
	time.Sleep(2 * time.Millisecond)
	return s.Store.Put(ctx, key, value, revision)
}

func TestABurstOfOrdersWithTheirRetriesStoresEachOnce(t *testing.T) {
	const distinct = 25
	b := newBench(t, workspace.Config{})
	b.desk.Store = slowStore{b.desk.Store}
	var requests sync.WaitGroup
	for i := range 2 * distinct {
		requests.Go(func() {
			request := halt
			request.Key = fmt.Sprint(i % distinct)
			if out, err := b.Give(t.Context(), onCall, request); err != nil || out.Order == nil {
				t.Errorf("request %d: %+v, error %v", i, out, err)
			}
		})
	}
	requests.Wait()
	b.wantStored(t, distinct)
	entries, _ := journal.Search{Store: b.desk.Store, Since: time.Now().Add(-time.Hour)}.All(t.Context())
	if len(entries) != distinct {
		t.Errorf("the journal has %d entries, want %d", len(entries), distinct)
	}

	repeat := halt
	repeat.Key = "0"
	if out, err := b.Give(t.Context(), onCall, repeat); err != nil || !strings.Contains(fmt.Sprint(out.Problems), "carried out before") {
		t.Errorf("a repeat passes for a clean first answer: %+v, error %v", out, err)
	}
}

func TestAPassFollowsARefusedOrderThatHasHeldTheLocks(t *testing.T) {
	b := newBench(t, workspace.Config{})
	out, err := b.Give(t.Context(), onCall, Request{Kind: brake.OrderAccept, Match: brake.Selector{Clusters: []string{"a"}}, Reason: "Rebuilt"})
	if err != nil || out.Order != nil || b.woken.Load() != 1 {
		t.Errorf("%+v, error %v, %d passes", out, err, b.woken.Load())
	}
}
