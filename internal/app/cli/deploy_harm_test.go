package cli_test

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"drover/internal/delivery/manifest"
)

// corner is a shop whose stage is a namespace of its own, on a server that it shares.
type corner struct {
	realShop
	namespace string
}

func TestDeploysDoNoSilentHarm(t *testing.T) {
	shop := startRealShop(t)
	shop.registry.Push(t, "acme/api", "v1")
	shop.write("config.toml", shop.read("config.toml")+"[secrets.db]\npw = \""+shopSecret+"\"\n")
	for name, test := range map[string]func(*corner){
		"mass-prune": massPruningIsHeld, "mistyped": mistypedObjectsAreKept, "kinds": kindsMustBeServed, "dry-run": plansAskTheServer,
		"old-secrets": oldSecretsStayHidden, "headless": headlessServicesConverge, "role-ref": roleRefsChange,
		"selectors": selectorsChange, "jobs": failedJobsAreExplainedAndRunAgain, "namespace": namespacesAreAwaited,
	} {
		t.Run(name, func(t *testing.T) {
			c := &corner{*shop, name}
			c.t = t
			c.cluster.CreateNamespace(t, name)
			c.post("serviceaccounts", `{"metadata": {"name": "default"}}`)
			defer c.edit("data/shop/shop-stage.yml", "name: shop-stage", "name: "+name)()
			defer c.edit(shopSaas)()
			test(c)
		})
	}
}

// manage writes the saas file, with a target in stage for each of the templates.
func (c *corner) manage(kinds, fields string, templates ...string) {
	head, _, _ := strings.Cut(c.read(shopSaas), "managedResourceTypes:")
	text := fmt.Sprintf("%smanagedResourceTypes: [%s]\nimagePatterns: [%s/acme/]\nauthentication: {image: {path: secrets/registry, field: all}}\n%s\nresourceTemplates:\n",
		head, kinds, c.registry.Host, fields)
	for _, name := range append(templates, "main") {
		text += fmt.Sprintf("- {name: %s, url: %s, path: /%[1]s.yml, targets: [{namespace: {$ref: /shop/shop-stage.yml}, ref: main}]}\n", name, c.repo.URL)
	}
	c.write(shopSaas, text)
}

func (c *corner) push(objects ...string) { c.pushTo("main", objects...) }

func (c *corner) pushTo(template string, objects ...string) {
	text := "{kind: Template, parameters: [{name: PW}], objects: [" + strings.Join(objects, ", ") + "]}"
	c.repo.Push(c.t, "main", map[string]string{template + ".yml": strings.ReplaceAll(text, "IMAGE", c.registry.Host+"/acme/api:v1")})
}

func (c *corner) path(resource string) string {
	plural, _, _ := strings.Cut(resource, "/")
	api := map[string]string{
		"deployments": "apps/v1", "statefulsets": "apps/v1", "replicasets": "apps/v1", "jobs": "batch/v1",
		"rolebindings": "rbac.authorization.k8s.io/v1", "queues": "example.test/v1",
	}[plural]
	if api == "" {
		return "/api/v1/namespaces/" + c.namespace + "/" + resource
	}
	return "/apis/" + api + "/namespaces/" + c.namespace + "/" + resource
}

func (c *corner) post(resource, body string) {
	c.t.Helper()
	c.cluster.Must(c.t, http.MethodPost, c.path(resource), body, nil)
}

func (c *corner) patch(object, body string) {
	c.t.Helper()
	c.cluster.Must(c.t, http.MethodPatch, c.path(object), body, nil)
}

// field returns one of an object that must exist, as text.
func (c *corner) field(object, path string) string {
	c.t.Helper()
	var o manifest.Object
	c.cluster.Must(c.t, http.MethodGet, c.path(object), "", &o)
	return fmt.Sprint(manifest.Get(o, strings.Split(path, ".")...))
}

