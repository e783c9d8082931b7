package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/delivery/manifest"
	"drover/internal/delivery/template"
)

const (
	planStage  = "deploy plan --saas-file-name saas-shop --env-name stage"
	applyStage = "deploy apply --saas-file-name saas-shop --env-name stage --timeout 1m"
	applyProd  = "deploy apply --saas-file-name saas-shop --env-name production --timeout 1m"
	examplePin = "0123456789abcdef0123456789abcdef01234567"
)

// service is one more object for the example's template.
func service(name string) string {
	return fmt.Sprintf("objects:\n- {apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {ports: [{port: 1}]}}", name)
}

func (s *realShop) wantNoWrite(after string) {
	s.t.Helper()
	if writes := s.writes(); writes != nil {
		s.t.Errorf("%s wrote: %v", after, writes)
	}
}

func TestFromCommitToProduction(t *testing.T) {
	s := startRealShop(t)
	s.rollOut()
	first := s.release("objects:", service("old"), "          resources:", "          env: [{name: DEBUG, value: \"1\"}]\n          resources:")
	s.edit(shopSaas, examplePin, first)
	s.pass(0, "apply", "--init")

	// Stage as qontract-reconcile leaves it: annotated, and applied by kubectl.
	rendered, _ := s.streams(0, "deploy", "render", "--saas-file-name", "saas-shop", "--env-name", "stage", "-o", "json")
	var list struct{ Items []manifest.Object }
	if err := json.Unmarshal([]byte(rendered), &list); err != nil {
		t.Fatal(err)
	}
	cart := list.Items[0].Copy()
	cart.Set("cart", "metadata", "name")
	var objects []byte
	for _, o := range append(list.Items, cart) {
		template.Numbers(map[string]any(o))
		sum, _ := o.Sum()
		text, _ := json.Marshal(o.Stamped(map[bool]string{false: "saas-shop", true: "saas-cart"}[o.Name() == "cart"], sum, s.now))
		objects = append(objects, text...)
	}
	s.kubectlApply("shop-stage", string(objects))
	s.run(0, planStage+" --detailed-exitcode", "0 to create, 0 to update, 0 to delete, 3 unchanged")
	cartBefore := s.live("services", "shop-stage", "cart").Meta("resourceVersion")

	second := s.repo.Push(t, "main", map[string]string{"deploy/template.yml": s.read("template.yml")})
	s.registry.Push(t, "acme/api", second[:7])
	s.run(1, applyStage, `saas.yml:\d+: target .*shop-stage.*acme/web:`+second[:7])
	s.run(0, "promotions plan", "the last deploy of "+second[:7]+" by .* failed")
	s.wantNoWrite("a deploy without its image")
	s.registry.Push(t, "acme/web", second[:7])

	s.run(0, "upgrades freeze --covers triggers --environment stage --until 1h --reason Sale --by ann")
	s.run(0, "triggers apply", "triggers are frozen until .*Sale")
	s.now = s.now.Add(2 * time.Hour)
	s.pass(0, "apply")
	if len(s.runs()) != 1 || !slices.Equal(s.writes(), []string{"create pipelineruns shop-pipelines"}) {
		t.Fatalf("after the freeze, the runs are %+v", s.runs())
	}

	s.run(3, planStage+" --detailed-exitcode", `~ update Deployment/shop in east/shop-stage`, `- +- name: DEBUG`, `\+ .*acme/api:`+second[:7], `- delete Service/old`)
	s.wantNoWrite("plan")
	s.run(0, applyStage, "0 created, 1 updated, 1 deleted, 1 unchanged")
	if pod := fmt.Sprint(manifest.Get(s.live("deployments", "shop-stage", "shop"), "spec")); strings.Contains(pod, "DEBUG") || !strings.Contains(pod, second[:7]) {
		t.Errorf("the Deployment has %s", pod)
	}
	if s.live("services", "shop-stage", "old") != nil || s.live("services", "shop-stage", "cart").Meta("resourceVersion") != cartBefore {
		t.Error("the removed Service is still there, or the other file's has changed")
	}
	s.writes()
	s.now = s.now.Add(12 * time.Hour)
	s.run(0, applyStage, "0 created, 0 updated, 0 deleted, 2 unchanged")
	s.wantNoWrite("a second apply")

	// The second apply has not started the soak again, and a ref moved by hand meets the same gate.
	before := s.read(shopSaas)
	s.run(0, "promotions apply", "has soaked 0.5 of 1 days, until .*12:30", "0 promoted.*1 waiting")
	undo := s.edit(shopSaas, first, second)
	s.run(1, applyProd, "the promotion gate stops the whole deploy: .*has soaked 0.5")
	s.wantNoWrite("a deploy that the gate stops")
	undo()

	s.now = s.now.Add(12 * time.Hour)
	s.run(0, "upgrades freeze --covers promotions --saas-file saas-shop --until 1h --reason Sale --by ann")
	s.run(0, "promotions apply", "promotions are frozen until")
	s.now = s.now.Add(time.Hour)
	s.run(3, "promotions plan --detailed-exitcode", first[:7]+" -> "+second[:7])
	if s.read(shopSaas) != before {
		t.Fatal("the file has changed too early")
	}
	s.run(0, "run --once --jobs promotions --listen 127.0.0.1:0", "promoted")
	if got := s.read(shopSaas); got != strings.Replace(before, first, second, 1) {
		t.Fatalf("the promoted file is:\n%s", got)
	}
	s.run(0, "promotions apply", "0 waiting, 1 up to date")
	s.run(0, "triggers apply", "production")
	s.run(0, applyProd, "2 created")
	if d := s.live("deployments", "shop-prod", "shop"); manifest.Get(d, "status", "readyReplicas") != 3.0 || d.Annotation(manifest.CallerKey) != "saas-shop" {
		t.Errorf("production has %v", d)
	}
}

