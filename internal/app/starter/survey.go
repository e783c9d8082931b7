package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"drover/internal/client/kube"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/upgrade/provider"
)

const clusterAPIGroup = "cluster.x-k8s.io"

var (
	clusterVersions = kube.Collection{Group: "config.openshift.io", Version: "v1", Resource: "clusterversions"}
	infrastructures = kube.Collection{Group: "config.openshift.io", Version: "v1", Resource: "infrastructures"}
	namespaces      = kube.Collection{Version: "v1", Resource: "namespaces"}
)

// unsuitable is why a cluster that answers gets no entry, and what to do about it.
type unsuitable string

func (u unsuitable) Error() string { return string(u) }

const (
	errNeither unsuitable = "it is neither OpenShift nor a Cluster API management cluster; if Cluster API made it, name the context of its management cluster"
	errHosted  unsuitable = "its control plane is hosted, and is upgraded from outside; if it is ROSA, add it as an `ocm` entry, and otherwise upgrade its HostedCluster"
	errManaged unsuitable = "OCM manages its upgrades; add it as an `ocm` entry, or run `ocm login` and then `drover upgrades status`"
)

// survey returns the entries of one context. An OpenShift cluster may be a management cluster too.
func survey(ctx context.Context, pool *kube.Pool, kubeconfig *kube.Kubeconfig, name string) (entries []Entry, problems problem.List) {
	c, err := kubeconfig.Context(name)
	if err != nil {
		return nil, problem.Of(err)
	}
	client, err := pool.ClientOf(c.Name, kubeconfig, c.Name)
	if err != nil {
		return nil, problem.Of(err)
	}
	ctx, cancel := context.WithTimeout(ctx, provider.Patience)
	defer cancel()

	own, ownErr := findOpenShift(ctx, client)
	_, unsuited := errors.AsType[unsuitable](ownErr)
	if ownErr != nil && !unsuited && !kube.IsForbidden(ownErr) {
		return nil, problem.List{leftOut(c, ownErr)}
	}
	managed, managedErr := findClusterAPI(ctx, client, c.Namespace)
	// OpenShift comes with Cluster API's kinds for its own machines, which is no reason for an entry or a complaint.
	if isOpenShift := own != nil || unsuited; isOpenShift && (kube.IsForbidden(managedErr) || managed != nil && len(managed.ids) == 0) {
		managed, managedErr = nil, nil
	}
	for _, e := range []*Entry{own, managed} {
		if e != nil {
			e.Context = c.Name
			entries = append(entries, *e)
		}
	}
	for _, err := range []error{ownErr, managedErr} {
		if err != nil {
			problems = append(problems, leftOut(c, err))
		}
	}
	if entries == nil && problems == nil {
		problems = problem.List{leftOut(c, errNeither)}
	}
	return entries, problems
}

func leftOut(c kube.Context, cause error) problem.Problem {
	advice := "; once kubectl works with this context, run init again"
	if _, ok := errors.AsType[unsuitable](cause); ok {
		advice = ""
	} else if kube.IsForbidden(cause) {
		advice = "; grant that right, or use another context"
	}
	return problem.New(problem.Pos{}, subject(c.Name), "left out: %v%s", cause, advice)
}

// findOpenShift returns nil for a cluster that is not OpenShift.
func findOpenShift(ctx context.Context, client *kube.Client) (*Entry, error) {
	// Without the right, a server answers 403 even for a kind that it does not have.
	if served, err := client.Versions(ctx, clusterVersions.Group); len(served) == 0 {
		return nil, err
	}
	var version struct {
		Spec   struct{ ClusterID string }
		Status struct {
			History []struct{ State, Version string }
		}
	}
	switch err := client.Get(ctx, clusterVersions, "version", &version); {
	case kube.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	var infrastructure struct {
		Status struct{ ControlPlaneTopology string }
	}
	switch err := client.Get(ctx, infrastructures, "cluster", &infrastructure); {
	case err != nil && !kube.IsNotFound(err):
		return nil, err
	case infrastructure.Status.ControlPlaneTopology == "External":
		return nil, errHosted
	}
	switch err := client.Get(ctx, namespaces, "openshift-managed-upgrade-operator", &struct{}{}); {
	case err == nil:
		return nil, errManaged
	case !kube.IsNotFound(err):
		return nil, err
	}

	e := &Entry{Provider: OpenShift, Found: "OpenShift, still being installed", ids: []string{version.Spec.ClusterID}}
	for _, step := range slices.Backward(version.Status.History) {
		if step.State == "Completed" {
			e.Found = "OpenShift " + step.Version
		}
	}
	return e, nil
}

// findClusterAPI returns nil for a cluster without Cluster API. It falls back on the context's namespace if it may not list all.
func findClusterAPI(ctx context.Context, client *kube.Client, namespace string) (*Entry, error) {
	served, err := client.Versions(ctx, clusterAPIGroup)
	if len(served) == 0 {
		return nil, err
	}
	var clusters []struct {
		Metadata struct{ UID string }
		Spec     struct{ Topology *struct{} }
	}
	in := kube.Collection{Group: clusterAPIGroup, Version: served[0], Resource: "clusters"}
	err = client.List(ctx, in, "", &clusters)
	if kube.IsForbidden(err) && namespace != "" {
		in.Namespace = namespace
		err = client.List(ctx, in, "", &clusters)
	}
	switch {
	case kube.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	}

	e := &Entry{Provider: ClusterAPI, Namespace: in.Namespace, Found: "Cluster API, with " + term.Count(len(clusters), "Cluster")}
	for _, cluster := range clusters {
		if cluster.Spec.Topology != nil {
			e.ids = append(e.ids, cluster.Metadata.UID)
		}
	}
	if classless := len(clusters) - len(e.ids); classless > 0 {
		e.Found += fmt.Sprintf("; %d without a ClusterClass can only be shown", classless)
	}
	return e, nil
}
