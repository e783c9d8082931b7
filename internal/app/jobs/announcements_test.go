package jobs

import "testing"

func TestGovSlackChangesTheAPI(t *testing.T) {
	for value, want := range map[string]string{"": "https://slack.com/api", "false": "https://slack.com/api", "true": "https://slack-gov.com/api"} {
		if got := slackAPI(func(name string) string { return map[string]string{"GOV_SLACK": value}[name] }); got != want {
			t.Errorf("GOV_SLACK=%s: got %s", value, got)
		}
	}
}
