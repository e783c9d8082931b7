package plan

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"drover/internal/policy/rollout"
)

// The waits for room.
var (
	HoldMutex = define(Entry{
		Reason: "mutex", Rank: RankTurn + 2,
		Message: func(h Hold) string { return fmt.Sprintf("mutex %s is held by %s", h.Mutex, Names(h.Members)) },
		Advice:  explainFirst,
		Awaits:  func(h Hold) string { return "mutex " + h.Mutex },
	})
	HoldSectorLimit = define(Entry{
		Reason: "sector-limit", Rank: RankTurn + 1, Unit: AtATime,
		Message: limitMessage,
		Advice: func(h Hold, at Place) string {
			return "wait for one to finish, or raise " + at.setting(rollout.LabelSectorLimit+h.Sector, "the sector's maxParallelUpgrades")
		},
		Awaits: func(h Hold) string { return fmt.Sprintf("sector %s's limit of %g at a time", h.Sector, h.Need) },
	})
)

func limitMessage(h Hold) string {
	under := ""
	if h.Mutex != "" {
		under = " under mutex " + h.Mutex
	}
	return fmt.Sprintf("sector %s allows %s at a time%s, and %s %s busy", h.Sector, figure(h.Need), under, Names(h.Members), plural(len(h.Members), "is", "are"))
}

// mutex is a group of members that take turns. With a sector, it is the part of
// the group that the sector's limit applies to; with no name, that sector's
// members that have no mutex. Names are in lower case, so that two spellings are one mutex.
type mutex struct {
	sector, name string
}

func (r *Rollout) limit(m *Member) *rollout.Limit { return r.Settings.Sectors[m.Policy.Sector].Limit }

// awaited yields the groups in which the member needs room.
func (r *Rollout) awaited(m *Member) iter.Seq[mutex] {
	return func(yield func(mutex) bool) {
		sector := ""
		if r.limit(m) != nil {
			sector = m.Policy.Sector
		}
		if sector != "" && len(m.Policy.Mutexes) == 0 {
			yield(mutex{sector: sector})
		}
		for _, name := range m.Policy.Mutexes {
			if !yield(mutex{sector, strings.ToLower(name)}) {
				return
			}
		}
	}
}

// held yields the groups in which the member counts while it is busy.
func (r *Rollout) held(m *Member) iter.Seq[mutex] {
	return func(yield func(mutex) bool) {
		for key := range r.awaited(m) {
			if !yield(key) || key.sector != "" && key.name != "" && !yield(mutex{name: key.name}) {
				return
			}
		}
	}
}

// room tracks who is busy under each mutex as a pass books.
type room struct {
	rollout *Rollout
	now     time.Time
	busy    map[mutex][]*Member
	// sorted is how many were busy when they were last put in order.
	sorted map[mutex]int
	// restarted are those with a failed check that this pass books again.
	restarted map[*Member]bool
	// groups is filled on first use: most passes never need it.
	groups map[mutex]*group
}

// group is all who count under a mutex while they are busy.
type group struct {
	holders []*Member
	// size is how many clusters they stand for.
	size int
}

func newRoom(r *Rollout, now time.Time) room {
	rm := room{rollout: r, now: now, busy: map[mutex][]*Member{}, restarted: map[*Member]bool{}, sorted: map[mutex]int{}}
	planned := map[*Member]bool{}
	for _, n := range r.Neighbours {
		for _, m := range n.Planned {
			planned[m] = true
		}
	}
	rm.eachHolder(func(m *Member) bool { return m.busy(now) || planned[m] }, func(m *Member, key mutex) {
		rm.busy[key] = append(rm.busy[key], m)
	})
	return rm
}

