// Package openshift upgrades self-managed OpenShift clusters through their own API.
package openshift

import (
	"context"
	"errors"
	"fmt"
	"time"

	"drover/internal/client/kube"
	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
	"drover/internal/upgrade/provider/kubeaccess"
)

var traits = plan.Traits{
	Provider: "openshift", Authority: "OpenShift", Stream: plan.OpenShift, Books: plan.UpgradeCluster,
	Cancellable: true, CancelsOnlyOwn: true, Inspects: true,
	Preflight: plan.PreflightByDefault,
}

var (
	errSilent      = fmt.Errorf("it gave no answer within %s", provider.Patience)
	errNoTelemetry = errors.New("a rule requires telemetry, and drover reads none of a self-managed cluster")
)

// cluster is the provider of one entry. It keeps what this pass has read.
type cluster struct {
	access kubeaccess.Access
	entry  *desired.Entry
	now    func() time.Time
	client *kube.Client
	// waited is how long this pass's reads have taken.
	waited time.Duration

	object clusterVersion
	pools  plan.Fact[[]machineConfigPool]
	// gates are the admin gates of all minors, with their texts.
	gates plan.Fact[map[string]string]
}

// New returns the provider of a fleet's openshift entry.
func New(access kubeaccess.Access, entry *desired.Entry, now func() time.Time) provider.Provider {
	return &cluster{access: access, entry: entry, now: now}
}

// Traits returns how a self-managed cluster is upgraded.
func Traits() plan.Traits { return traits }

func (c *cluster) Stream() plan.Stream { return traits.Stream }

// Discover makes two requests, which are all that a cluster with nothing due gets.
func (c *cluster) Discover(ctx context.Context) provider.Inventory {
	found := provider.Inventory{Problems: provider.Problems{Policies: c.entry.Problems}}
	if err := c.readState(ctx); err != nil {
		found.Members = []*plan.Member{provider.Unread(c.entry, traits, err)}
		return found
	}

	m := provider.NewMember(c.entry, traits)
	m.ID, m.ExternalID, m.Product = c.object.Spec.ClusterID, c.object.Spec.ClusterID, "ocp"
	c.describe(m)
	found.Members = []*plan.Member{m}
	if skew, known := c.client.ClockSkew(); known {
		found.Skews = []time.Duration{skew}
	}
	for _, pool := range m.Pools.Value {
		if pool.Paused && pool.Version.Less(m.Version) {
			warning := problem.Warn(problem.Pos{}, "cluster "+m.Name, "pool %s is paused and still on %s, so later sectors wait for it", pool.ID, pool.Version)
			found.Problems.Other = append(found.Problems.Other, warning)
		}
	}
	return found
}

func (c *cluster) Read(ctx context.Context, needs []plan.Need) {
	for _, n := range needs {
		switch m := n.Member; n.Topic {
		case plan.NeedUpgrades, plan.NeedPools, plan.NeedChannels:
			c.readAgain(ctx, m)
		case plan.NeedGates:
			c.readGates(ctx, m)
		case plan.NeedAgreed:
			c.readAcks(ctx, m)
		case plan.NeedFindings:
			c.inspect(ctx, m)
		case plan.NeedPreflight:
			c.preflight(ctx, m)
		case plan.NeedReporting:
			m.Reporting = plan.FactOf(false, errNoTelemetry)
		case plan.NeedRoles:
		}
	}
}

// patiently runs a read within what is left of the pass's patience with this cluster.
func (c *cluster) patiently(ctx context.Context, read func(context.Context) error) error {
	began := time.Now()
	limited, cancel := context.WithTimeout(ctx, provider.Patience-c.waited)
	defer cancel()
	err := read(limited)
	c.waited += time.Since(began)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("%w: %w", errSilent, err)
	}
	return err
}

// get reads an object that may not exist, and then leaves the value as it is.
func (c *cluster) get(ctx context.Context, in kube.Collection, name string, into any) error {
	err := c.patiently(ctx, func(ctx context.Context) error { return c.client.Get(ctx, in, name, into) })
	if kube.IsNotFound(err) {
		return nil
	}
	return err
}

// list takes a kind that the server does not serve as having no objects.
func (c *cluster) list(ctx context.Context, in kube.Collection, into any) error {
	err := c.patiently(ctx, func(ctx context.Context) error { return c.client.List(ctx, in, "", into) })
	if kube.IsNotFound(err) {
		return nil
	}
	return err
}

// readState reads the pools after the ClusterVersion, so that pools from before an upgrade are never taken for its end.
func (c *cluster) readState(ctx context.Context) error {
	var object clusterVersion
	err := c.patiently(ctx, func(ctx context.Context) (err error) {
		if c.client == nil {
			c.client, err = c.access.Connect(ctx, c.entry.Name, *c.entry.OpenShift)
		}
		if err != nil {
			return err
		}
		return c.client.Get(ctx, clusterVersions, clusterVersionName, &object)
	})
	switch id := c.object.Spec.ClusterID; {
	case kube.IsNotFound(err):
		return fmt.Errorf("%s has no ClusterVersion, so it is not an OpenShift cluster", c.entry.OpenShift)
	case err != nil:
		return err
	case object.Spec.ClusterID == "" || object.Metadata.ResourceVersion == "":
		return errors.New("its ClusterVersion lacks spec.clusterID or metadata.resourceVersion")
	case id != "" && id != object.Spec.ClusterID:
		return fmt.Errorf("its id changed from %s to %s during the pass", id, object.Spec.ClusterID)
	}

	var pools []machineConfigPool
	err = c.list(ctx, machineConfigPools, &pools)
	c.object, c.pools = object, plan.FactOf(pools, err)
	return nil
}

func (c *cluster) readAgain(ctx context.Context, m *plan.Member) {
	if err := c.readState(ctx); err != nil {
		m.Upgrades = plan.FactOf[[]plan.Upgrade](nil, err)
		return
	}
	c.describe(m)
}

// inspect is the closer look before a write.
func (c *cluster) inspect(ctx context.Context, m *plan.Member) {
	m.Findings = plan.FactOf(c.unsupported(ctx))
	// Upgradeable lags behind a new gate, so a minor is never asked for on its word alone.
	if m.EntersMinor() && !c.gates.Asked() && m.Findings.Read() {
		c.readGates(ctx, m)
	}
}

// unsupported finds the clusters whose version belongs to another system.
func (c *cluster) unsupported(ctx context.Context) ([]plan.Hold, error) {
	var infra infrastructure
	if err := c.get(ctx, infrastructures, "cluster", &infra); err != nil {
		return nil, err
	}
	if infra.Status.ControlPlaneTopology == "External" {
		detail := "its control plane is hosted; use an ocm entry if OCM manages it, and otherwise upgrade its HostedCluster"
		return []plan.Hold{{Reason: plan.HoldUnsupported, Detail: detail}}, nil
	}

	var operator struct{ Metadata metadata }
	if err := c.get(ctx, namespaces, managedUpgradeNamespace, &operator); err != nil {
		return nil, err
	}
	if operator.Metadata.Name != "" {
		detail := "OCM manages it (it has the namespace " + managedUpgradeNamespace + "); use an ocm entry"
		return []plan.Hold{{Reason: plan.HoldUnsupported, Detail: detail}}, nil
	}
	return nil, nil
}
