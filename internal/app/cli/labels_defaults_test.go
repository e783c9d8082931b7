package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drover/internal/sim/ocmsim"
)

func TestLabelsGiveDefaultPoliciesAndSayWhoGetsNone(t *testing.T) {
	x := newLabelsExample(t)
	x.replace(exampleOrg, "upgradePolicyDefaults:\n", `upgradePolicyDefaults:
- name: canary
  matchLabels: {ring: canary}
  upgradePolicyTemplate: {path: /canary.j2, variables: {days: 0}}
`)
	x.must(os.WriteFile(filepath.Join(x.dir, "resources/canary.j2"), []byte(`workloads: [{{ cluster.name }}]
schedule: "* * * * *"
conditions:
  soakDays: {{ labels.get('soak', days) }}
`), 0o600))
	for _, c := range []ocmsim.Cluster{
		{Name: "good", ExternalLabels: map[string]string{"ring": "canary", "kind": "stage"}},
		{Name: "bad", ExternalLabels: map[string]string{"ring": "canary", "kind": "stage", "soak": "x"}},
		{Name: "young", State: "installing", ExternalLabels: map[string]string{"ring": "canary"}},
	} {
		c.Version = "4.20.3"
		x.must(x.AddCluster("org-shop", c))
	}
	wantText(t, x.run(1, "labels apply --only defaults"), "2 clusters added", `--- a/[^/]`,
		`good .*policy canary`, `canary.j2:4: cluster bad: conditions.soakDays`, `young +it is installing and has no policy`)
	if file := x.read(exampleOrg); strings.Contains(file, "id-bad") || strings.Contains(file, "id-young") || strings.Contains(file, "id-prod-1") {
		t.Errorf("a cluster got a policy that it must not have:\n%s", file)
	}
	x.run(0, "validate")
	x.run(0, "labels apply --only sync")
	wantText(t, x.run(0, "upgrades plan"), `good +upgrade 4.20.3 -> 4.20.4`)

	x.must(x.RemoveCluster("bad"))
	x.must(x.SetState("young", "ready"))
	x.must(x.SetState("good", "hibernating"))
	wantText(t, x.run(0, "labels apply --only defaults"), `Applied: 1 cluster added, 1 edit made\.`)
	wantText(t, x.read(exampleOrg), "id-good", "id-young")
	x.run(0, "labels plan --only defaults --detailed-exitcode")
}
