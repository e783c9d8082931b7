package demo_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"drover/internal/app/demo"
	"drover/internal/app/identity"
	"drover/internal/sim/ocmsim"
)

func TestAVisitorApprovesAndSeesTheUpgrade(t *testing.T) {
	scenario, err := demo.Shop(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	world, err := demo.Start(t.Context(), demo.Eventful(scenario))
	if err != nil {
		t.Fatal(err)
	}
	defer world.Close()
	outcome, err := world.Run(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	pages := world.Dashboard(t.Context(), outcome.Final, &identity.Gate{Loopback: true, Now: world.Sim.Now})
	want := func(method, path, form string, texts ...string) {
		t.Helper()
		r, answer := httptest.NewRequestWithContext(t.Context(), method, "http://localhost"+path, strings.NewReader(form)), httptest.NewRecorder()
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		pages.ServeHTTP(answer, r)
		for _, text := range texts {
			if !strings.Contains(answer.Body.String(), text) {
				t.Errorf("%s lacks %q:\n%.3000s", path, text, answer.Body)
			}
		}
	}
	want(http.MethodGet, "/waiting", "", "Approve 1.35.0", "Resume 4.21.5", "kind=skip")
	want(http.MethodGet, "/", "", "kind=approve&amp;org=shop&amp;sector=batch-prod&amp;", "cluster=prod-02&amp;kind=skip")
	want(http.MethodGet, "/api/v1/fleet", "", `"deadline"`)
	want(http.MethodGet, "/api/v1/clusters", "", `"endOfLife"`)

	before := world.Sim.EventCount()
	want(http.MethodPost, "/orders/new", "kind=approve&version=1.35.0&sector=batch-prod&reason=Try&key=k&step=confirm", "is in force", "visitor")
	if events := world.Sim.EventsFrom(before); !slices.ContainsFunc(events, func(e ocmsim.Event) bool { return e.Version == "1.35.0" }) {
		t.Errorf("no upgrade followed: %v", events)
	}
	want(http.MethodGet, "/api/v1/clusters?sector=batch-prod", "", `"status":"upgrading"`)
	want(http.MethodGet, "/api/v1/orders", "", `"by": "visitor"`)
	want(http.MethodGet, "/api/v1/upgrades/explain?cluster=prod-02", "", `"cluster": "prod-02"`)
}
