package plan

import (
	"cmp"
	"fmt"
	"slices"

	"drover/internal/lib/version"
	"drover/internal/policy/rollout"
)

// The holds of a gate.
var (
	HoldGate = define(Entry{
		Reason: "gate", Rank: RankPerson,
		Message: func(h Hold) string {
			name := h.Gate.ID
			if h.Gate.Label != name {
				name += " (" + h.Gate.Label + ")"
			}
			return fmt.Sprintf("%s needs gate %s, which the policy does not approve and nobody has agreed to", h.Version, name)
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

// Gate is an acknowledgement that is needed on the way into a minor version.
type Gate struct {
	ID      string `json:"id"`
	Label   string `json:"label"`
	Minor   string `json:"minor"`
	STSOnly bool   `json:"stsOnly,omitempty"`
	// Conditional gates apply only where a dry run says so.
	Conditional bool   `json:"conditional,omitempty"`
	URL         string `json:"url,omitempty"`
}

// gateRequirements has one for each gate on the way to a version that is not agreed to.
func (p *pass) gateRequirements(m *Member, v version.Version) (needed []requirement) {
	switch {
	case v.Minor() == m.Version.Minor():
		return nil
	case m.Gates.Failed():
		return unknownRequirement(v, m.Gates.Failure)
	case !m.Gates.Asked():
		return []requirement{{state: unasked, topic: NeedGates, hold: Hold{Reason: HoldGate}}}
	}
	gates := m.GatesOf(v)
	if len(gates) > 0 && m.Agreed.Failed() {
		return unknownRequirement(v, m.Agreed.Failure)
	}
	if len(gates) > 0 && !m.Agreed.Asked() {
		needed = append(needed, requirement{state: unasked, topic: NeedAgreed})
	}

	for i, g := range gates {
		closed := Hold{Reason: HoldGate, Version: v, Gate: &gates[i]}
		switch {
		case m.AgreedTo(g.ID):
		case slices.Contains(m.Policy.GateApprovals, g.Label):
			// Where no dry run can tell whether an agreement counts yet, a later pass sees that it does.
			agree := Action{Kind: AgreeGate, Member: m, Version: v, Gate: g.ID}
			needed = append(needed, requirement{state: due, action: agree, ahead: m.Traits.StartsWhenWritten()})
		case !m.Agreed.Asked():
			needed = append(needed, requirement{state: unasked, topic: NeedAgreed, hold: closed})
		case m.ApprovalsUnknown != "":
			return unknownRequirement(v, m.ApprovalsUnknown)
		default:
			needed = append(needed, requirement{state: failed, hold: closed})
		}
	}
	return needed
}

// AgreedTo reports whether a gate is agreed to, even if no list shows that yet.
func (m *Member) AgreedTo(gate string) bool {
	return slices.Contains(m.Agreed.Value, gate) || m.Memory.agreedTo(gate)
}

// GatesOf returns the gates that apply to the member on entering a version's minor, by id.
func (m *Member) GatesOf(v version.Version) []Gate {
	var gates []Gate
	minor := v.Minor().String()
	for _, g := range m.Gates.Value {
		if g.Minor == minor {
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
