package cli_test

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"drover/internal/app/cli"
	"drover/internal/policy/rollout"
	"drover/internal/sim/ocmsim"
)

// policyUser is someone with only a token, on the simulator.
type policyUser struct {
	*ocmsim.Sim
	t    *testing.T
	vars map[string]string
}

func ausLabels(pairs ...string) map[string]string {
	labels := map[string]string{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		labels[rollout.LabelPrefix+key] = value
	}
	return labels
}

func newPolicyUser(t *testing.T, orgLabels map[string]string, clusters ...map[string]string) policyUser {
	org := ocmsim.Organization{Name: "shop", Labels: orgLabels}
	for i, labels := range clusters {
		org.Clusters = append(org.Clusters, ocmsim.Cluster{Name: fmt.Sprint("c", i), Version: "4.17.8", Labels: labels})
	}
	return policyUserOf(t, org)
}

func policyUserOf(t *testing.T, org ocmsim.Organization) policyUser {
	sim, err := ocmsim.New(ocmsim.Fleet{
		Accounts: []ocmsim.Account{{ClientID: "me", AccessToken: "token", Organization: "org-shop"}}, Organizations: []ocmsim.Organization{org},
	})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(sim)
	t.Cleanup(server.Close)
	return policyUser{sim, t, map[string]string{"OCM_URL": server.URL, "OCM_TOKEN": "token"}}
}

func (u policyUser) run(code int, stdin string, args ...string) (stdout, stderr string) {
	u.t.Helper()
	var out, errs bytes.Buffer
	env := exampleEnv(&out, &errs, u.vars)
	env.Stdin = strings.NewReader(stdin)
	if got := cli.Main(u.t.Context(), append([]string{"policy"}, args...), env); got != code || len(u.Violations()) > 0 {
		u.t.Fatalf("%v: exit code %d, want %d; violations %v\n%s%s", args, got, code, u.Violations(), &out, &errs)
	}
	return out.String(), errs.String()
}

func (u policyUser) wantWrites(want ...string) {
	u.t.Helper()
	var got []string
	for _, e := range u.Events() {
		got = append(got, strings.TrimPrefix(e.Key, rollout.LabelPrefix)+"="+e.Value)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		u.t.Errorf("wrote %q, want %q", got, want)
	}
}

func webPolicy(more ...string) map[string]string {
	return ausLabels(append([]string{"workloads=web", "schedule=0 9 * * *", "soak-days=3"}, more...)...)
}

func TestPolicyGetIntoSetChangesNothing(t *testing.T) {
	u := newPolicyUser(t,
		ausLabels(`blocked-versions=z, 4\.1[34],`, "sector-deps.prod=stage, dev", "sector-deps.lone=", "sector-deps.x=x", "sector-max-parallel-upgrades.prod= 20%",
			"sector-max-parallel-upgrades.odd=many", "version-data.inherit=org-b, org-a", "version-data.publish="),
		webPolicy("workloads=web, db,web", "soak-days=7.0", "sector= prod", "mutexes=", "version-gate-approvals=g"),
		webPolicy("soak-days=soon", "schedule=weekdays", `blocked-versions=\d{1,2}`),
		ausLabels("workloads=web", "schedule=* * * * *"), ausLabels("shedule=x"), nil)
	for _, noun := range []string{"cluster", "sectors", "blocks", "inheritance"} {
		doc, _ := u.run(0, "", "get", noun)
		for _, replace := range []string{"--replace=false", "--replace"} {
			out, _ := u.run(0, "\ufeff"+strings.ReplaceAll(doc, "\n", "\r\n"), "set", noun, "-", replace)
			wantText(t, out, `^No changes`)
		}
	}
	u.wantWrites()
}

func TestPolicyReadsPastTheFirstHundredSubscriptions(t *testing.T) {
	clusters := make([]map[string]string, 230)
	for i := range clusters {
		clusters[i] = webPolicy()
	}
	u := newPolicyUser(t, nil, clusters...)
	u.SetFaults(ocmsim.Faults{PageCap: 100})
	out, _ := u.run(0, "", "set", "cluster", "-l", "workload=web", "-d", "5")
	wantText(t, out, `230 changed`)
	if len(u.Events()) != 230 {
		t.Errorf("%d writes", len(u.Events()))
	}
}