func (c *corner) wantField(object, path, pattern string) {
	c.t.Helper()
	wantText(c.t, c.field(object, path), pattern)
}

// meanwhile repeats a controller's work until it is stopped.
func meanwhile(work func()) (stop func()) {
	done, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-done:
				return
			case <-time.After(100 * time.Millisecond):
				work()
			}
		}
	}()
	return func() {
		close(done)
		<-stopped
	}
}

func named(apiVersion, kind, name, fields string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}", apiVersion, kind, name, fields)
}

func configMaps(names string) (objects []string) {
	for name := range strings.FieldsSeq(names) {
		objects = append(objects, named("v1", "ConfigMap", name, ""))
	}
	return objects
}

func workload(kind, labels, fields string) string {
	return named("apps/v1", kind, "shop", fmt.Sprintf(
		"spec: {selector: {matchLabels: %s}, template: {metadata: {labels: %[1]s}, spec: {containers: [{name: c, image: 'IMAGE'}]}}, %s}", labels, fields))
}

func massPruningIsHeld(c *corner) {
	c.manage("ConfigMap", "", "other")
	c.pushTo("other", configMaps("o1 o2 o3 o4 o5")...)
	c.push(configMaps("a b c d")...)
	c.run(0, applyStage, "9 created")
	for _, command := range []string{planStage, applyStage} {
		c.cluster.Requests(c.t)
		c.run(0, command, "9 unchanged")
		if got := c.cluster.Requests(c.t); !maps.Equal(got, map[string]int{"list configmaps " + c.namespace: 1}) {
			c.t.Errorf("with no change, %s asks %v", command, got)
		}
	}
	c.push()
	c.run(1, applyStage, "target main.*renders no objects, and would lose ConfigMap/a", "0 deleted")
	c.push(configMaps("a")...)
	c.run(1, planStage, "3 of 4 objects would go.*--allow-mass-prune")
	c.run(1, applyStage, "0 deleted")
	c.run(0, planStage+" --allow-mass-prune", "3 to delete")
	c.run(0, applyStage+" --allow-mass-prune", "3 deleted")
	c.pushTo("other", configMaps("o1 o2 o3")...)
	c.push(configMaps("renamed")...)
	c.run(0, applyStage, "1 created, 0 updated, 3 deleted")
}

func mistypedObjectsAreKept(c *corner) {
	c.manage("ConfigMap, Deployment.apps", "")
	deployment := workload("Deployment", "{app: shop}", "replicas: 0")
	c.push(append(configMaps("a b"), strings.Replace(deployment, "apps/v1", "app/v1", 1))...)
	c.run(1, applyStage, "does not serve app/v1 Deployment; the kind exists in apps/v1")
	c.push(append(configMaps("a b"), deployment)...)
	c.run(0, applyStage, "1 created")
	for _, slip := range [][2]string{{"apps/v1", "app/v1"}, {"apps/v1", "v1"}, {"Deployment", "Deploymnet"}, {"apiVersion", "apiversion"}} {
		c.push(append(configMaps("a b"), strings.Replace(deployment, slip[0], slip[1], 1))...)
		c.run(1, applyStage, "Deployment/shop is still rendered", "0 deleted")
	}
}

func kindsMustBeServed(c *corner) {
	c.manage("CustomResourceDefinition, Queue", "")
	version := func(name string, stored bool) string {
		return fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}", name, stored)
	}
	crd := func(versions string) string {
		return named("apiextensions.k8s.io/v1", "CustomResourceDefinition", "queues.example.test",
			"spec: {group: example.test, scope: Namespaced, names: {kind: Queue, plural: queues}, versions: ["+versions+"]}")
	}
	queue := named("example.test/v1", "Queue", "orders", "size: 1")
	c.push(queue)
	c.run(1, applyStage, "does not serve example.test/v1 Queue")
	c.push(queue, crd(version("v1", false)))
	c.run(1, applyStage, "the CustomResourceDefinition of its kind was not applied")
	c.push(queue, crd(version("v1", true)))
	c.run(0, planStage, "2 to create", "cannot check it yet, since this deploy defines its kind")
	c.run(0, applyStage, "2 created")
	c.push(named("example.test/v2", "Queue", "orders", "size: 2"), crd(version("v1", true)+", "+version("v2", false)))
	c.run(0, applyStage, "2 updated")
	c.wantField("queues/orders", "size", "^2$")
}

