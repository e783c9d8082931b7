package desired

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"drover/internal/policy/rollout"
)

// labels builds labels from key=value pairs; a later pair wins, and a bare key removes one.
func labels(pairs ...string) map[string]string {
	m := map[string]string{}
	for _, pair := range pairs {
		key, value, set := strings.Cut(pair, "=")
		m[rollout.LabelPrefix+key] = value
		if !set {
			delete(m, rollout.LabelPrefix+key)
		}
	}
	return m
}

func validLabels(more ...string) map[string]string {
	return labels(append([]string{"workloads= web, db,,web", "schedule=0 9 * * 1", "soak-days=3", "sector=prod", "mutexes=a"}, more...)...)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestClustersShareSchedulesAndPatterns(t *testing.T) {
	p, settings := NewParser(), ParseOrgLabels("shop", labels("sector-deps.prod=stage")).Settings
	a, problems := p.ClusterPolicy("a", validLabels("blocked-versions=rc, rc"), settings)
	b, _ := p.ClusterPolicy("b", validLabels("blocked-versions=rc"), settings)
	equal(t, problems, nil)
	equal(t, a, rollout.Policy{Workloads: []string{"web", "db"}, Schedule: b.Schedule, SoakDays: 3, Sector: "prod", Mutexes: []string{"a"}, Blocked: b.Blocked})
	if a.Schedule == nil || a.Schedule != b.Schedule || a.Blocked[0] != b.Blocked[0] {
		t.Error("equal values were compiled twice")
	}
}

func TestClusterLabelMistakesNameTheLabel(t *testing.T) {
	settings := ParseOrgLabels("shop", labels("sector-deps.prod=stage")).Settings
	for _, c := range []struct {
		change, want string
		fails        bool
	}{
		{"workloads", "workloads: required, but missing", true},
		{"workloads= ,", "workloads: needs at least one workload", true},
		{"soak-days=-1", `soak-days: "-1" is not a whole number of days from 0 to 100000`, true},
		{"soak-days=1.5", `soak-days: "1.5" is not a whole number of days from 0 to 100000`, true},
		{"schedule=0 24 * * *", `schedule: "0 24 * * *" is not a cron schedule: hour: "24" is not 0 to 23`, true},
		{"sector=stgae", `sector: sector "stgae" is not declared (did you mean "stage"?)`, true},
		{"blocked-versions=4.(", "blocked-versions: `4.(` is not a regular expression: missing )", true},
		{"schedule=0 0 30 2 *", `schedule: "0 0 30 2 *": no date matches it, so it never fires`, false},
		{"mutexs=a", `mutexs: not a cluster label, so it is ignored (did you mean "sre-capabilities.aus.mutexes"?)`, false},
	} {
		policy, problems := NewParser().ClusterPolicy("a", validLabels(c.change), settings)
		equal(t, problems.Text(), "cluster a: label "+rollout.LabelPrefix+c.want)
		equal(t, problems.Failed(), c.fails)
		equal(t, policy.Mutexes, []string{"a"})
	}
}

func TestMissingLabelPointsAtItsMisspelling(t *testing.T) {
	_, problems := NewParser().ClusterPolicy("a", validLabels("sector", "soak-days", "soakdays=3"), rollout.Settings{})
	equal(t, problems.Errors().Text(), `cluster a: label sre-capabilities.aus.soak-days: required, but missing (is "sre-capabilities.aus.soakdays" a misspelling of it?)`)
}

func TestOrgLabelsDeclareSectors(t *testing.T) {
	got := ParseOrgLabels("shop", labels("sector-deps.prod=stage, dev", "sector-max-parallel-upgrades.edge=25%",
		"version-data.inherit=lab, qa", "version-data.publish=x", "version-gate-approvals=g"))
	equal(t, got, OrgLabels{
		Inherit: []string{"lab", "qa"}, Publish: []string{"x"}, GateApprovals: []string{"g"},
		Settings: rollout.Settings{Sectors: map[string]rollout.Sector{
			"prod": {DependsOn: []string{"stage", "dev"}}, "stage": {}, "dev": {}, "edge": {Limit: &rollout.Limit{Value: 25, Percent: true}},
		}},
	})
}

func TestOrgLabelMistakes(t *testing.T) {
	for want, pairs := range map[string][]string{
		"sector-deps.c: sectors depend on each other in a loop: b -> c -> b":                           {"sector-deps.a=b", "sector-deps.b=c", "sector-deps.c=b"},
		`sector-max-parallel-upgrades.a: "101%" is not a limit: want 0 to 100, such as 3 or 25%`:       {"sector-max-parallel-upgrades.a=101%"},
		`sector-dep.a: not an organization label (did you mean "sre-capabilities.aus.sector-deps.a"?)`: {"sector-dep.a=b"},
	} {
		org := ParseOrgLabels("shop", labels(pairs...))
		equal(t, org.Problems.Text(), "organization shop: label "+rollout.LabelPrefix+want)
		if slices.Contains(org.Settings.Sectors["c"].DependsOn, "b") {
			t.Error("the loop reached the settings")
		}
	}
}

func TestGateApprovalsAloneAreNoPolicy(t *testing.T) {
	equal(t, HasPolicy(map[string]string{rollout.LabelGateApprovals: "g", "other": "x"}), false)
	equal(t, HasPolicy(labels("mutexes=a")), true)
}

func TestFirstGateApprovalsThatAreSetCount(t *testing.T) {
	cluster, org := labels("version-gate-approvals=c"), labels("version-gate-approvals=o")
	equal(t, GateApprovals([]string{"f"}, cluster, org), []string{"f"})
	equal(t, GateApprovals(nil, cluster, org), []string{"c"})
	equal(t, GateApprovals(nil, nil, org), []string{"o"})
	equal(t, GateApprovals(nil, nil, nil), []string{rollout.GateOCP})
}

func BenchmarkClusterPolicy(b *testing.B) {
	p, written, settings := NewParser(), validLabels(), ParseOrgLabels("shop", labels("sector-deps.prod=stage")).Settings
	for b.Loop() {
		p.ClusterPolicy("a", written, settings)
	}
}
