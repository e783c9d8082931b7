package ocmsim

import (
	"maps"
	"slices"
)

// Events returns all that has happened, oldest first.
func (s *Sim) Events() []Event { return s.EventsFrom(0) }

// EventsFrom returns the events after the first n.
func (s *Sim) EventsFrom(n int) []Event {
	defer s.lock()()
	return slices.Clone(s.events[min(max(n, 0), len(s.events)):])
}

// EventCount returns how many events there have been.
func (s *Sim) EventCount() int {
	defer s.lock()()
	return len(s.events)
}

// Violations returns the refusals that were the client's fault. Missing rights, bad credentials, an
// expired token, a missing or fresh agreement and a lost race are not.
func (s *Sim) Violations() []Violation {
	defer s.lock()()
	return slices.Clone(s.violations)
}

// Requests counts the requests so far, apart from those to the control routes.
func (s *Sim) Requests() int {
	defer s.lock()()
	return s.requests
}

// Clusters returns a copy of each cluster as it truly is, whatever the lists show, in order of creation.
func (s *Sim) Clusters() []Cluster {
	defer s.lock()()
	all := make([]Cluster, 0, len(s.clusters))
	for _, c := range s.clusters {
		if !c.removed {
			all = append(all, c.truth())
		}
	}
	return all
}

// Cluster returns a copy of the cluster with this id or name.
func (s *Sim) Cluster(ref string) (Cluster, bool) {
	defer s.lock()()
	c, err := s.find(ref)
	if err != nil {
		return Cluster{}, false
	}
	return c.truth(), true
}

// OrgLabels returns a copy of an organization's labels.
func (s *Sim) OrgLabels(id string) map[string]string {
	defer s.lock()()
	if o := s.orgByID[id]; o != nil {
		return maps.Clone(o.labels.values)
	}
	return nil
}

func (c *cluster) truth() Cluster {
	t := c.clone()
	t.Labels = maps.Clone(c.labels.values)
	for _, p := range c.policies {
		t.Policies = append(t.Policies, p.Policy)
	}
	for _, a := range c.agreements {
		t.Agreements = append(t.Agreements, a.gate.ID)
	}
	return t
}

func (c Cluster) clone() Cluster {
	c.Labels, c.ExternalLabels, c.Facts = maps.Clone(c.Labels), maps.Clone(c.ExternalLabels), maps.Clone(c.Facts)
	c.NodePools, c.Addons, c.Alerts = slices.Clone(c.NodePools), slices.Clone(c.Addons), slices.Clone(c.Alerts)
	c.LimitedSupport, c.DegradedOperators = slices.Clone(c.LimitedSupport), slices.Clone(c.DegradedOperators)
	c.Policies, c.Agreements = slices.Clone(c.Policies), slices.Clone(c.Agreements)
	return c
}

// record logs an event of this cluster, at the present time.
func (s *Sim) record(c *cluster, e Event) {
	e.At, e.OrgID, e.Cluster, e.ClusterID = s.now, c.OrgID, c.Name, c.ID
	s.events = append(s.events, e)
}
