package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"drover/internal/policy/brake"
)

// HoldStuck is an upgrade that is past its time limit.
var HoldStuck = define(Entry{
	Reason: "stuck", Rank: RankMember,
	Message: stuckMessage,
	Advice:  always("look at the cluster's operators and nodes; it keeps its mutexes until the upgrade ends"),
})

func stuckMessage(h Hold) string {
	text := "the upgrade"
	if h.Pool != "" {
		text += " of node pool " + h.Pool
	}
	text += fmt.Sprintf(" to %s is stuck: it has not ended since %s", h.Upgrade.Version, When(h.Since))
	if h.Upgrade.Detail != "" {
		text += " (" + h.Upgrade.Detail + ")"
	}
	if len(h.Members) > 0 {
		text += fmt.Sprintf("; %s %s behind it", Names(h.Members), plural(len(h.Members), "waits", "wait"))
	}
	return text
}

// dueSince returns the upgrade's slot, if that has passed.
func (u Upgrade) dueSince(now time.Time) time.Time {
	if u.Automatic || u.NextRun.After(now) {
		return time.Time{}
	}
	return u.NextRun
}

// stuckSince also counts an upgrade that is long past its slot and has not begun.
func (m *Member) stuckSince(u Upgrade, began, now time.Time) (since time.Time, stuck bool) {
	since = cmp.Or(began, u.dueSince(now))
	return since, !u.over() && !since.IsZero() && now.Sub(since) >= m.stuckAfter()
}

func (m *Member) stuckAfter() time.Duration {
	return cmp.Or(m.Terms.StuckAfter, brake.DefaultStuckAfter)
}

// stuckHold returns the hold for a listed upgrade that is past its time limit.
func (p *pass) stuckHold(m *Member, u *Upgrade) (Hold, bool) {
	var began time.Time
	if s := m.Memory.seen(*u); s != nil {
		began = s.Began
	}
	since, stuck := m.stuckSince(*u, began, p.now)
	return Hold{Reason: HoldStuck, Upgrade: u, Pool: u.Pool, Own: m.Memory.owns(*u), Since: since}, stuck
}

// noteQueues tells each stuck upgrade who waits behind it.
func noteQueues(standings []Standing) {
	queues := map[*Member][]*Member{}
	for _, s := range standings {
		if s.Status == Stuck {
			queues[s.Member] = nil
		}
	}
	if len(queues) == 0 {
		return
	}
	// Holds share their lists, so each is searched once.
	type list struct {
		first **Member
		n     int
	}
	stuckIn := map[list][]*Member{}
	for _, s := range standings {
		for _, h := range s.Holds {
			if len(h.Members) == 0 || !h.Queues() && h.Reason != HoldSector {
				continue
			}
			key := list{&h.Members[0], len(h.Members)}
			if _, searched := stuckIn[key]; !searched {
				stuckIn[key] = without(h.Members, func(m *Member) bool { _, stuck := queues[m]; return !stuck })
			}
			for _, stuck := range stuckIn[key] {
				queues[stuck] = append(queues[stuck], s.Member)
			}
		}
	}
	for _, s := range standings {
		for i := range s.Holds {
			if s.Holds[i].Reason == HoldStuck {
				s.Holds[i].Members = slices.Compact(slices.Clone(queues[s.Member]))
			}
		}
	}
}
