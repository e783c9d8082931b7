package cli_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"drover/internal/app/cli"
	"drover/internal/delivery/manifest"
	"drover/internal/delivery/queue"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/runtime/state"
	"drover/internal/sim/kubetest"
)

func TestStatusAndHistoryFollowACommit(t *testing.T) {
	s := startRealShop(t)
	stopRollouts := s.rollOut()
	first := s.release()
	s.run(3, "deploy status --detailed-exitcode", `stage .* `+first[:7]+` \(main\) +unknown +unknown\n`, "2 targets: 2 unknown", "may well be running")
	s.run(0, "deploy history", "no such deploy")
	s.run(1, "deploy status --env-name stag", `environment is named "stag".*stage`)
	s.run(2, "deploy status --status fialed", "failed")

	s.pass(0, "apply", "--init")
	s.run(0, applyStage+" --trigger-reason =push")
	s.run(0, "deploy status --env-name stage --detailed-exitcode", first[:7]+` \(main\) +`+first[:7]+" .*2031.* up-to-date")
	s.run(0, "deploy status --env-name production", "unknown +soaking", "promotion: "+first[:7]+" has soaked 0 of 1 days")
	s.now = s.now.Add(25 * time.Hour)
	s.run(0, "deploy status --env-name production", "promotion due")
	s.edit(shopSaas, examplePin, first)
	s.run(0, "deploy status --env-name production", "trigger due", "due for configs")
	s.run(0, applyProd)

	// A commit on its way is no drift; a change by hand is.
	second := s.repo.Push(t, "main", map[string]string{"deploy/template.yml": s.replaced(s.read("template.yml"), "objects:", service("new"), "port: 80", "port: 81")})
	s.writes()
	if text := s.run(0, "deploy status --drift", "behind +images-missing", "not built yet: .*acme/api:"+second[:7], "1 up-to-date, 1 behind"); strings.Contains(text, "cluster:") {
		t.Error("a commit that is not deployed counts as drift")
	}
	s.wantNoWrite("status")
	s.cluster.Must(t, http.MethodPatch, kubetest.Path(shopDeployments("shop-prod"))+"/shop", `{"spec": {"replicas": 9}}`, nil)
	s.cluster.Must(t, http.MethodDelete, "/api/v1/namespaces/shop-prod/services/shop", "", nil)
	s.run(3, "deploy status --drift --status drifted --detailed-exitcode", "Deployment/shop is changed", "Service/shop is missing", "1 target: 1 drifted")
	s.run(0, "deploy status --env-name production", "1 up-to-date")

	undo := s.edit(shopSaas, first, second)
	s.run(0, "deploy status --env-name production", "behind .*gate", "deploy: .*no success for "+second)
	undo()

	// A failure before any write leaves the old commit deployed, and a failed rollout the new one.
	s.now = s.now.Add(time.Minute)
	s.run(1, applyStage)
	s.run(0, "deploy status --env-name stage", second[:7]+` \(main\) +`+first[:7]+" .* failed", "the deploy of "+second[:7]+" failed: .*acme/api")
	stopRollouts()
	s.now = s.now.Add(time.Minute)
	third := s.release("objects:", service("third"))
	s.run(1, "deploy apply --saas-file-name saas-shop --env-name stage --timeout 3s")
	stdout, _ := s.streams(0, "deploy", "status", "--namespace", "shop-stage", "-o", "json")
	var doc struct {
		Targets []struct {
			Wanted, Status string
			Deployed       struct{ Commit, Result string }
			Good           []struct{ Commit string }
		}
	}
	if err := json.Unmarshal([]byte(stdout), &doc); err != nil {
		t.Fatal(err)
	}
	if got := doc.Targets[0]; got.Wanted != third || got.Status != "failed" || got.Deployed.Commit != third || len(got.Good) != 1 || got.Good[0].Commit != first {
		t.Errorf("stage is %+v", got)
	}

	for line, want := range map[string]int{
		"": 8, "--kind failed": 2, "--env-name production": 2, "--commit " + first[:7]: 4, "--since 1h": 6, "--until 1h": 2, "--limit 1": 1, "--cluster west": 0,
	} {
		if got := strings.Count(s.run(0, "deploy history "+line), "  shop in east/"); got != want {
			t.Errorf("history %s has %d entries, want %d", line, got, want)
		}
	}
	s.run(0, "deploy history -o csv", "started,drover,saas-shop,stage,shop,,east,shop-stage,main,"+first+",false,Reason: =push")
	s.run(2, "deploy history --since 1h --until 2h", "must be before")
	s.run(0, "upgrades history", "no such entry")

	s.wantDashboard(`"ways":\[\{"app":"shop","stages":\[\{"channels":\[\].*"wanted":"`+third+`","status":"failed".*"channels":\["shop-stage-ok"\].*"step":"promotion"`, "--jobs", "triggers,promotions", "--dry-run")
}

// wantDashboard runs the service until the JSON of its deploys page matches.
func (s *realShop) wantDashboard(pattern string, flags ...string) {
	listener, err := new(net.ListenConfig).Listen(s.t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		s.t.Fatal(err)
	}
	address := listener.Addr().String()
	_ = listener.Close()
	env := exampleEnv(io.Discard, io.Discard, map[string]string{
		"HOME": s.dir, "AWS_EC2_METADATA_DISABLED": "true", "SSL_CERT_FILE": s.cluster.CAFile,
		"DROVER_DATA": s.dir, "DROVER_CONFIG": filepath.Join(s.dir, "config.toml"), "DROVER_STATE": filepath.Join(s.dir, "state.db"),
	})
	env.Now = func() time.Time { return s.now }
	ctx, stop := context.WithTimeout(s.t.Context(), time.Minute)
	defer stop()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer stop()
		cli.Main(ctx, append([]string{"run", "--listen", address}, flags...), env)
	}()
	var body []byte
	for ctx.Err() == nil && !regexp.MustCompile(pattern).Match(body) {
		time.Sleep(200 * time.Millisecond)
		if response, err := http.Get("http://" + address + "/api/v1/deploys"); err == nil {
			body, _ = io.ReadAll(response.Body)
			_ = response.Body.Close()
		}
	}
	stop()
	<-done
	wantText(s.t, string(body), pattern)
}

