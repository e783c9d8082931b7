// Package fleet is the fleet labeler. It finds the clusters that a spec's defaults match, keeps
// them in the spec's inventory, and keeps their labels in OCM equal to that inventory.
package fleet

import (
	"slices"
	"strings"

	"drover/internal/data/appinterface"
	"drover/internal/labels/discover"
	"drover/internal/labels/labelsync"
	"drover/internal/labels/render"
	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
)

// The schemas of spec files. The draft is the older one, limited to an organization.
const (
	Schema      = "/openshift/fleet-labels-spec-1.yml"
	DraftSchema = "/dynatrace/managed-dynatrace-token-provider-labels-1.yml"
)

// Integration is the fleet labeler's name in metrics.
const Integration = "fleet-labeler"

// draftPrefix is where the Dynatrace token provider read the labels of the draft schema.
const draftPrefix = "sre-capabilities.dtp"

// Schemas returns the schemas that Load reads.
func Schemas() []string { return append(desired.Schemas(), Schema, DraftSchema) }

// Specs is every spec file of a tree.
type Specs struct {
	// Units are in the order of their files, invalid ones included.
	Units []*Spec
	// Unreadable is set if some file may be a spec whose prefix is not known. Any label might then be a spec's.
	Unreadable bool

	unreadableFile string
}

// Reserved returns what the label sync has to leave to the specs, valid or not.
func (s *Specs) Reserved() labelsync.Reserved {
	r := labelsync.Reserved{Claims: map[labelsync.Claim]problem.Pos{}, Unknown: s.unreadableFile}
	for _, spec := range s.Units {
		if spec.Prefix == "" {
			continue
		}
		r.Prefixes = append(r.Prefixes, spec.Prefix)
		for _, e := range spec.entries {
			for short := range e.labels {
				r.Claims[labelsync.Claim{ClusterID: e.clusterID, Key: spec.key(short)}] = e.pos
			}
		}
	}
	return r
}

// Owns reports whether a label lies under the prefix of any spec, valid or not.
func (s *Specs) Owns(key string) bool {
	return slices.ContainsFunc(s.Units, func(spec *Spec) bool { return spec.Owns(key) })
}

// Spec is one spec file.
type Spec struct {
	Name string
	Pos  problem.Pos
	Doc  *appinterface.Doc
	// Env and Login are what to reach OCM with. Env may be nil if Problems has errors.
	Env   *desired.Environment
	Login desired.Login
	// OrgID is set for the draft schema alone.
	OrgID string
	// Prefix has no final dot. It is empty if it could not be read.
	Prefix string
	// DryRunLabels has label writes shown but withheld.
	DryRunLabels bool
	// Problems, unless they are warnings, stop the whole spec. Decide repeats them.
	Problems problem.List

	draft    bool
	defaults []labelDefault
	entries  []entry
	listed   map[string]bool
	// mistakes stop no more than one entry, one label or the use of one template.
	mistakes problem.List
	// claims is shared by all specs: who sets which label on which cluster.
	claims map[claim][]*Spec
}

type claim struct{ clusterID, key string }

type labelDefault struct {
	name    string
	matcher map[string]string
	// template is nil for a default of the draft schema that gives no labels.
	template *render.Template
}

// entry is a cluster in the inventory.
type entry struct {
	name, clusterID, subscriptionID string
	pos                             problem.Pos
	// labels has its keys without the prefix.
	labels  map[string]string
	invalid bool
}

// Owns reports whether a label lies under the spec's prefix.
func (s *Spec) Owns(key string) bool { return s.Prefix != "" && strings.HasPrefix(key, s.Prefix+".") }

func (s *Spec) key(short string) string { return s.Prefix + "." + short }

func (s *Spec) subject() string { return "fleet spec " + s.Name }

// rival returns another spec that sets this label on the cluster, or nil.
func (s *Spec) rival(clusterID, key string) *Spec {
	for _, other := range s.claims[claim{clusterID, key}] {
		if other != s {
			return other
		}
	}
	return nil
}

func (s *Spec) matching(labels map[string]string) []labelDefault {
	var matched []labelDefault
	for _, d := range s.defaults {
		if discover.Matches(d.matcher, labels) {
			matched = append(matched, d)
		}
	}
	return matched
}