func TestDeployFailures(t *testing.T) {
	s := startRealShop(t)
	stop := s.rollOut()
	s.release("objects:", service("old"))
	s.run(0, applyStage, "3 created")
	s.writes()
	const stage = "  - namespace: {$ref: /shop/shop-stage.yml}\n"

	// A disabled target keeps its namespace from being pruned.
	s.release()
	undo := s.edit(shopSaas, stage, stage+"    name: off-duty\n    ref: main\n    disable: true\n"+stage)
	s.run(0, applyStage, `nothing is pruned, since the target at .*saas.yml:\d+ is disabled`)
	undo()

	// An error anywhere holds back pruning, and the sound target is still applied.
	s.release("port: 80", "port: 81")
	undo = s.edit(shopSaas, "resourceTemplates:\n", "resourceTemplates:\n- {name: bad, url: "+s.repo.URL+", path: /deploy/template.yml, targets: [{namespace: {$ref: /shop/shop-stage.yml}, ref: main}]}\n")
	s.run(1, applyStage, `saas.yml:\d+: target bad.*template.yml:5: parameter REGISTRY is required`, "nothing is pruned", "2 updated, 0 deleted")
	undo()
	s.release("port: 80", "port: 99999")
	s.run(1, applyStage, "update Service/shop .*failed", "delete Service/old .*skipped")
	s.writes()

	s.release("apiVersion: apps/v1", "apiVersion: app/v1")
	s.run(1, applyStage, "does not serve app/v1 Deployment", "delete Deployment/shop .*skipped")
	s.writes()

	// A missing Secret or a broken template fails the deploy.
	s.release("          resources:", "          envFrom: [{secretRef: {name: db}}]\n          resources:", "port: 80", "port: 82")
	s.run(1, applyStage, "uses Secret/db, which is neither rendered nor there")
	broken := s.release("objects:", "objects: [")
	s.run(1, applyStage, `template.yml:\d+`)
	s.run(0, "promotions plan", "the last deploy of "+broken[:7])

	s.release()
	undo = s.edit("config.toml", s.cluster.Token, "expired")
	s.run(1, applyStage, "cluster east: it gets no changes, since it cannot be read")
	undo()
	s.run(1, "deploy plan --saas-file-name saas-shop --env-name stag", `no target in an environment "stag".*stage`)
	s.wantNoWrite("a failed deploy")

	// The old status is no success, and neither is a repeat that changes nothing.
	stop()
	s.run(1, applyStage+" --timeout 1s", "has not rolled out within .*its controller has not seen generation")
	generation := manifest.Get(s.live("deployments", "shop-stage", "shop"), "metadata", "generation")
	s.cluster.SetStatus(t, shopDeployments("shop-stage"), "shop", fmt.Sprintf(
		`{"observedGeneration": %v, "replicas": 2, "conditions": [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]}`, generation))
	s.run(1, applyStage, "its rollout failed: ProgressDeadlineExceeded", "0 updated")
	s.run(0, "promotions plan", "the last deploy of .* failed")

	s.edit(shopSaas, "    ref: main\n", "    ref: main\n    delete: true\n")
	s.run(0, applyStage, "2 deleted")
	if s.live("deployments", "shop-stage", "shop") != nil {
		t.Error("delete: true has left the Deployment")
	}
}

