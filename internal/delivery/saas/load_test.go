package saas

import (
	"fmt"
	"strings"
	"testing"
)

func selecting(paths string) string {
	return "ref: main, provider: dynamic, namespaceSelector: {jsonPathSelectors: {" + paths + "}}"
}

func TestSelectedNamespacesComeLast(t *testing.T) {
	all := shop("", selecting(`include: ['namespace[?@.name=~"shop"]', 'namespace[?@.name="shop-a"]'], `+
		`exclude: ['namespace[?@.cluster.name="west" & @.environment.name=="stage"]']`)+
		`, parameters: {C: "{{{ resource.namespace.cluster.name }}}"}`, stage)
	all["a.yml"], all["b.yml"] = namespaceFile("shop-a", "east", "stage"), namespaceFile("shop-b", "west", "stage")
	all["c.yml"], all["stage.yml"] = namespaceFile("my-shop", "west", "prod"), namespaceFile("db", "east", "stage")
	var got []string
	for _, target := range goodFile(t, all).Targets {
		got = append(got, fmt.Sprintf("%s %t %v", target.Namespace.Name, target.FromSelector, target.Parameters["C"]))
	}
	equal(t, strings.Join(got, ", "), "db false <nil>, shop-a true east, my-shop true west")
}

func TestUnreadableNamespaceMakesASelectionIncomplete(t *testing.T) {
	set := load(readTree(t, with(shop("", selecting("include: ['namespace[*]']")), "bad.yml", datafile(namespaceSchema, "name: ["))))
	mentions(t, set.Problems.Errors(), "bad.yml")
	equal(t, set.Files[0].Incomplete, true)
	equal(t, len(set.Files[0].Targets), 2)
}

func TestTargetsKnowWhereTheyAreWritten(t *testing.T) {
	all := shop("", stage, "$ref: /target.yml", "$ref: '/list.yml#/targets/0'")
	all["target.yml"] = datafile(targetSchema, "name: b\nnamespace: {$ref: /stage.yml}\nref: main")
	all["list.yml"] = datafile("/list-1.yml", "targets: [{name: c, "+stage+"}]")
	var got []string
	for _, target := range goodFile(t, all).Targets {
		got = append(got, fmt.Sprint(target.Doc.Path, target.DocPath, target.Pos.Line))
	}
	equal(t, strings.Join(got, ", "), "/saas.yml[resourceTemplates 0 targets 0] 11, /target.yml[] 1, /list.yml[targets 0] 2")
}

func TestLastTargetOwnsASharedKey(t *testing.T) {
	f := goodFile(t, shop("", stage, stage, stage+", disable: true"))
	equal(t, f.Targets[0].Shadowed, true)
	equal(t, f.Targets[1].Shadowed, false)
	mentions(t, f.Problems, "saas.yml:11 and ")
	mentions(t, f.Problems, "saas.yml:12 share the state key "+base)
}

func TestBadFileFailsAlone(t *testing.T) {
	for want, fields := range map[string]string{
		"namespaceSelector: ":         selecting("include: ['namespace[?']"),
		"both image and images":       stage + ", image: " + imageAPI + ", images: [" + imageWeb + "]",
		"both namespace and":          "namespace: {$ref: /stage.yml}, " + selecting("include: ['namespace[*]']"),
		"needs provider: dynamic":     strings.Replace(selecting("include: ['namespace[*]']"), "dynamic", "static", 1),
		"needs namespace or":          "ref: main",
		"nowhere.yml":                 "ref: main, namespace: {$ref: /nowhere.yml}",
		"has the schema":              "ref: main, namespace: {$ref: /app.yml}",
		"parameter A, for namespace ": stage + `, parameters: {A: "{{{ nothing }}}"}`,
		"path":                        stage + ", secretParameters: [{name: A, secret: {env: HOME}}]",
	} {
		t.Run(want, func(t *testing.T) {
			set := load(readTree(t, with(shop("", fields), "z.yml", saasFile("saas-good", "", stage))))
			mentions(t, set.Files[0].Problems.Errors(), want)
			mentions(t, set.Files[0].Problems.Errors(), "saas.yml:11")
			mentions(t, append(set.Problems, set.Files[1].Problems...), "")
			equal(t, set.Files[1].PipelineName(), "o-deploy-saas-good")
		})
	}
}

func TestDaysBecomeHours(t *testing.T) {
	for written, want := range map[string]string{"1d": "24h", "1d30m": "24h30m0s", "60m": "60m", "2h": "2h"} {
		equal(t, goodFile(t, shop("timeout: "+written, stage)).Timeout, want)
	}
}

func TestGitTokensGoOnlyToTheirHosts(t *testing.T) {
	all := with(shop("authentication: {$ref: /auth.yml}", stage), "z.yml", saasFile("saas-plain", "", stage))
	all["auth.yml"] = datafile("/app-sre/saas-file-authentication-1.yml", "code: {path: own, field: t}")
	all["org.yml"] = datafile(gitHubOrgSchema, "default: true\nurl: https://github.com/acme\ntoken: {path: org, field: t}")
	all["lab.yml"] = datafile(gitLabSchema, "url: https://gitlab.example\ntoken: {path: lab, field: t}")
	set := load(readTree(t, all))
	for _, c := range []struct {
		file       int
		host, want string
	}{{0, "github.com", "own"}, {1, "github.com", "org"}, {0, "gitlab.example", "lab"}, {0, "github.example", ""}} {
		token, ok := set.GitToken(set.Files[c.file], "https://"+c.host+"/acme/shop")
		equal(t, token.Secret.Path, c.want)
		equal(t, ok, c.want != "")
	}
}

func BenchmarkLoad2000Targets(b *testing.B) {
	all := files{}
	for i := range 200 {
		var targets []string
		for j := range 10 {
			name := fmt.Sprintf("ns-%d-%d", i, j)
			all[name+".yml"] = namespaceFile(name, "east", "stage")
			targets = append(targets, "namespace: {$ref: /"+name+".yml}, ref: main, parameters: {A: b}, images: ["+imageAPI+"]")
		}
		all[fmt.Sprintf("saas-%d.yml", i)] = saasFile(fmt.Sprint("saas-", i), "", targets...)
	}
	tree := readTree(b, all)
	for b.Loop() {
		if problems := load(tree).AllProblems(); len(problems) > 0 {
			b.Fatal(problems.Text())
		}
	}
}
