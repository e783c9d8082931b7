package plan

import (
	"slices"

	"drover/internal/lib/version"
)

// requirement is something that must have happened before a member is booked for a version. Those that are met are not listed.
type requirement struct {
	state requirementState
	// hold says why the version waits. It is zero where it does not, or where the member as a whole says so.
	hold Hold
	// action meets one that is due. It is sent just before the booking or, with ahead, in place of it: a later pass books.
	action Action
	ahead  bool
	// topic is the fact to read for one that is unasked.
	topic Topic
}

// requirementState is in the order in which the states take precedence.
type requirementState int

const (
	met requirementState = iota
	// due is met by an action of drover's own.
	due
	// pending may yet be met, and no lower version is taken meanwhile.
	pending
	// failed will not be met unless someone acts, so the next lower version is tried.
	failed
	unasked
	// unknown could not be read.
	unknown
)

// requirements returns what stands between the member and a booking for an eligible version.
func (p *pass) requirements(m *Member, v version.Version) []requirement {
	return slices.Concat(p.approvalRequirements(m, v), p.gateRequirements(m, v), p.minorRequirements(m, v), p.roleRequirements(m, v),
		m.preflightRequirements(v))
}

func worstOf(needed []requirement) (worst requirement) {
	for _, r := range needed {
		if r.state > worst.state {
			worst = r
		}
	}
	return worst
}

// stepsOf returns the writes that lead to a booking in this pass.
func stepsOf(booking Action, needed []requirement) []Action {
	var ahead, before []Action
	for _, r := range needed {
		if r.ahead {
			ahead = append(ahead, r.action)
		} else {
			before = append(before, r.action)
		}
	}
	if len(ahead) > 0 {
		return ahead
	}
	return append(before, booking)
}

// requirementHolds lists the requirements that hold a version.
func (p *pass) requirementHolds(m *Member, v version.Version, why *holds) {
	for _, r := range p.requirements(m, v) {
		switch {
		case r.hold.Reason == "":
		case r.state == unasked && m.Traits.Inspects:
			// It costs requests of its own, which are spent only on a member that is due.
		case r.state == unasked:
			p.need(m, r.topic)
		default:
			why.add(r.hold)
		}
	}
}

func unknownRequirement(v version.Version, failure string) []requirement {
	return []requirement{{state: unknown, hold: Hold{Reason: HoldUnreadable, Version: v, Detail: failure}}}
}
