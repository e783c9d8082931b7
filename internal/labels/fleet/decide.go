package fleet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"drover/internal/client/ocm"
	"drover/internal/data/datarepo"
	"drover/internal/labels/discover"
	"drover/internal/labels/plan"
	"drover/internal/lib/problem"
)

// Result is the decision on one spec.
type Result struct {
	// Actions has the inventory's first, then new labels, then changed ones.
	Actions  []plan.Action
	Notes    []plan.Note
	Problems problem.List
	Figures  Figures
	// Change carries out the inventory actions. Without edits it closes an open request.
	// It is nil where too little is known to say that the inventory is right.
	Change *datarepo.Change
}

// Figures are the values of one spec's gauges.
type Figures struct {
	DuplicateMatches, RenderingErrors int
	// ManagedLabels is the sum over the inventory as the file has it.
	ManagedLabels int
}

// ManagedClusters counts the distinct clusters in all inventories.
func (s *Specs) ManagedClusters() int {
	ids := map[string]bool{}
	for _, spec := range s.Units {
		maps.Copy(ids, spec.listed)
	}
	return len(ids)
}

type decision struct {
	Result
	spec             *Spec
	world            *discover.World
	added            []newEntry
	dropped          []string
	creates, updates []plan.Action
	// unsure is set once a read has failed, come back empty or been left for another pass.
	unsure bool
}

// Decide compares a spec with what OCM said.
func Decide(s *Spec, snap Snapshot) Result {
	d := decision{spec: s, world: &snap.World}
	d.Problems = slices.Concat(s.Problems, s.mistakes)
	for _, e := range s.entries {
		d.Figures.ManagedLabels += len(e.labels)
	}
	if snap.Err != nil {
		d.Problems = append(d.Problems, problem.New(s.Pos, s.subject(), "%v", snap.Err))
	}
	if snap.Err != nil || s.Problems.Failed() {
		return d.Result
	}
	d.unsure = len(snap.Clusters) == 0
	for _, c := range d.world.Sorted() {
		if !s.listed[c.ID] {
			d.admit(c)
		}
	}
	for _, e := range s.entries {
		if !e.invalid {
			d.review(e)
		}
	}
	d.Actions, d.Problems = slices.Concat(d.Actions, d.creates, d.updates), d.Problems.Sorted()
	if !d.unsure || len(d.added)+len(d.dropped) > 0 {
		d.Change = s.change(d.added, d.dropped)
	}
	return d.Result
}

func (d *decision) fail(at problem.Pos, cluster, format string, args ...any) {
	d.Problems = append(d.Problems, problem.New(at, "cluster "+cluster, format, args...))
}

func (d *decision) note(at problem.Pos, cluster, reason, format string, args ...any) {
	d.Notes = append(d.Notes, plan.Note{Cluster: cluster, Reason: reason, Detail: fmt.Sprintf(format, args...), Source: at})
}

// external returns a cluster's external labels if they were read, and reports a failure.
func (d *decision) external(at problem.Pos, c ocm.Cluster) (labels map[string]string, known bool) {
	fact, asked := d.world.External[c.ID]
	if fact.Err != nil {
		d.unsure = true
		d.fail(at, c.Name, "read its external labels: %v", fact.Err)
	}
	return fact.Value, asked && fact.Err == nil
}

// match returns the defaults that select a cluster, and reports it if there are several.
func (d *decision) match(at problem.Pos, c ocm.Cluster) (matched []labelDefault, known bool) {
	labels := d.world.Subscriptions[c.SubscriptionID].Labels
	if d.spec.draft {
		labels, known = d.external(at, c)
		if !known {
			return nil, false
		}
	}
	matched = d.spec.matching(labels)
	if len(matched) > 1 {
		var names []string
		for _, m := range matched {
			names = append(names, m.name)
		}
		d.Figures.DuplicateMatches++
		d.fail(at, c.Name, "it matches several defaults (%s), so it is left as it is", strings.Join(names, ", "))
	}
	return matched, true
}

