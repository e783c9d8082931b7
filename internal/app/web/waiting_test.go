package web_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"drover/internal/app/demo"
	"drover/internal/app/web"
	"drover/internal/lib/version"
	"drover/internal/policy/brake"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

func TestWhatWaitsForAPerson(t *testing.T) {
	labels := map[string]string{"sre-capabilities.aus.workloads": "web", "sre-capabilities.aus.schedule": "0 * * * *", "sre-capabilities.aus.soak-days": "0"}
	world, err := demo.Start(t.Context(), demo.Scenario{Length: time.Hour, Step: time.Hour, Fleet: ocmsim.Fleet{
		Organizations: []ocmsim.Organization{{Name: "shop", Clusters: []ocmsim.Cluster{{Name: "one", Version: "4.17.8", Labels: labels}}}},
		Releases:      []ocmsim.Release{{Version: "4.17.8"}, {Version: "4.18.1", Channels: []string{"stable-4.17", "stable-4.18"}}},
		Gates:         []ocmsim.Gate{{Minor: "4.18", Label: "example.com/removed-apis"}},
	}})
	must(t, err)
	defer world.Close()
	result := &upgrade.Result{}
	read := func(path string) string {
		pages := web.New(t.Context(), web.Config{Upgrades: func() *upgrade.Result { return result }, Now: world.Sim.Now})
		answer := httptest.NewRecorder()
		pages.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		return answer.Body.String()
	}
	if page := read("/waiting"); strings.Contains(page, "Nothing waits") || !strings.Contains(page, "No pass") {
		t.Errorf("before the first pass:\n%s", page)
	}

	result = world.Reconciler.Plan(t.Context(), world.Input)
	running, err := version.Parse("4.17.8")
	must(t, err)
	check := func(name string, answer plan.Answer) plan.Hold {
		return plan.Hold{Reason: plan.HoldCheck, Check: &plan.CheckRun{Name: name, When: brake.After, Version: running, Answer: answer}}
	}
	standing := &result.Orgs[0].Rollouts[0].Standings[0]
	standing.Holds = append(standing.Holds, plan.Hold{Reason: plan.HoldIdentity, Detail: "its id has changed"},
		check("smoke", plan.Answer{Result: plan.Fail, Message: hostileReason, URL: "javascript:alert(1)"}), check("patient", plan.Answer{Result: plan.Pending}))

	listed := read("/api/v1/waiting")
	for _, text := range []string{`"reason":"gate"`, `"reason":"check"`, `"reason":"identity"`, `"kind":"resume","version":"4.17.8"`, `"kind":"accept"`} {
		if !strings.Contains(listed, text) {
			t.Errorf("%s is not in %s", text, listed)
		}
	}
	page := read("/waiting")
	for _, text := range []string{"patient", "<script", `href="javascript`} {
		if !strings.Contains(page, "smoke") || strings.Contains(page, text) {
			t.Errorf("want the check smoke, and no %s:\n%s", text, page)
		}
	}
}
