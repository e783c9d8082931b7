package cli_test

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestRunOnceExitsWithThePassesCode(t *testing.T) {
	url, stop := serveExample(t)
	defer stop()
	db := filepath.Join(t.TempDir(), "state.db")
	vars := map[string]string{"OCM_URL": url, "OCM_TOKEN": "simulated", "DROVER_STATE": db}
	for _, flags := range []string{"--interval 0", "--shard-id 1", "--jobs upgrade", "--shards 2"} {
		wantRun(t, 2, vars, strings.Fields("run --once "+flags)...)
	}
	wantText(t, wantRun(t, 1, vars, "run", "--once", "--data", db+".missing"), "passes are skipped")
	wantText(t, wantRun(t, 0, vars, "run", "--once", "--dry-run"), `"would write".*"dev-1"`)
	if _, err := os.Stat(db); err == nil {
		t.Error("a dry run made the state")
	}
	wantText(t, wantRun(t, 0, vars, "run", "--once"), `"msg":"State: `, `"write".*"dev-1"`)
}

func TestTheLogEscapesControlCharacters(t *testing.T) {
	dir := t.TempDir()
	vars := map[string]string{"DROVER_STATE": filepath.Join(dir, "state.db")}
	wantText(t, wantRun(t, 1, vars, "run", "--once", "--data", filepath.Join(dir, "gone\u009b")), `"[^"]*gone\\u009b`)
}

func TestRunPicksUpChangedDataAndStopsOnSIGTERM(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	url, stop := serveExample(t)
	defer stop()
	dir, data := t.TempDir(), t.TempDir()
	binary, logPath := filepath.Join(dir, "drover"), filepath.Join(dir, "log")
	must(exec.Command("go", "build", "-o", binary, "drover/cmd/drover").Run())
	log, err := os.Create(logPath)
	must(err)
	defer log.Close()
	cmd := exec.CommandContext(t.Context(), binary, "run", "--dry-run", "--interval", "50ms", "--listen", "127.0.0.1:0", "--data", data, "--config", exampleDir+"config.toml")
	cmd.Env, cmd.Stderr = []string{"HOME=" + dir, "AWS_EC2_METADATA_DISABLED=true"}, log
	// The simulator's environment is there from the start, and its organization comes later.
	add := func(name string) {
		text, err := os.ReadFile(exampleDir + "app-interface/data/ocm/" + name)
		must(err)
		must(os.MkdirAll(filepath.Join(data, "ocm"), 0o700))
		must(os.WriteFile(filepath.Join(data, "ocm", name), bytes.ReplaceAll(text, []byte("http://127.0.0.1:8600"), []byte(url)), 0o600))
	}
	add("simulator.yml")
	must(cmd.Start())
	await := func(pattern string, read func() ([]byte, error)) []byte {
		t.Helper()
		for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
			text, err := read()
			must(err)
			if found := regexp.MustCompile(pattern).Find(text); found != nil {
				return found
			} else if time.Now().After(deadline) {
				t.Fatalf("no %q in:\n%s", pattern, text)
			}
		}
	}
	logged := func() ([]byte, error) { return os.ReadFile(logPath) }
	address := string(await(`127.0.0.1:\d+`, logged))
	await("no organization file", logged)
	add("shop.yml")
	await(`cluster_name="dev-1"`, func() ([]byte, error) {
		reply, err := http.Get("http://" + address + "/metrics")
		if err != nil {
			return nil, err
		}
		defer reply.Body.Close()
		return io.ReadAll(reply.Body)
	})
	must(cmd.Process.Signal(syscall.SIGTERM))
	must(cmd.Wait())
	await(`"msg":"stopped"`, logged)
}
