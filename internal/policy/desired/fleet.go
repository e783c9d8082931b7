package desired

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"drover/internal/data/appinterface"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/rollout"
)

// FleetEnv is the environment's name of every fleet, in state keys and in JSON.
const FleetEnv = "fleet"

type fleetFile struct {
	Name    text                                          `yaml:"name,required"`
	Blocked yaml11.Isolated[[]text]                       `yaml:"blockedVersions"`
	Sectors yaml11.Isolated[[]sectorEntry]                `yaml:"sectors"`
	Inherit yaml11.Isolated[[]appinterface.Link]          `yaml:"inheritVersionData"`
	Entries yaml11.Isolated[[]yaml11.Isolated[entryFile]] `yaml:"clusters,required"`
}

var fleetName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

// LoadWithFleets is Load with the fleet files too, each as an Org with IsFleet.
func LoadWithFleets(tree *appinterface.Tree) *Fleet {
	all, parser := Load(tree), NewParser()
	parser.takesV = true
	var loaders []*fleetLoader
	for _, doc := range tree.Docs(rollout.FleetSchema) {
		l := &fleetLoader{tree: tree, all: all, doc: doc, parser: parser}
		if l.readName() {
			loaders = append(loaders, l)
			all.Orgs = append(all.Orgs, l.fleet)
		}
	}
	for _, l := range loaders {
		l.readSettings()
	}
	markSharedOCMClusters(all)
	all.Problems = all.Problems.Sorted()
	return all
}

// fleetLoader reads one fleet file.
type fleetLoader struct {
	tree   *appinterface.Tree
	all    *Fleet
	doc    *appinterface.Doc
	parser *Parser
	file   fleetFile
	fleet  *Org
}

// readName reports whether the fleet can be used at all.
func (l *fleetLoader) readName() bool {
	problems := l.tree.Decode(l.doc, &l.file)
	name := strings.TrimSpace(l.file.Name.Value)
	l.fleet = &Org{
		ID: name, Name: cmp.Or(name, l.doc.Path), IsFleet: true, Env: &Environment{Name: FleetEnv},
		Pos: problem.Pos{File: l.doc.File, Line: l.doc.Root.Line},
	}
	r, at := l.fleet.report(), origin{l.file.Name.Pos, "name"}
	r.adopt(problems)
	if l.file.Name.Set && !fleetName.MatchString(name) {
		r.fail(at, "%q must be letters, digits, dots, dashes and underscores, since it is part of state keys", name)
	}
	for _, other := range l.all.Orgs {
		if other.IsFleet && other.ID == name {
			r.fail(at, "%q is also the name of the fleet at %s; both are stopped", name, other.Pos.Where())
			other.Problems = r.problems
		}
	}
	if r.problems.Failed() {
		l.checkKeys(r, l.doc.Root, fleetFields...)
	}
	l.all.Problems = append(l.all.Problems, r.problems...)
	return !r.problems.Failed()
}

var fleetFields = []string{"name", "description", "labels", "blockedVersions", "inheritVersionData", "sectors", "endOfLife", "clusters"}

func (l *fleetLoader) readSettings() {
	o, f, root := l.fleet, &l.file, l.doc.Root
	r := o.report()
	l.checkKeys(r, root, fleetFields...)
	r.adopt(slices.Concat(f.Blocked.Problems, f.Sectors.Problems, f.Inherit.Problems, f.Entries.Problems))
	for _, sector := range itemsOf(root.Get("sectors")) {
		l.checkKeys(r, sector, "name", "dependencies", "maxParallelUpgrades")
	}
	o.Settings.Blocked = l.parser.blocks(r, "blockedVersions", f.Blocked.Value)
	o.readSectors(r, f.Sectors.Value)
	ends, mistakes := rollout.ParseEndsOfLife(l.doc.File, root.Get("endOfLife"))
	o.Settings.EndsOfLife = ends
	r.adopt(mistakes)
	for _, link := range f.Inherit.Value {
		switch publisher := l.orgOf(r, "inheritVersionData", link); {
		case publisher == o:
			r.fail(origin{link.Pos, "inheritVersionData"}, "a fleet cannot inherit from itself")
		case publisher != nil && !slices.Contains(o.Inherits, publisher):
			o.Inherits = append(o.Inherits, publisher)
		}
	}
	o.notePlaces(&orgFile{Blocked: f.Blocked, Sectors: f.Sectors})
	l.readEntries(r)
	o.SettingsProblems = r.problems
}

