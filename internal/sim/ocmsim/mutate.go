package ocmsim

import (
	"fmt"
	"slices"
)

// change runs edit on the cluster with this id or name.
func (s *Sim) change(ref string, edit func(*cluster) error) error {
	defer s.lock()()
	c, err := s.find(ref)
	if err != nil {
		return err
	}
	return edit(c)
}

// AddCluster creates a cluster in an organization.
func (s *Sim) AddCluster(orgID string, spec Cluster) error {
	defer s.lock()()
	o := s.orgByID[orgID]
	if o == nil {
		return fmt.Errorf("there is no organization %q", orgID)
	}
	spec = spec.withDefaults()
	k := newChecker()
	for _, g := range s.gates {
		k.declare("gate", g.ID)
	}
	k.cluster(spec)
	k.need(s.byID[spec.ID] == nil && s.bySubscription[spec.SubscriptionID] == nil && s.byUUID[spec.ExternalID] == nil,
		"one of its ids has been used before")
	if err := asError(k.problems); err != nil {
		return err
	}
	s.addCluster(o, spec)
	return nil
}

// RemoveCluster deletes a cluster. Its subscription stays, deprovisioned, with its labels.
// Here and in the other mutators, ref is a cluster's id or name.
func (s *Sim) RemoveCluster(ref string) error {
	return s.change(ref, func(c *cluster) error {
		for _, p := range slices.Clone(c.policies) {
			s.cancel(p, Person, 0)
		}
		c.removed, c.SubscriptionStatus = true, "Deprovisioned"
		s.byName[c.Name] = slices.DeleteFunc(s.byName[c.Name], func(o *cluster) bool { return o == c })
		s.forgetResults()
		return nil
	})
}

// SetState sets a cluster's state, such as ready or hibernating.
func (s *Sim) SetState(ref, state string) error {
	return s.change(ref, func(c *cluster) error {
		c.State, c.stale = state, true
		clear(s.clusterRows)
		return nil
	})
}

// SetAlerts replaces a cluster's firing critical alerts.
func (s *Sim) SetAlerts(ref string, alerts ...string) error {
	return s.change(ref, func(c *cluster) error {
		for _, name := range slices.Clone(c.Alerts) {
			s.setAlert(c, name, slices.Contains(alerts, name))
		}
		for _, name := range alerts {
			s.setAlert(c, name, true)
		}
		return nil
	})
}

// SetSilent stops or restarts a cluster's telemetry.
func (s *Sim) SetSilent(ref string, silent bool) error {
	return s.change(ref, func(c *cluster) error {
		c.Silent = silent
		return nil
	})
}

// SetLabel writes a label on an organization, given by id, or on a cluster's subscription.
func (s *Sim) SetLabel(owner, key, value string) error {
	return s.changeLabels(owner, func(set *labelSet) { s.writeLabel(set, key, value, Person, 0) })
}

// DeleteLabel removes a label, if it is there, from an organization or a cluster's subscription.
func (s *Sim) DeleteLabel(owner, key string) error {
	return s.changeLabels(owner, func(set *labelSet) { s.removeLabel(set, key, Person, 0) })
}

func (s *Sim) changeLabels(owner string, edit func(*labelSet)) error {
	defer s.lock()()
	if o := s.orgByID[owner]; o != nil {
		edit(o.labels)
		return nil
	}
	c, err := s.find(owner)
	if err == nil {
		edit(c.labels)
	}
	return err
}

// Book adds a policy as a person would, but past the API's rules, and returns its id.
func (s *Sim) Book(ref string, p Policy) (id string, err error) {
	err = s.change(ref, func(c *cluster) error {
		if err := p.check(&c.Cluster); err != nil {
			return err
		}
		id = s.book(c, p, 0).ID
		return nil
	})
	return id, err
}

// Cancel removes a policy as a person would, but in any state. With an empty id, it removes all of the cluster's.
func (s *Sim) Cancel(ref, policyID string) error {
	return s.change(ref, func(c *cluster) error {
		before := len(c.policies)
		for _, p := range slices.Clone(c.policies) {
			if policyID == "" || p.ID == policyID {
				s.cancel(p, Person, 0)
			}
		}
		if len(c.policies) == before {
			return fmt.Errorf("cluster %s has no such policy", c.Name)
		}
		return nil
	})
}

// AddRelease publishes a release, at its time or else now.
func (s *Sim) AddRelease(r Release) error {
	defer s.lock()()
	k := newChecker()
	k.release(r)
	if len(k.problems) == 0 {
		s.addRelease(r)
	}
	return asError(k.problems)
}
