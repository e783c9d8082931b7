// Package capi upgrades the Clusters of a Cluster API management cluster, by patching their
// topology's version or by editing their manifests in the data repository.
package capi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"drover/internal/client/kube"
	"drover/internal/data/datarepo"
	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
	"drover/internal/upgrade/provider/kubeaccess"
)

// Access is what the provider needs of the world.
type Access struct {
	Kube kubeaccess.Access
	// Repo returns the data repository. It is needed only for an entry with a versionFile.
	Repo func() (datarepo.Repo, error)
}

// Traits are those of a Cluster. Only a request to change its manifest can be taken back.
func Traits(byFile bool) plan.Traits {
	return plan.Traits{Provider: "cluster-api", Authority: "Cluster API", Stream: plan.Kubernetes, Books: plan.UpgradeCluster, Cancellable: byFile}
}

// entry is the provider of the Clusters that one entry of a fleet matches.
type entry struct {
	*desired.Entry
	access   Access
	settings plan.Settings

	client     *kube.Client
	apiVersion string
	classes    map[key]catalogue
	// clusters has each member's Cluster as it was last read, and outdated those that may have changed since.
	clusters map[*plan.Member]*cluster
	outdated map[*plan.Member]bool
}

// New returns the provider of a fleet's clusterApi entry. It reads nothing before Discover.
func New(access Access, fleet provider.Request, e *desired.Entry) provider.Provider {
	return &entry{
		Entry: e, access: access, settings: fleet.Org.Settings,
		classes: map[key]catalogue{}, clusters: map[*plan.Member]*cluster{}, outdated: map[*plan.Member]bool{},
	}
}

func (p *entry) Stream() plan.Stream { return plan.Kubernetes }

func (p *entry) byFile() bool { return p.ClusterAPI.VersionFile != "" }

func (p *entry) collection(resource, namespace string) kube.Collection {
	return kube.Collection{Group: group, Version: p.apiVersion, Resource: resource, Namespace: namespace}
}

func (p *entry) Discover(ctx context.Context) (found provider.Inventory) {
	ctx, cancel := context.WithTimeout(ctx, provider.Patience)
	defer cancel()
	found.Problems.Policies = slices.Clone(p.Problems)
	clusters, err := p.list(ctx)
	if err != nil {
		found.Members = []*plan.Member{provider.Unread(p.Entry, Traits(p.byFile()), err)}
		return found
	}
	if skew, known := p.client.ClockSkew(); known {
		found.Skews = []time.Duration{skew}
	}
	if len(clusters) == 0 {
		p.noteAbsence(&found)
	}
	parser := desired.NewParser()
	for _, c := range clusters {
		found.Members = append(found.Members, p.admit(c, parser, &found.Problems))
	}
	return found
}

func (p *entry) list(ctx context.Context) (clusters []*cluster, err error) {
	if p.ClusterAPI.Mistaken {
		return nil, errors.New("its entry does not say which Clusters it is for")
	}
	p.client, err = p.access.Kube.Connect(ctx, p.Name, p.ClusterAPI.Access)
	if err != nil {
		return nil, err
	}
	served, err := p.client.Versions(ctx, group)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(apiVersions, func(v string) bool { return slices.Contains(served, v) })
	if i < 0 {
		return nil, fmt.Errorf("%s is no management cluster: it serves neither %s of %s", p.ClusterAPI.Access, strings.Join(apiVersions, " nor "), group)
	}
	p.apiVersion = apiVersions[i]

	var objects []object
	if err := p.client.List(ctx, p.collection("clusters", p.ClusterAPI.Namespace), p.ClusterAPI.Selector, &objects); err != nil {
		return nil, err
	}
	for i := range objects {
		clusters = append(clusters, newCluster(&objects[i]))
	}
	p.readClasses(ctx, clusters)
	p.complete(ctx, clusters)
	return clusters, nil
}

