package brake_test

import (
	"testing"

	"drover/internal/policy/brake"
)

func TestANamesakeTakesNoBrakeOffAndGainsNoLeave(t *testing.T) {
	book := brake.Book{Rules: []brake.Rule{{
		Match: brake.Selector{Clusters: []string{"web"}}, Freezes: []brake.Freeze{{}}, AcceptRisks: []string{"SlowDisks"},
	}}}
	alone := book.For(brake.Subject{Name: "live/web", ShortName: "web"})
	if len(alone.Freezes) != 1 || len(alone.AcceptRisks) != 1 {
		t.Errorf("the only web has %+v, want the freeze and the risk", alone)
	}
	shared := book.For(brake.Subject{Name: "live/web"})
	if len(shared.Freezes) != 1 || len(shared.AcceptRisks) != 0 {
		t.Errorf("one of two has %+v, want only the freeze", shared)
	}
}
