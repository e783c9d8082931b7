package labelsync

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"drover/internal/labels/plan"
	"drover/internal/policy/rollout"
)

// Options say what the sync may touch.
type Options struct {
	Prefixes Prefixes
	Reserved Reserved
	// Prune turns what could be deleted into actions.
	Prune bool
}

// Plan is the decision for one organization.
type Plan struct {
	Actions []plan.Action
	// Prunable are the deletions that Prune asks for. With Prune they are among the actions too.
	Prunable []plan.Action
	Notes    []plan.Note
}

// Decide compares the files with OCM.
func Decide(org *Org, s Snapshot, options Options) Plan {
	var p Plan
	var changes []plan.Action
	if !org.Disabled {
		changes = options.changes(&org.Owner, s.OrgLabels, plan.Action{Org: org.Name, OrgID: org.ID})
	}
	for _, c := range org.Clusters {
		changes = append(changes, p.cluster(org, c, s, options)...)
	}
	slices.SortStableFunc(changes, func(a, b plan.Action) int { return cmp.Compare(stage(a), stage(b)) })
	held := 0
	for _, a := range changes {
		switch {
		case a.Kind == plan.SetLabel:
			p.Actions = append(p.Actions, a)
		case options.Reserved.Unknown != "":
			held++
		default:
			p.Prunable = append(p.Prunable, a)
		}
	}
	if options.Prune {
		p.Actions = append(p.Actions, p.Prunable...)
	}
	if held > 0 {
		p.Notes = append(p.Notes, plan.Note{
			Org: org.Name, Reason: "fleet-spec-unreadable", Source: org.Pos,
			Detail: "nothing is pruned while " + options.Reserved.Unknown + " cannot be read, since it may own labels",
		})
	}
	return p
}

// cluster returns the changes to a cluster that can be made now, and notes why others cannot.
func (p *Plan) cluster(org *Org, c *Owner, s Snapshot, options Options) []plan.Action {
	note := func(reason, detail string) {
		p.Notes = append(p.Notes, plan.Note{Cluster: c.Name, Reason: reason, Detail: detail, Source: c.Pos})
	}
	seen, found := s.Clusters[c.ID]
	if !found {
		if len(c.Labels) > 0 {
			note("not-found", "organization "+org.Name+" has no cluster with the id "+c.ID)
		}
		return nil
	}
	changes := options.clusterChanges(org, c, seen)
	switch {
	case len(changes) == 0:
	case seen.State != "ready":
		note("not-ready", "its labels wait until it is ready; it is "+cmp.Or(seen.State, "not listed"))
		return nil
	case org.Problems.Failed() && slices.ContainsFunc(changes, ofPolicy):
		// A policy must not start to act without the blocks and sectors that were written for it.
		note("organization-invalid", "its upgrade policy waits until "+org.Pos.File+" is mended")
		return slices.DeleteFunc(changes, ofPolicy)
	}
	return changes
}

func (o Options) clusterChanges(org *Org, c *Owner, seen Cluster) []plan.Action {
	return o.changes(c, seen.Labels, plan.Action{Cluster: c.Name, ClusterID: c.ID, SubscriptionID: seen.SubscriptionID, OrgID: org.ID})
}

// changes returns every difference of one owner, each as a copy of base.
func (o Options) changes(owner *Owner, current map[string]string, base plan.Action) []plan.Action {
	if owner.Problems.Failed() {
		return nil
	}
	var changes []plan.Action
	for _, key := range sortedKeys(owner.Labels) {
		a, want := base, owner.Labels[key]
		a.Kind, a.Key, a.Value, a.Source = plan.SetLabel, key, want.Value, want.Pos
		if old, exists := current[key]; exists {
			a.Old = &old
		}
		if a.Old == nil || *a.Old != a.Value {
			changes = append(changes, a)
		}
	}
	for _, key := range sortedKeys(current) {
		if _, wanted := owner.Labels[key]; !wanted && o.Prefixes.manage(key, base.Cluster != "") && !under(o.Reserved.Prefixes, key) {
			a := base
			a.Kind, a.Key, a.Value, a.Source = plan.DeleteLabel, key, current[key], owner.Pos
			changes = append(changes, a)
		}
	}
	return changes
}

// The stages of writing. An upgrade pass may read between any two writes, so
// what holds upgrades back comes first, and goes last.
const (
	tightenOrg = iota
	tightenCluster
	setOnOrg
	setOnCluster
	// A policy without a schedule is invalid, and so books nothing.
	setSchedule
	deleteSchedule
	deleteOnCluster
	deleteOnOrg
)

func stage(a plan.Action) int {
	onCluster, deletes := a.Cluster != "", a.Kind == plan.DeleteLabel
	switch {
	case deletes && !onCluster:
		return deleteOnOrg
	case deletes && a.Key == rollout.LabelSchedule:
		return deleteSchedule
	case deletes:
		return deleteOnCluster
	case tightens(a) && !onCluster:
		return tightenOrg
	case tightens(a):
		return tightenCluster
	case !onCluster:
		return setOnOrg
	case a.Key == rollout.LabelSchedule:
		return setSchedule
	}
	return setOnCluster
}

// tightens reports whether a write adds a brake.
func tightens(a plan.Action) bool {
	var old string
	if a.Old != nil {
		old = *a.Old
	}
	switch {
	case a.Key == rollout.LabelSoakDays:
		before, _ := strconv.ParseFloat(old, 64) // One that cannot be read counts as 0.
		after, _ := strconv.ParseFloat(a.Value, 64)
		return after > before
	case a.Key == rollout.LabelBlockedVersions, a.Key == rollout.LabelMutexes, strings.HasPrefix(a.Key, rollout.LabelSectorDeps):
		before := strings.Split(old, ",")
		return slices.ContainsFunc(strings.Split(a.Value, ","), func(item string) bool { return !slices.Contains(before, item) })
	case a.Key == rollout.LabelSector, strings.HasPrefix(a.Key, rollout.LabelSectorLimit):
		return a.Old == nil
	}
	return false
}

// WaitsFor reports whether a write must not follow an earlier one that failed, on its own owner or on
// its organization. Half a policy could upgrade what the whole one holds back; a brake can always go on.
func WaitsFor(a, failed plan.Action) bool {
	if !ofPolicy(a) || !ofPolicy(failed) || a.Kind == plan.SetLabel && tightens(a) {
		return false
	}
	return a.SubscriptionID == failed.SubscriptionID || tightens(failed)
}

func ofPolicy(a plan.Action) bool { return strings.HasPrefix(a.Key, rollout.LabelPrefix) }
