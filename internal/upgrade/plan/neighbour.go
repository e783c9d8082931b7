package plan

import (
	"slices"
	"time"
)

// Neighbour is another rollout of the same organization or fleet. Its busy members hold their mutexes here too.
type Neighbour struct {
	ID      ID
	Members []*Member
	// Planned are those that a plan has booked there. In an apply, their intents make them busy.
	Planned  []*Member
	Failures Fact[[]Failure]
}

// SharesMutexes reports whether two rollouts of one organization are neighbours. An add-on's rollout keeps its own mutexes.
func (id ID) SharesMutexes(other ID) bool { return id != other && id.Addon == "" && other.Addon == "" }

// sharesSectors holds for the streams of one fleet, over which a sector's limit counts.
func (id ID) sharesSectors(other ID) bool { return id.Kind == other.Kind }

// SharesHalts reports whether a version that fails in one of two neighbours is halted in the other.
func (id ID) SharesHalts(other ID) bool { return id.Stream == other.Stream }

// failures returns the rollout's own, and those of the neighbours whose halts it shares.
func (r *Rollout) failures() []Failure {
	all := slices.Clip(r.Failures)
	for _, n := range r.Neighbours {
		if r.ID.SharesHalts(n.ID) {
			all = append(all, n.Failures.Value...)
		}
	}
	return all
}

// peers returns the rollout's members, and those of the neighbours whose halts it shares.
func (r *Rollout) peers() []*Member {
	all := slices.Clip(r.Members)
	for _, n := range r.Neighbours {
		if r.ID.SharesHalts(n.ID) {
			all = append(all, n.Members...)
		}
	}
	return all
}

// Unexpired returns what still counts of a memory that this pass will not settle, since it only looks on.
func (m Memory) Unexpired(now time.Time) Memory {
	return Memory{
		Intents:  without(m.Intents, func(in Intent) bool { return now.After(in.deadline()) }),
		Roles:    without(m.Roles, func(j RoleJob) bool { return now.Sub(j.Started) > roleJobLife }),
		GateWait: m.GateWait,
		Proof:    m.Proof,
	}
}
