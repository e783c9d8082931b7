//go:build linux

package kube_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// withPlugin writes a kubeconfig whose plugin is a script. The script runs in the folder, and notes each run in the file "runs".
func withPlugin(t *testing.T, server *mirror, script string) (dir, path string) {
	dir = t.TempDir()
	write(t, dir, "login", "#!/bin/sh\ncd \"$DIR\"\necho >> runs\n"+script)
	return dir, write(t, dir, "config", kubeconfig(server.cluster(), fmt.Sprintf(
		"exec: {apiVersion: client.authentication.k8s.io/v1, command: ./login, args: [%s], env: [{name: DIR, value: %q}], provideClusterInfo: true}", secret, dir)))
}

func read(dir, name string) string {
	text, _ := os.ReadFile(filepath.Join(dir, name))
	return string(text)
}

func wantRuns(t *testing.T, dir string, want int) {
	t.Helper()
	if got := len(read(dir, "runs")); got != want {
		t.Errorf("the plugin ran %d times, want %d", got, want)
	}
}

func TestAPluginRunsOnceUntilItsTokenExpires(t *testing.T) {
	server, pool, now := goodMirror(t), newPool(), time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)
	pool.Now = func() time.Time { return now }
	dir, path := withPlugin(t, server, `echo "$KUBERNETES_EXEC_INFO" > info
echo '{"status": {"token": "abc", "expirationTimestamp": "2026-03-03T09:15:00Z"}}'`)
	var all sync.WaitGroup
	for range 5 {
		all.Go(func() { wantCaller(t, pool, path, "Bearer abc") })
	}
	all.Wait()
	wantRuns(t, dir, 1)
	if info := read(dir, "info"); !strings.Contains(info, `"interactive":false`) || !strings.Contains(info, server.URL) {
		t.Errorf("the plugin was told %s", info)
	}
	now = now.Add(15 * time.Minute)
	wantCaller(t, pool, path, "Bearer abc")
	wantRuns(t, dir, 2)
}

func TestAPluginRunsAgainOnceItsTokenIsRefused(t *testing.T) {
	dir, path := withPlugin(t, goodMirror(t), "cat answer")
	pool := newPool()
	write(t, dir, "answer", `{"status": {"token": "stale-`+secret+`"}}`)
	_, err := whoAmI(t, pool, path)
	wantError(t, err, "does not accept the credentials")

	certificate, key := certify(t, "sre", time.Hour)
	status, err := json.Marshal(map[string]string{"clientCertificateData": certificate, "clientKeyData": key})
	must(t, err)
	write(t, dir, "answer", `{"status": `+string(status)+`}`)
	wantCaller(t, pool, path, "CN=sre")
}

func TestAPluginThatFailsIsNamedWithoutItsOutput(t *testing.T) {
	server := goodMirror(t)
	for script, want := range map[string]string{
		"echo $1; echo $1 >&2; exit 3":    "failed (exit status 3)",
		"read password || exit 4":         "failed (exit status 4)",
		"echo token: $1":                  "printed something other than an ExecCredential",
		`echo '{"status": {}}'`:           "gave neither a token nor a client certificate",
		"while echo $1$1$1$1; do :; done": "printed more than 1 MiB",
	} {
		dir, path := withPlugin(t, server, script)
		pool := newPool()
		for range 2 {
			_, err := whoAmI(t, pool, path)
			wantError(t, err, "on cluster shop: the credential plugin ./login "+want)
		}
		wantRuns(t, dir, 1)
	}
	_, err := whoAmI(t, newPool(), write(t, t.TempDir(), "config", kubeconfig(server.cluster(),
		`exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: no-such-plugin, installHint: "Ask\nus"}`)))
	wantError(t, err, "no-such-plugin is not installed: Ask us")
}

func TestAPluginHasNoTerminalToPromptAt(t *testing.T) {
	dir, path := withPlugin(t, goodMirror(t), `echo $$ > pid; cut -d' ' -f6 /proc/$$/stat > session`)
	_, _ = whoAmI(t, newPool(), path)
	if pid := read(dir, "pid"); pid == "" || pid != read(dir, "session") {
		t.Errorf("process %s is in session %s", pid, read(dir, "session"))
	}
}

func TestAPluginThatHangsIsEndedWithItsChildren(t *testing.T) {
	const script = "sleep 60 & echo $$ $! > pids; wait"
	t.Run("by its timeout", func(t *testing.T) {
		dir, path := withPlugin(t, goodMirror(t), script)
		pool := newPool()
		pool.PluginTimeout = 2 * time.Second
		_, err := whoAmI(t, pool, path)
		wantError(t, err, "on cluster shop: the credential plugin ./login gave no answer in 2s")
		wantEnded(t, read(dir, "pids"))
	})
	t.Run("by its caller", func(t *testing.T) {
		dir, path := withPlugin(t, goodMirror(t), script)
		client, err := open(newPool(), path, "")
		must(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			eventually(func() bool { return read(dir, "pids") != "" })
			cancel()
		}()
		wantError(t, client.Get(ctx, namespaces, "x", new(any)), "the credential plugin ./login had not answered")
		wantEnded(t, read(dir, "pids"))
	})
}

func wantEnded(t *testing.T, pids string) {
	t.Helper()
	if len(strings.Fields(pids)) != 2 {
		t.Fatalf("the plugin noted the processes %q", pids)
	}
	for pid := range strings.FieldsSeq(pids) {
		// A process that has ended has no command line, even before it is reaped.
		if !eventually(func() bool { return read("/proc/"+pid, "cmdline") == "" }) {
			t.Errorf("process %s still runs", pid)
		}
	}
}

func eventually(holds func() bool) bool {
	for range 1000 {
		if holds() {
			return true
		}
		time.Sleep(10 * time.Millisecond)
	}
	return false
}
