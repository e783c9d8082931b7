package web_test

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"drover/internal/app/demo"
	"drover/internal/app/web"
	"drover/internal/lib/version"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// largeWorld is 300 clusters on two minors, in two organizations, under a halt and two freezes.
func largeWorld(t *testing.T) *demo.World {
	const label = "sre-capabilities.aus."
	cluster := func(name, sector, soak, version string) ocmsim.Cluster {
		return ocmsim.Cluster{Name: name, Version: version, Labels: map[string]string{
			label + "workloads": "web", label + "schedule": "0 9 * * *", label + "sector": sector, label + "soak-days": soak,
		}}
	}
	shop := ocmsim.Organization{Name: "shop", Labels: map[string]string{label + "sector-deps.prod": "canary"}}
	shop.Clusters = append(shop.Clusters, cluster("canary-1", "canary", "0", "4.21.10"), cluster("canary-2", "canary", "0", "4.21.10"))
	for i := 1; i <= 297; i++ {
		shop.Clusters = append(shop.Clusters, cluster(fmt.Sprint("prod-", i), "prod", "7", "4.21.10"))
	}
	bank := ocmsim.Organization{ID: "bank", Name: "bank", Labels: map[string]string{label + "sector-deps.edge": "core"}, Clusters: []ocmsim.Cluster{cluster("vault", "core", "0", "4.19.3")}}
	world, err := demo.Start(t.Context(), demo.Scenario{Fleet: ocmsim.Fleet{
		Organizations: []ocmsim.Organization{shop, bank},
		Releases:      []ocmsim.Release{{Version: "4.19.3"}, {Version: "4.21.10"}, {Version: "4.21.11"}, {Version: "4.21.12"}},
	}})
	must(t, err)
	t.Cleanup(func() { _ = world.Close() })
	store, now := world.Reconciler.Store, world.Sim.Now()
	for _, o := range []brake.Order{
		{Kind: brake.OrderHalt, Version: version.MustParse("4.21.12"), Reason: "ingress drops"},
		{Kind: brake.OrderFreeze, Until: now.AddDate(0, 0, 2), Reason: "year end"},
		{Kind: brake.OrderFreeze, Until: now.AddDate(0, 0, 3), Reason: "audit", Match: brake.Selector{Clusters: []string{"vault"}}},
	} {
		o.At, o.By = now, "on-call"
		given, err := orders.Give(t.Context(), store, o)
		must(t, err)
		must(t, journal.Append(t.Context(), store, journal.OfOrder(journal.OrderGiven, given, o.By, o.Reason, now)))
	}
	return world
}

// largeFleet adds nine stuck upgrades, and an end of life that comes first for the last name.
func largeFleet(t *testing.T) http.Handler {
	world := largeWorld(t)
	result, now := world.Reconciler.Plan(t.Context(), world.Input), world.Sim.Now()
	for _, org := range result.Orgs {
		for i := range org.Rollouts[0].Standings {
			s := &org.Rollouts[0].Standings[i]
			s.Member.EndOfLife = now.AddDate(0, 0, 60)
			if s.Member.Name == "vault" {
				s.Member.EndOfLife = now.AddDate(0, 0, 10)
			}
			if regexp.MustCompile(`^prod-29[0-7]$|^prod-289$`).MatchString(s.Member.Name) {
				stuck := &plan.Upgrade{Version: version.MustParse("4.21.11"), NextRun: now.Add(-9 * time.Hour)}
				s.Status, s.Holds = plan.Stuck, append(s.Holds, plan.Hold{Reason: plan.HoldStuck, Upgrade: stuck, Since: stuck.NextRun})
			}
		}
	}
	return web.New(t.Context(), web.Config{
		Upgrades: func() *upgrade.Result { return result }, Store: func() state.Store { return world.Reconciler.Store }, Now: world.Sim.Now,
	})
}

// shows checks that an answer has the texts in this order. One that starts with ! must be nowhere.
func shows(t *testing.T, h http.Handler, url string, texts ...string) {
	t.Helper()
	body := html.UnescapeString(get(h, "GET", url).Body.String())
	rest := body
	for _, text := range texts {
		if unwanted, absent := strings.CutPrefix(text, "!"); absent {
			if strings.Contains(body, unwanted) {
				t.Errorf("%s has %q", url, unwanted)
			}
			continue
		}
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Errorf("%s lacks %q, or has it too early: %.1500s", url, text, body)
			return
		}
	}
}

func decode[T any](t *testing.T, h http.Handler, url string) (document T) {
	t.Helper()
	must(t, json.Unmarshal(get(h, "GET", url).Body.Bytes(), &document))
	return document
}

