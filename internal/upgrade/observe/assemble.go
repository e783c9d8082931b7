package observe

import (
	"cmp"
	"maps"
	"slices"

	"drover/internal/desired"
	"drover/internal/ocm"
	"drover/internal/problem"
	"drover/internal/rollout"
	"drover/internal/upgrade/plan"
	"drover/internal/version"
)

// Draft is a rollout with its members and settings, before the facts of single clusters are read.
type Draft struct {
	*plan.Rollout
	// Inherit are the ids of the organizations that it inherits from.
	Inherit []string
	// Publishes is set where other organizations may inherit from it.
	Publishes bool
	// Absent are the clusters that are named but take no part.
	Absent []plan.Standing
	// Settings are the mistakes that stop the rollout.
	Settings problem.List
	// Policies are the mistakes and warnings of single clusters.
	Policies problem.List
	// Unread are the failed reads that stop the rollout.
	Unread problem.List
	// Other are the failed reads that only hold some members.
	Other problem.List
}

// Stopped reports whether the rollout cannot be planned.
func (d *Draft) Stopped() bool { return d.Unread.Failed() || d.Settings.Failed() }

// assembly joins an organization's files and labels with its clusters.
type assembly struct {
	org       *desired.Org
	inv       *Inventory
	ignoreSTS bool
	subs      map[string]*ocm.Subscription
	clusters  []*ocm.Cluster
	listed    map[string]bool
	versions  versions
}

// Assemble returns the organization's rollouts of these kinds. It reads nothing.
func Assemble(org *desired.Org, inv *Inventory, kinds []plan.Kind, ignoreSTS bool) []*Draft {
	a := &assembly{org: org, inv: inv, ignoreSTS: ignoreSTS, subs: map[string]*ocm.Subscription{}, listed: fileNames(org), versions: versions{}}
	for i := range inv.Subscriptions {
		a.subs[inv.Subscriptions[i].ID] = &inv.Subscriptions[i]
	}
	a.clusters = slices.SortedFunc(maps.Values(inv.Clusters), func(x, y *ocm.Cluster) int { return cmp.Compare(x.ID, y.ID) })

	var drafts []*Draft
	for _, kind := range kinds {
		switch kind {
		case plan.ByLabels:
			drafts = append(drafts, a.byLabels())
		case plan.ByFile:
			drafts = append(drafts, a.byFile(plan.ByFile))
		case plan.Addons:
			drafts = append(drafts, a.byAddon()...)
		}
	}
	if inv.Labels.Failed() {
		unread := problem.New(problem.Pos{}, "organization "+org.Name, "read its labels: %s", inv.Labels.Failure)
		for _, d := range drafts {
			// With no clusters either, the organization is most likely out of this identity's sight.
			if d.ID.Kind == plan.ByLabels || len(a.clusters) == 0 {
				d.Unread = append(d.Unread, unread)
			} else {
				d.Other = append(d.Other, unread)
			}
		}
	}
	return drafts
}

func (a *assembly) draft(kind plan.Kind, settings plan.Settings) *Draft {
	return &Draft{Rollout: &plan.Rollout{ID: plan.ID{Kind: kind, Env: a.org.Env.Name, OrgID: a.org.ID}, Settings: settings}}
}

func (a *assembly) labels(c *ocm.Cluster) map[string]string {
	if s := a.subs[c.SubscriptionID]; s != nil {
		return s.Labels
	}
	return nil
}

func (a *assembly) labelled(c *ocm.Cluster) bool {
	return desired.HasPolicy(a.labels(c)) && (!a.ignoreSTS || !c.STS)
}

// conflict reports a cluster that two rollouts would both schedule.
func (a *assembly) conflict(c *ocm.Cluster) problem.List {
	if !a.labelled(c) || !a.listed[c.Name] || a.org.Disabled(plan.ByLabels) || a.org.Disabled(plan.ByFile) {
		return nil
	}
	i := slices.IndexFunc(a.org.Clusters, func(f desired.FileCluster) bool { return f.Name == c.Name })
	return problem.List{problem.New(a.org.Clusters[i].Pos, "cluster "+c.Name,
		"it has a policy both in its labels and in upgradePolicyClusters; remove one, or put %s or %s in disable.integrations",
		plan.ByLabels.Integration(), plan.ByFile.Integration())}
}

func (a *assembly) byLabels() *Draft {
	settings := desired.ParseOrgLabels(a.org.Name, a.inv.Labels.Value)
	d := a.draft(plan.ByLabels, settings.Settings)
	d.Inherit, d.Publishes, d.Settings = settings.Inherit, len(settings.Publish) > 0, settings.Problems
	parser := desired.NewParser()
	found := map[string]bool{}
	for _, c := range a.clusters {
		if found[c.SubscriptionID] = true; !a.labelled(c) {
			continue
		}
		policy, mistakes := parser.ClusterPolicy(c.Name, a.labels(c), d.Rollout.Settings)
		if a.inv.Labels.Failed() {
			mistakes = nil // Without the sectors, a policy cannot be judged.
		}
		if takesPart(c) {
			d.Policies = append(d.Policies, mistakes...)
		}
		a.add(d, c, policy, mistakes)
	}
	for _, s := range a.inv.Subscriptions {
		if !found[s.ID] && desired.HasPolicy(s.Labels) {
			name := cmp.Or(s.DisplayName, s.ClusterID)
			policy, _ := parser.ClusterPolicy(name, s.Labels, d.Rollout.Settings)
			d.missing(problem.Pos{}, name, policy, "subscription "+s.ID+" has upgrade labels, but this gateway lists no OSD or ROSA cluster for it")
		}
	}
	a.holdForTypos(d)
	return d
}