func plansAskTheServer(c *corner) {
	c.manage("Service, ServiceAccount, Pod", "")
	port := func(name, number string) string {
		return named("v1", "Service", name, "spec: {ports: [{port: "+number+"}]}")
	}
	c.push(port("kept", "80"), port("old", "80"))
	c.run(0, applyStage)
	c.writes()
	c.push(port("kept", "80800"), port("new", "80800"))
	c.run(1, planStage, "Service/kept: update: .*80800", "Service/new: create: .*80800")
	pod := named("v1", "Pod", "p", "spec: {serviceAccountName: robot, containers: [{name: c, image: 'IMAGE'}]}")
	c.push(port("kept", "81"), pod)
	c.run(1, planStage, `"robot" not found`)
	c.push(port("kept", "81"), pod, named("v1", "ServiceAccount", "robot", ""))
	c.run(0, planStage, "since this deploy creates ServiceAccount/robot")
	c.wantNoWrite("a plan")
	c.run(0, applyStage, "2 created, 1 updated, 1 deleted")
}

func oldSecretsStayHidden(c *corner) {
	c.manage("ConfigMap", "secretParameters: [{name: PW, secret: {path: secrets/db, field: pw}}]")
	c.push(named("v1", "ConfigMap", "db", "data: {url: 'db://${PW}'}"), named("v1", "ConfigMap", "plain", "data: {k: before}"))
	c.run(0, applyStage)
	c.push(named("v1", "ConfigMap", "db", "data: {url: none}"), named("v1", "ConfigMap", "plain", "data: {k: after}"))
	c.run(0, planStage, "- +k: before")
	// Now the deploy no longer knows the value. Each run checks that its output lacks it.
	c.manage("ConfigMap", "")
	c.run(0, planStage, `- +url: \(hidden, old value\)`, "- +k: before")
}

func headlessServicesConverge(c *corner) {
	c.manage("Service", "")
	for _, step := range [][2]string{
		{"clusterIP: None", "None"}, {"type: ClusterIP", `^10\.`}, {"type: ClusterIP, clusterIP: None", "None"}, {"type: ClusterIP", `^10\.`},
	} {
		c.push(named("v1", "Service", "peers", "spec: {ports: [{port: 80}], "+step[0]+"}"))
		c.run(3, planStage+" --detailed-exitcode")
		c.run(0, applyStage)
		c.wantField("services/peers", "spec.clusterIP", step[1])
		c.run(0, planStage+" --detailed-exitcode")
	}
}

func roleRefsChange(c *corner) {
	c.manage("RoleBinding", "")
	for _, role := range [][2]string{{"Role", "view"}, {"ClusterRole", "view"}, {"ClusterRole", "edit"}} {
		c.push(named("rbac.authorization.k8s.io/v1", "RoleBinding", "b", fmt.Sprintf("roleRef: {kind: %s, name: %s}", role[0], role[1])))
		c.run(0, applyStage)
		c.wantField("rolebindings/b", "roleRef", "kind:"+role[0]+" name:"+role[1])
		c.run(0, planStage+" --detailed-exitcode")
	}
}

