// Package discover reads from OCM which clusters there are, and which are gone for certain.
package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"drover/internal/client/ocm"
	"drover/internal/lib/parallel"
)

// Ready is the state in which a cluster is added to an inventory or written to.
const Ready = "ready"

// Fact is the answer to one read. A fact that is absent from its map was not asked for.
type Fact[T any] struct {
	Value T
	Err   error
}

// World is what one pass has learnt of OCM.
type World struct {
	// Subscriptions are by their id, and in any status.
	Subscriptions map[string]ocm.Subscription
	// Clusters are those that OCM listed for the live subscriptions, by cluster id.
	Clusters map[string]ocm.Cluster
	// Probes are the answers for single clusters that were not listed, by cluster id.
	Probes map[string]Fact[ocm.Cluster]
	// External holds external configuration labels, by cluster id.
	External map[string]Fact[map[string]string]
	// Labelled is set once any subscription has come with a label. Until then, a lack of labels proves nothing.
	Labelled bool
}

// Live reports whether a subscription is in use.
func Live(s ocm.Subscription) bool { return s.Status == "Active" || s.Status == "Reserved" }

// Ended reports whether a subscription's cluster was removed.
func Ended(s ocm.Subscription) bool { return s.Status == "Deprovisioned" || s.Status == "Archived" }

// Matches reports whether labels hold every pair of the matcher.
func Matches(matcher, labels map[string]string) bool {
	for key, want := range matcher {
		if got, ok := labels[key]; !ok || got != want {
			return false
		}
	}
	return true
}

// ServerURL is the address that an inventory records for a cluster.
func ServerURL(c ocm.Cluster) string { return cmp.Or(c.APIURL, c.ConsoleURL) }

// Add records subscriptions.
func (w *World) Add(subscriptions []ocm.Subscription) {
	if w.Subscriptions == nil {
		w.Subscriptions = map[string]ocm.Subscription{}
	}
	for _, s := range subscriptions {
		w.Subscriptions[s.ID], w.Labelled = s, w.Labelled || len(s.Labels) > 0
	}
}

// ReadOrg reads an organization's live subscriptions and their clusters.
func (w *World) ReadOrg(ctx context.Context, client *ocm.Client, orgID string) error {
	subscriptions, err := client.Subscriptions(ctx, orgID)
	if err != nil {
		return fmt.Errorf("list subscriptions: %w", err)
	}
	w.Add(subscriptions)
	return w.ReadClusters(ctx, client)
}

// ReadClusters lists the clusters of the live subscriptions.
func (w *World) ReadClusters(ctx context.Context, client *ocm.Client) error {
	var ids []string
	for id, s := range w.Subscriptions {
		if Live(s) {
			ids = append(ids, id)
		}
	}
	clusters, err := client.Clusters(ctx, ids)
	if err != nil {
		return fmt.Errorf("list clusters: %w", err)
	}
	w.Clusters = make(map[string]ocm.Cluster, len(clusters))
	for _, c := range clusters {
		w.Clusters[c.ID] = c
	}
	return nil
}

// Probe asks for clusters one by one. It asks nothing if OCM listed none, since no answer could then be trusted.
func (w *World) Probe(ctx context.Context, client *ocm.Client, ids []string) {
	if len(w.Clusters) > 0 {
		w.Probes = each(ctx, ids, client.Cluster)
	}
}

// ReadExternal reads the external configuration labels of clusters, at one request each.
func (w *World) ReadExternal(ctx context.Context, client *ocm.Client, ids []string) {
	w.External = each(ctx, ids, client.ExternalLabels)
}

// Gone reports whether OCM denies that a cluster exists, while it does list others and no live subscription names it.
// The error is that of a probe that failed in any other way.
func (w *World) Gone(id string) (bool, error) {
	err := w.Probes[id].Err
	if reply, ok := errors.AsType[*ocm.Error](err); ok && reply.Status == http.StatusNotFound {
		for _, s := range w.Subscriptions {
			if s.ClusterID == id && Live(s) {
				return false, nil
			}
		}
		return len(w.Clusters) > 0, nil
	}
	return false, err
}

// Sorted returns the listed clusters by name.
func (w *World) Sorted() []ocm.Cluster {
	return slices.SortedFunc(maps.Values(w.Clusters), func(a, b ocm.Cluster) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
}

// each reads side by side. One failure does not end the other reads.
func each[T any](ctx context.Context, ids []string, read func(context.Context, string) (T, error)) map[string]Fact[T] {
	facts := make([]Fact[T], len(ids))
	parallel.Each(ocm.DefaultConcurrency, ids, func(i int, id string) {
		facts[i].Value, facts[i].Err = read(ctx, id)
	})
	byID := make(map[string]Fact[T], len(ids))
	for i, id := range ids {
		byID[id] = facts[i]
	}
	return byID
}
