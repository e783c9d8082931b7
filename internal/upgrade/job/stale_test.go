package job

import (
	"log/slog"
	"testing"
	"time"

	"drover/internal/policy/desired"
	"drover/internal/upgrade"
)

func TestAStaleResultIsNotShown(t *testing.T) {
	at := time.Date(2027, 1, 4, 8, 0, 0, 0, time.UTC)
	now := at
	j := New(Config{Reconciler: &upgrade.Reconciler{Now: func() time.Time { return now }}, StaleAfter: time.Hour, Log: slog.Default()})
	result := &upgrade.OrgResult{Org: &desired.Org{Name: "shop"}, At: at, Rollouts: []*upgrade.RolloutResult{{}}}
	j.orgs = []*orgState{{result: result}}
	if j.Latest().Orgs[0] != result {
		t.Error("a fresh result is hidden")
	}
	now = at.Add(time.Hour + time.Second)
	if old := j.Latest().Orgs[0]; len(old.Rollouts) > 0 || !old.Problems.Failed() {
		t.Errorf("an old result is shown as %+v", old)
	}
}