func selectorsChange(c *corner) {
	c.manage("Deployment, StatefulSet", "")
	release := func(labels, size string) {
		claims := "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: " + size + "}}}}]"
		c.push(workload("Deployment", labels, ""), workload("StatefulSet", labels, "replicas: 0, "+claims))
	}
	release("{app: shop}", "1Gi")
	owned := func(name, kind string) string {
		return fmt.Sprintf(`"metadata": {"name": %q, "labels": {"app": "shop"}, "ownerReferences": [{"apiVersion": "apps/v1", "kind": %q, "name": "shop", "uid": %q}]}`,
			name, kind, c.field(strings.ToLower(kind)+"s/shop", "metadata.uid"))
	}
	const podSpec = `"spec": {"containers": [{"name": "c", "image": "i"}]}`
	c.post("pods", `{"metadata": {"name": "shop-x", "labels": {"app": "shop"}}, `+podSpec+`}`)
	c.patch("pods/shop-x/status", `{"status": {"containerStatuses": [{"name": "c", "state": {"waiting": {"reason": "CrashLoopBackOff"}},
		"lastState": {"terminated": {"reason": "OOMKilled", "exitCode": 137}}}]}}`)
	c.run(1, applyStage+" --timeout 1s", "pod shop-x: container c: CrashLoopBackOff after OOMKilled, exit code 137")

	c.patch("deployments/shop", `{"spec": {"replicas": 0}}`)
	c.post("replicasets", `{`+owned("shop-1", "Deployment")+`, "spec": {"selector": {"matchLabels": {"app": "shop"}}, "template": {"metadata": {"labels": {"app": "shop"}}, `+podSpec+`}}}`)
	c.post("pods", `{`+owned("shop-0", "StatefulSet")+`, `+podSpec+`}`)
	c.cluster.Must(c.t, http.MethodPost, "/apis/storage.k8s.io/v1/storageclasses", `{"metadata": {"name": "elastic"}, "provisioner": "none", "allowVolumeExpansion": true}`, nil)
	c.post("persistentvolumeclaims", `{"metadata": {"name": "data-shop-0"}, "spec": {"storageClassName": "elastic", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}`)
	release("{app: store}", "2Gi")
	c.run(1, planStage, "update StatefulSet/shop .*failed", "immutable after creation")
	c.patch("persistentvolumeclaims/data-shop-0/status", `{"status": {"phase": "Bound"}}`)
	c.writes()
	c.run(0, planStage, "Deployment/shop .*deleted and created.*pods keep running", "StatefulSet/shop .*deleted and created")
	c.wantNoWrite("a plan")

	// This stands in for the garbage collector, which only an orphaning delete waits for.
	orphaned := map[string]bool{}
	stop := meanwhile(func() {
		for _, object := range []string{"deployments/shop", "statefulsets/shop"} {
			var o manifest.Object
			if c.cluster.Do(http.MethodGet, c.path(object), "", &o) == nil && fmt.Sprint(manifest.Get(o, "metadata", "finalizers")) == "[orphan]" {
				orphaned[object] = c.cluster.Do(http.MethodPatch, c.path(object), `{"metadata": {"finalizers": null}}`, nil) == nil
			}
		}
	})
	func() {
		defer stop()
		c.run(0, applyStage, "2 updated")
	}()
	for owner, object := range map[string]string{"deployments/shop": "replicasets/shop-1", "statefulsets/shop": "pods/shop-0"} {
		if !orphaned[owner] {
			c.t.Errorf("%s was deleted with its pods", owner)
		}
		c.wantField(object, "metadata.ownerReferences", c.field(owner, "metadata.uid"))
		c.wantField(object, "metadata.labels.app", "store")
	}
	c.wantField("deployments/shop", "spec.replicas", "^0$")
	c.wantField("persistentvolumeclaims/data-shop-0", "spec.resources.requests.storage", "2Gi")
	c.run(0, planStage+" --detailed-exitcode")
}

