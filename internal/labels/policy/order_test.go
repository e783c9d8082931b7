package policy

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"drover/internal/client/ocm"
	"drover/internal/policy/desired"
	"drover/internal/policy/rollout"
)

// world holds labels by subscription id, and the organization's under "".
type world struct {
	labels map[string]Labels
	refuse func(owner, key string) bool
	after  func()
}

func worldOf(s Snapshot) *world {
	w := &world{labels: map[string]Labels{"": copyOf(s.Labels)}, refuse: func(_, _ string) bool { return false }, after: func() {}}
	for _, c := range s.Clusters {
		w.labels[c.SubscriptionID] = copyOf(c.Labels)
	}
	return w
}

func (w *world) write(o ocm.Owner, key string, value *string) error {
	if w.refuse(o.SubscriptionID, key) {
		return errors.New("refused")
	}
	store(w.labels[o.SubscriptionID], key, value)
	w.after()
	return nil
}

func (w *world) SetLabel(_ context.Context, o ocm.Owner, key, value string, _ bool) error {
	return w.write(o, key, &value)
}

func (w *world) DeleteLabel(_ context.Context, o ocm.Owner, key string) error {
	return w.write(o, key, nil)
}

func (w *world) apply(t *testing.T, p Plan) Plan {
	t.Helper()
	if p.Problems.Failed() {
		t.Fatal(p.Problems.Text())
	}
	p.Apply(t.Context(), w, func(int, int) {})
	return p
}

func fleet(policies ...Labels) Snapshot {
	s := Snapshot{Labels: Labels{rollout.LabelSectorDeps + "prod": "stage"}}
	for i, labels := range policies {
		name := string(rune('a' + i))
		s.Clusters = append(s.Clusters, Cluster{Name: name, ID: "id-" + name, SubscriptionID: name, Labels: labels})
	}
	return s
}

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

func some(r *rand.Rand, from ...string) List {
	return slices.DeleteFunc(slices.Clone(from), func(string) bool { return r.IntN(2) == 0 })
}

func randomPolicy(r *rand.Rand) Policy {
	return Policy{Name: "a", Schedule: pick(r, "0 9 * * *", "* * * * *"), Workloads: append(some(r, "x", "y"), pick(r, "v", "w")), Conditions: Conditions{
		SoakDays: Days{Text: Scalar(pick(r, "0", "3", "10"))}, Sector: pick(r, "", "stage", "prod"), Mutexes: some(r, "m", "n"), Blocked: some(r, "4.1", "4.2"),
	}}
}

func covers[T comparable](all, part []T) bool {
	return !slices.ContainsFunc(part, func(item T) bool { return !slices.Contains(all, item) })
}

func asStrict(a, b rollout.Policy) bool {
	return a.Schedule == b.Schedule && a.Sector == b.Sector && a.SoakDays >= b.SoakDays &&
		covers(a.Workloads, b.Workloads) && covers(a.Mutexes, b.Mutexes) && covers(a.Blocked, b.Blocked)
}

func TestNoStateOnTheWayIsLooserThanBothEnds(t *testing.T) {
	parser, settings := desired.NewParser(), fleet().settings()
	read := func(labels Labels) (p rollout.Policy, moves bool) {
		p, problems := parser.ClusterPolicy("a", labels, settings)
		for _, pattern := range p.Blocked {
			if all, _ := pattern.Search("9.9.9"); all {
				return p, false
			}
		}
		return p, !problems.Failed()
	}
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		before, target := randomPolicy(r).onto(nil), randomPolicy(r)
		switch r.IntN(6) {
		case 0:
			before = nil
		case 1:
			before[pick(r, rollout.LabelSchedule, rollout.LabelSoakDays, rollout.LabelSector, rollout.LabelBlockedVersions)] = "("
		}
		s, after := fleet(before), target.onto(before)
		plan := s.SetPolicies([]Policy{target})
		if r.IntN(6) == 0 {
			plan, after = s.DeletePolicies(s.Clusters), Labels{}
		}
		old, oldMoves := read(before)
		final, finalMoves := read(after)
		w := worldOf(s)
		w.after = func() {
			if now, moves := read(w.labels["a"]); moves && (!oldMoves || !asStrict(now, old)) && (!finalMoves || !asStrict(now, final)) {
				t.Fatalf("seed %d: from %v to %v by %v", seed, before, after, w.labels["a"])
			}
		}
		w.apply(t, plan)
		if !maps.Equal(w.labels["a"], after) {
			t.Fatalf("seed %d: ended at %v, want %v", seed, w.labels["a"], after)
		}
	}
}

