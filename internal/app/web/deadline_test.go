package web_test

import (
	"strings"
	"testing"
	"time"

	"drover/internal/app/demo"
	"drover/internal/app/web"
	"drover/internal/lib/version"
	"drover/internal/runtime/state"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/route"
)

// strandedFleet has a canary that is beyond all that prod is offered, and no deadline.
func strandedFleet(t *testing.T) *upgrade.Result {
	cluster := func(name, version, soak string) ocmsim.Cluster {
		const label = "sre-capabilities.aus."
		return ocmsim.Cluster{Name: name, Version: version, Labels: map[string]string{
			label + "workloads": "web", label + "schedule": "0 9 * * *", label + "soak-days": soak,
		}}
	}
	world, err := demo.Start(t.Context(), demo.Scenario{Fleet: ocmsim.Fleet{
		Organizations: []ocmsim.Organization{{Name: "shop", Clusters: []ocmsim.Cluster{cluster("canary", "4.18.1", "0"), cluster("prod", "4.16.8", "7")}}},
		Releases:      []ocmsim.Release{{Version: "4.16.8"}, {Version: "4.16.9"}, {Version: "4.18.1"}},
	}})
	must(t, err)
	t.Cleanup(func() { _ = world.Close() })
	return world.Reconciler.Plan(t.Context(), world.Input)
}

func TestPagesShowStarvationAndGainedRisks(t *testing.T) {
	result := strandedFleet(t)
	for _, m := range result.Orgs[0].Rollouts[0].Members {
		if m.Name == "canary" {
			edge := route.Edge{From: version.MustParse("4.17.1"), To: m.Version, Risks: []route.Risk{{Name: "EgressLoss", URL: "https://example.com/egress"}}}
			m.Graph.Graph, m.Memory.Took = route.New(nil, []route.Edge{edge}), &plan.TakenEdge{From: edge.From, To: edge.To}
		}
	}
	h := web.New(t.Context(), web.Config{Upgrades: func() *upgrade.Result { return result }, Store: func() state.Store { return nil }, Now: time.Now})
	for _, c := range []struct{ url, want string }{
		{"/", "starves"},
		{"/", "canary took the edge from 4.17.1 to 4.18.1, which has since gained the risk EgressLoss"},
		{"/api/v1/fleet", `"advisories":[`},
		{"/clusters/shop/canary", `<a href="https://example.com/egress">`},
	} {
		if body := get(h, "GET", c.url).Body.String(); !strings.Contains(body, c.want) {
			t.Errorf("%s lacks %q: %.2500s", c.url, c.want, body)
		}
	}
}

func TestWithoutADeadlineNothingIsForecast(t *testing.T) {
	result := strandedFleet(t)
	h := web.New(t.Context(), web.Config{Upgrades: func() *upgrade.Result { return result }, Now: time.Now, Store: func() state.Store {
		t.Error("a forecast read the journal")
		return nil
	}})
	if judged, err := h.JudgeDeadlines(t.Context()); judged != nil || err != nil {
		t.Errorf("got %v, %v", judged, err)
	}
}
