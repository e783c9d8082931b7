package ocmsim

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// States of clusters, add-ons and policies.
const (
	ready     = "ready"
	pending   = "pending"
	scheduled = "scheduled"
	started   = "started"
	delayed   = "delayed"
	completed = "completed"
	failed    = "failed"
)

// pendingFor is how long a manual policy takes to become scheduled.
const pendingFor = time.Minute

type policy struct {
	Policy
	cluster *cluster
	gone    bool
	// seen and seenState say what replies have shown of it, which tells a mistake from a lost race.
	seen      bool
	seenState string
}

type failure struct {
	Failure
	struck int
}

func running(state string) bool { return state == started || state == delayed }

// current points at the version that the policy changes.
func (p *policy) current() *string {
	switch {
	case p.NodePool != "":
		return &p.cluster.pool(p.NodePool).Version
	case p.Addon != "":
		return &p.cluster.addon(p.Addon).Version
	}
	return &p.cluster.Version
}

func (s *Sim) recordPolicy(kind EventKind, p *policy, client string) {
	s.record(p.cluster, Event{
		Kind: kind, NodePool: p.NodePool, Addon: p.Addon, Client: client, PolicyID: p.ID,
		From: *p.current(), Version: p.Version, NextRun: p.NextRun,
	})
}

// book adds a policy, which lists show after lag, and sets it on its way.
func (s *Sim) book(c *cluster, spec Policy, lag time.Duration) *policy {
	p := &policy{Policy: spec, cluster: c}
	p.ID = cmp.Or(p.ID, fmt.Sprintf("policy-%06d", s.next()))
	p.State, p.Client, p.NextRun = cmp.Or(p.State, pending), cmp.Or(p.Client, Person), p.NextRun.UTC()
	if p.Automatic {
		p.Schedule = cmp.Or(p.Schedule, "0 0 * * 0")
	}
	if p.State == started && p.NextRun.IsZero() {
		p.NextRun = s.now
	}
	c.policies = append(c.policies, p)
	s.after(lag, p.unlessGone(func() { c.listed = append(c.listed, p) }))
	s.recordPolicy(Booked, p, p.Client)
	switch {
	case p.Automatic || p.NextRun.IsZero():
	case p.State == started:
		s.start(p)
	case p.State == pending || p.State == scheduled:
		s.after(pendingFor, func() {
			if p.State == pending {
				p.State = scheduled
			}
		})
		s.at(p.NextRun.Add(s.fleet.StartDelay), p.unlessGone(func() { s.start(p) }))
	}
	return p
}

func (p *policy) unlessGone(run func()) func() {
	return func() {
		if !p.gone {
			run()
		}
	}
}

func (s *Sim) start(p *policy) {
	p.State = started
	s.recordPolicy(Started, p, p.Client)
	s.after(p.cluster.UpgradeDuration, p.unlessGone(func() { s.end(p) }))
}

func (s *Sim) end(p *policy) {
	f := s.strike(p.Addon, p.Version, p.cluster.Name, p.cluster.ID)
	switch f.Kind {
	case Fail:
		p.State = failed
		s.recordPolicy(Failed, p, p.Client)
		s.after(cmp.Or(f.After, time.Hour), func() { s.remove(p, 0) })
	case Vanish:
		s.recordPolicy(Failed, p, p.Client)
		s.remove(p, 0)
	case Hang:
		p.State = delayed
		s.recordPolicy(Delayed, p, p.Client)
	case Alert:
		s.finish(p)
		f.Raise(shared{s}, func(name string, firing bool) { s.setAlert(p.cluster, name, firing) })
	default:
		s.finish(p)
	}
}

func (s *Sim) finish(p *policy) {
	s.recordPolicy(Finished, p, p.Client)
	*p.current(), p.State, p.cluster.stale = p.Version, completed, true
	if !p.Plan {
		s.remove(p, 0)
	}
}

// strike uses up the failure that strikes an upgrade. Its Kind is empty if none does.
func (s *Sim) strike(addon, target string, names ...string) Failure {
	for _, f := range s.failures {
		aimed := f.Addon == addon && (f.Version == "" || f.Version == target) && (f.Cluster == "" || slices.Contains(names, f.Cluster))
		if aimed && (f.Times == 0 || f.struck < f.Times) {
			f.struck++
			f.Kind = cmp.Or(f.Kind, Fail)
			return f.Failure
		}
	}
	return Failure{}
}

func (s *Sim) cancel(p *policy, client string, lag time.Duration) {
	s.recordPolicy(Cancelled, p, client)
	s.remove(p, lag)
}

func (s *Sim) remove(p *policy, lag time.Duration) {
	c, same := p.cluster, func(o *policy) bool { return o == p }
	p.gone, c.policies = true, slices.DeleteFunc(c.policies, same)
	s.after(lag, func() { c.listed = slices.DeleteFunc(c.listed, same) })
}

func (s *Sim) setAlert(c *cluster, name string, firing bool) {
	switch i := slices.Index(c.Alerts, name); {
	case firing && i < 0:
		c.Alerts = append(c.Alerts, name)
		s.record(c, Event{Kind: AlertRaised, Key: name})
	case !firing && i >= 0:
		c.Alerts = slices.Delete(c.Alerts, i, i+1)
		s.record(c, Event{Kind: AlertCleared, Key: name})
	}
}