func TestASectorAlwaysHasItsOldOrItsNewDependencies(t *testing.T) {
	for seed := range uint64(1000) {
		r := rand.New(rand.NewPCG(seed, 1))
		random := func() (list []Sector) {
			names := some(r, "a", "b", "c", "d")
			r.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
			for i, name := range names {
				list = append(list, Sector{name, some(r, names[:i]...), Scalar(pick(r, "", "2", "50%"))})
			}
			return list
		}
		w := worldOf(Snapshot{})
		w.apply(t, Snapshot{}.EditSectors(SectorEdit{Add: random()}))
		s := Snapshot{Labels: copyOf(w.labels[""])}
		plan, final := s.EditSectors(SectorEdit{Replace: true, Add: random()}), map[string]List{}
		for _, sector := range plan.Result.([]Sector) {
			final[sector.Name] = sector.Dependencies
		}
		w.after = func() {
			now := desired.ParseOrgLabels("", w.labels[""])
			for name, sector := range now.Settings.Sectors {
				old, was := s.settings().Sectors[name]
				deps, stays := final[name]
				if !now.Problems.Failed() && (!was || !covers(sector.DependsOn, old.DependsOn)) && (!stays || !covers(sector.DependsOn, deps)) {
					t.Fatalf("seed %d: sector %s: from %v to %v by %v", seed, name, s.Labels, final, w.labels[""])
				}
			}
		}
		w.apply(t, plan)
		if again := (Snapshot{Labels: w.labels[""]}).EditSectors(SectorEdit{Replace: true, Add: plan.Result.([]Sector)}); len(again.Changes) > 0 {
			t.Fatalf("seed %d: a second run changes %v", seed, again.Changes[0].Differences)
		}
	}
}

func inSector(name, sector string) Policy {
	return Policy{Name: name, Schedule: "anytime", Workloads: List{"w"}, Conditions: Conditions{Sector: sector}}
}

func TestAnEarlySectorIsNeverEmptyWhileClustersTradePlaces(t *testing.T) {
	for _, refused := range []bool{false, true} {
		s := fleet(inSector("", "stage").onto(nil), inSector("", "prod").onto(nil))
		w := worldOf(s)
		w.refuse = func(owner, _ string) bool { return refused && owner == "b" }
		w.after = func() {
			if w.labels["a"][rollout.LabelSector] != "stage" && w.labels["b"][rollout.LabelSector] != "stage" {
				t.Errorf("refused %v: stage is empty", refused)
			}
		}
		if p := w.apply(t, s.SetPolicies([]Policy{inSector("a", "prod"), inSector("b", "stage")})); (p.Changes[0].Status == Done) == refused {
			t.Errorf("refused %v: a is %s", refused, p.Changes[0].Status)
		}
	}
}

func TestAnEditCutShortHoldsItsClusterUntilItIsRepeated(t *testing.T) {
	s := fleet(inSector("", "prod").onto(nil), inSector("", "prod").onto(nil))
	patch := Patch{Schedule: new("weekdays"), Sector: new("")}
	w := worldOf(s)
	w.refuse = func(owner, key string) bool { return owner == "a" && key == rollout.LabelSector }
	p := w.apply(t, s.PatchPolicies(s.Clusters, patch))
	if p.Changes[0].Status != Incomplete || p.Changes[1].Status != Done || w.labels["a"][rollout.LabelBlockedVersions] != EditHold {
		t.Fatalf("%s; labels %v", p.Problems.Text(), w.labels)
	}
	s = fleet(w.labels["a"], w.labels["b"])
	if _, problems := s.Policies(s.Clusters); !strings.Contains(problems.Text(), "cut short") {
		t.Errorf("no warning: %v", problems)
	}
	w = worldOf(s)
	w.apply(t, s.PatchPolicies(s.Clusters, patch))
	if !maps.Equal(w.labels["a"], w.labels["b"]) {
		t.Errorf("after the repeat: %v", w.labels)
	}
}
