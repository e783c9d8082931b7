package plan

import (
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// Restriction is a hold that the provider has found.
type Restriction struct {
	Hold Hold
	// MinorOnly lets patch upgrades through.
	MinorOnly bool
	// ByGates is set on such a one that ends a little after the member's gates are agreed to.
	ByGates bool
	// Busy makes the member count under its mutexes.
	Busy bool
	// StopsSoak is set where the member's time says nothing good of its version.
	StopsSoak bool
}

// The holds that providers find. Each has the provider's own words in Detail.
var (
	HoldNotUpgradeable = define(Entry{
		Reason: "not-upgradeable", Rank: RankPerson - 1,
		Message: func(h Hold) string {
			return fmt.Sprintf("%s is a new minor, and the cluster allows none: %s", h.Version, h.Detail)
		},
		Advice: always("remove the cause that the cluster gives, unless it is a gate that the policy approves: drover agrees to that at the slot. Patch upgrades go on meanwhile"),
	})
	HoldGitOps = define(Entry{
		Reason: "gitops", Rank: RankMember + 1,
		Message: func(h Hold) string { return "its version is owned by " + h.Detail + ", so drover does not patch it" },
		Advice:  always("name the cluster's manifest in the entry's versionFile, or change the version in Git by hand"),
	})
	HoldPaused = define(Entry{
		Reason: "paused", Rank: RankMember + 2,
		Message: func(h Hold) string { return h.Detail },
		Advice:  always("end the pause once it has served its purpose; drover never does"),
	})
	HoldUnsettled = define(Entry{
		Reason: "unsettled", Rank: RankMember + 2,
		Message: func(h Hold) string { return "it is not at rest: " + h.Detail },
		Advice:  always("wait; if it lasts, look at the cluster's conditions"),
	})
	HoldUnsupported = define(Entry{
		Reason: "unsupported", Rank: RankMember + 3,
		Message: func(h Hold) string { return "this provider cannot upgrade it: " + h.Detail },
	})
	HoldIdentity = define(Entry{
		Reason: "identity", Rank: RankMember,
		Message: func(h Hold) string { return "it may not be the cluster that was meant: " + h.Detail },
		Advice: func(_ Hold, at Place) string {
			return "correct the entry or, if the change is intended: drover upgrades accept " + shellescape.Quote(at.Cluster) +
				brake.Selector{Orgs: []string{at.Org}}.Flags() + " --reason TEXT"
		},
	})
)

// unrestricted reports whether neither the provider's list nor a closer look has shown anything that holds every upgrade.
func (m *Member) unrestricted(why *holds) bool {
	free := len(m.Findings.Value) == 0 && !m.Findings.Failed()
	for _, r := range m.Restrictions {
		if !r.MinorOnly {
			free = false
			why.add(r.Hold)
		}
	}
	for _, finding := range m.Findings.Value {
		why.add(finding)
	}
	return free
}

// minorRequirements has the restrictions on a new minor.
func (p *pass) minorRequirements(m *Member, v version.Version) (needed []requirement) {
	if v.Minor() == m.Version.Minor() {
		return nil
	}
	gatesOpen := slices.ContainsFunc(m.GatesOf(v), func(g Gate) bool { return !m.AgreedTo(g.ID) })
	for _, r := range m.Restrictions {
		if !r.MinorOnly {
			continue
		}
		r.Hold.Version = v
		switch {
		case r.ByGates && gatesOpen && !slices.ContainsFunc(p.gateRequirements(m, v), func(g requirement) bool { return g.state != due }):
			// The agreements that are due will end it.
		case r.ByGates && !gatesOpen && !m.Memory.Slot.IsZero():
			needed = append(needed, requirement{state: pending, hold: r.Hold})
		default:
			needed = append(needed, requirement{state: failed, hold: r.Hold})
		}
	}
	return needed
}

// inspected reports whether this pass has had the closer look that a write to the member needs. It asks for one.
func (p *pass) inspected(m *Member) bool {
	if m.Traits.Inspects && !m.Findings.Current() {
		p.need(m, NeedFindings)
		return false
	}
	return true
}
