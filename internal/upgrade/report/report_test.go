package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/lib/version"
	"drover/internal/policy/desired"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

func now() time.Time { return time.Date(2026, 3, 3, 10, 30, 0, 5e8, time.FixedZone("", 3600)) }

func resultOf(standings ...plan.Standing) *upgrade.Result {
	rollout := &plan.Rollout{ID: plan.ID{Kind: plan.ByLabels, Env: "prod", OrgID: "o1"}}
	return &upgrade.Result{At: now(), Orgs: []*upgrade.OrgResult{{
		Org: &desired.Org{Name: "shop"}, Rollouts: []*upgrade.RolloutResult{{Rollout: rollout, Standings: standings}},
	}}}
}

// waitingFleet has n clusters, each of which waits for all of them.
func waitingFleet(n int) *upgrade.Result {
	members, standings := make([]*plan.Member, n), make([]plan.Standing, n)
	v := version.MustParse("4.17.9")
	for i := range members {
		members[i] = &plan.Member{Identity: plan.Identity{ID: fmt.Sprint(i), Name: fmt.Sprintf("c%d", i)}}
		standings[i] = plan.Standing{Member: members[i], Status: plan.Waiting, Candidates: []plan.Candidate{{Version: v}}, Holds: []plan.Hold{
			{Reason: plan.HoldSoaking, Version: v, Workload: "web", Have: 6.999, Need: 7, Until: now(), Members: members},
		}}
	}
	return resultOf(standings...)
}

func TestReasonIsTheHoldThatMattersMost(t *testing.T) {
	older, newer := version.MustParse("4.17.9"), version.MustParse("4.18.1")
	on := func(v version.Version, reason plan.Reason) plan.Hold {
		return plan.Hold{Reason: reason, Version: v, Gate: &plan.Gate{}}
	}
	soak := func(v version.Version, left time.Duration) plan.Hold {
		return plan.Hold{Reason: plan.HoldSoaking, Version: v, Until: now().Add(left)}
	}
	schedule, mutex := plan.Hold{Reason: plan.HoldSchedule}, plan.Hold{Reason: plan.HoldMutex}
	for name, c := range map[string]struct {
		holds  []plan.Hold
		code   plan.Reason
		prefix string
	}{
		"soak before a block":       {[]plan.Hold{schedule, on(newer, plan.HoldBlocked), soak(older, 0)}, plan.HoldSoaking, "4.17.9"},
		"a gate before a block":     {[]plan.Hold{on(newer, plan.HoldGate), on(older, plan.HoldBlocked)}, plan.HoldGate, "4.18.1"},
		"a block when all are":      {[]plan.Hold{mutex, on(newer, plan.HoldBlocked), on(older, plan.HoldBlocked)}, plan.HoldBlocked, "4.18.1"},
		"the soak that ends first":  {[]plan.Hold{soak(newer, time.Hour), soak(older, time.Minute)}, plan.HoldSoaking, "4.17.9"},
		"a version's hardest hold":  {[]plan.Hold{on(newer, plan.HoldBlocked), soak(older, 0), on(older, plan.HoldSector)}, plan.HoldSector, "4.17.9"},
		"the schedule if one is ok": {[]plan.Hold{mutex, schedule, soak(newer, 0)}, plan.HoldSchedule, "4.17.9 is ready; "},
		"else the mutex":            {[]plan.Hold{mutex}, plan.HoldMutex, "4.18.1 is ready; "},
		"pools ignore the schedule": {[]plan.Hold{mutex, {Reason: plan.HoldPoolsFirst}, schedule}, plan.HoldMutex, "mutex"},
	} {
		s := plan.Standing{Member: &plan.Member{}, Status: plan.Waiting, Holds: c.holds, Candidates: []plan.Candidate{{Version: older}, {Version: newer}}}
		got := slices.Collect(Clusters(resultOf(s), Filter{}))[0]
		if got.HeldBy != c.code || !strings.HasPrefix(got.Reason, c.prefix) {
			t.Errorf("%s: got %s: %s; want %s: %s...", name, got.HeldBy, got.Reason, c.code, c.prefix)
		}
	}
}

func TestJSONBoundsListsAndGivesWholeSecondsInUTC(t *testing.T) {
	var out bytes.Buffer
	if err := WritePlanJSON(&out, waitingFleet(30)); err != nil {
		t.Fatal(err)
	}
	var doc struct{ Clusters []Cluster }
	if err := json.Unmarshal(out.Bytes(), &doc); err != nil {
		t.Fatal(err)
	}
	if h := doc.Clusters[29].Holds[0]; len(h.Clusters) != 20 || h.ClusterCount != 30 || *h.Soak != (Soak{Days: 6.99, Needed: 7}) {
		t.Errorf("got %+v with %+v", h, h.Soak)
	}
	for _, want := range []string{`"actions": []`, `"problems": []`, `"at": "2026-03-03T09:30:00Z"`, `"until":"2026-03-03T09:30:00Z"`} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the plan lacks %s", want)
		}
	}
}

func TestJSONReportsAFailedWrite(t *testing.T) {
	r, w := io.Pipe()
	_ = r.Close()
	if err := WritePlanJSON(w, waitingFleet(1)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func planText(result *upgrade.Result) string {
	var out strings.Builder
	WritePlan(&out, term.Style{}, result)
	return out.String()
}

func TestPlanOfAThousandWaitsIsAFewLines(t *testing.T) {
	if got := planText(waitingFleet(1000)); strings.Count(got, "\n") != 4 || !strings.Contains(got, "1000  waiting  soaking  e.g. shop/c0: ") {
		t.Errorf("got\n%s", got)
	}
}

func TestPlanWithAnUnreadOrganizationDoesNotLookHealthy(t *testing.T) {
	result := resultOf(plan.Standing{Member: &plan.Member{Identity: plan.Identity{Name: "a"}}, Status: plan.UpToDate})
	result.Orgs = append(result.Orgs, &upgrade.OrgResult{Org: &desired.Org{Name: "bank"}, Problems: problem.List{{Message: "503"}}})
	want := "No changes among what could be planned. 1 cluster: 1 up to date.\nIncomplete: some or all of bank could not be planned.\n"
	if got := planText(result); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestTextSpellsOutControlCharacters(t *testing.T) {
	const name = "a\x1b[2J"
	result := resultOf(plan.Standing{
		Member: &plan.Member{Identity: plan.Identity{Name: name}, Policy: plan.Policy{Sector: name}}, Status: plan.Invalid,
		Holds: []plan.Hold{{Reason: plan.HoldInvalidPolicy, Detail: name}},
	})
	var out strings.Builder
	WritePlan(&out, term.Style{}, result)
	WriteStatus(&out, term.Style{}, result, Filter{})
	WriteExplanation(&out, term.Style{}, Explain(result, name))
	if got := out.String(); strings.Contains(got, "\x1b") || !strings.Contains(got, `a\x1b[2J`) {
		t.Errorf("got %q", got)
	}
}

func BenchmarkPlanJSONOf10000Clusters(b *testing.B) {
	result := waitingFleet(10000)
	for b.Loop() {
		if err := WritePlanJSON(io.Discard, result); err != nil {
			b.Fatal(err)
		}
	}
}
