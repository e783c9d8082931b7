package plan

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"drover/internal/lib/version"
)

// HoldSector is a version that an earlier sector does not run yet.
var HoldSector = define(Entry{
	Reason: "sector", Rank: RankOthers,
	Message: sectorMessage,
	Advice: func(h Hold, at Place) string {
		if h.Sector == "" {
			return "correct the sector of " + h.Members[0].Name + ", or declare that sector"
		}
		return explainFirst(h, at)
	},
	Awaits: func(h Hold) string { return "sector " + cmp.Or(h.Sector, "(not declared)") },
})

func sectorMessage(h Hold) string {
	who, first := Names(h.Members), &Member{}
	if len(h.Members) > 0 {
		first = h.Members[0]
	}
	behind := fmt.Sprintf("%s not run it yet for %s", plural(len(h.Members), "does", "do"), h.Workload)
	if first.Memory.Proof.open() && !first.Running().Less(h.Version) {
		behind = fmt.Sprintf("%s not passed the checks after the upgrade", plural(len(h.Members), "has", "have"))
	}
	switch {
	case h.Sector == "" && first.Policy.Sector != "":
		return fmt.Sprintf("%s waits for %s, whose sector %q is not declared and might be an earlier one, and which %s", h.Version, who, first.Policy.Sector, behind)
	case h.Sector == "":
		return fmt.Sprintf("%s waits for %s, whose sector cannot be read and might be an earlier one, and which %s", h.Version, who, behind)
	case first.Asleep != "":
		return fmt.Sprintf("%s waits for sector %s: %s %s, and no cluster there takes part (%s is %s)", h.Version, h.Sector, who, behind, first.Name, first.Asleep)
	}
	return fmt.Sprintf("%s waits for sector %s: %s %s", h.Version, h.Sector, who, behind)
}

type sectorWorkload struct {
	sector, workload string
}

// earlierSectors is who must run a version before a sector may have it, for one workload.
type earlierSectors struct {
	stages []*stage
}

// stage is the members of one earlier sector that have the workload.
type stage struct {
	// sector is empty for the strays.
	sector  string
	members []*Member
	// remembered are those whose pools were read in an earlier pass.
	remembered []*Member
	lowest     version.Version
	sorted     bool
	// checks is filled, and named set, on first use.
	checks []string
	named  bool
}

func (p *pass) sectorsAhead(m *Member, v version.Version, why *holds) bool {
	if m.Policy.Sector == "" {
		return true
	}
	passed := true
	for _, w := range m.Policy.Workloads {
		for _, s := range p.earlierSectors(m.Policy.Sector, w).stages {
			if !s.lowest.Less(v) {
				continue
			}
			passed = false
			if why == nil {
				return false
			}
			why.add(Hold{Reason: HoldSector, Version: v, Sector: s.sector, Workload: w, Lowest: s.lowest, Members: s.below(v)})
		}
	}
	return passed
}

func (p *pass) earlierSectors(sector, workload string) *earlierSectors {
	key := sectorWorkload{sector, workload}
	if f := p.earlier[key]; f != nil {
		return f
	}
	f := &earlierSectors{}
	for _, earlier := range p.Settings.Upstream(sector)[1:] {
		if s := p.stage(earlier, workload); s != nil {
			f.stages = append(f.stages, s)
		}
	}
	if len(p.Settings.Sectors[sector].DependsOn) > 0 {
		f.addStrays(p, workload)
	}
	p.earlier[key] = f
	return f
}

// addStrays adds the members whose sector is not declared, since they might belong to any.
func (f *earlierSectors) addStrays(p *pass, workload string) {
	strays := p.newStage(p.Members, workload, func(m *Member) bool { return p.Settings.Strays(m.Policy) })
	if strays != nil {
		f.stages = append(f.stages, strays)
	}
}

// stage returns nil where the sector has no member with the workload, and no sleeper either.
func (p *pass) stage(sector, workload string) *stage {
	key := sectorWorkload{sector, workload}
	s, known := p.stages[key]
	if known {
		return s
	}
	inSector := func(m *Member) bool { return m.Policy.Sector == sector }
	s = p.newStage(p.Members, workload, inSector)
	if s == nil {
		s = p.newStage(p.Sleepers, workload, inSector)
	}
	if s != nil {
		s.sector = sector
	}
	p.stages[key] = s
	return s
}

func (p *pass) newStage(members []*Member, workload string, belongs func(*Member) bool) (s *stage) {
	for _, m := range members {
		if !belongs(m) || !m.hasWorkload(workload) || m.Skip(p.now) != nil {
			continue
		}
		if s == nil {
			s = &stage{lowest: m.Proven()}
		}
		s.members = append(s.members, m)
		s.lowest = version.Min(s.lowest, m.Proven())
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
			if c := a.Proven().Compare(b.Proven()); c != 0 {
				return c
			}
			return byName(a, b)
		})
	}
	n := sort.Search(len(s.members), func(i int) bool { return !s.members[i].Proven().Less(v) })
	return s.members[:n:n]
}
