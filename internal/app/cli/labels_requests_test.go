package cli_test

import (
	"strings"
	"testing"

	"drover/internal/sim/forgetest"
	"drover/internal/sim/ocmsim"
)

const (
	exampleSpec = "data/fleet/monitoring.yml"
	exampleOrg  = "data/ocm/shop.yml"
)

// labelsForge is the labels example with its two inventories on a forge. The folder is a checkout that lags until pull.
type labelsForge struct {
	*labelsExample
	forge *forgetest.Server
	flags string
}

func newLabelsForge(t *testing.T, kind forgetest.Kind) *labelsForge {
	x := newLabelsExample(t)
	forge := forgetest.New(t, kind, forgetest.Files{exampleSpec: x.read(exampleSpec), exampleOrg: x.read(exampleOrg)})
	return &labelsForge{x, forge, " --repo " + forge.URL + " --repo-kind " + string(kind)}
}

func (x *labelsForge) labels(code int, args string) string {
	x.t.Helper()
	return x.run(code, "labels "+args+x.flags)
}

// idle runs a command that must write neither to the forge nor to OCM.
func (x *labelsForge) idle(code int, args string) string {
	x.t.Helper()
	x.forge.Writes()
	events := len(x.Events())
	out := x.labels(code, args)
	if writes := x.forge.Writes(); len(writes) > 0 || len(x.Events()) != events {
		x.t.Fatalf("labels %s wrote %v and %v", args, writes, x.Events()[events:])
	}
	return out
}

// request returns the one open request for a file, and the file on its branch.
func (x *labelsForge) request(file string) (found forgetest.Request, content string) {
	x.t.Helper()
	n := 0
	for _, r := range x.forge.Open() {
		if strings.HasSuffix(r.Title, file) {
			found, n = r, n+1
		}
	}
	if n != 1 {
		x.t.Fatalf("%d open requests for %s, want 1", n, file)
	}
	return found, x.forge.File(found.Branch, file)
}

func (x *labelsForge) pull() {
	for _, file := range []string{exampleSpec, exampleOrg} {
		x.replace(file, x.read(file), x.forge.File(forgetest.DefaultBranch, file))
	}
}

func (x *labelsExample) addStageCluster(name string) {
	x.must(x.AddCluster("org-shop", ocmsim.Cluster{
		Name: name, Version: "4.20.3", Labels: map[string]string{"fleet.monitoring": "true"}, ExternalLabels: map[string]string{"area": "ap", "kind": "stage"},
	}))
}

func TestLabelsKeepOneRequestPerFileAndWaitForItsMerge(t *testing.T) {
	for _, kind := range []forgetest.Kind{forgetest.GitLab, forgetest.GitHub} {
		t.Run(string(kind), func(t *testing.T) {
			x := newLabelsForge(t, kind)
			checkout := x.read(exampleSpec) + x.read(exampleOrg)
			x.idle(3, "plan --detailed-exitcode")
			opened := x.labels(0, "apply")
			first := map[string]int{}
			for _, file := range []string{exampleSpec, exampleOrg} {
				r, content := x.request(file)
				first[file] = r.Number
				wantText(t, content, "name: stage-1")
				wantText(t, strings.Join(r.Labels, " "), "bot/automerge")
			}
			wantText(t, opened, x.forge.URL)
			wantText(t, x.idle(0, "apply -o json"), `"status": "requested"`, `"state": "open"`)
			x.idle(0, "plan --detailed-exitcode")

			x.addStageCluster("new")
			x.labels(0, "apply")
			for file, number := range first {
				r, content := x.request(file)
				if r.Number != number {
					t.Errorf("%s: request %d replaced %d", file, r.Number, number)
				}
				wantText(t, content, "name: stage-1", "name: new", "# ")
				x.forge.Merge(r.Number)
			}
			if x.read(exampleSpec)+x.read(exampleOrg) != checkout {
				t.Error("the working tree was edited")
			}

			// The data lags behind the merge: nothing is asked for twice, and the labels wait.
			x.idle(0, "apply")
			const tenant = "sre-capabilities.dtp.v3.tenant"
			if c, _ := x.Cluster("new"); c.Labels[tenant] != "" {
				t.Errorf("labelled before its entry was in the data: %v", c.Labels)
			}
			x.pull()
			wantText(t, x.labels(0, "apply"), "4 labels set")
			if c, _ := x.Cluster("new"); c.Labels[tenant] != "tenant-us" || len(x.forge.Open()) > 0 {
				t.Errorf("labels %v, open requests %v", c.Labels, x.forge.Open())
			}
			wantText(t, x.idle(0, "apply"), "no changes")
		})
	}
}

func TestLabelsCloseTheRequestsForAClusterThatLeftBeforeTheMerge(t *testing.T) {
	x := newLabelsForge(t, forgetest.GitLab)
	x.labels(0, "apply")
	for _, r := range x.forge.Open() {
		x.forge.Merge(r.Number)
	}
	x.pull()
	x.addStageCluster("new")
	x.labels(0, "apply")
	x.request(exampleSpec)
	x.request(exampleOrg)
	x.must(x.RemoveCluster("new"))
	x.labels(0, "apply")
	for _, r := range x.forge.Open() {
		t.Errorf("still open: %s", r.Title)
	}
}

func TestLabelsAreWrittenWhileTheForgeRefuses(t *testing.T) {
	x := newLabelsForge(t, forgetest.GitLab)
	x.forge.Fail("POST", "merge_requests", 403)
	wantText(t, x.labels(1, "apply"), "403")
	if c, _ := x.Cluster("prod-1"); c.Labels["sre-capabilities.aus.schedule"] == "" {
		t.Errorf("the sync did not go on: %v", c.Labels)
	}
	x.labels(0, "apply")
	x.request(exampleSpec)
	x.request(exampleOrg)
}
