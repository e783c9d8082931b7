package openshiftsim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"drover/internal/sim/kubesim"
	"drover/internal/sim/world"
)

// installedAgo is how long before the start a cluster got its release.
const installedAgo = 30 * 24 * time.Hour

// Sim is one running cluster. It has no lock of its own.
type Sim struct {
	now    Cluster
	world  world.World
	server kubesim.Server

	meta     kubesim.Meta
	revision int
	rendered []byte

	desired *updateJSON
	// waiting is the request that has not started, and running the one that has.
	waiting, running *upgrade
	upgrades         int
	history          []historyJSON
	conditions       kubesim.Conditions
	observed         int

	// offersFrom is the release whose offers are shown, and offers what they were when the object last changed.
	offersFrom       string
	offers, channels []string
	offerRisks       map[string][]world.Risk
	// counted holds the acknowledgements that Upgradeable has followed.
	counted     []string
	ackRevision int
	hiccuping   bool
	poolRuns    map[string]*upgrade
}

// upgrade is a request of the control plane, or the run of a pool.
type upgrade struct {
	id, client, pool, from, to string
	asked                      time.Time
	// noticed is set once the operator has seen it, and due once its time is up.
	noticed, due bool
	failure      world.Failure
}

// New starts a cluster, whose description has been checked and has its defaults.
func New(w world.World, c Cluster) *Sim {
	s := &Sim{now: c, world: w, offersFrom: c.Version, counted: slices.Clone(c.Acks), observed: 1, poolRuns: map[string]*upgrade{}}
	s.meta = kubesim.Meta{Name: "version", UID: "version-of-" + c.Name, Generation: 1}
	s.server = kubesim.Server{Access: &s.now.Access, Resources: s.resources()}
	installed := w.Now().Add(-installedAgo)
	s.history = []historyJSON{newHistory(c.Version, installed)}
	s.history[0].complete(installed)
	s.recallPoolVersions(installed)
	s.describe(installed)
	if c.Request != "" {
		s.ask(updateTo(c.Request), world.Person)()
	}
	s.reconcile()
	return s
}

// recallPoolVersions gives the history the releases that pools have stayed on, a day apart.
func (s *Sim) recallPoolVersions(at time.Time) {
	pools := slices.SortedFunc(slices.Values(s.now.Pools), func(a, b Pool) int { return parsed(b.Version).Compare(parsed(a.Version)) })
	for _, p := range pools {
		if parsed(p.Version).Less(parsed(s.history[len(s.history)-1].Version)) {
			at = at.AddDate(0, 0, -1)
			earlier := newHistory(p.Version, at)
			earlier.complete(at)
			s.history = append(s.history, earlier)
		}
	}
}

// Server returns the cluster's API.
func (s *Sim) Server() *kubesim.Server { return &s.server }

// Cluster returns the cluster as it truly is.
func (s *Sim) Cluster() Cluster { return s.now.Clone() }

// Become makes the cluster as described, as a person or an accident would. It always changes the resourceVersion.
func (s *Sim) Become(c Cluster) {
	was := s.now
	s.now = c
	s.now.Name, s.now.Version, s.now.Channel, s.now.Request, s.now.Acks = was.Name, was.Version, was.Channel, was.Request, was.Acks
	s.now.Alerts = slices.Clone(was.Alerts)
	for _, name := range slices.Concat(was.Alerts, c.Alerts) {
		s.setAlert(name, slices.Contains(c.Alerts, name))
	}
	s.acknowledge(c.Acks, world.Person)
	s.switchChannel(c.Channel, world.Person)
	if c.Request != was.Request {
		s.ask(updateTo(c.Request), world.Person)()
	}
	s.reconcile()
}

func (s *Sim) record(e world.Event) {
	e.OrgID, e.Cluster, e.ClusterID = s.now.Org, s.now.Name, s.now.ID
	s.world.Record(e)
}

func (u *upgrade) event(kind world.EventKind) world.Event {
	return world.Event{Kind: kind, NodePool: u.pool, Client: u.client, PolicyID: u.id, From: u.from, Version: u.to, NextRun: u.asked}
}

func (s *Sim) newUpgrade(client, pool, from, to string) *upgrade {
	s.upgrades++
	return &upgrade{id: fmt.Sprintf("%s-%d", s.now.Name, s.upgrades), client: client, pool: pool, from: from, to: to, asked: s.world.Now()}
}

// later changes something after a while, and lets the operators see it.
func (s *Sim) later(d time.Duration, change func()) {
	s.world.After(d, func() {
		change()
		s.reconcile()
	})
}

// ask sets or clears spec.desiredUpdate. The operator learns of it when notice is called.
func (s *Sim) ask(update *updateJSON, client string) (notice func()) {
	if s.waiting != nil {
		cancelled := s.waiting.event(world.Cancelled)
		cancelled.Client = client
		s.record(cancelled)
	}
	s.meta.Generation++
	s.desired, s.waiting, s.now.Request = update, nil, ""
	if update != nil {
		s.now.Request = update.Version
	}
	if update == nil || update.Version == s.history[0].Version {
		return s.reconcile
	}
	u := s.newUpgrade(client, "", s.now.Version, update.Version)
	s.waiting = u
	booked := u.event(world.Booked)
	booked.Risks = strings.Join(s.risksAgainst(u.to), ",")
	s.record(booked)
	return func() { s.later(s.now.Pickup, func() { u.noticed = true }) }
}

