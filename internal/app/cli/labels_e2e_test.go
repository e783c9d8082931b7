package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"drover/internal/app/cli"
	"drover/internal/sim/forgetest"
	"drover/internal/sim/ocmsim"
)

// labelsExample is a copy of examples/labels, with its fleet served.
type labelsExample struct {
	*ocmsim.Sim
	t   *testing.T
	dir string
}

func newLabelsExample(t *testing.T) *labelsExample {
	x := &labelsExample{t: t, dir: t.TempDir()}
	x.must(os.CopyFS(x.dir, os.DirFS(exampleDir+"labels")))
	fleet, err := ocmsim.ParseFleet("fleet.yml", []byte(x.read("fleet.yml")))
	x.must(err)
	x.Sim, err = ocmsim.New(fleet)
	x.must(err)
	server := httptest.NewServer(x.Sim)
	t.Cleanup(server.Close)
	x.replace("data/ocm/simulator.yml", "http://127.0.0.1:8600", server.URL)
	return x
}

func (x *labelsExample) must(err error) {
	x.t.Helper()
	if err != nil {
		x.t.Fatal(err)
	}
}

func (x *labelsExample) read(name string) string {
	text, err := os.ReadFile(filepath.Join(x.dir, name))
	x.must(err)
	return string(text)
}

func (x *labelsExample) replace(name, old, with string) {
	x.must(os.WriteFile(filepath.Join(x.dir, name), []byte(strings.ReplaceAll(x.read(name), old, with)), 0o600))
}

func (x *labelsExample) main(ctx context.Context, out io.Writer, args string) int {
	vars := map[string]string{"DROVER_DATA": x.dir, "DROVER_CONFIG": exampleDir + "config.toml", "DROVER_STATE": filepath.Join(x.dir, "state.db")}
	vars["DROVER_REPO_TOKEN"] = forgetest.Token
	return cli.Main(ctx, strings.Fields(args), cli.Env{
		Stdin: strings.NewReader(""), Stdout: out, Stderr: out, Getenv: func(name string) string { return vars[name] }, Now: x.Now,
	})
}

func (x *labelsExample) run(code int, args string) string {
	x.t.Helper()
	var out bytes.Buffer
	if got := x.main(x.t.Context(), &out, args); got != code || len(x.Violations()) > 0 {
		x.t.Fatalf("drover %s: exit code %d, want %d; violations %v\n%s", args, got, code, x.Violations(), &out)
	}
	x.t.Logf("drover %s\n%s", args, &out)
	return out.String()
}

func TestLabelsTakeANewClusterToItsFirstUpgrade(t *testing.T) {
	x := newLabelsExample(t)
	x.run(0, "validate")
	before := x.read("data/fleet/monitoring.yml")
	wantText(t, x.run(3, "labels plan --detailed-exitcode"), `\+ *- name: stage-1`, `--prune would delete \S+blocked-versions`)
	if _, err := os.Stat(filepath.Join(x.dir, "state.db")); err == nil || len(x.Events()) > 0 || x.read("data/fleet/monitoring.yml") != before {
		t.Fatal("the plan wrote something")
	}
	x.run(0, "labels apply")
	x.run(0, "labels apply")
	x.run(0, "labels plan --detailed-exitcode")

	x.must(x.AddCluster("org-shop", ocmsim.Cluster{
		Name: "new", Version: "4.20.3", Labels: map[string]string{"fleet.monitoring": "true"}, ExternalLabels: map[string]string{"area": "ap", "kind": "stage"},
	}))
	wantText(t, x.run(0, "labels apply"), "1 cluster added")
	wantText(t, x.read("data/fleet/monitoring.yml"), "# drover adds and drops", "clusterId: id-new")
	wantText(t, x.run(0, "labels apply"), "2 labels set")
	events, files := len(x.Events()), x.read("data/fleet/monitoring.yml")+x.read("data/ocm/shop.yml")
	wantText(t, x.run(0, "labels apply"), "no changes")
	if len(x.Events()) != events || files != x.read("data/fleet/monitoring.yml")+x.read("data/ocm/shop.yml") {
		t.Error("an apply with nothing to do wrote something")
	}
	for range 4 {
		x.run(0, "upgrades apply")
		x.Advance(time.Hour)
	}
	if c, _ := x.Cluster("new"); c.Version != "4.20.4" || c.Labels["sre-capabilities.dtp.v3.tenant"] != "tenant-us" {
		t.Errorf("the new cluster runs %s with %v", c.Version, c.Labels)
	}

	x.must(x.RemoveCluster("new"))
	wantText(t, x.run(0, "labels apply --prune"), "1 label deleted, 1 cluster dropped")
}

