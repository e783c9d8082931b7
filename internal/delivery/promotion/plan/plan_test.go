package plan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"drover/internal/delivery/promotion/plan"
	"drover/internal/lib/pyjson"
	"drover/internal/lib/timetext"
	"drover/internal/policy/brake"
)

func monday() time.Time { return time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC) }

// published is a record of a first deploy, some hours before monday.
func published(success bool, hoursAgo time.Duration) *plan.Record {
	return new((*plan.Record)(nil).Next(success, "saas-shop", "hash", monday().Add(-hoursAgo*time.Hour)))
}

func subscriber(records ...*plan.Record) plan.Subscriber {
	c := plan.Channel{Name: "ok"}
	for i, r := range records {
		c.Publishers = append(c.Publishers, plan.Publisher{Name: fmt.Sprint("stage-", i), Commit: "new", Record: r})
	}
	return plan.Subscriber{Ref: "old", Channels: []plan.Channel{c}}
}

func reasons(s plan.Subscriber, now time.Time) string {
	var all []string
	for _, w := range plan.Decide(s, now).Waits {
		all = append(all, string(w.Reason))
	}
	return strings.Join(all, " ")
}

func TestRepeatedSuccessKeepsItsSoakAndAFailureRestartsIt(t *testing.T) {
	var r *plan.Record
	for i, step := range []struct {
		success bool
		checkIn int
		waits   string
	}{{true, 0, ""}, {true, 0, ""}, {false, 2, "deploy-failed"}, {true, 3, ""}} {
		now := monday().Add(time.Duration(i)*time.Hour + time.Second/4)
		r = new(r.Next(step.success, "saas-shop", "94ce6e1da00741f4", now))
		want := fmt.Sprintf(`{"check_in": "2026-03-02 1%d:00:00.250000+00:00", "has_succeeded_once": true, "saas_file": "saas-shop", "success": %t, "target_config_hash": "94ce6e1da00741f4"}`, step.checkIn, step.success)
		if got, _ := pyjson.Marshal(r); string(got) != want || plan.Gate(subscriber(r), "new", now) != "" || reasons(subscriber(r), now) != step.waits {
			t.Errorf("deploy %d: %s, waiting for %q", i+1, got, reasons(subscriber(r), now))
		}
	}
}

func TestSoakAddsUpOverPublishers(t *testing.T) {
	for second, want := range map[time.Duration]string{20: "", 17: "new has soaked 1.9 of 2 days, until " + timetext.When(monday().Add(30*time.Minute))} {
		s := subscriber(published(true, 30), published(true, second))
		s.SoakDays = 2
		if plan.Gate(s, "new", monday()) != want || plan.Decide(s, monday()).Moves(s) != (want == "") {
			t.Errorf("30 h and %d h: the gate says %q", second, plan.Gate(s, "new", monday()))
		}
	}
}

func TestScheduleHoldsAPromotionUntilItOpens(t *testing.T) {
	for _, c := range [][3]string{
		{"* 9-16 * * 1-5", "2026-03-02 16:59:30", ""},
		{"* 9-16 * * 1-5", "2026-03-02 17:00:00", "2026-03-03 09:00:00"},
		{"* * 1 * 1", "2026-03-02 16:59:30", "2026-06-01 00:00:00"},
		{"* * 1 * 1", "2026-06-01 12:00:00", ""},
	} {
		s, opens := subscriber(published(true, 1)), ""
		s.Schedule = c[0]
		now, _ := time.Parse(time.DateTime, c[1])
		for _, w := range plan.Decide(s, now).Waits {
			opens += w.Until.Format(time.DateTime)
		}
		if opens != c[2] {
			t.Errorf("%q at %s opens at %q", c[0], c[1], opens)
		}
	}
}

func TestWaitsAndTheGate(t *testing.T) {
	type sub = *plan.Subscriber
	for name, c := range map[string]struct {
		change      func(sub)
		waits, gate string
	}{
		"no record":      {func(s sub) { s.Channels[0].Publishers[1].Record = nil }, "not-deployed", "stage-1 has published no success"},
		"never well":     {func(s sub) { s.Channels[0].Publishers[1].Record = published(false, 9) }, "deploy-failed", "stage-1 has published no success"},
		"old record":     {func(s sub) { s.Channels[0].Publishers[1].Record = &plan.Record{Success: true} }, "not-deployed", ""},
		"disagreement":   {func(s sub) { s.Channels[0].Publishers[1].Commit = "other" }, "publishers-disagree", ""},
		"unreadable":     {func(s sub) { s.Channels[0].Unknown = "the store is down" }, "unknown", "the store is down"},
		"no publisher":   {func(s sub) { s.Channels[0].Publishers = nil }, "no-publisher", "no enabled target publishes"},
		"blocked":        {func(s sub) { s.Blocked, s.Hotfixes = []string{"new"}, []string{"new"} }, "blocked", "blockedVersions"},
		"hotfix":         {func(s sub) { s.Hotfixes, s.SoakDays = []string{"new"}, 9 }, "soaking", ""},
		"other config":   {func(s sub) { s.Parents = []plan.Parent{{Channel: "ok", Hash: "stale"}} }, "", "names the config stale"},
		"renamed parent": {func(s sub) { s.Parents = []plan.Parent{{Channel: "ok", Hash: "stale"}, {Channel: "ok", Hash: "hash"}} }, "", ""},
		"frozen":         {func(s sub) { s.Frozen = &brake.Stop{} }, "frozen", ""},
		"bad schedule":   {func(s sub) { s.Schedule = "soon" }, "unsupported", ""},
	} {
		s := subscriber(published(true, 1), published(true, 1))
		c.change(&s)
		if gate := plan.Gate(s, "new", monday()); reasons(s, monday()) != c.waits || !strings.Contains(gate, c.gate) || (gate == "") != (c.gate == "") {
			t.Errorf("%s: it waits for %q, and the gate says %q", name, reasons(s, monday()), gate)
		}
	}
}

func TestHashesMoveOnlyWithTheRef(t *testing.T) {
	s := subscriber(published(true, 1))
	s.Redeploy, s.SoakDays, s.Parents = true, 1, []plan.Parent{{Channel: "ok", SaasFile: "saas-shop", Hash: "older"}}
	if d := plan.Decide(s, monday()); d.Moves(s) {
		t.Errorf("during the soak: %+v", d)
	}
	if d := plan.Decide(s, monday().AddDate(0, 0, 1)); !d.Moves(s) || d.Ref != "new" || len(d.Parents) != 1 || d.Parents[0].Hash != "hash" {
		t.Errorf("after the soak: %+v", d)
	}
}
