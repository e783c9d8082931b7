package openshiftsim_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"drover/internal/sim/kubesim/kubesimtest"
	"drover/internal/sim/openshiftsim"
)

const (
	versionPath = "/apis/config.openshift.io/v1/clusterversions/version"
	acksPath    = "/api/v1/namespaces/openshift-config/configmaps/admin-acks"
	poolsPath   = "/apis/machineconfiguration.openshift.io/v1/machineconfigpools"
)

func start(t *testing.T, fields, more string) kubesimtest.API {
	t.Helper()
	return kubesimtest.Start(t, "c", "releases: [{version: 4.18.2}, {version: 4.18.3}, {version: 4.19.0}, {version: 4.20.0}]\n"+
		"openshift: [{name: c, version: 4.18.1, "+fields+"}]\n"+more)
}

func request(release string, force bool) string {
	return fmt.Sprintf(`"spec":{"desiredUpdate":{"version":%q,"image":%q,"force":%t}}`, release, openshiftsim.Image(release), force)
}

func ask(api kubesimtest.API, release string) []byte {
	_, answer := api.Patch(versionPath, request(release, false))
	return answer
}

func withdraw(api kubesimtest.API) { api.Patch(versionPath, `"spec":{"desiredUpdate":null}`) }

func wantText(api kubesimtest.API, path, text string) {
	api.T.Helper()
	if answer := string(api.Get(path)); !strings.Contains(answer, text) {
		api.T.Errorf("%s lacks %s: %s", path, text, answer)
	}
}

func TestPoolsFollowTheControlPlaneUnlessPaused(t *testing.T) {
	api := start(t, "pools: [{name: slow, lag: 2h}, {name: held, paused: true}]", "")
	ask(api, "4.18.2")
	api.Advance(2 * time.Hour)
	wantText(api, poolsPath+"/master", `"updatedMachineCount":3`)
	wantText(api, poolsPath+"/slow", `"updatedMachineCount":1`)
	api.Advance(2 * time.Hour)
	wantText(api, poolsPath+"/held", `"updatedMachineCount":0`)
	api.Must(api.EditOpenShift("c", func(c *openshiftsim.Cluster) { c.Pools[1].Paused = false }))
	api.WantLog("00:00 booked drover 4.18.2", "00:00 started drover 4.18.2", "01:00 finished drover 4.18.2",
		"01:00 booked person slow 4.18.2", "01:00 started person slow 4.18.2", "03:00 finished person slow 4.18.2",
		"04:00 booked person held 4.18.2", "04:00 started person held 4.18.2", "04:00 finished person held 4.18.2")
	api.WantViolation("")
}

func TestARefusedRequestStartsLateUnlessItIsCleared(t *testing.T) {
	api := start(t, "unsigned: [4.18.2, 4.18.3], risks: [{version: 4.18.3, name: Crash}]", "")
	ask(api, "4.18.2")
	withdraw(api)
	ask(api, "4.18.3")
	api.Advance(3 * time.Hour)
	api.Must(api.Edit("c", []byte("unsigned: []")))
	api.WantLog("00:00 booked drover 4.18.2", "00:00 cancelled drover 4.18.2", "00:00 booked drover 4.18.3 Crash", "03:00 started drover 4.18.3")
	api.WantViolation("")
}

func TestScriptedFailures(t *testing.T) {
	done := []string{"finished drover 4.18.2", "booked person worker 4.18.2", "started person worker 4.18.2", "finished person worker 4.18.2"}
	at := func(clock string) string { return clock + " " + strings.Join(done, "\n"+clock+" ") }
	for failure, want := range map[string]struct{ log, failing string }{
		"kind: fail":          {"01:00 failed drover 4.18.2", "True"},
		"kind: fail, for: 1h": {"01:00 failed drover 4.18.2\n" + at("02:00"), "False"},
		"kind: hang":          {"01:00 delayed drover 4.18.2", "False"},
		"kind: alert":         {"01:00 finished drover 4.18.2\n01:00 alert-raised ClusterOperatorDown\n" + strings.SplitN(at("01:00"), "\n", 2)[1], "True"},
	} {
		t.Run(failure, func(t *testing.T) {
			api := start(t, "", "failures: [{cluster: c, "+failure+"}]")
			ask(api, "4.18.2")
			api.Advance(9 * time.Hour)
			api.WantLog("00:00 booked drover 4.18.2", "00:00 started drover 4.18.2", want.log)
			wantText(api, versionPath, `"type":"Failing","status":"`+want.failing)
		})
	}
}

