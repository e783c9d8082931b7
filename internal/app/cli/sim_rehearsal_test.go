package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"drover/internal/sim/ocmsim"
)

const (
	rehearsedEnvironment = `
$schema: /openshift/openshift-cluster-manager-environment-1.yml
name: prod
url: http://127.0.0.1:9
accessTokenUrl: http://127.0.0.1:9/token
accessTokenClientId: drover
accessTokenClientSecret: {path: secrets/ocm, field: client_secret}
`
	rehearsedOrg = `
$schema: /openshift/openshift-cluster-manager-1.yml
name: shop
orgId: org-shop
environment: {$ref: /environment.yml}
addonManagedUpgrades: true
upgradePolicyClusters: [{name: prod-1, upgradePolicy: {workloads: [web], schedule: "%s", conditions: {soakDays: 0}}}]
`
	rehearsedFleet = `
start: 2027-01-04T08:00:00Z
releases: [{version: 4.18.21}]
addons: [{id: logging, version: 1.1.0}]
organizations: [{name: shop, clusters: [{name: prod-1, %s}]}]
`
	rehearsedRules = `
$schema: /drover/rollout-rules-1.yml
rules: [{freezes: [{from: 2027-01-01, until: 2027-01-06, reason: Holidays}]}]
`
)

// rehearsal is a folder with a fleet of one cluster, its organization in files/, and a freeze until January 6 in rules/.
type rehearsal string

func newRehearsal(t *testing.T, cluster, schedule string) rehearsal {
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"fleet.yml":             {Data: fmt.Appendf(nil, rehearsedFleet, cluster)},
		"files/environment.yml": {Data: []byte(rehearsedEnvironment)},
		"files/shop.yml":        {Data: fmt.Appendf(nil, rehearsedOrg, schedule)},
		"rules/rules.yml":       {Data: []byte(rehearsedRules)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return rehearsal(dir)
}

func (r rehearsal) run(t *testing.T, output string, sources ...string) string {
	t.Helper()
	args := []string{"sim", filepath.Join(string(r), "fleet.yml"), "--rehearse", "3d", "-o", output}
	for _, source := range sources {
		args = append(args, "--data", filepath.Join(string(r), source))
	}
	return wantRun(t, 0, nil, args...)
}

// firstStart returns when the first upgrade started.
func (r rehearsal) firstStart(t *testing.T, sources ...string) string {
	t.Helper()
	var doc struct{ Events []ocmsim.Event }
	if err := json.Unmarshal([]byte(r.run(t, "json", sources...)), &doc); err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(doc.Events, func(e ocmsim.Event) bool { return e.Kind == ocmsim.Started })
	if i < 0 {
		return "never"
	}
	return doc.Events[i].At.Format(time.DateTime)
}

func TestRehearsalTakesEveryDataSource(t *testing.T) {
	r := newRehearsal(t, "version: 4.18.20", "0 9 * * *")
	for want, sources := range map[string][][]string{
		"2027-01-04 09:00:00": {{"files"}},
		"2027-01-06 09:00:00": {{"files", "rules"}, {"rules", "files"}},
	} {
		for _, order := range sources {
			if got := r.firstStart(t, order...); got != want {
				t.Errorf("%v: started %s, want %s", order, got, want)
			}
		}
	}
}

func TestRehearsalAppliesRulesAloneToTheLabels(t *testing.T) {
	labels, _ := json.Marshal(webPolicy("soak-days=0"))
	r := newRehearsal(t, "version: 4.18.20, labels: "+string(labels), "")
	if free, frozen := r.firstStart(t), r.firstStart(t, "rules"); free != "2027-01-04 09:00:00" || frozen != "2027-01-06 09:00:00" {
		t.Errorf("started %s without the rules, and %s with them", free, frozen)
	}
}

func TestRehearsalUpgradesAddonsAtTheirFirstSlot(t *testing.T) {
	const cluster = "version: 4.18.21, addons: [{id: logging, version: 1.0.0}]"
	for schedule, want := range map[string]string{
		"0 9 * * *":  "2027-01-04 08:56:00",
		"1 9 * * *":  "2027-01-04 09:01:00",
		"10 9 * * *": "2027-01-04 09:06:00",
		"37 2 * * 2": "2027-01-05 02:36:00",
	} {
		if got := newRehearsal(t, cluster, schedule).firstStart(t, "files"); got != want {
			t.Errorf("%s: started %s, want %s", schedule, got, want)
		}
	}
	wantText(t, newRehearsal(t, cluster, "0 9 * * *").run(t, "text", "files"), "add-ons got 1 upgrade")
}
