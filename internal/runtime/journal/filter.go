package journal

import (
	"path"
	"slices"
	"strings"

	"drover/internal/lib/version"
)

// Filter narrows the journal. An empty field lets all pass.
type Filter struct {
	// Orgs and Clusters hold names or ids.
	Orgs, Sectors, Clusters, Versions, Actors []string
	Kinds                                     []Kind
}

// Passes reports whether an entry is wanted. An order is, where it names what the
// filter does; one for all organizations belongs to each.
func (f Filter) Passes(e Entry) bool {
	orgs, sectors, clusters := []string{e.Org, e.OrgID}, []string{e.Sector}, []string{e.Cluster, path.Base(e.Cluster), e.ClusterID, e.Org + "/" + e.Cluster}
	if o := e.Order; o != nil {
		orgs, sectors, clusters = o.Match.Orgs, o.Match.Sectors, nil
		for _, name := range slices.Concat(o.Match.Clusters, o.Accepted) {
			clusters = append(clusters, name, path.Base(name))
		}
		if len(orgs) == 0 {
			orgs = f.Orgs
		}
	}
	isVersion := func(typed string) bool {
		ofMinor := e.Order != nil && e.Order.Minor != "" && strings.HasPrefix(version.Plain(typed), e.Order.Minor+".")
		return ofMinor || e.Version != "" && version.Plain(typed) == e.Version
	}
	return wants(f.Orgs, orgs...) && wants(f.Sectors, sectors...) && wants(f.Clusters, clusters...) &&
		(len(f.Versions) == 0 || slices.ContainsFunc(f.Versions, isVersion)) && wants(f.Actors, e.Actor) && wants(f.Kinds, e.Kind)
}

func wants[T comparable](wanted []T, values ...T) bool {
	return len(wanted) == 0 || slices.ContainsFunc(values, func(v T) bool { return slices.Contains(wanted, v) })
}
