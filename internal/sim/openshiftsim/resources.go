package openshiftsim

import (
	"slices"
	"strconv"
	"strings"

	"drover/internal/sim/kubesim"
)

const (
	config       = "config.openshift.io/v1"
	masterPool   = "master"
	poolMachines = 3
)

func (s *Sim) resources() []kubesim.Resource {
	kind := func(apiVersion, kind string) kubesim.Type { return kubesim.Type{APIVersion: apiVersion, Kind: kind} }
	return []kubesim.Resource{
		{Type: kind(config, "ClusterVersion"), Plural: "clusterversions", Objects: s.clusterVersions, Patch: s.patchClusterVersion},
		{Type: kind(config, "Infrastructure"), Plural: "infrastructures", Objects: s.infrastructures},
		{Type: kind(config, "ClusterOperator"), Plural: "clusteroperators", Objects: s.operators},
		{Type: kind("machineconfiguration.openshift.io/v1", "MachineConfigPool"), Plural: "machineconfigpools", Objects: s.pools},
		{Type: kind("apiserver.openshift.io/v1", "APIRequestCount"), Plural: "apirequestcounts", Objects: s.requestCounts},
		{Type: kind("policy/v1", "PodDisruptionBudget"), Plural: "poddisruptionbudgets", Namespaced: true, Objects: s.budgets},
		{Type: kind("v1", "ConfigMap"), Plural: "configmaps", Namespaced: true, Objects: s.configMaps, Patch: s.patchConfigMap},
		{Type: kind("v1", "Namespace"), Plural: "namespaces", Objects: s.namespaces},
		{Type: kind("v1", "Node"), Plural: "nodes", Objects: s.nodes},
	}
}

func object(name string, spec, status any) *kubesim.Plain {
	return &kubesim.Plain{Metadata: kubesim.Meta{Name: name, Generation: 1}, Spec: spec, Status: status}
}

// each makes one object for each different name.
func each(names []string, build func(name string) *kubesim.Plain) []kubesim.Object {
	var objects []kubesim.Object
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		objects = append(objects, build(name))
	}
	return kubesim.Sort(objects)
}

type conditionsJSON struct {
	Conditions kubesim.Conditions `json:"conditions"`
}

func (s *Sim) infrastructures() []kubesim.Object {
	status := struct {
		Topology string `json:"controlPlaneTopology"`
	}{"HighlyAvailable"}
	if s.now.Hosted {
		status.Topology = "External"
	}
	return []kubesim.Object{object("cluster", nil, status)}
}

func (s *Sim) namespaces() []kubesim.Object {
	names := []string{"default", "kube-system", "openshift-config", "openshift-config-managed"}
	if s.now.Managed {
		names = append(names, "openshift-managed-upgrade-operator")
	}
	return each(names, func(name string) *kubesim.Plain { return object(name, nil, nil) })
}

func (s *Sim) operators() []kubesim.Object {
	names := slices.Concat([]string{"etcd", troubledOperator, "kube-apiserver", "machine-config"}, s.now.DegradedOperators)
	failing := s.failingOperator()
	if failing != "" {
		names = append(names, failing)
	}
	return each(names, func(name string) *kubesim.Plain {
		return object(name, nil, conditionsJSON{kubesim.Conditions{
			condition("Available", name != failing, "", ""),
			condition("Degraded", slices.Contains(s.now.DegradedOperators, name), "", ""),
			condition("Progressing", s.running != nil, "", ""),
		}})
	})
}

func (s *Sim) allPools() []Pool {
	return append([]Pool{{Name: masterPool, Version: s.now.Version}}, s.now.Pools...)
}

type poolStatusJSON struct {
	conditionsJSON
	ObservedGeneration int `json:"observedGeneration"`
	Machines           int `json:"machineCount"`
	Updated            int `json:"updatedMachineCount"`
	Ready              int `json:"readyMachineCount"`
	Degraded           int `json:"degradedMachineCount"`
}

func (s *Sim) pools() []kubesim.Object {
	var objects []kubesim.Object
	for _, p := range s.allPools() {
		behind := p.Version != s.history[0].Version
		status := poolStatusJSON{ObservedGeneration: 1, Machines: poolMachines, Updated: poolMachines}
		switch {
		case behind && p.Paused:
			status.Updated = 0
		case behind:
			status.Updated = 1
		}
		if p.Degraded {
			status.Degraded = 1
		}
		status.Ready = status.Updated
		updated := condition("Updated", !behind, "", "")
		if i := slices.IndexFunc(s.history, func(h historyJSON) bool { return h.Version == p.Version }); i > 0 {
			updated.LastTransitionTime = s.history[i-1].StartedTime
		}
		updating := condition("Updating", behind && !p.Paused, "", "")
		if run := s.poolRuns[p.Name]; run != nil {
			updating.LastTransitionTime = kubesim.Stamp(run.asked)
		}
		status.Conditions = kubesim.Conditions{updated, updating, condition("Degraded", p.Degraded, "", "")}
		objects = append(objects, object(p.Name, struct {
			Paused bool `json:"paused"`
		}{p.Paused}, status))
	}
	return kubesim.Sort(objects)
}

func (s *Sim) nodes() []kubesim.Object {
	names := slices.Concat(s.now.NotReadyNodes, s.now.CordonedNodes)
	for _, p := range s.allPools() {
		for i := range poolMachines {
			names = append(names, p.Name+"-"+strconv.Itoa(i))
		}
	}
	return each(names, func(name string) *kubesim.Plain {
		spec := struct {
			Unschedulable bool `json:"unschedulable,omitempty"`
		}{slices.Contains(s.now.CordonedNodes, name)}
		return object(name, spec, conditionsJSON{kubesim.Conditions{condition("Ready", !slices.Contains(s.now.NotReadyNodes, name), "", "")}})
	})
}

type budgetStatusJSON struct {
	ObservedGeneration int `json:"observedGeneration"`
	Expected           int `json:"expectedPods"`
	Healthy            int `json:"currentHealthy"`
	Desired            int `json:"desiredHealthy"`
	Allowed            int `json:"disruptionsAllowed"`
}

func (s *Sim) budgets() []kubesim.Object {
	return each(append([]string{"openshift-ingress/router-default"}, s.now.BlockingBudgets...), func(key string) *kubesim.Plain {
		status := budgetStatusJSON{ObservedGeneration: 1, Expected: 2, Healthy: 2, Desired: 1, Allowed: 1}
		if slices.Contains(s.now.BlockingBudgets, key) {
			status.Desired, status.Allowed = 2, 0
		}
		budget := object("", nil, status)
		budget.Metadata.Namespace, budget.Metadata.Name, _ = strings.Cut(key, "/")
		return budget
	})
}

func (s *Sim) requestCounts() []kubesim.Object {
	var objects []kubesim.Object
	for _, api := range append([]RemovedAPI{{Name: "pods.v1", Requests: 1000}}, s.now.RemovedAPIs...) {
		objects = append(objects, object(api.Name, nil, struct {
			RemovedIn string `json:"removedInRelease,omitempty"`
			Requests  int    `json:"requestCount"`
		}{api.RemovedIn, api.Requests}))
	}
	return kubesim.Sort(objects)
}
