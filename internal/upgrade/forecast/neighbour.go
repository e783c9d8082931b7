package forecast

import "drover/internal/upgrade/plan"

// linkNeighbours tells the runs of one organization of those that they share mutexes with.
func linkNeighbours(runs []*run) {
	for _, r := range runs {
		for _, other := range runs {
			if r.ID.SharesMutexes(other.ID) && !r.source.Stopped && !other.source.Stopped {
				r.neighbours = append(r.neighbours, other)
			}
		}
	}
}

// readNeighbours gives the rollout its neighbours' members as the forecast has them by now.
// A neighbour that is not played keeps its halts, and no members: nothing would ever free their mutexes.
func (r *run) readNeighbours() {
	for i := range r.Neighbours {
		n := &r.Neighbours[i]
		n.Members, n.Planned = nil, nil
		for _, other := range r.neighbours {
			if other.ID != n.ID {
				continue
			}
			n.Members = other.Members
			if other.begun {
				n.Members = other.membersFor(nil)
			}
		}
	}
}

// member returns the cluster of a member, which may be a neighbour's; nil for a sleeper.
func (r *run) member(m *plan.Member) *cluster {
	for _, other := range append([]*run{r}, r.neighbours...) {
		if c := other.byMember[m]; c != nil {
			return c
		}
	}
	return nil
}
