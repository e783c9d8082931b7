package policy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"drover/internal/client/ocm"
	"drover/internal/policy/desired"
	"drover/internal/policy/rollout"
)

// Read returns the organization's labels and, if asked, its clusters by name.
func Read(ctx context.Context, client *ocm.Client, org *desired.Org, withClusters bool) (s Snapshot, err error) {
	s = Snapshot{OrgID: org.ID, OrgName: org.Name}
	s.Labels, err = client.OrgLabels(ctx, org.ID)
	if err != nil {
		return s, fmt.Errorf("read the labels of %s: %w", s.subject(), err)
	}
	if !withClusters {
		return s, nil
	}
	subscriptions, err := client.Subscriptions(ctx, org.ID)
	if err != nil {
		return s, fmt.Errorf("list the clusters of %s: %w", s.subject(), err)
	}
	names, err := clusterNames(ctx, client, subscriptions)
	if err != nil {
		return s, fmt.Errorf("list the clusters of %s: %w", s.subject(), err)
	}
	inFile := map[string]bool{}
	for _, c := range org.Clusters {
		inFile[c.Name] = !org.Disabled(rollout.ByFile) && !org.Disabled(rollout.ByLabels)
	}
	for _, sub := range subscriptions {
		s.Clusters = append(s.Clusters, Cluster{
			Name: cmp.Or(names[sub.ID], sub.DisplayName, sub.ClusterID), DisplayName: sub.DisplayName,
			ID: sub.ClusterID, SubscriptionID: sub.ID, Labels: sub.Labels, InFile: inFile[names[sub.ID]],
		})
	}
	slices.SortFunc(s.Clusters, func(a, b Cluster) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return s, nil
}

// clusterNames returns each cluster's own name, by subscription id. A subscription has only a display name.
func clusterNames(ctx context.Context, client *ocm.Client, subscriptions []ocm.Subscription) (map[string]string, error) {
	var ids []string
	for _, sub := range subscriptions {
		ids = append(ids, sub.ID)
	}
	clusters, err := client.Clusters(ctx, ids)
	if err != nil {
		return nil, err
	}
	names := make(map[string]string, len(clusters))
	for _, c := range clusters {
		names[c.SubscriptionID] = c.Name
	}
	return names, nil
}

// ReadPeers returns the labels of other organizations. One that shows none is left
// out, since OCM answers alike for an organization that the caller may not see.
func ReadPeers(ctx context.Context, client *ocm.Client, ids []string) map[string]Labels {
	peers := map[string]Labels{}
	for _, id := range union(ids) {
		if labels, err := client.OrgLabels(ctx, id); err == nil && len(labels) > 0 {
			peers[id] = labels
		}
	}
	return peers
}

// Writer is the part of OCM that Apply uses.
type Writer interface {
	SetLabel(ctx context.Context, o ocm.Owner, key, value string, exists bool) error
	DeleteLabel(ctx context.Context, o ocm.Owner, key string) error
}

// Apply writes a plan, unless a problem fails it. A failed write ends the change of its owner, whose later
// writes rely on it. The others go on, except that no cluster leaves a sector that a failed one was to enter.
func (p *Plan) Apply(ctx context.Context, client Writer, progress func(done, total int)) {
	if p.Problems.Failed() {
		return
	}
	writes, unfilled := p.writes(), map[string]bool{}
	for _, c := range p.Changes {
		c.Status = Done
	}
	for i, w := range writes {
		progress(i, len(writes))
		c := w.change
		if c.Status == Incomplete {
			continue
		}
		var err error
		switch {
		case w.Key == rollout.LabelSector && c.leaves != "" && unfilled[c.leaves]:
			err = fmt.Errorf("it stays in sector %q, which another cluster failed to enter", c.leaves)
		case w.New == nil:
			err = client.DeleteLabel(ctx, c.owner, w.Key)
		default:
			err = client.SetLabel(ctx, c.owner, w.Key, *w.New, w.Old != nil)
		}
		if err != nil {
			c.Status, unfilled[c.enters] = Incomplete, true
			p.fail(c.Subject(), "label %s: %v; run the command again to finish", w.Key, err)
		}
	}
}
