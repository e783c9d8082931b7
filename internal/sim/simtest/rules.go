package simtest

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"drover/internal/sim/ocmsim"
)

// Each rule here returns why a member may not take a version, or "" if it may.

const day = 24 * time.Hour

func (m *member) blocked(version string) string {
	addon := m.rollout.addon
	if addon != "" {
		version = addon + "/" + version
	}
	for _, pattern := range slices.Concat(m.rollout.org.Blocked, m.Blocked) {
		counts := addon == "" || strings.HasPrefix(strings.TrimPrefix(pattern, "^"), addon+"/")
		if counts && regexp.MustCompile(pattern).MatchString(version) {
			return "blocked by " + pattern
		}
	}
	return ""
}

// blockedChannel says why a member has no use for a channel.
func (m *member) blockedChannel(channel string) string {
	_, target, _ := strings.Cut(channel, "-")
	for patch := range 200 {
		if m.blocked(fmt.Sprintf("%s.%d", target, patch)) == "" {
			return ""
		}
	}
	return "all of " + target + " is blocked"
}

func (m *member) soaked(version, workload string) time.Duration {
	total := m.rollout.soak[soakKey{version, workload}]
	for _, publisher := range m.rollout.publishers {
		total += publisher.soak[soakKey{version, workload}]
	}
	return total
}

func (m *member) unsoaked(version string, at, slot time.Time) string {
	needed, _ := m.demand(version, at, slot)
	for _, workload := range m.Workloads {
		if soaked := m.soaked(version, workload); soaked < needed {
			return fmt.Sprintf("it has soaked %s of %s for %s", soaked, needed, workload)
		}
	}
	return ""
}

func (r *rollout) where(keep func(*member) bool) (found []*member) {
	for _, m := range r.members {
		if keep(m) {
			found = append(found, m)
		}
	}
	return found
}

func (m *member) overtakesPublisher(version string) string {
	if m.Sector == "" {
		return ""
	}
	for _, workload := range m.Workloads {
		var same, all []*member
		for _, publisher := range m.rollout.publishers {
			same = append(same, publisher.where(func(o *member) bool { return slices.Contains(o.Workloads, workload) })...)
			all = append(all, publisher.members...)
		}
		if same == nil {
			same = all
		}
		for _, o := range same {
			// An inheritor may hear late that a skip is over.
			at := m.rollout.replay.at
			if below(o.countsAs(), version) && !o.skipped(at) && !o.skipped(at.Add(-Interval)) {
				return fmt.Sprintf("%s of publisher %s runs %s", o.Name, o.rollout.org.ID, o.countsAs())
			}
		}
	}
	return ""
}

func (m *member) crowded() string {
	peers := m.rollout.members
	if other := m.rollout.neighbour; other != nil {
		peers = slices.Concat(peers, other.members)
	}
	for _, o := range peers {
		shares := slices.ContainsFunc(o.Mutexes, func(mutex string) bool { return slices.Contains(m.Mutexes, mutex) })
		if shares && o.Sector != m.Sector && o.keepsOut(m) {
			return o.Name + " of another sector is busy, and shares a mutex"
		}
	}

	sector := m.rollout.org.sector(m.Sector)
	limited, mutexes := sector.Limit > 0, m.Mutexes
	if limited && len(mutexes) == 0 {
		mutexes = []string{""}
	}
	for _, mutex := range mutexes {
		sharers := slices.DeleteFunc(slices.Clone(peers), func(o *member) bool {
			under := slices.Contains(o.Mutexes, mutex) || mutex == "" && len(o.Mutexes) == 0
			return o.Sector != m.Sector || !under
		})
		limit := sector.Limit
		if sector.Percent {
			limit = int(math.RoundToEven(float64(limit*len(sharers)) / 100))
		}
		limit = max(limit, 1)
		busy := slices.DeleteFunc(sharers, func(o *member) bool { return o == m || !o.keepsOut(m) })
		if len(busy) >= limit {
			return fmt.Sprintf("mutex %q has %d of %d busy, among them %s", mutex, len(busy), limit, busy[0].Name)
		}
	}
	return ""
}

func (m *member) offSchedule(e ocmsim.Event) string {
	const lead, horizon = 6 * time.Minute, 2 * time.Hour
	brakes, zone := m.brakes(), m.zone()
	switch hurried, _ := m.lane(e); {
	case hurried || brakes.Window > 0:
	case m.Provider != "":
		return m.outsideSlot(e.At, zone)
	case e.NodePool != "" && !brakes.PoolsKeepSchedule:
		if e.NextRun.Sub(e.At) > lead+time.Minute {
			return "a node pool is booked for " + e.NextRun.Format(time.RFC3339)
		}
	case e.Addon != "":
		if _, due := m.Schedule.first(e.At.Add(time.Minute), e.At.Add(10*time.Minute), zone); !due {
			return fmt.Sprintf("%q has no slot within 10 minutes", m.Schedule)
		}
	default:
		// The slot was chosen a little before the booking arrived, so it may be under 6 minutes away.
		slot, _ := m.Schedule.first(e.NextRun.Add(-time.Second), e.NextRun, zone)
		earliest, due := m.Schedule.first(e.At.Add(lead), e.At.Add(horizon), zone)
		if !slot.Equal(e.NextRun) || slot.After(e.At.Add(horizon)) || due && earliest.Before(slot) {
			return fmt.Sprintf("%s is not the next slot of %q", e.NextRun.Format(time.RFC3339), m.Schedule)
		}
	}
	return ""
}

// openGates returns the gates on the way to a version that have no agreement.
func (p *replay) openGates(m *member, version string) (open []ocmsim.Gate) {
	if m.rollout.addon != "" || minor(version) == minor(m.version) {
		return nil
	}
	for _, g := range m.gates() {
		forSTS := g.STSOnly || g.Label == GateSTS
		if g.Minor == minor(version) && (m.STS || !forSTS) && !p.agreed[m.Name][g.ID] {
			open = append(open, g)
		}
	}
	return open
}

func minor(version string) string {
	v := semver.MustParse(version)
	return fmt.Sprintf("%d.%d", v.Major(), v.Minor())
}
