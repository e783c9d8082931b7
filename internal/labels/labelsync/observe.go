package labelsync

import (
	"context"
	"fmt"

	"drover/internal/client/ocm"
)

// Snapshot is what OCM holds for one organization.
type Snapshot struct {
	OrgLabels map[string]string
	// Clusters are by cluster id.
	Clusters map[string]Cluster
}

// Cluster is a cluster's subscription.
type Cluster struct {
	SubscriptionID string
	Labels         map[string]string
	// State is read only where the labels differ from the file's. It is empty if OCM lists no such cluster.
	State string
}

// Lister lists an organization's live subscriptions, as (*ocm.Client).Subscriptions does.
type Lister func(ctx context.Context, orgID string) ([]ocm.Subscription, error)

// Observe reads all that Decide needs, or fails.
func Observe(ctx context.Context, client *ocm.Client, list Lister, org *Org, options Options) (Snapshot, error) {
	s := Snapshot{Clusters: map[string]Cluster{}}
	if !org.Disabled && !org.Problems.Failed() {
		var err error
		s.OrgLabels, err = client.OrgLabels(ctx, org.ID)
		if err != nil {
			return s, fmt.Errorf("read its labels: %w", err)
		}
	}
	if len(org.Clusters) == 0 {
		return s, nil
	}
	subscriptions, err := list(ctx, org.ID)
	if err != nil {
		return s, fmt.Errorf("list its subscriptions: %w", err)
	}
	for _, sub := range subscriptions {
		s.Clusters[sub.ClusterID] = Cluster{SubscriptionID: sub.ID, Labels: sub.Labels}
	}
	var differing []string
	for _, c := range org.Clusters {
		if seen, found := s.Clusters[c.ID]; found && len(options.clusterChanges(org, c, seen)) > 0 {
			differing = append(differing, seen.SubscriptionID)
		}
	}
	clusters, err := client.Clusters(ctx, differing)
	if err != nil {
		return s, fmt.Errorf("list its clusters: %w", err)
	}
	for _, c := range clusters {
		if seen, found := s.Clusters[c.ID]; found {
			seen.State = c.State
			s.Clusters[c.ID] = seen
		}
	}
	return s, nil
}
