package capi

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"drover/internal/client/kube"
	"drover/internal/lib/version"
	"drover/internal/upgrade/provider"
)

// namedInSelector is how many clusters a selector names. The machines of more are listed whole.
const namedInSelector = 50

// machine is a Machine or a MachinePool.
type machine struct {
	Metadata metadata
	Spec     struct {
		Version  string
		Template struct{ Spec struct{ Version string } }
	}
}

func (m machine) version() string { return cmp.Or(m.Spec.Version, m.Spec.Template.Spec.Version) }

func (m machine) has(label string) bool {
	_, found := m.Metadata.Labels[label]
	return found
}

// lacksVersions reports a Cluster whose status does not list them, as before Cluster API v1.14.
func (c *cluster) lacksVersions() bool {
	return len(c.status().ControlPlane.Versions) == 0 && c.initialized() && c.Metadata.DeletionTimestamp == ""
}

// workersInQuestion reports a Cluster where nothing but the versions of workers speaks of an upgrade.
// That is so in the last seconds of one, and for good where workers are outside the topology.
func (c *cluster) workersInQuestion() bool {
	reconciled := c.fresh(topologyReconciled)
	return c.Spec.Topology != nil && c.atTarget(c.controlPlane) && !c.atTarget(c.workers) && (reconciled.Status == isTrue || c.paused())
}

// complete reads the machines of those clusters whose own status does not tell enough.
func (p *entry) complete(ctx context.Context, clusters []*cluster) {
	var open, bare []*cluster
	for _, c := range clusters {
		if c.lacksVersions() {
			bare = append(bare, c)
		}
		if c.lacksVersions() || c.workersInQuestion() {
			open = append(open, c)
		}
	}
	if len(open) == 0 {
		return
	}
	byCluster, err := p.machinesOf(ctx, open)
	for _, c := range open {
		switch {
		case c.lacksVersions() && err != nil:
			c.unread = "its status lists no versions, and its machines cannot be read: " + err.Error()
		case c.lacksVersions():
			c.takeVersions(byCluster[c.Metadata.key()])
		case err != nil:
			c.doubt = "workers that lag may be outside the topology: " + err.Error()
		default:
			c.setOutsideApart(byCluster[c.Metadata.key()])
		}
	}
	if err == nil && len(bare) > 0 {
		p.readControlPlanes(ctx, bare)
	}
}

func (p *entry) machinesOf(ctx context.Context, clusters []*cluster) (map[key][]machine, error) {
	selector := clusterNameLabel
	if len(clusters) <= namedInSelector {
		var names []string
		for _, c := range clusters {
			names = append(names, c.Metadata.Name)
		}
		selector += " in (" + strings.Join(names, ",") + ")"
	}
	var single, pools []machine
	if err := p.client.List(ctx, p.collection("machines", p.ClusterAPI.Namespace), selector, &single); err != nil {
		return nil, err
	}
	// MachinePools are a feature that may be left out.
	if err := p.client.List(ctx, p.collection("machinepools", p.ClusterAPI.Namespace), selector, &pools); err != nil && !kube.IsNotFound(err) {
		return nil, err
	}
	byCluster := map[key][]machine{}
	for _, m := range slices.Concat(single, pools) {
		if owner := (key{m.Metadata.Namespace, m.Metadata.Labels[clusterNameLabel]}); m.version() != "" {
			byCluster[owner] = append(byCluster[owner], m)
		}
	}
	return byCluster, nil
}

func (c *cluster) sorted(all []machine) (found machines) {
	for _, m := range all {
		v := c.release(m.version())
		switch {
		case m.has(controlPlaneLabel):
			found.controlPlane = append(found.controlPlane, v)
		case m.has(ownedLabel) || c.Spec.Topology == nil:
			found.workers = append(found.workers, v)
		default:
			found.outside = append(found.outside, v)
		}
	}
	return found
}

// takeVersions adds the machines' versions to those of workers that the status may list all the same.
func (c *cluster) takeVersions(all []machine) {
	c.setOutsideApart(all)
	found := c.sorted(all)
	c.controlPlane, c.workers = found.controlPlane, append(c.workers, found.workers...)
}

// setOutsideApart keeps a listed version as the topology's unless machines outside it, and no others, have it.
func (c *cluster) setOutsideApart(all []machine) {
	found := c.sorted(all)
	c.outside = found.outside
	c.workers = slices.DeleteFunc(c.workers, func(v version.Version) bool {
		return slices.ContainsFunc(found.outside, v.Equal) && !slices.ContainsFunc(found.workers, v.Equal)
	})
}

// controlPlane is one of any provider.
type controlPlane struct {
	Metadata metadata
	Status   struct{ Version string }
}

type groupKind struct{ group, kind string }

// readControlPlanes adds the version that each control plane reports. A managed one has no machines to tell it.
func (p *entry) readControlPlanes(ctx context.Context, clusters []*cluster) {
	byKind := map[groupKind][]*cluster{}
	for _, c := range clusters {
		ref := c.Spec.ControlPlaneRef
		inVersion, _ := kube.SplitAPIVersion(ref.APIVersion)
		if kind := (groupKind{cmp.Or(ref.APIGroup, inVersion), ref.Kind}); ref.Kind != "" {
			byKind[kind] = append(byKind[kind], c)
		}
	}
	for kind, same := range byKind {
		read := p.controlPlaneReader(ctx, kind, len(same))
		provider.Each(&provider.Progress{}, same, func(c *cluster) {
			found, err := read(key{c.Metadata.Namespace, c.Spec.ControlPlaneRef.Name})
			if err != nil {
				c.controlPlane, c.unread = nil, "its status lists no versions, and its control plane cannot be read: "+err.Error()
				return
			}
			c.controlPlane = append(c.controlPlane, c.release(found.Status.Version))
		})
	}
}

// controlPlaneReader lists the control planes of a kind at once where several are wanted, and that is allowed.
func (p *entry) controlPlaneReader(ctx context.Context, kind groupKind, wanted int) func(key) (controlPlane, error) {
	resource, err := p.resourceOf(ctx, kind)
	var all []controlPlane
	if err == nil && wanted > 1 {
		err = p.client.List(ctx, resource.In(p.ClusterAPI.Namespace), "", &all)
	}
	listed := map[key]controlPlane{}
	for _, c := range all {
		listed[c.Metadata.key()] = c
	}
	return func(k key) (controlPlane, error) {
		found, known := listed[k]
		if known || err != nil && (resource.Plural == "" || !kube.IsForbidden(err)) {
			return found, err
		}
		failure := p.client.Get(ctx, resource.In(k.namespace), k.name, &found)
		return found, failure
	}
}

func (p *entry) resourceOf(ctx context.Context, kind groupKind) (kube.Resource, error) {
	served, err := p.client.Discover(ctx)
	if err != nil {
		return kube.Resource{}, err
	}
	resource, found := served.Find(func(r kube.Resource) bool { return r.Group == kind.group && r.Kind == kind.kind })
	if !found {
		return resource, fmt.Errorf("the management cluster serves no %s in %s", kind.kind, kind.group)
	}
	return resource, nil
}
