package openshift

import (
	"cmp"
	"slices"
	"time"

	"drover/internal/client/kube"
)

var (
	clusterVersions    = kube.Collection{Group: "config.openshift.io", Version: "v1", Resource: "clusterversions"}
	infrastructures    = kube.Collection{Group: "config.openshift.io", Version: "v1", Resource: "infrastructures"}
	machineConfigPools = kube.Collection{Group: "machineconfiguration.openshift.io", Version: "v1", Resource: "machineconfigpools"}
	namespaces         = kube.Collection{Version: "v1", Resource: "namespaces"}
	managedConfig      = kube.Collection{Version: "v1", Resource: "configmaps", Namespace: "openshift-config-managed"}
	adminConfig        = kube.Collection{Version: "v1", Resource: "configmaps", Namespace: "openshift-config"}
)

const (
	clusterVersionName      = "version"
	adminGatesName          = "admin-gates"
	adminAcksName           = "admin-acks"
	managedUpgradeNamespace = "openshift-managed-upgrade-operator"
)

type metadata struct {
	Name            string `json:"name,omitempty"`
	ResourceVersion string `json:"resourceVersion,omitempty"`
}

type clusterVersion struct {
	Metadata metadata
	Spec     struct {
		ClusterID, Channel string
		DesiredUpdate      struct {
			release
			Architecture string
			Force        bool
		}
	}
	Status struct {
		Desired struct {
			release
			Channels []string
		}
		// History is newest first.
		History            []update
		AvailableUpdates   []release
		ConditionalUpdates []conditionalUpdate
		Conditions         conditions
	}
}

// release may lack either field in a request.
type release struct {
	Version string `json:"version"`
	Image   string `json:"image"`
}

// id names the upgrade to a release, from its request to its end.
func (r release) id() string { return cmp.Or(r.Version, r.Image) }

// names reports whether all that a request says is true of a release.
func (r release) names(other release) bool {
	return (r.Version == "" || r.Version == other.Version) && (r.Image == "" || r.Image == other.Image)
}

// update is an entry of the history.
type update struct {
	release
	State                       string
	StartedTime, CompletionTime time.Time
}

func (u update) completed() bool { return u.State == "Completed" }

type conditionalUpdate struct {
	Release    release
	Risks      []struct{ Name, Message, URL string }
	Conditions conditions
}

type condition struct {
	Type, Status, Reason, Message string
	LastTransitionTime            time.Time
}

func (c condition) isTrue() bool  { return c.Status == "True" }
func (c condition) isFalse() bool { return c.Status == "False" }

type conditions []condition

// of returns the zero condition, which is neither true nor false, for one that is missing.
func (cs conditions) of(kind string) condition {
	if i := slices.IndexFunc(cs, func(c condition) bool { return c.Type == kind }); i >= 0 {
		return cs[i]
	}
	return condition{}
}

type machineConfigPool struct {
	Metadata metadata
	Spec     struct{ Paused bool }
	Status   struct {
		MachineCount, UpdatedMachineCount, DegradedMachineCount int
		Conditions                                              conditions
	}
}

type infrastructure struct {
	Status struct{ ControlPlaneTopology string }
}

type configMap struct {
	Data map[string]string `json:"data"`
}
