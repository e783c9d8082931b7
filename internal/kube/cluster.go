// Package kube reaches the Kubernetes API of the clusters that datafiles describe.
// It uses only client-go's dynamic client: the typed ones would add many megabytes to the binary.
package kube

import (
	"errors"
	"fmt"
	"net/url"
	"slices"

	"drover/internal/appinterface"
	"drover/internal/problem"
	"drover/internal/secret"
	"drover/internal/yaml11"
)

// ClusterSchema is the schema of a cluster's datafile.
const ClusterSchema = "/openshift/cluster-1.yml"

// Cluster is the part of a cluster's datafile that access needs.
type Cluster struct {
	appinterface.Meta
	Name       string      `yaml:"name,required"`
	ServerURL  string      `yaml:"serverUrl"`
	ConsoleURL string      `yaml:"consoleUrl"`
	Token      *secret.Ref `yaml:"automationToken"`
	AdminToken *secret.Ref `yaml:"clusterAdminAutomationToken"`
	Insecure   bool        `yaml:"insecureSkipTLSVerify"`
	Internal   bool        `yaml:"internal"`
	Disable    struct {
		Integrations []string `yaml:"integrations"`
	} `yaml:"disable"`
	// JumpHost is read only to be refused.
	JumpHost *yaml11.Node `yaml:"jumpHost"`
}

// Disabled reports whether the cluster's file turns an integration off.
func (c *Cluster) Disabled(integration string) bool {
	return slices.Contains(c.Disable.Integrations, integration)
}

// FindCluster returns the one cluster of that name. The tree must have been loaded with ClusterSchema.
func FindCluster(tree *appinterface.Tree, name string) (*Cluster, error) {
	var names []string
	var found *appinterface.Doc
	for _, doc := range tree.Docs(ClusterSchema) {
		var named struct {
			Name string `yaml:"name,required"`
		}
		if tree.Decode(doc, &named).Failed() {
			continue
		}
		names = append(names, named.Name)
		if named.Name != name {
			continue
		}
		if found != nil {
			return nil, fmt.Errorf("both %s and %s describe a cluster %q", found.File, doc.File, name)
		}
		found = doc
	}
	if found == nil {
		return nil, fmt.Errorf("no readable cluster file has the name %q%s", name, problem.Hint(name, names))
	}
	c := &Cluster{}
	if problems := tree.Decode(found, c); problems.Failed() {
		return nil, errors.New(problems.Errors().Text())
	}
	return c, nil
}

// checkAddress says why the cluster cannot be sent a token, if it cannot.
func (c *Cluster) checkAddress() error {
	if c.JumpHost != nil && c.JumpHost.Kind != yaml11.Null {
		return c.errorf("jumpHost is not supported: run drover where it can reach serverUrl")
	}
	if u, err := url.Parse(c.ServerURL); err != nil || u.Scheme != "https" || u.Host == "" || u.User != nil {
		return c.errorf("serverUrl must be an https URL without a user name")
	}
	return nil
}

func (c *Cluster) errorf(format string, args ...any) error {
	return problem.New(c.Pos, "cluster "+c.Name, format, args...)
}
