package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"drover/internal/app/jobs"
	"drover/internal/app/web"
	"drover/internal/data/clusterfile"
	"drover/internal/delivery/promotion"
	promotionplan "drover/internal/delivery/promotion/plan"
	"drover/internal/delivery/record"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/status"
	"drover/internal/runtime/state"
)

// deliveries has a service in each status that needs no cluster.
func deliveries(t *testing.T) http.Handler {
	now, store, set := time.Date(2031, 5, 6, 10, 30, 0, 0, time.UTC), state.NewMemory(), &saas.Set{}
	old, next := strings.Repeat("a1b2c3d4", 5), strings.Repeat("9f8e7d6c", 5)
	add := func(app, env, ref, subscribe, publish string) *saas.Target {
		file := &saas.File{Name: "saas-" + app, App: &saas.App{Name: app}}
		target := &saas.Target{
			File: file, Template: &saas.Template{Name: "api"}, Ref: ref,
			Promotion: &saas.Promotion{Subscribe: strings.Fields(subscribe), Publish: strings.Fields(publish)},
			Namespace: &saas.Namespace{Name: "api-" + env, App: file.App, Cluster: &clusterfile.Cluster{Name: "east"}, Environment: &saas.Environment{Name: env}},
		}
		file.Targets, set.Files = []*saas.Target{target}, append(set.Files, file)
		return target
	}
	start := func(target *saas.Target, commit string, ago time.Duration) *record.Deploy {
		d := &record.Deploy{Store: store, Targets: []record.Target{{Target: target, Commit: commit}}}
		must(t, d.Start(t.Context(), now.Add(-ago), now.Add(time.Hour-ago)))
		return d
	}
	deploy := func(target *saas.Target, commit, cause string) {
		must(t, start(target, commit, 5*time.Hour).End(t.Context(), now.Add(-5*time.Hour), cause, func(*saas.Target) bool { return true }))
	}
	deploy(add("shop", "production", old, "shop-tested", ""), old, "")
	deploy(add("shop", "stage", "main", "", "shop-stage-ok"), next, "")
	start(add("shop", "test", next, "shop-stage-ok", "shop-tested"), next, time.Minute)
	deploy(add(hostileName, "stage", "main", "", "odd-ok"), next, hostileReason)
	add(hostileName, "production", old, "odd-ok", "")
	start(add("tools", "stage", "main", "", ""), next, 2*time.Hour)
	add("tools", "production", old, "", "").Disable = true
	promotions := &promotion.Result{Subscribers: []*promotion.Subscriber{{
		SaasFile: "saas-shop", Template: "api", Cluster: "east", Namespace: "api-production", Environment: "production", From: old, To: next,
		Waits: []promotionplan.Wait{{Reason: promotionplan.Soaking, Message: "9f8e7d6 has soaked 0.2 of 1 days, until 2031-05-07 05:30"}},
	}}}
	return web.New(t.Context(), web.Config{
		Store: func() state.Store { return store }, Now: func() time.Time { return now },
		Deliveries: func() *status.Result { return jobs.LatestStatus(t.Context(), set, store, nil, promotions, now) },
	})
}

func TestASearchKeepsAWayWhole(t *testing.T) {
	body := get(deliveries(t), "GET", "/api/v1/deploys?q=SOAKED+production").Body.String()
	if strings.Count(body, `"stages"`) != 1 || strings.Count(body, `"saasFile":"saas-shop"`) != 3 || !strings.Contains(body, `"running":false`) {
		t.Errorf("got %s", body)
	}
}

func TestWaysInABrowser(t *testing.T) {
	b := newBrowser(t, deliveries(t))
	const shop = "[...document.querySelectorAll('.way')][1].querySelectorAll('.target')"
	for width, along := range map[int64]string{1280: "left", 390: "top"} {
		b.do(chromedp.EmulateViewport(width, 800), chromedp.Navigate(b.base+"/deploys"))
		b.want("[...document.querySelectorAll('.target .badge')].map(b => b.lastChild.textContent.trim())", "failed,unknown,deployed,deploying,up to date,interrupted,disabled")
		b.want("[..."+shop+"].map(t => t.querySelector('h3').firstChild.textContent.trim())", "stage,test,production")
		b.want("[..."+shop+"].map(t => t.getBoundingClientRect()."+along+").every((at, i, all) => !i || at > all[i-1])", "true")
		for _, text := range []string{hostileName, hostileReason, "has soaked 0.2 of 1 days", "after shop-tested"} {
			b.want("document.body.textContent", text)
		}
		b.want("document.querySelector('script, #injected, main img') === null", "true")
		b.want(fmt.Sprintf("document.documentElement.scrollWidth <= %d", width), "true")
	}
}
