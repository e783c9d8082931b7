package openshift

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"drover/internal/client/kube"
	"drover/internal/lib/term"
	"drover/internal/lib/version"
	"drover/internal/policy/brake"
	"drover/internal/upgrade/plan"
)

var (
	clusterOperators  = kube.Collection{Group: "config.openshift.io", Version: "v1", Resource: "clusteroperators"}
	nodes             = kube.Collection{Version: "v1", Resource: "nodes"}
	disruptionBudgets = kube.Collection{Group: "policy", Version: "v1", Resource: "poddisruptionbudgets"}
	apiRequestCounts  = kube.Collection{Group: "apiserver.openshift.io", Version: "v1", Resource: "apirequestcounts"}

	// housekeepers call every API that the server has, and need none of them.
	housekeepers = []string{
		"system:kube-controller-manager", "system:cluster-policy-controller",
		"system:serviceaccount:kube-system:generic-garbage-collector", "system:serviceaccount:kube-system:namespace-controller",
	}
)

// preflight makes a request for each check but that of the pools, which every pass reads.
func (c *cluster) preflight(ctx context.Context, m *plan.Member) {
	m.RunPreflight(
		plan.Probe{Check: brake.PreflightOperators, Find: faultsIn[clusterOperator](ctx, c, clusterOperators)},
		plan.Probe{Check: brake.PreflightNodes, Find: faultsIn[node](ctx, c, nodes)},
		plan.Probe{Check: brake.PreflightPools, Find: c.poolFaults},
		plan.Probe{Check: brake.PreflightBudgets, Find: faultsIn[disruptionBudget](ctx, c, disruptionBudgets)},
		plan.Probe{Check: brake.PreflightRemovedAPIs, Find: func() ([]plan.Fault, error) { return c.removedAPIs(ctx, m) }},
	)
}

// checked is an object that may have a fault. The Problem of a sound one is empty.
type checked interface{ fault() plan.Fault }

func faultsOf[T checked](objects []T) (faults []plan.Fault) {
	for _, object := range objects {
		if f := object.fault(); f.Problem != "" {
			faults = append(faults, f)
		}
	}
	return faults
}

func faultsIn[T checked](ctx context.Context, c *cluster, in kube.Collection) func() ([]plan.Fault, error) {
	return func() ([]plan.Fault, error) {
		var objects []T
		err := c.list(ctx, in, &objects)
		return faultsOf(objects), err
	}
}

func (c *cluster) poolFaults() ([]plan.Fault, error) {
	if c.pools.Failed() {
		return nil, errors.New(c.pools.Failure)
	}
	return faultsOf(c.pools.Value), nil
}

type clusterOperator struct {
	Metadata metadata
	Status   struct{ Conditions conditions }
}

func (o clusterOperator) fault() plan.Fault {
	f := plan.Fault{Object: "operator " + o.Metadata.Name}
	switch available, degraded := o.Status.Conditions.of("Available"), o.Status.Conditions.of("Degraded"); {
	case !available.isTrue():
		f.Problem = "is not available" + available.cause()
	case degraded.isTrue():
		f.Problem = "is degraded" + degraded.cause()
	}
	return f
}

// cause gives a condition's reason, to follow what it means.
func (c condition) cause() string {
	if c.Reason == "" {
		return ""
	}
	return " (" + oneLine(c.Reason) + ")"
}

type node struct {
	Metadata metadata
	Spec     struct{ Unschedulable bool }
	Status   struct{ Conditions conditions }
}

func (n node) fault() plan.Fault {
	f := plan.Fault{Object: "node " + n.Metadata.Name}
	switch {
	case !n.Status.Conditions.of("Ready").isTrue():
		f.Problem = "is not ready"
	case n.Spec.Unschedulable:
		f.Problem = "is cordoned"
	}
	return f
}

func (p machineConfigPool) fault() plan.Fault {
	f := plan.Fault{Object: "pool " + p.Metadata.Name}
	switch {
	case p.degraded():
		f.Problem = "is degraded"
	case p.Spec.Paused:
		f.Problem = "is paused"
	case p.Status.Conditions.of("Updating").isTrue():
		f.Problem = "is updating"
	}
	return f
}

type disruptionBudget struct {
	Metadata struct{ Namespace, Name string }
	Status   struct{ ExpectedPods, DisruptionsAllowed int }
}

func (b disruptionBudget) fault() plan.Fault {
	f := plan.Fault{Object: "PodDisruptionBudget " + b.Metadata.Namespace + "/" + b.Metadata.Name}
	if b.Status.ExpectedPods > 0 && b.Status.DisruptionsAllowed == 0 {
		f.Problem = "allows no disruption"
	}
	return f
}

type apiRequestCount struct {
	Metadata metadata
	Status   struct {
		RemovedInRelease string
		// RequestCount is the sum over Last24h.
		RequestCount int
		Last24h      []struct {
			ByNode []struct {
				ByUser []struct {
					Username     string
					RequestCount int
				}
			}
		}
	}
}

// requests counts those of the last day that are not the housekeepers'.
func (a apiRequestCount) requests() int {
	count := a.Status.RequestCount
	for _, hour := range a.Status.Last24h {
		for _, server := range hour.ByNode {
			for _, user := range server.ByUser {
				if slices.Contains(housekeepers, user.Username) {
					count -= user.RequestCount
				}
			}
		}
	}
	return count
}

// removedAPIs finds the APIs that are in use and that a later minor lacks. The list is long, so it is read only where a minor is on offer.
func (c *cluster) removedAPIs(ctx context.Context, m *plan.Member) (faults []plan.Fault, err error) {
	if !m.EntersMinor() {
		return nil, nil
	}
	var counts []apiRequestCount
	if err := c.list(ctx, apiRequestCounts, &counts); err != nil {
		return nil, err
	}
	for _, api := range counts {
		removedIn, requests := api.Status.RemovedInRelease, api.requests()
		if removedIn == "" || requests <= 0 {
			continue
		}
		kubernetes, ok := version.ParseMinor(removedIn)
		if !ok || kubernetes.X != 1 {
			return nil, fmt.Errorf("API %s is removed in %q, which is no known release of Kubernetes", api.Metadata.Name, oneLine(removedIn))
		}
		if from := firstRelease(kubernetes); m.Version.Less(from) {
			problem := fmt.Sprintf("goes away in Kubernetes %s, and had %s in the last day", removedIn, term.Count(requests, "request"))
			faults = append(faults, plan.Fault{Object: "API " + api.Metadata.Name, Problem: problem, From: from})
		}
	}
	return faults, nil
}

// firstRelease returns the lowest version of OpenShift with a minor of Kubernetes: 4.19 has 1.32, and 5.0 follows 4.22.
func firstRelease(kubernetes version.Minor) version.Version {
	const in40, in50 = 13, 36
	if kubernetes.Y > in50 {
		return parse(fmt.Sprintf("5.%d.0-0", kubernetes.Y-in50))
	}
	return parse(fmt.Sprintf("4.%d.0-0", max(kubernetes.Y, in40)-in40))
}
