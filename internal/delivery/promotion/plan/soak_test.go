package plan_test

import (
	"slices"
	"testing"
	"time"

	"drover/internal/delivery/promotion/plan"
)

func hour(n int) time.Time { return monday().Add(time.Duration(n) * time.Hour) }

type step struct {
	hour   int
	commit string
	failed bool
}

// staged is a subscriber on a, whose publisher has made these deploys and is asked about a commit.
// The commits a, b, c and d follow one another, and x branches off from a.
func staged(commit string, steps ...step) plan.Subscriber {
	p := plan.Publisher{Name: "stage", Commit: commit}
	for _, s := range steps {
		p.Deploys, _ = p.Deploys.With(plan.Deploy{Commit: s.commit, Success: !s.failed, Began: hour(s.hour), Ended: hour(s.hour)})
		if s.commit == commit {
			p.Record = new(p.Record.Next(!s.failed, "saas-shop", "hash", hour(s.hour)))
		}
	}
	return plan.Subscriber{
		Ref: "a", SoakDays: 1, Channels: []plan.Channel{{Name: "ok", Publishers: []plan.Publisher{p}}},
		History: plan.NewHistory(map[string][]string{"b": {"a"}, "c": {"b"}, "d": {"c"}, "x": {"a"}}),
	}
}

func TestACommitSoaksOnlyWhileItOrADescendantIsDeployed(t *testing.T) {
	for name, c := range map[string]struct {
		steps  []step
		soaked int
	}{
		"alone":                 {[]step{{0, "b", false}}, 24},
		"under a descendant":    {[]step{{0, "b", false}, {1, "c", false}}, 24},
		"rolled back":           {[]step{{0, "b", false}, {1, "a", false}, {50, "b", false}}, 73},
		"on another branch":     {[]step{{0, "b", false}, {4, "x", false}, {10, "c", false}}, 30},
		"a descendant fails":    {[]step{{0, "b", false}, {4, "c", true}, {10, "d", false}}, 30},
		"it fails itself":       {[]step{{0, "b", false}, {20, "b", true}, {21, "b", false}}, 45},
		"recorded out of order": {[]step{{0, "a", false}, {2, "b", false}, {1, "x", false}}, 26},
	} {
		s := staged("b", c.steps...)
		if early, due := plan.Gate(s, "b", hour(c.soaked).Add(-time.Minute)), plan.Gate(s, "b", hour(c.soaked)); early == "" || due != "" {
			t.Errorf("%s: the gate says %q just before hour %d, and then %q", name, early, c.soaked, due)
		}
	}
}

func TestSoakFromBeforeTheTimelineIsKept(t *testing.T) {
	s := staged("b", step{20, "c", false})
	s.Channels[0].Publishers[0].Record = published(true, 0)
	if plan.Gate(s, "b", hour(23)) == "" || plan.Gate(s, "b", hour(24)) != "" {
		t.Errorf("after a day, the gate says %q", plan.Gate(s, "b", hour(24)))
	}
}

func TestEarlierCommitsThatHaveSoaked(t *testing.T) {
	busy := []step{{0, "b", false}, {10, "c", false}, {20, "d", false}}
	for name, c := range map[string]struct {
		s    plan.Subscriber
		ref  string
		hour int
		want []string
	}{
		"none yet":           {staged("d", busy...), "a", 23, nil},
		"the oldest":         {staged("d", busy...), "a", 24, []string{"b"}},
		"the newest first":   {staged("d", busy...), "a", 34, []string{"c", "b"}},
		"never backwards":    {staged("d", busy[0], busy[2]), "c", 34, nil},
		"stage is to leave":  {staged("x", busy...), "a", 34, nil},
		"back inside a fix":  {staged("d", busy[0], step{1, "a", false}, step{2, "c", false}, busy[2]), "a", 34, []string{"c"}},
		"its deploy failed":  {staged("d", busy[0], step{10, "c", true}, busy[2]), "a", 40, []string{"b"}},
		"head not there yet": {staged("d", busy[:2]...), "a", 30, []string{"b"}},
	} {
		c.s.Ref = c.ref
		if got := c.s.Earlier(hour(c.hour)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAPersonsMoveStaysUntilANewerCommit(t *testing.T) {
	stage := []step{{0, "a", false}, {1, "b", false}, {2, "c", false}}
	for name, c := range map[string]struct {
		memory           plan.Memory
		deployed         []string
		ref, head, waits string
	}{
		"rollback":              {plan.Memory{Ref: "c"}, nil, "a", "c", "moved-by-hand"},
		"between two passes":    {plan.Memory{Ref: "a", Offered: []string{"c"}}, []string{"c", "a"}, "a", "c", "moved-by-hand"},
		"one that was soaking":  {plan.Memory{Ref: "b"}, nil, "a", "c", "moved-by-hand"},
		"hotfix":                {plan.Memory{Ref: "b"}, nil, "x", "c", "moved-by-hand"},
		"a newer commit":        {plan.Memory{Ref: "c"}, []string{"a"}, "a", "d", ""},
		"promoted early":        {plan.Memory{Ref: "a"}, nil, "b", "c", ""},
		"drover followed stage": {plan.Memory{Ref: "c", Offered: []string{"a"}}, nil, "a", "c", ""},
		"first sight":           {plan.Memory{}, nil, "a", "c", ""},
		"a late deploy":         {plan.Memory{Ref: "b", Since: hour(4)}, []string{"x"}, "b", "c", ""},
		"never the bad one":     {plan.Memory{Ref: "b", Left: []string{"c"}}, nil, "b", "c", "moved-by-hand"},
	} {
		s := staged(c.head, append(stage, step{5, c.head, false})...)
		s.Ref, s.Memory = c.ref, c.memory
		for _, commit := range c.deployed {
			s.Deploys, _ = s.Deploys.With(plan.Deploy{Commit: commit, Success: true, Began: hour(3)})
		}
		s.Memory = s.Remember(hour(6))
		if got := reasons(s, hour(99)); got != c.waits {
			t.Errorf("%s: it waits for %q, with %+v", name, got, s.Memory)
		}
	}
}

func TestALatePassStillTakesTheSchedulesMinute(t *testing.T) {
	for name, c := range map[string]struct {
		schedule   string
		ready, now time.Duration
		frozen     bool
		waits      string
	}{
		"before":             {"0 10 * * *", -time.Hour, -time.Second, false, "schedule"},
		"three minutes late": {"0 10 * * *", -time.Hour, 3 * time.Minute, false, ""},
		"the last minute":    {"0 10 * * *", -time.Hour, 29 * time.Minute, false, ""},
		"too late":           {"0 10 * * *", -time.Hour, 30 * time.Minute, false, "schedule"},
		"ready after it":     {"0 10 * * *", 2 * time.Minute, 3 * time.Minute, false, "schedule"},
		"frozen in it":       {"0 10 * * *", -time.Hour, 3 * time.Minute, true, "schedule"},
		"a long window":      {"* 9 * * *", -time.Hour, 0, false, "schedule"},
	} {
		for _, soakDays := range []int{0, 1} {
			s := subscriber(new((*plan.Record)(nil).Next(true, "saas-shop", "hash", monday().AddDate(0, 0, -soakDays).Add(c.ready))))
			s.Schedule, s.SoakDays, s.WasFrozen = c.schedule, soakDays, c.frozen
			if got := reasons(s, monday().Add(c.now)); got != c.waits {
				t.Errorf("%s, soak of %d: it waits for %q", name, soakDays, got)
			}
		}
	}
}
