package capi_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/lib/problem"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	controlPlane = "cluster.x-k8s.io/control-plane"
	owned        = "topology.cluster.x-k8s.io/owned"
)

// recorded has, for each recording, where one pass at its slot leaves the cluster, and what it writes.
var recorded = map[string]struct{ standing, write string }{
	"provisioning":                        {"not-ready 1.32.0 | not-ready: the cluster's state is provisioning", ""},
	"idle":                                {"scheduled 1.32.0 | busy: upgrade to 1.33.2", "v1.33.2"},
	"just-written":                        {"upgrading 1.32.0 | busy: upgrade to 1.33.0 is running", ""},
	"just-written-half-observed":          {"upgrading 1.32.0 | busy: upgrade to 1.33.0 is running", ""},
	"control-plane-upgrading":             {"upgrading 1.32.0 | busy: upgrade to 1.33.0 is running", ""},
	"workers-upgrading":                   {"upgrading 1.33.0 | busy: upgrade to 1.33.0 is running", ""},
	"nearly-completed":                    {"upgrading 1.33.0 | busy: upgrade to 1.33.0 is running", ""},
	"completed":                           {"scheduled 1.33.0 | busy: upgrade to 1.34.0", "v1.34.0"},
	"paused":                              {"waiting 1.33.0 | paused: the Cluster is paused", ""},
	"paused-written":                      {"upgrading 1.33.0 | busy: upgrade to 1.33.1 is paused", ""},
	"stuck":                               {"upgrading 1.32.0 | busy: upgrade to 1.32.99 is running", ""},
	"stuck-workers":                       {"upgrading 1.32.98 | busy: upgrade to 1.32.98 is running", ""},
	"reconcile-failed":                    {"upgrading 1.32.0 | busy: upgrade to 1.32.7 is failing: TopologyReconciled: error computing", ""},
	"deferred-workers":                    {"upgrading 1.33.0 | busy: upgrade to 1.33.0 is deferred", ""},
	"chained":                             {"upgrading 1.31.0 | busy: upgrade to 1.33.0 is running", ""},
	"rolling-same-version":                {"waiting 1.32.1 | unsettled: it is not at rest: its machines are being replaced", ""},
	"without-clusterclass":                {"waiting 1.32.0 | unsupported: this provider cannot upgrade it: it has no ClusterClass", ""},
	"without-clusterclass-workers-behind": {"waiting 1.33.0 | unsupported: this provider cannot upgrade it: it has no ClusterClass", ""},
	"gitops-owned":                        {"waiting 1.32.0 | gitops: its version is owned by Flux", ""},
	"v1beta1-upgrading":                   {"upgrading 1.32.0 | busy: upgrade to 1.33.0 is running", ""},
}

func TestEveryRecordingHasAVerdict(t *testing.T) {
	files, err := filepath.Glob("testdata/*.json")
	must(t, err)
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		if _, judged := recorded[name]; !judged && name != "clusterclass" && name != "refusal-status" {
			t.Errorf("%s has none", name)
		}
	}
}

// unsoaked returns a recording whose annotations ask for no soak, so that only its state can hold it.
func unsoaked(t *testing.T, name string) []unstructured.Unstructured {
	t.Helper()
	objects := recording(t, name)
	unstructured.RemoveNestedField(objects[0].Object, "metadata", "annotations", "sre-capabilities.aus.soak-days")
	return objects
}

func (s stage) passAt(now time.Time) pass { return s.fleet(&now).apply() }

func playRecording(t *testing.T, m *management, name string) {
	t.Run(name, func(t *testing.T) {
		s := m.play(t, unsoaked(t, name))
		s.passAt(monday).want(s.name, recorded[name].standing)
		s.wantWrite(recorded[name].write)
	})
}

