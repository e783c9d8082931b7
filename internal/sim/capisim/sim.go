package capisim

import (
	"cmp"
	"slices"
	"time"

	"drover/internal/sim/kubesim"
	"drover/internal/sim/world"
)

const (
	v1beta1 = "cluster.x-k8s.io/v1beta1"
	v1beta2 = "cluster.x-k8s.io/v1beta2"
)

// Sim is one running management cluster. It has no lock of its own.
type Sim struct {
	// now lacks its Clusters.
	now      Management
	world    world.World
	duration time.Duration
	server   kubesim.Server
	clusters []*Workload
	objects  []kubesim.Object
}

// New starts a management cluster, whose description has been checked and has its defaults.
// An upgrade takes duration where a Cluster says nothing else.
func New(w world.World, m Management, duration time.Duration) *Sim {
	s := &Sim{world: w, duration: duration}
	s.Become(m)
	s.Add(m.Clusters...)
	return s
}

// Server returns the management cluster's API.
func (s *Sim) Server() *kubesim.Server { return &s.server }

// Management returns the management cluster's settings, without its Clusters.
func (s *Sim) Management() Management { return s.now.WithDefaults() }

// Become takes new settings, and leaves the Clusters alone.
func (s *Sim) Become(m Management) {
	s.now = m
	s.now.Clusters = nil
	s.server = kubesim.Server{Access: &s.now.Access, Resources: s.resources()}
	for _, c := range s.clusters {
		clear(c.rendered)
	}
}

// Clusters returns the Clusters in order of creation. The list must not be changed.
func (s *Sim) Clusters() []*Workload { return s.clusters }

// Add creates Clusters.
func (s *Sim) Add(clusters ...Cluster) {
	for _, spec := range clusters {
		spec.UpgradeDuration = cmp.Or(spec.UpgradeDuration, s.duration)
		c := newWorkload(s, spec)
		s.clusters, s.objects = append(s.clusters, c), append(s.objects, c)
	}
	kubesim.Sort(s.objects)
}

// Remove deletes a Cluster, if it is here.
func (s *Sim) Remove(gone *Workload) {
	if !slices.Contains(s.clusters, gone) {
		return
	}
	gone.remove()
	s.clusters = slices.DeleteFunc(s.clusters, func(c *Workload) bool { return c == gone })
	s.objects = slices.DeleteFunc(s.objects, func(o kubesim.Object) bool { return o == gone })
}

func (s *Sim) resources() []kubesim.Resource {
	served := []string{v1beta2, v1beta1}
	if s.now.OnlyV1Beta1 {
		served = served[1:]
	}
	var all []kubesim.Resource
	add := func(apiVersion, kind, plural string, objects func() []kubesim.Object) {
		all = append(all, kubesim.Resource{Type: kubesim.Type{APIVersion: apiVersion, Kind: kind}, Plural: plural, Namespaced: true, Objects: objects})
	}
	for _, apiVersion := range served {
		add(apiVersion, "Cluster", "clusters", func() []kubesim.Object { return s.objects })
		all[len(all)-1].Patch = s.patch
		add(apiVersion, "ClusterClass", "clusterclasses", s.classes)
		add(apiVersion, "Machine", "machines", s.machines)
		add(apiVersion, "MachinePool", "machinepools", func() []kubesim.Object { return nil })
	}
	add(s.controlPlaneAPI(), "KubeadmControlPlane", "kubeadmcontrolplanes", s.controlPlanes)
	return all
}

func (s *Sim) controlPlaneAPI() string {
	if s.now.OnlyV1Beta1 {
		return "controlplane." + v1beta1
	}
	return "controlplane." + v1beta2
}

// listed returns the versions that a Cluster's class lists.
func (s *Sim) listed(c *Cluster) []string {
	for _, class := range s.now.Classes {
		if class.Name == c.Class && (class.Namespace == "" || class.Namespace == cmp.Or(c.ClassNamespace, c.Namespace)) {
			return class.Versions
		}
	}
	return nil
}

func (s *Sim) classes() []kubesim.Object {
	var objects []kubesim.Object
	seen := map[[2]string]bool{}
	for _, c := range s.clusters {
		namespace := cmp.Or(c.now.ClassNamespace, c.now.Namespace)
		if key := [2]string{namespace, c.now.Class}; !c.now.NoClass && !seen[key] {
			seen[key] = true
			var spec struct {
				Versions []string `json:"kubernetesVersions,omitempty"`
			}
			for _, v := range s.listed(&c.now) {
				spec.Versions = append(spec.Versions, "v"+v)
			}
			objects = append(objects, &kubesim.Plain{Metadata: kubesim.Meta{Namespace: namespace, Name: c.now.Class}, Spec: spec})
		}
	}
	return kubesim.Sort(objects)
}

type versionJSON struct {
	Version  string `json:"version"`
	Replicas int    `json:"replicas,omitempty"`
}

func (s *Sim) controlPlanes() []kubesim.Object {
	var objects []kubesim.Object
	for _, c := range s.clusters {
		versions := c.controlPlaneVersions()
		objects = append(objects, &kubesim.Plain{
			Metadata: kubesim.Meta{Namespace: c.now.Namespace, Name: c.controlPlaneName(), Labels: map[string]string{nameLabel: c.now.Name}},
			Spec:     versionJSON{Version: "v" + versions[len(versions)-1]}, Status: versionJSON{Version: "v" + versions[0]},
		})
	}
	return kubesim.Sort(objects)
}

func (s *Sim) machines() []kubesim.Object {
	var objects []kubesim.Object
	for _, c := range s.clusters {
		add := func(owner string, versions []string, labels map[string]string) {
			labels[nameLabel] = c.now.Name
			for _, v := range versions {
				objects = append(objects, &kubesim.Plain{
					Metadata: kubesim.Meta{Namespace: c.now.Namespace, Name: owner + "-" + v, Labels: labels},
					Spec: struct {
						Cluster string `json:"clusterName"`
						Version string `json:"version"`
					}{c.now.Name, "v" + v},
				})
			}
		}
		add(c.controlPlaneName(), c.controlPlaneVersions(), map[string]string{"cluster.x-k8s.io/control-plane": ""})
		for _, d := range c.now.Workers {
			labels := map[string]string{"cluster.x-k8s.io/deployment-name": c.deploymentName(d.Name)}
			if !d.Unowned && !c.now.NoClass {
				labels[ownedLabel] = ""
			}
			add(c.deploymentName(d.Name), c.versionsOf(d), labels)
		}
	}
	return kubesim.Sort(objects)
}