func TestPolicyKeepsSpacesAndBrackets(t *testing.T) {
	u := newPolicyUser(t, ausLabels(`blocked-versions=[45]\.1[34]`), webPolicy())
	u.run(0, "", "set", "blocks", "-b", `4\.1[56]`)
	u.run(0, "", "set", "cluster", "-c", "c0", "-b", `[4]\.1[34]`, "-m", "big db")
	u.wantWrites(`blocked-versions=[45]\.1[34],4\.1[56]`, `blocked-versions=[4]\.1[34]`, "mutexes=big db")
}

func TestPolicyKeepsTheLimitOfASectorWithDependencies(t *testing.T) {
	u := newPolicyUser(t, ausLabels("sector-deps.prod=stage", "sector-max-parallel-upgrades.prod=20%"))
	u.run(0, "", "set", "sectors", "-a", "prod=canary")
	u.wantWrites("sector-deps.prod=stage,canary")
	out, _ := u.run(0, "", "get", "sectors")
	wantText(t, out, `"canary"\s+\],\s+"maxParallelUpgrades": "20%"`)
}

func TestPolicyRefusesACommaInAPattern(t *testing.T) {
	u := newPolicyUser(t, nil, webPolicy())
	_, fromFlag := u.run(2, "", "set", "blocks", "-b", `4\.\d{1,2}`)
	_, onCluster := u.run(2, "", "set", "cluster", "-c", "c0", "-b", `4\.\d{1,2}`)
	_, fromJSON := u.run(1, "[\"a\",\n\"x{1,2}\"]", "set", "blocks", "-")
	wantText(t, fromFlag, "has a comma")
	wantText(t, onCluster, "has a comma")
	wantText(t, fromJSON, "stdin:2: .*has a comma")
	u.wantWrites()
}

func TestPolicyDeletesOnlyUpgradeLabels(t *testing.T) {
	labels := webPolicy("version-gate-approvals=g")
	labels["sre-capabilities.dtp.tenant"] = "eu"
	u := newPolicyUser(t, nil, labels)
	out, _ := u.run(0, "", "delete", "policy", "-c", "c0")
	wantText(t, out, `- soak-days +3`)
	u.wantWrites("schedule=", "soak-days=", "version-gate-approvals=", "workloads=")
}

func TestPolicyRefusesAnEmptySelectorAndARepeatedCluster(t *testing.T) {
	u := newPolicyUser(t, nil, webPolicy())
	for _, selector := range []string{"", ",", "team!=", "name=["} {
		u.run(2, "", "delete", "cluster", "-l", selector)
	}
	u.run(2, "", "delete", "cluster")
	u.run(1, "", "delete", "cluster", "-l", "taem!=red")
	u.run(1, "", "delete", "cluster", "-l", "team=red")
	const rest = `"schedule":"anytime","workloads":["w"]}`
	_, errs := u.run(1, `[{"name":"c0",`+rest+`,{"name":"id-c0",`+rest+`]`, "set", "cluster", "-")
	wantText(t, errs, "two policies")
	u.wantWrites()
}

func TestPolicyOneRefusalStopsNoOtherCluster(t *testing.T) {
	u := newPolicyUser(t, nil, webPolicy("mutexes=m"), webPolicy("mutexes=m"))
	u.Inject(ocmsim.Fault{Method: "PATCH", Path: "/sub-c0/labels/*", Status: 403, Times: -1})
	out, _ := u.run(1, "", "set", "cluster", "-l", "name=c*", "-d", "9", "-m", "")
	wantText(t, out, `cluster c0 \(incomplete\)`, `1 changed, 1 incomplete`)
	// c0 keeps its mutex, since its soak time could not be raised.
	u.wantWrites("soak-days=9", "mutexes=")
}

