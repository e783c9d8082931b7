package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"drover/internal/policy/brake"
)

const (
	prodRule = head + "- match: {sector: prod}\n  "
	query    = "prometheus: {url: https://p.test, query: up, min: 1}"
	hook     = "webhook: {url: https://ci.test/smoke, secret: {env: KEY}}"
)

func TestRequirementsLoadAndMeetTheSchema(t *testing.T) {
	text := prodRule + `approval: {for: minor, count: 2}
  window: 4h
  expectedDuration: 90m
  preflight: true
  checks:
  - name: errors
    when: after
    for: 2h
    prometheus: {url: https://thanos.example.com, query: 'errors{cluster="$cluster"}', max: 0.01, token: {file: /run/token}}
  - name: smoke
    when: before
    webhook: {url: https://ci.example.com/hooks/smoke, secret: {path: secrets/smoke, field: key}}
`
	book, problems := load(t, text)
	got := book.For(in("prod"))
	if len(problems) > 0 || !conforms(t, text) || got.Approvals != (brake.Approvals{Minor: 2}) || got.Window != 4*time.Hour || len(got.Checks) != 2 {
		t.Fatalf("%v: %+v", problems, got)
	}
	if errors, smoke := got.Checks[0], got.Checks[1]; *errors.Prometheus.Max != 0.01 || errors.For != 2*time.Hour || smoke.Webhook.Timeout != 6*time.Hour {
		t.Errorf("got %+v and %+v", errors, smoke)
	}
	for _, name := range brake.PreflightChecks() {
		if !conforms(t, fmt.Sprintf("%spreflight: {skip: [%s]}", prodRule, name)) {
			t.Errorf("the JSON Schema lacks the pre-flight check %s", name)
		}
	}
}

func TestAMistakeInARequirementNamesItsLineAndHoldsItsScope(t *testing.T) {
	check := func(fields string) string { return "checks: [{name: a, when: after, " + fields + "}]" }
	for _, c := range []struct {
		text, says string
		// subtle mistakes are beyond the JSON Schema.
		subtle bool
	}{
		{text: "approval: true", says: "expected a mapping"},
		{text: "approval: {}", says: `"for" is missing`},
		{text: "approval: {count: 2}", says: `"for" is missing`},
		{text: "approval: {for: major}", says: "must be minor or any"},
		{text: "approval: {for: any, count: 0}", says: "must be more than 0"},
		{text: "approvals: {for: any}", says: `did you mean "approval"`},
		{text: "approval:", says: "approval has no value"},
		{text: "window: 4", says: "expected a duration"},
		{text: "window: 0s", says: "must be more than 0", subtle: true},
		{text: "expectedDuration: 2 hours", says: "expected a duration"},
		{text: "preflight: strict", says: "must be true, false or"},
		{text: "preflight: [nodes]", says: "expected a mapping"},
		{text: "preflight: {skip: [node]}", says: `did you mean "nodes"`},
		{text: "checks:", says: "checks has no value"},
		{text: "checks: [null]", says: "checks"},
		{text: "checks: {name: a, when: after, " + query + "}", says: "expected a list"},
		{text: "checks: [{name: a, " + query + "}]", says: `"when" is missing`},
		{text: "checks: [{name: ' ', when: after, " + query + "}]", says: "needs a name"},
		{text: "checks: [{name: a, when: later, for: 1h, " + query + "}]", says: "must be before or after"},
		{text: "checks: [{name: a, when: before, for: 1h, " + query + "}]", says: "for goes with when: after"},
		{text: "checks: [&a {name: a, when: after, " + query + "}, *a]", says: "two checks named", subtle: true},
		{text: "checks: [&a {name: a, when: after, " + query + "}" + strings.Repeat(", *a", 100) + "]", says: "at most 100 checks"},
		{text: check("for: 1h"), says: "exactly one of prometheus and webhook"},
		{text: check(query + ", " + hook), says: "exactly one of prometheus and webhook"},
		{text: check("for: 2, " + query), says: "expected a duration"},
		{text: check("timeout: 1h, " + query), says: "timeout goes with a webhook"},
		{text: check("max: 1, " + query), says: `unknown field "max"`},
		{text: check("prometheus: {url: https://p.test, query: up}"), says: "needs min, max or both"},
		{text: check("prometheus: {url: https://p.test, query: up, max: 1%}"), says: "expected a number"},
		{text: check("prometheus: {url: https://p.test, query: up, min: 1, max: }"), says: "max has no value"},
		{text: check("prometheus: {url: https://p.test, query: up, min: 2, max: 1}"), says: "min is above max", subtle: true},
		{text: check("prometheus: {url: https://p.test, query: '', min: 1}"), says: "the query is empty"},
		{text: check(`prometheus: {url: https://p.test, query: 'up{c="$clusterID"}', min: 1}`), says: "$clusterID is unknown", subtle: true},
		{text: check(`prometheus: {url: https://p.test, query: 'up{c=$cluster}', min: 1}`), says: "must stand between quotes", subtle: true},
		{text: check("prometheus: {url: p.test, query: up, min: 1}"), says: "starts with https://"},
		{text: check("prometheus: {url: 'https://me:hunter2@p.test', query: up, min: 1}"), says: "must not hold a user or a password"},
		{text: check("prometheus: {url: https://p.test, query: up, min: 1, token: hunter2}"), says: "token"},
		{text: check("webhook: {url: https://ci.test}"), says: `"secret" is missing`},
		{text: check("webhook: {url: https://ci.test, secret: hunter2}"), says: "secret"},
		{text: check("webhook: {url: https://ci.test, secret: {path: a}}"), says: "needs a secret"},
		{text: check("timeout: 1h, webhook: {url: https://ci.test, secret: {env: A}, timeout: 2h}"), says: "timeout is given twice"},
	} {
		book, problems := load(t, prodRule+c.text)
		said := problems.Text()
		if !strings.Contains(said, c.says) || !strings.Contains(said, "r.yml:4: ") || strings.Contains(said, "hunter2") {
			t.Errorf("%s\ngave %s", c.text, said)
		}
		if len(book.For(in("prod")).Unreadable) == 0 || len(book.For(in("stage")).Unreadable) > 0 {
			t.Errorf("%s does not hold prod, and prod alone", c.text)
		}
		if conforms(t, prodRule+c.text) != c.subtle {
			t.Errorf("the JSON Schema disagrees on %s", c.text)
		}
	}
}
