package openshift_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"drover/internal/sim/openshiftsim"
	"drover/internal/upgrade/plan"
)

const (
	operatorsPath = "/apis/config.openshift.io/v1/clusteroperators"
	countsPath    = "/apis/apiserver.openshift.io/v1/apirequestcounts"
	nodesPath     = "/api/v1/nodes"
	budgetsPath   = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
)

func TestEachPreflightCheckHoldsUntilItIsSkipped(t *testing.T) {
	for _, c := range []struct{ check, fields, finding string }{
		{"operators", "degradedOperators: [dns]", "operator dns is degraded"},
		{"nodes", "notReadyNodes: [worker-0], cordonedNodes: [worker-1]", "node worker-0 is not ready; node worker-1 is cordoned"},
		{"pools", "pools: [{name: gpu, paused: true}]", "pool gpu is paused"},
		{"pools", "pools: [{name: gpu, degraded: true}]", "pool gpu is degraded"},
		{"disruption-budgets", "blockingBudgets: [shop/db]", "PodDisruptionBudget shop/db allows no disruption"},
	} {
		t.Run(c.finding, func(t *testing.T) {
			s := simulate(t, onePatch+"openshift: [{name: a, version: 4.18.1, "+c.fields+"}]", "a", anyTime)
			s.apply().writes().shows("a", plan.Waiting, "preflight: pre-flight fails: "+c.finding)
			s.rule("{match: {}, preflight: {skip: [alerts]}}")
			s.after(time.Minute).writes()
			s.rule("{match: {}, preflight: {skip: [" + c.check + "]}}")
			s.after(time.Minute).writes("a upgrade-cluster 4.18.2 done")
		})
	}
}

func TestPreflightCanBeTurnedOff(t *testing.T) {
	s := simulate(t, onePatch+"openshift: [{name: a, version: 4.18.1, cordonedNodes: [worker-1]}]", "a", anyTime)
	s.rule("{match: {}, preflight: false}")
	s.apply().writes("a upgrade-cluster 4.18.2 done")
}

func TestAHeldClusterLeavesItsMutexToTheNext(t *testing.T) {
	s := simulate(t, onePatch+"openshift: [{name: a, version: 4.18.1, cordonedNodes: [worker-1]}, {name: b, version: 4.18.1}]", "a", north, "b", north)
	s.apply().writes("b upgrade-cluster 4.18.2 done").shows("a", plan.Waiting, "node worker-1 is cordoned")
}

func TestAFaultThatEndsWithinTheSlotDoesNotCostIt(t *testing.T) {
	s := simulate(t, onePatch+"openshift: [{name: a, version: 4.18.1, blockingBudgets: [shop/db]}]", "a", atNine)
	s.apply().writes()
	s.after(10 * time.Minute).writes()
	s.editA(func(c *openshiftsim.Cluster) { c.BlockingBudgets = nil })
	s.after(10 * time.Minute).writes("a upgrade-cluster 4.18.2 done")
}

func TestTheLastPreflightExplainsAMissedSlotAndDecidesNothing(t *testing.T) {
	s := simulate(t, onePatch+"openshift: [{name: a, version: 4.18.1, blockingBudgets: [shop/db]}]", "a", atNine)
	s.apply().writes()
	s.editA(func(c *openshiftsim.Cluster) { c.BlockingBudgets = nil })

	before := s.Requests()
	s.after(time.Hour).writes().shows("a", plan.Waiting, "its last pre-flight failed, as it has since 2027-01-04 09:00 UTC: PodDisruptionBudget shop/db")
	if made := s.Requests() - before; made != 2 {
		t.Errorf("an idle pass made %d requests", made)
	}

	p := s.after(23 * time.Hour).writes("a upgrade-cluster 4.18.2 done")
	if last := p.rollout().Members[0].Memory.Grounding; last != nil {
		t.Errorf("it still remembers %+v", last)
	}
}

func TestARemovedAPIHoldsOnlyTheMinorsThatLackIt(t *testing.T) {
	for api, want := range map[string]string{
		`removedIn: "1.32", requests: 5`: "4.18.2",
		`removedIn: "1.32", requests: 0`: "4.19.0",
		`removedIn: "1.33", requests: 5`: "4.19.0",
		`removedIn: "1.31", requests: 5`: "4.19.0",
	} {
		s := simulate(t, oneMinor+"openshift: [{name: a, version: 4.18.1, channel: stable-4.19, removedApis: [{name: widgets.v1beta1.example.com, "+api+"}]}]", "a", anyTime)
		s.apply().writes("a upgrade-cluster " + want + " done")
	}
}