func (a *assembly) byFile(kind plan.Kind) *Draft {
	d := a.draft(kind, a.org.Settings)
	d.Settings = slices.Clone(a.org.SettingsProblems)
	for _, publisher := range a.org.Inherits {
		d.Inherit = append(d.Inherit, publisher.ID)
	}
	byName := map[string][]*ocm.Cluster{}
	for _, c := range a.clusters {
		byName[c.Name] = append(byName[c.Name], c)
	}
	known := slices.Collect(maps.Keys(byName))
	added := map[string]bool{}
	for _, entry := range a.org.Clusters {
		d.Policies = append(d.Policies, entry.Problems...)
		if added[entry.Name] || entry.Name == "" {
			continue
		}
		added[entry.Name] = true
		if len(byName[entry.Name]) == 0 {
			d.missing(entry.Pos, entry.Name, entry.Policy, "organization "+a.org.Name+" has no managed cluster of this name"+problem.Hint(entry.Name, known))
		}
		a.addNamed(d, entry, byName[entry.Name])
	}
	a.holdForTypos(d)
	return d
}

// addNamed adds the clusters that bear an entry's name. Names can repeat, and
// then it is not known which one the policy was meant for.
func (a *assembly) addNamed(d *Draft, entry desired.FileCluster, clusters []*ocm.Cluster) {
	mistakes := entry.Problems
	if n := len(slices.DeleteFunc(slices.Clone(clusters), func(c *ocm.Cluster) bool { return !takesPart(c) })); n > 1 {
		ambiguous := problem.New(entry.Pos, "cluster "+entry.Name, "%d clusters have this name; give them their policies as labels", n)
		d.Policies, mistakes = append(d.Policies, ambiguous), append(slices.Clip(mistakes), ambiguous)
	}
	for _, c := range clusters {
		a.add(d, c, entry.Policy, mistakes)
	}
}

func (a *assembly) add(d *Draft, c *ocm.Cluster, policy plan.Policy, mistakes problem.List) {
	m := &plan.Member{Identity: plan.Identity{ID: c.ID, Name: c.Name}, Policy: policy, Hosted: c.Hosted, STS: c.STS, Channel: c.Channel}
	m.Version = a.versions.parse(c.Version)
	if !takesPart(c) {
		m.Asleep = c.State
		d.addSleeper(m, plan.Hold{Reason: plan.HoldNotReady, Detail: c.State})
		return
	}
	if c.State != "ready" {
		m.Broken = cmp.Or(c.State, "unknown")
	}
	m.Available = a.versions.above(m.Version, c.AvailableUpgrades)
	m.OwnsRoles = c.STS && !c.Hosted && c.Product == "rosa"
	// An organization label that could not be read may approve less than the default.
	if _, own := a.labels(c)[rollout.LabelGateApprovals]; a.inv.Labels.Read() || own || policy.GateApprovals != nil {
		m.Policy.GateApprovals = desired.GateApprovals(policy.GateApprovals, a.labels(c), a.inv.Labels.Value)
	} else {
		m.ApprovalsUnknown = "the organization's labels: " + a.inv.Labels.Failure
	}
	if d.ID.Kind != plan.Addons {
		conflict := a.conflict(c)
		d.Policies, mistakes = append(d.Policies, conflict...), slices.Concat(mistakes, conflict)
	}
	m.Invalid = Describe(mistakes)
	d.Members = append(d.Members, m)
}

// Describe joins the errors among the problems of one subject, without naming it.
func Describe(mistakes problem.List) string {
	errs := mistakes.Errors()
	for i := range errs {
		errs[i].Subject = ""
	}
	return errs.Text()
}

// missing adds a cluster that has a policy and was not found. Its version is unknown.
func (d *Draft) missing(pos problem.Pos, name string, policy plan.Policy, why string) {
	d.Policies = append(d.Policies, problem.Warn(pos, "cluster "+name, "%s", why))
	d.addSleeper(&plan.Member{Identity: plan.Identity{Name: name}, Policy: policy, Asleep: "not found"}, plan.Hold{Reason: plan.HoldNotFound, Detail: why})
}

func (d *Draft) addSleeper(m *plan.Member, why plan.Hold) {
	d.Sleepers = append(d.Sleepers, m)
	d.Absent = append(d.Absent, plan.NewStanding(m, plan.Absent, why))
}

// holdForTypos makes the members invalid that a misspelt sector would let go too early, and warns of other slips.
func (a *assembly) holdForTypos(d *Draft) {
	var policies []plan.Policy
	for _, m := range slices.Concat(d.Members, d.Sleepers) {
		policies = append(policies, m.Policy)
	}
	typos, problems := a.org.CheckNames(d.ID.Kind, d.Rollout.Settings, policies)
	d.Policies = append(d.Policies, problems...)
	for _, typo := range typos {
		for _, m := range d.Members {
			if slices.Contains(typo.Holds, m.Policy.Sector) {
				m.Invalid = cmp.Or(m.Invalid, typo.Message)
			}
		}
	}
}

// versions parses each text once, so that a fleet shares its few versions.
type versions map[string]version.Version

// parse returns the unknown version for what is none.
func (vs versions) parse(text string) version.Version {
	v, ok := vs[text]
	if !ok {
		v, _ = version.Parse(text)
		vs[text] = v
	}
	return v
}

// above returns the versions that are newer than current, oldest first.
func (vs versions) above(current version.Version, texts []string) []version.Version {
	var newer []version.Version
	for _, text := range texts {
		if v := vs.parse(text); current.Less(v) && !current.IsZero() {
			newer = append(newer, v)
		}
	}
	slices.SortFunc(newer, version.Version.Compare)
	return slices.CompactFunc(newer, version.Version.Equal)
}
