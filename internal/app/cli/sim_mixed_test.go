package cli_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drover/internal/app/cli"
)

const mixedFleet = exampleDir + "mixed/fleet.yml"

func TestRehearsalOfAMixedFleetMeetsSlotsBetweenPassesAndReadsNoKubeconfig(t *testing.T) {
	out := wantRun(t, 0, nil, "sim", mixedFleet, "--rehearse", "5d", "--data", exampleDir+"mixed")
	wantText(t, out, `stage-1 +·+░+ 4.20.4`, `store-2 +·+░+ 4.20.4`, `tenants/batch-2 +·+░+ 1.34.1`)
}

func TestRehearsalWithoutDataUpgradesEveryKindAndDoesNotWaitForAServerThatHangs(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fleet.yml")
	fleet := `
releases: [{version: 4.20.4}]
openshift: [{name: up, version: 4.20.3}, {name: down, version: 4.20.3, access: {hanging: true}}]
clusterApi: [{name: m, clusters: [{name: a, version: v1.33.4}]}]`
	if err := os.WriteFile(path, []byte(fleet), 0o600); err != nil {
		t.Fatal(err)
	}
	wantText(t, wantRun(t, 1, nil, "sim", path, "--rehearse", "1d"), `up +·*░+ 4.20.4`, `default/a +·*░+ 1.34.0`, `down.*connection refused`)
}

func TestSimWritesFilesThatLeadToItsClustersOutsideOCM(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	guide, stderr := io.Pipe()
	var events strings.Builder
	code := make(chan int, 1)
	go func() {
		defer stderr.Close()
		code <- cli.Main(ctx, []string{"sim", mixedFleet, "--listen", "127.0.0.1:0", "--dir", dir}, exampleEnv(&events, stderr, nil))
	}()
	first, _ := bufio.NewReader(guide).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, guide) }()
	wantText(t, first, "Serving 6 simulated clusters")
	wantRun(t, 0, nil, "upgrades", "apply", "--data", filepath.Join(dir, "data"), "--state", filepath.Join(dir, "sim.db"))
	cancel()
	if got := <-code; got != 0 {
		t.Errorf("sim: exit code %d", got)
	}
	wantText(t, events.String(), `store-1: upgrade to 4.20.4 started`, `tenants/batch-2: upgrade to 1.34.1 started`)
}
