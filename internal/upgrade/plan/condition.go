package plan

import (
	"cmp"
	"fmt"
	"slices"
)

const validateAdvice = "correct it, and check with: drover validate --live"

// The holds of a member that takes no turn.
var (
	HoldInvalidPolicy = define(Entry{
		Reason: "invalid-policy", Rank: RankMember,
		Message: func(h Hold) string { return "invalid policy: " + h.Detail },
		Advice:  always(validateAdvice),
	})
	HoldInvalidSettings = define(Entry{
		Reason: "invalid-settings", Rank: RankMember + 2,
		Message: func(h Hold) string { return "the rollout is stopped: " + h.Detail },
		Advice:  always(validateAdvice),
	})
	HoldNotReady = define(Entry{
		Reason: "not-ready", Rank: RankMember,
		Message: func(h Hold) string { return "the cluster's state is " + h.Detail },
		Advice: func(h Hold, _ Place) string {
			return "look at the cluster in " + h.Authority + "; it gets no upgrade in this state. Wake it or, if later sectors are not to wait for it, remove its policy or use drover upgrades skip"
		},
	})
	HoldNotFound = define(Entry{
		Reason: "not-found", Rank: RankMember,
		Message: func(h Hold) string { return h.Authority + " has no such cluster: " + h.Detail },
		Advice: func(_ Hold, at Place) string {
			if at.Kind == Fleet {
				return "correct the entry's name, or remove the entry"
			}
			return "correct the name in upgradePolicyClusters, or remove the entry"
		},
	})
	HoldUnreadable = define(Entry{
		Reason: "unreadable", Rank: RankMember,
		Message: func(h Hold) string { return "could not be read: " + h.Detail },
		Advice: func(h Hold, _ Place) string {
			return "run again; if it lasts, check " + h.Authority + " and the account's permissions"
		},
	})
	HoldBusy = define(Entry{
		Reason: "busy", Rank: RankMember + 7,
		Message: busyMessage,
		Advice: func(h Hold, _ Place) string {
			if h.Upgrade.Automatic {
				return "turn off automatic upgrades in " + h.Authority + ", if drover is to choose the versions"
			}
			return ""
		},
	})
	HoldVanished = define(Entry{
		Reason: "vanished", Rank: RankMember, Clears: AtUntil,
		Message: func(h Hold) string {
			return fmt.Sprintf("its upgrade to %s started and went away, and the version has not changed; it counts as failed if that lasts", h.Upgrade.Version)
		},
	})
	HoldUnconfirmed = define(Entry{
		Reason: "unconfirmed", Rank: RankMember, Clears: AtUntil,
		Message: func(h Hold) string {
			return "it is not known whether " + h.Authority + " took the last write (" + h.Detail + "); it counts as busy until a read shows that"
		},
	})
)

// condition returns the status of a member that gets no turn, else "".
func (p *pass) condition(m *Member, why *holds) (status Status) {
	note := func(s Status, h Hold) {
		status = cmp.Or(status, s)
		why.add(h)
	}
	skipped := !m.unskipped(p.now, why)
	if m.Invalid != "" {
		note(Invalid, Hold{Reason: HoldInvalidPolicy, Detail: m.Invalid})
	}
	if m.Broken != "" {
		note(NotReady, Hold{Reason: HoldNotReady, Detail: m.Broken})
	}
	if m.Unaccepted != "" {
		note(Unknown, Hold{Reason: HoldIdentity, Detail: m.Unaccepted})
		return status
	}
	if failure := cmp.Or(m.unreadable(), m.Findings.Failure, m.Preflight.Failure); failure != "" || m.Version.IsZero() {
		note(Unknown, Hold{Reason: HoldUnreadable, Detail: cmp.Or(failure, "its version")})
	}
	for i := range m.Upgrades.Value {
		if hold, stuck := p.stuckHold(m, &m.Upgrades.Value[i]); stuck {
			note(Stuck, hold)
		}
	}
	for _, running := range []bool{true, false} {
		for i := range m.Upgrades.Value {
			if u := &m.Upgrades.Value[i]; u.Running() == running {
				note(m.busyWith(u))
			}
		}
	}
	if s := m.Memory.vanished(); s != nil {
		note(Unknown, Hold{Reason: HoldVanished, Upgrade: &s.Upgrade, Own: s.Own, Until: s.Missed.Add(vanishGrace)})
	}
	switch in := m.Memory.open(); {
	case in != nil && in.Accepted:
		note(m.busyWith(new(in.upgrade())))
	case in != nil:
		note(Unknown, Hold{Reason: HoldUnconfirmed, Until: in.deadline(), Detail: fmt.Sprintf("%s at %s", in.Kind, When(in.Recorded))})
	case m.Memory.awaitsGate(p.now):
		note(Waiting, Hold{Reason: HoldGateSettling, Until: m.Memory.GateWait.Until})
	case m.Memory.runningRoleJob() != nil:
		note(Waiting, Hold{Reason: HoldRoleJob, Job: m.Memory.runningRoleJob()})
	case m.Doubted:
		status = cmp.Or(status, Waiting)
	}
	for _, h := range m.proofHolds() {
		if h.Check.Result != Fail {
			note(Waiting, h)
		}
	}
	if skipped {
		status = cmp.Or(status, Waiting)
	}
	if m.OffersUnknown != "" {
		note(Unknown, Hold{Reason: HoldUnreadable, Detail: "what it is offered: " + m.OffersUnknown})
	}
	return status
}

// busyWith returns what an upgrade makes of its member's status.
func (m *Member) busyWith(u *Upgrade) (Status, Hold) {
	hold := Hold{Reason: HoldBusy, Upgrade: u, Own: m.Memory.owns(*u)}
	switch {
	case u.Running():
		return Upgrading, hold
	case u.Phase == PhaseFailed:
		return Failed, hold
	case u.Phase == PhaseCancelled, u.Refusal != "" && !hold.Own:
		return Waiting, hold
	case slices.ContainsFunc(m.bookings(), func(b booking) bool { return b.ID == u.ID && !b.withdrawn.IsZero() }):
		withdrawn := *u
		withdrawn.State, hold.Upgrade = StateWithdrawn, &withdrawn
		return Waiting, hold
	}
	return Scheduled, hold
}

func busyMessage(h Hold) string {
	u := h.Upgrade
	text := "upgrade"
	if u.Automatic {
		text = "automatic upgrade"
	}
	if u.Pool != "" {
		text += " of node pool " + u.Pool
	}
	if !u.Version.IsZero() {
		text += " to " + u.Version.String()
	}
	if u.Phase == PhaseFailed {
		return text + " has failed" + cmp.Or(after(": ", u.Detail), ", and "+h.Authority+" still lists it")
	}
	if u.Refusal != "" && u.State != StateWithdrawn {
		return text + " is refused by the cluster: " + u.Refusal
	}
	text += " is " + cmp.Or(u.State, "listed")
	switch {
	case u.Failing:
		text += after(": ", u.Detail)
	case u.NextRun.IsZero() || u.over() || u.State == StateWithdrawn:
	case u.Running():
		text += " (booked for " + When(u.NextRun) + ")"
	default:
		text += " for " + When(u.NextRun)
	}
	return text
}
