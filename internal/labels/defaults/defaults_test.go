package defaults

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"drover/internal/policy/desired"
	"drover/internal/policy/rollout"
	"drover/internal/sim/discovertest"
	"drover/internal/sim/ocmsim"
)

const (
	orgPath = "data/org.yml"
	head    = discovertest.OrgFile + `upgradePolicyDefaults:
- name: canary
  matchLabels: {ring: canary}
  upgradePolicyTemplate: {path: /policy.j2, variables: {days: 2}}
- name: rest
  matchLabels: {}
  upgradePolicy:
    workloads: [shop]
    schedule: 0 13 * * 1-4
    conditions: {soakDays: 7}
`
	oldEntry = `- name: old # tuned by hand
  spec: {id: id-old}
  upgradePolicy: {workloads: [shop], schedule: "0 9 * * 2", conditions: {soakDays: 1}}
`
	list     = "upgradePolicyClusters:\n" + oldEntry
	template = `workloads:
- {{ labels.ring }}-{{ cluster.spec.channel }}-{{ cluster.spec.version }}-{{ cluster.spec.id }}
schedule: {{ labels.get('cron', '0 8 * * 1') }}
conditions:
  soakDays: {{ days }}
`
)

type rig struct {
	*discovertest.Rig
	t *testing.T
}

func cluster(name, external string) ocmsim.Cluster { return discovertest.Cluster(name, "", external) }

func newRig(t *testing.T, clusters ...ocmsim.Cluster) *rig {
	r := &rig{discovertest.New(t, append(clusters, cluster("old", ""))...), t}
	r.Write(orgPath, head+list)
	r.Write("resources/policy.j2", template)
	return r
}

// pass demands these actions, and a problem with this text or, if it is empty, none.
func (r *rig) pass(problem string, want ...string) Result {
	r.t.Helper()
	u := Load(r.Tree())[0]
	result := Decide(u, Observe(r.t.Context(), r.Client, u))
	var got []string
	for _, a := range result.Actions {
		verb, _, _ := strings.Cut(string(a.Kind), "-")
		got = append(got, verb+" "+a.Cluster)
	}
	if text := result.Problems.Text(); !slices.Equal(got, want) || !strings.Contains(text, problem) || problem == "" && text != "" {
		r.t.Fatalf("got %q and the problems %q; want %q and %q", got, text, want, problem)
	}
	return result
}

func (r *rig) wantFile(want string) {
	r.t.Helper()
	if got := r.Read(orgPath); got != want {
		r.t.Errorf("the file is\n%s\nwant\n%s", got, want)
	}
}

func TestNewClustersGetTheFirstDefaultThatMatches(t *testing.T) {
	r := newRig(t, cluster("b", ""), cluster("a", "ring=canary"))
	c := r.pass("", "add a", "add b").Change
	r.Merge(c)
	r.Merge(c)
	r.wantFile(head + list + `- name: a
  serverUrl: https://api.a.invalid:6443
  spec:
    id: id-a
  upgradePolicy:
    workloads:
    - canary-stable-4.17.1-id-a
    schedule: 0 8 * * 1
    conditions:
      soakDays: 2
- name: b
  serverUrl: https://api.b.invalid:6443
  spec:
    id: id-b
  upgradePolicy:
    workloads:
    - shop
    schedule: 0 13 * * 1-4
    conditions:
      soakDays: 7
`)
	r.pass("")
	if problems := desired.Load(r.Tree()).Problems; len(problems) > 0 || c.AutoMerge != "bot/automerge" {
		t.Errorf("got %s and auto-merge %q", problems.Text(), c.AutoMerge)
	}
}

func TestFirstClusterStartsTheList(t *testing.T) {
	r := newRig(t)
	r.Write(orgPath, head)
	r.Merge(r.pass("", "add old").Change)
	r.pass("")
}

func TestHostedClusterHasNoExternalLabels(t *testing.T) {
	hosted := cluster("a", "ring=canary")
	hosted.Hosted = true
	if reason := newRig(t, hosted).pass("", "add a").Actions[0].Reason; !strings.HasSuffix(reason, " rest") {
		t.Errorf("got %q", reason)
	}
}

