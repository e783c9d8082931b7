package observe

import (
	"maps"
	"slices"

	"drover/internal/problem"
	"drover/internal/upgrade/plan"
)

// byAddon splits the file's clusters into a rollout per add-on. With none to
// tell of, one without an add-on carries the problems.
func (a *assembly) byAddon() []*Draft {
	base := a.byFile(plan.Addons)
	clusters := base.Members
	base.Members, base.Sleepers, base.Absent = nil, nil, nil
	base.Settings = append(base.Settings, a.org.Env.AddonProblems...)
	if a.inv.Catalogue.Failed() {
		base.Unread = append(base.Unread, problem.New(problem.Pos{}, "organization "+a.org.Name, "read the add-on catalogue: %s", a.inv.Catalogue.Failure))
	}
	addons := map[string]bool{}
	for _, c := range clusters {
		installed := a.inv.Installed[c.ID]
		if installed.Failed() {
			base.Other = append(base.Other, problem.New(problem.Pos{}, "cluster "+c.Name, "list its add-ons: %s", installed.Failure))
		}
		for id := range installed.Value {
			addons[id] = true
		}
	}
	if len(addons) == 0 {
		return []*Draft{base}
	}
	var drafts []*Draft
	for _, id := range slices.Sorted(maps.Keys(addons)) {
		d, rollout := *base, *base.Rollout
		d.Rollout, rollout.ID.Addon = &rollout, id
		for _, c := range clusters {
			if m := a.addonMember(c, id); m != nil {
				d.Members = append(d.Members, m)
			}
		}
		drafts = append(drafts, &d)
	}
	return drafts
}

// addonMember returns nil for a cluster without the add-on. One whose add-ons
// could not be read may have it, so it holds its sector and mutexes.
func (a *assembly) addonMember(c *plan.Member, addon string) *plan.Member {
	m := &plan.Member{Identity: plan.Identity{ID: c.ID, Name: c.Name}, Broken: c.Broken, Invalid: c.Invalid, Policy: c.Policy, Channel: c.Channel}
	installed := a.inv.Installed[c.ID]
	if installed.Failed() {
		m.Upgrades.Failure = installed.Failure
		return m
	}
	current, ok := installed.Value[addon]
	if !ok {
		return nil
	}
	m.Version = a.versions.parse(current)
	m.Available = a.versions.above(m.Version, []string{a.inv.Catalogue.Value[addon]})
	return m
}
