package saas

import (
	"drover/internal/data/appinterface"
	"drover/internal/data/clusterfile"
	"drover/internal/lib/problem"
)

// Namespace is a namespace of a cluster. Targets share it, so it must not be changed.
type Namespace struct {
	appinterface.Meta
	Name        string `yaml:"name,required"`
	Delete      bool   `yaml:"delete"`
	Cluster     *clusterfile.Cluster
	Environment *Environment
	App         *App
}

// Environment is a stage of a product, such as production.
type Environment struct {
	appinterface.Meta
	Values
	Name   string         `yaml:"name,required"`
	Labels map[string]any `yaml:"labels"`

	mangled problem.List
}

// App is a service.
type App struct {
	appinterface.Meta
	Name           string          `yaml:"name,required"`
	Parent         *named          `yaml:"parentApp"`
	CodeComponents []CodeComponent `yaml:"codeComponents"`
	ServiceOwners  []Owner         `yaml:"serviceOwners"`
}

// Owner is a person who answers for an app.
type Owner struct {
	Email string `yaml:"email"`
}

// CodeComponent is a repository of an app, with the commits that promotions treat specially.
type CodeComponent struct {
	URL             string   `yaml:"url,required"`
	BlockedVersions []string `yaml:"blockedVersions"`
	HotfixVersions  []string `yaml:"hotfixVersions"`
}

func (l *loader) namespace(link appinterface.Link, problems *problem.List) *Namespace {
	return once(l, link, namespaceSchema, problems, func(found *problem.List) *Namespace {
		var spec struct {
			Namespace
			ClusterLink     appinterface.Link `yaml:"cluster,required"`
			EnvironmentLink appinterface.Link `yaml:"environment,required"`
			AppLink         appinterface.Link `yaml:"app,required"`
		}
		*found = l.tree.Decode(link.Doc, &spec)
		spec.Cluster = shared[clusterfile.Cluster](l, spec.ClusterLink, clusterfile.Schema, found)
		spec.Environment = shared[Environment](l, spec.EnvironmentLink, environmentSchema, found)
		spec.App = shared[App](l, spec.AppLink, appSchema, found)
		if spec.Environment != nil {
			wholeNumbers(spec.Environment.Parameters)
			spec.Environment.mangled = mangledNumbers(place{doc: spec.EnvironmentLink.Doc, node: spec.EnvironmentLink.Doc.Root})
		}
		return &spec.Namespace
	})
}

func (ns *Namespace) complete() bool {
	return ns != nil && ns.Cluster != nil && ns.Environment != nil && ns.App != nil
}

// shape names fields of a datafile. A field whose shape is nil is taken whole.
type shape map[string]shape

// namespaceShape is what selectors and templated values see of a namespace.
func namespaceShape() shape {
	return shape{
		"name": nil, "labels": nil, "delete": nil,
		"skupperSite": {"delete": nil},
		"environment": {"name": nil, "labels": nil, "parameters": nil, "secretParameters": secretParameterKeys},
		"app": {
			"name": nil, "labels": nil, "parentApp": {"name": nil},
			"serviceOwners":  {"name": nil, "email": nil},
			"codeComponents": {"url": nil, "blockedVersions": nil, "hotfixVersions": nil},
		},
		"cluster": {
			"name": nil, "serverUrl": nil, "internal": nil, "insecureSkipTLSVerify": nil, "labels": nil,
			"automationToken": secretKeys, "clusterAdminAutomationToken": secretKeys,
			"disable": {"integrations": nil}, "spec": {"region": nil}, "externalConfiguration": {"labels": nil},
		},
	}
}
