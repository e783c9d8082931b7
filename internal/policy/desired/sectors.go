package desired

import (
	"slices"
	"strconv"
	"strings"

	"drover/internal/policy/rollout"
)

const maxLimit = 100

// sectors builds the sectors of one organization, from labels or from its file.
type sectors struct {
	report *report
	byName map[string]rollout.Sector
	// origins has the place of each dependency, by sector and the sector that it depends on.
	origins map[[2]string]origin
}

func newSectors(r *report) *sectors {
	return &sectors{report: r, byName: map[string]rollout.Sector{}, origins: map[[2]string]origin{}}
}

func (s *sectors) declare(name string) {
	if _, declared := s.byName[name]; !declared {
		s.byName[name] = rollout.Sector{}
	}
}

func (s *sectors) depend(at origin, name, on string) {
	s.declare(on)
	if sector := s.byName[name]; !slices.Contains(sector.DependsOn, on) {
		sector.DependsOn = append(sector.DependsOn, on)
		s.byName[name], s.origins[[2]string{name, on}] = sector, at
	}
}

func (s *sectors) limit(at origin, name, text string) {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	value, err := strconv.Atoi(number)
	if err != nil || value < 0 || value > maxLimit {
		s.report.fail(at, "%q is not a limit: want 0 to %d, such as 3 or 25%%", text, maxLimit)
		return
	}
	sector := s.byName[name]
	sector.Limit = &rollout.Limit{Value: value, Percent: percent}
	s.byName[name] = sector
}

// finish reports each loop and cuts it open, since rollout.Settings promises that there is none.
func (s *sectors) finish() map[string]rollout.Sector {
	done := map[string]bool{}
	for _, name := range sortedKeys(s.byName) {
		s.cutLoops([]string{name}, done)
	}
	return s.byName
}

func (s *sectors) cutLoops(path []string, done map[string]bool) {
	name := path[len(path)-1]
	if done[name] {
		return
	}
	sector := s.byName[name]
	sector.DependsOn = slices.DeleteFunc(sector.DependsOn, func(on string) bool {
		start := slices.Index(path, on)
		if start < 0 {
			s.cutLoops(append(path, on), done)
			return false
		}
		s.report.fail(s.origins[[2]string{name, on}], "sectors depend on each other in a loop: %s -> %s", strings.Join(path[start:], " -> "), on)
		return true
	})
	s.byName[name], done[name] = sector, true
}