func (s *Sim) switchChannel(channel, client string) {
	if channel != s.now.Channel {
		s.record(world.Event{Kind: world.ChannelSwitched, Client: client, From: s.now.Channel, Channel: channel})
		s.now.Channel = channel
		s.meta.Generation++
	}
}

func (s *Sim) acknowledge(keys []string, client string) {
	if slices.Equal(keys, s.now.Acks) {
		return
	}
	for _, key := range keys {
		if !slices.Contains(s.now.Acks, key) {
			s.record(world.Event{Kind: world.Agreed, Client: client, Gate: key})
		}
	}
	s.now.Acks = keys
	s.ackRevision++
	s.later(s.now.AckDelay, func() { s.counted = keys })
}

func (s *Sim) setAlert(name string, firing bool) {
	switch i := slices.Index(s.now.Alerts, name); {
	case firing && i < 0:
		s.now.Alerts = append(s.now.Alerts, name)
		s.record(world.Event{Kind: world.AlertRaised, Key: name})
	case !firing && i >= 0:
		s.now.Alerts = slices.Delete(s.now.Alerts, i, i+1)
		s.record(world.Event{Kind: world.AlertCleared, Key: name})
	}
}

// reconcile takes every step that nothing holds back, and then writes the status.
func (s *Sim) reconcile() {
	if u := s.running; u != nil && u.due && s.now.Failing == "" && !s.now.Stuck {
		s.finish(u)
	}
	s.reconcilePools()
	if u := s.waiting; u != nil && u.noticed && s.running == nil && !s.now.Installing && s.refusal().Type == "" {
		s.start(u)
	}
	s.describe(s.world.Now())
}

// changed gives the ClusterVersion a new resourceVersion.
func (s *Sim) changed() {
	s.revision++
	s.meta.ResourceVersion, s.rendered = strconv.Itoa(s.revision), nil
}

func (s *Sim) start(u *upgrade) {
	s.waiting, s.running, s.observed, s.offersFrom = nil, u, s.meta.Generation, s.now.Version
	s.history = slices.Insert(s.history, 0, newHistory(u.to, s.world.Now()))
	u.from = s.now.Version
	s.record(u.event(world.Started))
	if s.now.Hiccup > 0 {
		s.later(s.now.UpgradeDuration/4, func() { s.hiccuping = true })
		s.later(s.now.UpgradeDuration/4+s.now.Hiccup, func() { s.hiccuping = false })
	}
	s.later(s.now.UpgradeDuration, func() { s.end(u) })
}

// end is the time when an upgrade should be over. The operator never gives up, and never goes back.
func (s *Sim) end(u *upgrade) {
	u.due, u.failure = true, s.world.Strike(u.to, s.now.Name, s.now.ID)
	switch u.failure.Kind {
	case world.Fail, world.Vanish:
		s.now.Failing = troubledOperator
	case world.Hang:
		s.now.Stuck = true
	}
	switch {
	case s.now.Failing != "":
		s.record(u.event(world.Failed))
	case s.now.Stuck:
		s.record(u.event(world.Delayed))
	}
	if u.failure.Kind != world.Alert && u.failure.For > 0 {
		s.later(u.failure.For, func() { s.now.Failing, s.now.Stuck = "", false })
	}
}

func (s *Sim) finish(u *upgrade) {
	s.record(u.event(world.Finished))
	s.running, s.hiccuping, s.now.Version = nil, false, u.to
	s.history[0].complete(s.world.Now())
	s.later(s.now.StaleFor, func() {
		if s.running == nil {
			s.offersFrom = s.now.Version
		}
	})
	if u.failure.Kind == world.Alert {
		u.failure.Raise(s.world, func(name string, firing bool) {
			s.setAlert(name, firing)
			s.describe(s.world.Now())
		})
	}
}

// reconcilePools lets pools follow the control plane. Nobody asks for that, so the log has it as a person's.
func (s *Sim) reconcilePools() {
	for i := range s.now.Pools {
		p := &s.now.Pools[i]
		if s.poolRuns[p.Name] == nil && p.Version != s.now.Version && !p.Paused {
			s.startPool(p)
		}
		if u := s.poolRuns[p.Name]; u != nil && u.due && !p.Paused && !p.Degraded {
			s.record(u.event(world.Finished))
			delete(s.poolRuns, p.Name)
			p.Version = u.to
			s.reconcilePools()
		}
	}
}

func (s *Sim) startPool(p *Pool) {
	u := s.newUpgrade(world.Person, p.Name, p.Version, s.now.Version)
	s.poolRuns[p.Name], u.due = u, p.Lag == 0
	s.record(u.event(world.Booked))
	s.record(u.event(world.Started))
	if !u.due {
		s.later(p.Lag, func() { u.due = true })
	}
}

// troubledOperator is the one that scripted failures strike.
const troubledOperator = "ingress"

// failingOperator returns the operator that is not available, if there is one.
func (s *Sim) failingOperator() string {
	if s.hiccuping && s.running != nil || slices.Contains(s.now.Alerts, world.DefaultAlert) {
		return cmp.Or(s.now.Failing, troubledOperator)
	}
	return s.now.Failing
}
