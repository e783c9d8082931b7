package check

import (
	"net/url"
	"strings"
	"testing"

	"drover/internal/upgrade/plan"
)

func FuzzAWebhooksAnswer(f *testing.F) {
	const key = "s1gning-key"
	f.Add([]byte(`{"result": "pass", "message": "signed with s1gning-key", "url": "https://ci.test/7"}`))
	f.Fuzz(func(t *testing.T, reply []byte) {
		answer, err := verdictIn(reply, &url.URL{Scheme: "https", Host: "ci.test", Path: "/hook"}, key)
		if err != nil && answer != (plan.Answer{}) || strings.Contains(answer.Message+" "+answer.URL, key) || answer.URL != "" && !isLink(answer.URL) {
			t.Errorf("got %+v, %v", answer, err)
		}
	})
}