func TestDeployProvidersAndSecrets(t *testing.T) {
	s := startRealShop(t)
	var told []string
	slack := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		told = append(told, r.Header.Get("Authorization")+" "+string(body))
		fmt.Fprint(w, `{"ok": true}`)
	}))
	defer slack.Close()
	secret := "{apiVersion: v1, kind: Secret, metadata: {name: db}, type: Opaque, stringData: {pw: '${PW}', extra: x}}"
	files := map[string]string{
		"t.yml":                   "{kind: Template, parameters: [{name: PW}], objects: [" + secret + "]}",
		"plain/a.yml":             "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: '${PW}'}}\n---\n{apiVersion: v1, kind: Service, metadata: {name: unmanaged}}",
		"plain/big.json":          `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "big"}, "data": {"k": "` + strings.Repeat("x", 300_000) + `"}}`,
		"plain/tekton.yml":        "{apiVersion: tekton.dev/v1, kind: Pipeline, metadata: {name: p}, spec: {old: 1, kept: 1}}",
		"chart/Chart.yaml":        "{apiVersion: v2, name: c, version: 1.0.0, dependencies: [{name: lib, version: 1.0.0, repository: 'file://../lib'}]}",
		"chart/templates/cm.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: chart\ndata:\n  k: {{ .Release.Namespace }}-{{ .Values.nested.on }}-{{ .Values.PW }}",
		"lib/Chart.yaml":          "{apiVersion: v2, name: lib, version: 1.0.0}",
	}
	s.repo.Push(t, "main", files)
	s.write("config.toml", s.read("config.toml")+"[secrets.db]\npw = \""+shopSecret+"\"\nslack = \"xoxb-bot\"\n")
	s.write("data/slack.yml", "$schema: /dependencies/slack-workspace-1.yml\nname: acme\ntoken: {path: secrets/db, field: slack}")
	head, _, _ := strings.Cut(s.replaced(s.read(shopSaas), "[Deployment, Service]", "[Secret, ConfigMap, Pipeline.tekton.dev]"), "resourceTemplates:")
	s.write(shopSaas, head+strings.ReplaceAll(`secretParameters: [{name: PW, secret: {path: secrets/db, field: pw}}]
slack: {workspace: {$ref: /slack.yml}, channel: shop, output: events, notifications: {start: true}}
resourceTemplates:
- {name: t, path: /t.yml, REST}]}
- {name: plain, path: /plain, provider: directory, REST}]}
- {name: chart, path: /chart, provider: helm, parameters: {nested: {"on": true}}, REST, promotion: {publish: [chart-ok]}}]}
`, "REST", "url: "+s.repo.URL+", targets: [{namespace: {$ref: /shop/shop-stage.yml}, ref: main"))

	// Secret parameters reach the cluster, and are hidden in the output.
	s.run(0, "deploy render --saas-file-name saas-shop --env-name stage", `pw: \(hidden\)`, `shop-stage-true-\(hidden\)`, "Service/unmanaged is left out")
	apply := applyStage + " --slack-api-url " + slack.URL
	s.run(0, apply+" --trigger-reason a-commit", "5 created")
	for name, want := range map[string]string{"a": "${PW}", "chart": "shop-stage-true-" + shopSecret} {
		if got := manifest.Get(s.live("configmaps", "shop-stage", name), "data", "k"); got != want {
			t.Errorf("ConfigMap %s has %v", name, got)
		}
	}
	wantText(t, strings.Join(told, "\n"), `^Bearer xoxb-bot .*"shop".*saas-shop to stage started`, "create Secret/db in east/shop-stage", "succeeded. Reason: a-commit")
	s.run(0, apply, "5 unchanged")

	files["t.yml"], files["plain/big.json"] = s.replaced(files["t.yml"], ", extra: x", ""), s.replaced(files["plain/big.json"], "xx", "y")
	files["plain/tekton.yml"] = s.replaced(files["plain/tekton.yml"], "old: 1, ", "")
	s.repo.Push(t, "main", files)
	s.run(0, apply, "3 updated")
	s.run(0, apply, "5 unchanged")
	var pipeline manifest.Object
	s.cluster.Must(t, http.MethodGet, "/apis/tekton.dev/v1/namespaces/shop-stage/pipelines/p", "", &pipeline)
	if s.live("secrets", "shop-stage", "db").HasKey("extra") || fmt.Sprint(pipeline["spec"]) != "map[kept:1]" {
		t.Errorf("a removed key is still in the Secret, or in %v", pipeline["spec"])
	}

	s.repo.Push(t, "main", map[string]string{"t.yml": s.replaced(files["t.yml"], "Opaque", "example.com/other")})
	s.run(0, apply, "deleted and created, since a field is immutable")
	s.edit("config.toml", shopSecret, shopSecret+"@${HOST}")
	s.edit(shopSaas, "{nested:", "{HOST: db, nested:")
	s.run(0, planStage, "update ConfigMap/chart")
	s.edit(shopSaas, "path: secrets/db, field: pw", "path: secrets/x/../db, field: pw")
	s.run(1, apply, `may not contain "\.\."`)
	if all := strings.Join(told, "\n"); strings.Contains(all, shopSecret) || !strings.Contains(all, "to stage failed") {
		t.Errorf("Slack was told:\n%s", all)
	}
}

