package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"drover/internal/app/demo"
	"drover/internal/app/web"
	"drover/internal/delivery/trigger"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
)

const (
	hostileName   = `<img src=x onerror="document.title='owned'">&amp;</a>`
	hostileReason = `"><script>document.title='owned'</script><b id=injected>`
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// dashboard shows 120 clusters three days into a rollout, with a failure, a freeze and a waiting deploy.
func dashboard(t *testing.T) http.Handler {
	cluster := func(name, sector, soak string) ocmsim.Cluster {
		labels := map[string]string{"workloads": "web", "schedule": "0 9 * * *", "sector": sector, "soak-days": soak}
		c := ocmsim.Cluster{Name: name, Version: "4.17.8", Labels: map[string]string{}}
		for key, value := range labels {
			c.Labels["sre-capabilities.aus."+key] = value
		}
		return c
	}
	odd := cluster(hostileName, "stage", "0")
	odd.ID, odd.SubscriptionID, odd.ExternalID = "odd", "odd", "odd"
	org := ocmsim.Organization{Name: "shop", Labels: map[string]string{"sre-capabilities.aus.sector-deps.prod": "stage"}, Clusters: []ocmsim.Cluster{odd}}
	for i := range 119 {
		org.Clusters = append(org.Clusters, cluster(fmt.Sprintf("prod-%03d", i), "prod", "7"))
	}
	world, err := demo.Start(t.Context(), demo.Scenario{Length: 72 * time.Hour, Step: 8 * time.Hour, Fleet: ocmsim.Fleet{
		Organizations: []ocmsim.Organization{org}, Releases: []ocmsim.Release{{Version: "4.17.8"}, {Version: "4.17.9"}},
	}})
	must(t, err)
	t.Cleanup(func() { _ = world.Close() })
	_, err = world.Run(t.Context(), nil)
	must(t, err)
	store, now := world.Reconciler.Store, world.Sim.Now()
	order, err := orders.Give(t.Context(), store, brake.Order{Kind: brake.OrderFreeze, At: now, Until: now.AddDate(0, 0, 9), Reason: hostileReason})
	must(t, err)
	must(t, journal.Append(t.Context(), store, journal.OfOrder(journal.OrderGiven, order, hostileName, hostileReason, now)))
	result := world.Reconciler.Plan(t.Context(), world.Input)
	wait := plan.Wait{Target: plan.Target{SaasFile: "saas-" + hostileName}, Reason: plan.ImagesMissing, Missing: []string{"quay.io/shop/web:abc1234"}}
	return web.New(t.Context(), web.Config{
		Upgrades: func() *upgrade.Result { return result }, Store: func() state.Store { return store }, Now: world.Sim.Now,
		Triggers: func() *trigger.Result {
			return &trigger.Result{Files: []*trigger.FileResult{{Waits: []plan.Wait{wait}}}}
		},
	})
}

func get(h http.Handler, method, url string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, url, nil), httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func TestTheAPIHasWhatThePagesShow(t *testing.T) {
	h := dashboard(t)
	for url, want := range map[string]string{
		"/api/v1/":                         `"routes"`,
		"/api/v1/fleet":                    `"name":"prod","dependsOn":["stage"],"clusters":119`,
		"/api/v1/clusters?q=PROD-007+web":  `{"clusters":[{"org":"shop","orgId":"org-shop","env":"simulator","rollout":"labels","cluster":"prod-007"`,
		"/api/v1/clusters/shop/prod-007":   `"hops":[{"version":"4.17.9","at":"2027-01-16T09:00:00Z"`,
		"/api/v1/forecast?to=4.18":         `"summary":{"unknown":120}`,
		"/api/v1/history?kind=order-given": `{"entries":[{"id":"order-given-1`,
		"/api/v1/deploys":                  `"missingImages":["quay.io/shop/web:abc1234"]`,
	} {
		if w := get(h, "GET", url); w.Code != http.StatusOK || !json.Valid(w.Body.Bytes()) || !strings.Contains(w.Body.String(), want) {
			t.Errorf("%s: %d %.600s", url, w.Code, w.Body)
		}
	}
	for request, want := range map[string]int{
		"GET /api/v1/clusters/shop/none": 404, "GET /api/v2/": 404, "GET /nothing": 404, "GET /forecast?to=x": 400, "GET /?status=x": 400,
		"GET /?page=99999999999999999999": 200, "POST /": 405, "DELETE /api/v1/fleet": 405,
	} {
		if method, url, _ := strings.Cut(request, " "); get(h, method, url).Code != want {
			t.Errorf("%s: want %d", request, want)
		}
	}
}

func TestTheAPIEscapesControlCharacters(t *testing.T) {
	wait := plan.Wait{Target: plan.Target{SaasFile: "saas\x1b\u009b"}, Reason: plan.ImagesMissing}
	h := web.New(t.Context(), web.Config{
		Store: func() state.Store { return nil }, Now: time.Now,
		Triggers: func() *trigger.Result {
			return &trigger.Result{Files: []*trigger.FileResult{{Waits: []plan.Wait{wait}}}}
		},
	})
	body := get(h, "GET", "/api/v1/deploys").Body.String()
	if strings.ContainsAny(body, "\x1b\u009b") || !strings.Contains(body, `saas\u001b\u009b`) {
		t.Errorf("got %q", body)
	}
}

func TestPagesWorkBeforeTheFirstPass(t *testing.T) {
	h := web.New(t.Context(), web.Config{Store: func() state.Store { return nil }, Now: time.Now})
	for _, url := range []string{"/", "/forecast", "/history", "/deploys"} {
		if w := get(h, "GET", url); w.Code != http.StatusOK {
			t.Errorf("%s: %d %s", url, w.Code, w.Body)
		}
	}
}
