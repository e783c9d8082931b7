package rules_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"drover/internal/data/appinterface"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/rules"
)

const head = "$schema: " + rules.Schema + "\nrules:\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// load puts each text in a folder of its own, all under one name.
func load(t *testing.T, texts ...string) (brake.Book, problem.List) {
	t.Helper()
	var sources []appinterface.Source
	for _, text := range texts {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "r.yml"), []byte(text), 0o600))
		sources = append(sources, appinterface.Folder(dir))
	}
	tree, err := appinterface.Layers(sources...).Load(t.Context(), rules.Schema)
	must(t, err)
	found, problems := rules.Load(tree)
	return brake.Book{Rules: found}, problems
}

func in(sector string) brake.Subject {
	return brake.Subject{Org: brake.Org{ID: "id", Name: "shop"}, Name: "c", Sector: sector, Workloads: []string{"web"}}
}

func conforms(t *testing.T, text string) bool {
	t.Helper()
	source, err := os.ReadFile("../../../../schemas/drover/rollout-rules-1.yml")
	must(t, err)
	doc, err := yaml11.Parse(source)
	must(t, err)
	compiler := jsonschema.NewCompiler()
	must(t, compiler.AddResource("rules", doc.Value()))
	schema, err := compiler.Compile("rules")
	must(t, err)
	file, err := yaml11.Parse([]byte(text))
	return err == nil && schema.Validate(file.Value()) == nil
}

func TestTheExampleLoadsAndMeetsTheSchema(t *testing.T) {
	text, err := os.ReadFile("../../../../examples/rules/rules.yml")
	must(t, err)
	book, problems := load(t, string(text))
	terms := book.For(in("prod"))
	if len(problems) > 0 || !conforms(t, string(text)) || terms.Soak.MinAge != 48*time.Hour || terms.Soak.Stay || !terms.PoolsKeepSchedule {
		t.Fatalf("%v: %+v", problems, terms)
	}
	if got := terms.Freezes[0].Until.Format(time.RFC3339); got != "2027-01-03T23:00:00Z" {
		t.Errorf("midnight in Berlin is %s", got)
	}
}

func TestAMistakeHoldsItsScope(t *testing.T) {
	for _, c := range []struct {
		text, says string
		everywhere bool
		// subtle mistakes are beyond a JSON Schema.
		subtle bool
	}{
		{text: head + "- {match: {sector: prod}, soak: {minAge: 48}}", says: `r.yml:3: soak.minAge: expected a duration`},
		{text: head + "- {match: {sector: prod}, halt: {failures: 0}}", says: "must be more than 0"},
		{text: head + "- {match: {sector: prod}, halt: {unhealthyFor: 1h}}", says: "needs halt.unhealthyWithin"},
		{text: head + "- {match: {sector: prod}, freeze: []}", says: `did you mean "freezes"`},
		{text: head + "- {match: {sector: prod}, withdraw: all}", says: "must be own or any"},
		{text: head + "- {match: {sector: prod}, soak: {minAge: }}", says: "minAge has no value"},
		{text: head + "- {match: {sector: prod}, freezes: [{from: 2027-01-01}]}", says: `"until" is missing`},
		{text: head + "- {match: {sector: prod}, freezes: [{from: 19.12.2026, until: 2027-01-01}]}", says: "expected a time"},
		{text: head + "- {match: {sector: prod}, freezes: [{from: 2027-01-01, until: 2027-01-01}]}", says: "ends before", subtle: true},
		{text: head + "- {match: {sector: prod}, timezone: Europe/Bonn}", says: "not an IANA time zone", subtle: true},
		{text: head + "- {match: {sector: prod}, timezone: Local}", says: "not an IANA time zone", subtle: true},
		{text: head + "- {match: {sector: prod, sectr: x}}", says: `unknown field "sectr"`, everywhere: true},
		{text: head + "- {match: {sector: []}}", says: "match.sector takes", everywhere: true},
		{text: head + "- {match: {cluster: prod-*}}", says: "a whole name", everywhere: true},
		{text: head + "- {match: prod}", says: "expected a mapping", everywhere: true},
		{text: head + "- prod", says: "expected a mapping", everywhere: true},
		{text: head, says: "rules: a value is required", everywhere: true},
		{text: head + "- {match: [", says: "not valid YAML", everywhere: true},
		{text: "rules: []", says: "$schema", everywhere: true},
		{text: "$schema: /drover/rollout-rules-2.yml\nrules: []", says: "r.yml:1: this drover does not know", everywhere: true},
		{text: "$schema: /dover/rollout-rule-1.yml\nrules: []", says: "does not know", everywhere: true},
	} {
		book, problems := load(t, c.text)
		if !strings.Contains(problems.Text(), c.says) || len(book.For(in("prod")).Unreadable) == 0 || len(book.For(in("stage")).Unreadable) > 0 != c.everywhere {
			t.Errorf("%s\ngave %v and %+v", c.text, problems, book.Rules)
		}
		if conforms(t, c.text) != c.subtle {
			t.Errorf("the JSON Schema disagrees on:\n%s", c.text)
		}
	}
}

func TestABrokenFileOfAnotherKindHoldsNothing(t *testing.T) {
	if book, _ := load(t, "name: [", "$schema: /openshift/cluster-1.yml\nrules: ["); len(book.Rules) > 0 {
		t.Errorf("got %+v", book.Rules)
	}
}

func TestTheStrictestRuleWinsEvenFromAHiddenFile(t *testing.T) {
	book, problems := load(t,
		head+"- {timezone: Asia/Tokyo, stuckAfter: 2h, soak: {minAge: 2d, maxGap: 3h}, halt: {failures: 3}}",
		head+"- {match: {sector: ' prod, eu'}, timezone: Europe/Berlin, stuckAfter: 9h, soak: {minAge: 1h, maxGap: 1h}, halt: {failures: '2'}}")
	got := book.For(in("prod"))
	if len(problems) > 0 || got.Zone.String() != "Europe/Berlin" || got.StuckAfter != 2*time.Hour ||
		got.Soak.MinAge != 48*time.Hour || got.Soak.MaxGap != time.Hour || got.Halt.Failures != 2 {
		t.Errorf("%v: %+v", problems, got)
	}
}

func TestTwoZonesOfEqualRankHold(t *testing.T) {
	book, _ := load(t, head+"- {match: {org: shop}, timezone: Asia/Tokyo}\n- {match: {org: id}, timezone: UTC}")
	if got := book.For(in("prod")); len(got.Unreadable) != 1 || !strings.Contains(got.Conflict, "r.yml:4 gives UTC") {
		t.Errorf("got %+v", got)
	}
}
