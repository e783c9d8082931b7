package fleet

import (
	"strings"
	"testing"

	"drover/internal/sim/ocmsim"
)

const (
	draftHead = `$schema: /dynatrace/managed-dynatrace-token-provider-labels-1.yml
name: tokens
ocm: {$ref: /org.yml}
labelDefaults:
- name: managed
  matchLabels: {dynatrace: "on"}
  labelTemplate: {path: /draft.j2, type: extracurlyjinja2, variables: {spec: basic}}
- name: bare
  matchLabels: {dynatrace: bare}
`
	draftEntry = `- name: stage-2
  serverUrl: https://stage-2.invalid
  serverId: id-stage-2
  labels: {tenant: lab}
`
	draftTemplate = "tenant: {{{ labels.area }}}\ntoken-spec: {{{ spec }}}\n"
)

func draftStage() ocmsim.Cluster {
	return cluster("stage-2", "sre-capabilities.dtp.tenant=lab", "dynatrace=on")
}

func newDraftRig(t *testing.T, clusters ...ocmsim.Cluster) *rig {
	r := newRig(t, clusters...)
	r.Write(specPath, draftHead+"clusters:\n"+draftEntry)
	return r
}

func TestDraftMatchesExternalLabelsWithinItsOrganization(t *testing.T) {
	hosted := cluster("hosted", "", "")
	hosted.Hosted = true
	r := newDraftRig(t, draftStage(), hosted, cluster("a", "", "dynatrace=on area=eu"), cluster("b", "", "dynatrace=bare"), cluster("c", "dynatrace=on", ""))
	r.Must(r.Sim.AddCluster("org-other", cluster("foreign", "", "dynatrace=on area=eu")))
	r.Merge(r.clean("add a [tenant:eu token-spec:basic]", "add b []").Change)
	r.wantSpec(draftHead + "clusters:\n" + draftEntry + `- name: a
  serverUrl: https://api.a.invalid:6443
  clusterId: id-a
  labels:
    tenant: eu
    token-spec: basic
- name: b
  serverUrl: https://api.b.invalid:6443
  clusterId: id-b
  labels: {}
`)
	r.writeLabels(r.clean("create sub-a sre-capabilities.dtp.tenant=eu", "create sub-a sre-capabilities.dtp.token-spec=basic"))
	r.clean()
}

func TestDraftWarnsOfALabelThatItsSchemaLacks(t *testing.T) {
	r := newDraftRig(t, draftStage(), cluster("a", "", "dynatrace=on"))
	r.Write("resources/draft.j2", "tokenSpec: x")
	wantProblems(t, r.pass("add a [tokenSpec:x]").Problems, "allows only tenant and token-spec")
}

func TestDraftDropsOnlyOnEvidence(t *testing.T) {
	newDraftRig(t, cluster("stage-2", "", "dynatrace=off")).clean("drop stage-2")

	r := newDraftRig(t, draftStage(), cluster("other", "", ""))
	for _, empty := range []string{"/labels", "/subscriptions", "/clusters"} {
		r.Empty = []string{empty}
		wantNote(t, r.clean(), "not-seen")
	}
	r.Empty = nil
	r.Must(r.Sim.RemoveCluster("stage-2"))
	r.Merge(r.clean("drop stage-2").Change)
	r.wantSpec(draftHead + "clusters: []\n")
}

func TestLargeDraftKeepsARequestOpenUntilItLooksAgain(t *testing.T) {
	r := large(t, 2*recheckAll, draftHead, draftEntry, draftStage())
	r.Must(r.Sim.AddCluster("org-acme", cluster("left", "sre-capabilities.dtp.tenant=lab", "dynatrace=off")))
	r.Write(specPath, r.Read(specPath)+strings.ReplaceAll(draftEntry, "stage-2", "left"))
	spec, drops := Load(r.Tree()).Units[0], 0
	for range 30 {
		r.now = r.now.Add(recheckPeriod)
		if result := r.decide(spec); len(result.Actions) > 0 {
			drops++
		} else if result.Change != nil {
			t.Fatal("a pass that did not look at the cluster would close its request")
		}
	}
	if drops == 0 || drops == 30 {
		t.Errorf("%d of 30 passes looked at the cluster", drops)
	}
}