func TestGeneratedValuesAreNoDrift(t *testing.T) {
	s := startRealShop(t)
	s.rollOut()
	s.release("objects:", service(`"run-${RUN}"`), "parameters:", "parameters:\n- {name: RUN, generate: expression, from: '[a-z]{12}'}")
	s.run(0, applyStage)
	s.run(0, "deploy status --env-name stage --drift --detailed-exitcode", "1 up-to-date")
}

func TestDriftOnlyReads(t *testing.T) {
	s := startRealShop(t)
	s.rollOut()
	s.edit(shopSaas, "resourceTemplates:", "compare: false\nresourceTemplates:")
	s.release()
	s.run(0, applyStage)
	const drift = "deploy status --env-name stage --drift --detailed-exitcode"
	s.run(0, drift, "1 up-to-date")

	// More is left over than a deploy would prune.
	for _, name := range []string{"a", "b", "c"} {
		stray := manifest.Object{"apiVersion": "v1", "kind": "Service", "metadata": map[string]any{"name": name}}
		stray.Set([]any{map[string]any{"port": 1}}, "spec", "ports")
		body, _ := json.Marshal(stray.Stamped("saas-shop", "sum", s.now))
		s.cluster.Must(t, http.MethodPost, "/api/v1/namespaces/shop-stage/services", string(body), nil)
	}
	s.cluster.Must(t, http.MethodPatch, kubetest.Path(shopDeployments("shop-stage"))+"/shop", `{"spec": {"replicas": 9}}`, nil)
	s.writes()
	s.run(3, drift, "Deployment/shop is changed", "Service/c is left over")
	want := map[string]int{"list deployments shop-stage": 1, "list services shop-stage": 1}
	if got := s.cluster.Requests(t); !maps.Equal(got, want) {
		t.Errorf("the requests are %v, want %v", got, want)
	}
}

func TestStatusShowsAFreeze(t *testing.T) {
	s := startRealShop(t)
	s.rollOut()
	s.stageFor(25)
	s.pass(0, "apply", "--init")
	s.edit(shopSaas, "REPLICAS: 3", "REPLICAS: 4")
	s.run(0, "upgrades freeze --covers triggers,promotions --environment production --until 1h --reason Sale --by ann")
	s.run(0, "deploy status --env-name production", "promotion: promotions are frozen until .*Sale", "trigger: .*triggers are frozen until .*Sale")
	s.now = s.now.Add(2 * time.Hour)
	s.run(0, "deploy status --env-name production", "promotion due", "trigger due")
}

func TestStatusShowsTheQueueAndWhatCannotBeRead(t *testing.T) {
	s := startRealShop(t)
	s.rollOut()
	s.release()
	s.pass(0, "apply", "--init")
	commit := s.release("port: 80", "port: 81")
	s.pass(0, "apply", "--queue")
	s.run(0, "deploy status --env-name stage", "unknown +deploy queued\n", "for images has been queued since 2031")
	s.run(0, "run --once --jobs deploys")
	s.run(0, "deploy status --env-name stage", commit[:7]+" .*up-to-date\n")

	store, err := state.OpenSQLite(filepath.Join(s.dir, "state.db"), false)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	deploys, key := queue.Queue{Store: store}, queue.Key{SaasFile: "saas-shop", Environment: "stage"}
	err = deploys.Add(t.Context(), plan.Action{SaasFile: key.SaasFile, Environment: key.Environment, ID: "1", Trigger: plan.Configs}, s.now)
	_, unbegun := deploys.Begin(t.Context(), key, "1")
	_, unwritten := store.Put(t.Context(), "drover/deployed/saas-shop/production", []byte(`{"format": 99}`), "")
	if err := errors.Join(err, unbegun, unwritten); err != nil {
		t.Fatal(err)
	}
	s.run(1, "deploy status", "up-to-date +deploy running", "its record cannot be read", "error: .*drover/deployed/saas-shop/production")

	// A record that cannot be kept does not stop a deploy.
	s.edit(shopSaas, examplePin, commit, ", soakDays: 1", "")
	s.run(0, applyProd, "2 created", "warning: .*the deploy is not recorded")

	s.edit(shopSaas, "ref: main", "ref: stable")
	s.run(1, "deploy status --env-name stage", "stable +"+commit[:7], "error: .*stable")
}

func TestARecordedCauseHasNoSecret(t *testing.T) {
	s := startRealShop(t)
	s.rollOut()
	s.write("config.toml", s.read("config.toml")+"[secrets.db]\npw = \""+shopSecret+"\"\n")
	s.edit(shopSaas, "resourceTemplates:", "secretParameters: [{name: PW, secret: {path: secrets/db, field: pw}}]\nresourceTemplates:")
	// The server quotes a value that it refuses.
	s.release("objects:", s.replaced(service("odd"), "spec: {", `spec: {type: "${PW}", `), "parameters:", "parameters:\n- {name: PW}")
	s.run(1, applyStage, "Unsupported value")
	s.run(0, "deploy status --env-name stage -o json", "Unsupported value")
	s.run(0, "deploy history -o json", "Unsupported value")
}
