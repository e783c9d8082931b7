package rules_test

import (
	"strings"
	"testing"

	"drover/internal/runtime/notify"
)

func TestRoutesLoadAndMeetTheSchema(t *testing.T) {
	for _, kind := range notify.KindNames() {
		text := prodRule + "notify:\n  - {slackChannel: '#sre', token: {env: T}, kinds: [" + string(kind) + "]}\n" +
			"  - {slackWebhook: {file: /run/url}}\n  - {webhook: {path: a/b, field: url}, secret: {env: K}}\n"
		book, problems := load(t, text)
		if routes := book.Rules[0].Routes; len(problems) > 0 || !conforms(t, text) || len(routes) != 3 || routes[0].To.SlackChannel != "sre" {
			t.Errorf("%s: %v, %+v", kind, problems, routes)
		}
	}
}

func TestAMistakeInARouteIsNamedWithItsLineAndNoSecret(t *testing.T) {
	for route, want := range map[string]string{
		"slackChannel: #sre":                         "needs quotes",
		"slackChannel: a, b":                         "one channel",
		"slackChannel: https://hooks.test/T0K3N":     "must not hold an address",
		"slackWebhook: https://hooks.test/T0K3N":     "must not hold an address",
		"webhook: {url: 'https://hooks.test/T0K3N'}": "must not hold an address",
		"https://hooks.test/T0K3N":                   "a route needs",
		"{slackChannel: a, token: T0K3N}":            "must not hold",
		"{slackChannel: a, webhook: {env: U}}":       "exactly one",
		"{kinds: [failed]}":                          "exactly one",
		"{slackChannel: a, secret: {env: K}}":        "goes with webhook",
		"{slackChannel: a, kinds: [faild]}":          `"failed"`,
		"{slackChannel: a, kinds: []}":               "kinds is empty",
		"{slackChanel: a}":                           "slackChannel",
		"webhook: {path: a}":                         "needs a secret",
	} {
		text := prodRule + "notify:\n  - " + route + "\n"
		_, problems := load(t, text)
		if got := problems.Text(); !strings.Contains(got, want) || !strings.Contains(got, "r.yml:5") || strings.Contains(got, "T0K3N") || conforms(t, text) {
			t.Errorf("%s: got %s", route, got)
		}
	}
}