// eachHolder visits the groups that the chosen members count in, the neighbours' members too.
func (rm *room) eachHolder(chosen func(*Member) bool, visit func(*Member, mutex)) {
	r := rm.rollout
	each := func(members []*Member, sharesSectors bool) {
		for _, m := range members {
			if !chosen(m) {
				continue
			}
			for key := range r.held(m) {
				if sharesSectors || key.sector == "" {
					visit(m, key)
				}
			}
		}
	}
	each(r.Members, true)
	for _, n := range r.Neighbours {
		each(n.Members, r.ID.sharesSectors(n.ID))
	}
}

func (rm *room) take(m *Member) {
	if m.FailedChecks() {
		rm.restarted[m] = true
		return
	}
	for key := range rm.rollout.held(m) {
		rm.busy[key] = append(rm.busy[key], m)
	}
}

// rivals returns who is busy in a group, as a member sees it. Those that only a failed check keeps there
// make room for each other, or none of them could take the release that mends it.
func (rm *room) rivals(m *Member, key mutex) []*Member {
	if !m.FailedChecks() {
		return rm.busy[key]
	}
	return without(rm.busy[key], func(other *Member) bool {
		return other == m || other.FailedChecks() && !other.engaged(rm.now) && !rm.restarted[other]
	})
}

func (rm *room) group(key mutex) group {
	if rm.groups == nil {
		rm.groups = map[mutex]*group{}
		rm.eachHolder(func(*Member) bool { return true }, func(m *Member, key mutex) {
			g := rm.groups[key]
			if g == nil {
				// Room for a small group saves most of the growing.
				g = &group{holders: make([]*Member, 0, 8)}
				rm.groups[key] = g
			}
			g.holders, g.size = append(g.holders, m), g.size+m.count()
		})
	}
	if g := rm.groups[key]; g != nil {
		return *g
	}
	return group{}
}

// has reports whether the member, which is not busy itself, may start.
func (rm *room) has(m *Member, why *holds) bool {
	if len(rm.busy) == 0 {
		return true
	}
	free := true
	for key := range rm.rollout.awaited(m) {
		free = rm.underLimit(m, key, why) && free
		free = rm.freeElsewhere(m, key, why) && free
		if !free && why == nil {
			break
		}
	}
	return free
}

func (rm *room) underLimit(m *Member, key mutex, why *holds) bool {
	busy, reason, allowed := rm.rivals(m, key), HoldMutex, 1
	if len(busy) > 0 && key.sector != "" {
		reason, allowed = HoldSectorLimit, rm.rollout.limit(m).Of(rm.group(key).size)
	}
	if len(busy) < allowed {
		return true
	}
	if why != nil {
		rm.sort(m, key, busy)
		why.add(Hold{Reason: reason, Mutex: m.spelling(key), Sector: key.sector, Need: float64(allowed), Members: slices.Clip(busy)})
	}
	return false
}

// sort puts a member's rivals in order, unless they still are from an earlier member's hold.
func (rm *room) sort(m *Member, key mutex, rivals []*Member) {
	if m.FailedChecks() {
		slices.SortFunc(rivals, byName)
	} else if rm.sorted[key] != len(rivals) {
		slices.SortFunc(rivals, byName)
		rm.sorted[key] = len(rivals)
	}
}

// freeElsewhere reports whether no other sector is busy under a mutex: a limit widens it within its own sector only.
func (rm *room) freeElsewhere(m *Member, key mutex, why *holds) bool {
	anywhere := rm.rivals(m, mutex{name: key.name})
	if key.name == "" || len(anywhere) == len(rm.rivals(m, key)) {
		return true
	}
	if why != nil {
		others := without(anywhere, func(other *Member) bool { return slices.Contains(rm.busy[key], other) })
		slices.SortFunc(others, byName)
		why.add(Hold{Reason: HoldMutex, Mutex: m.spelling(key), Need: 1, Members: others})
	}
	return false
}

// spelling returns a mutex's name as the member's policy has it.
func (m *Member) spelling(key mutex) string {
	for _, name := range m.Policy.Mutexes {
		if strings.EqualFold(name, key.name) {
			return name
		}
	}
	return key.name
}