func TestLabelsJSONAndFlags(t *testing.T) {
	x := newLabelsExample(t)
	for only, want := range map[string]string{
		"fleet":    `^\[{"kind":"add-to-inventory","cluster":"stage-1",[^\]]*"labels":{"tenant":"tenant-eu","tokenSpec":"stage"}}\]\[\]$`,
		"defaults": `^\[{"kind":"add-to-inventory","cluster":"stage-1",[^\]]*"labels":{}}\]\[\]$`,
		"sync":     `^\[{"kind":"set-label","org":"shop",.*"value":"-rc.*\]\[{"kind":"delete-label","cluster":"prod-1",`,
	} {
		var doc struct{ Actions, Prunable json.RawMessage }
		x.must(json.Unmarshal([]byte(x.run(0, "labels plan -o json --only "+only)), &doc))
		wantText(t, strings.Join(strings.Fields(string(doc.Actions)+string(doc.Prunable)), ""), want)
	}
	x.run(2, "labels plan --only all")
	x.run(2, "labels apply --edit worktree --repo https://127.0.0.1/a/b")
	wantText(t, x.run(1, "validate --managed-label-prefixes team"), `prod-1.yml:\d+.*outside --managed-label-prefixes`)
	x.replace("resources/fleet/monitoring-labels.yml.j2", "tokenSpec: {{", "tokenSpec: {% {{")
	wantText(t, x.run(1, "validate"), `monitoring-labels.yml.j2:2`)
}

func TestLabelsJobRunsOnShardZeroOnly(t *testing.T) {
	x := newLabelsExample(t)
	wantText(t, x.run(2, "run --once --jobs labels --shards 2 --shard-id 1"), "shard 0 only")
	wantText(t, x.run(0, "run --once --jobs labels --dry-run"), `"would write".*"cluster prod-1"`, `"prunable"`)
	if len(x.Events()) > 0 {
		t.Fatalf("written: %v", x.Events())
	}
	wantText(t, x.run(0, "run --once --jobs labels"), `"write".*"cluster prod-1"`, "changed the data repository")
}

func TestEachGaugeCarriesItsOwnValue(t *testing.T) {
	x := newLabelsExample(t)
	x.run(0, "labels apply")
	x.must(x.AddCluster("org-shop", ocmsim.Cluster{Name: "no-area", Version: "4.20.3", Labels: map[string]string{"fleet.monitoring": "true"}}))
	log, err := os.Create(filepath.Join(x.dir, "log"))
	x.must(err)
	defer log.Close()
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan int)
	go func() { done <- x.main(ctx, log, "run --jobs labels --listen 127.0.0.1:0") }()
	defer func() { stop(); <-done }()
	var page []byte
	for deadline := time.Now().Add(30 * time.Second); !bytes.Contains(page, []byte("rendering_error{")) && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if found := regexp.MustCompile(`"listen":"(.*?)"`).FindStringSubmatch(x.read("log")); found != nil {
			reply, err := http.Get("http://" + found[1] + "/metrics")
			x.must(err)
			page, err = io.ReadAll(reply.Body)
			reply.Body.Close()
			x.must(err)
		}
	}
	const of = `{integration="fleet-labeler",ocm_name="simulator",spec="monitoring"} `
	wantText(t, string(page), "fleet_labeler_label_rendering_error"+of+"1", "fleet_labeler_duplicate_cluster_matches"+of+"0",
		"fleet_labeler_managed_labels"+of+"2", `fleet_labeler_managed_clusters{integration="fleet-labeler"} 1`)
}