// startKubelet adds a node whose containers have all written this log.
func (c *corner) startKubelet(node, log string) {
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, log) }))
	c.t.Cleanup(kubelet.Close)
	host, port, _ := net.SplitHostPort(kubelet.Listener.Addr().String())
	c.cluster.Must(c.t, http.MethodPost, "/api/v1/nodes", fmt.Sprintf(
		`{"metadata": {"name": %q}, "status": {"addresses": [{"type": "InternalIP", "address": %q}], "daemonEndpoints": {"kubeletEndpoint": {"Port": %s}}}}`, node, host, port), nil)
}

func failedJobsAreExplainedAndRunAgain(c *corner) {
	c.manage("Job, Secret", "publishJobLogs: true")
	c.push(named("v1", "Secret", "db", "stringData: {pw: "+shopSecret+"}"),
		named("batch/v1", "Job", "migrate", "spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: 'IMAGE'}]}}}"))
	c.startKubelet("node", "login with "+shopSecret+"\nno such table\n")
	c.run(1, applyStage+" --timeout 1s", "publishJobLogs saves no logs without --io-dir")
	first := c.field("jobs/migrate", "metadata.uid")
	c.post("pods", `{"metadata": {"name": "migrate-x", "labels": {"batch.kubernetes.io/controller-uid": "`+first+`"}}, "spec": {"nodeName": "node", "containers": [{"name": "c", "image": "i"}]}}`)
	c.patch("pods/migrate-x/status", `{"status": {"containerStatuses": [{"name": "c", "state": {"terminated": {"reason": "Error", "exitCode": 3}}}]}}`)
	apply := applyStage + " --io-dir " + filepath.Join(c.dir, "io")
	c.run(1, apply+" --timeout 1s", `pod migrate-x: container c: Error, exit code 3; its log ends: login with \(hidden\) \| no such table`)
	wantText(c.t, c.read("io/migrate"), `migrate-x/c <==\nlogin with \(hidden\)\nno such table`)

	const at = `"2031-05-06T10:30:00Z"`
	c.patch("jobs/migrate/status", `{"status": {"startTime": `+at+`, "conditions": [{"type": "FailureTarget", "status": "True"}, {"type": "Failed", "status": "True"}]}}`)
	c.run(0, planStage, "Job/migrate .*to run again, since it has failed")
	defer meanwhile(func() {
		// The server refuses this for the Job that has failed.
		_ = c.cluster.Do(http.MethodPatch, c.path("jobs/migrate/status"), `{"status": {"startTime": `+at+`, "completionTime": `+at+`, "succeeded": 1,
			"conditions": [{"type": "SuccessCriteriaMet", "status": "True"}, {"type": "Complete", "status": "True"}]}}`, nil)
	})()
	defer c.edit("data/shop/app.yml", "name: shop\n", "name: shop\nserviceOwners: [{name: Shop, email: shop@example.com}]\n")()
	c.run(0, apply+" --trigger-integration openshift-saas-deploy-trigger-images --trigger-reason https://gitlab.example.com/acme/shop/commit/abc", "1 updated")
	if c.field("jobs/migrate", "metadata.uid") == first {
		c.t.Error("the Job has not run again")
	}
	wantText(c.t, c.read("io/clamav"), "/acme/api:v1\nshop\n$")
	wantText(c.t, c.read("io/sast"), "^acme-shop-abc.tar.gz\nhttps://gitlab.example.com/acme/shop/-/archive/abc/acme-shop-abc.tar.gz\nshop@example.com\n$")
	c.run(0, apply, "2 unchanged")
}

func namespacesAreAwaited(c *corner) {
	c.edit("data/shop/shop-stage.yml", "name: "+c.namespace, "name: late")
	c.manage("ConfigMap, Namespace", "")
	c.push(configMaps("a")...)
	c.run(1, planStage, "the namespace late does not exist")
	c.run(1, applyStage+" --timeout 1s", "Waiting for the namespace late", "the namespace late has not appeared within")
	c.push(append(configMaps("a"), named("v1", "Namespace", "late", ""))...)
	c.run(0, planStage, "since this deploy creates Namespace/late")
	c.run(0, applyStage, "2 created")
}
