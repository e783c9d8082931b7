package ocmsim

import (
	"cmp"
	"fmt"

	"drover/internal/lib/problem"
	"drover/internal/sim/capisim"
	"drover/internal/sim/openshiftsim"
)

// OpenShift returns a self-managed cluster as it truly is.
func (s *Sim) OpenShift(name string) (openshiftsim.Cluster, bool) {
	defer s.lock()()
	if c := s.kube.openShift[name]; c != nil {
		return c.Cluster(), true
	}
	return openshiftsim.Cluster{}, false
}

// EditOpenShift changes a self-managed cluster, as a person or an accident would. An edit must not call the Sim.
func (s *Sim) EditOpenShift(name string, edit func(*openshiftsim.Cluster)) error {
	defer s.lock()()
	c := s.kube.openShift[name]
	if c == nil {
		return fmt.Errorf("there is no self-managed cluster %q", name)
	}
	was, spec := c.Cluster(), c.Cluster()
	spec.Pos = problem.Pos{}
	edit(&spec)
	spec = spec.WithDefaults()
	spec.UpgradeDuration = cmp.Or(spec.UpgradeDuration, s.fleet.UpgradeDuration)
	k := newChecker()
	k.openShift(spec)
	k.need(spec.Name == was.Name && spec.Version == was.Version, "an edit cannot change its name or version; set request to upgrade it")
	if len(k.problems) == 0 {
		c.Become(spec)
	}
	return asError(k.problems)
}

// EditManagement changes a management cluster. The edit sees no Clusters, and those that it lists are created.
func (s *Sim) EditManagement(name string, edit func(*capisim.Management)) error {
	defer s.lock()()
	m := s.kube.managements[name]
	if m == nil {
		return fmt.Errorf("there is no management cluster %q", name)
	}
	spec := m.Management()
	edit(&spec)
	spec = spec.WithDefaults()
	k := newChecker()
	for _, c := range m.Clusters() {
		k.declare("Cluster", spec.Name+"/"+c.Cluster().FullName())
	}
	k.management(spec)
	if len(k.problems) == 0 {
		m.Become(spec)
		m.Add(spec.Clusters...)
	}
	return asError(k.problems)
}

// findWorkload returns the Cluster with this name, NAMESPACE/NAME or uid.
func (s *Sim) findWorkload(ref string) (*capisim.Workload, error) {
	var found []*capisim.Workload
	for _, m := range s.kube.managements {
		for _, c := range m.Clusters() {
			if c.Is(ref) {
				found = append(found, c)
			}
		}
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("%d clusters of Cluster API are called %q", len(found), ref)
	}
	return found[0], nil
}

// ClusterAPI returns a Cluster as it truly is. Here and below, ref is its name, NAMESPACE/NAME or uid.
func (s *Sim) ClusterAPI(ref string) (capisim.Cluster, bool) {
	defer s.lock()()
	c, err := s.findWorkload(ref)
	if err != nil {
		return capisim.Cluster{}, false
	}
	return c.Cluster(), true
}

// EditClusterAPI changes a Cluster, as a person or an accident would. A new target must pass the webhook.
func (s *Sim) EditClusterAPI(ref string, edit func(*capisim.Cluster)) error {
	defer s.lock()()
	c, err := s.findWorkload(ref)
	if err != nil {
		return err
	}
	was, spec := c.Cluster(), c.Cluster()
	spec.Pos = problem.Pos{}
	edit(&spec)
	spec = spec.WithDefaults()
	spec.UpgradeDuration = cmp.Or(spec.UpgradeDuration, s.fleet.UpgradeDuration)
	k := newChecker()
	k.workload(spec)
	k.need(spec.FullName() == was.FullName() && spec.Version == was.Version, "an edit cannot change its name or version; set target to upgrade it")
	if err := asError(k.problems); err != nil {
		return err
	}
	return c.Become(spec)
}

// RemoveClusterAPI deletes a Cluster.
func (s *Sim) RemoveClusterAPI(ref string) error {
	defer s.lock()()
	c, err := s.findWorkload(ref)
	if err != nil {
		return err
	}
	for _, m := range s.kube.managements {
		m.Remove(c)
	}
	return nil
}
