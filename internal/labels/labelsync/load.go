package labelsync

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"drover/internal/data/appinterface"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/desired"
	"drover/internal/policy/rollout"
)

type text = yaml11.Located[string]

type orgRef struct {
	ID text `yaml:"orgId,required"`
}

type orgFile struct {
	ID      string `yaml:"orgId"`
	Disable struct {
		Integrations []string `yaml:"integrations"`
	} `yaml:"disable"`
	Blocked []text `yaml:"blockedVersions"`
	Sectors []struct {
		Name         text `yaml:"name"`
		Limit        text `yaml:"maxParallelUpgrades"`
		Dependencies yaml11.Located[[]struct {
			Name text `yaml:"name"`
		}] `yaml:"dependencies"`
	} `yaml:"sectors"`
	Inherit []orgRef                  `yaml:"inheritVersionData"`
	Publish yaml11.Isolated[[]orgRef] `yaml:"publishVersionData"`
}

type clusterFile struct {
	Name string `yaml:"name"`
	Org  orgRef `yaml:"ocm"`
	Spec struct {
		ID text `yaml:"id"`
	} `yaml:"spec"`
	// Policy's mistakes are those that package desired reports.
	Policy yaml11.Isolated[*policyFile] `yaml:"upgradePolicy"`
	Labels *yaml11.Node                 `yaml:"ocmSubscriptionLabels"`
}

type policyFile struct {
	Workloads     []text `yaml:"workloads"`
	Schedule      text   `yaml:"schedule"`
	GateApprovals []text `yaml:"versionGateApprovals"`
	Conditions    struct {
		SoakDays yaml11.Located[int] `yaml:"soakDays"`
		Sector   text                `yaml:"sector"`
		Mutexes  []text              `yaml:"mutexes"`
		Blocked  []text              `yaml:"blockedVersions"`
	} `yaml:"conditions"`
}

// Load works out the labels of each usable organization and of its clusters.
// The problems that it returns belong to none of them.
func Load(tree *appinterface.Tree, fleet *desired.Fleet, prefixes Prefixes, reserved Reserved) ([]*Org, problem.List) {
	l := loader{
		tree: tree, fleet: fleet, prefixes: prefixes, reserved: reserved, parser: desired.NewParser(),
		byID: map[string]*Org{}, clusters: map[string]*builder{},
	}
	for _, doc := range tree.Docs(desired.OrgSchema) {
		l.readOrg(doc)
	}
	for _, doc := range tree.Docs(desired.ClusterSchema) {
		l.readCluster(doc)
	}
	return l.orgs, l.problems
}

type loader struct {
	tree     *appinterface.Tree
	fleet    *desired.Fleet
	prefixes Prefixes
	reserved Reserved
	parser   *desired.Parser

	orgs     []*Org
	byID     map[string]*Org
	clusters map[string]*builder
	problems problem.List
}

func (l *loader) readOrg(doc *appinterface.Doc) {
	var f orgFile
	// But for those of Publish, the mistakes in these fields are among the organization's problems.
	l.tree.Decode(doc, &f)
	known := l.fleet.Org(strings.TrimSpace(f.ID))
	if known == nil || known.Pos.File != doc.File {
		return
	}
	org := &Org{Owner: Owner{ID: known.ID, Name: known.Name, Pos: known.Pos}, Env: known.Env}
	l.orgs, l.byID[org.ID] = append(l.orgs, org), org
	org.Disabled = slices.ContainsFunc(f.Disable.Integrations, func(name string) bool { return strings.TrimSpace(name) == Integration })
	if org.Disabled {
		return
	}
	b := &builder{Owner: &org.Owner, subject: "organization " + org.Name, prefixes: l.prefixes}
	b.adopt(slices.Concat(known.Problems, known.SettingsProblems, f.Publish.Problems))
	b.list(rollout.LabelBlockedVersions, b.items(f.Blocked))
	b.list(rollout.LabelInherit, sorted(b.items(orgIDs(f.Inherit))))
	b.list(rollout.LabelPublish, sorted(b.items(orgIDs(f.Publish.Value))))
	b.sectors(f)
}

// sectors merges the entries of a sector that is listed twice, as a rollout by file does.
func (b *builder) sectors(f orgFile) {
	dependencies, labels := map[string][]text{}, map[string]Label{}
	for _, sector := range f.Sectors {
		name := strings.TrimSpace(sector.Name.Value)
		if sector.Limit.Set {
			labels[rollout.LabelSectorLimit+name] = Label{strings.TrimSpace(sector.Limit.Value), sector.Limit.Pos}
		}
		for _, on := range sector.Dependencies.Value {
			dependencies[name] = append(dependencies[name], on.Name)
		}
		if sector.Dependencies.Set {
			labels[rollout.LabelSectorDeps+name] = Label{join(sorted(b.items(dependencies[name]))), sector.Dependencies.Pos}
		}
	}
	for _, key := range sortedKeys(labels) {
		b.set(key, labels[key])
	}
}

func orgIDs(refs []orgRef) []text {
	ids := make([]text, len(refs))
	for i, ref := range refs {
		ids[i] = ref.ID
	}
	return ids
}

func (l *loader) readCluster(doc *appinterface.Doc) {
	if doc.Root.Get("ocm").IsNull() {
		return
	}
	var f clusterFile
	unreadable := l.tree.Decode(doc, &f)
	c := &Owner{ID: strings.TrimSpace(f.Spec.ID.Value), Name: cmp.Or(f.Name, doc.Path), Pos: problem.Pos{File: doc.File, Line: doc.Root.Line}}
	b := &builder{Owner: c, subject: "cluster " + c.Name, prefixes: l.prefixes, onCluster: true, claims: l.reserved.Claims}
	b.adopt(slices.Concat(unreadable, l.parser.CheckClusterFile(l.tree, l.fleet, doc)))
	if f.Policy.Value != nil {
		b.policy(f.Policy.Value)
	}
	b.nested(doc.File, "", f.Labels)

	org := l.byID[strings.TrimSpace(f.Org.ID.Value)]
	if org == nil || c.ID == "" {
		l.problems = append(l.problems, c.Problems...)
		return
	}
	key := org.ID + "/" + c.ID
	if first := l.clusters[key]; first != nil {
		b.fail(f.Spec.ID.Pos, "spec.id: %q is also the id in %s", c.ID, first.Pos.File)
		first.fail(first.Pos, "spec.id: %q is also the id in %s", c.ID, doc.File)
	}
	l.clusters[key], org.Clusters = b, append(org.Clusters, c)
}

func (b *builder) policy(p *policyFile) {
	conditions := p.Conditions
	b.set(rollout.LabelSchedule, Label{p.Schedule.Value, p.Schedule.Pos})
	b.set(rollout.LabelSoakDays, Label{strconv.Itoa(conditions.SoakDays.Value), conditions.SoakDays.Pos})
	if sector := strings.TrimSpace(conditions.Sector.Value); sector != "" {
		b.set(rollout.LabelSector, Label{sector, conditions.Sector.Pos})
	}
	b.list(rollout.LabelWorkloads, sorted(b.items(p.Workloads)))
	b.list(rollout.LabelGateApprovals, sorted(b.items(p.GateApprovals)))
	b.list(rollout.LabelMutexes, sorted(b.items(conditions.Mutexes)))
	b.list(rollout.LabelBlockedVersions, sorted(b.items(conditions.Blocked)))
}
