package plan

import (
	"cmp"
	"strings"
	"time"

	"drover/internal/brake"
	"drover/internal/version"
)

// Bind gives each member its terms. Publishers must be known by then.
func (r *Rollout) Bind(book brake.Book, org brake.Org) {
	var unread []string
	for _, pub := range r.Publishers {
		if pub.Failures.Failed() {
			unread = append(unread, "the halts of organization "+pub.Name+": "+pub.Failures.Failure)
		}
	}
	for _, m := range r.Members {
		m.Terms = book.For(r.Subject(m, org))
		m.Terms.Unreadable = append(m.Terms.Unreadable, unread...)
	}
}

// Subject returns a member as selectors see it.
func (r *Rollout) Subject(m *Member, org brake.Org) brake.Subject {
	s := brake.Subject{Org: org, ID: m.ID, Name: m.Name, Sector: m.Policy.Sector, Workloads: m.Policy.Workloads}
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
		why.add(Hold{Reason: BrakeUnreadable, Detail: detail})
	}
	return m.fit(why) && len(m.Terms.Unreadable) == 0
}

// fit reports whether the member is as healthy as its rules ask.
func (m *Member) fit(why *holds) bool {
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
	why.add(Hold{Reason: Unfit, Detail: detail})
	return false
}

// thawed reports whether no freeze covers an upgrade that starts at this time.
// With a version, only freezes of minor upgrades are looked at; without, only the others.
func (m *Member) thawed(start time.Time, from, to version.Version, why *holds) bool {
	minorOnly, passed := !to.IsZero(), true
	for i := range m.Terms.Freezes {
		if f := &m.Terms.Freezes[i]; f.MinorOnly == minorOnly && f.Covers(start, from.Minor() != to.Minor()) {
			passed = false
			why.add(Hold{Reason: Frozen, Version: to, Freeze: f, Until: f.Until})
		}
	}
	return passed
}

// thawedAt is thawed for a booking made for this slot.
func (p *pass) thawedAt(m *Member, slot time.Time, from, to version.Version, why *holds) bool {
	if len(m.Terms.Freezes) == 0 {
		return true
	}
	// An add-on is booked shortly before its slot, and may start at any moment from then on.
	if p.ID.Kind == Addons && slot.Sub(p.now) <= addonWindow {
		return m.thawed(slot, from, to, why) && m.thawed(p.now, from, to, why) && m.thawed(p.soon(), from, to, why)
	}
	return m.thawed(slot, from, to, why)
}

// unfrozen is the rule for freezes of minor upgrades.
func (p *pass) unfrozen(m *Member, v version.Version, why *holds) bool {
	if len(m.Terms.Freezes) == 0 {
		return true
	}
	slot, _ := p.slot(m)
	return p.thawedAt(m, slot, m.Version, v, why)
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
