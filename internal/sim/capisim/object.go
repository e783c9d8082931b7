package capisim

import (
	"cmp"
	"fmt"
	"maps"

	"drover/internal/sim/kubesim"
)

const (
	nameLabel  = "cluster.x-k8s.io/cluster-name"
	ownedLabel = "topology.cluster.x-k8s.io/owned"
)

type clusterJSON struct {
	kubesim.Type
	Metadata kubesim.Meta `json:"metadata"`
	Spec     specJSON     `json:"spec"`
	Status   statusJSON   `json:"status"`
}

type specJSON struct {
	Paused       bool          `json:"paused,omitempty"`
	ControlPlane referenceJSON `json:"controlPlaneRef"`
	Topology     *topologyJSON `json:"topology,omitempty"`
}

type referenceJSON struct {
	APIGroup   string `json:"apiGroup,omitempty"`
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Name       string `json:"name"`
	Namespace  string `json:"namespace,omitempty"`
}

type topologyJSON struct {
	Version        string        `json:"version"`
	ClassRef       referenceJSON `json:"classRef,omitzero"`
	Class          string        `json:"class,omitempty"`
	ClassNamespace string        `json:"classNamespace,omitempty"`
	Workers        struct {
		Deployments []deploymentJSON `json:"machineDeployments"`
	} `json:"workers,omitzero"`
}

type deploymentJSON struct {
	Class    string `json:"class"`
	Name     string `json:"name"`
	Metadata struct {
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata,omitzero"`
}

// Meta implements kubesim.Object.
func (c *Workload) Meta() *kubesim.Meta { return &c.meta }

// JSON implements kubesim.Object.
func (c *Workload) JSON(t kubesim.Type) []byte {
	if c.rendered[t.APIVersion] == nil {
		c.rendered[t.APIVersion] = kubesim.Encode(clusterJSON{t, c.meta, c.spec(t.APIVersion), c.status(t.APIVersion)})
	}
	return c.rendered[t.APIVersion]
}

func (c *Workload) metadata() kubesim.Meta {
	m := kubesim.Meta{
		Name: c.now.Name, Namespace: c.now.Namespace, UID: c.now.UID, Generation: c.meta.Generation,
		Labels: map[string]string{nameLabel: c.now.Name}, Annotations: map[string]string{},
	}
	maps.Copy(m.Labels, c.now.Labels)
	maps.Copy(m.Annotations, c.now.Annotations)
	if c.now.Deleting {
		m.DeletionTimestamp = cmp.Or(c.meta.DeletionTimestamp, kubesim.Stamp(c.world.Now()))
	}
	manager, operation := "kubectl-create", "Update"
	switch c.now.GitOps {
	case Flux:
		m.Labels["kustomize.toolkit.fluxcd.io/name"] = "clusters"
		manager, operation = "kustomize-controller", "Apply"
	case ArgoCD:
		m.Annotations["argocd.argoproj.io/tracking-id"] = "clusters:cluster.x-k8s.io/Cluster:" + c.now.FullName()
		manager = "argocd-controller"
	}
	if c.now.GitOps != "" && !c.owned {
		manager, operation = kubesim.User, "Update"
	}
	if !c.now.NoClass {
		m.Labels[ownedLabel] = ""
		m.ManagedFields = fmt.Appendf(nil,
			`[{"manager":%q,"operation":%q,"fieldsType":"FieldsV1","fieldsV1":{"f:spec":{"f:topology":{"f:version":{}}}}}]`, manager, operation)
	}
	return m
}

func (c *Workload) spec(apiVersion string) specJSON {
	spec := specJSON{Paused: c.now.Paused, ControlPlane: referenceJSON{Kind: "KubeadmControlPlane", Name: c.controlPlaneName()}}
	topology := &topologyJSON{Version: "v" + c.now.Target}
	if apiVersion == v1beta2 {
		spec.ControlPlane.APIGroup = "controlplane.cluster.x-k8s.io"
		topology.ClassRef = referenceJSON{Name: c.now.Class, Namespace: c.now.ClassNamespace}
	} else {
		spec.ControlPlane.APIVersion, spec.ControlPlane.Namespace = c.owner.controlPlaneAPI(), c.now.Namespace
		topology.Class, topology.ClassNamespace = c.now.Class, c.now.ClassNamespace
	}
	for _, d := range c.now.Workers {
		entry := deploymentJSON{Class: "worker", Name: d.Name}
		if d.Deferred {
			entry.Metadata.Annotations = map[string]string{"topology.cluster.x-k8s.io/defer-upgrade": ""}
		}
		if !d.Unowned {
			topology.Workers.Deployments = append(topology.Workers.Deployments, entry)
		}
	}
	if !c.now.NoClass {
		spec.Topology = topology
	}
	return spec
}
