package fleet

import (
	"slices"
	"strings"
	"testing"

	"drover/internal/sim/ocmsim"
)

func TestNothingToChange(t *testing.T) {
	r := newRig(t, stage())
	result := r.clean()
	if result.Figures != (Figures{ManagedLabels: 2}) || Load(r.Tree()).ManagedClusters() != 1 {
		t.Errorf("got %+v and %d clusters", result.Figures, Load(r.Tree()).ManagedClusters())
	}
	if result.Change == nil {
		t.Error("an outdated request would stay open")
	}
}

func TestNewClustersAreAppendedByNameAndLabelledAfterTheMerge(t *testing.T) {
	r := newRig(t, stage(), cluster("b", optedIn, "area=eu"), cluster("a", optedIn, "area=eu kind=mgmt"), cluster("out", "", "area=eu"))
	c := r.clean("add a [tenant:tenant-eu tokenSpec:mgmt]", "add b [tenant:tenant-eu tokenSpec:default]").Change
	if c.Title != "[Fleet Labeler] Update cluster inventory for data/spec.yml" || c.AutoMerge != "bot/automerge" || !slices.Equal(c.Labels, []string{"FleetLabeler"}) {
		t.Errorf("got %+v", c)
	}
	r.Merge(c)
	r.wantSpec(head + inventory + `- name: a
  clusterId: id-a
  subscriptionId: sub-a
  serverUrl: https://api.a.invalid:6443
  subscriptionLabels:
    tenant: tenant-eu
    tokenSpec: mgmt
- name: b
  clusterId: id-b
  subscriptionId: sub-b
  serverUrl: https://api.b.invalid:6443
  subscriptionLabels:
    tenant: tenant-eu
    tokenSpec: default
`)
	r.writeLabels(r.clean("create sub-a P.tenant=tenant-eu", "create sub-a P.tokenSpec=mgmt", "create sub-b P.tenant=tenant-eu", "create sub-b P.tokenSpec=default"))
	r.clean()
}

func TestDefaultFilterCatchesTheLastLookup(t *testing.T) {
	newRig(t, stage(), cluster("a", optedIn, "area=ap")).clean("add a [tenant:tenant-us tokenSpec:default]")
}

func TestUndefinedLabelFailsTheRendering(t *testing.T) {
	result := newRig(t, stage(), cluster("a", optedIn, "")).pass()
	wantProblems(t, result.Problems, `labels.j2:1: cluster a: "area" is undefined`)
	if result.Figures.RenderingErrors != 1 || !result.Problems.Failed() {
		t.Errorf("got %+v", result)
	}
}

func drifted() ocmsim.Cluster {
	return cluster("stage-2", optedIn+" "+prefix+".tenant=x "+prefix+".old=1", "")
}

func TestCreatesComeBeforeUpdatesAndNothingIsDeleted(t *testing.T) {
	r := newRig(t, drifted())
	r.writeLabels(r.clean("create sub-stage-2 P.tokenSpec=default", "update sub-stage-2 P.tenant=tenant-lab"))
	r.clean()
	if c, _ := r.Sim.Cluster("stage-2"); c.Labels[prefix+".old"] != "1" {
		t.Errorf("got %v", c.Labels)
	}
}

func TestDryRunWithholdsLabelsButNotTheRequest(t *testing.T) {
	r := newRig(t, drifted(), cluster("a", optedIn, "area=ap"))
	r.Write(specPath, head+inventory+"dryRunLabelSynchronization: true\n")
	result := r.clean("add a [tenant:tenant-us tokenSpec:default]", "withheld create sub-stage-2 P.tokenSpec=default", "withheld update sub-stage-2 P.tenant=tenant-lab")
	if result.Actions[0].Withheld != "" || len(r.Sim.Events()) > 0 {
		t.Errorf("got %+v and the events %v", result.Actions[0], r.Sim.Events())
	}
}

func TestMatchingIsExact(t *testing.T) {
	r := newRig(t, cluster("stage-2", "fleet.monitoring=True"+inStep, ""))
	r.Merge(r.clean("drop stage-2").Change)
	r.wantSpec(head + "clusters: []\n")
	r.clean()
}

func TestTwoMatchesWriteNothing(t *testing.T) {
	r := newRig(t, cluster("stage-2", optedIn+" team=red", ""))
	r.Write(specPath, head+redDefault+inventory)
	result := r.pass()
	wantProblems(t, result.Problems, "cluster stage-2: it matches several defaults (opted-in, red)")
	if result.Figures.DuplicateMatches != 1 {
		t.Errorf("got %+v", result.Figures)
	}
}

func TestHibernatingClusterKeepsItsEntry(t *testing.T) {
	r := newRig(t, drifted())
	r.Must(r.Sim.SetState("stage-2", "hibernating"))
	wantNote(t, r.clean(), "not-ready")
}

func TestValueStaysTheTextRendered(t *testing.T) {
	r := newRig(t, stage(), cluster("a", optedIn, "area=eu kind=010"))
	r.Merge(r.clean("add a [tenant:tenant-eu tokenSpec:010]").Change)
	if spec := r.Read(specPath); !strings.Contains(spec, `tokenSpec: "010"`) {
		t.Errorf("got\n%s", spec)
	}
}
