package simtest

import (
	"cmp"
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"

	"drover/internal/sim/ocmsim"
)

// replay is the fleet at one point of the simulator's log.
type replay struct {
	*Scenario
	rollouts []*rollout
	given    []Order
	// at is how far the replay has come, and now where the record ends.
	at, now time.Time
	// answers are those still to come.
	answers  []Answer
	kills    []time.Time
	findings []Finding
	// alerts and agreed are by cluster name, then by alert or gate.
	alerts, agreed map[string]map[string]bool
}

type rollout struct {
	replay *replay
	// org is as it was written at the last check-in, and meant is without the slips.
	org, meant *Org
	addon      string
	// stream is set in a fleet, whose other stream's rollout is the neighbour.
	stream    string
	neighbour *rollout
	// clusters are all with a policy, and members those of them that are awake.
	clusters, members []*member
	publishers        []*rollout
	soak              map[soakKey]time.Duration
	// age is the time with any cluster on a version, and peak the most at once.
	age     map[soakKey]time.Duration
	peak    map[soakKey]int
	mishaps []mishap
	// passes are all check-ins, and checkIns those still to come.
	passes, checkIns []time.Time
	checked          time.Time
}

type soakKey struct{ version, workload string }

type member struct {
	*Cluster
	rollout *rollout
	// version is the control plane's or the add-on's, reached at since.
	version string
	since   time.Time
	pools   map[string]string
	// bookings gives, by id, when each policy that has not ended was booked or started.
	bookings map[string]time.Time
	// quickest is the shortest upgrade so far: under true, of a pool.
	quickest map[bool]time.Duration
	// proven is the version that last passed its checks, and proof is about the one after it.
	proven string
	proof  proof
	// latest is each check's last answer, and began when it was first asked under that id.
	latest map[checkKey]Answer
	began  map[checkKey]time.Time
}

func newReplay(s *Scenario, record Record) *replay {
	p := &replay{Scenario: s, given: record.Orders, now: record.Now, alerts: map[string]map[string]bool{}, agreed: map[string]map[string]bool{}}
	p.answers, p.kills = record.Answers, record.Kills
	for _, org := range s.Orgs {
		clusters := &rollout{org: org, meant: org}
		p.rollouts = append(p.rollouts, clusters)
		if org.Fleet {
			clusters.stream = openShiftStream
			clusters.neighbour = &rollout{org: org, meant: org, stream: kubernetesStream, neighbour: clusters}
			p.rollouts = append(p.rollouts, clusters.neighbour)
		}
		if org.Addons {
			p.rollouts = append(p.rollouts, &rollout{org: org, meant: org, addon: Addon})
		}
		for _, c := range org.Clusters {
			p.alerts[c.Name], p.agreed[c.Name] = setOf(c.Alerts), setOf(c.Agreements)
		}
	}
	for _, r := range p.rollouts {
		r.soak, r.checkIns, r.checked = map[soakKey]time.Duration{}, record.checkIns(*r.org, r.addon+r.stream), s.Start
		r.replay, r.passes, r.age, r.peak = p, r.checkIns, map[soakKey]time.Duration{}, map[soakKey]int{}
		for _, c := range r.org.Clusters {
			r.admit(c, s.Start)
		}
		r.arrange(s.Start)
		for _, other := range p.rollouts {
			if other.addon == r.addon && slices.Contains(r.org.Inherits, other.org.ID) {
				r.publishers = append(r.publishers, other)
			}
		}
	}
	return p
}

// checkIns returns the times of a rollout's passes, under whichever name of its environment they were stored.
func (r Record) checkIns(o Org, part string) []time.Time {
	first := r.CheckIns[o.HistoryKey(part)]
	if o.Fleet {
		return first
	}
	o.Env = rename(o.Env)
	return slices.SortedFunc(slices.Values(slices.Concat(first, r.CheckIns[o.HistoryKey(part)])), time.Time.Compare)
}

func setOf(items []string) map[string]bool {
	set := map[string]bool{}
	for _, item := range items {
		set[item] = true
	}
	return set
}

