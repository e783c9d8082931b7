package trigger

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"drover/internal/delivery/trigger/plan"
	"drover/internal/sim/testenv"
)

const (
	withSLO  = ", slos: [{$ref: /slo.yml}]"
	password = "s3cret-word"
)

// guardedPrometheus is a real one below a path, behind a proxy that wants the password as a token or as a login.
func guardedPrometheus(t *testing.T) (address string, queries *atomic.Int32) {
	host := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	process := testenv.Start(t, "prometheus", nil, "--config.file="+os.DevNull, "--storage.tsdb.path="+t.TempDir(), "--web.listen-address="+host)
	process.WaitFor(t, func() bool { return strings.Contains(process.Output(), "ready to receive") })
	queries = new(atomic.Int32)
	proxy := http.StripPrefix("/metrics", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: host}))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		queries.Add(1)
		if _, given, _ := r.BasicAuth(); given != password && r.Header.Get("Authorization") != "Bearer "+password {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error": "%s is wrong"}`, given)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/metrics", queries
}

func (w *world) slo(expr string, entries ...string) {
	w.write("slo", "/app-sre/slo-document-1.yml", fmt.Sprintf(
		"name: shop\nnamespaces: [{%s}]\nslos: [{name: up, expr: %q, SLOParameters: {window: 28d}, SLOTarget: 0.99}]", strings.Join(entries, "}, {"), expr))
}

func TestSLOsHoldAConfigChange(t *testing.T) {
	address, queries := guardedPrometheus(t)
	const onStage, onProd = "namespace: {$ref: /stage.yml}", "namespace: {$ref: /prod.yml}"
	login := ", prometheusAccess: {url: '" + address + "', username: {path: a, field: user}, password: {path: a, field: password}}"
	start := func(t *testing.T) *world {
		w := newWorld(t).only(plan.Configs)
		w.kubeToken = password
		w.write("east", "/openshift/cluster-1.yml", "name: east\nserverUrl: https://127.0.0.1:1\nautomationToken: {path: a, field: token}\nprometheusUrl: "+address)
		w.shop(stage+withSLO, prod)
		queries.Store(0)
		return w
	}

	t.Run("no value holds that target alone", func(t *testing.T) {
		w := start(t)
		w.shop(prod)
		w.pass(1, 0)
		for i, c := range [][2]string{
			{"up[{{ window }}]", `"matrix"`}, {"nothing", "no data"}, {"vector(0/0)", "NaN"}, {"1", "scalar"},
			{"up[{{ windw }}]", "windw"}, {"sum(", "400"}, {"", "no expr"},
		} {
			w.slo(c[0], onStage)
			w.shop(stage+withSLO, pinned("prod", fmt.Sprint(i)))
			contains(t, w.pass(1, 1).AllProblems().Text(), c[1])
			equal(t, w.stored(plan.Configs, base), "")
		}
	})
	t.Run("the lowest series decides, and equal passes", func(t *testing.T) {
		w := start(t)
		w.slo(`vector(1) or label_replace(vector(0.989), "a", "b", "", "")`, onStage)
		contains(t, w.pass(1, 0).Files[0].Waits[0].Text(), "SLO up of shop is at 0.989 in east/shop-stage, below its target of 0.99")
		w.slo("avg_over_time(vector(0.99)[{{ window }}:27d])", onStage+login)
		w.pass(1, 0)
		queries.Store(0)
		w.pass(0, 0)
		equal(t, queries.Load(), 0)
	})
	t.Run("another namespace is not asked about", func(t *testing.T) {
		w := start(t)
		w.slo("vector(0)", onProd)
		w.pass(2, 0)
		equal(t, queries.Load(), 0)
	})
	t.Run("a hotfix goes, and takes a held target along", func(t *testing.T) {
		w := start(t)
		w.write("app", "/app-sre/app-1.yml", fmt.Sprintf("name: shop\ncodeComponents: [{url: '%s', hotfixVersions: [%s]}]", w.repo.URL, strings.Repeat("a", 40)))
		w.slo("vector(0)", onStage, onProd)
		w.shop(stage+withSLO, pinned("stage", "a")+withSLO+", name: fix", prod+withSLO)
		contains(t, w.pass(1, 0).AllProblems().Text(), "the run in stage also deploys the change of api in east/shop-stage")
		equal(t, queries.Load(), 1)
	})
	t.Run("each entry has its own login", func(t *testing.T) {
		w := start(t)
		w.slo("vector(1)", onStage+login, onProd+", prometheusAccess: {url: '"+address+"'}")
		w.shop(stage+withSLO, prod+withSLO)
		contains(t, w.pass(1, 1).AllProblems().Text(), "in east/shop-prod: GET /metrics/api/v1/query: answered 401")
	})
	t.Run("a refused password is not shown", func(t *testing.T) {
		w := start(t)
		w.kubeToken = "wrong-s3cret"
		w.slo("vector(1)", onStage+login)
		equal(t, strings.Contains(w.pass(1, 1).AllProblems().Text(), "s3cret"), false)
	})
	t.Run("init asks nothing", func(t *testing.T) {
		w := start(t)
		w.slo("vector(0)", onStage)
		w.Init = true
		w.pass(0, 0)
		equal(t, queries.Load(), 0)
		contains(t, w.stored(plan.Configs, base), "vector(0)")
	})
}
