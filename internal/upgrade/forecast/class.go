package forecast

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
)

// cluster is a member as the forecast changes it.
type cluster struct {
	plan.Member
	// first is the member as it was read.
	first *plan.Member
	run   *run
	// shape is all about it that the planner reads and that never changes, and outwardShape the part that bears on other clusters.
	shape, outwardShape string
	// seen are the versions that were seen on offer from where it stands.
	seen    []version.Version
	standIn *standIn
	// class is nil while it is busy.
	class   *class
	joined  time.Time
	flights int
	// parked is set where it is busy for good.
	parked bool
	hops   []*hop
	// waited is what held its next hop, kept across the steps before a booking.
	waited obstacle
}

// class is idle clusters that differ only in name. If one of them does not act in a pass, no later one does.
type class struct {
	key string
	// switches is set where its channel is due to change.
	switches bool
	// clusters are in the order of their turns.
	clusters []*cluster
	// wake is when it next needs a turn, unless something happens; nothing can bring that before asleep.
	wake, asleep time.Time
	// queued is the mutex or limit that it waits for, if any. Only a place there can help it.
	queued *line
	// behind are stand-ins of earlier sectors that keep it from every version. It needs no turn until one of them has emptied.
	behind []*standIn
	// obstacles are the last holds seen on each version.
	obstacles map[string]obstacle
	// queue is the last wait for room, which is on every version.
	queue obstacle
}

// standIn is clusters that are the same to every other cluster's turn.
type standIn struct {
	key    string
	member plan.Member
	// apart counts those of its size that the planner is given one by one.
	size, apart int
}

func (c *cluster) classKey() string {
	parts := []string{c.shape, c.Version.String(), c.Channel, c.NextChannel(), strings.Join(c.Agreed.Value, ",")}
	for _, v := range c.Available {
		parts = append(parts, v.String())
	}
	for _, pool := range c.Pools.Value {
		parts = append(parts, "pool", pool.Version.String())
		if pool.Version.Less(c.Version) {
			for _, v := range pool.Available {
				parts = append(parts, v.String())
			}
		}
	}
	if len(c.Risks)+len(c.Restrictions) > 0 {
		parts = append(parts, string(appendValue(appendValue(nil, reflect.ValueOf(c.Risks)), reflect.ValueOf(c.Restrictions))))
	}
	own := c.Memory
	if timings := own.Timings; len(timings.Cluster)+len(timings.Pool) > 0 {
		parts, own.Timings = append(parts, fmt.Sprint(timings)), plan.Timings{}
	}
	if !own.IsZero() {
		parts = append(parts, c.ID)
	}
	return strings.Join(parts, "\x00")
}

// addToClass puts an idle cluster into its class, which then gets a turn.
func (r *run) addToClass(c *cluster, now time.Time) {
	key := c.classKey()
	k := r.classByKey[key]
	if k == nil {
		k = &class{key: key, switches: c.NextChannel() != "", obstacles: map[string]obstacle{}}
		r.classByKey[key], r.classes = k, append(r.classes, k)
	}
	i, _ := slices.BinarySearchFunc(k.clusters, c, byName)
	k.clusters, k.wake, k.behind = slices.Insert(k.clusters, i, c), now, nil
	c.class, c.joined = k, now
}

func byName(a, b *cluster) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) }

func (r *run) removeFromClass(c *cluster) {
	k := c.class
	if k == nil {
		return
	}
	if i, _ := slices.BinarySearchFunc(k.clusters, c, byName); i == 0 {
		k.clusters = k.clusters[1:]
	} else {
		k.clusters = slices.Delete(k.clusters, i, i+1)
	}
	c.class = nil
}

// sweep drops the classes and stand-ins that have emptied.
func (r *run) sweep() {
	r.classes = slices.DeleteFunc(r.classes, func(k *class) bool {
		if len(k.clusters) == 0 {
			delete(r.classByKey, k.key)
		}
		return len(k.clusters) == 0
	})
	r.standIns = slices.DeleteFunc(r.standIns, func(s *standIn) bool {
		if s.size == 0 {
			delete(r.standInByKey, s.key)
			delete(r.standInByMember, &s.member)
		}
		return s.size == 0
	})
}

func (c *cluster) standInKey() string {
	parts := []string{c.outwardShape, c.Version.String(), c.Running().String()}
	if c.Memory.Proof != nil {
		parts = append(parts, c.ID, c.Proven().String(), c.Memory.Proof.Version.String())
	}
	return strings.Join(parts, "\x00")
}

// assignStandIn counts a cluster under the stand-in for where it now stands, and no longer under its last.
func (r *run) assignStandIn(c *cluster) {
	if c.standIn != nil {
		c.standIn.size--
	}
	key := c.standInKey()
	if r.stays {
		// A canary that stays looks at what each cluster asks for.
		key += "\x00" + c.classKey()
	}
	s := r.standInByKey[key]
	if s == nil {
		s = &standIn{key: key, member: c.Member}
		s.member.Memory, s.member.Upgrades, s.member.Roles, s.member.Doubted = plan.Memory{Proof: c.Memory.Proof}, idle(), plan.Fact[[]plan.RoleJob]{}, false
		r.standInByKey[key], r.standIns = s, append(r.standIns, s)
		r.standInByMember[&s.member] = s
	}
	c.standIn = s
	s.size++
}

func idle() plan.Fact[[]plan.Upgrade] { return plan.Known[[]plan.Upgrade](nil) }

// membersFor returns the members of a pass: those that take a turn, the busy ones, and the stand-ins for the rest.
func (r *run) membersFor(actors []*cluster) []*plan.Member {
	members := r.Members[:0]
	for _, s := range r.standIns {
		s.apart = 0
	}
	addApart := func(clusters []*cluster, standsFor int) {
		for _, c := range clusters {
			c.StandsFor = standsFor
			c.standIn.apart++
			members = append(members, &c.Member)
		}
	}
	addApart(actors, 0)
	// A busy cluster stands for itself, so that it takes no turn.
	addApart(r.busy, 1)
	for _, s := range r.standIns {
		s.member.StandsFor = s.size - s.apart
		if s.member.StandsFor > 0 {
			members = append(members, &s.member)
		}
	}
	return members
}

// allMembers returns the whole rollout as stand-ins.
func (r *run) allMembers() []*plan.Member {
	members := make([]*plan.Member, 0, len(r.standIns))
	for _, s := range r.standIns {
		s.member.StandsFor = s.size
		if s.size > 0 {
			members = append(members, &s.member)
		}
	}
	return members
}
