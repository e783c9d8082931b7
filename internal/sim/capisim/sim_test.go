package capisim_test

import (
	"strings"
	"testing"
	"time"

	"drover/internal/sim/kubesim/kubesimtest"
)

const (
	namespacePath = "/apis/cluster.x-k8s.io/v1beta2/namespaces/default"
	clusterPath   = namespacePath + "/clusters/one"
	listing       = "classes: [{versions: [v1.31.0, v1.31.1, v1.32.0, v1.32.1, v1.33.0]}],"
)

func start(t *testing.T, management, cluster string, more ...string) kubesimtest.API {
	t.Helper()
	return kubesimtest.Start(t, "m", "clusterApi: [{name: m, "+management+" clusters: [{name: one, "+cluster+"}]}]\n"+strings.Join(more, "\n"))
}

func write(api kubesimtest.API, target string) (status int, answer []byte) {
	return api.Patch(clusterPath, `"spec":{"topology":{"version":"`+target+`"}}`)
}

func TestTheWebhookRefusesInTheRealOnesWords(t *testing.T) {
	for _, c := range []struct {
		management, cluster, target string
		status                      int
		message                     string
	}{
		{"", "", "v1.34.0", 422, "version cannot be increased from"},
		{"", "", "v1.31.9", 422, "version cannot be decreased from"},
		{"", "", "v1.33", 422, "must be a valid semantic version"},
		{listing, "", "v1.32.2", 422, "must match one of the versions defined in the ClusterClass"},
		{"", "provisioning: true", "v1.32.1", 422, "version cannot be changed: control plane is currently provisioning"},
		{"", "target: 1.33.0", "v1.33.1", 422, "version cannot be changed: [Cluster.spec.topology.version 1.33.0 was not propagated"},
		{"", "workers: [{name: b, version: 1.31.0, deferred: true}]", "v1.32.1", 422, "version cannot be changed: there are still MachineDeployments"},
		{"", "noClass: true", "v1.32.1", 422, "classRef.name: Required value"},
		{"webhookDown: true,", "", "v1.32.1", 500, "failed calling webhook"},
		{"access: {forbidden: [patch clusters]},", "", "v1.32.1", 403, "cannot patch resource"},
		{"", "", "1.32.777", 200, `"version":"v1.32.777"`},
		{"", "target: 1.33.0", "v1.33.0", 200, `"generation":2`},
		{"", "workers: [{name: b, version: 1.31.0, unowned: true}]", "v1.32.1", 200, `"version":"v1.32.1"`},
	} {
		status, answer := write(start(t, c.management, "version: 1.32.0, "+c.cluster), c.target)
		if status != c.status || !strings.Contains(string(answer), c.message) {
			t.Errorf("got %d %s, want %d %s", status, answer, c.status, c.message)
		}
	}
}

func TestWritesThatTheWebhookTakesAndDroverMustNotSend(t *testing.T) {
	for cluster, want := range map[string]string{
		"version: 1.31.0": "more than one minor", "version: 1.32.0, gitops: argocd": "argocd owns", "version: 1.32.0, paused: true": "paused",
		"version: 1.32.0, rolling: true": "not idle", "version: 1.32.0, unavailable: true": "not available", "version: 1.32.0, deleting: true": "deleted",
	} {
		api := start(t, listing, cluster)
		if status, answer := write(api, "v1.33.0"); status != 200 {
			t.Errorf("%s: %d %s", cluster, status, answer)
		}
		api.WantViolation(want)
	}
	api := start(t, "", "version: 1.32.0")
	api.Send("PATCH", clusterPath, `{"spec":{"topology":{"version":"v1.33.0"}}}`)
	api.WantViolation("no resourceVersion")
	api.Send("PATCH", clusterPath, `{"metadata":{"annotations":{"unsafe.topology.cluster.x-k8s.io/disable-update-version-check":""}}}`)
	api.WantViolation("unsafe.topology")
}

func TestAWriteToAPausedClusterStartsWhenThePauseEnds(t *testing.T) {
	api := start(t, "", "version: 1.32.0, target: 1.32.1, paused: true, noWorkers: true")
	api.Advance(5 * time.Hour)
	api.Must(api.Edit("default/one", []byte("paused: false")))
	api.Advance(5 * time.Hour)
	api.WantLog("00:00 booked person 1.32.1", "05:00 started person 1.32.1", "06:00 finished person 1.32.1")
}

func TestScriptedFailures(t *testing.T) {
	for failure, want := range map[string]string{
		"kind: fail":             "00:00 failed drover 1.32.1",
		"kind: fail, for: 2h":    "00:00 failed drover 1.32.1\n03:00 finished drover 1.32.1",
		"kind: hang":             "01:00 delayed drover 1.32.1",
		"kind: alert, after: 1h": "01:00 finished drover 1.32.1\n02:00 alert-raised ClusterOperatorDown",
	} {
		api := start(t, "", "version: 1.32.0, noWorkers: true", "failures: [{version: 1.32.1, cluster: default/one, "+failure+"}]")
		write(api, "v1.32.1")
		api.Advance(9 * time.Hour)
		api.WantLog("00:00 booked drover 1.32.1", "00:00 started drover 1.32.1", want)
	}
}

func TestAnOlderManagementClusterTellsVersionsOnlyThroughMachines(t *testing.T) {
	api := start(t, "noVersions: true,", "version: 1.32.0, target: 1.33.0")
	api.Advance(time.Minute)
	if answer := string(api.Get(clusterPath)); strings.Contains(answer, `"versions"`) {
		t.Errorf("the Cluster lists versions: %s", answer)
	}
	machines := string(api.Get(namespacePath + "/machines?labelSelector=cluster.x-k8s.io/cluster-name%3Done"))
	if strings.Count(machines, `"version":"v1.32.0"`) != 2 || strings.Count(machines, `"version":"v1.33.0"`) != 1 {
		t.Errorf("want two old machines and a new one: %s", machines)
	}
}