func TestRecyclingAndAnIncompleteSelection(t *testing.T) {
	s := startRealShop(t)
	s.kubectlApply("shop-stage", `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "other"}, "spec": {"selector": {"matchLabels": {"a": "b"}},
		"template": {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "c", "image": "i", "envFrom": [{"configMapRef": {"name": "shop-stage"}}]}]}}}}`)
	s.repo.Push(t, "main", map[string]string{"t.yml": `{kind: Template, parameters: [{name: NS}], objects: [
		{apiVersion: v1, kind: ConfigMap, metadata: {name: "${NS}", annotations: {qontract.recycle: "true"}}},
		{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "${NS}"}}]}`})
	head, _, _ := strings.Cut(s.replaced(s.read(shopSaas), "[Deployment, Service]", "[ConfigMap, ClusterRole]"), "resourceTemplates:")
	s.write(shopSaas, head+`resourceTemplates:
- {name: t, path: /t.yml, url: `+s.repo.URL+`, targets: [{ref: main, provider: dynamic, parameters: {NS: "{{{ resource.namespace.name }}}"},
   namespaceSelector: {jsonPathSelectors: {include: ['namespace[?@.environment.name=="stage"]']}}}]}`)
	s.edit("data/shop/shop-prod.yml", "production.yml", "stage.yml")
	s.run(0, applyStage, "6 created", "Restarting Deployment/other")
	s.edit("data/shop/shop-prod.yml", "name: shop-prod", "name: [")
	s.run(0, applyStage, "0 deleted", "nothing is pruned, since a selector may miss a namespace")
}

func TestChangedSince(t *testing.T) {
	s := startRealShop(t)
	s.release()
	before := t.TempDir()
	if err := os.CopyFS(before, os.DirFS(s.dir)); err != nil {
		t.Fatal(err)
	}
	check := "deploy plan --changed-since " + before
	if out := s.run(0, check); strings.Contains(out, "saas-shop") {
		t.Errorf("with no change:\n%s", out)
	}
	undo := s.edit(shopSaas, "    ref: main\n", "    ref: main\n    parameters: {REPLICAS: 2}\n")
	if out := s.run(0, check, "saas-shop in stage", `\+ +replicas: 2`); strings.Contains(out, "production") || strings.Contains(out, "no deploy will follow") {
		t.Errorf("with a change to stage alone:\n%s", out)
	}
	undo()
	// The check tells of a change that no trigger would see.
	s.edit("data/shop/stage.yml", "name: stage", "name: stage\nparameters: {REPLICAS: 5}")
	s.run(0, check, "no deploy will follow; no trigger sees this change to the environment's parameters", `\+ +replicas: 5`)
	s.edit(shopSaas, "    ref: main\n", "    ref: main\n    secretParameters: [{name: REPLICAS, secret: {path: secrets/east, field: token}}]\n")
	s.run(1, check, "allowedSecretParameterPaths")
	s.wantNoWrite("the check")
}
