package fleet

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"drover/internal/lib/yaml11"
	"drover/internal/sim/ocmsim"
)

// withOther is a rig whose inventory has a second cluster, so that OCM always lists one.
func withOther(t *testing.T) *rig {
	r := newRig(t, stage(), cluster("other", optedIn+inStep, ""))
	r.Write(specPath, head+inventory+strings.ReplaceAll(stageEntry, "stage-2", "other"))
	return r
}

func TestClusterThatIsNotReadyStays(t *testing.T) {
	r := withOther(t)
	for _, state := range []string{"hibernating", "resuming", "error", "uninstalling", "unknown"} {
		r.Must(r.Sim.SetState("stage-2", state))
		wantNote(t, r.clean(), "not-ready")
	}
}

func TestEmptyAnswerNeverShrinksTheInventory(t *testing.T) {
	for _, empty := range [][]string{{"/labels"}, {"/subscriptions"}, {"/clusters"}, {"/labels", "/subscriptions", "/clusters"}} {
		r := withOther(t)
		r.Empty = empty
		r.clean()
	}
	r := withOther(t)
	r.HideLabels = true
	if result := r.clean(); len(result.Notes) != 2 || result.Change != nil {
		t.Errorf("subscriptions without labels: got %+v", result)
	}
}

func TestFailedReadDecidesNothing(t *testing.T) {
	for _, path := range []string{"/labels", "/subscriptions", "/clusters"} {
		r := withOther(t)
		r.Sim.Inject(ocmsim.Fault{Path: path, Status: http.StatusForbidden, Times: -1})
		result := r.pass()
		wantProblems(t, result.Problems, "403")
		if result.Change != nil {
			t.Errorf("%s: an open request would be closed", path)
		}
	}
}

func TestGoneClusterIsDroppedButAnEmptiedInventoryWaitsForAPerson(t *testing.T) {
	r := withOther(t)
	r.Must(r.Sim.RemoveCluster("other"))
	some := r.clean("drop other").Change
	r.Merge(some)
	r.wantSpec(head + inventory)
	r.Must(r.Sim.RemoveCluster("stage-2"))
	if all := r.clean("drop stage-2").Change; some.AutoMerge == "" || all.AutoMerge != "" {
		t.Errorf("auto-merge is %q for some and %q for all", some.AutoMerge, all.AutoMerge)
	}
}

func TestClusterThatLostEveryLabelIsDroppedWhileOthersShowTheirs(t *testing.T) {
	r := withOther(t)
	for _, key := range []string{"fleet.monitoring", prefix + ".tenant", prefix + ".tokenSpec"} {
		r.Must(r.Sim.DeleteLabel("other", key))
	}
	r.clean("drop other")
}

func TestNewClusterMatchedTwiceIsReportedAndTheOthersGoOn(t *testing.T) {
	r := newRig(t, cluster("stage-2", optedIn+" team=red", ""), cluster("a", optedIn+" team=red", "area=eu"), cluster("b", optedIn, "area=eu"))
	r.Write(specPath, head+redDefault+inventory)
	wantProblems(t, r.pass("add b [tenant:tenant-eu tokenSpec:default]").Problems, "cluster a: it matches several", "cluster stage-2: it matches several")
}

