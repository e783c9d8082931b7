package plan

import (
	"fmt"
	"slices"
	"strings"

	"drover/internal/lib/version"
)

// Risk is a known risk of an upgrade to one version.
type Risk struct {
	Version version.Version `json:"-"`
	Name    string          `json:"name"`
	Message string          `json:"message,omitempty"`
	URL     string          `json:"url,omitempty"`
}

// HoldRisk is a version with known risks that no rule accepts.
var HoldRisk = define(Entry{
	Reason: "risk", Rank: RankPerson + 1,
	Message: func(h Hold) string {
		return fmt.Sprintf("%s has the known %s %s", h.Version, plural(len(h.Risks), "risk", "risks"), riskNames(h.Risks))
	},
	Advice: func(h Hold, _ Place) string {
		return "wait for a later release or, if the cluster is not exposed, add to a rule: acceptRisks: [" + riskNames(h.Risks) + "]"
	},
})

func riskNames(risks []Risk) string {
	names := make([]string, len(risks))
	for i, r := range risks {
		names[i] = r.Name
	}
	return strings.Join(names, ", ")
}

// RisksOf returns the known risks of the member's upgrade to a version: those that its provider gives, and the update graph's.
func (m *Member) RisksOf(v version.Version) (risks []Risk) {
	for _, r := range m.Risks {
		if r.Version.Equal(v) {
			risks = append(risks, r)
		}
	}
	if m.Graph.Graph == nil || slices.ContainsFunc(m.Unexposed, v.Equal) {
		return risks
	}
	edge, _ := m.Graph.Edge(m.Version, v)
	for _, r := range edge.Risks {
		if !slices.ContainsFunc(risks, func(known Risk) bool { return known.Name == r.Name }) {
			risks = append(risks, Risk{Version: v, Name: r.Name, Message: r.Message, URL: r.URL})
		}
	}
	return risks
}

func (p *pass) riskFree(m *Member, v version.Version, why *holds) bool {
	open := slices.DeleteFunc(m.RisksOf(v), func(r Risk) bool { return slices.Contains(m.Terms.AcceptRisks, r.Name) })
	if len(open) > 0 {
		why.add(Hold{Reason: HoldRisk, Version: v, Risks: open})
	}
	return len(open) == 0
}

// TakenEdge is an upgrade that has ended, with the names of the risks that were known at its start.
type TakenEdge struct {
	From  version.Version `json:"from"`
	To    version.Version `json:"to"`
	Risks []string        `json:"risks,omitempty"`
}

// GainedRisks returns the risks that the edge of the member's last upgrade has gained since, and that no rule accepts.
func (m *Member) GainedRisks() (gained []Risk) {
	took := m.Memory.Took
	if took == nil || m.Graph.Graph == nil || !took.To.Equal(m.Version) {
		return nil
	}
	edge, _ := m.Graph.Edge(took.From, took.To)
	for _, r := range edge.Risks {
		if !slices.Contains(took.Risks, r.Name) && !slices.Contains(m.Terms.AcceptRisks, r.Name) {
			gained = append(gained, Risk{Version: took.To, Name: r.Name, Message: r.Message, URL: r.URL})
		}
	}
	return gained
}
