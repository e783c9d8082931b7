package ocm

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
)

// Account is who the client is logged in as. A service account may have no organization.
type Account struct{ ID, Username, OrgID, OrgName string }

// Subscription ties a cluster to its organization and carries its labels.
type Subscription struct {
	ID, OrgID, ClusterID, DisplayName, Status string
	Labels                                    map[string]string
}

type wireLabel struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Within one owner, the key identifies a label.
func (l wireLabel) key() string { return l.Key }

func labelMap(labels []wireLabel) map[string]string {
	byKey := make(map[string]string, len(labels))
	for _, l := range labels {
		byKey[l.Key] = l.Value
	}
	return byKey
}

type wireSubscription struct {
	ref
	OrgID       string      `json:"organization_id"`
	ClusterID   string      `json:"cluster_id"`
	DisplayName string      `json:"display_name"`
	Status      string      `json:"status"`
	Labels      []wireLabel `json:"labels"`
}

// CurrentAccount returns the account behind the client's credentials.
func (c *Client) CurrentAccount(ctx context.Context) (Account, error) {
	const path = accountsAPI + "/current_account"
	var a struct {
		ref
		Username string `json:"username"`
		Org      struct {
			ref
			Name string `json:"name"`
		} `json:"organization"`
	}
	if err := c.get(ctx, path, &a); err != nil {
		return Account{}, err
	}
	if a.ID == "" {
		return Account{}, fmt.Errorf("GET %s: the reply is not an account", path)
	}
	return Account{ID: a.ID, Username: a.Username, OrgID: a.Org.ID, OrgName: a.Org.Name}, nil
}

// OrgLabels returns an organization's labels. Rights differ between its own collection and
// the global one, so it tries the second where the first is denied. Labels that neither shows are unknown.
func (c *Client) OrgLabels(ctx context.Context, orgID string) (map[string]string, error) {
	labels, err := listAll[wireLabel](ctx, c, accountsAPI+"/organizations/"+url.PathEscape(orgID)+"/labels", url.Values{"orderBy": {"id"}})
	if err == nil {
		return labelMap(labels), nil
	}
	status := statusOf(err)
	if status != http.StatusForbidden && status != http.StatusNotFound {
		return nil, err
	}
	labels, fallbackErr := listAll[wireLabel](ctx, c, accountsAPI+"/labels", url.Values{
		"orderBy": {"id"}, "search": {"type='Organization' and organization_id=" + quote(orgID)},
	})
	if fallbackErr != nil {
		return nil, fmt.Errorf("%w; then %w", err, fallbackErr)
	}
	if len(labels) > 0 {
		return labelMap(labels), nil
	}
	// A search finds nothing of what the caller may not see, so its empty answer proves nothing.
	remedy := "let this account read the organization's labels, or set any label on the organization if it has none"
	if status == http.StatusNotFound {
		remedy = "check the organization's id, and that this account may see it"
	}
	return nil, fmt.Errorf("%w; the label search shows none either, so they are unknown: %s", err, remedy)
}

// Subscriptions returns an organization's managed subscriptions that are active or reserved
// and have a cluster.
func (c *Client) Subscriptions(ctx context.Context, orgID string) ([]Subscription, error) {
	return c.liveSubscriptions(ctx, []string{"organization_id=" + quote(orgID)})
}

// SubscriptionsByID returns these subscriptions in any status, managed or not.
func (c *Client) SubscriptionsByID(ctx context.Context, ids []string) ([]Subscription, error) {
	return c.searchSubscriptions(ctx, inBatches("id", ids), "")
}

func (c *Client) liveSubscriptions(ctx context.Context, conditions []string) ([]Subscription, error) {
	found, err := c.searchSubscriptions(ctx, conditions, " and managed='true' and status in ('Active','Reserved')")
	return slices.DeleteFunc(found, func(s Subscription) bool { return s.ClusterID == "" }), err
}

// searchSubscriptions makes one search for each condition, side by side.
func (c *Client) searchSubscriptions(ctx context.Context, conditions []string, and string) ([]Subscription, error) {
	listed, err := gather(ctx, c, len(conditions), func(ctx context.Context, i int) ([]wireSubscription, error) {
		return listAll[wireSubscription](ctx, c, accountsAPI+"/subscriptions", url.Values{
			"orderBy": {"id"}, "fetchLabels": {"true"}, "search": {conditions[i] + and},
		})
	})
	if err != nil {
		return nil, err
	}
	return convert(listed, func(s wireSubscription) Subscription {
		return Subscription{ID: s.ID, OrgID: s.OrgID, ClusterID: s.ClusterID, DisplayName: s.DisplayName, Status: s.Status, Labels: labelMap(s.Labels)}
	}), nil
}
