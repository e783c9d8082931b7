package web

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"drover/internal/app/identity"
	"drover/internal/policy/brake"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

// mostNamed keeps the clusters of a button within what a URL can hold. The rest go on asking.
const mostNamed = 200

// proposal is an order that a page suggests. The person completes it in the form.
type proposal struct {
	Kind    brake.OrderKind `json:"kind"`
	Version string          `json:"version,omitempty"`
	Addon   string          `json:"addon,omitempty"`
	Match   brake.Selector  `json:"match"`
}

// button leads to the form of an order.
type button struct{ Label, URL string }

// Person is who is asking.
func (q *request) Person() identity.Person { return identity.From(q.Context()) }

// SignIn is the way to sign in and come back, or "" where there is none or the person has.
func (q *request) SignIn() string {
	if gate := q.site.Gate; gate == nil || gate.Users == nil || q.Person().Name != "" {
		return ""
	}
	return identity.SignInPath + "?" + url.Values{"next": {q.URL.RequestURI()}}.Encode()
}

// CanSignOut is false for a token, which the browser keeps until it is closed.
func (q *request) CanSignOut() bool {
	return q.site.Gate != nil && q.site.Gate.OIDC != nil && q.Header.Get("Authorization") == ""
}

// Lacks says why the person can give no order of a kind, or returns "".
func (q *request) Lacks(kind brake.OrderKind) string {
	person := q.Person()
	switch {
	case q.site.Counter == nil:
		return "This dashboard takes no orders."
	case person.Can(kind):
		return ""
	case person.Name != "":
		return "You lack the role " + string(identity.RoleFor(kind)) + ", which the service's users file gives."
	case q.SignIn() != "":
		return "This access only reads. It takes the role " + string(identity.RoleFor(kind)) + " to act."
	}
	return "This access only reads. To act from the pages, start drover run with --users."
}

// Buttons returns one for each proposal of a kind that the person can give.
func (q *request) Buttons(proposals []proposal) (buttons []button) {
	for _, p := range proposals {
		if q.Lacks(p.Kind) != "" {
			continue
		}
		list := func(names []string) string { return strings.Join(names, ",") }
		buttons = append(buttons, button{
			Label: strings.TrimSpace(formKinds[string(p.Kind)].Verb + " " + p.Version),
			URL: q.Link(formPath, "kind", string(p.Kind), "version", p.Version, "addon", p.Addon, "org", list(p.Match.Orgs),
				"sector", list(p.Match.Sectors), "workload", list(p.Match.Workloads), "cluster", list(p.Match.Clusters)),
		})
	}
	return buttons
}

// liftButton returns none if the person cannot lift orders of that kind.
func (q *request) liftButton(kind brake.OrderKind, id string) []button {
	if q.Lacks(kind) != "" {
		return nil
	}
	return []button{{"Lift order " + id, q.Link(formPath, "kind", liftKind, "id", id)}}
}

// BrakeButtons are what the person can do about a banner.
func (q *request) BrakeButtons(b report.Brake) []button {
	id, ordered := strings.CutPrefix(b.Source, "order ")
	switch {
	case b.Kind == report.ApprovalWanted:
		return q.Buttons([]proposal{{brake.OrderApprove, b.Version, b.Addon, q.asking(b)}})
	case b.Kind == report.Stuck:
		return q.Buttons([]proposal{{Kind: brake.OrderSkip, Match: q.stuck(b)}})
	case b.Kind == report.Halt && q.Lacks(brake.OrderResume) == "":
		for h := range halts(q.Result) {
			if h.Version.String() == b.Version && h.addon == b.Addon && h.source() == b.Source && slices.Contains(b.Orgs, h.org.Org.Name) {
				return q.Buttons([]proposal{h.resume()})
			}
		}
	case b.Kind == report.Approval:
		return q.liftButton(brake.OrderApprove, id)
	case ordered:
		return q.liftButton(brake.OrderFreeze, id)
	}
	return nil
}

// asking selects the sectors that ask for a banner's approval, so that it does not reach the later ones before their time.
func (s *snapshot) asking(b report.Brake) brake.Selector {
	var sectors, clusters []string
	for _, row := range s.rows {
		asks := func(h plan.Hold) bool { return h.Leads && h.Version.String() == b.Version }
		if row.Addon == b.Addon && slices.Contains(b.Orgs, row.Org) && slices.ContainsFunc(row.Standing.Holds, asks) {
			sectors, clusters = append(sectors, row.Sector), append(clusters, only(row.Place).Clusters...)
		}
	}
	if slices.Contains(sectors, "") {
		return brake.Selector{Orgs: b.Orgs, Clusters: clusters[:min(len(clusters), mostNamed)]}
	}
	slices.Sort(sectors)
	return brake.Selector{Orgs: b.Orgs, Sectors: slices.Compact(sectors)}
}

// stuck selects the cluster of a banner, by name where that is known.
func (s *snapshot) stuck(b report.Brake) brake.Selector {
	for _, row := range s.rows {
		if row.ClusterID == b.ClusterIDs[0] && row.Org == b.Orgs[0] {
			return only(row.Place)
		}
	}
	return brake.Selector{Orgs: b.Orgs, Clusters: b.ClusterIDs}
}

// ClusterProposals are the orders that make sense on the page of a cluster.
func (q *request) ClusterProposals() (proposals []proposal) {
	page, ok := q.Data.(*clusterPage)
	if !ok {
		return nil
	}
	own := page.Rollouts[0].Place
	for _, row := range q.rows {
		if row.OrgID == own.OrgID && row.Place.Cluster == own.Cluster {
			proposals = append(proposals, proposalsFor(row)...)
		}
	}
	return append(proposals, proposal{Kind: brake.OrderFreeze, Match: only(own)}, proposal{Kind: brake.OrderSkip, Match: only(own)})
}

func proposalsFor(row *report.Row) (proposals []proposal) {
	for _, h := range row.Standing.Holds {
		switch {
		case h.Leads:
			proposals = append(proposals, proposal{brake.OrderApprove, h.Version.String(), row.Addon, only(row.Place)})
		case h.Reason == plan.HoldHalted:
			proposals = append(proposals, proposal{brake.OrderResume, h.Version.String(), row.Addon, h.Halt.Scope(row.Org)})
		case h.Reason == plan.HoldIdentity:
			proposals = append(proposals, proposal{Kind: brake.OrderAccept, Match: only(row.Place)})
		}
	}
	if row.Addon == "" {
		// Which version is at fault, the present one or the next, is for the person to say.
		proposals = append(proposals, proposal{Kind: brake.OrderHalt, Match: brake.Selector{Orgs: []string{row.Org}}})
	}
	return proposals
}

// only selects one cluster. A comma in a name would make two of it in the form.
func only(place report.Place) brake.Selector {
	name := place.Cluster
	if strings.Contains(name, ",") {
		name = cmp.Or(place.ClusterID, name)
	}
	return brake.Selector{Orgs: []string{place.Org}, Clusters: []string{name}}
}
