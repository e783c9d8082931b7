package capisim_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"drover/internal/sim/kubesim"
	"drover/internal/sim/kubesim/kubesimtest"
)

const recordings = "../../upgrade/provider/capi/testdata"

type machines struct {
	Versions, UpgradePlan []struct {
		Version  string
		Replicas int
	}
}

type details struct {
	Conditions            kubesim.Conditions
	ControlPlane, Workers machines
}

type cluster struct {
	Metadata kubesim.Meta
	Spec     struct {
		Paused   bool
		Topology struct{ Version, Class string }
	}
	Status struct {
		details
		Phase              string
		ObservedGeneration int
		Initialization     struct{ ControlPlaneInitialized bool }
		V1Beta2            *details
	}
}

// gist is all that a client may decide on.
func (c cluster) gist() string {
	fresh := func(generation int) bool { return generation == c.Metadata.Generation }
	status := c.Status.details
	if c.Status.V1Beta2 != nil {
		status = *c.Status.V1Beta2
	}
	text := fmt.Sprintf("%+v %+v %s, fresh %t\ncontrol plane %v\nworkers %v\nFlux: %q %t\n", c.Spec, c.Status.Initialization, c.Status.Phase,
		fresh(c.Status.ObservedGeneration), status.ControlPlane, status.Workers,
		c.Metadata.Labels["kustomize.toolkit.fluxcd.io/name"], strings.Contains(string(c.Metadata.ManagedFields), "kustomize-controller"))
	for _, kind := range []string{"TopologyReconciled", "RollingOut", "Available", "Paused"} {
		condition := status.Conditions.Get(kind)
		text += fmt.Sprintln(kind, condition.Status, condition.Reason, "fresh", fresh(condition.ObservedGeneration))
	}
	return text
}

func answerIs(api kubesimtest.API, name string, answer []byte) {
	api.T.Helper()
	data, err := os.ReadFile(filepath.Join(recordings, name+".json"))
	api.Must(err)
	var recorded struct{ Items []json.RawMessage }
	var got, want cluster
	api.Must(json.Unmarshal(data, &recorded))
	api.Must(json.Unmarshal(recorded.Items[0], &want))
	api.Must(json.Unmarshal(answer, &got))
	if want.Metadata.ManagedFields == nil {
		// Most recordings leave them out.
		got.Metadata.ManagedFields = nil
	}
	if got.gist() != want.gist() {
		api.T.Errorf("%s: the simulator has\n%s\nand the recording\n%s", name, got.gist(), want.gist())
	}
}

func is(api kubesimtest.API, name string) {
	api.T.Helper()
	answerIs(api, name, api.Get(clusterPath))
}

func TestAnUpgradePassesThroughTheRecordedPhases(t *testing.T) {
	api := start(t, "", "version: 1.32.0, workers: [{name: a, lag: 10m}]")
	is(api, "idle")
	_, answer := write(api, "v1.33.0")
	answerIs(api, "just-written", answer)
	api.Advance(10 * time.Second)
	is(api, "just-written-half-observed")
	api.Advance(50 * time.Second)
	is(api, "control-plane-upgrading")
	answerIs(api, "v1beta1-upgrading", api.Get(strings.Replace(clusterPath, "v1beta2", "v1beta1", 1)))
	api.Advance(time.Hour)
	is(api, "workers-upgrading")
	api.Advance(9*time.Minute - time.Second)
	is(api, "nearly-completed")
	api.Advance(time.Second)
	is(api, "completed")
	api.WantLog("00:00 booked drover 1.33.0", "00:00 started drover 1.33.0", "01:00 finished drover 1.33.0",
		"01:00 booked person a 1.33.0", "01:00 started person a 1.33.0", "01:10 finished person a 1.33.0")
	api.WantViolation("")

	api.Must(api.Edit("one", []byte("paused: true")))
	is(api, "paused")
	write(api, "v1.33.1")
	api.Advance(24 * time.Hour)
	is(api, "paused-written")
}

func TestTheOtherRecordedSituations(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		management, cluster string
		after               time.Duration
	}{
		"stuck":                               {"", "version: 1.32.0, target: 1.32.99", day},
		"stuck-workers":                       {"", "version: 1.32.0, target: 1.32.98", day},
		"reconcile-failed":                    {"", "version: 1.32.0, target: 1.32.7, noWorkers: true, reconcileFailed: no image", day},
		"deferred-workers":                    {"", "version: 1.32.0, target: 1.33.0, workers: [{name: a}, {name: b, deferred: true}]", day},
		"chained":                             {listing, "version: 1.31.0, target: 1.33.0", time.Minute},
		"rolling-same-version":                {"", "version: 1.32.1, noWorkers: true, rolling: true, gitops: flux", 0},
		"provisioning":                        {"", "version: 1.32.0, noWorkers: true, provisioning: true", 0},
		"gitops-owned":                        {"", "version: 1.32.0, noWorkers: true, gitops: flux", 0},
		"without-clusterclass":                {"", "version: 1.32.0, noClass: true", 0},
		"without-clusterclass-workers-behind": {"", "version: 1.33.0, noClass: true, workers: [{name: a, version: 1.32.0}]", day},
	} {
		api := start(t, c.management, c.cluster)
		api.Advance(c.after)
		is(api, name)
	}
}
