package bench_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"testing"
	"time"

	"drover/internal/sim/bench"
	"drover/internal/sim/gittest"
	"drover/internal/sim/registrytest"
)

const (
	repositories = 200
	// environments is also the number of targets of each repository.
	environments = 10
)

// BenchmarkQuietTriggers is a new process that applies all triggers to 2,000 targets, none of which has changed.
// Each repository has a saas file; half of its targets wait for two images, and half follow the branch.
func BenchmarkQuietTriggers(b *testing.B) {
	const latency = 50 * time.Millisecond
	drover, dir := bench.Build(b), b.TempDir()
	git := gittest.Start(b, gittest.Options{Latency: latency})
	registry := registrytest.StartFake(b, registrytest.Options{Latency: latency})
	files, oneEach := deliveryBasics(registry.Host), map[string]int{}
	for i := range repositories {
		name := fmt.Sprintf("service-%d", i)
		repo := git.Create(b, name)
		tag := repo.Push(b, "main", nil)[:7]
		registry.Push(b, "acme/"+name+"-api", tag)
		registry.Push(b, "acme/"+name+"-web", tag)
		maps.Copy(files, service(name, repo.URL, registry.Host))
		oneEach[name] = 1
	}
	writeFiles(b, dir, files)

	apply := func(recorded int, flags ...string) bench.Usage {
		out, usage := drover.Run(b, dir, append([]string{"triggers", "apply", "--data", "data", "--state", "state.db", "-o", "json"}, flags...)...)
		var doc struct {
			Summary struct{ SaasFiles, Runs, Waiting, Recorded int }
		}
		if err := json.Unmarshal(out, &doc); err != nil {
			b.Fatal(err)
		}
		if s := doc.Summary; s.SaasFiles != repositories || s.Runs+s.Waiting > 0 || s.Recorded != recorded {
			b.Fatalf("want %d files, %d keys recorded and nothing else, got %+v", repositories, recorded, s)
		}
		if got := git.Requests(); !maps.Equal(got, oneEach) {
			b.Fatalf("want one ref look-up for each repository, got %v", got)
		}
		return usage
	}
	// Each target has a key for its config, and one for its images or its branch.
	first := apply(2*repositories*environments, "--init")
	if got := registry.Requests()[registrytest.Manifest]; got != 2*repositories {
		b.Fatalf("want the first pass to look up each image once, got %d requests", got)
	}

	var runs []bench.Usage
	for b.Loop() {
		runs = append(runs, apply(0))
		if got := registry.Requests(); len(got) > 0 {
			b.Fatalf("want no registry request, got %v", got)
		}
	}
	bench.Report(b, runs)
	b.ReportMetric(first.Wall.Seconds(), "init-s")
}

// deliveryBasics is the datafiles that all services share. No run starts, so nothing contacts the cluster.
func deliveryBasics(registry string) map[string]string {
	files := map[string]string{
		"data/cluster.yml":  "$schema: /openshift/cluster-1.yml\nname: east\nserverUrl: https://" + registry + "\n",
		"data/registry.yml": "$schema: /dependencies/quay-instance-1.yml\nname: registry\nurl: " + registry + "\n",
		"data/acme.yml":     "$schema: /dependencies/quay-org-1.yml\nname: acme\ninstance: {$ref: /registry.yml}\n",
		"data/tekton.yml": `$schema: /app-sre/pipelines-provider-1.yml
name: tekton
provider: tekton
namespace: {$ref: /service-0/env-0.yml}
pipelineTemplates: {openshiftSaasDeploy: {name: deploy}}
`,
	}
	for env := range environments {
		files[fmt.Sprintf("data/env-%d.yml", env)] = fmt.Sprintf("$schema: /app-sre/environment-1.yml\nname: env-%d\n", env)
	}
	return files
}

// service is an app, its saas file, and a namespace for each target.
func service(name, url, registry string) map[string]string {
	files := map[string]string{
		"data/" + name + "/app.yml": fmt.Sprintf("$schema: /app-sre/app-1.yml\nname: %s\ncodeComponents: [{url: %q}]\n", name, url),
	}
	saas := fmt.Sprintf(`$schema: /app-sre/saas-file-2.yml
name: %s
app: {$ref: /%[1]s/app.yml}
pipelinesProvider: {$ref: /tekton.yml}
managedResourceTypes: [Deployment, Service]
imagePatterns: ["%[3]s/acme/"]
resourceTemplates:
- name: main
  url: %[2]s
  path: /deploy.yml
  targets:
`, name, url, registry)
	for env := range environments {
		path := fmt.Sprintf("/%s/env-%d.yml", name, env)
		files["data"+path] = fmt.Sprintf(`$schema: /openshift/namespace-1.yml
name: %s-%d
cluster: {$ref: /cluster.yml}
app: {$ref: /%[1]s/app.yml}
environment: {$ref: /env-%[2]d.yml}
`, name, env)
		saas += fmt.Sprintf("  - namespace: {$ref: %s}\n    ref: main\n    parameters: {REPLICAS: %d}\n", path, env+1)
		if env%2 == 0 {
			saas += fmt.Sprintf("    images: [{org: {$ref: /acme.yml}, name: %s-api}, {org: {$ref: /acme.yml}, name: %[1]s-web}]\n", name)
		}
	}
	files["data/"+name+"/saas.yml"] = saas
	return files
}