func TestOnARealAPIServerUnderTheShippedRBAC(t *testing.T) {
	m := startManagement(t)
	for name := range recorded {
		if !strings.HasPrefix(name, "v1beta1") {
			playRecording(t, m, name)
		}
	}
	for name, check := range map[string]func(*testing.T, *management){
		"the patch changes only the version":             patchChangesOnlyTheVersion,
		"annotations replace the entry's policy":         annotationsReplacePolicy,
		"a class's list replaces the entry's":            classListsVersions,
		"time alone makes an upgrade stuck":              timeMakesStuck,
		"an error in the controller fails once it lasts": lastingErrorFails,
		"workers outside the topology are no upgrade":    outsideWorkersAreNoUpgrade,
		"machines tell the versions where none listed":   machinesTellVersions,
		"a deleted cluster gets no upgrade":              deletedGetsNone,
		"a stale status is unknown":                      staleIsUnknown,
		"a missing right names itself":                   missingRightIsNamed,
	} {
		t.Run(name, func(t *testing.T) { check(t, m) })
	}

	m.serveOnlyV1beta1(t)
	playRecording(t, m, "v1beta1-upgrading")
	t.Run("an idle cluster is upgraded through v1beta1", func(t *testing.T) {
		objects := unsoaked(t, "v1beta1-upgrading")
		done, _, _ := unstructured.NestedMap(recording(t, "completed")[0].Object, "status")
		must(t, unstructured.SetNestedMap(objects[0].Object, done, "status", "v1beta2"))
		s := m.play(t, objects)
		s.passAt(monday)
		s.wantWrite("v1.34.0")
	})
}

func patchChangesOnlyTheVersion(t *testing.T, m *management) {
	s := m.play(t, recording(t, "idle"))
	s.passAt(monday.Add(-time.Minute)).want(s.name, "waiting 1.32.0 | schedule")
	s.wantWrite("")

	want := s.stored()
	must(t, unstructured.SetNestedField(want.Object, "v1.33.2", "spec", "topology", "version"))
	s.passAt(monday)
	got := s.stored()
	if asJSON(t, got.Object["spec"]) != asJSON(t, want.Object["spec"]) || len(got.GetAnnotations()) > 0 {
		t.Errorf("the Cluster is now %v", got)
	}
	if managers := asJSON(t, got.GetManagedFields()); !strings.Contains(managers, `{"f:spec":{"f:topology":{"f:version":{}}}}`) || !strings.Contains(managers, `"drover"`) {
		t.Errorf("the fields' owners are %s", managers)
	}
}

func annotationsReplacePolicy(t *testing.T, m *management) {
	s := m.play(t, recording(t, "completed"))
	s.passAt(monday.AddDate(0, 0, 4)).want(s.name, "waiting 1.33.0", `"0 9 * * mon-thu"`, "soak")

	s.Must(t, http.MethodPatch, s.path(), `{"metadata": {"annotations": {"sre-capabilities.aus.soak-days": "three"}}}`, nil)
	p := s.passAt(monday)
	p.want(s.name, "invalid 1.33.0")
	p.wantProblem("sre-capabilities.aus.soak-days")
	s.wantWrite("")
}

func classListsVersions(t *testing.T, m *management) {
	objects := recording(t, "idle")
	must(t, unstructured.SetNestedField(objects[0].Object, "listed", "spec", "topology", "classRef", "name"))
	s := m.play(t, objects)
	s.passAt(monday)
	s.wantWrite("v1.33.1")

	must(t, unstructured.SetNestedField(objects[0].Object, "elsewhere", "spec", "topology", "classRef", "namespace"))
	s = m.play(t, objects)
	s.passAt(monday).want(s.name, "unknown 1.32.0", "its ClusterClass elsewhere/listed does not exist")
	s.wantWrite("")
}

func timeMakesStuck(t *testing.T, m *management) {
	for name, quote := range map[string]string{"stuck": "ControlPlaneMachinesReady: Machine stuck-nk4zp-zt858", "stuck-workers": "WorkerMachinesReady: Machine"} {
		s, now := m.play(t, recording(t, name)), monday
		f := s.fleet(&now)
		f.apply().want(s.name, "upgrading")
		now = now.AddDate(0, 0, 1)
		f.apply().want(s.name, "stuck", quote, "WaitingForStartupTimeout")
		s.wantWrite("")
	}
}

func lastingErrorFails(t *testing.T, m *management) {
	objects := recording(t, "reconcile-failed")
	s, now := m.play(t, objects), monday
	f, failing := s.fleet(&now), asJSON(t, objects[0].Object["status"])
	after := func(minutes time.Duration, status string) pass {
		now = now.Add(minutes * time.Minute)
		s.SetStatus(t, s.collection("Cluster", s.namespace), s.name, status)
		return f.apply()
	}
	after(0, failing).want(s.name, "upgrading")
	after(8, strings.Replace(failing, "ReconcileFailed", "ClusterUpgrading", 1)).want(s.name, "upgrading")
	after(1, failing).want(s.name, "upgrading")
	after(9, failing).want(s.name, "upgrading")
	p := after(1, failing)
	p.want(s.name, "failed 1.32.0", "upgrade to 1.32.7 has failed")
	if failures := p.rollout().Failures; len(failures) != 1 || failures[0].Halted.IsZero() {
		t.Errorf("the failures are %+v", failures)
	}
}

