package defaults

import (
	"context"

	"drover/internal/client/ocm"
	"drover/internal/labels/discover"
	"drover/internal/policy/desired"
)

// Snapshot is what OCM said about one organization's clusters.
type Snapshot struct {
	discover.World
	// Err is set if a list could not be read. Nothing is then decided.
	Err error
}

// Observe reads what Decide needs: external labels only of classic clusters that have no policy.
func Observe(ctx context.Context, client *ocm.Client, u *Unit) Snapshot {
	var snap Snapshot
	if u.Problems.Failed() {
		return snap
	}
	w := &snap.World
	snap.Err = w.ReadOrg(ctx, client, u.OrgID)
	if snap.Err != nil {
		return snap
	}
	var lost, classic []string
	for _, e := range u.unlisted(w) {
		if _, renamed := w.Clusters[e.id]; e.id != "" && !renamed {
			lost = append(lost, e.id)
		}
	}
	for _, c := range u.candidates(w) {
		if c.State == discover.Ready && !c.Hosted {
			classic = append(classic, c.ID)
		}
	}
	w.Probe(ctx, client, lost)
	w.ReadExternal(ctx, client, classic)
	return snap
}

// candidates returns, by name, the clusters that have a policy nowhere. A second policy would stop a cluster's upgrades.
func (u *Unit) candidates(w *discover.World) []ocm.Cluster {
	var clusters []ocm.Cluster
	for _, c := range w.Sorted() {
		if !u.listed[c.Name] && !u.listedIDs[c.ID] && !u.filed[c.ID] && !desired.HasPolicy(w.Subscriptions[c.SubscriptionID].Labels) {
			clusters = append(clusters, c)
		}
	}
	return clusters
}

// unlisted returns the entries whose name no listed cluster bears.
func (u *Unit) unlisted(w *discover.World) []entry {
	var entries []entry
	names := countNames(w)
	for _, e := range u.entries {
		if names[e.name] == 0 {
			entries = append(entries, e)
		}
	}
	return entries
}

func countNames(w *discover.World) map[string]int {
	names := make(map[string]int, len(w.Clusters))
	for _, c := range w.Clusters {
		names[c.Name]++
	}
	return names
}
