package compat_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"drover/internal/app/compat"
	"drover/internal/sim/testenv"
)

// drover records what the compat layer asks for. Its passes have the result of pass.
type drover struct {
	asked  string
	passes int
	setup  compat.Setup
	pass   func(n int) compat.Result
}

func (d *drover) Pass(context.Context) (compat.Result, error) {
	d.passes++
	if d.pass == nil {
		return compat.Clean, nil
	}
	return d.pass(d.passes), nil
}

func (d *drover) Close() {}

// run takes a shell's line, with NAME=VALUE words first. In a value, + is a space.
func (d *drover) run(ctx context.Context, line string) (code int, output string) {
	vars, words := map[string]string{}, strings.Fields(line)
	for ; strings.Contains(words[0], "="); words = words[1:] {
		name, value, _ := strings.Cut(words[0], "=")
		vars[name] = strings.ReplaceAll(value, "+", " ")
	}
	var out bytes.Buffer
	code = compat.Main(ctx, words[0], words[1:], compat.Host{
		Stdout: &out, Stderr: &out, Getenv: func(name string) string { return vars[name] }, Transport: &http.Transport{},
		IsSet: func(name string) bool { _, set := vars[name]; return set },
		Now:   func() time.Time { return time.Date(2026, 1, 2, 15, 4, 5, 0, time.UTC) },
		Command: func(_ context.Context, args []string, _, _ io.Writer) int {
			d.asked = strings.Join(args, " ")
			return 0
		},
		Service: func(s compat.Setup) (compat.Service, error) {
			d.asked, d.setup = "run "+strings.Join(s.Flags, " "), s
			return d, nil
		},
	})
	return code, out.String()
}

func TestTranslation(t *testing.T) {
	const once = "RUN_ONCE=1 INTEGRATION_NAME="
	for line, want := range map[string]string{
		"SHARDS=3 AUS_OCM_ENV=prod ROSA_ROLE=alone qontract-reconcile --config c --early-exit-compare-sha x --no-validate-schemas advanced-upgrade-scheduler --org-id a --org-id b": "run --jobs=upgrades --rollout=labels --config=c --ocm-env=prod --org-id=a --org-id=b --dry-run=false",
		"ROSA_ROLE=r ROSA_JOB_SERVICE_ACCOUNT=s qontract-reconcile advanced-upgrade-scheduler --job-controller-cluster c --job-controller-namespace n":                              "run --jobs=upgrades --rollout=labels --job-controller-cluster=c --job-controller-namespace=n --rosa-job-service-account=s --rosa-role=r --dry-run=false",
		"OCM_ENV=x DROVER_DRY_RUN=true qontract-reconcile ocm-addons-upgrade-scheduler-org --ocm-env y":                                                                             "run --jobs=upgrades --rollout=addons --ocm-env=y --dry-run=true",
		"QONTRACT_CONFIG=c qontract-reconcile --dry-run --no-dry-run ocm-labels":                                                                                                    "run --jobs=labels --only=sync --prune --config=c --dry-run=false",
		"SHARDS=3 SHARD_ID=2 qontract-reconcile openshift-saas-deploy-trigger-images --internal --external --thread-pool-size 3":                                                    "run --jobs=triggers --trigger=images --external --dry-run=false --shards=3 --shard-id=2",
		"qontract-reconcile openshift-saas-deploy --saas-file-name f --env-name e --io-dir d --trigger-reason r":                                                                    "deploy apply --saas-file-name=f --env-name=e --io-dir=d --trigger-reason=r",
		"qontract-reconcile --dry-run openshift-saas-deploy --saas-file-name f --env-name e --trigger-reason r":                                                                     "deploy plan --saas-file-name=f --env-name=e",
		once + "saas-file-validator run-integration": "validate --files=saas --config=/config/config.toml",
		once + "saas-auto-promotions-manager DRY_RUN=--dry-run CONFIG=c INTEGRATION_EXTRA_ARGS=--app-name+'a+$B' run-integration": "run --jobs=promotions --config=c --app-name=a $B --dry-run=true",
	} {
		var d drover
		if code, out := d.run(t.Context(), line); code != 0 || d.asked != want {
			t.Errorf("%s\n got %s\nwant %s\nexit code %d: %s", line, d.asked, want, code, out)
		}
	}
}

