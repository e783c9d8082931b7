package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/lib/version"
)

const (
	fleetFile = `$schema: /drover/fleet-1.yml
name: e2e
sectors: [{name: stage}, {name: prod, dependencies: [{name: stage}]}]
clusters:
- clusterApi: {kubeconfig: kubeconfig, selector: env=stage}
  versions: [VERSIONS]
  upgradePolicy: {workloads: [web], schedule: '* * * * *', conditions: {soakDays: 0, sector: stage}}
- clusterApi: {kubeconfig: kubeconfig, selector: env=prod}
  versions: [VERSIONS]
  upgradePolicy: {workloads: [web], schedule: '* * * * *', conditions: {soakDays: 0, sector: prod}}
`
	impatientRules = `$schema: /drover/rollout-rules-1.yml
rules: [{stuckAfter: 1m}]
`
	interval = 2 * time.Second
	patience = 15 * time.Minute
)

// drover is the binary, in a folder that is also its home.
type drover struct {
	t   *testing.T
	dir string
}

// write replaces a file in one step, since the service may be reading it.
func (d drover) write(name, text string) {
	d.t.Helper()
	path, staged := filepath.Join(d.dir, name), filepath.Join(d.dir, "staged")
	must(d.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(d.t, os.WriteFile(staged, []byte(text), 0o600))
	must(d.t, os.Rename(staged, path))
}

func (d drover) offer(versions string) {
	d.write("data/fleet.yml", strings.ReplaceAll(fleetFile, "VERSIONS", versions))
}

func (d drover) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(d.dir, "drover"), append(args, "--data", "data", "--state", "state.db")...)
	cmd.Dir, cmd.Env = d.dir, []string{"HOME=" + d.dir, "AWS_EC2_METADATA_DISABLED=true"}
	return cmd
}

// run starts the service, and ends it with the test.
func (d drover) run() {
	log, err := os.Create(filepath.Join(d.dir, "log"))
	must(d.t, err)
	cmd := d.command("run", "--interval", interval.String(), "--listen", "127.0.0.1:0", "--log-format", "text")
	cmd.Stdout, cmd.Stderr = log, log
	must(d.t, cmd.Start())
	d.t.Cleanup(func() {
		must(d.t, cmd.Process.Signal(os.Interrupt))
		if err := cmd.Wait(); err != nil || d.t.Failed() {
			text, _ := os.ReadFile(log.Name())
			d.t.Errorf("drover run ended with %v, after:\n%s", err, text[max(0, len(text)-6000):])
		}
		must(d.t, log.Close())
	})
}

// status may fail for a moment, while a cluster's status lags behind its spec.
func (d drover) status() string {
	out, _ := d.command("upgrades", "status").CombinedOutput()
	return string(out)
}

// watch notes each target that the clusters are given, and fails once production is sent ahead of a stage machine.
type watch struct {
	*bed
	drover  drover
	targets map[string][]string
}

func (w watch) look() {
	w.t.Helper()
	for _, cluster := range []string{"stage", "prod"} {
		w.targets[cluster] = slices.Compact(append(w.targets[cluster], w.target(cluster)))
	}
	prod := w.targets["prod"][len(w.targets["prod"])-1]
	for _, machine := range w.machines("stage") {
		if version.MustParse(machine[1:]).Less(version.MustParse(prod[1:])) {
			w.t.Fatalf("production was sent to %s while a stage machine had %s", prod, machine)
		}
	}
}

// until looks at the clusters until the status matches each pattern.
func (w watch) until(patterns ...string) {
	w.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(interval) {
		w.look()
		status := w.drover.status()
		if !slices.ContainsFunc(patterns, func(p string) bool { return !regexp.MustCompile(p).MatchString(status) }) {
			w.t.Log("\n" + status)
			return
		}
		if time.Now().After(deadline) {
			w.t.Fatalf("the status never matched %q:\n%s", patterns, status)
		}
	}
}

func (w watch) wantTargets(cluster string, want ...string) {
	w.t.Helper()
	if !slices.Equal(w.targets[cluster], want) {
		w.t.Errorf("%s was given %v, and not %v", cluster, w.targets[cluster], want)
	}
}

func TestStageLeadsProductionThroughTwoMinorsAndAStuckVersionGoesNoFurther(t *testing.T) {
	b, d := startBed(t), drover{t, t.TempDir()}
	output(t, exec.Command("go", "build", "-o", d.dir, "drover/cmd/drover"))
	b.addCluster("stage", "v1.32.0")
	b.addCluster("prod", "v1.32.0")
	d.write("kubeconfig", b.droversKubeconfig())
	w := watch{b, d, map[string][]string{}}
	w.look()

	d.offer("1.33.1, 1.34.1")
	d.run()
	w.until(`stage +1\.34\.1 .*up.to.date`, `prod +1\.34\.1 .*up.to.date`)
	for _, cluster := range []string{"stage", "prod"} {
		w.wantTargets(cluster, "v1.32.0", "v1.33.1", "v1.34.1")
		if machines := b.machines(cluster); !slices.Equal(machines, []string{"v1.34.1", "v1.34.1"}) {
			t.Errorf("%s is called up to date, and its machines have %v", cluster, machines)
		}
	}

	// The test bed's machines of a patch .99 never boot.
	d.write("data/rules.yml", impatientRules)
	d.offer("1.33.1, 1.34.1, 1.34.99")
	w.until(`stage .*1\.34\.99 is stuck`, `ControlPlaneMachinesReady: Machine stage-`, `prod .*1\.34\.99 waits for sector stage`)
	w.look()
	w.wantTargets("stage", "v1.32.0", "v1.33.1", "v1.34.1", "v1.34.99")
	w.wantTargets("prod", "v1.32.0", "v1.33.1", "v1.34.1")

	history := output(t, d.command("upgrades", "history"))
	t.Log("\n" + history)
	if finished := strings.Count(history, " finished "); finished != 4 {
		t.Errorf("the journal has %d finished upgrades, and not 4", finished)
	}
}
