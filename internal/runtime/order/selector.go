package order

import (
	"al.essio.dev/pkg/shellescape"

	"slices"
	"strings"
)

// Org is an organization, which a selector may name either way.
type Org struct {
	ID, Name string
	// Aliases are the names that earlier passes knew it by.
	Aliases []string
}

// Subject is a cluster as selectors see it.
type Subject struct {
	Org Org
	// Publishers are the organizations that its rollout inherits from.
	Publishers       []Org
	ID, Name, Sector string
	// ShortName is a further name, if it has one.
	ShortName string
	// Workloads is empty where they could not be read, and then any may apply.
	Workloads []string
}

// hasLabel reports whether a text is the cluster's ORG/NAME.
func (c Subject) hasLabel(text string) bool {
	rest, named := strings.CutSuffix(text, c.Name)
	org, parted := strings.CutSuffix(rest, "/")
	return named && parted && org != "" && (org == c.Org.Name || org == c.Org.ID || slices.Contains(c.Org.Aliases, org))
}

// Selector picks clusters. Each list that is given must have a match; the zero value picks all.
type Selector struct {
	// Orgs and Clusters hold names or ids. A cluster may be ORG/NAME, as views print it.
	Orgs      []string `json:"orgs,omitempty"`
	Sectors   []string `json:"sectors,omitempty"`
	Workloads []string `json:"workloads,omitempty"`
	Clusters  []string `json:"clusters,omitempty"`
	// Environments and SaasFiles pick the targets of saas files, and so no cluster's upgrades.
	Environments []string `json:"environments,omitempty"`
	SaasFiles    []string `json:"saasFiles,omitempty"`
}

// Covers reports whether the selector picks the cluster.
func (s Selector) Covers(c Subject) bool {
	return s.Reaches(c.Org) && anyOf(s.Sectors, c.Sector) && (anyOf(s.Clusters, c.Name, c.ID, c.ShortName) || slices.ContainsFunc(s.Clusters, c.hasLabel)) &&
		(len(c.Workloads) == 0 || anyInAnyCase(s.Workloads, c.Workloads))
}

// Reaches reports whether the selector may pick any cluster of the organization.
func (s Selector) Reaches(org Org) bool {
	return (anyOf(s.Orgs, org.ID, org.Name) || anyOf(s.Orgs, org.Aliases...)) && !s.ForDelivery()
}

// CoversAll reports whether the selector picks every cluster of the organization.
func (s Selector) CoversAll(org Org) bool {
	return s.Reaches(org) && len(s.Sectors)+len(s.Workloads)+len(s.Clusters) == 0
}

func anyOf(wanted []string, names ...string) bool {
	return len(wanted) == 0 || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(wanted, name) })
}

// Narrowness ranks selectors, for the one setting that has no strictest value.
func (s Selector) Narrowness() (rank int) {
	for weight, names := range map[int][]string{1: s.Orgs, 2: s.Workloads, 4: s.Sectors, 8: s.Clusters} {
		if len(names) > 0 {
			rank += weight
		}
	}
	return rank
}

func (s Selector) String() string {
	var parts []string
	add := func(noun string, names []string) {
		if len(names) > 0 {
			parts = append(parts, noun+" "+strings.Join(names, " or "))
		}
	}
	// As in --org and match.org, the name may be a fleet's.
	add("org", s.Orgs)
	add("sector", s.Sectors)
	add("workload", s.Workloads)
	add("cluster", s.Clusters)
	add("environment", s.Environments)
	add("saas file", s.SaasFiles)
	if len(parts) == 0 {
		return "the whole fleet"
	}
	return strings.Join(parts, ", ")
}

func anyInAnyCase(wanted, names []string) bool {
	return len(wanted) == 0 || slices.ContainsFunc(names, func(name string) bool {
		return slices.ContainsFunc(wanted, func(w string) bool { return strings.EqualFold(w, name) })
	})
}

// Includes reports whether the selector picks all that another does, whatever the fleet.
func (s Selector) Includes(other Selector) bool {
	includes := func(wide, narrow []string) bool {
		return len(wide) == 0 || len(narrow) > 0 && !slices.ContainsFunc(narrow, func(name string) bool { return !slices.Contains(wide, name) })
	}
	return includes(s.Orgs, other.Orgs) && includes(s.Sectors, other.Sectors) && includes(s.Workloads, other.Workloads) && includes(s.Clusters, other.Clusters) &&
		includes(s.Environments, other.Environments) && includes(s.SaasFiles, other.SaasFiles)
}

// Flags returns the selector as the order commands take it, each flag after a space.
func (s Selector) Flags() string {
	var flags strings.Builder
	add := func(flag string, names []string) {
		if len(names) > 0 {
			flags.WriteString(" --" + flag + " " + shellescape.Quote(strings.Join(names, ",")))
		}
	}
	add("org", s.Orgs)
	add("sector", s.Sectors)
	add("workload", s.Workloads)
	add("cluster", s.Clusters)
	add("environment", s.Environments)
	add("saas-file", s.SaasFiles)
	return flags.String()
}
