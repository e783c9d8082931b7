package rollout

import (
	"fmt"
	"maps"
	"slices"

	"drover/internal/lib/problem"
)

// Strays reports whether a policy's sector is not declared or not known, so that it might be any.
func (s Settings) Strays(p Policy) bool {
	_, declared := s.Sectors[p.Sector]
	return p.SectorUnknown || p.Sector != "" && !declared
}

// SectorTypo is a sector without clusters whose name is a near miss of one that has some.
// What was declared about it does nothing, so it would let clusters go too early.
type SectorTypo struct {
	// Name is the sector as it was written.
	Name string
	// Holds are the sectors that may not go until it is corrected.
	Holds   []string
	Message string
}

// SectorTypos returns the typos among the sectors, given those that have clusters.
func (s Settings) SectorTypos(populated map[string]bool) (typos []SectorTypo) {
	names := slices.Sorted(maps.Keys(s.Sectors))
	for _, name := range names {
		if populated[name] {
			continue
		}
		// A sector before or after this one cannot be what was meant: that would be a loop.
		upstream, downstream := s.Upstream(name), s.Downstream(name)
		unrelated := slices.DeleteFunc(slices.Clone(names), func(other string) bool {
			return !populated[other] || slices.Contains(upstream, other) || slices.Contains(downstream, other) || s.alwaysBeside(name, other)
		})
		meant, near := problem.Nearest(name, unrelated)
		if !near {
			continue
		}

		written, real := s.Sectors[name], s.Sectors[meant]
		leadsNowhere := !slices.ContainsFunc(upstream, func(sector string) bool { return populated[sector] })
		typo := SectorTypo{Name: name}
		switch {
		case len(downstream) > 1 && leadsNowhere:
			typo.Holds = downstream[1:]
			typo.Message = fmt.Sprintf("sector %s follows %q, which has no cluster", downstream[1], name)
		case len(written.DependsOn) > 0 && len(real.DependsOn) == 0:
			typo.Holds = s.Downstream(meant)
			typo.Message = fmt.Sprintf("dependencies are set for sector %q, which has no cluster", name)
		case written.Limit != nil && real.Limit == nil && len(written.DependsOn) == 0:
			typo.Holds = []string{meant}
			typo.Message = fmt.Sprintf("a limit is set for sector %q, which has no cluster", name)
		default:
			continue
		}
		typo.Message += fmt.Sprintf(" (did you mean %q?); correct the name, or remove that sector until it has a cluster", meant)
		typos = append(typos, typo)
	}
	return typos
}

// alwaysBeside reports whether a sector is followed, and only by sectors that also name the other.
// Whoever wrote both meant two sectors.
func (s Settings) alwaysBeside(name, other string) bool {
	followed := false
	for _, sector := range s.Sectors {
		if !slices.Contains(sector.DependsOn, name) {
			continue
		}
		if !slices.Contains(sector.DependsOn, other) {
			return false
		}
		followed = true
	}
	return followed
}

// Downstream returns a sector and all that follow it, the nearest first.
func (s Settings) Downstream(sector string) []string {
	names := slices.Sorted(maps.Keys(s.Sectors))
	found := []string{sector}
	for i := 0; i < len(found); i++ {
		for _, name := range names {
			if slices.Contains(s.Sectors[name].DependsOn, found[i]) && !slices.Contains(found, name) {
				found = append(found, name)
			}
		}
	}
	return found
}

// Upstream returns a sector and all that it follows. A later sector always has more of them.
func (s Settings) Upstream(sector string) []string {
	found := []string{sector}
	for i := 0; i < len(found); i++ {
		for _, on := range s.Sectors[found[i]].DependsOn {
			if !slices.Contains(found, on) {
				found = append(found, on)
			}
		}
	}
	return found
}
