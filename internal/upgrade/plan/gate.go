package plan

import (
	"cmp"
	"fmt"
	"slices"

	"drover/internal/rollout"
	"drover/internal/version"
)

// The holds of a gate.
var (
	HoldGate = define(Entry{
		Reason: "gate", Rank: RankPerson,
		Message: func(h Hold) string {
			return fmt.Sprintf("%s needs gate %s (%s), which the policy does not approve and nobody has agreed to", h.Version, h.Gate.ID, h.Gate.Label)
		},
		Advice: func(h Hold, at Place) string {
			text := "agree to the gate in " + h.Authority + ", or add " + h.Gate.Label + " to " + at.setting(rollout.LabelGateApprovals, "versionGateApprovals")
			if h.Gate.URL != "" {
				return "read " + h.Gate.URL + ", then " + text
			}
			return text
		},
	})
	HoldGateSettling = define(Entry{
		Reason: "gate-settling", Rank: RankMember + 5, Clears: AtUntil,
		Message: func(Hold) string {
			return "a gate agreement takes a minute or two to count; the booking follows in a later pass"
		},
	})
)

// gateCheck is where a member stands with the gates on its way to a version.
type gateCheck struct {
	// open gates are approved by the policy and not yet agreed to; closed ones are neither.
	open, closed []Gate
	// unasked is set where gates apply and the agreements have not been read.
	unasked bool
	// unknown says what could not be read.
	unknown string
}

func (p *pass) gatesFor(m *Member, v version.Version) (check gateCheck) {
	if p.ID.Kind == Addons || v.Minor() == m.Version.Minor() {
		return check
	}
	if !p.Gates.Read() {
		return gateCheck{unknown: cmp.Or(p.Gates.Failure, "the version gates were not read")}
	}
	gates := p.GatesOf(m, v)
	if len(gates) > 0 {
		check.unasked, check.unknown = !m.Agreed.Asked(), m.Agreed.Failure
	}
	for _, g := range gates {
		switch {
		case m.AgreedTo(g.ID):
		case slices.Contains(m.Policy.GateApprovals, g.Label):
			check.open = append(check.open, g)
		case m.ApprovalsUnknown != "" && !check.unasked:
			check.unknown = m.ApprovalsUnknown
		default:
			check.closed = append(check.closed, g)
		}
	}
	return check
}

// AgreedTo reports whether a gate is agreed to, even if no list shows that yet.
func (m *Member) AgreedTo(gate string) bool {
	return slices.Contains(m.Agreed.Value, gate) || m.Memory.agreedTo(gate)
}

// GatesOf returns the gates that apply to the member on entering a version's minor, by id.
func (r *Rollout) GatesOf(m *Member, v version.Version) []Gate {
	var gates []Gate
	minor := v.Minor().String()
	for _, g := range r.Gates.Value {
		applies := !g.Conditional
		if g.STSOnly || g.Label == rollout.GateSTS {
			applies = m.STS
		}
		if applies && g.Minor == minor {
			gates = append(gates, g)
		}
	}
	for _, g := range m.Memory.Revealed {
		if g.Minor == minor {
			gates = append(gates, g.Gate)
		}
	}
	slices.SortStableFunc(gates, func(a, b Gate) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(gates, func(a, b Gate) bool { return a.ID == b.ID })
}
