package saas

import (
	"slices"

	"drover/internal/lib/problem"
)

// SLODocument is the part of an SLO document that belongs to a target's Config.
type SLODocument struct {
	Name       string         `yaml:"name,required" json:"name"`
	Namespaces []SLONamespace `yaml:"namespaces,required" json:"namespaces"`
	SLOs       []SLO          `yaml:"slos" json:"slos"`
}

// SLONamespace is a namespace that objectives hold for, and the Prometheus that measures them.
type SLONamespace struct {
	PrometheusAccess *struct {
		URL      string  `yaml:"url,required" json:"url"`
		Username *Secret `yaml:"username" json:"username"`
		Password *Secret `yaml:"password" json:"password"`
	} `yaml:"prometheusAccess" json:"prometheusAccess"`
	Namespace struct {
		Name    string     `yaml:"name,required" json:"name"`
		App     named      `yaml:"app,required" json:"app"`
		Cluster sloCluster `yaml:"cluster,required" json:"cluster"`
	} `yaml:"namespace,required" json:"namespace"`
	SLONamespace *named `yaml:"SLONamespace" json:"SLONamespace"`
}

// Concerns reports whether the entry is for the target's namespace.
func (n SLONamespace) Concerns(t *Target) bool {
	return n.Namespace.Name == t.Namespace.Name && n.Namespace.Cluster.Name == t.Namespace.Cluster.Name
}

// slos warns of a document that does not measure the target's namespace.
func (v *validator) slos(t *Target) {
	for _, document := range t.SLOs {
		if !slices.ContainsFunc(document.Namespaces, func(n SLONamespace) bool { return n.Concerns(t) }) {
			v.problems = append(v.problems, problem.Warn(t.Pos, t.File.subject(),
				"SLO document %s does not list namespace %s, so it never holds this target's config changes", document.Name, t.Namespace.Name))
		}
	}
}

type sloCluster struct {
	Name          string  `yaml:"name,required" json:"name"`
	Token         *Secret `yaml:"automationToken" json:"automationToken"`
	PrometheusURL string  `yaml:"prometheusUrl" json:"prometheusUrl"`
	Spec          *struct {
		Private bool `yaml:"private" json:"private"`
	} `yaml:"spec" json:"spec"`
}

// SLO is one objective.
type SLO struct {
	Name       string `yaml:"name,required" json:"name"`
	Expr       string `yaml:"expr" json:"expr"`
	SLIType    string `yaml:"SLIType" json:"SLIType"`
	Parameters struct {
		Window string `yaml:"window" json:"window"`
	} `yaml:"SLOParameters" json:"SLOParameters"`
	Target     float64 `yaml:"SLOTarget" json:"SLOTarget"`
	TargetUnit string  `yaml:"SLOTargetUnit" json:"SLOTargetUnit"`
}
