package plan

import (
	"fmt"
	"slices"
	"time"

	"drover/internal/lib/timetext"
	"drover/internal/policy/brake"
)

const (
	// timingsKept is how many of a member's upgrades say how long the next will take.
	timingsKept = 3
	// timingPrecision is the longest time between two passes with which an upgrade's end is known well enough.
	timingPrecision = 30 * time.Minute
)

// Timings are the minutes that a member's latest upgrades took. They are kept only under a window.
type Timings struct {
	Cluster []int `json:"cluster,omitempty"`
	Pool    []int `json:"pool,omitempty"`
}

// UsualDuration is how long a kind of upgrade is taken to last, where nothing better is known.
func UsualDuration(kind ActionKind) time.Duration {
	switch kind {
	case UpgradeControlPlane:
		return time.Hour
	case UpgradeNodePool:
		return 30 * time.Minute
	case UpgradeAddon:
		return 15 * time.Minute
	}
	return 90 * time.Minute
}

// expected is how long an upgrade must fit in a window: as a rule says, or the longest of the member's latest, or the usual time.
func (m *Member) expected(kind ActionKind) time.Duration {
	own := m.Memory.Timings.Cluster
	if kind == UpgradeNodePool {
		own = m.Memory.Timings.Pool
	}
	switch {
	case m.Terms.ExpectedDuration > 0:
		return m.Terms.ExpectedDuration
	case len(own) > 0:
		return time.Duration(slices.Max(own)) * time.Minute
	}
	return UsualDuration(kind)
}

// Time notes how long an upgrade took until a pass saw it done, gap after the pass before. One that got stuck says nothing of the next.
func (m *Member) Time(pool string, took, gap time.Duration) {
	if m.Terms.Window == 0 || gap > timingPrecision || took < time.Minute || took >= m.stuckAfter() {
		return
	}
	own := &m.Memory.Timings.Cluster
	if pool != "" {
		own = &m.Memory.Timings.Pool
	}
	latest := append(slices.Clone(*own), int(took/time.Minute))
	*own = latest[max(0, len(latest)-timingsKept):]
}

// TimeUpgrades notes how long the upgrades took that this pass has seen end.
func (r *Rollout) TimeUpgrades(events []Event, now time.Time) {
	for _, e := range events {
		if e.Kind == EventFinished && !e.Start.IsZero() {
			e.Member.Time(e.Pool, now.Sub(e.Start), now.Sub(r.LastPass))
		}
	}
}

// opening returns when the first window opens in which an upgrade that starts at this time or later still fits; zero if none does.
func (p *pass) opening(m *Member, kind ActionKind, start time.Time) time.Time {
	slack := m.Terms.Window - m.expected(kind)
	if slack < 0 {
		return time.Time{}
	}
	key := calendar{m.Policy.Schedule, m.Zone(), start.Sub(p.now) - slack}
	opens, known := p.openings[key]
	if !known {
		if at, fires := key.schedule.Next(start.Add(-slack-time.Nanosecond), key.zone); fires {
			opens = at.UTC()
		}
		p.openings[key] = opens
	}
	return opens
}

// windowSlot is slot under a window.
func (p *pass) windowSlot(m *Member, kind ActionKind) (time.Time, bool) {
	soonest := p.soonest(m)
	opens := p.opening(m, kind, soonest)
	switch {
	case opens.IsZero():
		return opens, false
	case m.Traits.StartsWhenWritten() || m.Traits.Delay > 0:
		// It may start as soon as it is sent.
		return later(opens, soonest), !opens.After(p.now)
	}
	return later(opens, soonest), opens.Sub(p.now) <= m.Traits.Reach
}

// inWindow reports whether an upgrade that starts at this time is expected to end in the same window.
func (p *pass) inWindow(m *Member, kind ActionKind, start time.Time) bool {
	opens := p.opening(m, kind, start)
	return !opens.IsZero() && !opens.After(start)
}

// NeverFits reports a wait for a window that is shorter than the upgrade.
func (h Hold) NeverFits() bool { return h.Takes > h.Window }

func windowMessage(h Hold, zone string) string {
	window, takes := timetext.Span(h.Window), timetext.Span(h.Takes)
	if h.NeverFits() {
		return fmt.Sprintf("its upgrade is expected to take %s, which does not fit in a window of %s", takes, window)
	}
	return fmt.Sprintf("the next window of %q%s with room for an upgrade of %s opens %s, for %s", h.Schedule, zone, takes, When(h.Until), window)
}

// TooShort returns how long an upgrade is expected to take where that is more than a rule's window, as far as rules alone tell.
func TooShort(rule brake.Rule, all []brake.Rule) (takes time.Duration, short bool) {
	takes = rule.ExpectedDuration
	if takes == 0 {
		takes = UsualDuration(UpgradeCluster)
		for _, other := range all {
			if other.ExpectedDuration > 0 {
				takes = min(takes, other.ExpectedDuration)
			}
		}
	}
	return takes, rule.Window > 0 && rule.Window < takes
}
