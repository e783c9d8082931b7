package simtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/sim/ocmsim"
)

// Order is given just before the first pass from At on, for the whole fleet, one sector or one cluster.
type Order struct {
	Kind string
	// Until is zero for an order without an end.
	At, Until time.Time
	// Version may be a minor in an approval.
	Version, Addon      string
	Sector, Cluster, By string
	Soak                time.Duration
	Now, ThroughFreezes bool
	// Regretted has it lifted right after the first pass that books its version, and LiftAt just before the first from then on.
	// A record has the last moment at which it stood in Lifted.
	Regretted      bool
	LiftAt, Lifted time.Time

	id string
}

// stands reports whether, as things are at one time, the order is in force at another.
func (o Order) stands(at, start time.Time) bool {
	return (o.Lifted.IsZero() || !o.Lifted.Before(at)) && (o.Until.IsZero() || start.Before(o.Until))
}

// ordersOf returns those of a kind that have been given for the member by a time.
func (m *member) ordersOf(kind string, by time.Time) (given []Order) {
	for _, o := range m.rollout.replay.given {
		covers := cmp.Or(o.Sector, m.Sector) == m.Sector && cmp.Or(o.Cluster, m.Name) == m.Name
		if o.Kind == kind && covers && !o.At.After(by) && (o.Version == "" || o.Addon == m.rollout.addon) {
			given = append(given, o)
		}
	}
	return given
}

// orders is ordersOf for one version.
func (m *member) orders(kind, version string, by time.Time) []Order {
	return slices.DeleteFunc(m.ordersOf(kind, by), func(o Order) bool { return o.Version != version && o.Version != minor(version) })
}

// resumed returns when a version was last resumed, or zero.
func (m *member) resumed(version string, by time.Time) (last time.Time) {
	for _, o := range m.orders("resume", version, by) {
		last = o.At
	}
	return last
}

func (m *member) skipped(at time.Time) bool {
	return slices.ContainsFunc(m.ordersOf("skip", at), func(o Order) bool { return o.stands(at, at) })
}

// unapproved says how many people's approvals a version lacks.
func (m *member) unapproved(version string, at, start time.Time) string {
	brakes := m.brakes()
	needed := brakes.AnyApprovals
	if minor(version) != minor(m.version) {
		needed = max(needed, brakes.MinorApprovals)
	}
	people := map[string]bool{}
	for _, o := range m.orders("approve", version, at) {
		if o.stands(at, start) {
			people[strings.ToLower(o.By)] = true
		}
	}
	if len(people) < needed {
		return fmt.Sprintf("%d of %d people approve", len(people), needed)
	}
	return ""
}

// lane reports what expedites set aside for an upgrade. A node pool also hurries for a version that its control plane is to take next.
func (m *member) lane(e ocmsim.Event) (schedule, freezes bool) {
	for _, o := range m.ordersOf("expedite", e.At) {
		if o.stands(e.At, startOf(e)) && (o.Version == e.Version || e.NodePool != "" && !below(o.Version, m.version)) {
			schedule, freezes = schedule || o.Now, freezes || o.ThroughFreezes
		}
	}
	return schedule, freezes
}

// startOf returns when the upgrade starts that an event books or begins.
func startOf(e ocmsim.Event) time.Time {
	if e.Kind == ocmsim.Booked && e.NextRun.After(e.At) {
		return e.NextRun
	}
	return e.At
}

// startsFrozen says which freeze an upgrade runs into.
func (m *member) startsFrozen(e ocmsim.Event) string {
	if _, thawed := m.lane(e); thawed {
		return ""
	}
	from := cmp.Or(e.From, m.pools[e.NodePool], m.version)
	return m.frozen(e.At, startOf(e), minor(from) != minor(e.Version))
}

// frozen says which freeze, of those known at one time, covers another.
func (m *member) frozen(at, start time.Time, minorStep bool) string {
	for _, o := range m.ordersOf("freeze", at.Add(-time.Second)) {
		if o.stands(at, start) {
			return "an order has frozen it since " + o.At.Format(time.RFC3339)
		}
	}
	for _, f := range m.brakes().Freezes {
		if !start.Before(f.From) && start.Before(f.Until) && (minorStep || !f.MinorOnly) {
			return "a freeze lasts until " + f.Until.Format(time.RFC3339)
		}
	}
	return ""
}

// outlivesExpedite says why an upgrade that starts should have been withdrawn.
func (m *member) outlivesExpedite(e ocmsim.Event) string {
	booked := m.bookings[e.PolicyID]
	lifted := slices.ContainsFunc(m.orders("expedite", e.Version, booked), func(o Order) bool { return !o.Lifted.Before(booked) })
	if !lifted || e.NodePool != "" {
		return ""
	}
	hurried, _ := m.lane(e)
	if _, due := m.Schedule.first(e.At.Add(-time.Second), e.At, m.zone()); !due && !hurried && m.Provider == "" && m.brakes().Window == 0 {
		return "it is outside the schedule"
	}
	return cmp.Or(m.unsoaked(e.Version, e.At, e.At), m.unproven(e.Version, e.At, e.At))
}
