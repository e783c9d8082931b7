// Package labelsync makes the labels in OCM equal to what organization and cluster files declare.
package labelsync

import (
	"slices"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
)

// Integration is the sync's name in metrics and in disable.integrations.
const Integration = "ocm-labels"

// Schemas returns the kinds of datafile that Load reads.
func Schemas() []string { return append(desired.Schemas(), desired.ClusterSchema) }

// Prefixes say which labels the sync manages. A prefix covers the keys that go on with a dot.
type Prefixes struct {
	Managed []string
	// Ignored applies to clusters only.
	Ignored []string
}

// DefaultPrefixes are those of qontract-reconcile.
func DefaultPrefixes() Prefixes {
	return Prefixes{Managed: []string{"sre-capabilities"}, Ignored: []string{"sre-capabilities.rhidp"}}
}

func (p Prefixes) manage(key string, onCluster bool) bool {
	return under(p.Managed, key) && (!onCluster || !under(p.Ignored, key))
}

func under(prefixes []string, key string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return prefix != "" && strings.HasPrefix(key, strings.TrimSuffix(prefix, ".")+".")
	})
}

// Claim is one label of one cluster.
type Claim struct{ ClusterID, Key string }

// Reserved is what fleet specs own.
type Reserved struct {
	// Prefixes are never pruned.
	Prefixes []string
	// Claims are the labels that inventories set, each with its place.
	Claims map[Claim]problem.Pos
	// Unknown names a file that may own more, but cannot be read. Nothing is pruned while it is set.
	Unknown string
}

// Label is a value that the files ask for.
type Label struct {
	Value string
	Pos   problem.Pos
}

// Owner is an organization or a cluster, with the labels that its file asks for.
type Owner struct {
	ID, Name string
	Pos      problem.Pos
	Labels   map[string]Label
	// Problems, unless they are warnings, leave all of the owner's labels as they are.
	Problems problem.List
}

// Org is the work of the sync in one organization.
type Org struct {
	Owner
	Env *desired.Environment
	// Disabled leaves the organization's own labels alone, but not those of its clusters.
	Disabled bool
	Clusters []*Owner
}

// Mistakes returns the problems in the files of the organization and its clusters.
func (o *Org) Mistakes() problem.List {
	all := slices.Clone(o.Problems)
	for _, c := range o.Clusters {
		all = append(all, c.Problems...)
	}
	return all
}