func TestPolicyAFailedReadOrAnEmptyPipeRemovesNothing(t *testing.T) {
	u := newPolicyUser(t, ausLabels("blocked-versions=4.18", "sector-deps.prod=stage"))
	u.Inject(ocmsim.Fault{Method: "GET", Path: "/subscriptions", Status: 403, Times: -1})
	u.run(1, "", "delete", "sectors", "--all")
	u.run(2, "", "set", "blocks", "--replace", "-u", "4.17")
	failed, _ := u.run(1, "", "get", "cluster", "-o", "json")
	for _, input := range []string{"", " \r\n", "null", failed} {
		u.run(1, input, "set", "blocks", "--replace", "-")
	}
	u.wantWrites()
}

func TestPolicyAddsABlockBeforeItRemovesAnother(t *testing.T) {
	u := newPolicyUser(t, nil, webPolicy("blocked-versions=old"))
	u.vars["DROVER_SECTOR"] = "meant-for-status"
	u.run(0, "", "set", "cluster", "-c", "c0", "-b", "new", "-d", "1")
	u.wantWrites("blocked-versions=old,new", "blocked-versions=new", "soak-days=1")
}

func TestPolicyNamesTheMistakeInItsInput(t *testing.T) {
	u := newPolicyUser(t, nil, webPolicy())
	const head = "[{\"name\":\"c0\",\"schedule\":\"anytime\",\"workloads\":[\"w\"],\n\"conditions\":"
	for input, want := range map[string]string{
		head + `{"soakDays":3}}]`:                `stdin:2: unknown field "soakDays" .*soak_days`,
		head + `{"soak_days":3,"soak_days":0}}]`: `stdin:2: .*twice`,
		head + `{"mutexes":"m"}}]`:               `stdin:2: conditions.mutexes: want a list`,
		head + `{"soak_days":-1}}]`:              `not a whole number`,
		head + `{"soak_days":""}}]`:              `soak-days: required`,
		head + `{"sector":"nope"}}]`:             `sector "nope" is not declared`,
		head + `{"blocked_versions":["("]}}]`:    `not a regular expression`,
		head + `{}}] x`:                          `stdin:2: not JSON`,
		`[{"name":"c1"}]`:                        `no cluster "c1"`,
		`[{"name":"c0"}]`:                        `schedule: required`,
		`[null]`:                                 `has no name`,
	} {
		_, errs := u.run(1, input, "set", "cluster", "-")
		wantText(t, errs, want)
	}
	u.run(0, head+`{"soak_days":"4"}}]`, "set", "cluster", "-")
	u.wantWrites("soak-days=4", "workloads=web,w", "schedule=* * * * *", "workloads=w")
}

func TestPolicyTakesTheNameThatStatusPrints(t *testing.T) {
	for args, want := range map[string]string{"-c prod-1": "prod-1", "-l name=prod-*": "prod-1", "-": "prod-1", "-c Shop": "prod-1", "-c old-1": "old-1"} {
		u := policyUserOf(t, ocmsim.Organization{Name: "shop", Clusters: []ocmsim.Cluster{
			{Name: "prod-1", DisplayName: "Shop", Version: "4.17.8", Labels: webPolicy()},
			{Name: "old-1", DisplayName: "prod-1", Version: "4.17.8", Labels: webPolicy()},
		}})
		doc, _ := u.run(0, "", "get", "cluster", "-c", "id-prod-1")
		wantText(t, doc, `"name": ?"prod-1"`)
		if args != "-" {
			args += " -d 7"
		}
		out, _ := u.run(0, strings.Replace(doc, "3", "7", 1), strings.Fields("set cluster "+args)...)
		wantText(t, out, `^cluster `+want)
		if events := u.Events(); len(events) != 1 || events[0].Cluster != want {
			t.Errorf("%s: got %+v, want a write to %s", args, events, want)
		}
	}
}

func TestPolicyWritesNothingOverLabelsThatItIsDenied(t *testing.T) {
	u := newPolicyUser(t, nil, webPolicy())
	u.Inject(ocmsim.Fault{Method: "GET", Path: "/org-shop/labels", Status: 403})
	_, errs := u.run(1, "", "set", "blocks", "-b", `4\.18`)
	wantText(t, errs, "403.* they are unknown: let this account read")
	u.wantWrites()
}