func TestFailingComesAndGoesInASoundUpgrade(t *testing.T) {
	api := start(t, "hiccup: 10m", "")
	ask(api, "4.18.2")
	api.Advance(20 * time.Minute)
	wantText(api, versionPath, `is not available","lastTransitionTime":"2027-01-04T00:15:00Z"`)
	api.Advance(10 * time.Minute)
	wantText(api, versionPath, `"type":"Failing","status":"False"`)
}

func TestWritesThatAClusterTakesAndDroverMustNotSend(t *testing.T) {
	for _, c := range []struct{ cluster, fields, want string }{
		{"", request("4.18.2", true), "forced"},
		{"", request("4.18.0", false), "not above"},
		{"", request("4.18.9", false), "not offered"},
		{"channel: stable-4.20", request("4.20.0", false), "more than one minor"},
		{"channel: stable-4.19, notUpgradeable: wait", request("4.19.0", false), "Upgradeable is False"},
		{"request: 4.18.3, pickup: 1h", request("4.18.2", false), "someone else's"},
		{"request: 4.18.3, unsigned: [4.18.3]", `"spec":{"desiredUpdate":null}`, "someone else's"},
		{"request: 4.18.2", request("4.18.3", false), "on its way"},
		{"managed: true", request("4.18.2", false), "managed by OCM"},
		{"", `"spec":{"desiredUpdate":{"version":"4.18.2"}}`, "lacks the image"},
		{"", `"spec":{"channel":"stable-4.30"}`, "does not list channel"},
	} {
		api := start(t, c.cluster, "")
		if status, answer := api.Patch(versionPath, c.fields); status != 200 {
			t.Errorf("%s: %d %s", c.want, status, answer)
		}
		api.WantViolation(c.want)
	}
	api := start(t, "adminGates: [ack-4.19-later]", "")
	api.Send("PATCH", versionPath, "{"+request("4.18.2", false)+"}")
	api.WantViolation("no resourceVersion")
	api.Send("PATCH", acksPath, `{"data":{"ack-4.19-later":"true"}}`)
	api.WantViolation("not a gate of the running minor")
}

func TestTroubleShowsInTheObjectsThatChecksRead(t *testing.T) {
	for _, c := range []struct{ fields, path, sign string }{
		{"degradedOperators: [dns]", "/apis/config.openshift.io/v1/clusteroperators", `"Degraded","status":"True"`},
		{"failing: dns", "/apis/config.openshift.io/v1/clusteroperators", `"Available","status":"False"`},
		{"notReadyNodes: [worker-1]", "/api/v1/nodes", `"Ready","status":"False"`},
		{"cordonedNodes: [worker-1]", "/api/v1/nodes", `"unschedulable":true`},
		{"blockingBudgets: [shop/db]", "/apis/policy/v1/poddisruptionbudgets", `"disruptionsAllowed":0`},
		{"removedApis: [{name: a.v1.b, removedIn: '1.32', requests: 4}]", "/apis/apiserver.openshift.io/v1/apirequestcounts", `"removedInRelease":"1.32"`},
		{"pools: [{name: w, degraded: true}]", poolsPath, `"degradedMachineCount":1`},
		{"hosted: true", "/apis/config.openshift.io/v1/infrastructures/cluster", "External"},
		{"managed: true", "/api/v1/namespaces", "openshift-managed-upgrade-operator"},
		{"installing: true", versionPath, "Partial"},
		{"id: other", versionPath, `"clusterID":"other"`},
	} {
		api := start(t, "", "")
		if strings.Contains(string(api.Get(c.path)), c.sign) {
			t.Errorf("a sound cluster has %s", c.sign)
		}
		api.Must(api.Edit("c", []byte(c.fields)))
		wantText(api, c.path, c.sign)
	}
}
