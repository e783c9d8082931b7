package web

import (
	"testing"
	"time"

	"drover/internal/policy/desired"
	"drover/internal/upgrade"
)

func TestOnlyWhatIsOutdatedAndUnwatchedIsDropped(t *testing.T) {
	pass := func() *upgrade.Result {
		return &upgrade.Result{Orgs: []*upgrade.OrgResult{{Org: &desired.Org{Name: "shop", Env: &desired.Environment{}}}}}
	}
	latest := pass()
	d := &Dashboard{cache: &cache{Config: Config{Upgrades: func() *upgrade.Result { return latest }}}}
	seen := d.cache.snapshot()
	d.cache.ahead = &outlook{of: seen}
	d.DropOutdated()
	if d.cache.latest != seen || d.cache.ahead == nil {
		t.Error("the current snapshot or its forecast was dropped")
	}
	latest, d.cache.watched = pass(), time.Now()
	d.DropOutdated()
	if d.cache.latest != nil || d.cache.ahead == nil {
		t.Error("want the earlier snapshot dropped, and its forecast kept for whoever is watching")
	}
	d.cache.watched = time.Now().Add(-2 * watchedFor)
	d.DropOutdated()
	if d.cache.ahead != nil {
		t.Error("an outdated forecast was kept for nobody")
	}
}
