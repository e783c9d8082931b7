package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// HoldApproval is a version that too few people have approved. Its rank is the lowest,
// so that nobody is asked before the evidence is in; then it leads.
var HoldApproval = define(Entry{
	Reason: "approval", Rank: RankTime - 1, Unit: People,
	Message: func(h Hold) string {
		if h.Need == 1 {
			return fmt.Sprintf("%s needs an approval", h.Version)
		}
		return fmt.Sprintf("%s has %g of %g approvals", h.Version, h.Have, h.Need) + after(", from ", h.Detail)
	},
	Advice: func(h Hold, at Place) string {
		command := at.order(brake.OrderApprove, h.Version, at.only()) + " --reason TEXT"
		if h.Verified {
			return command + " --server URL, or on the dashboard; only verified names count"
		}
		return command
	},
	Awaits: func(Hold) string { return "an approval" },
})

// Request is the version that people were asked to approve. A newer release does not displace it.
type Request struct {
	Version version.Version `json:"version"`
	Since   time.Time       `json:"since"`
}

func (m *Member) approvalsNeeded(v version.Version) int {
	if v.Minor() != m.Version.Minor() {
		return m.Terms.Approvals.Minor
	}
	return m.Terms.Approvals.Patch
}

// NeedsApproval reports whether the member's rules ask for an approval of a release that the order names, and that it has yet to reach.
func (m *Member) NeedsApproval(o brake.Order) bool {
	if m.Version.IsZero() {
		return m.Terms.Approvals != brake.Approvals{}
	}
	minor, isMinor := version.ParseMinor(o.Minor)
	if !isMinor {
		return m.Version.Less(o.Version) && m.approvalsNeeded(o.Version) > 0
	}
	ahead := minor.Compare(m.Version.Minor())
	return ahead > 0 && m.Terms.Approvals.Minor > 0 || ahead == 0 && m.Terms.Approvals.Patch > 0
}

// approvals returns one order for each person who approves an upgrade that starts at this time.
func (r *Rollout) approvals(m *Member, v version.Version, start time.Time) (given []*brake.Order) {
	for _, o := range m.Terms.Orders {
		samePerson := func(other *brake.Order) bool {
			return strings.EqualFold(strings.TrimSpace(other.By), strings.TrimSpace(o.By))
		}
		counts := o.Verified || !m.Terms.Approvals.Verified
		if counts && r.concerns(o, brake.OrderApprove, v) && !o.Expired(start) && !slices.ContainsFunc(given, samePerson) {
			given = append(given, o.Order)
		}
	}
	return given
}

// approvalHold returns the hold of a version that lacks approvals for this start.
func (r *Rollout) approvalHold(m *Member, v version.Version, start time.Time) (h Hold, lacks bool) {
	needed := m.approvalsNeeded(v)
	if needed == 0 {
		return h, false
	}
	var people []string
	for _, o := range r.approvals(m, v, start) {
		people = append(people, o.By)
	}
	h = Hold{Reason: HoldApproval, Version: v, Have: float64(len(people)), Need: float64(needed), Detail: strings.Join(people, ", ")}
	h.Verified = m.Terms.Approvals.Verified
	if asked := m.Memory.Request; asked != nil && asked.Version.Equal(v) {
		h.Since = asked.Since
	}
	return h, len(people) < needed
}

// approvalRequirements lets a lower version go meanwhile: one that is approved, or needs no approval.
func (p *pass) approvalRequirements(m *Member, v version.Version) []requirement {
	if m.approvalsNeeded(v) == 0 {
		return nil
	}
	if h, lacks := p.approvalHold(m, v, p.startOf(m, v)); lacks {
		return []requirement{{state: failed, hold: h}}
	}
	return nil
}

// wanted returns the approval to ask people for. Nothing but it, the schedule and room holds its version.
func (p *pass) wanted(m *Member) (best Hold, found bool) {
	if m.Terms.Approvals == (brake.Approvals{}) || !p.mayStart(m) {
		return best, false
	}
	bestClaim := -1
	for _, v := range slices.Backward(p.inOrder(m)) {
		if m.approvalsNeeded(v) == 0 || !p.ready(m, v) {
			continue
		}
		h, lacks := p.approvalHold(m, v, p.startOf(m, v))
		if claim := p.claim(m, h, lacks); claim > bestClaim {
			best, found, bestClaim = h, lacks, claim
		}
	}
	return best, found
}

// ready reports whether only an approval, the schedule or room can hold a version.
func (p *pass) ready(m *Member, v version.Version) bool {
	hopeless := func(r requirement) bool {
		return r.hold.Reason != HoldApproval && (r.state == failed || r.state == unknown)
	}
	return p.eligible(m, v, nil) && p.thawed(m, v, nil) && !slices.ContainsFunc(p.requirements(m, v), hopeless)
}

// claim ranks the versions that people could be asked about. Among equals, the newest wins.
func (p *pass) claim(m *Member, h Hold, lacks bool) int {
	switch {
	case p.expedite(m, h.Version) != nil:
		return 4
	case !lacks:
		return 3
	case h.Have > 0:
		return 2
	case !h.Since.IsZero():
		return 1
	}
	return 0
}

// leadWithApproval marks the hold that people are asked to end.
func (p *pass) leadWithApproval(m *Member, why holds) {
	wanted, found := p.wanted(m)
	for i, h := range why {
		why[i].Leads = found && h.Reason == HoldApproval && h.Version.Equal(wanted.Version)
	}
}

// RequestApprovals notes which version each member's approvers are asked about, and returns the new requests.
func (r *Rollout) RequestApprovals(now time.Time) (events []Event) {
	var p *pass
	for _, m := range r.Members {
		if asked := m.Memory.Request; asked != nil && !m.Version.Less(asked.Version) {
			m.Memory.Request = nil
		}
		if m.Terms.Approvals == (brake.Approvals{}) {
			continue
		}
		if p == nil {
			p = newPass(r, now)
		}
		if h, found := p.wanted(m); found && h.Since.IsZero() {
			m.Memory.Request = &Request{Version: h.Version, Since: now.UTC()}
			events = append(events, Event{Kind: EventApprovalWanted, Member: m, Own: true, From: m.Version, Version: h.Version, Why: h.Message()})
		}
	}
	return events
}
