// Package kubeaccess turns the access of a fleet's entry into a client of its Kubernetes API.
package kubeaccess

import (
	"context"
	"errors"
	"fmt"

	"drover/internal/client/kube"
	"drover/internal/data/secret"
	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
	"drover/internal/upgrade/provider"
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
	ctx, cancel := context.WithTimeout(ctx, provider.Patience)
	defer cancel()
	if access.Cluster != nil {
		file := *access.Cluster
		file.Name = name
		return file.Connect(ctx, a.Pool, a.Secrets)
	}
	kubeconfig, err := a.kubeconfig(ctx, access)
	if err != nil {
		return nil, fmt.Errorf("cluster %s: %w", name, err)
	}
	client, err := a.Pool.ClientOf(name, kubeconfig, access.Context)
	if err != nil {
		return nil, fmt.Errorf("cluster %s: %w", name, err)
	}
	return client, nil
}

func (a Access) kubeconfig(ctx context.Context, access desired.Access) (*kube.Kubeconfig, error) {
	switch {
	case access.InCluster:
		return a.Pool.OwnKubeconfig()
	case access.Secret != nil:
		text, err := a.Secrets.Read(ctx, *access.Secret)
		if err != nil {
			return nil, fmt.Errorf("kubeconfigSecret: %w", err)
		}
		return a.Pool.SecretKubeconfig(desired.Access{Secret: access.Secret}.String(), text)
	case access.Kubeconfig != "":
		return a.Pool.ReadKubeconfig(access.Kubeconfig)
	}
	return nil, errors.New("its entry does not say how to reach it")
}

// CheckFiles warns of the entries whose kubeconfig or context is not on this machine. It is no error, since the service
// may run on another. It reads no secret, runs no plugin and makes no request.
func CheckFiles(pool *kube.Pool, all *desired.Fleet) (warnings problem.List) {
	reported := map[string]bool{}
	for _, fleet := range all.Orgs {
		for _, e := range fleet.Entries {
			access := e.OpenShift
			if e.ClusterAPI != nil {
				access = &e.ClusterAPI.Access
			}
			if access == nil || access.Kubeconfig == "" || e.Problems.Failed() || reported[access.Kubeconfig] {
				continue
			}
			kubeconfig, err := pool.ReadKubeconfig(access.Kubeconfig)
			reported[access.Kubeconfig] = err != nil
			if err == nil {
				_, err = kubeconfig.Context(access.Context)
			}
			if err != nil {
				warnings = append(warnings, problem.Warn(e.Pos, "cluster "+e.Name, "%v", err))
			}
		}
	}
	return warnings
}
