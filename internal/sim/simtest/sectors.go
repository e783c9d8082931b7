package simtest

import (
	"fmt"
	"slices"
	"strings"
)

// overtakesSector says whom a member must let go first, in any sector before its own.
func (m *member) overtakesSector(version string) string {
	r := m.rollout
	for _, sector := range r.org.before(m.Sector) {
		if meant := r.org.mistypedDependency; meant != "" && sector == mistype(meant) && r.where(in(meant)) != nil {
			return fmt.Sprintf("it follows %s, which is %s mistyped", sector, meant)
		}
		for _, workload := range m.Workloads {
			if why := r.behind(sector, workload, version); why != "" {
				return why
			}
		}
	}
	return ""
}

func in(sector string) func(*member) bool {
	return func(m *member) bool { return m.Sector == sector }
}

// before returns the sectors that one follows, directly or through others.
func (o *Org) before(sector string) (all []string) {
	for _, name := range o.sector(sector).After {
		all = slices.Concat(all, []string{name}, o.before(name))
	}
	return all
}

// behind names a cluster with a workload that keeps a sector from having reached a version.
func (r *rollout) behind(sector, workload, version string) string {
	awake := r.where(func(m *member) bool {
		return (m.Sector == sector || m.stray()) && m.serves(workload) && !m.skipped(r.replay.at)
	})
	for _, m := range awake {
		if below(m.countsAs(), version) {
			return fmt.Sprintf("%s in sector %s runs %s", m.Name, m.Sector, m.countsAs())
		}
	}
	if awake != nil || r.addon != "" {
		return ""
	}
	for _, m := range r.clusters {
		switch {
		case m.Sector != sector || !m.serves(workload) || m.skipped(r.replay.at):
		case m.mistypedName:
			return fmt.Sprintf("%s in sector %s is not found", m.listedName(), sector)
		case below(m.version, version):
			return fmt.Sprintf("%s in sector %s sleeps on %s", m.Name, sector, m.version)
		}
	}
	return ""
}

// stray reports whether the member's sector is not declared.
func (m *member) stray() bool { return m.Sector != "" && m.rollout.org.sector(m.Sector).Name == "" }

// serves compares workloads as the sector rule does, in any letter case.
func (c *Cluster) serves(workload string) bool {
	return slices.ContainsFunc(c.Workloads, func(w string) bool { return strings.EqualFold(w, workload) })
}
