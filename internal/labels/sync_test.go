package labels_test

import (
	"maps"
	"strings"
	"testing"

	"drover/internal/labels"
	"drover/internal/sim/ocmsim"
)

var prune = labels.Options{Only: []labels.Part{labels.Sync}, Prune: true}

func TestClusterPolicyBecomesLabels(t *testing.T) {
	w := newWorld(t, map[string]string{aus + "soak-days": "1", aus + "sector": "old", "sre-capabilities.rhidp.name": "x", "team": "red"},
		map[string]string{"a.yml": clusterFile("a", policy)})
	doc := w.pass(labels.Options{}, false)
	wantActions(t, doc.Actions, "planned set-label a soak-days=3", "planned set-label a workloads=billing,shop", "planned set-label a schedule=0 13 * * 1-4")
	wantActions(t, doc.Prunable, " delete-label a sector=old")
	w.pass(labels.Options{}, true)
	if w.labelsOf("a")[aus+"sector"] != "old" {
		t.Error("a label was deleted without Prune")
	}
	wantActions(t, w.pass(prune, true).Actions, "done delete-label a sector=old")
	want := map[string]string{
		aus + "soak-days": "3", aus + "workloads": "billing,shop", aus + "schedule": "0 13 * * 1-4", "sre-capabilities.rhidp.name": "x", "team": "red",
	}
	if got := w.labelsOf("a"); !maps.Equal(got, want) {
		t.Errorf("labels %v, want %v", got, want)
	}
	wantActions(t, w.pass(prune, true).Actions)
}

func TestDeniedOrganizationLabelsAreNotTakenForNone(t *testing.T) {
	w := newWorld(t, nil, map[string]string{"shop.yml": orgFile("shop", "blockedVersions: [z]\n")})
	w.Inject(ocmsim.Fault{Method: "GET", Path: "/org-shop/labels", Status: 403})
	doc := w.pass(prune, true)
	wantActions(t, doc.Actions)
	wantIn(t, doc.Problems.Errors().Text(), "they are unknown")
}

func TestOrganizationSettingsBecomeLabels(t *testing.T) {
	w := newWorld(t, nil, map[string]string{
		"shop.yml": orgFile("shop", `blockedVersions: [z, a]
sectors: [{name: blue}, {name: green, maxParallelUpgrades: 50%, dependencies: [{name: blue}]}]
inheritVersionData: [{$ref: /stage.yml}]
`),
		"stage.yml": orgFile("stage", "publishVersionData: [{$ref: /shop.yml}]\nsectors: [{name: first, dependencies: []}]\n"),
	})
	doc := w.pass(prune, true)
	for org, want := range map[string]map[string]string{
		"org-shop": {
			aus + "blocked-versions": "z,a", aus + "sector-deps.green": "blue",
			aus + "sector-max-parallel-upgrades.green": "50%", aus + "version-data.inherit": "org-stage",
		},
		"org-stage": {aus + "version-data.publish": "org-shop", aus + "sector-deps.first": ""},
	} {
		if got := w.OrgLabels(org); !maps.Equal(got, want) || doc.Problems.Failed() {
			t.Errorf("%s has %v, want %v; problems: %v", org, got, want, doc.Problems)
		}
	}
	wantActions(t, w.pass(prune, true).Actions)
}

func TestPruningSparesWhatAFleetSpecOwns(t *testing.T) {
	w := newWorld(t, map[string]string{"sre-capabilities.dtp.tenant": "lab", "sre-capabilities.dtp.old": "1", aus + "sector": "x"},
		map[string]string{"a.yml": clusterFile("a", ""), "spec.yml": spec + "  - [broken\n"})
	doc := w.pass(prune, true)
	if len(doc.Actions)+len(doc.Prunable) > 0 || len(doc.Notes) != 1 || doc.Notes[0].Reason != "fleet-spec-unreadable" {
		t.Errorf("with an unreadable spec: %+v", doc)
	}
	w.write("data/spec.yml", spec)
	wantActions(t, w.pass(prune, true).Actions, "done delete-label a sector=x")
}

