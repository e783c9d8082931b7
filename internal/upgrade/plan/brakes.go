package plan

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// The holds of rules and orders on a member as a whole.
var (
	HoldBrakeUnreadable = define(Entry{
		Reason: "brake-unreadable", Rank: RankMember + 8,
		Message: func(h Hold) string { return "a brake cannot be read, so it stays on: " + h.Detail },
		Advice:  always(validateAdvice),
	})
	HoldUnhealthy = define(Entry{
		Reason: "unhealthy", Rank: RankMember + 6,
		Message: func(h Hold) string { return "a rule upgrades only healthy clusters, and " + h.Detail },
		Advice:  always("mend the cluster, or take it out of the rule with soak.requireHealthy"),
	})
	// HoldFrozen has a version where only minor upgrades are frozen.
	HoldFrozen = define(Entry{
		Reason: "frozen", Rank: RankTurn + 5, Clears: ForSlotsFromUntil,
		Message: frozenMessage,
		Advice: func(h Hold, _ Place) string {
			if id, ordered := strings.CutPrefix(h.Source, "order "); ordered {
				return "wait, or end the freeze with: drover upgrades lift " + id
			}
			return "wait, or change the freeze at " + h.Source
		},
		Awaits: func(h Hold) string { return "a freeze that lasts until " + h.Freeze.End() },
	})
)

func frozenMessage(h Hold) string {
	text := "upgrades are frozen"
	if h.Freeze.MinorOnly && h.Version.IsZero() {
		text = "minor " + text
	} else if h.Freeze.MinorOnly {
		text = fmt.Sprintf("%s is a minor upgrade, and those are frozen", h.Version)
	}
	if !h.Freeze.From.IsZero() {
		text += " from " + When(h.Freeze.From)
	}
	return text + " until " + h.Freeze.End() + h.Freeze.Cause()
}

// Bind gives each member its terms. Publishers and neighbours must be known by then.
func (r *Rollout) Bind(book brake.Book, org brake.Org) {
	var unread []string
	for _, pub := range r.Publishers {
		if pub.Failures.Failed() {
			unread = append(unread, "the halts of "+ownerNoun(pub.isFleet())+" "+pub.Name+": "+pub.Failures.Failure)
		}
	}
	for _, n := range r.Neighbours {
		if n.Failures.Failed() {
			unread = append(unread, "the ledger of its rollout by "+string(n.ID.Kind)+": "+n.Failures.Failure)
		}
	}
	for _, m := range r.Members {
		m.Terms = book.For(r.Subject(m, org))
		m.Terms.Unreadable = append(m.Terms.Unreadable, unread...)
	}
	r.bindTargets()
	// A sleeper can be skipped, and may owe checks.
	for _, m := range r.Sleepers {
		terms := book.For(r.Subject(m, org))
		m.Terms = brake.Terms{Orders: terms.Orders, Checks: terms.Checks, Unreadable: terms.Unreadable}
	}
}

// Subject returns a member as selectors see it.
func (r *Rollout) Subject(m *Member, org brake.Org) brake.Subject {
	s := brake.Subject{Org: org, ID: m.ID, Name: m.Name, ShortName: m.ShortName, Sector: m.Policy.Sector, Workloads: m.Policy.Workloads}
	for _, pub := range r.Publishers {
		s.Publishers = append(s.Publishers, brake.Org{ID: pub.ID.OrgID, Name: pub.Name, Aliases: pub.Aliases})
	}
	return s
}

// Zone is the time zone of the member's schedule.
func (m *Member) Zone() *time.Location { return cmp.Or(m.Terms.Zone, time.UTC) }

// released reports whether the brakes on the member as a whole, freezes aside, are off.
func (p *pass) released(m *Member, why *holds) bool {
	for _, detail := range m.Terms.Unreadable {
		why.add(Hold{Reason: HoldBrakeUnreadable, Detail: detail})
	}
	return m.healthy(why) && len(m.Terms.Unreadable) == 0
}

// healthy reports whether the member is as healthy as its rules ask.
func (m *Member) healthy(why *holds) bool {
	var detail string
	switch soak := m.Terms.Soak; {
	case !soak.RequireHealthy:
		return true
	case len(m.Alerts.Value) > 0:
		detail = strings.Join(m.Alerts.Value, ", ") + " is firing"
	case !m.Alerts.Read():
		detail = "its health is unknown: " + cmp.Or(m.Alerts.Failure, "its environment has no Telemeter")
	case soak.RequireTelemetry && !m.Reporting.Value:
		detail = cmp.Or(m.Reporting.Failure, "it sends no telemetry")
	default:
		return true
	}
	why.add(Hold{Reason: HoldUnhealthy, Detail: detail})
	return false
}

// unfrozenAt reports whether no freeze covers an upgrade that starts at this time.
// With a version, only freezes of minor upgrades are looked at; without, only the others.
func (m *Member) unfrozenAt(start time.Time, from, to version.Version, why *holds) bool {
	minorOnly, passed := !to.IsZero(), true
	for i := range m.Terms.Freezes {
		if f := &m.Terms.Freezes[i]; f.MinorOnly == minorOnly && f.Covers(start, from.Minor() != to.Minor()) {
			passed = false
			why.add(Hold{Reason: HoldFrozen, Version: to, Freeze: f, Since: f.From, Until: f.Until, Source: f.Source})
		}
	}
	return passed
}

// unfrozenSlot is thawed for a booking made for this slot.
func (p *pass) unfrozenSlot(m *Member, slot time.Time, from, to version.Version, why *holds) bool {
	if len(m.Terms.Freezes) == 0 {
		return true
	}
	// A booking that is not for its slot may start at any moment from when it is sent.
	if m.Traits.Delay > 0 && slot.Sub(p.now) <= m.Traits.Reach {
		return m.unfrozenAt(slot, from, to, why) && m.unfrozenAt(p.now, from, to, why) && m.unfrozenAt(p.after(m.Traits.Delay), from, to, why)
	}
	return m.unfrozenAt(slot, from, to, why)
}

// unfrozen is the rule for freezes of minor upgrades.
func (p *pass) unfrozen(m *Member, v version.Version, why *holds) bool {
	if len(m.Terms.Freezes) == 0 {
		return true
	}
	slot, _ := p.slotFor(m, v)
	return p.laneOf(m, v).thaw != nil || p.unfrozenSlot(m, slot, m.Version, v, why)
}

// channelFrozen holds for any freeze: a switch takes effect at once, and leads to a new minor.
func (p *pass) channelFrozen(m *Member) bool {
	for _, f := range m.Terms.Freezes {
		if f.Covers(p.now, true) {
			return true
		}
	}
	return false
}
