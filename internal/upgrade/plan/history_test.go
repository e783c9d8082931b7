package plan

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"drover/internal/lib/version"
)

const stored = `{"check_in": "2026-03-02 09:30:00.250000",
 "versions": {"4.17.9": {"workloads": {"web": {"soak_days": 1, "reporting": ["a", "b", "sick"]}}}},
 "stats": {"min_version": "4.17.1", "min_version_per_workload": {"web": "4.17.2"}}}`

func advanced(t *testing.T, at string, members ...*Member) string {
	t.Helper()
	var h History
	now, err := time.Parse(time.RFC3339, at)
	if err := errors.Join(err, json.Unmarshal([]byte(stored), &h)); err != nil {
		t.Fatal(err)
	}
	text, _ := json.Marshal(h.Advance(members, now))
	if days := h.Days(version.MustParse("4.17.9"), "web"); days != 1 {
		t.Errorf("Advance changed its receiver to %v days", days)
	}
	return string(text)
}

func web(name string) *Member {
	return &Member{Identity: Identity{Name: name}, Version: version.MustParse("4.17.9"), Policy: Policy{Workloads: []string{"web"}}}
}

func TestSoakIsInClusterDays(t *testing.T) {
	sick := web("sick")
	sick.Unhealthy = []string{"etcdDown"}
	got := advanced(t, "2026-03-03T09:30:00.25Z", web("a"), web("b"), web("new"), sick)
	want := `{"check_in":"2026-03-03T09:30:00.25Z","versions":{"4.17.9":{"workloads":{"web":{"soak_days":3,"reporting":["a","b","sick","new"]}}}},` +
		`"stats":{"min_version":"4.17.9","min_version_per_workload":{"web":"4.17.9"}}}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestASlowClockAndUnreadPoolsMoveNothingForward(t *testing.T) {
	hosted := web("a")
	hosted.Hosted, hosted.Pools.Failure = true, "OCM answered 502"
	got := advanced(t, "2026-03-01T00:00:00Z", hosted)
	want := `{"check_in":"2026-03-02T09:30:00.25Z","versions":{"4.17.9":{"workloads":{"web":{"soak_days":1,"reporting":["a","b","sick"]}}}},` +
		`"stats":{"min_version":"4.17.1","min_version_per_workload":{"web":"4.17.2"}}}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestWhatIsNoHistoryIsRefused(t *testing.T) {
	for _, text := range []string{
		`[]`, `{"other": 1}`, `{"check_in": "yesterday"}`, `{"versions": []}`,
		`{"versions": {"4.1.0": {"workloads": {"w": {"soak_days": -1}}}}}`, `{"versions": {}, "stats": {"min_version": "4"}}`,
	} {
		if err := json.Unmarshal([]byte(text), new(History)); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}
