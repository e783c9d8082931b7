package plan

// Watched returns the members whose upgrades a pass must read: those that have
// somewhere to go, those that share a mutex with one, and those that drover has
// business with. An add-on's are all read, since old plans are cleared anywhere.
func Watched(r *Rollout) []*Member {
	contested := map[mutex]bool{}
	for _, m := range r.Members {
		if m.Behind() {
			for key := range r.held(m) {
				contested[key] = true
			}
		}
	}
	var watched []*Member
	for _, m := range r.Members {
		wanted := r.ID.Kind == Addons || m.Behind() || len(m.Memory.Intents)+len(m.Memory.Seen) > 0
		for key := range r.held(m) {
			wanted = wanted || contested[key]
		}
		if wanted {
			watched = append(watched, m)
		}
	}
	return watched
}

func (p *pass) need(m *Member, topic Topic) {
	if n := (Need{m, topic}); !p.needed[n] {
		p.needed[n] = true
		p.Needs = append(p.Needs, n)
	}
}

// upgradesAsked reports whether it is known that the member is idle and, with
// peers, that it has room. It asks for what is missing.
func (p *pass) upgradesAsked(m *Member, peers bool) bool {
	asked := true
	ask := func(other *Member) {
		if !other.Upgrades.Asked() && !other.Pools.Failed() {
			p.need(other, NeedUpgrades)
			asked = false
		}
	}
	ask(m)
	if peers {
		for key := range p.awaited(m) {
			for _, peer := range p.room.holders(key) {
				ask(peer)
			}
		}
	}
	return asked
}
