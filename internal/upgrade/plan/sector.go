package plan

import (
	"slices"
	"sort"

	"drover/internal/version"
)

type sectorWorkload struct {
	sector, workload string
}

// front is who must run a version before a sector may have it, for one workload.
type front struct {
	stages []*stage
}

// stage is the members of one earlier sector that have the workload.
type stage struct {
	sector  string
	members []*Member
	// remembered are those whose pools were read in an earlier pass.
	remembered []*Member
	lowest     version.Version
	sorted     bool
}

func (p *pass) sectorsAhead(m *Member, v version.Version, why *holds) bool {
	if m.Policy.Sector == "" {
		return true
	}
	passed := true
	for _, w := range m.Policy.Workloads {
		for _, s := range p.front(m.Policy.Sector, w).stages {
			if !s.lowest.Less(v) {
				continue
			}
			if passed = false; why == nil {
				return false
			}
			why.add(Hold{Reason: SectorBehind, Version: v, Sector: s.sector, Workload: w, Lowest: s.lowest, Members: s.below(v)})
		}
	}
	return passed
}

func (p *pass) front(sector, workload string) *front {
	key := sectorWorkload{sector, workload}
	if f := p.fronts[key]; f != nil {
		return f
	}
	f := &front{}
	seen := map[string]bool{sector: true}
	for queue := slices.Clone(p.Settings.Sectors[sector].DependsOn); len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if seen[name] {
			continue
		}
		seen[name] = true
		if s := p.stage(name, workload); s != nil {
			f.stages = append(f.stages, s)
		} else {
			queue = append(queue, p.Settings.Sectors[name].DependsOn...)
		}
	}
	p.fronts[key] = f
	return f
}

// stage returns nil where the sector has no member with the workload.
func (p *pass) stage(sector, workload string) (s *stage) {
	for _, m := range p.Members {
		if m.Policy.Sector != sector || !m.hasWorkload(workload) {
			continue
		}
		if s == nil {
			s = &stage{sector: sector, lowest: m.Running()}
		}
		s.members, s.lowest = append(s.members, m), version.Min(s.lowest, m.Running())
		if m.Pools.Remembered() {
			s.remembered = append(s.remembered, m)
		}
	}
	return s
}

// below returns the members that run something older than v, oldest first.
func (s *stage) below(v version.Version) []*Member {
	if !s.sorted {
		s.sorted = true
		slices.SortFunc(s.members, func(a, b *Member) int {
			if c := a.Running().Compare(b.Running()); c != 0 {
				return c
			}
			return byName(a, b)
		})
	}
	n := sort.Search(len(s.members), func(i int) bool { return !s.members[i].Running().Less(v) })
	return s.members[:n:n]
}
