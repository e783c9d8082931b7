// Package monitoring_test checks the alert rules and the dashboard against a real Prometheus.
package monitoring_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"drover/internal/app/cli"
	"drover/internal/sim/ocmsim"
	"drover/internal/sim/testenv"
)

func TestAlertRulesPassTheirTests(t *testing.T) {
	t.Parallel()
	if out, err := exec.Command(testenv.Program(t, "promtool"), "test", "rules", "alerts_test.yml").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestPrometheusScrapesTheDaemon(t *testing.T) {
	t.Parallel()
	sim, target := runDaemon(t)
	p := startPrometheus(t, target)
	p.WaitFor(t, func() bool { return len(p.query(t, "drover_last_successful_pass_timestamp_seconds > 0")) == 4 })
	sim.Advance(30 * time.Minute)
	p.WaitFor(t, func() bool {
		return len(p.query(t, fmt.Sprint("drover_organization_last_pass_timestamp_seconds == ", sim.Now().Unix()))) > 0
	})

	t.Run("remaining soak has its values and markers", func(t *testing.T) {
		got := map[string]any{}
		for _, s := range p.query(t, `aus_cluster_version_remaining_soak_days{integration="advanced-upgrade-scheduler"}`) {
			got[strings.TrimPrefix(s.Metric["cluster_uuid"], "uuid-")+" "+s.Metric["soaking_version"]] = s.Value[1]
		}
		want := map[string]any{
			"late 4.20.5": "0", "late 4.20.6": "-4",
			"dev 4.20.5": "-1", "dev 4.20.6": "-4",
			"canary 4.20.5": "7", "canary 4.20.6": "-4",
			"prod 4.20.4": "6.98", "prod 4.20.5": "7", "prod 4.20.6": "-4",
			"running 4.20.5": "-2", "running 4.20.6": "-4",
			"stuck 4.20.4": "-3", "stuck 4.20.5": "7", "stuck 4.20.6": "-4",
		}
		if !maps.Equal(got, want) {
			t.Errorf("got  %v\nwant %v", got, want)
		}
	})
	t.Run("the runtime's series have the reference's labels", func(t *testing.T) {
		const shard = `{integration="advanced-upgrade-scheduler", shards="1", shard_id="0"}`
		for _, query := range []string{
			"qontract_reconcile_last_run_status" + shard + " == 0", "qontract_reconcile_execution_counter_total" + shard + " > 1",
			`qontract_reconcile_ocm_request_total{verb="POST"} == 1`,
		} {
			if len(p.query(t, query)) != 1 {
				t.Errorf("no single series for %s", query)
			}
		}
	})
	t.Run("the service judges the deadline unasked", func(t *testing.T) {
		p.WaitFor(t, func() bool { return len(p.query(t, "drover_deadline_verdict")) > 0 })
		for _, query := range []string{
			`drover_deadline_verdict{target="4.20.5", verdict="late"} == 1`, `drover_deadline_clusters{verdict="late"} == 1`,
			"drover_deadline_timestamp_seconds == 1799107200", "drover_deadline_slack_days < -3 > -5",
			`drover_cluster_deadline_verdict{cluster_name="late", verdict="late"} == 1`,
			"drover_cluster_deadline_timestamp_seconds == 1799107200", "drover_cluster_deadline_slack_days < -3 > -5",
			`drover_cluster_end_of_life_timestamp_seconds{cluster_name="late", minor="4.20"} == 1800403200`,
		} {
			if len(p.query(t, query)) != 1 {
				t.Errorf("no single series for %s", query)
			}
		}
	})
	t.Run("the pages show the verdict, its advice and the route", func(t *testing.T) {
		for path, want := range map[string]string{
			"/":                       `(?s)Deadline for 4.20.5 by .*To meet it, widen the schedule.*a guess for late.*class="badge is-late"[^>]*>late by`,
			"/forecast":               "To meet it, widen the schedule",
			"/clusters/org-shop/late": `4.20.5 by 2027-01-05.*: late by .*<p>4.20.5 at 2027-01-08`,
			"/api/v1/fleet":           `"deadline":\{"verdict":"late".*"kind":"schedule"`,
		} {
			reply, err := http.Get("http://" + target + path)
			must(t, err)
			body, err := io.ReadAll(reply.Body)
			must(t, errors.Join(err, reply.Body.Close()))
			if !regexp.MustCompile(want).Match(body) {
				t.Errorf("%s lacks %s:\n%s", path, want, body)
			}
		}
	})
	t.Run("the dashboard and the alerts name only series that exist", func(t *testing.T) {
		for _, name := range regexp.MustCompile(`\b(aus|drover|qontract)_\w+`).FindAllString(read(t, "dashboard.json")+read(t, "alerts.yml"), -1) {
			// This daemon deploys nothing. The tests of the deploys job read that series.
			if name != "drover_deploy_failed" && len(p.query(t, name)) == 0 {
				t.Errorf("drover exports no %s", name)
			}
		}
	})
	t.Run("every panel has data", p.checkPanels)
}

func (p prometheus) checkPanels(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal([]byte(read(t, "dashboard.json")), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("no panels: %v", err)
	}
	// A rate needs two samples.
	p.WaitFor(t, func() bool { return len(p.query(t, "rate(aus_organization_reconciled_total[1m])")) > 0 })
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			if len(p.query(t, strings.ReplaceAll(target.Expr, "$org", "org-shop"))) == 0 {
				t.Errorf("no result for %s", target.Expr)
			}
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// runDaemon runs `drover run` on the simulator and its clock.
func runDaemon(t *testing.T) (sim *ocmsim.Sim, address string) {
	fleet, err := ocmsim.ParseFleet("fleet.yml", []byte(read(t, "testdata/fleet.yml")))
	must(t, err)
	sim, err = ocmsim.New(fleet)
	must(t, err)
	server := httptest.NewServer(sim)
	t.Cleanup(server.Close)
	address = fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	vars := map[string]string{"OCM_URL": server.URL, "OCM_TOKEN": "simulated", "HOME": t.TempDir(), "AWS_EC2_METADATA_DISABLED": "true"}
	ctx, cancel := context.WithCancel(t.Context())
	code := make(chan int)
	go func() {
		code <- cli.Main(ctx, []string{"run", "--data", "testdata/rules", "--interval", "200ms", "--listen", address}, cli.Env{
			Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: t.Output(), Now: sim.Now, Getenv: func(name string) string { return vars[name] },
		})
	}()
	t.Cleanup(func() {
		cancel()
		if got := <-code; got != 0 {
			t.Errorf("exit code %d", got)
		}
	})
	return sim, address
}

type prometheus struct {
	*testenv.Process
	url string
}

func startPrometheus(t *testing.T, target string) prometheus {
	config := filepath.Join(t.TempDir(), "prometheus.yml")
	must(t, os.WriteFile(config, fmt.Appendf(nil,
		"scrape_configs: [{job_name: drover, scrape_interval: 500ms, static_configs: [{targets: [%q]}]}]", target), 0o600))
	address := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	p := prometheus{url: "http://" + address, Process: testenv.Start(t, "prometheus", nil,
		"--config.file="+config, "--storage.tsdb.path=data", "--web.listen-address="+address)}
	p.WaitFor(t, func() bool { return strings.Contains(p.Output(), "Server is ready") })
	return p
}

type sample struct {
	Metric map[string]string
	// Value is a time and a number as text.
	Value [2]any
}

func (p prometheus) query(t *testing.T, query string) []sample {
	t.Helper()
	reply, err := http.PostForm(p.url+"/api/v1/query", url.Values{"query": {query}})
	must(t, err)
	defer reply.Body.Close()
	var body struct {
		Error string
		Data  struct{ Result []sample }
	}
	must(t, json.NewDecoder(reply.Body).Decode(&body))
	if body.Error != "" {
		t.Fatalf("%s: %s", query, body.Error)
	}
	return body.Data.Result
}
