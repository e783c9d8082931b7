package openshiftsim_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/sim/kubesim"
	"drover/internal/sim/kubesim/kubesimtest"
	"drover/internal/sim/openshiftsim"
)

const recordings = "../../upgrade/provider/openshift/testdata/cluster-version"

const recordedWorld = `
releases: [{version: 4.18.20}, {version: 4.18.21}, {version: 4.18.22}, {version: 4.18.23}, {version: 4.18.24},
  {version: 4.19.10}, {version: 4.19.11}, {version: 4.20.0, channels: [stable-4.20]}]
openshift:
- name: c
  version: 4.18.20
  adminGates: [ack-4.18-removals]
  unsigned: [4.18.24]
  risks: [{version: 4.18.22, name: IngressDropsConnections}, {version: 4.18.23, name: DiskDriverCrash, exposure: unknown}]
`

type release struct{ Version string }

type clusterVersion struct {
	Metadata struct{ Generation int }
	Spec     struct {
		Channel       string
		DesiredUpdate release
	}
	Status struct {
		ObservedGeneration int
		Desired            release
		History            []struct{ State, Version, CompletionTime string }
		AvailableUpdates   []release
		ConditionalUpdates []struct {
			Release    release
			Risks      []struct{ Name string }
			Conditions kubesim.Conditions
		}
		Conditions kubesim.Conditions
	}
}

// gist is all that a client may decide on.
func gist(t *testing.T, data []byte) string {
	t.Helper()
	var v clusterVersion
	if err := json.Unmarshal(data, &v); err != nil {
		t.Fatal(err)
	}
	lines := []string{
		"channel " + v.Spec.Channel, "asked " + v.Spec.DesiredUpdate.Version, "desired " + v.Status.Desired.Version,
		fmt.Sprint("generation ", v.Metadata.Generation, " observed ", v.Status.ObservedGeneration),
	}
	for i, h := range v.Status.History {
		lines = append(lines, fmt.Sprintln("history", i, h.State, h.Version, h.CompletionTime != ""))
	}
	for _, r := range v.Status.AvailableUpdates {
		lines = append(lines, "available "+r.Version)
	}
	for _, u := range v.Status.ConditionalUpdates {
		lines = append(lines, fmt.Sprintln("conditional", u.Release.Version, u.Risks, u.Conditions[0].Status, u.Conditions[0].Reason))
	}
	for _, c := range v.Status.Conditions {
		// The recorded operator had no reason for an admin gate.
		reason := strings.Replace(c.Reason, "RiskNameNotCompatibleWithReasonProperty", "AdminAckRequired", 1)
		if c.Type != "ImplicitlyEnabledCapabilities" {
			lines = append(lines, fmt.Sprintln(c.Type, c.Status, reason))
		}
	}
	slices.Sort(lines)
	return strings.ReplaceAll(strings.Join(lines, "\n"), "\n\n", "\n")
}

func TestEveryRecordingComesAboutInOrder(t *testing.T) {
	api := kubesimtest.Start(t, "c", recordedWorld)
	var met []string
	answerIs := func(name string, answer []byte) {
		t.Helper()
		recorded, err := os.ReadFile(filepath.Join(recordings, name+".json"))
		api.Must(err)
		met = append(met, name)
		if got, want := gist(t, answer), gist(t, recorded); got != want {
			t.Errorf("%s: the simulator has\n%s\n\nand the recording\n%s", name, got, want)
		}
	}
	is := func(name string) {
		t.Helper()
		answerIs(name, api.Get(versionPath))
	}

	is("idle")
	ask(api, "4.18.24")
	is("refused-unsigned")
	withdraw(api)
	is("refusal-cleared")
	api.Patch(versionPath, `"spec":{"desiredUpdate":{"version":"4.18.99"}}`)
	is("refused-unknown-version")
	withdraw(api)

	answerIs("just-written", ask(api, "4.18.21"))
	is("started")
	api.Must(api.Edit("c", []byte("failing: ingress")))
	is("failing")
	api.Must(api.Edit("c", []byte("failing: ''")))
	api.Advance(2 * time.Hour)
	is("completed")

	api.Patch(versionPath, `"spec":{"channel":"stable-4.19"}`)
	is("minor-offered-gate-open")
	ask(api, "4.19.10")
	api.Advance(24 * time.Hour)
	is("refused-not-upgradeable")
	api.Send("PATCH", acksPath, `{"data":{"ack-4.18-removals":"true"}}`)
	is("refused-not-upgradeable")
	api.Advance(time.Minute)
	is("started-late")
	api.Advance(time.Hour)
	is("completed-stale-offers")

	api.Advance(2 * time.Minute)
	api.Must(api.Edit("c", []byte("failing: ingress")))
	is("failing-at-rest")
	api.Must(api.EditOpenShift("c", func(c *openshiftsim.Cluster) { c.Channel, c.NoUpdates = "stable-4.20", true }))
	is("no-updates-retrieved")

	files, err := filepath.Glob(filepath.Join(recordings, "*.json"))
	api.Must(err)
	for _, file := range files {
		if !slices.Contains(met, strings.TrimSuffix(filepath.Base(file), ".json")) {
			t.Errorf("the simulator never came to %s", file)
		}
	}
}
