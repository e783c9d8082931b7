package simtest

import (
	"errors"
	"slices"
	"time"

	"drover/internal/sim/ocmsim"
	"drover/internal/sim/openshiftsim"
)

// Breakdown is a time in which an operator of a self-managed cluster is failing.
type Breakdown struct {
	Cluster     string
	From, Until time.Time
}

// failingOperator is empty while the cluster is sound.
func (s *Scenario) failingOperator(cluster string, at time.Time) string {
	if slices.ContainsFunc(s.Breakdowns, func(b Breakdown) bool { return b.Cluster == cluster && !at.Before(b.From) && at.Before(b.Until) }) {
		return "ingress"
	}
	return ""
}

// applyBreakdowns edits a cluster only as one begins or ends, since a failed upgrade sets the same field.
func (s *Scenario) applyBreakdowns(sim *ocmsim.Sim, since time.Time) error {
	var errs []error
	for _, b := range s.Breakdowns {
		if operator := s.failingOperator(b.Cluster, sim.Now()); operator != s.failingOperator(b.Cluster, since) {
			errs = append(errs, sim.EditOpenShift(b.Cluster, func(c *openshiftsim.Cluster) { c.Failing = operator }))
		}
	}
	return errors.Join(errs...)
}

func (m *member) brokenDown(at time.Time) string {
	if operator := m.rollout.replay.failingOperator(m.Name, at); operator != "" {
		return "its operator " + operator + " is failing"
	}
	return ""
}
