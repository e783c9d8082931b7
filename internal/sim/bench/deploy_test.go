package bench_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"drover/internal/sim/bench"
	"drover/internal/sim/gittest"
	"drover/internal/sim/kubetest"
	"drover/internal/sim/registrytest"
)

const fourObjects = `
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: NAME}
  spec:
    replicas: 0
    selector: {matchLabels: {app: NAME}}
    template:
      metadata: {labels: {app: NAME}}
      spec:
        containers:
        - name: main
          image: HOST/acme/api:${IMAGE_TAG}
          envFrom: [{configMapRef: {name: NAME}}, {secretRef: {name: NAME}}]
          resources: {requests: {cpu: 0.5, memory: 1024Mi}}
- {apiVersion: v1, kind: Service, metadata: {name: NAME}, spec: {selector: {app: NAME}, ports: [{port: 80}]}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}, data: {level: debug}}
- {apiVersion: v1, kind: Secret, metadata: {name: NAME}, stringData: {key: value}}`

// BenchmarkUnchangedDeploy is a new process that deploys 200 objects which are there already, on a real kube-apiserver.
func BenchmarkUnchangedDeploy(b *testing.B) {
	drover, dir := bench.Build(b), b.TempDir()
	cluster, registry := kubetest.Start(b), registrytest.StartFake(b, registrytest.Options{})
	repo := gittest.Start(b, gittest.Options{}).Create(b, "shop")
	template := twoHundredObjects(registry.Host)
	registry.Push(b, "acme/api", repo.Push(b, "main", map[string]string{"deploy.yml": template})[:7])
	cluster.CreateNamespace(b, "service-0-1")
	files := deliveryBasics(registry.Host)
	maps.Copy(files, service("service-0", repo.URL, registry.Host))
	files["data/service-0/saas.yml"] = strings.Replace(files["data/service-0/saas.yml"], "Service]", "Service, ConfigMap, Secret]", 1)
	reach(files, cluster)
	writeFiles(b, dir, files)
	drover.Env = []string{"SSL_CERT_FILE=" + cluster.CAFile}
	apply := func(want string) bench.Usage {
		out, usage := drover.Run(b, dir, strings.Fields("deploy apply --saas-file-name service-0 --env-name env-1 --data data --config config.toml --state state.db")...)
		if !strings.Contains(string(out), want) {
			b.Fatalf("want %s, got:\n%s", want, out)
		}
		return usage
	}
	first := apply("200 created")
	cluster.Requests(b)
	oneEach := map[string]int{"list deployments service-0-1": 1, "list services service-0-1": 1, "list configmaps service-0-1": 1, "list secrets service-0-1": 1}
	var runs []bench.Usage
	for b.Loop() {
		runs = append(runs, apply("200 unchanged"))
		if got := cluster.Requests(b); !maps.Equal(got, oneEach) {
			b.Fatalf("want one list for each kind and nothing else, got %v", got)
		}
	}
	bench.Report(b, runs)
	b.ReportMetric(first.Wall.Seconds(), "first-s")
}

// BenchmarkFiftyDeploys is one service that runs 50 deploys of 200 objects at once, on a real kube-apiserver.
// The first run creates the objects. Each later one follows a new commit, which changes every Deployment.
func BenchmarkFiftyDeploys(b *testing.B) {
	const deploys, mostBytes = 50, 300 << 20
	const where = " --data data --config config.toml --state state.db"
	drover, dir := bench.Build(b), b.TempDir()
	cluster, registry, git := kubetest.Start(b), registrytest.StartFake(b, registrytest.Options{}), gittest.Start(b, gittest.Options{})
	drover.Env = []string{"SSL_CERT_FILE=" + cluster.CAFile}
	files := deliveryBasics(registry.Host)
	reach(files, cluster)
	// This has the pipelines provider's namespace.
	maps.Copy(files, service("service-0", git.URL+"/none", registry.Host))
	delete(files, "data/service-0/saas.yml")
	writeFiles(b, dir, files)
	drover.Run(b, dir, strings.Fields("triggers apply --init"+where)...)

	var repos []*gittest.Repo
	for i := range deploys {
		name := fmt.Sprint("shop-", i)
		repos = append(repos, git.Create(b, name))
		cluster.CreateNamespace(b, name+"-1")
		maps.Copy(files, service(name, repos[i].URL, registry.Host))
		path := "data/" + name + "/saas.yml"
		head, _, _ := strings.Cut(strings.Replace(files[path], "Service]", "Service, ConfigMap, Secret]", 1), "  - namespace:")
		files[path] = head + "  - {namespace: {$ref: /" + name + "/env-1.yml}, ref: main}\n"
	}
	writeFiles(b, dir, files)
	// The server's range has no room for 2,500 addresses.
	template := strings.ReplaceAll(twoHundredObjects(registry.Host), "ports:", "clusterIP: None, ports:")
	release := func(verb string, each int) bench.Usage {
		for _, repo := range repos {
			registry.Push(b, "acme/api", repo.Push(b, "main", map[string]string{"deploy.yml": template})[:7])
		}
		cluster.Requests(b)
		_, usage := drover.Run(b, dir, strings.Fields(fmt.Sprint("run --once --jobs triggers,deploys --deploys-at-once ", deploys, where))...)
		writes := 0
		for request, n := range cluster.Requests(b) {
			if strings.HasPrefix(request, verb+" ") {
				writes += n
			}
		}
		if writes != deploys*each || usage.PeakBytes >= mostBytes {
			b.Errorf("%d requests to %s took %d MiB", writes, verb, usage.PeakBytes>>20)
		}
		return usage
	}
	first := release("create", 200)
	var runs []bench.Usage
	for b.Loop() {
		runs = append(runs, release("patch", 50))
	}
	bench.Report(b, runs)
	b.ReportMetric(first.CPU.Seconds(), "first-cpu-s")
	b.ReportMetric(float64(first.PeakBytes)/(1<<20), "first-MiB")
}

func twoHundredObjects(registry string) string {
	template := "kind: Template\nparameters: [{name: IMAGE_TAG}]\nobjects:"
	for i := range 50 {
		template += strings.NewReplacer("NAME", fmt.Sprint("part-", i), "HOST", registry).Replace(fourObjects)
	}
	return template
}

// reach points the files' cluster at a real one.
func reach(files map[string]string, cluster *kubetest.Server) {
	files["data/cluster.yml"] = "$schema: /openshift/cluster-1.yml\nname: east\nautomationToken: {path: secrets/east, field: token}\nserverUrl: " + cluster.URL
	files["config.toml"] = fmt.Sprintf("[secrets.east]\ntoken = %q", cluster.Token)
}