func TestACheckCountsTheObjectsPastItsLimit(t *testing.T) {
	var names []string
	for i := range 30 {
		names = append(names, fmt.Sprintf("n%02d", i))
	}
	s := simulate(t, onePatch+"openshift: [{name: a, version: 4.18.1, notReadyNodes: ["+strings.Join(names, ", ")+"]}]", "a", anyTime)
	s.apply().writes().shows("a", plan.Waiting, "node n19 is not ready; 10 more objects fail the same check")
}

// builtIn makes an object of one of Kubernetes' own kinds for the length of a test.
func (s server) builtIn(t *testing.T, path, name, spec, status string) {
	s.Must(t, http.MethodPost, path, fmt.Sprintf(`{"metadata": {"name": %q}, "spec": %s}`, name, spec), nil)
	s.Must(t, http.MethodPatch, path+"/"+name+"/status", `{"status": `+status+`}`, nil)
	t.Cleanup(func() { s.Must(t, http.MethodDelete, path+"/"+name, "", nil) })
}

func (s server) preflight(t *testing.T) {
	conditions := func(available, degraded string) string {
		return fmt.Sprintf(`{"conditions": [{"type": "Available", "status": %q, "lastTransitionTime": "2026-01-01T00:00:00Z"},
			{"type": "Degraded", "status": %q, "reason": "Slow", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}`, available, degraded)
	}
	ready := func(status string) string { return `{"conditions": [{"type": "Ready", "status": "` + status + `"}]}` }
	s.put(t, operatorsPath, "ClusterOperator", "etcd", `{}`, conditions("True", "False"))
	s.builtIn(t, nodesPath, "sound", `{}`, ready("True"))
	s.builtIn(t, budgetsPath, "roomy", `{"minAvailable": 1}`, `{"expectedPods": 2, "disruptionsAllowed": 1}`)
	s.builtIn(t, budgetsPath, "empty", `{"minAvailable": 1}`, `{"expectedPods": 0, "disruptionsAllowed": 0}`)
	s.fleet(t, "idle", anyTime).apply().writes("store upgrade-cluster 4.18.24 done")

	s.put(t, operatorsPath, "ClusterOperator", "dns", `{}`, conditions("True", "True"))
	s.put(t, operatorsPath, "ClusterOperator", "ingress", `{}`, conditions("False", "False"))
	s.builtIn(t, nodesPath, "cordoned", `{"unschedulable": true}`, ready("True"))
	s.builtIn(t, nodesPath, "lost", `{}`, ready("Unknown"))
	s.builtIn(t, budgetsPath, "tight", `{"minAvailable": 2}`, `{"expectedPods": 2, "disruptionsAllowed": 0}`)
	s.fleet(t, "idle", anyTime).apply().writes().shows("store", plan.Waiting, "pre-flight fails: operator dns is degraded (Slow); operator ingress is not available; "+
		"node cordoned is cordoned; node lost is not ready; PodDisruptionBudget default/tight allows no disruption")
}

func (s server) removedAPIs(t *testing.T) {
	usedBy := func(user string) {
		s.put(t, countsPath, "APIRequestCount", "widgets.v1beta1.example.com", `{}`, fmt.Sprintf(`{"removedInRelease": "1.32", "requestCount": 7,
			"last24h": [{"requestCount": 7, "byNode": [{"nodeName": "m", "requestCount": 7, "byUser": [{"username": %q, "requestCount": 7}]}]}]}`, user))
	}
	usedBy("system:serviceaccount:shop:operator")
	s.fleet(t, "minor-offered-gate-open", approving).apply().writes("store upgrade-cluster 4.18.24 done").
		shows("store", plan.Scheduled, "pre-flight fails for 4.19.11: API widgets.v1beta1.example.com goes away in Kubernetes 1.32, and had 7 requests")
	usedBy("system:kube-controller-manager")
	s.fleet(t, "minor-offered-gate-open", approving).apply().writes("store agree-gate 4.19.11 done")
}
