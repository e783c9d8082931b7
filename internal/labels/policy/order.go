package policy

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"drover/internal/policy/desired"
	"drover/internal/policy/rollout"
)

// OCM writes one label at a time, and the scheduler may look between any two writes. So each state on
// the way is invalid, which holds the cluster, or is as strict as the old policy or as the new one.

// EditHold is the block that holds a cluster while both its schedule and its sector change:
// the new one of either with the old one of the other is nobody's policy.
const EditHold = ".*|drover-edit-in-progress"

// phase orders the writes of all owners.
type phase int

const (
	// tighten writes make the old policy stricter.
	tighten phase = iota
	// swap writes replace a value with one that is neither stricter nor looser.
	swap
	// loosen writes take away what the new policy does not have.
	loosen
	// release writes lift what held the cluster meanwhile.
	release
)

// step is one write. Within a phase, a lower rank goes first.
type step struct {
	phase phase
	rank  int
	Difference
}

func (e *clusterEditor) clusterSteps(before, after Labels, diff []Difference) []step {
	var steps []step
	switch {
	case !desired.HasPolicy(after):
		return deletionSteps(diff)
	case !desired.HasPolicy(before) || e.check("", before).Failed():
		steps = e.repairSteps(after, diff)
	default:
		steps = editSteps(before, after, diff)
	}
	// An early sector is filled before it is left, so that later ones never find it empty.
	depth := depths(e.settings.Sectors)
	for i, s := range steps {
		if s.Key == rollout.LabelSector {
			steps[i].rank = len(depth)
			if s.New != nil {
				steps[i].rank = depth[*s.New]
			}
		}
	}
	return steps
}

// deletionSteps make the policy invalid first. The sector and mutexes, which hold others back, go last.
func deletionSteps(diff []Difference) []step {
	var steps []step
	for _, d := range diff {
		s := step{phase: loosen, Difference: d}
		switch d.Key {
		case rollout.LabelSchedule:
			s.phase = tighten
		case rollout.LabelSector, rollout.LabelMutexes:
			s.phase = release
		}
		steps = append(steps, s)
	}
	return steps
}

// repairSteps keep a new or invalid policy invalid until its last write.
func (e *clusterEditor) repairSteps(after Labels, diff []Difference) []step {
	steps, held := make([]step, len(diff)), false
	for i, d := range diff {
		steps[i] = step{phase: swap, Difference: d}
		allButThis := copyOf(after)
		store(allButThis, d.Key, d.Old)
		if !held && e.check("", allButThis).Failed() {
			steps[i].phase, held = release, true
		}
	}
	return steps
}

func editSteps(before, after Labels, diff []Difference) []step {
	var steps []step
	swaps := 0
	for _, d := range diff {
		switch d.Key {
		case rollout.LabelSchedule, rollout.LabelSector:
			steps = append(steps, step{phase: swap, Difference: d})
			swaps++
		case rollout.LabelSoakDays:
			old, _ := strconv.Atoi(plainDays(before[d.Key]))
			now, _ := strconv.Atoi(plainDays(after[d.Key]))
			s := step{phase: tighten, Difference: d}
			if now < old {
				s.phase = loosen
			}
			steps = append(steps, s)
		default:
			steps = append(steps, listSteps(d)...)
		}
	}
	// An edit that is resumed may still have its hold, which then has to go last.
	const key = rollout.LabelBlockedVersions
	if swaps < 2 && !slices.Contains(items(before[key]), EditHold) {
		return steps
	}
	steps = slices.DeleteFunc(steps, func(s step) bool { return s.Key == key })
	hold := new(strings.Join(union(items(before[key]), items(after[key]), List{EditHold}), ","))
	steps = append(steps, step{tighten, -1, Difference{key, lookup(before, key), hold}}, step{release, 0, Difference{key, hold, lookup(after, key)}})
	return slices.DeleteFunc(steps, func(s step) bool { return same(s.Old, s.New) })
}

// listSteps change a list in which every item is a brake: the new items are added before the old ones go.
func listSteps(d Difference) []step {
	var old, now string
	take(&old, d.Old)
	take(&now, d.New)
	switch {
	case d.New != nil && len(without(items(old), items(now))) == 0:
		return []step{{phase: tighten, Difference: d}}
	case len(without(items(now), items(old))) == 0:
		return []step{{phase: loosen, Difference: d}}
	}
	both := new(strings.Join(union(items(old), items(now)), ","))
	return []step{{phase: tighten, Difference: Difference{d.Key, d.Old, both}}, {phase: loosen, Difference: Difference{d.Key, both, d.New}}}
}

// orgSteps give a sector its dependencies before anything else declares it, and take them away after.
// Where old and new dependencies form a loop, the rollout stands still until the old ones are gone.
func orgSteps(before, after Labels, diff []Difference) []step {
	if len(diff) == 1 {
		return []step{{phase: swap, Difference: diff[0]}}
	}
	oldDepth := depths(desired.ParseOrgLabels("", before).Settings.Sectors)
	newDepth := depths(desired.ParseOrgLabels("", after).Settings.Sectors)
	var steps []step
	for _, d := range diff {
		name, isDeps := strings.CutPrefix(d.Key, rollout.LabelSectorDeps)
		switch {
		case isDeps:
			for _, s := range listSteps(d) {
				s.rank = newDepth[name]
				if s.phase == loosen {
					s.rank = -oldDepth[name]
				}
				steps = append(steps, s)
			}
		case d.Old != nil && desired.ParseOrgLabels("", Labels{d.Key: *d.Old}).Problems.Failed():
			steps = append(steps, step{phase: release, Difference: d})
		default:
			// Even a new limit can loosen: it lets that many clusters share a mutex.
			steps = append(steps, step{phase: swap, Difference: d})
		}
	}
	return steps
}

// depths gives each sector the length of its longest chain of dependencies.
func depths(sectors map[string]rollout.Sector) map[string]int {
	known := map[string]int{}
	var of func(string) int
	of = func(name string) int {
		depth, done := known[name]
		if !done {
			for _, on := range sectors[name].DependsOn {
				depth = max(depth, of(on)+1)
			}
			known[name] = depth
		}
		return depth
	}
	for name := range sectors {
		of(name)
	}
	return known
}

type write struct {
	step
	change *Change
}

// writes returns the steps of all changes in the order in which to send them.
func (p *Plan) writes() []write {
	var all []write
	for _, c := range p.Changes {
		for _, s := range c.steps {
			all = append(all, write{s, c})
		}
	}
	slices.SortStableFunc(all, func(a, b write) int { return cmp.Or(cmp.Compare(a.phase, b.phase), cmp.Compare(a.rank, b.rank)) })
	return all
}
