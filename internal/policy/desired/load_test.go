package desired

import (
	"os"
	"strings"
	"testing"

	"drover/internal/data/appinterface"
	"drover/internal/data/secret"
	"drover/internal/lib/problem"
	"drover/internal/policy/rollout"
)

const (
	environment = "$schema: " + EnvironmentSchema + `
name: prod
url: http://127.0.0.1:1
accessTokenClientId: drover
accessTokenUrl: http://127.0.0.1:1/token
accessTokenClientSecret: {path: secrets/ocm, field: secret}
`
	policy = "{workloads: [web], schedule: '@daily', conditions: {soakDays: 1}}"
)

// orgText is an organization file whose own text starts on line 4.
func orgText(id, more string) string {
	return "$schema: " + OrgSchema + "\norgId: " + id + "\nenvironment: {$ref: /env.yml}\n" + more + "\n"
}

// tree holds an environment and the organization lab, and then the given names and texts.
func tree(t *testing.T, files ...string) *appinterface.Tree {
	t.Helper()
	t.Chdir(t.TempDir())
	files = append([]string{"env.yml", environment, "lab.yml", orgText("lab", "")}, files...)
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(files[i], []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	loaded, err := appinterface.Folder(".").Load(t.Context())
	if err != nil || loaded.Problems.Failed() {
		t.Fatal(err, loaded)
	}
	return loaded
}

// stops tells, for each part of the fleet, the errors that stop it.
func stops(fleet *Fleet) map[string]string {
	found := map[string]string{}
	add := func(part string, problems problem.List) {
		if problems.Failed() {
			found[part] = problems.Errors().Text()
		}
	}
	add("fleet", fleet.Problems)
	for _, org := range fleet.Orgs {
		add(org.ID, org.Problems)
		add(org.ID+" settings", org.SettingsProblems)
		add(org.ID+" health", org.Health.Problems)
		add("add-ons", org.Env.AddonProblems)
		for _, cluster := range org.Clusters {
			add(cluster.Name, cluster.Problems)
		}
	}
	return found
}

func TestLoadsAWholeOrganization(t *testing.T) {
	fleet := Load(tree(t,
		"env.yml", environment+"telemeter: {$ref: /telemeter.yml}",
		"telemeter.yml", "$schema: "+PrometheusSchema+"\nbaseUrl: http://127.0.0.1:2\nauth: {provider: bearer, token: {path: p, field: f}}",
		"lab.yml", orgText("lab", "publishVersionData: [{$ref: /shop.yml}]"),
		"shop.yml", orgText("shop", `name: Shop
accessTokenClientId: own
accessTokenUrl: http://127.0.0.1:3
accessTokenClientSecret: {path: p, field: f, version: 2}
addonManagedUpgrades: yes
disable: {integrations: [advanced-upgrade-scheduler]}
ausClusterHealthChecks: [{provider: telemeter, enforced: false}]
inheritVersionData: [{$ref: /lab.yml}]
blockedVersions: [4.20]
sectors: [{name: prod, maxParallelUpgrades: 2, dependencies: [{name: stage, ocm: {$ref: /shop.yml}}]}]
upgradePolicyClusters:
- name: a
  upgradePolicy: {workloads: [web, ' web'], schedule: '@daily', conditions: {soakDays: 7, sector: stage, mutexes: [m]}}`)))
	equal(t, stops(fleet), map[string]string{})
	shop, lab := fleet.Org("shop"), fleet.Org("lab")
	if shop.Env != lab.Env || len(shop.Inherits) != 1 || shop.Inherits[0] != lab || lab.Login != nil {
		t.Errorf("shop is %+v, lab is %+v", shop, lab)
	}
	equal(t, shop.Env.AddonAPI, "v2")
	equal(t, shop.Env.Telemeter, &Telemeter{BaseURL: "http://127.0.0.1:2", QueryPath: "api/v1/query", Token: &secret.Ref{Path: "p", Field: "f"}})
	equal(t, shop.Login, &Login{TokenURL: "http://127.0.0.1:3", ClientID: "own", Secret: secret.Ref{Path: "p", Field: "f", Version: 2}})
	equal(t, shop.Health, Health{Checked: true})
	equal(t, []bool{shop.ManagesAddons, shop.Disabled(rollout.ByLabels), shop.Disabled(rollout.ByFile)}, []bool{true, true, false})
	equal(t, shop.Settings.Blocked[0].String(), "4.20")
	equal(t, shop.Settings.Sectors, map[string]rollout.Sector{"prod": {DependsOn: []string{"stage"}, Limit: &rollout.Limit{Value: 2}}, "stage": {}})
	got := shop.Clusters[0].Policy
	equal(t, got.Schedule.String(), "@daily")
	equal(t, got, rollout.Policy{Workloads: []string{"web"}, Schedule: got.Schedule, SoakDays: 7, Sector: "stage", Mutexes: []string{"m"}})
}

func TestAMistakeStopsOnlyItsOwnPart(t *testing.T) {
	clusters := "upgradePolicyClusters:\n- {name: good, upgradePolicy: " + policy + "}\n- "
	for _, c := range []struct{ text, part, line, want string }{
		{"disable: yes", "shop", "4", "expected a mapping"},
		{"accessTokenClientId: own", "shop", "1", "accessTokenUrl: needs an address"},
		{"blockedVersions: ['*']", "shop settings", "4", "nothing to repeat"},
		{"blockedVersions: rc", "shop settings", "4", "expected a list"},
		{"sectors: [{name: a, dependencies: [{name: a}]}]", "shop settings", "4", "loop: a -> a"},
		{"sectors: [{name: a, maxParallelUpgrades: many}]", "shop settings", "4", "not a limit"},
		{"sectors: [{name: a, dependencies: [{name: b, ocm: {$ref: /lab.yml}}]}]", "shop settings", "4", "another organization"},
		{"inheritVersionData: [{$ref: /shop.yml}]", "shop settings", "4", "from itself"},
		{"inheritVersionData: [{$ref: /lab.yml}]", "shop settings", "4", "lab does not publish to shop"},
		{"inheritVersionData: [{$ref: /lba.yml}]", "shop settings", "4", "/lab.yml"},
		{"publishVersionData: [{$ref: /gone.yml}]", "fleet", "4", "/gone.yml"},
		{"ausClusterHealthChecks: [{provider: telemeter, enforced: true}]", "shop health", "4", "has no telemeter"},
		{clusters + "{upgradePolicy: " + policy + "}", "shop settings", "6", `"name" is missing`},
		{clusters + "{name: good, upgradePolicy: " + policy + "}", "good", "6", "listed twice"},
		{clusters + "{name: bad}", "bad", "6", `"upgradePolicy" is missing`},
		{clusters + "{name: bad, upgradePolicy: " + strings.Replace(policy, "1", "-1", 1) + "}", "bad", "6", "whole number"},
		{clusters + "{name: bad, upgradePolicy: " + strings.Replace(policy, "1", "1, sector: x", 1) + "}", "bad", "6", "not declared"},
	} {
		got := stops(Load(tree(t, "shop.yml", orgText("shop", c.text))))
		if len(got) != 1 || !strings.Contains(got[c.part], "shop.yml:"+c.line+":") || !strings.Contains(got[c.part], c.want) {
			t.Errorf("%s:\ngot %v\nwant only %s, line %s, with %q", c.text, got, c.part, c.line, c.want)
		}
	}
}

func TestUnusableOrganizationIsLeftOut(t *testing.T) {
	for want, files := range map[string][]string{
		`"orgId" is missing`:      {"a.yml", "$schema: " + OrgSchema + "\nenvironment: {$ref: /env.yml}"},
		"both files are left out": {"a.yml", orgText("shop", ""), "b.yml", orgText("shop", "")},
		"/gone.yml":               {"a.yml", strings.Replace(orgText("shop", ""), "/env.yml", "/gone.yml", 1)},
		"url: needs an address": {
			"a.yml", strings.Replace(orgText("shop", ""), "/env.yml", "/bad.yml", 1),
			"bad.yml", strings.Replace(environment, "url: http://", "url: ", 1),
		},
	} {
		fleet := Load(tree(t, files...))
		if len(fleet.Orgs) != 1 || fleet.Org("lab") == nil || !strings.Contains(fleet.Problems.Text(), want) {
			t.Errorf("got %d organizations and %s, want lab and %q", len(fleet.Orgs), fleet.Problems.Text(), want)
		}
	}
}

func TestUnknownAddonAPIStopsOnlyAddons(t *testing.T) {
	got := stops(Load(tree(t, "env.yml", environment+"labels: {feature_flag_addon_service_version: v3}")))
	if len(got) != 1 || !strings.Contains(got["add-ons"], `"v3" is neither v1 nor v2`) {
		t.Errorf("got %v", got)
	}
}

func TestUnreadableHealthCheckIsEnforced(t *testing.T) {
	for _, checks := range []string{"telemeter", "[telemeter]", "[{provider: telemeter, enforced: maybe}]"} {
		health := Load(tree(t, "lab.yml", orgText("lab", "ausClusterHealthChecks: "+checks))).Org("lab").Health
		if !health.Checked || !health.Enforced || !health.Problems.Failed() {
			t.Errorf("%s: got %+v", checks, health)
		}
	}
}

func TestInvalidMemberKeepsWhatCouldBeRead(t *testing.T) {
	cluster := Load(tree(t, "lab.yml", orgText("lab", `sectors: [{name: s}]
upgradePolicyClusters:
- {name: a, upgradePolicy: {workloads: [web], schedule: never, conditions: {soakDays: x, sector: s, mutexes: [m]}}}`))).Org("lab").Clusters[0]
	equal(t, len(cluster.Problems), 2)
	equal(t, cluster.Policy, rollout.Policy{Workloads: []string{"web"}, Sector: "s", Mutexes: []string{"m"}})
}

func TestMisspeltBrakesHold(t *testing.T) {
	fleet := Load(tree(t, "lab.yml", orgText("lab", `blockedVersion: [rc]
disable: {integrations: [advanced-upgrade-schedular]}
sectors: [{name: stage}, {name: prod, dependencies: [{name: stgae}]}]
upgradePolicyClusters:
- {name: a, upgradePolicy: {workloads: [web], schedule: '@daily', conditions: {soakDays: 0, mutexs: [m]}}}`)))
	lab := fleet.Org("lab")
	if !lab.SettingsProblems.Failed() || !lab.Clusters[0].Problems.Failed() || !lab.Disabled(rollout.ByLabels) {
		t.Errorf("a misspelt brake holds nothing: %v", stops(fleet))
	}
	got := lab.Problems.Text() + lab.SettingsProblems.Text() + lab.Clusters[0].Problems.Text()
	for _, want := range []string{"blockedVersions", "advanced-upgrade-scheduler", "stage", "mutexes"} {
		if !strings.Contains(got, `did you mean "`+want+`"`) {
			t.Errorf("no hint at %s in %s", want, got)
		}
	}
}

func TestClusterFilesAreCheckedAgainstTheirOrganization(t *testing.T) {
	cluster := "$schema: " + ClusterSchema + "\nname: a\nocm: {$ref: /lab.yml}\n"
	problems := CheckClusterFiles(tree(t,
		"none.yml", cluster,
		"good.yml", cluster+"upgradePolicy: "+policy,
		"bad.yml", cluster+"upgradePolicy: "+strings.Replace(policy, "1", "1, sector: x", 1)))
	equal(t, problems.Text(), `bad.yml:4: cluster a: conditions.sector: sector "x" is not declared`)
}
