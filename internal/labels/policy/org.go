package policy

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"drover/internal/client/ocm"
	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
	"drover/internal/policy/rollout"
)

func (s Snapshot) settings() rollout.Settings {
	return desired.ParseOrgLabels(s.OrgName, s.Labels).Settings
}

// Warnings are the mistakes in the organization's labels as they stand.
func (s Snapshot) Warnings() problem.List {
	return warnings(desired.ParseOrgLabels(s.OrgName, s.Labels).Problems)
}

// editOrg fails only for mistakes that the edit brings in: a broken sector must not keep anyone from blocking a version.
func (s Snapshot) editOrg(after Labels) Plan {
	var p Plan
	old := desired.ParseOrgLabels(s.OrgName, s.Labels).Problems
	for _, found := range desired.ParseOrgLabels(s.OrgName, after).Problems {
		found.Warning = found.Warning || slices.Contains(old, found)
		p.Problems = append(p.Problems, found)
	}
	if diff := differences(s.Labels, after); len(diff) > 0 {
		p.Changes = []*Change{{Org: s.OrgName, Differences: diff, Status: Planned, owner: ocm.Owner{OrgID: s.OrgID}, steps: orgSteps(s.Labels, after, diff)}}
	} else {
		p.Unchanged = 1
	}
	return p
}

// ListEdit changes the items of one label.
type ListEdit struct {
	Add, Remove List
	// Replace starts from no items.
	Replace bool
}

// apply returns the complaints about items to remove that are not there.
func (e ListEdit) apply(s Snapshot, labels Labels, key string) (problems problem.List) {
	list := items(labels[key])
	for _, absent := range without(e.Remove, list) {
		problems = append(problems, problem.Warn(problem.Pos{}, s.subject(), "label %s does not have %#q%s", key, absent, problem.Hint(absent, list)))
	}
	if e.Replace {
		list = nil
	}
	putList(labels, key, without(union(list, e.Add), e.Remove))
	return problems
}

// Blocks returns the organization's blocked versions.
func (s Snapshot) Blocks() List { return items(s.Labels[rollout.LabelBlockedVersions]) }

// EditBlocks changes the organization's blocked versions, in one write.
func (s Snapshot) EditBlocks(edit ListEdit) Plan {
	after := copyOf(s.Labels)
	notes := edit.apply(s, after, rollout.LabelBlockedVersions)
	p := s.editOrg(after)
	p.Problems, p.Result = append(p.Problems, notes...), items(after[rollout.LabelBlockedVersions])
	return p
}

// Inheritance returns whom the organization inherits from and publishes to.
func (s Snapshot) Inheritance() Inheritance { return inheritanceOf(s.Labels) }

func inheritanceOf(labels Labels) Inheritance {
	return Inheritance{Inherit: items(labels[rollout.LabelInherit]), Publish: items(labels[rollout.LabelPublish])}
}

// EditInheritance changes both lists. Peers has the labels of those other organizations that could be read.
func (s Snapshot) EditInheritance(inherit, publish ListEdit, peers map[string]Labels) Plan {
	after := copyOf(s.Labels)
	notes := slices.Concat(inherit.apply(s, after, rollout.LabelInherit), publish.apply(s, after, rollout.LabelPublish))
	p, old, now := s.editOrg(after), s.Inheritance(), inheritanceOf(after)
	p.Problems, p.Result = append(p.Problems, notes...), now
	for _, id := range without(now.Inherit, old.Inherit) {
		switch labels, read := peers[id]; {
		case id == s.OrgID:
			p.fail(s.subject(), "it cannot inherit from itself")
		case !read:
			p.warn(s.subject(), "no labels of %s can be seen; unless it publishes to %s, upgrades here stop", id, s.OrgID)
		case !slices.Contains(inheritanceOf(labels).Publish, s.OrgID):
			p.fail(s.subject(), "%s does not publish to %s, which would stop upgrades here; publish there first", id, s.OrgID)
		}
	}
	for _, id := range without(old.Publish, now.Publish) {
		if slices.Contains(inheritanceOf(peers[id]).Inherit, s.OrgID) {
			p.warn(s.subject(), "%s still inherits from it, so upgrades there stop", id)
		}
	}
	return p
}

// Sectors returns every declared sector, by name.
func (s Snapshot) Sectors() []Sector { return sectorsOf(s.Labels) }

