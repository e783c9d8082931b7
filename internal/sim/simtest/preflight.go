package simtest

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"drover/internal/sim/ocmsim"
	"drover/internal/sim/openshiftsim"
)

// Preflight is what a rule says of the pre-flight checks. Empty leaves them as the provider has them.
type Preflight string

// The settings. PreflightSkips turns them on, but for nodes and limited support.
const (
	PreflightOn    Preflight = "on"
	PreflightOff   Preflight = "off"
	PreflightSkips Preflight = "skips"
)

func (p Preflight) entry() any {
	if p == PreflightSkips {
		return object{"skip": []string{"nodes", "limited-support"}}
	}
	return p == PreflightOn
}

// join lets on win over off, and keeps what either skips.
func (p Preflight) join(other Preflight) Preflight {
	order := []Preflight{"", PreflightOff, PreflightOn, PreflightSkips}
	return order[max(slices.Index(order, p), slices.Index(order, other))]
}

// Cordon is a time in which a node of a self-managed cluster is cordoned.
type Cordon struct {
	Cluster     string
	From, Until time.Time
}

func (s *Scenario) cordoned(cluster string, at time.Time) bool {
	return slices.ContainsFunc(s.Cordons, func(c Cordon) bool { return c.Cluster == cluster && !at.Before(c.From) && at.Before(c.Until) })
}

func (s *Scenario) applyCordons(sim *ocmsim.Sim) error {
	var errs []error
	for _, cordon := range s.Cordons {
		var nodes []string
		if s.cordoned(cordon.Cluster, sim.Now()) {
			nodes = []string{"worker-1"}
		}
		if c, _ := sim.OpenShift(cordon.Cluster); !slices.Equal(c.CordonedNodes, nodes) {
			errs = append(errs, sim.EditOpenShift(cordon.Cluster, func(c *openshiftsim.Cluster) { c.CordonedNodes = nodes }))
		}
	}
	return errors.Join(errs...)
}

// unfit says which pre-flight check the member fails.
func (m *member) unfit(at time.Time) string {
	p, setting := m.rollout.replay, m.brakes().Preflight
	if m.Provider == OpenShift {
		setting = cmp.Or(setting, PreflightOn)
	}
	switch {
	case m.rollout.addon != "" || m.Provider == ClusterAPI || setting == "" || setting == PreflightOff:
	case m.Provider == "" && len(p.alerts[m.Name]) > 0:
		return "it has an alert"
	case setting == PreflightSkips:
	case len(m.LimitedSupport) > 0:
		return "it is in limited support"
	case p.cordoned(m.Name, at):
		return "a node is cordoned"
	}
	return ""
}
