package capi

import "slices"

// fieldManager is the name under which drover patches.
const fieldManager = "drover"

// fieldOwner is an entry of managedFields, as far as it concerns the version.
type fieldOwner struct {
	Manager, Operation string
	FieldsV1           struct {
		Spec struct {
			Topology struct {
				Version *struct{} `json:"f:version"`
			} `json:"f:topology"`
		} `json:"f:spec"`
	}
}

var (
	fluxManagers = []string{"kustomize-controller", "helm-controller"}
	argoManagers = []string{"argocd-controller", "argocd-application-controller"}
)

// gitOpsOwner names the tool that would apply an older version again after a patch, if there is one.
// Labels count too, since a patch by anyone takes the field's ownership away and leaves them.
func (o *object) gitOpsOwner() string {
	const flux, argo = "Flux", "Argo CD"
	meta := o.Metadata
	switch {
	case meta.Labels["kustomize.toolkit.fluxcd.io/name"] != "", meta.Labels["helm.toolkit.fluxcd.io/name"] != "":
		return flux
	case meta.Annotations["argocd.argoproj.io/tracking-id"] != "":
		return argo
	}
	for _, owner := range meta.ManagedFields {
		switch {
		case owner.FieldsV1.Spec.Topology.Version == nil:
		case slices.Contains(fluxManagers, owner.Manager):
			return flux
		case slices.Contains(argoManagers, owner.Manager):
			return argo
		case owner.Operation == "Apply":
			return "the server-side apply of " + owner.Manager
		}
	}
	return ""
}
