package ocmsim

import (
	"regexp"
	"slices"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/sim/capisim"
	"drover/internal/sim/openshiftsim"
)

// kubeName is what can stand in a path and in a kubeconfig as it is.
var kubeName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)

func (k *checker) kubeClusters(f Fleet) {
	for _, c := range f.OpenShift {
		k.openShift(c.WithDefaults())
	}
	for _, m := range f.ClusterAPI {
		k.management(m.WithDefaults())
	}
}

func (k *checker) kubeName(name string) {
	k.need(name != "", "it needs a name")
	k.need(name == "" || kubeName.MatchString(name), "%q is not a name of lower-case letters, digits, dots and dashes", name)
}

func (k *checker) oneOf(field, value string, known ...string) {
	k.need(value == "" || slices.Contains(known, value), "%s must be %s, not %q%s", field, strings.Join(known, " or "), value, problem.Hint(value, known))
}

func (k *checker) openShift(c openshiftsim.Cluster) {
	k.about(c.Pos, "cluster "+c.Name)
	k.kubeName(c.Name)
	k.unique("context", c.Name)
	k.declare("cluster", c.Name)
	k.declare("cluster", c.ID)
	k.version(c.Version)
	k.channel(c.Channel)
	k.need(c.Count == 0, "only a fleet file may have a count")
	k.need(min(c.UpgradeDuration, c.Pickup, c.AckDelay, c.StaleFor, c.Hiccup, c.Access.Latency) >= 0, "a duration cannot be negative")
	if c.Request != "" {
		k.version(c.Request)
	}
	for _, release := range c.Unsigned {
		k.version(release)
	}
	for _, r := range c.Risks {
		if r.Version != "" {
			k.version(r.Version)
		}
		k.oneOf("exposure", r.Exposure, openshiftsim.Exposed, openshiftsim.ExposureUnknown, openshiftsim.NotExposed)
	}
	for _, p := range c.Pools {
		k.unique("pool", c.Name+"/"+p.Name)
		k.need(p.Name != "master", "the pool master is always there, and follows the control plane")
		k.need(p.Lag >= 0, "a duration cannot be negative")
		if p.Version != c.Version {
			k.version(p.Version)
		}
	}
	for _, budget := range c.BlockingBudgets {
		k.need(strings.Count(budget, "/") == 1, "budget %q is not NAMESPACE/NAME", budget)
	}
}

func (k *checker) management(m capisim.Management) {
	k.about(m.Pos, "management cluster "+m.Name)
	k.kubeName(m.Name)
	k.unique("context", m.Name)
	for _, class := range m.Classes {
		for _, v := range class.Versions {
			k.version(v)
		}
	}
	for _, c := range m.Clusters {
		k.workload(c)
		k.unique("Cluster", m.Name+"/"+c.FullName())
	}
}

func (k *checker) workload(c capisim.Cluster) {
	k.about(c.Pos, "cluster "+c.Name)
	k.kubeName(c.Name)
	k.kubeName(c.Namespace)
	for _, name := range []string{c.Name, c.FullName(), c.UID} {
		k.declare("cluster", name)
	}
	k.version(c.Version)
	if c.Target != c.Version {
		k.version(c.Target)
		k.need(!c.NoClass, "without a class it has no target")
	}
	k.oneOf("gitops", c.GitOps, capisim.Flux, capisim.ArgoCD)
	k.need(c.Count == 0, "only a fleet file may have a count")
	k.need(c.UpgradeDuration >= 0, "a duration cannot be negative")
	for i, d := range c.Workers {
		k.need(slices.IndexFunc(c.Workers, func(o capisim.Deployment) bool { return o.Name == d.Name }) == i, "each deployment needs a name of its own")
		k.need(d.Lag >= 0, "a duration cannot be negative")
		if d.Version != c.Version {
			k.version(d.Version)
		}
	}
}