func TestNothingRunsAfterBadUsage(t *testing.T) {
	for line, want := range map[string]string{
		"qontract-reconcile terraform-resources":         `"terraform-resources" is not provided`,
		"qontract-reconcile ocm-labels --dry-run":        "come before its name",
		"qontract-reconcile --dry-run=false ocm-labels":  "takes no value",
		"qontract-reconcile --log-level LOUD ocm-labels": `"LOUD"`,
		"run-integration":                                                          "INTEGRATION_NAME is not set",
		"INTEGRATION_NAME=github run-integration":                                  `"github" is not provided`,
		"INTEGRATION_NAME=ocm-labels DRY_RUN=true run-integration":                 `DRY_RUN is "true"`,
		"INTEGRATION_NAME=ocm-labels DRY_RUN= run-integration":                     `DRY_RUN is ""`,
		"INTEGRATION_NAME=ocm-labels SLEEP_DURATION_SECS=5m run-integration":       "SLEEP_DURATION_SECS",
		"INTEGRATION_NAME=ocm-labels COMMAND_NAME=qontract-cli run-integration":    "not provided",
		"INTEGRATION_NAME=ocm-labels INTEGRATION_EXTRA_ARGS='open run-integration": "INTEGRATION_EXTRA_ARGS",
	} {
		var d drover
		if code, out := d.run(t.Context(), "RUN_ONCE=1 "+line); code != 2 || d.asked != "" || !strings.Contains(out, want) {
			t.Errorf("%s: exit code %d, ran %q, said %s", line, code, d.asked, out)
		}
	}
}

func TestExitCodes(t *testing.T) {
	for name, want := range map[string]string{"advanced-upgrade-scheduler": "0011", "ocm-upgrade-scheduler-org": "0111"} {
		got := ""
		for _, result := range []compat.Result{compat.Clean, compat.Partial, compat.Blind, compat.NotStarted} {
			code, _ := (&drover{pass: func(int) compat.Result { return result }}).run(t.Context(), "qontract-reconcile "+name)
			got += fmt.Sprint(code)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func unleash(t *testing.T, answer func() string) (variables string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/client/features" || r.Header.Get("Authorization") != "*:prod.token" || r.Header.Get("Unleash-Appname") != "qontract-reconcile" {
			t.Errorf("Unleash got %s %v", r.URL, r.Header)
		}
		fmt.Fprint(w, answer())
	}))
	t.Cleanup(server.Close)
	return "UNLEASH_API_URL=" + server.URL + "/api/ UNLEASH_CLIENT_ACCESS_TOKEN=*:prod.token "
}

func TestKillSwitch(t *testing.T) {
	const on = `"name": "ocm-labels", "enabled": true, "strategies": `
	for toggle, passes := range map[string]int{
		`"name": "ocm-labels", "enabled": false`: 0,
		`"name": "other", "enabled": false`:      1,
		`broken`:                                 1,
		on + `[]`:                                1,
		on + `[{"name": "enableCluster"}]`:       0,
		on + `[{"name": "disableCluster"}]`:      1,
		on + `[{"name": "flexibleRollout", "parameters": {"rollout": "100"}}]`:                                                 1,
		on + `[{"name": "flexibleRollout", "parameters": {"rollout": "0"}}]`:                                                   0,
		on + `[{"name": "default", "constraints": [{"contextName": "appName", "operator": "IN", "values": ["another-app"]}]}]`: 0,
	} {
		var d drover
		code, out := d.run(t.Context(), unleash(t, func() string { return `{"features": [{` + toggle + `}]}` })+"qontract-reconcile ocm-labels")
		if code != 0 || d.passes != passes || strings.Contains(out, "is disabled") != (passes == 0) {
			t.Errorf("%s: exit code %d after %d passes: %s", toggle, code, d.passes, out)
		}
	}
}

