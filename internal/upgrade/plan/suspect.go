package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// HoldSuspected is a version that may be about to be halted.
var HoldSuspected = define(Entry{
	Reason: "suspected", Rank: RankPerson, Clears: AtUntil,
	Message: func(h Hold) string {
		return fmt.Sprintf("%s may have failed on %s; it is held until that is known", h.Version, Names(h.Members))
	},
})

// suspicion is an upgrade that will count as failed unless a later read clears it.
type suspicion struct {
	member         *Member
	version        version.Version
	since, verdict time.Time
}

func suspicions(members []*Member) (found []suspicion) {
	for _, m := range members {
		if s := m.Memory.vanished(); s != nil {
			found = append(found, suspicion{m, s.Version, s.Missed, s.Missed.Add(vanishGrace)})
		}
		for _, s := range m.Memory.Seen {
			if s.Failing && !s.Over {
				found = append(found, suspicion{m, s.Version, s.FailingSince, s.FailingSince.Add(failingGrace)})
			}
		}
		for _, p := range m.Memory.Probations {
			for _, since := range p.Errors {
				found = append(found, suspicion{m, p.Version, since, since.Add(cmp.Or(m.Terms.Halt.UnhealthyFor, brake.DefaultUnhealthyFor))})
			}
		}
	}
	return found
}

// unsuspected keeps new bookings from a version while a verdict that would halt it is open.
func (p *pass) unsuspected(m *Member, v version.Version, why *holds) bool {
	if len(p.suspects) == 0 {
		return true
	}
	resumed := p.resumed(m, v, "")
	failures := since(p.failures(), v, resumed)
	hold := Hold{Reason: HoldSuspected, Version: v}
	for _, s := range p.suspects {
		if s.version.Equal(v) && s.since.After(resumed) {
			failures, hold.Members = append(failures, Failure{ClusterID: s.member.ID}), append(hold.Members, s.member)
			hold.Until = later(hold.Until, s.verdict)
		}
	}
	failed := clustersOf(failures)
	if !slices.ContainsFunc(hold.Members, func(suspect *Member) bool { return failed >= budget(suspect, p.budget) }) {
		return true
	}
	slices.SortFunc(hold.Members, byName)
	hold.Members = slices.Compact(hold.Members)
	why.add(hold)
	return false
}
