package fleet

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"drover/internal/client/ocm"
	"drover/internal/labels/discover"
)

// External labels cost a request for each cluster. So where over recheckAll of a draft spec's
// entries need no write, a pass asks only whether recheckSample of them still match. The choice
// holds for recheckPeriod, so that an apply sees what the plan before it saw.
const (
	recheckAll    = 30
	recheckSample = 10
	recheckPeriod = 10 * time.Minute
)

// Snapshot is what OCM said about one spec's clusters.
type Snapshot struct {
	discover.World
	// Err is set if a list could not be read. Nothing is then decided.
	Err error
}

// Observe reads what Decide needs. The time picks the entries of a large draft spec that are matched again.
func Observe(ctx context.Context, client *ocm.Client, s *Spec, now time.Time) Snapshot {
	var snap Snapshot
	if s.Problems.Failed() {
		return snap
	}
	w := &snap.World
	if s.draft {
		snap.Err = w.ReadOrg(ctx, client, s.OrgID)
	} else {
		snap.Err = s.search(ctx, client, w)
	}
	if snap.Err == nil {
		snap.Err = s.trace(ctx, client, w)
	}
	if snap.Err == nil {
		w.ReadExternal(ctx, client, s.needExternal(w, now))
	}
	return snap
}

// search finds subscriptions by one label of each matcher, then those of the entries that did not turn up.
func (s *Spec) search(ctx context.Context, client *ocm.Client, w *discover.World) error {
	var searched []map[string]string
	for _, d := range s.defaults {
		if slices.ContainsFunc(searched, func(pair map[string]string) bool { return discover.Matches(pair, d.matcher) }) {
			continue
		}
		key := s.commonKey(d)
		found, err := client.SubscriptionsWithLabel(ctx, key, d.matcher[key])
		if err != nil {
			return fmt.Errorf("find subscriptions with %s=%s: %w", key, d.matcher[key], err)
		}
		w.Add(found)
		searched = append(searched, map[string]string{key: d.matcher[key]})
	}
	var missing []string
	for _, e := range s.entries {
		if _, found := w.Subscriptions[e.subscriptionID]; !found && e.subscriptionID != "" {
			missing = append(missing, e.subscriptionID)
		}
	}
	if err := readSubscriptions(ctx, client, w, missing); err != nil {
		return err
	}
	return w.ReadClusters(ctx, client)
}

// commonKey picks the pair of a matcher that most defaults share, so that one search serves them all.
func (s *Spec) commonKey(d labelDefault) (best string) {
	most := 0
	for _, key := range slices.Sorted(maps.Keys(d.matcher)) {
		n := 0
		for _, other := range s.defaults {
			if value, ok := other.matcher[key]; ok && value == d.matcher[key] {
				n++
			}
		}
		if n > most {
			best, most = key, n
		}
	}
	return best
}

// trace looks for the entries of which the lists say nothing certain.
func (s *Spec) trace(ctx context.Context, client *ocm.Client, w *discover.World) error {
	var lost, subscriptions []string
	for _, e := range s.entries {
		if _, listed := w.Clusters[e.clusterID]; !listed && !e.invalid && s.subscriptionVerdict(w, e) == "" {
			lost = append(lost, e.clusterID)
		}
	}
	w.Probe(ctx, client, lost)
	for _, probe := range w.Probes {
		if id := probe.Value.SubscriptionID; id != "" {
			subscriptions = append(subscriptions, id)
		}
	}
	return readSubscriptions(ctx, client, w, subscriptions)
}

func readSubscriptions(ctx context.Context, client *ocm.Client, w *discover.World, ids []string) error {
	found, err := client.SubscriptionsByID(ctx, ids)
	if err != nil {
		return fmt.Errorf("read the inventory's subscriptions: %w", err)
	}
	w.Add(found)
	return nil
}

// needExternal returns the clusters whose external labels can change the decision.
func (s *Spec) needExternal(w *discover.World, now time.Time) []string {
	var ids, quiet []string
	for id, c := range w.Clusters {
		if c.State == discover.Ready && !s.listed[id] && (s.draft || len(s.matching(w.Subscriptions[c.SubscriptionID].Labels)) == 1) {
			ids = append(ids, id)
		}
	}
	if !s.draft {
		return ids
	}
	for _, e := range s.entries {
		switch c := w.Clusters[e.clusterID]; {
		case c.State != discover.Ready || e.invalid:
		case len(s.differing(e, w.Subscriptions[c.SubscriptionID].Labels)) > 0:
			ids = append(ids, c.ID)
		default:
			quiet = append(quiet, c.ID)
		}
	}
	if len(quiet) <= recheckAll {
		return append(ids, quiet...)
	}
	pick := rand.New(rand.NewPCG(uint64(now.Truncate(recheckPeriod).Unix()), 0))
	pick.Shuffle(len(quiet), func(i, j int) { quiet[i], quiet[j] = quiet[j], quiet[i] })
	return append(ids, quiet[:recheckSample]...)
}

// subscriptionVerdict says why the entry's subscription alone is reason to drop it, or nothing.
func (s *Spec) subscriptionVerdict(w *discover.World, e entry) string {
	id := e.subscriptionID
	if c, listed := w.Clusters[e.clusterID]; listed {
		id = c.SubscriptionID
	} else if probed := w.Probes[e.clusterID].Value; probed.ID != "" {
		id = probed.SubscriptionID
	}
	switch sub := w.Subscriptions[id]; {
	case sub.ClusterID != e.clusterID:
		// Not seen, or the file names another cluster's subscription.
		return ""
	case discover.Ended(sub):
		return "its subscription is " + sub.Status
	case !s.draft && w.Labelled && discover.Live(sub) && len(s.matching(sub.Labels)) == 0:
		return "its subscription labels match no default"
	}
	return ""
}

// differing returns, sorted and without the prefix, the labels that the spec has to write for an entry.
func (s *Spec) differing(e entry, actual map[string]string) []string {
	var keys []string
	for short, want := range e.labels {
		if got, ok := actual[s.key(short)]; (!ok || got != want) && s.rival(e.clusterID, s.key(short)) == nil {
			keys = append(keys, short)
		}
	}
	slices.Sort(keys)
	return keys
}