func outsideWorkersAreNoUpgrade(t *testing.T, m *management) {
	s := m.play(t, unsoaked(t, "nearly-completed"))
	s.addMachine("new", "v1.33.0", owned)
	s.addMachine("old", "v1.32.0", owned)
	s.addMachine("own", "v1.32.0")
	s.passAt(monday).want(s.name, "upgrading 1.33.0")
	s.wantWrite("")

	s = m.play(t, unsoaked(t, "nearly-completed"))
	s.addMachine("new", "v1.33.0", owned)
	s.addMachine("own", "v1.32.0")
	s.passAt(monday).wantProblem("workers outside its topology are on 1.32.0")
	s.wantWrite("v1.34.0")

	s = m.play(t, unsoaked(t, "completed"))
	s.SetStatus(t, s.collection("Cluster", s.namespace), s.name, `{"workers": {"versions": [{"version": "v1.30.4"}, {"version": "v1.33.0"}]}}`)
	s.addMachine("own", "v1.30.4")
	s.passAt(monday).want(s.name, "scheduled 1.33.0", "may trail by 3 minors at most")
	s.wantWrite("v1.33.2")
}

func machinesTellVersions(t *testing.T, m *management) {
	play := func(name string) stage {
		objects := unsoaked(t, name)
		unstructured.RemoveNestedField(objects[0].Object, "status", "controlPlane", "versions")
		unstructured.RemoveNestedField(objects[0].Object, "status", "workers", "versions")
		return m.play(t, objects)
	}
	s := play("completed")
	s.addMachine("first", "v1.33.0", owned, controlPlane)
	s.addMachine("worker", "v1.32.0", owned)
	s.passAt(monday).want(s.name, "upgrading 1.33.0")
	s.wantWrite("")

	// A managed control plane has no machines.
	s = play("completed")
	s.addMachine("worker", "v1.33.0", owned)
	s.passAt(monday)
	s.wantWrite("v1.34.0")

	s = play("stuck")
	s.addMachine("new", "v1.32.99", owned, controlPlane)
	s.passAt(monday).want(s.name, "upgrading 1.32.0")

	// Of two, one lacks its control plane.
	s = play("completed")
	other := recording(t, "gitops-owned")[0]
	unstructured.RemoveNestedField(other.Object, "status", "controlPlane")
	s.create(other)
	p := s.passAt(monday)
	p.want(other.GetName(), "unknown", "its control plane cannot be read", "not found")
	s.wantWrite("v1.34.0")
}

func deletedGetsNone(t *testing.T, m *management) {
	s := m.play(t, recording(t, "idle"))
	s.Must(t, http.MethodDelete, s.path(), "", nil)
	s.passAt(monday).want(s.name, "not-ready 1.32.0 | not-ready: the cluster's state is deleting")
	s.wantWrite("")
}

func staleIsUnknown(t *testing.T, m *management) {
	s := m.play(t, recording(t, "idle"))
	s.Must(t, http.MethodPatch, s.path(), `{"spec": {"topology": {"controlPlane": {"replicas": 3}}}}`, nil)
	s.passAt(monday).want(s.name, "unknown 1.32.0", "has not yet reported TopologyReconciled")
	s.wantWrite("")
}

func missingRightIsNamed(t *testing.T, m *management) {
	s := m.play(t, recording(t, "idle"))
	s.Must(t, http.MethodPost, "/api/v1/namespaces/drover/serviceaccounts", `{"metadata": {"name": "nobody"}}`, nil)
	s.management = &management{Server: m.Server, apiVersion: m.apiVersion, token: m.ServiceAccountToken(t, "drover", "nobody")}
	p := s.passAt(monday)
	p.want(s.namespace+"/*", "unknown", `cannot list resource "clusters"`)
	if slices.ContainsFunc(p.AllProblems(), func(p problem.Problem) bool { return strings.Contains(p.Message, s.token) }) {
		t.Error("a problem has the token")
	}
}
