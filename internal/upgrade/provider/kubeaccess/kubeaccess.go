// Package kubeaccess turns the access of a fleet's entry into a client of its Kubernetes API.
package kubeaccess

import (
	"context"
	"errors"
	"fmt"

	"drover/internal/client/kube"
	"drover/internal/data/secret"
	"drover/internal/policy/desired"
)

// Access is what reaching a Kubernetes API takes.
type Access struct {
	// Pool outlives a pass, and keeps the connections and parsed kubeconfigs.
	Pool *kube.Pool
	// Secrets is needed for kubeconfigSecret and cluster.
	Secrets secret.Reader
}

// Connect returns the client of an entry, whose errors call the cluster by name. It sends the cluster no request,
// and is cheap enough to call for each entry in each pass. It is safe for concurrent use.
func (a Access) Connect(ctx context.Context, name string, access desired.Access) (*kube.Client, error) {
	switch {
	case access.Cluster != nil:
		return access.Cluster.Connect(ctx, a.Pool, a.Secrets)
	case access.Kubeconfig == "":
		return nil, errors.New("this kind of access is not supported")
	}
	kubeconfig, err := a.Pool.ReadKubeconfig(access.Kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("cluster %s: %w", name, err)
	}
	return a.Pool.ClientOf(name, kubeconfig, access.Context)
}
