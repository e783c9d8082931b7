// Package capisim simulates a Cluster API management cluster: its API, its webhooks and the controllers that
// upgrade a Cluster. It refuses what the webhooks refuse, and notes the other writes that drover must never send.
package capisim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/version"
	"drover/internal/sim/kubesim"
)

// Management describes a management cluster. Versions are taken with or without the v, and logged without.
type Management struct {
	Pos problem.Pos
	// Name is also its context in the kubeconfig.
	Name string `yaml:"name"`
	// Org is the OrgID of its clusters' events.
	Org    string         `yaml:"org"`
	Access kubesim.Access `yaml:"access"`
	// OnlyV1Beta1 does not serve v1beta2.
	OnlyV1Beta1 bool `yaml:"onlyV1beta1"`
	// NoVersions is older than v1.14: only the control plane and the Machines tell their versions.
	NoVersions bool `yaml:"noVersions"`
	// WebhookDown answers each write with 500.
	WebhookDown bool `yaml:"webhookDown"`
	// Classes need name only those that list versions. Any other that a Cluster names exists too.
	Classes  []Class   `yaml:"classes"`
	Clusters []Cluster `yaml:"clusters"`
}

// Class is a ClusterClass.
type Class struct {
	// Name defaults to basic. Without a Namespace, each namespace has such a class.
	Name      string `yaml:"name"`
	Namespace string `yaml:"namespace"`
	// Versions is spec.kubernetesVersions, oldest first.
	Versions []string `yaml:"versions"`
}

// Cluster describes a Cluster: at the start, at present, or as an edit wants it. With only a name and
// a version it is idle and available. The log calls it NAMESPACE/NAME.
type Cluster struct {
	Pos  problem.Pos
	Name string `yaml:"name"`
	// Namespace defaults to default, and UID to uid-<namespace>-<name>.
	Namespace string `yaml:"namespace"`
	UID       string `yaml:"uid"`
	// Count, in a fleet file, stands for so many clusters, named <name>-1 and up.
	Count       int               `yaml:"count"`
	Labels      map[string]string `yaml:"labels"`
	Annotations map[string]string `yaml:"annotations"`

	// Version is the control plane's lowest. An edit cannot change it.
	Version string `yaml:"version"`
	// Target is spec.topology.version, and defaults to Version. To set it is to act as a person, or as Git.
	Target string `yaml:"target"`
	// Class defaults to basic, and ClassNamespace to the Cluster's. NoClass has no topology.
	Class          string `yaml:"class"`
	ClassNamespace string `yaml:"classNamespace"`
	NoClass        bool   `yaml:"noClass"`
	// GitOps is the owner of the version: flux or argocd.
	GitOps string `yaml:"gitops"`
	// Workers defaults to one MachineDeployment, named worker.
	Workers   []Deployment `yaml:"workers"`
	NoWorkers bool         `yaml:"noWorkers"`

	Paused       bool `yaml:"paused"`
	Provisioning bool `yaml:"provisioning"`
	Deleting     bool `yaml:"deleting"`
	// Rolling replaces machines at the same version.
	Rolling     bool `yaml:"rolling"`
	Unavailable bool `yaml:"unavailable"`
	// ReconcileFailed is the message of an error that keeps an upgrade from beginning.
	ReconcileFailed string `yaml:"reconcileFailed"`
	// Stuck has a new control-plane machine that never boots. A patch .99 does that too, and .98 to a worker.
	Stuck bool `yaml:"stuck"`

	// UpgradeDuration is how long the control plane takes. Default: the simulation's.
	UpgradeDuration time.Duration `yaml:"upgradeDuration"`
}

// Deployment is a MachineDeployment of one machine.
type Deployment struct {
	Name string `yaml:"name,required"`
	// Version defaults to the cluster's.
	Version string `yaml:"version"`
	// Lag is how long it takes once its turn has come.
	Lag      time.Duration `yaml:"lag"`
	Deferred bool          `yaml:"deferred"`
	// Unowned is outside the topology, and is never upgraded.
	Unowned bool `yaml:"unowned"`
}

// The owners of a version.
const (
	Flux   = "flux"
	ArgoCD = "argocd"
)

const defaultClass = "basic"

// FullName returns NAMESPACE/NAME.
func (c Cluster) FullName() string { return c.Namespace + "/" + c.Name }

// Clone returns a copy that shares nothing.
func (c Cluster) Clone() Cluster {
	c.Labels, c.Annotations, c.Workers = maps.Clone(c.Labels), maps.Clone(c.Annotations), slices.Clone(c.Workers)
	return c
}

// WithDefaults returns a copy with the defaults filled in.
func (c Cluster) WithDefaults() Cluster {
	c = c.Clone()
	c.Namespace, c.Class = cmp.Or(c.Namespace, "default"), cmp.Or(c.Class, defaultClass)
	c.UID = cmp.Or(c.UID, "uid-"+c.Namespace+"-"+c.Name)
	c.Version, c.Target = bare(c.Version), bare(cmp.Or(c.Target, c.Version))
	if len(c.Workers) == 0 && !c.NoWorkers {
		c.Workers = []Deployment{{Name: "worker"}}
	}
	for i, d := range c.Workers {
		c.Workers[i].Version = bare(cmp.Or(d.Version, c.Version))
	}
	return c
}

// WithDefaults returns a copy with the defaults filled in.
func (m Management) WithDefaults() Management {
	m.Access, m.Classes, m.Clusters = m.Access.Clone(), slices.Clone(m.Classes), slices.Clone(m.Clusters)
	for i, class := range m.Classes {
		m.Classes[i].Name, m.Classes[i].Versions = cmp.Or(class.Name, defaultClass), nil
		for _, v := range class.Versions {
			m.Classes[i].Versions = append(m.Classes[i].Versions, bare(v))
		}
	}
	for i, c := range m.Clusters {
		m.Clusters[i] = c.WithDefaults()
	}
	return m
}

func bare(text string) string { return strings.TrimPrefix(text, "v") }

// parsed returns the version, or the unknown one for text that is none.
func parsed(text string) version.Version {
	v, _ := version.Parse(text)
	return v
}
