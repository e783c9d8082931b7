// Package addon upgrades the add-ons of the clusters that an OCM organization's file lists, with a rollout for each add-on.
package addon

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	api "drover/internal/client/ocm"
	"drover/internal/lib/memo"
	"drover/internal/lib/problem"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
	"drover/internal/upgrade/provider/ocm"
)

// Traits returns how one of OCM's two add-on APIs upgrades an add-on.
func Traits(addon string, via api.AddonAPI) plan.Traits {
	t := ocm.Traits(false)
	t.Stream, t.Books = plan.Stream("addon/"+addon), plan.UpgradeAddon
	// An add-on's upgrade starts soon after it is booked, so its slot must be at hand.
	t.Lead, t.Reach, t.Delay = time.Minute, 10*time.Minute, ocm.Lead
	t.IgnoresDelay, t.ListsOldUpgrades, t.FixedOffer = via == api.AddonsV1, true, true
	t.Preflight = plan.NoPreflight
	return t
}

// installations is what the add-ons of one organization share during one pass.
type installations struct {
	org *ocm.Org
	via api.AddonAPI
	// listed has the file's clusters.
	listed provider.Inventory
	// catalogue gives each add-on's version on offer.
	catalogue plan.Fact[map[string]string]
	// installed gives, by cluster id, the versions of its ready add-ons.
	installed map[string]plan.Fact[map[string]string]
	// plans has one list for each cluster, with the plans of all its add-ons.
	plans memo.Map[string, []api.Policy]
}

// Drafts returns a rollout for each add-on. With none to tell of, one without an add-on carries the problems.
func Drafts(ctx context.Context, org *ocm.Org) (drafts []*provider.Draft) {
	all := &installations{
		org: org, via: api.AddonAPI(org.Org.Env.AddonAPI), listed: org.Listed(org.Org.Clusters, false),
		installed: map[string]plan.Fact[map[string]string]{},
	}
	all.listed.Problems.Settings = org.Org.Env.AddonProblems
	if len(org.Org.Clusters) > 0 && !org.Org.Env.AddonProblems.Failed() {
		all.read(org.Lane(ctx))
	}

	addons := map[string]bool{}
	for _, installed := range all.installed {
		for id := range installed.Value {
			addons[id] = true
		}
	}
	if len(addons) == 0 {
		addons[""] = true
	}
	for _, id := range slices.Sorted(maps.Keys(addons)) {
		d, p := org.FileDraft(plan.Addons), &addon{all: all, id: id}
		d.ID.Addon, d.ID.Stream, d.Providers = id, p.Stream(), []provider.Provider{p}
		drafts = append(drafts, d)
	}
	return drafts
}

func (all *installations) read(ctx context.Context) {
	client, problems := all.org.Discovery, &all.listed.Problems
	all.catalogue = plan.FactOf(client.Addons(ctx, all.via))
	if all.catalogue.Failed() {
		problems.Unread = append(problems.Unread, all.org.Org.Problem("read the add-on catalogue: %s", all.catalogue.Failure))
	}

	var mu sync.Mutex
	provider.Each(all.org.Progress, all.listed.Members, func(m *plan.Member) {
		installed := plan.FactOf(client.InstalledAddons(ctx, all.via, m.ID))
		mu.Lock()
		defer mu.Unlock()
		all.installed[m.ID] = installed
		if installed.Failed() {
			problems.Other = append(problems.Other, problem.New(problem.Pos{}, "cluster "+m.Name, "list its add-ons: %s", installed.Failure))
		}
	})
}

// addon is the provider of one add-on.
type addon struct {
	all        *installations
	id         string
	readBefore sync.Map
}

func (p *addon) Stream() plan.Stream { return Traits(p.id, p.all.via).Stream }

func (p *addon) Discover(context.Context) provider.Inventory {
	listed, versions := p.all.listed, provider.Versions{}
	found := provider.Inventory{Skews: listed.Skews, Problems: listed.Problems}
	if p.id == "" {
		return found
	}
	for _, c := range listed.Members {
		m := &plan.Member{
			Identity: c.Identity, Traits: Traits(p.id, p.all.via), Broken: c.Broken, Invalid: c.Invalid, Policy: c.Policy,
			Channel: c.Channel, Alerts: c.Alerts, Unhealthy: c.Unhealthy,
			Gates: plan.Known[[]plan.Gate](nil), Channels: plan.Known[[]string](nil),
		}
		m.Policy.GateApprovals, m.EndOfLife = nil, time.Time{}
		installed := p.all.installed[c.ID]
		switch current, has := installed.Value[p.id]; {
		case installed.Failed():
			// It may have the add-on, so it holds its sector and mutexes.
			m.Upgrades.Failure = installed.Failure
		case has:
			m.Version = versions.Parse(current)
			m.Available = versions.Above(m.Version, []string{p.all.catalogue.Value[p.id]})
		default:
			continue
		}
		found.Members = append(found.Members, m)
	}
	return found
}

func (p *addon) Read(ctx context.Context, needs []plan.Need) {
	org := p.all.org
	ctx = org.Lane(ctx)
	provider.Each(org.Progress, needs, func(n plan.Need) {
		switch m := n.Member; n.Topic {
		case plan.NeedUpgrades:
			m.Upgrades = plan.FactOf(p.readUpgrades(ctx, m))
		case plan.NeedReporting:
			m.Reporting = org.ReadReporting(ctx, m)
		}
	})
}

func (p *addon) readUpgrades(ctx context.Context, m *plan.Member) ([]plan.Upgrade, error) {
	read := func() ([]api.Policy, error) { return p.all.org.Own.Policies(ctx, p.target(m)) }
	var plans []api.Policy
	var err error
	// The first read of a pass serves all of a cluster's add-ons. A second is asked for to see a change.
	if _, again := p.readBefore.LoadOrStore(m, true); again {
		plans, err = read()
	} else {
		plans, err = p.all.plans.Get(ctx, m.ID, read)
	}
	own := slices.DeleteFunc(slices.Clone(plans), func(policy api.Policy) bool { return policy.Addon != p.id })
	return ocm.Upgrades(own, ""), err
}

func (p *addon) Apply(ctx context.Context, a plan.Action, guard func() error) (upgradeID string, err error) {
	org := p.all.org
	return org.Send(org.Lane(ctx), p.target(a.Member), api.Booking{Version: a.Version.String(), Addon: p.id, At: a.At}, a, guard)
}

func (p *addon) target(m *plan.Member) api.Target {
	return api.Target{ClusterID: m.ID, AddonAPI: p.all.via}
}