func TestClusterThatHasAPolicyOrIsNotReadyGetsNone(t *testing.T) {
	r := newRig(t, discovertest.Cluster("labelled", rollout.LabelWorkloads+"=shop", ""), cluster("filed", ""), cluster("young", ""))
	r.Write("data/filed.yml", "$schema: "+desired.ClusterSchema+"\nname: filed\nspec: {id: id-filed}\nupgradePolicy: {workloads: [shop]}\n")
	r.Must(r.Sim.SetState("young", "installing"))
	r.pass("")
}

func TestClusterListedUnderAnotherNameIsNotAddedAgain(t *testing.T) {
	r := newRig(t)
	r.Write(orgPath, head+strings.Replace(list, "name: old", "name: former", 1))
	if notes := r.pass("").Notes; len(notes) != 1 || notes[0].Reason != "other-name" {
		t.Errorf("got %+v", notes)
	}
}

func TestNamesakesGetNoPolicy(t *testing.T) {
	twin := cluster("a", "")
	twin.ID, twin.SubscriptionID, twin.ExternalID = "id-twin", "sub-twin", "uuid-twin"
	newRig(t, cluster("a", ""), twin).pass("2 clusters have this name")
}

func TestBadPolicyAffectsThatClusterAloneAndNoLaterDefaultStandsIn(t *testing.T) {
	r := newRig(t, cluster("a", "ring=canary cron=never"), cluster("b", "ring=canary"))
	r.pass("policy.j2:3: cluster a: ", "add b")

	r = newRig(t, cluster("a", "ring=canary"), cluster("b", ""))
	r.Write("resources/policy.j2", template+"  sector: nowhere\n{{ nope }}")
	r.pass(`policy.j2:7: cluster a: "nope" is undefined`, "add b")
	r.Write("resources/policy.j2", "{% if %}")
	r.pass("cluster a: it gets no policy", "add b")
	r.Write("resources/policy.j2", template)
	r.Sim.Inject(ocmsim.Fault{Path: "/id-a/external_configuration/labels", Status: http.StatusForbidden, Times: -1})
	r.pass("cluster a: read its external labels", "add b")
}

func TestValidateFindsBadDefaults(t *testing.T) {
	r := newRig(t)
	for want, file := range map[string]string{
		"org.yml:14: organization acme: ": strings.Replace(head, "0 13 * * 1-4", "never", 1),
		"needs either upgradePolicy or":   head + "- {name: none, matchLabels: {}}\n",
		"matchLabels":                     strings.Replace(head, "  matchLabels: {}\n", "", 1),
	} {
		r.Write(orgPath, file)
		if got := Validate(r.Tree()); !got.Failed() || !strings.Contains(got.Text(), want) {
			t.Errorf("got %q, want %q", got.Text(), want)
		}
	}
}

func TestOrganizationMayTurnDefaultsOff(t *testing.T) {
	r := newRig(t)
	r.Write(orgPath, head+"disable: {integrations: ["+Integration+"]}\n")
	if units := Load(r.Tree()); len(units) > 0 {
		t.Errorf("got %d units", len(units))
	}
}

func TestOnlyAClusterThatIsGoneLosesItsEntry(t *testing.T) {
	r := newRig(t, cluster("other", ""))
	other := strings.ReplaceAll(oldEntry, "old", "other")
	r.Write(orgPath, head+list+other)
	r.Must(r.Sim.SetState("old", "hibernating"))
	r.pass("")
	for _, empty := range []string{"/subscriptions", "/clusters"} {
		r.Empty = []string{empty}
		if c := r.pass("").Change; c != nil {
			t.Errorf("%s is empty: an open request would be closed", empty)
		}
	}
	r.Empty = nil
	r.Must(r.Sim.RemoveCluster("old"))
	r.Merge(r.pass("", "drop old").Change)
	r.wantFile(head + "upgradePolicyClusters:\n" + other)
}

func TestEmptiedListWaitsForAPerson(t *testing.T) {
	r := newRig(t, cluster("new", ""))
	r.Must(r.Sim.RemoveCluster("old"))
	if c := r.pass("", "add new", "drop old").Change; c.AutoMerge != "" {
		t.Errorf("got %+v", c)
	}
}

func TestEachOrganizationHasItsOwnRequest(t *testing.T) {
	r := newRig(t)
	r.Write("data/second.yml", strings.ReplaceAll(head, "acme", "other"))
	units := Load(r.Tree())
	if first, second := units[0].change(nil, nil), units[1].change(nil, nil); first.Title == second.Title || first.Key == second.Key {
		t.Errorf("got %+v and %+v", first, second)
	}
}
