package simtest

import (
	"fmt"
	"time"

	"drover/internal/sim/ocmsim"
)

// zone falls back on UTC where the name is wrong, and drover then books nothing.
func (m *member) zone() *time.Location {
	zone, err := time.LoadLocation(m.brakes().Zone)
	if err != nil {
		return time.UTC
	}
	return zone
}

// outsideWindow says why an upgrade does not fit in a window.
func (m *member) outsideWindow(e ocmsim.Event) string {
	window := m.brakes().Window
	if hurried, _ := m.lane(e); hurried || window == 0 {
		return ""
	}
	start, takes := startOf(e), m.expected(e)
	if _, open := m.Schedule.first(start.Add(takes-window-time.Second), start, m.zone()); !open {
		return fmt.Sprintf("%s from %s fit in no window of %s that %q opens", takes, start.Format(time.RFC3339), window, m.Schedule)
	}
	return ""
}

// expected is the least that drover may expect an upgrade to take: it times only some of a member's own.
func (m *member) expected(e ocmsim.Event) time.Duration {
	if fixed := m.brakes().Expected; fixed > 0 {
		return fixed
	}
	usual := 90 * time.Minute
	switch {
	case e.Addon != "":
		usual = 15 * time.Minute
	case e.NodePool != "":
		usual = 30 * time.Minute
	case m.Hosted:
		usual = time.Hour
	}
	if quickest, timed := m.quickest[e.NodePool != ""]; timed {
		return min(usual, quickest)
	}
	return usual
}

// noteDuration remembers the quickest upgrade of the cluster, and that of its pools.
func (m *member) noteDuration(e ocmsim.Event) {
	took, pool := e.At.Sub(m.bookings[e.PolicyID]), e.NodePool != ""
	if quickest, timed := m.quickest[pool]; !timed || took < quickest {
		m.quickest[pool] = took
	}
}
