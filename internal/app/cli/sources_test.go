package cli

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/app/workspace"
	"drover/internal/policy/desired"
	"drover/internal/sim/ocmsim"
	"drover/internal/sim/qontracttest"
)

const (
	sourcesToken = "Basic b25l"
	sourcesFleet = `start: 2027-01-04T08:30:00Z
releases: [{version: 4.17.8}, {version: 4.17.9}, {version: 4.17.10}]
organizations:
- {name: shop, clusters: [{name: stage-1, version: 4.17.8}, {name: prod-1, version: 4.17.8}]}`
	sourcesEnv = `$schema: /openshift/openshift-cluster-manager-environment-1.yml
name: prod
url: %[1]s
accessTokenUrl: %[1]s/token
accessTokenClientId: drover
accessTokenClientSecret: {path: secrets/ocm, field: client_secret}`
	sourcesOrg = `$schema: /openshift/openshift-cluster-manager-1.yml
name: shop
orgId: org-shop
environment: {$ref: /env.yml}
sectors: [{name: stage}, {name: prod, dependencies: [{name: stage}]}]
upgradePolicyClusters:
- {name: stage-1, upgradePolicy: {workloads: [web], schedule: 0 9 * * *, conditions: {soakDays: 0, sector: stage}}}
- {name: prod-1, upgradePolicy: {workloads: [web], schedule: 0 9 * * *, conditions: {soakDays: 2, sector: prod}}}
`
)

func putSourceFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	file := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func serverConfig(t *testing.T, dir, server, token string) string {
	return putSourceFile(t, dir, "config.toml", fmt.Sprintf("[graphql]\nserver = %q\ntoken = %q\n[secrets.ocm]\nclient_secret = 'hunter2'", server, token))
}

func TestFolderBundleAndServerGiveTheSamePlan(t *testing.T) {
	fleet, err := ocmsim.ParseFleet("fleet.yml", []byte(sourcesFleet))
	if err != nil {
		t.Fatal(err)
	}
	sim, err := ocmsim.New(fleet)
	if err != nil {
		t.Fatal(err)
	}
	gateway := httptest.NewServer(sim)
	defer gateway.Close()
	dir, top := t.TempDir(), t.TempDir()
	putSourceFile(t, dir, "data/env.yml", fmt.Sprintf(sourcesEnv, gateway.URL))
	putSourceFile(t, dir, "data/shop.yml", sourcesOrg)
	putSourceFile(t, top, "shop.yml", sourcesOrg+`blockedVersions: ['^4\.17\.10$']`)
	server := qontracttest.NewServer(t, dir, sourcesToken)
	vars := map[string]string{"HOME": t.TempDir(), "AWS_EC2_METADATA_DISABLED": "true", "DROVER_CONFIG": serverConfig(t, dir, server.URL, sourcesToken)}
	planOf := func(args ...string) string {
		t.Helper()
		var stdout, stderr bytes.Buffer
		env := Env{Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr, Now: sim.Now, Getenv: func(name string) string { return vars[name] }}
		if code := Main(t.Context(), append([]string{"upgrades", "plan"}, args...), env); code != 0 {
			t.Fatalf("%v: exit code %d: %s", args, code, &stderr)
		}
		return stdout.String()
	}
	want := planOf("--data", dir)
	if !strings.Contains(want, "4.17.10 at") {
		t.Fatalf("the folder's plan books nothing:\n%s", want)
	}
	for _, args := range [][]string{{"--data", qontracttest.BundleFile(t, dir)}, {"--data", server.URL}, nil} {
		if got := planOf(args...); got != want {
			t.Errorf("%v gives\n%s\nthe folder gives\n%s", args, got, want)
		}
	}
	if got := planOf("--data", server.URL, "--data", top); !strings.Contains(got, "4.17.9 at") {
		t.Errorf("the block in the top layer does not hold:\n%s", got)
	}
}

func TestAServerIsKeptBetweenLoadsAndTheConfigIsNot(t *testing.T) {
	dir := t.TempDir()
	putSourceFile(t, dir, "data/shop.yml", sourcesOrg)
	server := qontracttest.NewServer(t, dir, sourcesToken)
	host := workspace.Host{Getenv: func(string) string { return "" }, Now: time.Now}
	w := workspace.New(host, workspace.Config{ConfigFile: serverConfig(t, dir, server.URL, sourcesToken)})
	for range 2 {
		server.TakeRequests()
		if _, err := w.Load(t.Context(), desired.Schemas()); err != nil {
			t.Fatal(err)
		}
	}
	if got := server.TakeRequests(); !slices.Equal(got, []string{"GET /sha256"}) {
		t.Errorf("the second load sent %q", got)
	}
	serverConfig(t, dir, server.URL, "Basic other")
	if _, err := w.Load(t.Context(), desired.Schemas()); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("with a changed token: %v", err)
	}
}

func TestATokenGoesOnlyToItsOwnServer(t *testing.T) {
	dir := t.TempDir()
	own, open, other := qontracttest.NewServer(t, dir, sourcesToken), qontracttest.NewServer(t, dir, ""), qontracttest.NewServer(t, dir, "Basic env")
	for name, c := range map[string]struct {
		data []string
		vars map[string]string
	}{
		"a second server":         {data: []string{own.URL, open.URL}},
		"GRAPHQL_SERVER alone":    {vars: map[string]string{"GRAPHQL_SERVER": open.URL}},
		"both variables":          {vars: map[string]string{"GRAPHQL_SERVER": other.URL, "GRAPHQL_TOKEN": "Basic env"}},
		"GRAPHQL_TOKEN elsewhere": {data: []string{open.URL}, vars: map[string]string{"GRAPHQL_TOKEN": "Basic env"}},
	} {
		host := workspace.Host{Getenv: func(name string) string { return c.vars[name] }, Now: time.Now}
		w := workspace.New(host, workspace.Config{Sources: c.data, ConfigFile: serverConfig(t, dir, own.URL, sourcesToken)})
		// Each fake refuses any Authorization header but its own.
		if d, err := w.Load(t.Context(), desired.Schemas()); err != nil || d.Tree == nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