func TestEachGaugeHasItsOwnValue(t *testing.T) {
	r := newRig(t, cluster("stage-2", optedIn+" team=red", ""), cluster("a", optedIn, ""), cluster("b", optedIn, ""))
	r.Write(specPath, head+redDefault+inventory)
	if got := r.pass().Figures; got != (Figures{DuplicateMatches: 1, RenderingErrors: 2, ManagedLabels: 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestValuesAreWrittenAsText(t *testing.T) {
	for _, kind := range []string{"true", "no", "4.10", "0x1f", "1e3", "12:30", "1_000"} {
		r := newRig(t, stage(), cluster("a", optedIn, "area=eu kind="+kind))
		r.Merge(r.clean("add a [tenant:tenant-eu tokenSpec:" + kind + "]").Change)
		root, err := yaml11.Parse([]byte(r.Read(specPath)))
		r.Must(err)
		if got := root.Get("clusters").Items[1].Get("subscriptionLabels").Get("tokenSpec").Value(); got != kind {
			t.Errorf("%s was written as %#v", kind, got)
		}
	}
}

func TestBadOutputAffectsThatClusterAlone(t *testing.T) {
	for name, line := range map[string]string{
		"fails": "x: {{ nope }}", "nests": "x: [1, 2]", "is not YAML": "x: a: b",
		"loops": "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, drifted(), cluster("a", optedIn, "bad=1"), cluster("b", optedIn, ""))
			r.Write("resources/labels.j2", "{# A\ncomment #}tenant: t\n{% if 'bad' in labels %}\n"+line+"\n{% endif %}\n")
			result := r.pass("add b [tenant:t]", "create sub-stage-2 P.tokenSpec=default", "update sub-stage-2 P.tenant=tenant-lab")
			wantProblems(t, result.Problems, "labels.j2:4: cluster a: ")
		})
	}
}

func TestMistakesInASpecAreRejected(t *testing.T) {
	good := head + inventory
	for want, spec := range map[string]string{
		"spec.yml:7: fleet spec monitoring: default \"opted-in\": matchSubscriptionLabels needs at least one label": strings.Replace(good, `{fleet.monitoring: "true"}`, "{}", 1),
		`"id-stage-2" is listed twice`:     good + stageEntry,
		"the same matchSubscriptionLabels": head + strings.Replace(redDefault, "team: red", `fleet.monitoring: "true"`, 1) + inventory,
		"without a final dot":              strings.Replace(good, prefix, prefix+".", 1),
		"dryRunLabelSynchronisation":       good + "dryRunLabelSynchronisation: true\n",
		"needs a key and a value":          strings.Replace(good, "tenant: tenant-lab", "tenant: null", 1),
		"needs a clusterId":                strings.Replace(good, "  clusterId: id-stage-2\n", "", 1),
	} {
		r := newRig(t, drifted())
		r.Write(specPath, spec)
		wantProblems(t, Validate(r.Tree()), want)
		wantProblems(t, r.pass().Problems, want)
	}
}

func TestTwoSpecsCannotSetOneLabel(t *testing.T) {
	r := newRig(t, drifted())
	r.Write("data/rival.yml", strings.NewReplacer("name: monitoring", "name: rival", ", tokenSpec: default", "").Replace(head+inventory))
	wantProblems(t, Validate(r.Tree()), ".tenant is also set by", ".tenant is also set by")
	r.pass("create sub-stage-2 P.tokenSpec=default")

	r = newRig(t, cluster("stage-2", optedIn, "area=eu"))
	r.Write("data/rival.yml", strings.Replace(head+inventory, "name: monitoring", "name: rival", 1))
	r.Write(specPath, head+"clusters: []\n")
	wantProblems(t, r.pass().Problems, "it is not added")
}

func TestEditGoesByTheIdsInTheNewestFile(t *testing.T) {
	r := withOther(t)
	r.Must(r.Sim.RemoveCluster("other"))
	r.Must(r.Sim.AddCluster("org-other", cluster("a", optedIn, "area=eu")))
	c := r.clean("add a [tenant:tenant-eu tokenSpec:default]", "drop other").Change
	byHand := strings.ReplaceAll(stageEntry, "stage-2", "a")
	r.Write(specPath, head+"clusters:\n"+strings.ReplaceAll(stageEntry, "stage-2", "other")+byHand+stageEntry)
	r.Merge(c)
	r.Merge(c)
	r.wantSpec(head + "clusters:\n" + byHand + stageEntry)
}

func TestLabelsGoToTheDiscoveredSubscription(t *testing.T) {
	r := newRig(t, drifted(), cluster("innocent", "team=blue", ""))
	r.Write(specPath, head+strings.Replace(inventory, "sub-stage-2", "sub-innocent", 1))
	result := r.pass("create sub-stage-2 P.tokenSpec=default", "update sub-stage-2 P.tenant=tenant-lab")
	wantProblems(t, result.Problems, `subscriptionId is "sub-innocent", but OCM says "sub-stage-2"`)
}

func TestBrokenSpecSparesTheRest(t *testing.T) {
	r := newRig(t, drifted())
	r.Write("data/broken.yml", "$schema: "+Schema+"\nname: broken\n")
	r.clean("create sub-stage-2 P.tokenSpec=default", "update sub-stage-2 P.tenant=tenant-lab")
	specs := Load(r.Tree())
	if result := r.decide(specs.Units[0]); !result.Problems.Failed() || result.Change != nil || specs.Reserved().Unknown == "" {
		t.Errorf("got %+v and %+v", result, specs.Reserved())
	}
}

// large is a rig with n clusters that are in step with the spec of which start is the head.
func large(t *testing.T, n int, start, entry string, like ocmsim.Cluster) *rig {
	var clusters []ocmsim.Cluster
	spec := []string{start, "clusters:\n"}
	for i := range n {
		like.Name = fmt.Sprint("c", i)
		clusters, spec = append(clusters, like), append(spec, strings.ReplaceAll(entry, "stage-2", like.Name))
	}
	r := newRig(t, clusters...)
	r.Write(specPath, strings.Join(spec, ""))
	return r
}

func TestIdlePassOverAThousandClustersTakesFewRequests(t *testing.T) {
	for _, r := range []*rig{large(t, 1000, head, stageEntry, stage()), large(t, 1000, draftHead, draftEntry, draftStage())} {
		r.clean()
		// One more is for the token.
		if got := r.Sim.Requests(); got > 34 {
			t.Errorf("%d requests", got)
		}
		t.Log(r.Sim.Requests(), "requests")
	}
}

func TestSpecsReserveTheirPrefixFromTheLabelSync(t *testing.T) {
	specs := Load(newRig(t).Tree())
	reserved := specs.Reserved()
	if len(reserved.Prefixes) != 1 || reserved.Prefixes[0] != prefix || len(reserved.Claims) != 2 || reserved.Unknown != "" {
		t.Errorf("got %+v", reserved)
	}
	if !specs.Owns(prefix+".old") || specs.Owns(prefix+"0.old") {
		t.Error("a prefix must end at a dot")
	}
}