func TestLabelsThatCannotWorkAreRejected(t *testing.T) {
	for name, c := range map[string]struct{ file, text, want string }{
		"outside the prefixes": {"a.yml", clusterFile("a", "ocmSubscriptionLabels: {team: red}"), "outside --managed-label-prefixes"},
		"ignored":              {"a.yml", clusterFile("a", "ocmSubscriptionLabels: {sre-capabilities: {rhidp: {name: x}}}"), "within --ignored-label-prefixes"},
		"two sources":          {"a.yml", clusterFile("a", "ocmSubscriptionLabels: {sre-capabilities.aus.soak-days: 1}\n"+policy), "is also set at"},
		"set by a fleet spec":  {"a.yml", clusterFile("a", "ocmSubscriptionLabels: {sre-capabilities.dtp.tenant: x}"), "also set by the fleet spec"},
		"comma":                {"shop.yml", orgFile("shop", `blockedVersions: ['4\.\d{1,2}']`), "a comma separates items"},
		"mistaken pattern":     {"shop.yml", orgFile("shop", `blockedVersions: [4.18.x]`), "not as any number"},
		"foreign sector":       {"shop.yml", orgFile("shop", "sectors: [{name: x}, {name: z, dependencies: [{name: x, ocm: {$ref: /stage.yml}}]}]"), "organization"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil, map[string]string{c.file: c.text, "spec.yml": spec, "stage.yml": orgFile("stage", "sectors: [{name: x}]")})
			wantIn(t, labels.Validate(w.tree(), labels.Options{}).Errors().Text(), c.file+":5", c.want)
			wantActions(t, w.pass(prune, true).Actions)
		})
	}
}

func TestPrefixesSetTheScopeOfTheSync(t *testing.T) {
	w := newWorld(t, map[string]string{"team.old": "1", "teams.x": "1", aus + "sector": "x"},
		map[string]string{"a.yml": clusterFile("a", "ocmSubscriptionLabels: {team: {size: 010, none: null}}")})
	wantActions(t, w.pass(labels.Options{Managed: []string{"team"}, Prune: true}, true).Actions, "done set-label a team.size=010", "done delete-label a team.old=1")
}

func TestAnInvalidOrSleepingClusterKeepsItsLabelsAndStopsNoOther(t *testing.T) {
	w := newWorld(t, map[string]string{aus + "sector": "x"}, map[string]string{
		"a.yml": clusterFile("a", strings.Replace(policy, "0 13", "0 25", 1)), "b.yml": clusterFile("b", policy),
	})
	if doc := w.pass(prune, true); !doc.Problems.Failed() || len(w.labelsOf("a")) != 1 || len(w.labelsOf("b")) != 3 {
		t.Errorf("a has %v, b has %v; problems: %v", w.labelsOf("a"), w.labelsOf("b"), doc.Problems)
	}
	w.write("data/a.yml", clusterFile("a", policy))
	w.must(w.SetState("a", "hibernating"))
	if doc := w.pass(prune, true); len(doc.Actions) > 0 || len(doc.Notes) != 1 || doc.Notes[0].Reason != "not-ready" {
		t.Errorf("while it hibernates: %+v", doc)
	}
}

func TestAFailedWriteHoldsBackTheRestOfThatPolicyAlone(t *testing.T) {
	w := newWorld(t, nil, map[string]string{
		"a.yml": clusterFile("a", policy+"ocmSubscriptionLabels: {sre-capabilities.team: red}"), "b.yml": clusterFile("b", policy),
	})
	w.Inject(ocmsim.Fault{Method: "POST", Path: "sub-a/labels", Status: 403})
	doc := w.pass(prune, true)
	wantActions(t, doc.Actions, "failed set-label a soak-days=3", "done set-label b soak-days=3",
		"skipped set-label a workloads=billing,shop", "done set-label a sre-capabilities.team=red", "done set-label b workloads=billing,shop",
		"skipped set-label a schedule=0 13 * * 1-4", "done set-label b schedule=0 13 * * 1-4")
	wantIn(t, doc.Problems.Text(), "a.yml:5", "cluster a", "403")
}

func TestNoPolicyStartsWithoutItsOrganizationsBlock(t *testing.T) {
	w := newWorld(t, nil, map[string]string{"shop.yml": orgFile("shop", "blockedVersions: [rc]"), "a.yml": clusterFile("a", policy)})
	w.Inject(ocmsim.Fault{Method: "POST", Path: "org-shop/labels", Status: 403})
	wantActions(t, w.pass(prune, true).Actions, "failed set-label shop blocked-versions=rc", "done set-label a soak-days=3",
		"skipped set-label a workloads=billing,shop", "skipped set-label a schedule=0 13 * * 1-4")
}

func TestDisablingSparesTheOrganizationButNotItsClusters(t *testing.T) {
	w := newWorld(t, nil, map[string]string{
		"shop.yml": orgFile("shop", "blockedVersions: [rc]\ndisable: {integrations: [ocm-labels]}"), "a.yml": clusterFile("a", policy),
	})
	w.pass(prune, true)
	if len(w.OrgLabels("org-shop")) != 0 || len(w.labelsOf("a")) != 3 {
		t.Errorf("shop has %v, a has %v", w.OrgLabels("org-shop"), w.labelsOf("a"))
	}
}