// admit adds a cluster that is not in the inventory, if one default wants it.
func (d *decision) admit(c ocm.Cluster) {
	s := d.spec
	matched, _ := d.match(s.Pos, c)
	if len(matched) != 1 {
		return
	}
	if c.State != discover.Ready {
		d.note(s.Pos, c.Name, "not-ready", "it is %s, and enters the inventory once it is ready", c.State)
		return
	}
	labels, ok := d.render(matched[0], c)
	if !ok {
		return
	}
	for _, short := range slices.Sorted(maps.Keys(labels)) {
		if other := s.rival(c.ID, s.key(short)); other != nil {
			d.fail(s.Pos, c.Name, "it is not added, because %s is already set by %s", s.key(short), other.Pos.File)
			return
		}
		if s.draft && short != "tenant" && short != "token-spec" {
			d.Problems = append(d.Problems, problem.Warn(s.Pos, "cluster "+c.Name, "it gets the label %q, but this file's schema allows only tenant and token-spec", short))
		}
	}
	d.added = append(d.added, newEntry{c, labels})
	d.Actions = append(d.Actions, plan.Action{
		Kind: plan.AddToInventory, Cluster: c.Name, ClusterID: c.ID, SubscriptionID: c.SubscriptionID,
		Labels: labels, Source: s.Pos, Reason: "it matches the default " + matched[0].name,
	})
}

func (d *decision) render(from labelDefault, c ocm.Cluster) (labels map[string]string, ok bool) {
	if from.template == nil {
		return map[string]string{}, true
	}
	external, known := d.external(d.spec.Pos, c)
	if !known {
		return nil, false
	}
	labels, problems := from.template.Labels("cluster "+c.Name, external)
	if problems.Failed() {
		d.Figures.RenderingErrors++
		d.Problems = append(d.Problems, problems...)
	} else if labels == nil {
		d.note(d.spec.Pos, c.Name, "empty-template", "the template of the default %s gives it no labels", from.name)
	}
	return labels, labels != nil
}

// review drops an entry, brings its labels up to date, or says why it does neither.
func (d *decision) review(e entry) {
	c, listed := d.world.Clusters[e.clusterID]
	if listed && c.State != discover.Ready && !discover.Ended(d.world.Subscriptions[c.SubscriptionID]) {
		d.note(e.pos, e.name, "not-ready", "it is %s; its entry stays, and its labels wait", c.State)
		return
	}
	if reason := d.spec.subscriptionVerdict(d.world, e); reason != "" {
		d.drop(e, reason)
		return
	}
	if !listed {
		d.reviewUnlisted(e)
		return
	}
	switch matched, known := d.match(e.pos, c); {
	case len(matched) == 1:
		d.sync(e, c)
	case !known:
		// An earlier pass may have asked, and opened a request that must stay open.
		d.unsure = true
	case len(matched) == 0:
		d.reviewUnmatched(e, c)
	}
}

// reviewUnmatched takes no labels at all for an empty answer, which proves nothing.
func (d *decision) reviewUnmatched(e entry, c ocm.Cluster) {
	if !d.spec.draft || len(d.world.External[c.ID].Value) == 0 {
		d.unsure = true
		d.note(e.pos, e.name, "not-seen", "OCM shows no labels to match it by; its entry stays, and its labels wait")
		return
	}
	d.drop(e, "its external labels match no default")
}

func (d *decision) reviewUnlisted(e entry) {
	switch gone, err := d.world.Gone(e.clusterID); {
	case err != nil:
		d.unsure = true
		d.fail(e.pos, e.name, "find out whether it still exists: %v", err)
	case gone:
		d.drop(e, "OCM no longer has the cluster")
	default:
		d.note(e.pos, e.name, "not-seen", "OCM does not list it, but nothing shows that it is gone; its entry stays")
	}
}

func (d *decision) drop(e entry, reason string) {
	d.dropped = append(d.dropped, e.clusterID)
	d.Actions = append(d.Actions, plan.Action{Kind: plan.DropFromInventory, Cluster: e.name, ClusterID: e.clusterID, Source: e.pos, Reason: reason})
}

// sync writes to the subscription that OCM names, whatever the file says.
func (d *decision) sync(e entry, c ocm.Cluster) {
	s, actual := d.spec, d.world.Subscriptions[c.SubscriptionID].Labels
	if !s.draft && e.subscriptionID != c.SubscriptionID {
		d.Problems = append(d.Problems, problem.Warn(e.pos, "cluster "+e.name,
			"subscriptionId is %q, but OCM says %q; labels go to the latter", e.subscriptionID, c.SubscriptionID))
	}
	for _, short := range s.differing(e, actual) {
		a := plan.Action{
			Kind: plan.SetLabel, Cluster: e.name, ClusterID: c.ID, SubscriptionID: c.SubscriptionID,
			Key: s.key(short), Value: e.labels[short], Source: e.pos,
		}
		if s.DryRunLabels {
			a.Withheld = "the spec has dryRunLabelSynchronization"
		}
		if old, exists := actual[a.Key]; exists {
			a.Old = &old
			d.updates = append(d.updates, a)
		} else {
			d.creates = append(d.creates, a)
		}
	}
}
