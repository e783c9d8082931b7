package forecast

import (
	"cmp"
	"slices"
	"time"

	"drover/internal/policy/brake"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// run is one rollout on its way into the future.
type run struct {
	plan.Rollout
	world     *world
	catalogue *catalogue
	org       *upgrade.OrgResult
	source    *upgrade.RolloutResult
	// publishers has an entry for each of the rollout's, nil for one that is not in the forecast.
	publishers, inheritors []*run
	neighbours             []*run
	// begun is set from its first pass to its last. Before and after, Members has every cluster.
	begun bool
	// stays and proves are set where a rule keeps canaries back, or asks for any evidence.
	stays, proves bool

	clusters        []*cluster
	byMember        map[*plan.Member]*cluster
	classes         []*class
	classByKey      map[string]*class
	standIns        []*standIn
	standInByKey    map[string]*standIn
	standInByMember map[*plan.Member]*standIn
	busy            []*cluster
	flights         []flight
	// lines are by sector and mutex.
	lines map[[2]string]*line
	// earning counts the clusters that add to each soak.
	earning map[stint]int
	// released counts the assumed releases that have appeared.
	released int
	// expiries are when orders and freezes end, the next one first.
	expiries []time.Time
	// next is when it needs a pass.
	next time.Time

	// first is what the first pass does, and last the standings after the last.
	first []plan.Action
	last  map[*plan.Member]plan.Standing
	// atRest is set where nothing more would ever happen.
	atRest bool
}

func newRun(w *world, org *upgrade.OrgResult, source *upgrade.RolloutResult) *run {
	r := &run{
		Rollout: *source.Rollout, world: w, catalogue: w.catalogueOf(source.ID), org: org, source: source,
		byMember: map[*plan.Member]*cluster{}, classByKey: map[string]*class{}, standInByKey: map[string]*standIn{}, earning: map[stint]int{},
		standInByMember: map[*plan.Member]*standIn{}, lines: map[[2]string]*line{},
	}
	r.Searches = plan.RouteCache{}
	r.Members, r.Publishers, r.Neighbours = nil, slices.Clone(r.Publishers), slices.Clone(r.Neighbours)
	for _, m := range source.Members {
		c := &cluster{Member: *m, first: m, run: r}
		// What was remembered is taken as it is, and what was not asked as empty.
		c.Upgrades, c.Agreed, c.Channels = settled(m.Upgrades), settled(m.Agreed), settled(m.Channels)
		c.Gates = settled(m.Gates)
		c.assumeConsent()
		c.Findings, c.Preflight, c.Memory.Grounding = settled(m.Findings), settled(m.Preflight), nil
		if m.Hosted {
			c.Pools = settled(m.Pools)
		}
		r.clusters, r.byMember[&c.Member] = append(r.clusters, c), c
		r.stays, r.proves = r.stays || m.Terms.Soak.Stay, r.proves || m.Terms.Soak != brake.Soak{}
	}
	slices.SortFunc(r.clusters, byName)
	// A stopped rollout is not played, and ends as it stands.
	r.last = map[*plan.Member]plan.Standing{}
	for _, s := range source.Standings {
		r.last[s.Member] = s
	}
	return r
}

func settled[T any](f plan.Fact[T]) plan.Fact[T] {
	if f.Failed() {
		return f
	}
	return plan.Known(f.Value)
}

// prepare gives every member what the forecast assumes of it at the start.
func (r *run) prepare() {
	now := r.world.now
	r.proves = r.proves || len(r.inheritors) > 0
	r.release(now)
	for _, c := range r.clusters {
		r.refresh(c)
		c.shape, c.outwardShape = shapeOf(&c.Member), outwardShapeOf(&c.Member)
		r.Members = append(r.Members, &c.Member)
		r.noteExpiries(c.Terms)
	}
	for _, m := range r.Sleepers {
		r.noteExpiries(m.Terms)
	}
	r.passWebhooks(now)
	r.startSoak(now)
}

// begin makes the first pass, on every member as it was read.
func (r *run) begin() {
	now := r.world.now
	r.readNeighbours()
	decision := plan.Explain(&r.Rollout, now)
	r.first = decision.Actions
	for _, s := range decision.Standings {
		c := r.byMember[s.Member]
		r.adopt(c, s, decision.Actions)
		r.assignStandIn(c)
		r.earn(c, 1)
		if c.flights == 0 && !c.parked {
			r.addToClass(c, now)
		}
	}
	for _, a := range decision.Actions {
		r.act(a, now)
	}
	for _, s := range decision.Standings {
		if k := r.byMember[s.Member].class; k != nil {
			k.observe(s, now)
		}
	}
	r.next, r.begun = now, true
}

func (r *run) noteExpiries(terms brake.Terms) {
	note := func(t time.Time) {
		if i, known := slices.BinarySearchFunc(r.expiries, t, time.Time.Compare); !known && t.After(r.world.now) {
			r.expiries = slices.Insert(r.expiries, i, t)
		}
	}
	for _, o := range terms.Orders {
		note(o.Until)
	}
	for _, f := range terms.Freezes {
		note(f.Until)
	}
}

// release reports whether assumed releases have appeared since the last call.
func (r *run) release(now time.Time) bool {
	before, all := r.released, r.world.Releases
	for r.released < len(all) && !all[r.released].At.After(now) {
		r.released++
	}
	return r.released > before
}

// pass is one pass of the daemon, once the upgrades that are due have ended.
func (r *run) pass(now time.Time) {
	r.LastPass = now.Add(-r.world.Interval)
	if r.release(now) {
		for _, c := range r.clusters {
			idle := c.class != nil
			r.removeFromClass(c)
			r.refresh(c)
			r.assignStandIn(c)
			if idle {
				r.addToClass(c, now)
			}
		}
		r.wakeClasses(now, nil)
	}
	for len(r.expiries) > 0 && !r.expiries[0].After(now) {
		r.expiries = r.expiries[1:]
		r.wakeClasses(now, nil)
	}
	r.sweep()
	r.decide(now)
	r.next = never
	for _, k := range r.classes {
		if len(k.clusters) > 0 {
			r.next = earlier(r.next, k.wake)
		}
	}
	for _, f := range r.flights {
		r.next = earlier(r.next, f.lands)
	}
	if len(r.expiries) > 0 {
		r.next = earlier(r.next, r.expiries[0])
	}
	if r.released < len(r.world.Releases) {
		r.next = earlier(r.next, r.world.Releases[r.released].At)
	}
}

// decide gives the classes that are due a turn, with more of their clusters for as long as the last one acts.
func (r *run) decide(now time.Time) {
	turns := map[*class]int{}
	for _, k := range r.classes {
		if !k.wake.After(now) {
			turns[k] = min(2, len(k.clusters))
		}
	}
	if len(turns) > 0 {
		r.readNeighbours()
	}
	for len(turns) > 0 {
		var actors []*cluster
		for k, n := range turns {
			actors = append(actors, k.clusters[:n]...)
		}
		r.Members = r.membersFor(actors)
		decision, enough := plan.Sketch(&r.Rollout, now), true
		for _, a := range decision.Actions {
			c := r.byMember[a.Member]
			if k := c.class; k.clusters[turns[k]-1] == c && turns[k] < len(k.clusters) {
				turns[k], enough = min(4*turns[k], len(k.clusters)), false
			}
		}
		if enough {
			r.carryOut(decision, now)
			return
		}
	}
}

func (r *run) carryOut(decision plan.Decision, now time.Time) {
	acted := map[*plan.Member]bool{}
	for _, a := range decision.Actions {
		acted[a.Member] = true
		r.act(a, now)
	}
	for _, s := range decision.Standings {
		if k := r.byMember[s.Member].class; !acted[s.Member] && !k.wake.After(now) {
			k.observe(s, now)
			r.schedule(k, s, now)
		}
	}
}

// finish explains where each cluster has ended up.
func (r *run) finish(now time.Time, atRest bool) {
	r.credit(now)
	r.readNeighbours()
	r.begun = false
	r.atRest, r.Members, r.last = atRest, nil, map[*plan.Member]plan.Standing{}
	for _, c := range r.clusters {
		c.StandsFor, r.Members = 0, append(r.Members, &c.Member)
		// Time has not made it stuck, if it was not so at the start.
		if !c.parked || !slices.ContainsFunc(c.Upgrades.Value, plan.Upgrade.Running) {
			c.Terms.StuckAfter = never.Sub(now)
		}
	}
	for _, s := range plan.Explain(&r.Rollout, now).Standings {
		r.last[s.Member] = s
	}
}

func (r *run) name() string { return cmp.Or(r.org.Org.Name, r.ID.OrgID) }