func TestKillSwitchObeysItsParentToggle(t *testing.T) {
	const on, off = `"name": "p", "enabled": true`, `"name": "p", "enabled": false`
	const rollout = on + `, "strategies": [{"name": "flexibleRollout", "parameters": {"rollout": `
	const variants = rollout + `"100"}, "variants": [{"name": "a"}, {"name": "b"}]}]`
	for _, tc := range []struct {
		demand, parent string
		passes         int
	}{
		{``, on, 1},
		{``, off, 0},
		{``, `"name": "another", "enabled": true`, 0},
		{``, on + `, "dependencies": [{"feature": "ocm-labels"}]`, 0},
		{``, rollout + `"50"}}]`, 0},
		{`, "enabled": false`, on, 0},
		{`, "enabled": false`, off, 1},
		{`, "enabled": false`, rollout + `"0"}}]`, 1},
		{`, "enabled": false`, rollout + `"50"}}]`, 0},
		{`, "variants": []`, variants, 1},
		{`, "variants": ["a", "b"]`, variants, 1},
		{`, "variants": ["a"]`, variants, 0},
		{`, "variants": ["a"]`, on, 0},
		{`, "variants": ["a"]`, on + `, "variants": [{"name": "a"}]`, 1},
	} {
		answer := `{"features": [{"name": "ocm-labels", "enabled": true, "dependencies": [{"feature": "p"` + tc.demand + `}]}, {` + tc.parent + `}]}`
		var d drover
		code, out := d.run(t.Context(), unleash(t, func() string { return answer })+"qontract-reconcile ocm-labels")
		if code != 0 || d.passes != tc.passes || strings.Contains(out, "Unleash:") {
			t.Errorf("%+v: exit code %d after %d passes: %s", tc, code, d.passes, out)
		}
	}
}

func TestLoop(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var pushed []string
	gateway := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		body, _ := io.ReadAll(r.Body)
		pushed = append(pushed, fmt.Sprint(r.Method, " ", password, " ", bytes.Count(body, []byte("qontract_reconcile_last_run_")), " ", r.URL.Path, "/"))
	}))
	defer gateway.Close()
	// Off stays off through an outage, so the fourth pass is the first to run.
	answers := []string{`{"features": [{"name": "ocm-labels"}]}`, "down", "down", `{"features": []}`, "down"}
	toggle := unleash(t, func() (answer string) {
		answer, answers = answers[0], answers[1:]
		return answer
	})
	address, file := fmt.Sprint("127.0.0.1:", testenv.FreePort(t)), filepath.Join(t.TempDir(), "log")
	var metrics []byte
	d := &drover{}
	d.pass = func(n int) compat.Result {
		if n == 1 {
			d.setup.Log.Warn("write", "cluster", "a b\n")
			return compat.Partial
		}
		defer stop()
		if resp, err := http.Get("http://" + address); err == nil {
			defer resp.Body.Close()
			metrics, _ = io.ReadAll(resp.Body)
		}
		return compat.Clean
	}
	code, out := d.run(ctx, toggle+"INTEGRATION_NAME=ocm-labels DRY_RUN=--dry-run SLEEP_DURATION_SECS=0 SLEEP_ON_ERROR=9999 SHARDS=2 SHARD_ID=1 DROVER_LISTEN="+address+
		" PUSHGATEWAY_ENABLED=1 PUSHGATEWAY_USERNAME=u PUSHGATEWAY_PASSWORD=pw PUSHGATEWAY_URL="+gateway.URL+" PREFIX_LOG_LEVEL=true LOG_FILE="+file+" run-integration")
	if code != 0 || d.passes != 2 || len(answers) > 0 || len(pushed) != 4 {
		t.Fatalf("exit code %d after %d passes and %d pushes:\n%s", code, d.passes, len(pushed), out)
	}
	logged, _ := os.ReadFile(file)
	for text, patterns := range map[string][]string{
		out:             {`(?m)^\[2026-01-02 15:04:05] \[WARNING] \[DRY-RUN] \[compat_test.go:\w+:\d+] - write cluster="a b\\n"$`},
		string(logged):  {`(?m)^\[WARNING] write cluster=`},
		string(metrics): {`qontract_reconcile_last_run_status{integration="ocm-labels",shard_id="1-2",shards="2"} 1`},
		pushed[3]:       {"^PUT pw 2 /metrics/job/qontract-reconcile/", "/integration/ocm-labels/", "/shards/2/", "/shard_id/1-2/"},
	} {
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(text) {
				t.Errorf("no %s in:\n%s", pattern, text)
			}
		}
	}
}
