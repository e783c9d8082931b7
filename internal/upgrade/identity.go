package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
	"drover/internal/policy/desired"
	"drover/internal/runtime/state"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// identify settles which clusters a fleet's members are. It names those that cannot be read, holds those
// that have taken another's place, and makes those invalid that two entries or two fleets reach.
func (o *orgPass) identify(ctx context.Context, sources []*source) error {
	known, revision, err := loadRoster(ctx, o.pass.store, o.org.ID)
	if err != nil {
		return err
	}
	var members []*plan.Member
	sourceOf, before := map[*plan.Member]*source{}, known.byEntry()
	orphans := known.orphans(o.org, sources)
	for _, s := range sources {
		var named []*plan.Member
		for _, m := range s.found.Members {
			switch ids := before[m.Entry]; {
			case m.Unread && len(ids) > 0:
				named = append(named, known.standIns(m, ids)...)
			case unlisted(m):
				// An edit gives an entry a new key, so this may be the one that had the orphans.
				named = append(append(named, m), known.standIns(m, orphans)...)
				orphans = nil
			default:
				named = append(named, m)
			}
		}
		for _, m := range named {
			known.keepMutexes(m)
			sourceOf[m] = s
		}
		s.found.Members, members = named, append(members, named...)
	}
	giveShortNames(members)
	if err := o.holdUnaccepted(ctx, known, members); err != nil {
		return err
	}

	// The roster is stored before the others are read, so that of two fleets that find one cluster at once, one sees the other.
	next := known.next(o.org, members, o.result.At)
	if o.pass.apply && !o.pass.onlyBrakes && !reflect.DeepEqual(next, known) {
		if _, err := state.Save(ctx, o.pass.store, rosterPrefix+o.org.ID, next, revision); err != nil {
			return err
		}
	}
	shared, err := o.sharedClusters(ctx, members)
	for m, other := range shared {
		mistake := desired.SharedCluster(o.org.Places[desired.Thing{Kind: desired.Cluster, Name: m.Name}], m.Name, other)
		m.Invalid = cmp.Or(m.Invalid, problem.List{mistake}.Summary())
		sourceOf[m].found.Problems.Add(provider.Problems{Policies: problem.List{mistake}})
	}
	return err
}

// giveShortNames lets commands and rules name a cluster without its namespace, where no other has that name.
func giveShortNames(members []*plan.Member) {
	bearers := map[string]int{}
	for _, m := range members {
		bearers[path.Base(m.Name)]++
	}
	for _, m := range members {
		if short := path.Base(m.Name); short != m.Name && short != "*" && bearers[short] == 1 {
			m.ShortName = short
		}
	}
}

// holdUnaccepted holds the members that are not the clusters their entries led to, or that come from a
// fleet which this run lacks, since that fleet's halts and soak do not come with them.
func (o *orgPass) holdUnaccepted(ctx context.Context, known roster, members []*plan.Member) error {
	signs := known.replaced(members)
	newcomers := slices.DeleteFunc(slices.Clone(members), func(m *plan.Member) bool {
		_, enrolled := known.Clusters[m.ID]
		return enrolled || m.Unread
	})
	if len(newcomers) > 0 {
		former, err := o.pass.formerFleets(ctx)
		if err != nil {
			return err
		}
		for _, m := range newcomers {
			if fleet := former[m.ID]; fleet != "" {
				signs[m] = fmt.Sprintf("it was in fleet %s, whose halts and soak do not count under another name", fleet)
			}
		}
	}
	for m, sign := range signs {
		accepted := slices.ContainsFunc(o.result.Book.Orders, func(order brake.Order) bool {
			return order.Kind == brake.OrderAccept && !order.Expired(o.result.At) && order.Match.Reaches(o.result.Subject()) && slices.Contains(order.Match.Clusters, m.ID)
		})
		if !accepted {
			m.Unaccepted = sign
		}
	}
	return nil
}

