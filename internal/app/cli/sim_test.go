package cli_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"drover/internal/app/cli"
)

const exampleDir = "../../../examples/"

// exampleEnv has only the given variables, and a clock far from the example fleet's start.
func exampleEnv(stdout, stderr io.Writer, vars map[string]string) cli.Env {
	return cli.Env{
		Stdin: strings.NewReader(""), Stdout: stdout, Stderr: stderr,
		Getenv: func(name string) string { return vars[name] },
		Now:    func() time.Time { return time.Date(2031, 5, 6, 10, 30, 0, 0, time.UTC) },
	}
}

func wantRun(t *testing.T, code int, vars map[string]string, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	if got := cli.Main(t.Context(), args, exampleEnv(&out, &out, vars)); got != code {
		t.Fatalf("drover %v: exit code %d, want %d\n%s", args, got, code, &out)
	}
	return out.String()
}

func wantText(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("no %q in:\n%s", pattern, text)
		}
	}
}

// serveExample runs `drover sim`. stop ends it and returns its standard output.
func serveExample(t *testing.T) (url string, stop func() string) {
	ctx, cancel := context.WithCancel(t.Context())
	guide, stderr := io.Pipe()
	var events bytes.Buffer
	code := make(chan int, 1)
	go func() {
		defer stderr.Close()
		code <- cli.Main(ctx, []string{"sim", exampleDir + "fleet.yml", "--listen", "127.0.0.1:0"}, exampleEnv(&events, stderr, nil))
	}()
	first, _ := bufio.NewReader(guide).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, guide) }()
	url = regexp.MustCompile(`http://\S+`).FindString(first)
	if url == "" {
		t.Fatalf("no address in %q", first)
	}
	t.Cleanup(cancel)
	return url, func() string {
		cancel()
		if got := <-code; got != 0 {
			t.Errorf("sim: exit code %d", got)
		}
		return events.String()
	}
}

func TestSimTakesBookingsByTheWallClock(t *testing.T) {
	url, stop := serveExample(t)
	vars := map[string]string{"OCM_URL": url, "OCM_TOKEN": "simulated", "DROVER_STATE": filepath.Join(t.TempDir(), "sim.db")}
	wantRun(t, 0, vars, "upgrades", "apply")
	wantRun(t, 0, vars, "upgrades", "plan", "--detailed-exitcode")
	wantText(t, stop(), `dev-1: \S+ booked 4.20.4 for 2031-05-06 11:00`)
}

func TestExampleTreesPlanAgainstTheExampleFleet(t *testing.T) {
	url, stop := serveExample(t)
	defer stop()
	for tree, rollout := range map[string]string{"app-interface": "labels", "by-file": "file"} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(exampleDir+tree)); err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(dir, "data/ocm/simulator.yml")
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, bytes.ReplaceAll(text, []byte("http://127.0.0.1:8600"), []byte(url)), 0o600); err != nil {
			t.Fatal(err)
		}
		out := wantRun(t, 3, nil, "upgrades", "plan", "--detailed-exitcode", "-o", "json",
			"--data", dir, "--config", exampleDir+"config.toml", "--state", filepath.Join(dir, "sim.db"))
		wantText(t, out, `"rollout": ?"`+rollout+`"`, `"clusters": ?8\b`, `"warnings": ?0\b`)
	}
}

func TestRehearsalFollowsTheDatafilesAndNeedsNoSecret(t *testing.T) {
	out := wantRun(t, 0, nil, "sim", exampleDir+"fleet.yml", "--rehearse", "3d", "--data", exampleDir+"by-file")
	wantText(t, out, `needs 14 cluster-days`, `stage-1 +·+░+ 4.20.4`, `prod-1 +·+ 4.20.3`)
}

func TestSimRefusesBadUsage(t *testing.T) {
	for _, flags := range []string{"--speed -1", "--speed NaN", "--rehearse 30", "--rehearse 999d", "--rehearse 1d --speed 2"} {
		wantRun(t, 2, nil, append([]string{"sim", exampleDir + "fleet.yml"}, strings.Fields(flags)...)...)
	}
	wantText(t, wantRun(t, 1, nil, "sim", "nowhere.yml"), "nowhere.yml")
}

func TestDemoNeedsNoEnvironment(t *testing.T) {
	var doc struct {
		Clusters    []json.RawMessage
		Explanation struct{ Clusters []struct{ Status string } }
	}
	if err := json.Unmarshal([]byte(wantRun(t, 0, nil, "demo", "-o", "json")), &doc); err != nil {
		t.Fatal(err)
	}
	if explained := doc.Explanation.Clusters; len(doc.Clusters) != 31 || len(explained) != 1 || explained[0].Status != "waiting" {
		t.Errorf("got %d clusters, and the explanation %+v", len(doc.Clusters), explained)
	}
}

func TestRehearsalTellsOfALastingProblemOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fleet.yml")
	if err := os.WriteFile(path, []byte("organizations: [{name: other, clusters: [{name: a, version: 4.20.3}]}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	out := wantRun(t, 1, nil, "sim", path, "--rehearse", "1d", "--data", exampleDir+"app-interface")
	if n := strings.Count(out, "org-shop/labels was not found"); n != 1 {
		t.Errorf("told %d times:\n%s", n, out)
	}
}