// noteAbsence keeps a misspelt selector from emptying a sector that later ones wait for.
func (p *entry) noteAbsence(found *provider.Inventory) {
	why := "no Cluster matches " + p.Key
	m := &plan.Member{Identity: plan.Identity{Name: p.Name}, Traits: Traits(p.byFile()), Policy: p.Policy, Asleep: "not found"}
	found.Sleepers = append(found.Sleepers, plan.NewStanding(m, plan.Absent, plan.Hold{Reason: plan.HoldNotFound, Detail: why}))
	found.Problems.Other = append(found.Problems.Other, problem.Warn(p.Pos, "cluster "+p.Name, "%s", why))
}

func (p *entry) admit(c *cluster, parser *desired.Parser, problems *provider.Problems) *plan.Member {
	m := provider.NewMember(p.Entry, Traits(p.byFile()))
	m.ID, m.ExternalID, m.Name = c.Metadata.UID, c.Metadata.UID, c.Metadata.key().String()
	m.Gates, m.Channels = plan.Known[[]plan.Gate](nil), plan.Known[[]string](nil)
	p.clusters[m] = c

	policy, mistakes := parser.Annotated(m.Policy, m.Name, c.Metadata.Annotations, p.settings)
	m.Policy = policy
	if m.Invalid == "" {
		m.Invalid = mistakes.Summary()
	}
	problems.Policies = append(problems.Policies, mistakes...)

	// The member has no memory yet, so what turns on that is left for Read.
	if upgrades := p.describe(m, c); upgrades.Failed() || !p.byFile() && !c.needsMemory() {
		m.Upgrades = upgrades
	}
	if oldest := lowest(c.outside); !oldest.IsZero() && oldest.Less(m.Version) {
		problems.Other = append(problems.Other, problem.Warn(problem.Pos{}, "cluster "+m.Name,
			"workers outside its topology are on %s; no upgrade reaches them, and later sectors wait for them", oldest))
	}
	return m
}

func (p *entry) Read(ctx context.Context, needs []plan.Need) {
	for _, n := range needs {
		// All else came with the list.
		switch m := n.Member; {
		case n.Topic == plan.NeedUpgrades && !m.Unread:
			m.Upgrades = p.upgradesOf(ctx, m)
		case n.Topic == plan.NeedAgreed:
			m.Agreed = plan.Known[[]string](nil)
		}
	}
}

func (p *entry) upgradesOf(ctx context.Context, m *plan.Member) plan.Fact[[]plan.Upgrade] {
	before := p.clusters[m]
	if p.outdated[m] {
		if err := p.refresh(ctx, m); err != nil {
			return plan.FactOf[[]plan.Upgrade](nil, err)
		}
	}
	c := p.clusters[m]
	c.followed = follows(m.Memory, c.target)
	upgrades := p.describe(m, c)
	if !maps.Equal(c.Metadata.Labels, before.Metadata.Labels) || !maps.Equal(c.Metadata.Annotations, before.Metadata.Annotations) {
		// Its policy, or the entry that it belongs to, may be another by now.
		hold := plan.Hold{Reason: plan.HoldUnsettled, Detail: "its labels or annotations changed during this pass"}
		m.Restrictions = append(m.Restrictions, plan.Restriction{Hold: hold, Busy: true})
	}
	if !p.byFile() || upgrades.Failed() {
		return upgrades
	}
	requested, err := p.requested(ctx, m, c)
	return plan.FactOf(append(upgrades.Value, requested...), err)
}

func (p *entry) refresh(ctx context.Context, m *plan.Member) error {
	ctx, cancel := context.WithTimeout(ctx, provider.Patience)
	defer cancel()
	name, o := p.clusters[m].Metadata.key(), &object{}
	if err := p.client.Get(ctx, p.collection("clusters", name.namespace), name.name, o); err != nil {
		return err
	}
	if o.Metadata.UID != m.ID {
		return errors.New("another Cluster has taken its name during this pass")
	}
	fresh := []*cluster{newCluster(o)}
	p.readClasses(ctx, fresh)
	p.complete(ctx, fresh)
	p.clusters[m], p.outdated[m] = fresh[0], false
	return nil
}
