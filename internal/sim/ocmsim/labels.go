package ocmsim

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// labelSet is the labels of an organization or, with a cluster, of its subscription.
type labelSet struct {
	orgID   string
	cluster *cluster
	values  map[string]string
	// listed is what lists show, ordered by key. It is replaced, never changed, so replies may share it.
	listed []labelJSON
	// deleted holds keys that were once there: deleting one again may be a repeat after a lost reply.
	deleted []string
}

type labelJSON struct {
	link
	Key            string `json:"key"`
	Value          string `json:"value"`
	Type           string `json:"type,omitempty"`
	OrganizationID string `json:"organization_id,omitempty"`
	SubscriptionID string `json:"subscription_id,omitempty"`
}

// label is a listed label as a row.
type label struct{ *labelJSON }

func (l label) render() labelJSON { return *l.labelJSON }

func (l label) field(name string) string {
	switch name {
	case "id":
		return l.ID
	case "key":
		return l.Key
	case "value":
		return l.Value
	case "type":
		return l.Type
	case "organization_id":
		return l.OrganizationID
	case "subscription_id":
		return l.SubscriptionID
	}
	return ""
}

func newLabelSet(orgID string, c *cluster, values map[string]string) *labelSet {
	set := &labelSet{orgID: orgID, cluster: c, values: make(map[string]string, len(values))}
	maps.Copy(set.values, values)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		set.listed = append(set.listed, set.render(key))
	}
	return set
}

func (set *labelSet) render(key string) labelJSON {
	l := labelJSON{Key: key, Value: set.values[key], Type: "Organization", OrganizationID: set.orgID}
	owner := "/organizations/" + set.orgID
	if set.cluster != nil {
		l.Type, l.OrganizationID, l.SubscriptionID = "Subscription", "", set.cluster.SubscriptionID
		owner = "/subscriptions/" + l.SubscriptionID
	}
	l.link = link{Kind: "Label", ID: fmt.Sprintf("%016x", hash(owner+"/"+key)), Href: am + owner + "/labels/" + url.PathEscape(key)}
	return l
}

func (set *labelSet) appendRows(rows []label) []label {
	for i := range set.listed {
		rows = append(rows, label{&set.listed[i]})
	}
	return rows
}

func (c *call) fetchLabels(set *labelSet) []labelJSON {
	if c.query.Get("fetchLabels") != "true" {
		return nil
	}
	return set.listed
}

func (s *Sim) writeLabel(set *labelSet, key, value, client string, lag time.Duration) {
	set.values[key] = value
	s.labelChanged(set, Event{Kind: LabelWritten, Key: key, Value: value, Client: client}, lag)
}

func (s *Sim) removeLabel(set *labelSet, key, client string, lag time.Duration) (found bool) {
	_, found = set.values[key]
	if found {
		delete(set.values, key)
		set.deleted = append(set.deleted, key)
		s.labelChanged(set, Event{Kind: LabelDeleted, Key: key, Client: client}, lag)
	}
	return found
}

func (s *Sim) labelChanged(set *labelSet, e Event, lag time.Duration) {
	if set.cluster != nil {
		s.record(set.cluster, e)
	} else {
		e.At, e.OrgID = s.now, set.orgID
		s.events = append(s.events, e)
	}
	s.after(lag, func() {
		listed := slices.DeleteFunc(slices.Clone(set.listed), func(l labelJSON) bool { return l.Key == e.Key })
		if _, found := set.values[e.Key]; found {
			listed = append(listed, set.render(e.Key))
		}
		slices.SortFunc(listed, func(a, b labelJSON) int { return strings.Compare(a.Key, b.Key) })
		set.listed = listed
		clear(s.labelRows)
	})
}

func (s *Sim) labelRoutes(route router) {
	search := paging("search", "order", "orderBy")
	route("GET "+am+"/labels", s.listAllLabels, search...)
	for _, owner := range []string{"/organizations/{org}", "/subscriptions/{subscription}"} {
		path := am + owner + "/labels"
		route("GET "+path, s.onLabels(s.listLabels), search...)
		route("POST "+path, s.onLabels(s.putLabel))
		route("GET "+path+"/{key}", s.onLabels(getLabel))
		route("PATCH "+path+"/{key}", s.onLabels(s.putLabel))
		route("DELETE "+path+"/{key}", s.onLabels(s.deleteLabel))
	}
}

func (s *Sim) onLabels(h func(*call, *labelSet) *reply) handler {
	return func(c *call) *reply {
		var set *labelSet
		if o := s.orgByID[c.PathValue("org")]; o != nil {
			set = o.labels
		} else if cl := s.bySubscription[c.PathValue("subscription")]; cl != nil {
			set = cl.labels
		} else {
			return notFound(c)
		}
		if r := c.allowed(set.orgID); r != nil {
			return r
		}
		if slices.ContainsFunc(set.listed, func(l labelJSON) bool { return l.ID == c.PathValue("key") }) {
			return bad("a label is addressed by its key, not its id")
		}
		return h(c, set)
	}
}

func labelListing(cache results[label], rows func(*expr) []label) listing[label] {
	return listing[label]{"Label", []string{"key", "value", "type", "organization_id", "subscription_id"}, rows, cache}
}

func (s *Sim) listAllLabels(c *call) *reply {
	return list(s, c, labelListing(s.labelRows, func(search *expr) (rows []label) {
		for _, o := range s.visibleOrgs(c) {
			rows = o.labels.appendRows(rows)
		}
		if types := search.pinned("type"); types != nil && !slices.Contains(types, "Subscription") {
			return rows
		}
		for _, cl := range s.candidates(c, search, byKey("subscription_id", s.bySubscription)) {
			rows = cl.labels.appendRows(rows)
		}
		return rows
	}), label.render)
}

func (s *Sim) listLabels(c *call, set *labelSet) *reply {
	return list(s, c, labelListing(nil, func(*expr) []label { return set.appendRows(nil) }), label.render)
}

func getLabel(c *call, set *labelSet) *reply {
	if _, found := set.values[c.PathValue("key")]; !found {
		return notFound(c)
	}
	return ok(set.render(c.PathValue("key")))
}

func (s *Sim) putLabel(c *call, set *labelSet) *reply {
	var body struct {
		Kind, Key string
		Value     *string
	}
	if r := c.decode(&body, "key", "value"); r != nil {
		return r
	}
	if body.Key == "" || body.Value == nil {
		return bad("a label needs a key and a string value")
	}
	if c.Method == http.MethodPatch && body.Key != c.PathValue("key") {
		return bad("the body's key %q is not the path's", body.Key)
	}
	s.writeLabel(set, body.Key, *body.Value, c.account.ClientID, s.faults.Lag)
	return ok(set.render(body.Key))
}

func (s *Sim) deleteLabel(c *call, set *labelSet) *reply {
	key := c.PathValue("key")
	if !s.removeLabel(set, key, c.account.ClientID, s.faults.Lag) {
		return refuse(http.StatusNotFound, "there is no label %q", key).excusedIf(slices.Contains(set.deleted, key))
	}
	return noContent()
}
