package plan_test

import (
	"os"
	"regexp"
	"testing"

	"drover/internal/upgrade/plan"
)

func TestTheManualListsEveryHold(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/holds.md")
	if err != nil {
		t.Fatal(err)
	}
	listed := map[plan.Reason]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\|[^|]*\\| (yes|no) \\|").FindAllStringSubmatch(string(page), -1) {
		listed[plan.Reason(row[1])] = row[2]
	}
	for _, e := range plan.Entries() {
		want := "yes"
		if e.Clears == plan.NotByTime {
			want = "no"
		}
		if listed[e.Reason] != want {
			t.Errorf("the row of %s must say %q to whether time clears it, and says %q", e.Reason, want, listed[e.Reason])
		}
		if e.Message == nil || e.Rank == 0 {
			t.Errorf("%s lacks a message or a rank", e.Reason)
		}
		delete(listed, e.Reason)
	}
	for reason := range listed {
		t.Errorf("the manual lists %s, which has no entry", reason)
	}
}
