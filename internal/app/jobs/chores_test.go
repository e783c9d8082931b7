package jobs

import (
	"testing"
	"time"

	"drover/internal/app/workspace"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
)

func TestAClockThatJumpsAfterAPassPrunesNoFreeze(t *testing.T) {
	store, checked := state.NewMemory(), time.Date(2027, 1, 4, 8, 0, 0, 0, time.UTC)
	for _, until := range []time.Time{checked.AddDate(0, -2, 0), checked.Add(time.Hour)} {
		if _, err := orders.Give(t.Context(), store, brake.Order{Kind: brake.OrderFreeze, Until: until}); err != nil {
			t.Fatal(err)
		}
	}
	host := workspace.Host{Now: func() time.Time { return checked.AddDate(0, 0, 500) }}
	pass := &upgrade.Result{At: checked, Orgs: []*upgrade.OrgResult{{Rollouts: []*upgrade.RolloutResult{{}}}}}
	NewUpgrades(workspace.New(host, workspace.Config{}), UpgradesConfig{}).Chores(t.Context(), store, checked, pass)

	left, _, err := orders.Load(t.Context(), store)
	if err != nil || len(left) != 1 || left[0].ID != "2" {
		t.Errorf("want only the freeze in force, got %v, %v", left, err)
	}
}
