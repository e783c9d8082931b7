package simtest

import (
	"slices"
	"time"
)

const (
	// echo is how long passes stay dense after the simulator has logged something.
	echo = 2 * Interval
	// patience is how long after that, or after a moment of the scenario, time alone may still free a cluster.
	patience = 3 * day
	// lull is the least time between the passes that look whether it has, and heartbeat the most between any two.
	lull      = 8 * time.Hour
	heartbeat = 7 * day
)

// pacer picks the passes that are worth making, from the scenario and the simulator's log. It never asks drover.
type pacer struct {
	world *World
	fleet *replay
	// moments are those of the scenario that are still to come, and taken counts the events that fleet has.
	moments []time.Time
	taken   int
	// logged is the last news from the simulator, stirred the last of any kind, and passed the last pass.
	logged, stirred, passed time.Time
	// turn picks, among the clusters that are behind, the one whose slot is met next.
	turn int
}

func newPacer(w *World) *pacer {
	return &pacer{world: w, fleet: newReplay(w.Scenario, Record{}), moments: w.Scenario.moments()}
}

// moments returns, in order, the times at which the scenario changes something.
func (s *Scenario) moments() (all []time.Time) {
	for _, r := range slices.Concat(s.Releases, s.KubeReleases) {
		all = append(all, r.At)
	}
	for _, r := range s.AddonReleases {
		all = append(all, r.At)
	}
	for _, t := range s.Targets {
		all = append(all, t.From)
	}
	for _, o := range s.Orders {
		all = append(all, o.At, o.LiftAt)
		if o.Kind == "skip" || o.Kind == "freeze" {
			all = append(all, o.Until)
		}
	}
	for _, rule := range s.Brakes {
		for _, f := range rule.Freezes {
			all = append(all, f.Until)
		}
	}
	for _, slip := range s.Slips {
		all = append(all, slip.From, slip.Until)
	}
	for _, o := range s.Outages {
		all = append(all, o.Until)
	}
	for _, c := range s.Cordons {
		all = append(all, c.Until)
	}
	for _, b := range s.Breakdowns {
		all = append(all, b.From, b.Until)
	}
	for _, t := range s.Troubles {
		all = append(all, t.Until)
	}
	slices.SortFunc(all, time.Time.Compare)
	return all
}

// due reports whether to make a pass now. It is asked once in each Interval.
func (p *pacer) due(now time.Time) bool {
	p.listen(now)
	happens := false
	for ; len(p.moments) > 0 && !p.moments[0].After(now); p.moments = p.moments[1:] {
		happens, p.stirred = true, now
	}
	due := happens || now.Sub(p.logged) <= echo || now.Sub(p.passed) >= heartbeat || p.upgrading() || p.meetsSlot(now)
	if due {
		p.passed = now
	}
	return due
}

func (p *pacer) listen(now time.Time) {
	for _, e := range p.world.Sim.EventsFrom(p.taken) {
		p.fleet.take(e)
		p.taken++
		p.logged, p.stirred = now, now
	}
}

func (p *pacer) where(keep func(*member) bool) (found []*member) {
	for _, r := range p.fleet.rollouts {
		found = append(found, r.where(keep)...)
	}
	return found
}

func (p *pacer) upgrading() bool {
	return p.where(func(m *member) bool { return len(m.bookings) > 0 }) != nil
}

// meetsSlot takes the clusters that lack the newest release in turn, whatever holds them.
func (p *pacer) meetsSlot(now time.Time) bool {
	if now.Sub(p.stirred) > patience || now.Sub(p.passed) < lull {
		return false
	}
	behind := p.where(func(m *member) bool {
		return slices.ContainsFunc(m.releases(now), func(version string) bool { return below(m.runs(), version) })
	})
	if behind == nil || !behind[p.turn%len(behind)].hasSlot(now) {
		return false
	}
	p.turn++
	return true
}

// hasSlot reports whether the member's schedule lets a pass at this time book it.
func (m *member) hasSlot(at time.Time) bool {
	from, until := at.Add(6*time.Minute), at.Add(Interval)
	switch {
	case m.Provider == "":
	case m.brakes().Window > 0:
		from, until = at.Add(-Interval), at
	default:
		from, until = at.Add(-slotGrace), at
	}
	_, found := m.Schedule.first(from, until, m.zone())
	return found
}
