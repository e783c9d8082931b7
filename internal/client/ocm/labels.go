package ocm

import (
	"context"
	"net/http"
	"net/url"
)

// Owner is what a label is on: a subscription if SubscriptionID is set, else an organization.
type Owner struct{ OrgID, SubscriptionID string }

func (o Owner) labels() string {
	if o.SubscriptionID != "" {
		return accountsAPI + "/subscriptions/" + url.PathEscape(o.SubscriptionID) + "/labels"
	}
	return accountsAPI + "/organizations/" + url.PathEscape(o.OrgID) + "/labels"
}

// SetLabel creates a label or, if it exists, changes its value. It may be repeated.
func (c *Client) SetLabel(ctx context.Context, o Owner, key, value string, exists bool) error {
	request := call{method: http.MethodPost, path: o.labels(), body: struct {
		Kind string `json:"kind"`
		wireLabel
	}{"Label", wireLabel{key, value}}}
	if exists {
		request.method, request.path = http.MethodPatch, request.path+"/"+url.PathEscape(key)
	}
	_, err := c.write(ctx, request)
	return err
}

// DeleteLabel removes a label. One that is already gone counts as removed.
func (c *Client) DeleteLabel(ctx context.Context, o Owner, key string) error {
	return c.remove(ctx, o.labels()+"/"+url.PathEscape(key))
}

// subscriptionLabel is a label in a search across owners, where only its id tells it apart.
type subscriptionLabel struct {
	ref
	SubscriptionID string `json:"subscription_id"`
}

// SubscriptionsWithLabel returns the managed, active or reserved subscriptions that have
// a label, with all their labels, in every organization that the client can see.
func (c *Client) SubscriptionsWithLabel(ctx context.Context, key, value string) ([]Subscription, error) {
	labels, err := listAll[subscriptionLabel](ctx, c, accountsAPI+"/labels", url.Values{
		"orderBy": {"id"}, "search": {"type='Subscription' and key=" + quote(key) + " and value=" + quote(value)},
	})
	if err != nil {
		return nil, err
	}
	return c.liveSubscriptions(ctx, inBatches("id", convert(labels, func(l subscriptionLabel) string { return l.SubscriptionID })))
}

// ExternalLabels returns a cluster's external configuration labels.
func (c *Client) ExternalLabels(ctx context.Context, clusterID string) (map[string]string, error) {
	labels, err := listAll[wireLabel](ctx, c, clustersAPI+"/clusters/"+url.PathEscape(clusterID)+"/external_configuration/labels", url.Values{})
	if err != nil {
		return nil, err
	}
	return labelMap(labels), nil
}
