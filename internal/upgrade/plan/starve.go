package plan

import (
	"fmt"
	"slices"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// leftEarly is how many versions the canaries must have left half soaked for that to be no accident.
const leftEarly = 3

// Starvation is the clusters of a workload that wait for soak which its canaries do not stay to give.
type Starvation struct {
	Workload string
	Members  []*Member
	// Ahead is the highest version that the workload runs.
	Ahead version.Version
	// Stranded is set where no canary can ever run what they are offered. Next is the highest such version.
	Stranded bool
	Next     version.Version
}

// Starving finds the workloads that starve.
func Starving(standings []Standing) (found []Starvation) {
	hungry := map[*Member]hunger{}
	// lowest is the version of the last cluster that can still move, and highest that of the first.
	lowest, highest := map[string]version.Version{}, map[string]version.Version{}
	for _, s := range standings {
		m := s.Member
		if h, is := hungerOf(s); is {
			hungry[m] = h
			continue
		}
		for _, w := range m.Policy.Workloads {
			if low, known := lowest[w]; !m.Version.IsZero() && (!known || m.Version.Less(low)) {
				lowest[w] = m.Version
			}
			if highest[w].Less(m.Version) {
				highest[w] = m.Version
			}
		}
	}

	for _, s := range standings {
		h, is := hungry[s.Member]
		stranded := is && !h.fed && h.next.Less(lowest[h.workload])
		if !stranded && (h.left < leftEarly || s.Member.Terms.Soak.Stay) {
			continue
		}
		i := slices.IndexFunc(found, func(f Starvation) bool { return f.Workload == h.workload && f.Stranded == stranded })
		if i < 0 {
			i, found = len(found), append(found, Starvation{Workload: h.workload, Ahead: highest[h.workload], Stranded: stranded, Next: h.next})
		}
		found[i].Members = append(found[i].Members, s.Member)
	}
	return found
}

// hunger describes a member that lacks soak for every version that it could take.
type hunger struct {
	workload string
	next     version.Version
	// fed is set where some cluster is adding to one of them, and left counts those that have a little and get no more.
	fed  bool
	left int
}

func hungerOf(s Standing) (h hunger, is bool) {
	for _, c := range s.Candidates {
		if c.Blocked {
			continue
		}
		i := slices.IndexFunc(s.Holds, func(hold Hold) bool {
			return (hold.Reason == HoldSoaking || hold.Reason == HoldMinAge) && hold.Version.Equal(c.Version)
		})
		if i < 0 {
			return hunger{}, false
		}
		lack := s.Holds[i]
		h.workload, h.next = lack.Workload, c.Version
		h.fed = h.fed || !lack.Until.IsZero()
		h.left += one(lack.Until.IsZero() && lack.Have > 0)
	}
	return h, !h.next.IsZero()
}

// Message says who starves, and what ends it.
func (s Starvation) Message(at Place) string {
	who := fmt.Sprintf("workload %s starves: %s %s for soak", s.Workload, Names(s.Members), plural(len(s.Members), "waits", "wait"))
	target := fmt.Sprintf("the rule `target: {version: \"%s\"}`", s.Ahead.Minor())
	if !s.Stranded {
		return fmt.Sprintf("%s, and its canaries leave each version before that is reached. They stay long enough with %s, or with `soak: {stay: true}`", who, target)
	}
	text := fmt.Sprintf("%s that nobody can give, since its canaries have gone on to %s. ", who, s.Ahead)
	if s.Members[0].Terms.Target.IsZero() {
		text += "With " + target + ", canaries stay until the others can follow. "
	}
	return text + fmt.Sprintf("To let the first of those behind go on without soak: %s --soak 0 --until 7d --reason TEXT",
		at.order(brake.OrderExpedite, s.Next, at.only()))
}
