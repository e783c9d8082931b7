// Package chart_test checks the Helm chart with the real helm, API server and command line.
package chart_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/app/cli"
	"drover/internal/client/kube"
	api "drover/internal/client/ocm"
	"drover/internal/lib/version"
	"drover/internal/sim/kubetest"
	"drover/internal/sim/testenv"
	"drover/internal/upgrade/provider/ocm"
	"drover/internal/upgrade/provider/ocm/rolejob"
)

const monitorSchema = `{"type": "object", "properties": {"spec": {"type": "object", "required": ["selector", "endpoints"], "properties": {
	"selector": {"type": "object", "properties": {"matchLabels": {"type": "object", "additionalProperties": {"type": "string"}}}},
	"endpoints": {"type": "array", "items": {"type": "object", "properties": {"port": {"type": "string"}, "path": {"type": "string"}, "interval": {"type": "string"}}}}}}}}`

func run(t *testing.T, input, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
	cmd.Env, cmd.Stdin = []string{"HOME=" + t.TempDir()}, strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestLintPasses(t *testing.T) {
	if out, err := run(t, "", "helm", "lint", "--strict", "."); err != nil {
		t.Error(out)
	}
}

func TestBadValuesDoNotRender(t *testing.T) {
	for values, want := range map[string]string{
		"shards: 2": "needs state.s3", "shards: 0": "minimum", "shard: 2": "'shard'", "state: {s3: bucket}": "pattern",
		"roleJobs: {enabled: true}": "roleJobs.cluster is needed", "serviceAccount: {create: false}": "serviceAccount.name",
		"kubeconfigSecrets: [a/b]": "pattern", "fleet: fleet.yml": "want object", "deploys: {atOnce: -1}": "minimum",
	} {
		if out, err := run(t, values, "helm", "template", "r", ".", "-f", "-"); err == nil || !strings.Contains(out, want) {
			t.Errorf("%s: want %q, got %s", values, want, out)
		}
	}
}

func TestDeploysValuesBecomeFlags(t *testing.T) {
	out, err := run(t, "deploys: {atOnce: 20, rolloutTimeout: 2h}", "helm", "template", "r", ".", "-f", "-")
	if err != nil || !strings.Contains(out, "--deploys-at-once=20") || !strings.Contains(out, "--rollout-timeout=2h") {
		t.Error(out)
	}
}

func TestServerAcceptsTheChart(t *testing.T) {
	server := kubetest.Start(t)
	server.CreateCRD(t, kube.Collection{Group: "monitoring.coreos.com", Version: "v1", Resource: "servicemonitors"}, "ServiceMonitor", monitorSchema)
	server.CreateNamespace(t, "jobs")
	for _, variant := range []struct {
		name, values, want string
	}{
		{"plain", "{}", "deployment.apps/drover-0 persistentvolumeclaim/drover-state service/drover serviceaccount/drover"},
		{"sharded", `{shards: 2, state: {s3: "s3://state"}, interval: 2m, dryRun: true,
			jobs: [triggers, deploys], deploys: {atOnce: 20, rolloutTimeout: 2h}, data: [/data/a, /data/b], config: {secretName: config},
			serviceMonitor: {enabled: true, labels: {team: sre}}, serviceAccount: {create: false, name: mine}, podSecurityContext: {fsGroup: 1},
			extraEnv: [{name: A, value: b}], extraVolumes: [{name: data, emptyDir: {}}], extraVolumeMounts: [{name: data, mountPath: /data}],
			extraContainers: [{name: sync, image: sync, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}`,
			"deployment.apps/drover-0 deployment.apps/drover-1 service/drover servicemonitor.monitoring.coreos.com/drover"},
		{"roles", "{state: {volume: {existingClaim: mine}}, roleJobs: {enabled: true, cluster: hub, namespace: jobs, serviceAccount: rosa, role: upgrader, image: rosa}}",
			"deployment.apps/drover-0 role.rbac.authorization.k8s.io/drover-role-jobs rolebinding.rbac.authorization.k8s.io/drover-role-jobs service/drover serviceaccount/drover"},
		{"fleet", fleetValues, "configmap/drover-fleet configmap/drover-users deployment.apps/drover-0 persistentvolumeclaim/drover-state service/drover serviceaccount/drover"},
	} {
		t.Run(variant.name, func(t *testing.T) {
			server.Must(t, http.MethodPost, "/api/v1/namespaces",
				fmt.Sprintf(`{"metadata": {"name": %q, "labels": {"pod-security.kubernetes.io/warn": "restricted"}}}`, variant.name), nil)
			manifest, err := run(t, strings.ReplaceAll(variant.values, "\t", " "), "helm", "template", "drover", ".", "-n", variant.name, "-f", "-")
			if err != nil {
				t.Fatal(manifest)
			}
			out, err := run(t, manifest, "kubectl", "-s", server.URL, "--certificate-authority", server.CAFile, "--token", server.Token,
				"create", "--validate=strict", "--warnings-as-errors", "-o", "name", "-f", "-")
			if got := strings.Join(slices.Sorted(strings.FieldsSeq(out)), " "); err != nil || got != variant.want {
				t.Fatalf("%v: %s", err, out)
			}
			argumentsParse(t, server, variant.name)
		})
	}
	t.Run("the pod has what its fleet file names", func(t *testing.T) { fleetIsMounted(t, server) })
	t.Run("RBAC is enough for role Jobs", func(t *testing.T) { roleJobsWork(t, server) })
	t.Run("RBAC grants no more", func(t *testing.T) {
		for namespace, want := range map[string]string{"jobs": "create jobs,create secrets,delete jobs,get jobs,list jobs", "roles": ""} {
			if got := grants(t, server, "roles", namespace); got != want {
				t.Errorf("in %s: %q, want %q", namespace, got, want)
			}
		}
		if got := grants(t, server, "plain", "plain"); got != "" {
			t.Errorf("without role Jobs: %q", got)
		}
	})
}

// argumentsParse adds --help, which stops drover once its flags are read.
func argumentsParse(t *testing.T, server *kubetest.Server, namespace string) {
	type pod struct{ Containers []struct{ Args []string } }
	var list struct {
		Items []struct {
			Spec struct{ Template struct{ Spec pod } }
		}
	}
	server.Must(t, http.MethodGet, "/apis/apps/v1/namespaces/"+namespace+"/deployments", "", &list)
	for shard, item := range list.Items {
		args := item.Spec.Template.Spec.Containers[0].Args
		var out bytes.Buffer
		env := cli.Env{Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out, Getenv: func(string) string { return "" }, Now: time.Now}
		if code := cli.Main(t.Context(), append(args, "--help"), env); code != 0 || !slices.Contains(args, fmt.Sprint("--shard-id=", shard)) {
			t.Errorf("%v: exit code %d: %s", args, code, &out)
		}
	}
}

// roleJobsWork makes every kind of request that a runner can: it starts a Job, lists it and replaces it.
func roleJobsWork(t *testing.T, server *kubetest.Server) {
	client := server.Client(t, server.ServiceAccountToken(t, "roles", "drover"))
	runner := &rolejob.Runner{
		Settings: rolejob.Settings{Namespace: "jobs", ServiceAccount: "rosa", Role: "upgrader"},
		Connect:  func(context.Context) (*kube.Client, error) { return client, nil },
	}
	req := ocm.RoleRequest{
		OrgID: "org", Version: version.MustParse("4.21.3"), Now: time.Now(),
		Cluster: api.Cluster{ID: "c1", Region: "us-east-1", RoleARN: "arn:aws:iam::123456789012:role/x", AvailableUpgrades: []string{"4.21.3"}},
		Token:   func(context.Context, time.Duration) (string, time.Time, error) { return "x", time.Time{}, nil },
	}
	jobs := kube.Collection{Group: "batch", Version: "v1", Resource: "jobs", Namespace: "jobs"}
	for range 2 {
		if err := runner.Start(t.Context(), req); err != nil {
			t.Fatal(err)
		}
		var list []struct{ Metadata struct{ Name string } }
		if err := client.List(t.Context(), jobs, "", &list); err != nil || len(list) != 1 {
			t.Fatal(list, err)
		}
		server.SetStatus(t, jobs, list[0].Metadata.Name, `{"failed": 2}`)
	}
}

// grants lists what a release's service account may do in a namespace, beyond asking about itself.
func grants(t *testing.T, server *kubetest.Server, release, namespace string) string {
	review := struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Spec       map[string]string `json:"spec"`
		Status     struct {
			ResourceRules []struct{ Verbs, Resources []string }
		} `json:"status,omitzero"`
	}{APIVersion: "authorization.k8s.io/v1", Kind: "SelfSubjectRulesReview", Spec: map[string]string{"namespace": namespace}}
	client := server.Client(t, server.ServiceAccountToken(t, release, "drover"))
	if err := client.Create(t.Context(), kube.Collection{Group: "authorization.k8s.io", Version: "v1", Resource: "selfsubjectrulesreviews"}, &review); err != nil {
		t.Fatal(err)
	}
	granted := map[string]bool{}
	for _, rule := range review.Status.ResourceRules {
		for _, resource := range rule.Resources {
			for _, verb := range rule.Verbs {
				granted[verb+" "+resource] = true
			}
		}
	}
	maps.DeleteFunc(granted, func(grant string, _ bool) bool { return strings.HasPrefix(grant, "create selfsubject") })
	return strings.Join(slices.Sorted(maps.Keys(granted)), ",")
}
