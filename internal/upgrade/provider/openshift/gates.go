package openshift

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
)

var (
	link = regexp.MustCompile(`https://[^\s"<>]*[^\s"<>.,;)]`)
	// heading is the line that the operator puts above a list of causes.
	heading = regexp.MustCompile(`^.*for multiple reasons.*`)
	// gateReasons are what Upgradeable gives for one open gate. Newer operators try the gate's key, which is no valid reason.
	gateReasons = []string{"AdminAckRequired", "RiskNameNotCompatibleWithReasonProperty"}
)

// readGates also reads the acknowledgements, where there is a gate.
func (c *cluster) readGates(ctx context.Context, m *plan.Member) {
	var gates configMap
	err := c.get(ctx, managedConfig, adminGatesName, &gates)
	c.gates = plan.FactOf(gates.Data, err)
	c.describeGates(m)
	if len(m.Gates.Value) > 0 && !m.Agreed.Asked() {
		c.readAcks(ctx, m)
	}
}

func (c *cluster) readAcks(ctx context.Context, m *plan.Member) {
	var acks configMap
	err := c.get(ctx, adminConfig, adminAcksName, &acks)
	maps.DeleteFunc(acks.Data, func(_, value string) bool { return value != "true" })
	m.Agreed = plan.FactOf(slices.Sorted(maps.Keys(acks.Data)), err)
}

// describeGates gives the member its gates, and the restriction on a new minor.
func (c *cluster) describeGates(m *plan.Member) {
	upgradeable := c.object.Status.Conditions.of("Upgradeable")
	texts := maps.Clone(c.gates.Value)
	maps.DeleteFunc(texts, func(key, _ string) bool { return !strings.HasPrefix(key, "ack-"+m.Version.Minor().String()+"-") })
	switch {
	case c.gates.Failed():
		m.Gates = plan.Fact[[]plan.Gate]{Failure: c.gates.Failure}
	case c.gates.Read() || !upgradeable.isFalse():
		m.Gates = plan.Known(gatesOf(m, texts))
	default:
		m.Gates = plan.Fact[[]plan.Gate]{}
	}

	m.Restrictions = slices.DeleteFunc(m.Restrictions, func(r plan.Restriction) bool { return r.MinorOnly })
	if upgradeable.isFalse() {
		m.Restrictions = append(m.Restrictions, plan.Restriction{
			Hold: plan.Hold{Reason: plan.HoldNotUpgradeable, Detail: upgradeable.words()}, MinorOnly: true, ByGates: onlyGates(upgradeable, texts),
		})
	}
}

// gatesOf returns the running minor's gates for each minor that the member may enter: they guard the way out.
func gatesOf(m *plan.Member, texts map[string]string) (gates []plan.Gate) {
	running := m.Version.Minor()
	ahead := []version.Minor{{X: running.X, Y: running.Y + 1}}
	for _, v := range m.Available {
		if v.Minor() != running && !slices.Contains(ahead, v.Minor()) {
			ahead = append(ahead, v.Minor())
		}
	}
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		for _, minor := range ahead {
			gates = append(gates, plan.Gate{ID: key, Label: key, Minor: minor.String(), URL: link.FindString(texts[key])})
		}
	}
	return gates
}

// onlyGates reports whether the gates, whose texts the condition repeats, are all that it gives as causes.
func onlyGates(upgradeable condition, texts map[string]string) bool {
	if len(texts) == 0 {
		return false
	}
	rest := heading.ReplaceAllString(upgradeable.Message, "")
	for _, text := range texts {
		rest = strings.ReplaceAll(rest, strings.TrimSpace(text), "")
	}
	return slices.Contains(gateReasons, upgradeable.Reason) || upgradeable.Message != "" && !strings.ContainsFunc(rest, unicode.IsLetter)
}
