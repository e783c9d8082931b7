package trigger

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"drover/internal/client/kube"
	"drover/internal/client/webhook"
	"drover/internal/data/clusterfile"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/runtime/state"
	"drover/internal/sim/kubetest"
)

func (w *world) reset() {
	w.Store = state.NewMemory()
	must(w.t, markInitialized(w.t.Context(), w.Store))
}

func TestAKillAtAnyWriteNeitherLosesNorRepeats(t *testing.T) {
	w := newWorld(t)
	w.shop(pinned("stage", "a")+", name: a", pinned("stage", "a")+", name: b", pinned("prod", "a"))
	for _, lands := range []bool{false, true} {
		for n, survived := 1, false; !survived; n++ {
			w.reset()
			store := w.Store
			process := &dying{Store: store, left: n, lands: lands}
			w.Store, w.runs = process, &fakeRuns{}
			w.Apply(t.Context(), w.input())
			survived = process.left > 0
			w.Store, w.now = store, w.now.Add(2*lockTTL)
			problems := w.Apply(t.Context(), w.input()).AllProblems()
			if len(w.runs.started) != 2 || problems.Failed() {
				t.Fatalf("killed at write %d (landed: %v): %d runs: %s", n, lands, len(w.runs.started), problems.Text())
			}
			w.Store = &dying{Store: store}
			w.pass(0, 0)
		}
	}
}

func TestAChangeThatComesAgainFiresAgain(t *testing.T) {
	w := newWorld(t)
	for _, digit := range []string{"a", "b", "a", "b"} {
		w.shop(pinned("stage", digit))
		w.pass(1, 0)
	}
	equal(t, len(w.runs.started), 4)
}

func TestAnOpenIntentComesBeforeANewerChange(t *testing.T) {
	w := newWorld(t)
	w.shop(pinned("stage", "a"))
	w.runs.fail = func(plan.Action) error { return errors.New("down") }
	id := w.pass(0, 1).Files[0].Runs[0].ID
	equal(t, w.stored(plan.Configs, base), "")
	w.shop(pinned("stage", "b"))
	w.pass(0, 1)
	planned := w.Plan(t.Context(), w.input()).Files[0].Runs
	equal(t, planned[0].Resumed, true)
	w.runs.fail = nil
	w.pass(2, 0)
	equal(t, w.runs.started[0].ID, id)
	equal(t, w.runs.started[1].ID, planned[1].ID)
	w.pass(0, 0)
}

func TestAnIntentThatCannotStartGivesWay(t *testing.T) {
	for wait, failure := range map[time.Duration]error{0: RefusedError{errors.New("invalid")}, plan.Patience: errors.New("down")} {
		w := newWorld(t)
		w.runs.fail = func(a plan.Action) error { return map[byte]error{'a': failure}[a.Ref[0]] }
		w.shop(pinned("stage", "a")+", name: x", pinned("stage", "c"))
		w.pass(0, 1)
		w.now = w.now.Add(wait)
		w.shop(pinned("stage", "b")+", name: x", pinned("stage", "c"))
		equal(t, w.pass(1, 0).Files[0].Runs[0].Status, Superseded)
		w.pass(0, 0)
	}
}

func TestPassesSideBySideFireOnce(t *testing.T) {
	w := newWorld(t)
	w.LockWait = time.Minute
	w.shop(pinned("stage", "a"))
	starts := 0
	w.runs.fail = func(plan.Action) error { starts++; return nil }
	var passes sync.WaitGroup
	for range 3 {
		in := w.input()
		passes.Go(func() { equal(t, w.Apply(t.Context(), in).Summary().Errors, 0) })
	}
	passes.Wait()
	equal(t, starts, 1)
}

func TestAWebhookIsRetriedWithTheSameID(t *testing.T) {
	ids := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		contains(t, string(body), `{"kind":"start-pipeline","saasFile":"saas-shop","environment":"stage"`)
		equal(t, r.Header.Get(webhook.SignatureHeader), webhook.Signature("key", body))
		ids <- r.Header.Get(webhook.DeliveryHeader)
		if len(ids) == 1 {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer server.Close()
	w := newWorld(t)
	w.runs, w.outside.Webhook = nil, &webhook.Config{URL: server.URL, Secret: "key"}
	w.shop(stage)
	w.pass(0, 1)
	id := w.pass(1, 0).Files[0].Runs[0].ID
	w.pass(0, 0)
	equal(t, len(ids), 2)
	equal(t, <-ids+" "+<-ids, id+" "+id)
}

func TestTektonRunsWaitForThePipelineAndAreFoundAgain(t *testing.T) {
	server := kubetest.Start(t)
	pipelines := kube.Collection{Group: "tekton.dev", Version: "v1", Resource: "pipelines", Namespace: "shop-prod"}
	runs := pipelines
	runs.Resource = "pipelineruns"
	server.CreateNamespace(t, runs.Namespace)
	server.CreateCRD(t, pipelines, "Pipeline", "")
	server.CreateCRD(t, runs, "PipelineRun", "")
	w := newWorld(t).only(plan.Configs)
	w.runs, w.kubeToken, w.outside.Kube = nil, server.Token, kube.NewPool("test", server.Getenv)
	w.saasFile("saas-shop", w.repo.URL, "timeout: 1d", stage)
	contains(t, w.pass(0, 1).AllProblems().Text(), "there is no automationToken")

	w.write("east", clusterfile.Schema, "name: east\nconsoleUrl: https://console.example\nautomationToken: {path: a, field: b}\nserverUrl: "+server.URL)
	w.Store = &dying{Store: w.Store}
	equal(t, w.pass(0, 0).Files[0].Waits[0].Reason, plan.PipelineMissing)

	server.Must(t, "POST", kubetest.Path(pipelines), `{"apiVersion":"tekton.dev/v1","kind":"Pipeline","metadata":{"name":"o-deploy-saas-shop"}}`, nil)
	for range 2 { // The second time, the store is as it was before the first.
		w.reset()
		w.pass(1, 0)
	}
	var found []pipelineRun
	must(t, server.Client(t, server.Token).List(t.Context(), runs, "qontract.env_name=stage,qontract.target_ref=main", &found))
	equal(t, len(found), 1)
	equal(t, found[0].Metadata.GenerateName, "saas-shop-stage-")
	equal(t, fmt.Sprint(found[0].Spec), "{{o-deploy-saas-shop} [{saas_file_name saas-shop} {env_name stage} "+
		"{tkn_cluster_console_url https://console.example} {tkn_namespace_name shop-prod}] map[pipeline:0 tasks:24h]}")
}