// formerFleets returns, by cluster id, the fleets that the state knows and the data does not.
func (p *Pass) formerFleets(ctx context.Context) (map[string]string, error) {
	keys, err := p.store.List(ctx, rosterPrefix)
	if err != nil {
		return nil, fmt.Errorf("list the fleets that the state knows: %w", err)
	}
	former := map[string]string{}
	for _, key := range keys {
		name := strings.TrimPrefix(key, rosterPrefix)
		if slices.ContainsFunc(p.Input.Fleet.Orgs, func(org *desired.Org) bool { return org.IsFleet && org.ID == name }) {
			continue
		}
		known, _, err := loadRoster(ctx, p.store, name)
		if err != nil {
			return nil, err
		}
		for id, c := range known.Clusters {
			if c.Gone.IsZero() {
				former[id] = name
			}
		}
	}
	return former, nil
}

// sharedClusters says, for each member whose cluster is reached twice, where else.
func (o *orgPass) sharedClusters(ctx context.Context, members []*plan.Member) (map[*plan.Member]string, error) {
	shared, byID := map[*plan.Member]string{}, map[string]*plan.Member{}
	for _, m := range members {
		for _, id := range slices.Compact([]string{m.ID, m.ExternalID}) {
			if first := byID[id]; first != nil && id != "" {
				shared[m], shared[first] = "the entry for "+first.Name, "the entry for "+m.Name
			}
			byID[id] = m
		}
	}
	for _, other := range o.pass.Input.Fleet.Orgs {
		if !other.IsFleet || other == o.org {
			continue
		}
		ids, err := o.pass.clustersOf(ctx, other)
		if err != nil {
			return nil, fmt.Errorf("find the clusters of fleet %s: %w", other.Name, err)
		}
		for _, id := range ids {
			if m := byID[id]; m != nil && id != "" {
				shared[m] = "fleet " + other.Name
			}
		}
	}
	return shared, nil
}

// clustersOf returns the ids that another fleet's entries lead to: by its roster or, until that has them all, by a look of its own.
func (p *Pass) clustersOf(ctx context.Context, fleet *desired.Org) (ids []string, err error) {
	known, _, err := loadRoster(ctx, p.store, fleet.ID)
	if err != nil {
		return nil, err
	}
	byEntry, tried := known.byEntry(), map[string]bool{}
	for _, key := range known.Entries {
		tried[key] = true
	}
	complete := true
	for _, e := range fleet.Entries {
		for _, id := range byEntry[e.Key] {
			ids = append(ids, id, known.Clusters[id].ExternalID)
		}
		complete = complete && tried[e.Key]
	}
	if complete {
		return ids, nil
	}
	return p.listed.Get(ctx, fleet, func() ([]string, error) {
		drafts, _, err := p.Input.Connector.Open(ctx, provider.Request{Org: fleet, All: p.Input.Fleet, Kinds: fleet.Kinds(), Progress: &p.progress, Now: p.now})
		for _, s := range p.list(ctx, drafts) {
			for _, m := range s.found.Members {
				ids = append(ids, m.ID, m.ExternalID)
			}
		}
		return ids, err
	})
}

// acceptFor is how long an acceptance waits for the pass that records it.
const acceptFor = 7 * day

// Accept checks an accept order against a pass, and returns it for the ids that its clusters have now.
func (r *Result) Accept(order brake.Order) (brake.Order, error) {
	var ids []string
	for _, org := range r.Orgs {
		for _, rollout := range org.Rollouts {
			for _, m := range rollout.Members {
				if m.Unaccepted != "" && order.Match.Covers(rollout.Subject(m, org.Subject())) {
					ids = append(ids, m.ID)
					order.Accepted = append(order.Accepted, m.Name)
				}
			}
		}
	}
	if len(ids) == 0 {
		return order, fmt.Errorf("no change of identity waits to be accepted for %s", order.Match)
	}
	order.Match.Clusters, order.Until = ids, order.At.Add(acceptFor)
	return order, nil
}
