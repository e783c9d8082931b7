package fleet

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/client/ocm"
	"drover/internal/labels/plan"
	"drover/internal/lib/problem"
	"drover/internal/sim/discovertest"
	"drover/internal/sim/ocmsim"
)

const (
	prefix   = "sre-capabilities.dtp.v3"
	optedIn  = "fleet.monitoring=true"
	inStep   = " " + prefix + ".tenant=tenant-lab " + prefix + ".tokenSpec=default"
	specPath = "data/spec.yml"

	head = `---
$schema: /openshift/fleet-labels-spec-1.yml
name: monitoring
ocmEnv: {$ref: /env.yml}
managedSubscriptionLabelPrefix: sre-capabilities.dtp.v3
labelDefaults:
- name: opted-in
  matchSubscriptionLabels: {fleet.monitoring: "true"}
  subscriptionLabelTemplate:
    path: /labels.j2
    variables: {tenants: {default: tenant-us, eu: tenant-eu}}
`
	redDefault = `- name: red
  matchSubscriptionLabels: {team: red}
  subscriptionLabelTemplate: {path: /labels.j2}
`
	stageEntry = `- name: stage-2 # chosen by hand
  clusterId: id-stage-2
  subscriptionId: sub-stage-2
  serverUrl: "http://127.0.0.1:8600/clusters/stage-2"
  subscriptionLabels: {tenant: tenant-lab, tokenSpec: default}
`
	inventory = "clusters:\n" + stageEntry
	template  = `tenant: {{ tenants[labels['area']] | default(tenants['default']) }}
tokenSpec: {{ labels.get('kind', 'default') }}
`
)

type rig struct {
	*discovertest.Rig
	t   *testing.T
	now time.Time
}

func newRig(t *testing.T, clusters ...ocmsim.Cluster) *rig {
	r := &rig{Rig: discovertest.New(t, clusters...), t: t}
	r.Write(specPath, head+inventory)
	r.Write("resources/labels.j2", template)
	r.Write("resources/draft.j2", draftTemplate)
	return r
}

func cluster(name, labels, external string) ocmsim.Cluster {
	return discovertest.Cluster(name, labels, external)
}

func stage() ocmsim.Cluster { return cluster("stage-2", optedIn+inStep, "") }

func (r *rig) decide(s *Spec) Result { return Decide(s, Observe(r.t.Context(), r.Client, s, r.now)) }

// pass decides on the last spec, and demands these actions.
func (r *rig) pass(want ...string) Result {
	r.t.Helper()
	units := Load(r.Tree()).Units
	result := r.decide(units[len(units)-1])
	var got []string
	for _, a := range result.Actions {
		got = append(got, describe(a))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("actions:\n got %q\nwant %q\nproblems: %s", got, want, result.Problems.Text())
	}
	inventoryChanges := slices.ContainsFunc(result.Actions, func(a plan.Action) bool { return !a.Kind.OnLabel() })
	if edits := result.Change != nil && len(result.Change.Edits) > 0; edits != inventoryChanges {
		r.t.Fatalf("edits: %v, but the actions are %q", edits, got)
	}
	return result
}

// clean is a pass that has no problems either.
func (r *rig) clean(want ...string) Result {
	r.t.Helper()
	result := r.pass(want...)
	wantProblems(r.t, result.Problems)
	return result
}

func (r *rig) writeLabels(result Result) {
	for _, a := range result.Actions {
		if a.Kind == plan.SetLabel && a.Withheld == "" {
			r.Must(r.Client.SetLabel(r.t.Context(), ocm.Owner{SubscriptionID: a.SubscriptionID}, a.Key, a.Value, a.Old != nil))
		}
	}
}

func (r *rig) wantSpec(want string) {
	r.t.Helper()
	if got := r.Read(specPath); got != want {
		r.t.Errorf("the spec is\n%s\nwant\n%s", got, want)
	}
}

func describe(a plan.Action) string {
	switch a.Kind {
	case plan.AddToInventory:
		return fmt.Sprintf("add %s %s", a.Cluster, strings.TrimPrefix(fmt.Sprint(a.Labels), "map"))
	case plan.DropFromInventory:
		return "drop " + a.Cluster
	}
	verb := "create"
	if a.Old != nil {
		verb = "update"
	}
	if a.Withheld != "" {
		verb = "withheld " + verb
	}
	return fmt.Sprintf("%s %s %s=%s", verb, a.SubscriptionID, strings.Replace(a.Key, prefix, "P", 1), a.Value)
}

// wantProblems demands one problem for each text, in order.
func wantProblems(t *testing.T, got problem.List, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(p problem.Problem, text string) bool { return strings.Contains(p.Error(), text) }) {
		t.Errorf("problems:\n got %s\nwant %q", got.Text(), want)
	}
}

func wantNote(t *testing.T, result Result, reason string) {
	t.Helper()
	if len(result.Notes) != 1 || result.Notes[0].Reason != reason {
		t.Errorf("notes: got %+v, want one of the kind %s", result.Notes, reason)
	}
}