func (r *rollout) admit(c *Cluster, start time.Time) {
	m := &member{Cluster: c, rollout: r, version: c.Version, since: start, pools: map[string]string{}, bookings: map[string]time.Time{}}
	if r.stream != "" && r.stream != c.stream() {
		return
	}
	if c.Provider != "" {
		m.pools["worker"] = c.Version
	}
	if r.addon == "" {
		for _, pool := range c.NodePools {
			m.pools[pool.ID] = cmp.Or(pool.Version, c.Version)
		}
	} else {
		i := slices.IndexFunc(c.Addons, func(a ocmsim.Addon) bool { return a.ID == r.addon })
		if i < 0 {
			return
		}
		m.version = c.Addons[i].Version
	}
	m.proven, m.proof = m.arrived(), newProof()
	m.quickest, m.latest, m.began = map[bool]time.Duration{}, map[checkKey]Answer{}, map[checkKey]time.Time{}
	r.clusters = append(r.clusters, m)
}

// arrange takes the policies and states as a pass at that time finds them.
func (r *rollout) arrange(at time.Time) {
	r.org, r.members = r.replay.asWritten(r.meant, at), nil
	for _, m := range r.clusters {
		m.Cluster = r.org.Clusters[slices.IndexFunc(r.org.Clusters, func(c *Cluster) bool { return c.Name == m.Name })]
		if slices.Contains([]string{"", "ready", "error", "unknown"}, m.State) && !m.mistypedName {
			r.members = append(r.members, m)
		}
	}
}

// member returns whom an event is about, or nil.
func (p *replay) member(e ocmsim.Event) *member { return p.named(e.Cluster, e.Addon) }

func (p *replay) named(cluster, addon string) *member {
	for _, r := range p.rollouts {
		for _, m := range r.members {
			if r.addon == addon && m.Name == cluster {
				return m
			}
		}
	}
	return nil
}

// subject is member for a cluster that may be asleep or mistyped, whose upgrade goes on all the same.
func (p *replay) subject(e ocmsim.Event) *member {
	for _, r := range p.rollouts {
		for _, m := range r.clusters {
			if r.addon == e.Addon && m.Name == e.Cluster {
				return m
			}
		}
	}
	return nil
}

func (p *replay) take(e ocmsim.Event) {
	m := p.subject(e)
	if m == nil {
		return
	}
	switch e.Kind {
	case ocmsim.AlertRaised:
		p.alerts[m.Name][e.Key] = true
	case ocmsim.AlertCleared:
		delete(p.alerts[m.Name], e.Key)
	case ocmsim.Agreed:
		p.agreed[m.Name][e.Gate] = true
	case ocmsim.Booked, ocmsim.Started:
		m.bookings[e.PolicyID] = e.At
	case ocmsim.Failed:
		m.noteFailure(e)
		if m.Provider == "" {
			delete(m.bookings, e.PolicyID)
		}
	case ocmsim.Cancelled:
		delete(m.bookings, e.PolicyID)
	case ocmsim.Finished:
		m.finish(e)
	}
}

func (m *member) finish(e ocmsim.Event) {
	before := m.arrived()
	m.noteDuration(e)
	delete(m.bookings, e.PolicyID)
	if e.NodePool != "" {
		m.pools[e.NodePool] = e.Version
	} else {
		m.version, m.since = e.Version, e.At
	}
	if m.arrived() != before {
		m.proof = newProof()
	}
}

// creditBefore counts cluster-days up to each check-in before t. Health is only
// known at check-ins, so an alert there forfeits the time since the one before.
func (p *replay) creditBefore(t time.Time) {
	for _, r := range p.rollouts {
		for ; len(r.checkIns) > 0 && r.checkIns[0].Before(t); r.checkIns = r.checkIns[1:] {
			r.credit(r.checkIns[0])
		}
	}
}

func (r *rollout) credit(at time.Time) {
	r.arrange(at)
	longest, present := map[soakKey]time.Duration{}, map[soakKey]int{}
	for _, m := range r.where(r.replay.earns) {
		for _, workload := range m.Workloads {
			key, earned := soakKey{m.version, workload}, max(0, min(at.Sub(r.checked), at.Sub(m.since)))
			r.soak[key] += earned
			longest[key], present[key] = max(longest[key], earned), present[key]+1
		}
	}
	for key, n := range present {
		r.age[key], r.peak[key] = r.age[key]+longest[key], max(r.peak[key], n)
	}
	r.checked = at
}

func (p *replay) earns(m *member) bool {
	return m.ready() && (!m.rollout.org.Enforced || len(p.alerts[m.Name]) == 0)
}

func (m *member) ready() bool { return m.State == "" || m.State == "ready" }

// runs is the lowest version among the control plane and the node pools.
func (m *member) runs() string {
	lowest := m.version
	for _, v := range m.pools {
		if below(v, lowest) {
			lowest = v
		}
	}
	return lowest
}

func below(a, b string) bool { return semver.MustParse(a).LessThan(semver.MustParse(b)) }
