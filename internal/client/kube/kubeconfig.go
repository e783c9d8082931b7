package kube

import (
	"net/http"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Kubeconfig is a parsed kubeconfig.
type Kubeconfig struct{ config *clientcmdapi.Config }

// ReadKubeconfig reads a file.
func (p *Pool) ReadKubeconfig(path string) (*Kubeconfig, error) {
	config, err := clientcmd.LoadFromFile(path)
	if err != nil {
		return nil, err
	}
	return &Kubeconfig{config}, clientcmd.ResolveLocalPaths(config)
}

// ClientOf returns the client of a context or, given none, of the current one. It makes no request.
func (p *Pool) ClientOf(cluster string, k *Kubeconfig, contextName string) (*Client, error) {
	config, err := clientcmd.NewNonInteractiveClientConfig(*k.config, contextName, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	settings, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	transport := newTransport(func(t *http.Transport) error {
		t.TLSClientConfig = settings
		return nil
	})
	return p.client(Credentials{Cluster: cluster, URL: config.Host, Token: config.BearerToken}, transport)
}