// sectorsOf takes the values from the labels: the parser leaves out a bad limit and cuts a loop.
func sectorsOf(labels Labels) []Sector {
	list := []Sector{}
	for _, name := range slices.Sorted(maps.Keys(desired.ParseOrgLabels("", labels).Settings.Sectors)) {
		list = append(list, Sector{name, items(labels[rollout.LabelSectorDeps+name]), Scalar(strings.TrimSpace(labels[rollout.LabelSectorLimit+name]))})
	}
	return list
}

// SectorEdit changes sectors. Its parts take effect in the order of the fields.
type SectorEdit struct {
	// Replace starts from no sectors.
	Replace bool
	// Add declares sectors, adds their dependencies and sets the limits that are given.
	Add []Sector
	// RemoveDeps takes these dependencies away.
	RemoveDeps []Sector
	// ClearLimits and Delete hold names.
	ClearLimits, Delete List
}

// EditSectors changes the organization's sectors. It refuses to remove one that a cluster or another sector needs.
func (s Snapshot) EditSectors(edit SectorEdit) Plan {
	var notes Plan
	after := sectorLabels(s.Labels, edit.apply(s, &notes))
	p := s.editOrg(after)
	p.Problems, p.Result = append(p.Problems, notes.Problems...), sectorsOf(after)

	old, now := s.settings().Sectors, desired.ParseOrgLabels("", after).Settings.Sectors
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if _, existed := old[name]; !existed && strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) || strings.ContainsRune(" ,/=", r) }) {
			p.fail(s.subject(), "%q cannot name a sector: it becomes part of a label's key", name)
		}
		for _, on := range now[name].DependsOn {
			if slices.Contains(edit.Delete, on) {
				p.fail(s.subject(), "sector %q depends on %q; remove that dependency first", name, on)
			}
		}
	}
	for _, c := range s.Clusters {
		name := policyOf("", c.Labels).Conditions.Sector
		_, existed := old[name]
		if _, stays := now[name]; existed && !stays {
			p.fail(c.subject(), "it is in sector %q, which would be gone; move it first", name)
		}
	}
	return p
}

func (e SectorEdit) apply(s Snapshot, notes *Plan) map[string]Sector {
	byName := map[string]Sector{}
	if !e.Replace {
		for _, sector := range s.Sectors() {
			byName[sector.Name] = sector
		}
	}
	for _, add := range e.Add {
		name := strings.TrimSpace(add.Name)
		if name == "" {
			notes.fail(s.subject(), "a sector has no name")
			continue
		}
		sector := byName[name]
		sector.Dependencies = union(sector.Dependencies, add.Dependencies)
		if add.Limit != "" {
			sector.Limit = add.Limit
		}
		byName[name] = sector
	}
	update := func(name string, change func(*Sector)) {
		sector, declared := byName[name]
		if !declared {
			notes.warn(s.subject(), "there is no sector %q%s", name, problem.Hint(name, slices.Sorted(maps.Keys(byName))))
			return
		}
		change(&sector)
		byName[name] = sector
	}
	for _, remove := range e.RemoveDeps {
		update(remove.Name, func(sector *Sector) {
			for _, absent := range without(remove.Dependencies, sector.Dependencies) {
				notes.warn(s.subject(), "sector %q does not depend on %q", remove.Name, absent)
			}
			sector.Dependencies = without(sector.Dependencies, remove.Dependencies)
		})
	}
	for _, name := range e.ClearLimits {
		update(name, func(sector *Sector) { sector.Limit = "" })
	}
	for _, name := range e.Delete {
		update(name, func(*Sector) {})
		delete(byName, name)
	}
	return byName
}

func sectorLabels(before Labels, sectors map[string]Sector) Labels {
	after, named := copyOf(before), map[string]bool{}
	for name, sector := range sectors {
		putList(after, rollout.LabelSectorDeps+name, sector.Dependencies)
		putText(after, rollout.LabelSectorLimit+name, string(sector.Limit))
		for _, on := range sector.Dependencies {
			named[on] = true
		}
	}
	for _, old := range sectorsOf(before) {
		if _, stays := sectors[old.Name]; !stays {
			delete(after, rollout.LabelSectorDeps+old.Name)
			delete(after, rollout.LabelSectorLimit+old.Name)
		}
	}
	// An empty list of dependencies declares a sector that nothing else names.
	for name := range sectors {
		if !named[name] && lookup(after, rollout.LabelSectorDeps+name) == nil && lookup(after, rollout.LabelSectorLimit+name) == nil {
			after[rollout.LabelSectorDeps+name] = ""
		}
	}
	return after
}
