package plan

// Watched returns the members whose upgrades a pass must read: those that have
// somewhere to go, those that share a mutex with one, and those last seen with
// a booking, by the ledger or by the caller. Where old upgrades stay listed,
// all are read, since those are cleared anywhere. Where writing starts the upgrade, the list has shown them.
func Watched(r *Rollout, booked map[*Member]bool) []*Member {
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
		wanted := m.Traits.ListsOldUpgrades || m.Traits.StartsWhenWritten() || m.Behind() || booked[m] || len(m.Memory.Intents)+len(m.Memory.Seen) > 0
		for key := range r.held(m) {
			wanted = wanted || contested[key]
		}
		if wanted {
			watched = append(watched, m)
		}
	}
	return watched
}

// MayBeWithdrawn reports whether the member may have a booking that a brake would cancel.
func (m *Member) MayBeWithdrawn() bool {
	return m.Terms.WithdrawAny || len(m.Memory.Intents)+len(m.Memory.Seen) > 0
}

func (p *pass) need(m *Member, topic Topic) {
	if n := (Need{Member: m, Topic: topic}); !p.needed[n] {
		p.needed[n] = true
		p.Needs = append(p.Needs, n)
	}
}

// bookingConfirmed reports whether all that permits a booking was read in this
// pass. It asks for what was not.
func (p *pass) bookingConfirmed(a Action) bool {
	m := a.Member
	confirmed := p.idleConfirmed(m, true)
	confirmed = p.inspected(m) && confirmed
	// A gate that has been agreed to since may open a higher version than this one.
	if m.Agreed.Remembered() && a.Kind != UpgradeNodePool && m.EntersMinor() {
		p.need(m, NeedAgreed)
		confirmed = false
	}
	// A pool follows its own control plane, whatever other sectors run.
	if a.Kind == UpgradeNodePool || m.Policy.Sector == "" {
		return confirmed
	}
	for _, w := range m.Policy.Workloads {
		for _, s := range p.earlierSectors(m.Policy.Sector, w).stages {
			for _, earlier := range s.remembered {
				p.need(earlier, NeedPools)
				confirmed = false
			}
		}
	}
	return confirmed
}

// idleConfirmed reports whether this pass has read that the member is idle and,
// with peers, that it has room. It asks for what it has not.
func (p *pass) idleConfirmed(m *Member, peers bool) bool {
	confirmed := p.upgradesConfirmed(m)
	if peers {
		for key := range p.held(m) {
			confirmed = p.groupConfirmed(key) && confirmed
		}
	}
	return confirmed
}

// groupConfirmed is upgradesConfirmed for all under a mutex. It goes through them once, however many are booked.
func (p *pass) groupConfirmed(key mutex) bool {
	confirmed, known := p.confirmed[key]
	if !known {
		confirmed = true
		for _, peer := range p.room.group(key).holders {
			confirmed = p.upgradesConfirmed(peer) && confirmed
		}
		p.confirmed[key] = confirmed
	}
	return confirmed
}

func (p *pass) upgradesConfirmed(m *Member) bool {
	if m.Upgrades.Current() || m.Pools.Failed() {
		return true
	}
	p.need(m, NeedUpgrades)
	return false
}