func (l *fleetLoader) readEntries(r *report) {
	o, items, nodes := l.fleet, l.file.Entries.Value, itemsOf(l.doc.Root.Get("clusters"))
	if len(items) != len(nodes) {
		r.fail(origin{l.file.Entries.Pos, "clusters"}, "must be a list that is written out in this file")
		return
	}
	byKey := map[string]*Entry{}
	for i, item := range items {
		e := l.readEntry(r, item, nodes[i])
		if e == nil {
			continue
		}
		if first := byKey[e.Key]; first != nil {
			twice := problem.New(e.Pos, "cluster "+e.Name, "clusters: listed twice; the first is at %s", first.Pos.Where())
			first.absorb(e.Policy, append(e.Problems, twice))
			continue
		}
		byKey[e.Key] = e
		o.Entries = append(o.Entries, e)
		o.Places[Thing{Cluster, e.Name}] = e.Pos
	}
}

func itemsOf(n *yaml11.Node) []*yaml11.Node {
	if n.IsNull() {
		return nil
	}
	return n.Items
}

// checkKeys refuses unknown keys, since a misspelt one may be a brake that does nothing.
func (l *fleetLoader) checkKeys(r *report, n *yaml11.Node, known ...string) {
	for _, entry := range unknownEntries(n, known) {
		r.fail(origin{problem.Pos{File: l.doc.File, Line: entry.Line}, "unknown field"}, "%q%s", entry.Key, problem.Hint(entry.Key, known))
	}
}

// orgOf returns the organization that a link leads to or, for inheritVersionData, the fleet.
func (l *fleetLoader) orgOf(r *report, field string, link appinterface.Link) *Org {
	if link.Doc == nil {
		return nil
	}
	for _, org := range l.all.Orgs {
		if org.Pos.File == link.Doc.File && (!org.IsFleet || field != "ocm") {
			return org
		}
	}
	r.fail(origin{link.Pos, field}, "%s is not a usable organization file", link.Path)
	return nil
}

// markSharedOCMClusters makes an OCM cluster invalid in each fleet and file that names it, where there are several.
// It then gives each fleet its Clusters.
func markSharedOCMClusters(all *Fleet) {
	for _, fleet := range all.Orgs {
		for _, e := range fleet.Entries {
			if e.OCM == nil {
				continue
			}
			if e.OCM.InFleets == nil {
				e.OCM.InFleets = map[string][]string{}
			}
			e.OCM.InFleets[e.Name] = append(e.OCM.InFleets[e.Name], fleet.Name)
		}
	}
	for _, org := range all.Orgs {
		for i, c := range org.Clusters {
			if fleets := org.InFleets[c.Name]; len(fleets) > 0 && !org.Disabled(rollout.ByFile) {
				org.Clusters[i].Problems = append(org.Clusters[i].Problems, SharedCluster(c.Pos, c.Name, "fleet "+fleets[0]))
			}
		}
		for _, e := range org.Entries {
			if other := e.otherRollout(org); other != "" {
				e.Problems = append(e.Problems, SharedCluster(e.Pos, e.Name, other))
			}
			org.Clusters = append(org.Clusters, e.FileCluster)
		}
	}
}

// otherRollout names another fleet or file that has the entry's OCM cluster, if there is one.
func (e *Entry) otherRollout(own *Org) string {
	if e.OCM == nil {
		return ""
	}
	for _, name := range e.OCM.InFleets[e.Name] {
		if name != own.Name {
			return "fleet " + name
		}
	}
	if !e.OCM.Disabled(rollout.ByFile) && slices.ContainsFunc(e.OCM.Clusters, func(c FileCluster) bool { return c.Name == e.Name }) {
		return "the file of organization " + e.OCM.Name
	}
	return ""
}

// SharedCluster is the mistake of a cluster that two entries or two rollouts reach.
func SharedCluster(at problem.Pos, cluster, other string) problem.Problem {
	return problem.New(at, "cluster "+cluster, "the same cluster is also in %s; remove one of the two", other)
}
