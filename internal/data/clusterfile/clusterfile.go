// Package clusterfile reads the datafile of a cluster, and logs in to the cluster as that file says.
package clusterfile

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"drover/internal/client/kube"
	"drover/internal/data/appinterface"
	"drover/internal/data/secret"
	"drover/internal/lib/problem"
)

// Schema is the schema of a cluster's datafile.
const Schema = "/openshift/cluster-1.yml"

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
}

// Disabled reports whether the cluster's file turns an integration off.
func (c *Cluster) Disabled(integration string) bool {
	return slices.Contains(c.Disable.Integrations, integration)
}

// Find returns the one cluster of that name. The tree must have been loaded with Schema.
func Find(tree *appinterface.Tree, name string) (*Cluster, error) {
	var names []string
	var found *appinterface.Doc
	for _, doc := range tree.Docs(Schema) {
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

// Connect returns a client with the cluster's automationToken.
func (c *Cluster) Connect(ctx context.Context, pool *kube.Pool, secrets secret.Reader) (*kube.Client, error) {
	return c.connect(ctx, pool, secrets, false)
}

// ConnectAsAdmin returns a client with the cluster's clusterAdminAutomationToken.
func (c *Cluster) ConnectAsAdmin(ctx context.Context, pool *kube.Pool, secrets secret.Reader) (*kube.Client, error) {
	return c.connect(ctx, pool, secrets, true)
}

// CheckAccess says what the file lacks for a login.
func (c *Cluster) CheckAccess(admin bool) error {
	server, err := url.Parse(c.ServerURL)
	if err != nil || server.Scheme != "https" || server.Host == "" || server.User != nil {
		return c.errorf("serverUrl must be an https URL without a user name")
	}
	if field, ref := c.token(admin); ref == nil {
		return c.errorf("there is no %s", field)
	}
	return nil
}

func (c *Cluster) token(admin bool) (field string, ref *secret.Ref) {
	if admin {
		return "clusterAdminAutomationToken", c.AdminToken
	}
	return "automationToken", c.Token
}

func (c *Cluster) connect(ctx context.Context, pool *kube.Pool, secrets secret.Reader, admin bool) (*kube.Client, error) {
	if err := c.CheckAccess(admin); err != nil {
		return nil, err
	}
	field, ref := c.token(admin)
	token, err := secrets.Read(ctx, *ref)
	if err != nil {
		return nil, c.errorf("%s: %v", field, err)
	}
	token = strings.TrimSpace(token)
	if token == "" {
		return nil, c.errorf("%s is empty", field)
	}
	return pool.Client(kube.Credentials{Cluster: c.Name, URL: c.ServerURL, Token: token, Insecure: c.Insecure})
}

func (c *Cluster) errorf(format string, args ...any) error {
	return problem.New(c.Pos, "cluster "+c.Name, format, args...)
}
