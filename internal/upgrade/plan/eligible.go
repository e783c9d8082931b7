package plan

import (
	"drover/internal/lib/version"
)

// rule reports whether it lets the member go to a version. Given somewhere to
// put them, it lists every hold; given nil, it stops at the first.
type rule func(p *pass, m *Member, v version.Version, why *holds) bool

func (p *pass) eligible(m *Member, v version.Version, why *holds) bool {
	passed := true
	for _, allows := range [...]rule{
		(*pass).unblocked, (*pass).riskFree, (*pass).graphCurrent, (*pass).leadsOn,
		(*pass).unsuspected, (*pass).unfrozen, (*pass).soaked, (*pass).sectorsAhead, (*pass).publishersAhead, (*pass).mayLeave,
	} {
		passed = allows(p, m, v, why) && passed
		if !passed && why == nil {
			break
		}
	}
	return passed
}
