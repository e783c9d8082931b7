// Package providertest is the contract that every provider must keep.
package providertest

import (
	"errors"
	"testing"
	"time"

	"drover/internal/lib/cron"
	"drover/internal/policy/brake"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// World is a provider's system with one idle cluster, which has a valid policy and is offered one newer version.
type World struct {
	// Open returns the provider as a new pass has it. It returns nil where it cannot even be opened.
	Open func() provider.Provider
	Now  func() time.Time
	// FailReads makes every later read of the cluster's upgrades fail.
	FailReads func()
	// LoseReply makes the next write take effect and get no answer.
	LoseReply func()
	// UpgradeByHand has someone else book or start the upgrade.
	UpgradeByHand func()
}

// Run holds a provider to the contract. Each case gets a new world.
func Run(t *testing.T, newWorld func(*testing.T) World) {
	for name, check := range map[string]func(*testing.T, World){
		"an idle cluster is planned for its offer":           idleIsPlanned,
		"every need is answered":                             needsAreAnswered,
		"an accepted write shows as busy at once":            acceptedWriteIsBusy,
		"a guard that fails stops the write":                 guardStopsWrite,
		"a lost reply settles":                               lostReplySettles,
		"a failed read is never empty":                       failedReadIsUnknown,
		"someone else's upgrade is seen and left alone":      foreignUpgradeIsLeft,
		"a booking can be withdrawn where the traits say so": bookingIsWithdrawn,
	} {
		t.Run(name, func(t *testing.T) { check(t, newWorld(t)) })
	}
}

// pass is the world's one member, as a new pass reads it.
type pass struct {
	provider provider.Provider
	member   *plan.Member
	world    World
}

func begin(t *testing.T, w World) pass {
	t.Helper()
	p := w.Open()
	found := p.Discover(t.Context())
	if len(found.Members) != 1 || found.Problems.Stop() {
		t.Fatalf("found %d members, and the problems %+v", len(found.Members), found.Problems)
	}
	m := found.Members[0]
	if !m.Upgrades.Asked() {
		p.Read(t.Context(), []plan.Need{{Member: m, Topic: plan.NeedUpgrades}})
	}
	// Any time is a slot, so that the contract does not depend on the world's policy.
	m.Policy.Schedule, _ = cron.Parse("* * * * *")
	return pass{p, m, w}
}

func (p pass) decide(t *testing.T) []plan.Action {
	t.Helper()
	r := &plan.Rollout{Members: []*plan.Member{p.member}}
	for range 5 {
		d := plan.Decide(r, p.world.Now())
		if len(d.Needs) == 0 {
			return d.Actions
		}
		p.provider.Read(t.Context(), d.Needs)
	}
	t.Fatal("the provider leaves a need unanswered")
	return nil
}

func (p pass) booking(t *testing.T) plan.Action {
	t.Helper()
	actions := p.decide(t)
	if len(actions) != 1 || !actions[0].Kind.Books() {
		t.Fatalf("the plan is %+v, and not one booking", actions)
	}
	return actions[0]
}

func allow() error { return nil }

func idleIsPlanned(t *testing.T, w World) {
	p := begin(t, w)
	m, a := p.member, p.booking(t)
	if m.ID == "" || m.Name == "" || m.Traits.Provider == "" || m.Traits.Authority == "" || m.Traits.Stream != p.provider.Stream() {
		t.Errorf("the member is not described in full: %+v, %+v", m.Identity, m.Traits)
	}
	if !m.Version.Less(a.Version) || a.At.Before(w.Now().Truncate(time.Second)) {
		t.Errorf("it is to go from %s to %s at %s", m.Version, a.Version, a.At)
	}
}

func needsAreAnswered(t *testing.T, w World) {
	p := begin(t, w)
	m := p.member
	for topic, asked := range map[plan.Topic]func() bool{
		plan.NeedGates:     func() bool { return m.Gates.Asked() },
		plan.NeedAgreed:    func() bool { return m.Agreed.Asked() || len(m.Gates.Value) == 0 },
		plan.NeedChannels:  func() bool { return m.Channels.Asked() || m.Channel == "" },
		plan.NeedPreflight: func() bool { return m.Preflight.Current() || m.Traits.Preflight == plan.NoPreflight },
		plan.NeedUpgrades:  func() bool { return m.Upgrades.Current() },
	} {
		p.provider.Read(t.Context(), []plan.Need{{Member: m, Topic: topic}})
		if !asked() {
			t.Errorf("topic %d is left unanswered", topic)
		}
	}
}

func acceptedWriteIsBusy(t *testing.T, w World) {
	p := begin(t, w)
	a := p.booking(t)
	id, err := p.provider.Apply(t.Context(), a, allow)
	if err != nil {
		t.Fatal(err)
	}
	next := begin(t, w)
	listed := next.member.Upgrades.Value
	if len(listed) != 1 || listed[0].ID != id || !listed[0].Version.Equal(a.Version) || listed[0].Phase == "" {
		t.Errorf("after booking %s as %q, it lists %+v", a.Version, id, listed)
	}
	if again := next.decide(t); len(again) > 0 {
		t.Errorf("the next plan is %+v", again)
	}
}

func guardStopsWrite(t *testing.T, w World) {
	p, stop := begin(t, w), errors.New("too late")
	_, err := p.provider.Apply(t.Context(), p.booking(t), func() error { return stop })
	if !errors.Is(err, stop) || errors.Is(err, provider.ErrUnknownOutcome) {
		t.Errorf("the error is %v", err)
	}
	if listed := begin(t, w).member.Upgrades.Value; len(listed) > 0 {
		t.Errorf("it lists %+v", listed)
	}
}

func lostReplySettles(t *testing.T, w World) {
	p := begin(t, w)
	a := p.booking(t)
	memory := plan.Memory{}.Intend(a, 1, w.Now())
	w.LoseReply()
	if _, err := p.provider.Apply(t.Context(), a, allow); !errors.Is(err, provider.ErrUnknownOutcome) {
		t.Fatalf("the error is %v", err)
	}

	m := begin(t, w).member
	m.Memory = memory
	settled, _ := m.Settle(w.Now())
	if len(m.Upgrades.Value) != 1 || len(settled.Intents) > 0 || len(settled.Seen) != 1 || !settled.Seen[0].Own {
		t.Errorf("it lists %+v, and the memory is %+v", m.Upgrades.Value, settled)
	}
}

func failedReadIsUnknown(t *testing.T, w World) {
	w.FailReads()
	p := w.Open()
	if p == nil {
		return
	}
	found := p.Discover(t.Context())
	if len(found.Members) == 0 && !found.Problems.Unread.Failed() && !found.Problems.Other.Failed() {
		t.Fatal("it has no members, and no problem")
	}
	for _, m := range found.Members {
		p.Read(t.Context(), []plan.Need{{Member: m, Topic: plan.NeedUpgrades}})
		if !m.Upgrades.Failed() {
			t.Errorf("its upgrades are %+v", m.Upgrades)
		}
	}
}

func foreignUpgradeIsLeft(t *testing.T, w World) {
	w.UpgradeByHand()
	p := begin(t, w)
	m := p.member
	if len(m.Upgrades.Value) != 1 {
		t.Fatalf("it lists %+v", m.Upgrades)
	}
	m.Terms.Freezes = []brake.Freeze{{Until: w.Now().AddDate(1, 0, 0)}}
	if actions := p.decide(t); len(actions) > 0 {
		t.Errorf("under a freeze, the plan is %+v", actions)
	}
}

func bookingIsWithdrawn(t *testing.T, w World) {
	p := begin(t, w)
	a := p.booking(t)
	id, err := p.provider.Apply(t.Context(), a, allow)
	if err != nil {
		t.Fatal(err)
	}

	next := begin(t, w)
	m := next.member
	m.Memory = plan.Memory{}.Intend(a, 1, w.Now()).Accepted(id)
	m.Terms.Freezes = []brake.Freeze{{Until: w.Now().AddDate(1, 0, 0)}}
	actions := next.decide(t)
	if want := m.Traits.Cancellable && !m.Upgrades.Value[0].Running(); (len(actions) == 1) != want {
		t.Fatalf("under a freeze, the plan for %+v is %+v", m.Upgrades.Value, actions)
	}
	for _, cancel := range actions {
		if _, err := next.provider.Apply(t.Context(), cancel, allow); err != nil {
			t.Fatal(err)
		}
		if listed := begin(t, w).member.Upgrades.Value; len(listed) > 0 {
			t.Errorf("after the withdrawal, it lists %+v", listed)
		}
	}
}
