package ocmsim

import (
	"strconv"
)

func (s *Sim) accountRoutes(route router) {
	search := paging("search", "order", "orderBy", "fetchLabels", "fetchCapabilities")
	route("GET "+am+"/current_account", s.currentAccount)
	route("GET "+am+"/organizations", s.listOrgs, search...)
	route("GET "+am+"/organizations/{org}", s.getOrg, "fetchLabels", "fetchCapabilities")
	route("GET "+am+"/subscriptions", s.listSubscriptions, search...)
	route("GET "+am+"/subscriptions/{subscription}", s.getSubscription, "fetchLabels", "fetchCapabilities")
	s.labelRoutes(route)
}

type orgJSON struct {
	link
	Name       string      `json:"name"`
	ExternalID string      `json:"external_id"`
	Labels     []labelJSON `json:"labels,omitempty"`
}

func (o *org) field(name string) string { return fieldMap{"id": o.id, "name": o.name}[name] }

func (c *call) renderOrg(o *org) orgJSON {
	return orgJSON{object("Organization", am+"/organizations", o.id), o.name, "external-" + o.id, c.fetchLabels(o.labels)}
}

func (s *Sim) currentAccount(c *call) *reply {
	body := struct {
		link
		Username     string  `json:"username"`
		Organization orgJSON `json:"organization,omitzero"`
	}{link: object("Account", am+"/accounts", "account-"+c.account.ClientID), Username: c.account.ClientID}
	if o := s.orgByID[c.account.Organization]; o != nil {
		body.Organization = c.renderOrg(o)
	}
	return ok(body)
}

func (s *Sim) visibleOrgs(c *call) []*org {
	var orgs []*org
	for _, o := range s.orgs {
		if c.account.reads(o.id) {
			orgs = append(orgs, o)
		}
	}
	return orgs
}

func (s *Sim) listOrgs(c *call) *reply {
	rows := func(*expr) []*org { return s.visibleOrgs(c) }
	return list(s, c, listing[*org]{kind: "Organization", fields: []string{"id", "name"}, rows: rows}, c.renderOrg)
}

func (s *Sim) getOrg(c *call) *reply {
	o := s.orgByID[c.PathValue("org")]
	if o == nil || !c.account.reads(o.id) {
		return notFound(c)
	}
	return ok(c.renderOrg(o))
}

// subscription is a cluster as the accounts service sees it.
type subscription struct{ *cluster }

func (u subscription) field(name string) string {
	switch name {
	case "id":
		return u.SubscriptionID
	case "organization_id":
		return u.OrgID
	case "cluster_id":
		return u.ID
	case "display_name":
		return u.DisplayName
	case "status":
		return u.SubscriptionStatus
	case "managed":
		return strconv.FormatBool(!u.Unmanaged)
	}
	return ""
}

type subscriptionJSON struct {
	link
	OrganizationID    string      `json:"organization_id"`
	ClusterID         string      `json:"cluster_id"`
	ExternalClusterID string      `json:"external_cluster_id"`
	DisplayName       string      `json:"display_name"`
	Status            string      `json:"status"`
	Managed           bool        `json:"managed"`
	Labels            []labelJSON `json:"labels,omitempty"`
}

func (c *call) renderSubscription(u subscription) subscriptionJSON {
	return subscriptionJSON{
		link: object("Subscription", am+"/subscriptions", u.SubscriptionID), OrganizationID: u.OrgID, ClusterID: u.ID,
		ExternalClusterID: u.ExternalID, DisplayName: u.DisplayName, Status: u.SubscriptionStatus, Managed: !u.Unmanaged,
		Labels: c.fetchLabels(u.labels),
	}
}

func (s *Sim) listSubscriptions(c *call) *reply {
	return list(s, c, listing[subscription]{
		kind: "Subscription", cache: s.subscriptionRows,
		fields: []string{"id", "organization_id", "cluster_id", "display_name", "status", "managed"},
		rows: func(search *expr) (rows []subscription) {
			for _, cl := range s.candidates(c, search, byKey("id", s.bySubscription), byKey("cluster_id", s.byID), s.byOrg("organization_id")) {
				rows = append(rows, subscription{cl})
			}
			return rows
		},
	}, c.renderSubscription)
}

func (s *Sim) getSubscription(c *call) *reply {
	cl := s.bySubscription[c.PathValue("subscription")]
	if cl == nil || !c.account.reads(cl.OrgID) {
		return notFound(c)
	}
	return ok(c.renderSubscription(subscription{cl}))
}
