package rules

import (
	"strings"
	"testing"
)

func TestChannelNames(t *testing.T) {
	for name, want := range map[string]bool{
		"sre": true, "#team_1.ops-eu": true, "#運用": true, "#" + strings.Repeat("é", 80): true,
		"": false, "#": false, "##sre": false, "two words": false, "sre\n": false, "a\xff": false, strings.Repeat("a", 81): false,
	} {
		if isChannelName(name) != want {
			t.Errorf("isChannelName(%q) is not %v", name, want)
		}
	}
}
