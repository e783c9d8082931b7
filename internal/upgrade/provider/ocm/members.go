package ocm

import (
	"cmp"
	"maps"
	"slices"
	"time"

	api "drover/internal/client/ocm"
	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
	"drover/internal/policy/rollout"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

const (
	// Lead is how far ahead an upgrade is booked. OCM refuses a start under five
	// minutes away; the sixth covers clock skew and a slow pass.
	Lead = 6 * time.Minute
	// margin is OCM's five minutes and some slack for the request's way there.
	margin = 5*time.Minute + 15*time.Second
	// reach is how near its slot must be for a cluster to be booked.
	reach = 2 * time.Hour
)

// Traits returns how OCM upgrades a classic or a hosted cluster.
func Traits(hosted bool) plan.Traits {
	t := plan.Traits{
		Provider: "ocm", Authority: "OCM", Stream: plan.OpenShift, Books: plan.UpgradeCluster,
		Lead: Lead, Reach: reach, Margin: margin, Cancellable: true, Preflight: plan.PreflightOnRequest,
	}
	if hosted {
		t.Books = plan.UpgradeControlPlane
	}
	return t
}

// assembly joins policies with the organization's clusters. It reads nothing.
type assembly struct {
	org      *Org
	versions provider.Versions
	found    provider.Inventory
}

func (o *Org) assemble() *assembly {
	a := &assembly{org: o, versions: provider.Versions{}}
	if skew, known := o.Discovery.ClockSkew(); known {
		a.found.Skews = []time.Duration{skew}
	}
	return a
}

func (o *Org) labelsOf(c *api.Cluster) map[string]string {
	if s := o.subscriptions[c.SubscriptionID]; s != nil {
		return s.Labels
	}
	return nil
}

func (o *Org) hasLabelPolicy(c *api.Cluster) bool {
	return desired.HasPolicy(o.labelsOf(c)) && (!o.IgnoreSTS || !c.STS)
}

// takesPart also holds for a broken cluster, so that later sectors wait for it.
func takesPart(c *api.Cluster) bool {
	return c.State == "ready" || c.State == "error" || c.State == "unknown" || c.State == ""
}

// labelled returns the clusters that have their policy in labels.
func (o *Org) labelled(settings plan.Settings) provider.Inventory {
	a, parser := o.assemble(), desired.NewParser()
	inFile := map[string]desired.FileCluster{}
	for _, entry := range o.Org.Clusters {
		inFile[entry.Name] = entry
	}
	hasCluster := map[string]bool{}
	for _, c := range o.clusters {
		hasCluster[c.SubscriptionID] = true
		if !o.hasLabelPolicy(c) {
			continue
		}
		policy, mistakes := parser.ClusterPolicy(c.Name, o.labelsOf(c), settings)
		if o.labels.Failed() {
			mistakes = nil // Without the sectors, a policy cannot be judged.
		}
		if entry, listed := inFile[c.Name]; listed {
			mistakes = append(mistakes, o.conflict(c, entry)...)
		}
		if fleets := o.Org.InFleets[c.Name]; len(fleets) > 0 {
			mistakes = append(mistakes, desired.SharedCluster(problem.Pos{}, c.Name, "fleet "+fleets[0]))
		}
		if takesPart(c) {
			a.note(mistakes)
		}
		a.add(c, policy, mistakes)
	}

	for _, id := range slices.Sorted(maps.Keys(o.subscriptions)) {
		if s := o.subscriptions[id]; !hasCluster[id] && desired.HasPolicy(s.Labels) {
			name := cmp.Or(s.DisplayName, s.ClusterID)
			policy, _ := parser.ClusterPolicy(name, s.Labels, settings)
			a.missing(desired.FileCluster{Name: name, Policy: policy}, "subscription "+id+" has upgrade labels, but this gateway lists no OSD or ROSA cluster for it")
		}
	}
	a.found.Problems.Unread = o.labelFailure()
	return a.found
}

// Listed returns the clusters that bear these entries' names. With exclusive, one that has a policy in its labels too is invalid.
func (o *Org) Listed(entries []desired.FileCluster, exclusive bool) provider.Inventory {
	a, byName := o.assemble(), map[string][]*api.Cluster{}
	for _, c := range o.clusters {
		byName[c.Name] = append(byName[c.Name], c)
	}
	known := slices.Collect(maps.Keys(byName))
	for _, entry := range entries {
		a.note(entry.Problems)
		if len(byName[entry.Name]) == 0 {
			a.missing(entry, "organization "+o.Org.Name+" has no managed cluster of this name"+problem.Hint(entry.Name, known))
		}
		a.addNamed(entry, byName[entry.Name], exclusive)
	}

	if len(o.clusters) == 0 {
		// With no clusters either, the organization is most likely out of this identity's sight.
		a.found.Problems.Unread = o.labelFailure()
	} else {
		a.found.Problems.Other = o.labelFailure()
	}
	return a.found
}

func (o *Org) labelFailure() problem.List {
	if !o.labels.Failed() {
		return nil
	}
	return problem.List{o.Org.Problem("read its labels: %s", o.labels.Failure)}
}

// conflict reports a cluster that two rollouts would both schedule.
func (o *Org) conflict(c *api.Cluster, entry desired.FileCluster) problem.List {
	if !takesPart(c) || !o.hasLabelPolicy(c) || o.Org.Disabled(plan.ByLabels) || o.Org.Disabled(plan.ByFile) {
		return nil
	}
	return problem.List{problem.New(entry.Pos, "cluster "+c.Name,
		"it has a policy both in its labels and in upgradePolicyClusters; remove one, or put %s or %s in disable.integrations",
		plan.ByLabels.Integration(), plan.ByFile.Integration())}
}

func (a *assembly) note(mistakes problem.List) {
	a.found.Problems.Policies = append(a.found.Problems.Policies, mistakes...)
}

// addNamed adds the clusters that bear an entry's name. Names can repeat, and
// then it is not known which one the policy was meant for.
func (a *assembly) addNamed(entry desired.FileCluster, clusters []*api.Cluster, exclusive bool) {
	var ambiguous problem.List
	if n := len(slices.DeleteFunc(slices.Clone(clusters), func(c *api.Cluster) bool { return !takesPart(c) })); n > 1 {
		ambiguous = problem.List{problem.New(entry.Pos, "cluster "+entry.Name, "%d clusters have this name; give them their policies as labels", n)}
	}
	a.note(ambiguous)
	for _, c := range clusters {
		var conflict problem.List
		if exclusive {
			conflict = a.org.conflict(c, entry)
		}
		a.note(conflict)
		a.add(c, entry.Policy, slices.Concat(entry.Problems, ambiguous, conflict))
	}
}

func (a *assembly) add(c *api.Cluster, policy plan.Policy, mistakes problem.List) {
	o := a.org
	m := &plan.Member{
		Identity: plan.Identity{
			ID: c.ID, Name: c.Name, ExternalID: c.ExternalID, Product: c.Product, ChannelGroup: c.ChannelGroup, HostedProduct: c.Hosted, EndOfLife: c.EndOfLife,
		},
		Traits: Traits(c.Hosted), Policy: policy, Hosted: c.Hosted, Channel: c.Channel, Version: a.versions.Parse(c.Version),
	}
	if !takesPart(c) {
		m.Asleep = c.State
		a.found.Sleepers = append(a.found.Sleepers, plan.NewStanding(m, plan.Absent, plan.Hold{Reason: plan.HoldNotReady, Detail: c.State}))
		return
	}
	if c.State != "ready" {
		m.Broken = cmp.Or(c.State, "unknown")
	}
	m.Invalid = mistakes.Summary()
	m.Available = a.versions.Above(m.Version, c.AvailableUpgrades)

	// An organization label that could not be read may approve less than the default.
	if _, own := o.labelsOf(c)[rollout.LabelGateApprovals]; o.labels.Read() || own || policy.GateApprovals != nil {
		m.Policy.GateApprovals = desired.GateApprovals(policy.GateApprovals, o.labelsOf(c), o.labels.Value)
	} else {
		m.ApprovalsUnknown = "the organization's labels: " + o.labels.Failure
	}
	m.NeedsRoles = c.STS && !c.Hosted && c.Product == "rosa" && slices.Contains(m.Policy.GateApprovals, rollout.GateSTS)
	o.giveHealth(m)
	a.found.Members = append(a.found.Members, m)
}

// missing adds a cluster that has a policy and was not found. Its version is unknown.
func (a *assembly) missing(entry desired.FileCluster, why string) {
	a.note(problem.List{problem.Warn(entry.Pos, "cluster "+entry.Name, "%s", why)})
	m := &plan.Member{Identity: plan.Identity{Name: entry.Name}, Traits: Traits(false), Policy: entry.Policy, Asleep: "not found"}
	a.found.Sleepers = append(a.found.Sleepers, plan.NewStanding(m, plan.Absent, plan.Hold{Reason: plan.HoldNotFound, Detail: why}))
}
