package ocmsim

import (
	"cmp"
	"fmt"

	"drover/internal/lib/yaml11"
	"drover/internal/sim/capisim"
	"drover/internal/sim/openshiftsim"
)

// Edit sets fields of a self-managed cluster, a management cluster or one of its Clusters. They are
// given as in a fleet file, such as {paused: true}.
func (s *Sim) Edit(ref string, fields []byte) error {
	node, err := yaml11.Parse(fields)
	if err != nil {
		return yaml11.Problem("edit", err)
	}
	var mistake error
	if s.kube.openShift[ref] != nil {
		err = s.EditOpenShift(ref, func(c *openshiftsim.Cluster) { mistake = overlay(node, c, c.Clone()) })
	} else if s.kube.managements[ref] != nil {
		err = s.EditManagement(ref, func(m *capisim.Management) { mistake = overlay(node, m, m.WithDefaults()) })
	} else if _, found := s.ClusterAPI(ref); found {
		err = s.EditClusterAPI(ref, func(c *capisim.Cluster) { mistake = overlay(node, c, c.Clone()) })
	} else {
		err = fmt.Errorf("%q does not name one cluster outside OCM", ref)
	}
	return cmp.Or(mistake, err)
}

// overlay decodes into a copy, so that a mistake changes nothing.
func overlay[T any](node *yaml11.Node, into *T, copied T) error {
	if err := asError(yaml11.Decode(node, &copied, yaml11.Options{File: "edit", Strict: true})); err != nil {
		return err
	}
	*into = copied
	return nil
}
