package orders_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"drover/internal/data/appinterface"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
	"drover/internal/runtime/state"
)

func tree(t *testing.T, rules string) *appinterface.Tree {
	t.Helper()
	dir := t.TempDir()
	if rules != "" {
		if err := os.WriteFile(filepath.Join(dir, "rules.yml"), []byte("$schema: /drover/rollout-rules-1.yml\nrules: "+rules), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	loaded, err := appinterface.Folder(dir).Load(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestAFreezeOfDeliveryOutlastsItsFile(t *testing.T) {
	store, now := state.NewMemory(), time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
	for _, step := range []struct {
		rules          string
		frozen, warned bool
	}{
		{"[{freezes: [{from: 2027-01-01, until: 2027-02-01, covers: [triggers]}]}]", true, false},
		{"", true, true},
		{"[]", false, false},
		{"", false, false},
	} {
		book, problems := orders.Book(t.Context(), store, tree(t, step.rules), true)
		frozen := book.Stops(brake.Triggers, brake.Delivery{SaasFile: "shop"}, now) != nil
		if frozen != step.frozen || (len(problems) > 0) != step.warned {
			t.Errorf("with rules %q: frozen is %v, problems are %v", step.rules, frozen, problems)
		}
	}
}

func TestPruneRemovesOnlyOrdersThatExpiredLongAgo(t *testing.T) {
	store, now := state.NewMemory(), time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
	for _, days := range []int{-31, -29, 1} {
		if _, err := orders.Give(t.Context(), store, brake.Order{Kind: brake.OrderFreeze, Until: now.AddDate(0, 0, days)}); err != nil {
			t.Fatal(err)
		}
	}
	if err := orders.Prune(t.Context(), store, now); err != nil {
		t.Fatal(err)
	}
	left, _, err := orders.Load(t.Context(), store)
	if err != nil || len(left) != 2 || left[0].ID != "2" {
		t.Errorf("left %v, error %v", left, err)
	}
}
