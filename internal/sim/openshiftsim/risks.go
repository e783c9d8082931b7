package openshiftsim

import (
	"slices"

	"drover/internal/sim/world"
)

// exposure is a risk, and what the cluster has found out about it.
type exposure struct {
	world.Risk
	found string
}

// exposures returns the risks of the update to a release: the cluster's own, and the update graph's.
func (s *Sim) exposures(release string) (all []exposure) {
	for _, r := range s.now.Risks {
		if r.Version == release {
			all = append(all, exposure{world.MadeUpRisk(r.Name, false), r.Exposure})
		}
	}
	for _, r := range s.world.Risks(s.offersFrom, s.now.Channel)[release] {
		if !slices.ContainsFunc(all, func(own exposure) bool { return own.Name == r.Name }) {
			all = append(all, exposure{r, s.exposureTo(r)})
		}
	}
	return all
}

// exposureTo takes a cluster for exposed to a risk of the graph, unless its description says otherwise.
func (s *Sim) exposureTo(risk world.Risk) string {
	i := slices.IndexFunc(s.now.Risks, func(r Risk) bool { return r.Version == "" && r.Name == risk.Name })
	if i < 0 || risk.Always {
		return Exposed
	}
	return s.now.Risks[i].Exposure
}

// risksAgainst names the risks for which a release is not recommended.
func (s *Sim) risksAgainst(release string) (names []string) {
	for _, r := range s.exposures(release) {
		if r.found != NotExposed {
			names = append(names, r.Name)
		}
	}
	return names
}