func TestPagesAnswer(t *testing.T) {
	h := largeFleet(t)
	clustersAt := func(query string) int {
		return len(decode[struct{ Clusters []struct{} }](t, h, "/api/v1/clusters"+query).Clusters)
	}

	t.Run("the forecast of a sector", func(t *testing.T) {
		type answer struct{ Done time.Time }
		canary, shop := decode[answer](t, h, "/api/v1/forecast?to=4.21.11&sector=canary"), decode[answer](t, h, "/api/v1/forecast?to=4.21.11&org=shop")
		if canary.Done.IsZero() || !canary.Done.Before(shop.Done) {
			t.Errorf("the canaries are done at %s, and all at %s", canary.Done, shop.Done)
		}
		shows(t, h, "/forecast?to=4.21.11&sector=canary", "2 of 2 clusters by "+canary.Done.Format(time.DateOnly), "!prod-1")
		shows(t, h, "/forecast?sector=canry", `There is no sector "canry"`, "There is no cluster to forecast")
		shows(t, h, "/api/v1/forecast?sector=canry", `"error":"There is no sector`)
	})
	t.Run("end of life by date", func(t *testing.T) {
		shows(t, h, "/", "End of life", "<b>4.19</b>", "1 cluster", "<b>4.21</b>", "299 clusters")
		shows(t, h, "/?sort=end-of-life", "<tbody>", "bank/vault", "shop/canary-1")
		shows(t, h, "/forecast", "300 clusters, the earliest first", "bank/vault", "shop/prod-297", "!The JSON has the rest")
		shows(t, h, "/api/v1/forecast", `"pastEndOfLife":[{"org":"bank"`)
	})
	t.Run("banners", func(t *testing.T) {
		shows(t, h, "/", "ingress drops", "drover upgrades lift 1", "year end", "drover upgrades lift 2", `href="/clusters/shop/id-prod-289"`, "7 more, on 7 clusters")
		type banner struct {
			Kind, Link string
			Clusters   int
		}
		for _, b := range decode[struct{ Brakes []banner }](t, h, "/api/v1/fleet").Brakes {
			if query := strings.TrimSuffix(b.Link[1:], "#list"); b.Kind != "stuck" && clustersAt(query) != b.Clusters {
				t.Errorf("%+v leads to %d clusters", b, clustersAt(query))
			}
		}
	})
	t.Run("any hold is a reason", func(t *testing.T) {
		if halted, frozen := clustersAt("?org=shop&reason=halted"), clustersAt("?org=shop&reason="+string(plan.HoldFrozen)); halted != 299 || frozen != 299 {
			t.Errorf("%d are halted and %d frozen", halted, frozen)
		}
		shows(t, h, "/?reason=halted", `<select name="reason">`, `<option value="halted" selected>`)
		shows(t, h, "/api/v1/clusters?reason=halt", `"unknownFilters":["There is no reason`)
	})
	t.Run("history", func(t *testing.T) {
		for _, query := range []string{"kind=halted", "q=halt+on-call", "q=on-call+halt", "version=4.21"} {
			shows(t, h, "/history?"+query, "ingress drops", "!year end")
		}
		shows(t, h, "/history?org=org-shop", "year end", "!audit")
		shows(t, h, "/history?org=bank", "audit")
		shows(t, h, "/api/v1/clusters/bank/vault", `"history":{"entries":[{"id":"order-given-3`)
		shows(t, h, "/api/v1/clusters/shop/prod-1", `"history":{"entries":[]`)
	})
	t.Run("forms keep what the URL says", func(t *testing.T) {
		shows(t, h, "/forecast?to=4.21", "<option selected>4.21</option>")
		shows(t, h, "/?status=upgrading", `<option value="upgrading" selected>`)
		shows(t, h, "/forecast?version=4.21", `name="version" size="10" value="4.21"`)
		shows(t, h, "/deploys?org=shop&page=2", `href="/deploys?org=shop&page=2&theme=dark"`)
		if minor, prefix := clustersAt("?version=4.21"), clustersAt("?version=4.2"); minor != 299 || prefix != 0 {
			t.Errorf("%d run 4.21, and %d run 4.2", minor, prefix)
		}
	})
	t.Run("names and JSON links", func(t *testing.T) {
		shows(t, h, "/api/v1/forecast", `"clusters":[`, `"prod-70"`, `"prod-188"`)
		shows(t, h, "/api/v1/clusters", `"prod-70"`, `"prod-188"`)
		shows(t, h, "/?q=8", "shop/prod-78<", "shop/prod-188<")
		shows(t, h, "/history?kind=halted&theme=dark", `href="/api/v1/history?kind=halted"`)
		shows(t, h, "/clusters/bank/vault", `href="/api/v1/clusters/bank/vault"`)
	})
}

func TestPagesAnswerInABrowser(t *testing.T) {
	b := newBrowser(t, largeFleet(t))
	b.do(chromedp.EmulateViewport(390, 800), chromedp.Navigate(b.base+"/forecast"))
	b.want("document.querySelector('.lane:not(.axis):last-of-type').innerText", "4.21.11")
	b.want(`[...document.querySelectorAll('.lane svg svg text')].every(t => t.getBBox().width + 5 <= Math.max(5, t.parentNode.width.baseVal.value))`, "true")
	b.want(`(() => {
		const link = document.querySelectorAll('.lane a')[40], axis = document.querySelector('.axis');
		scrollBy(0, link.getBoundingClientRect().top - 2);
		link.focus();
		return link.getBoundingClientRect().top >= axis.getBoundingClientRect().bottom;
	})()`, "true")

	b.do(chromedp.Navigate(b.base + "/?refresh=5"))
	b.leadsOn(chromedp.Click(chromedp.CSS("a.tile")))
	for range 2 {
		b.leadsOn(chromedp.Sleep(0))
		b.want("location.href", "refresh=5&status=")
	}
}
