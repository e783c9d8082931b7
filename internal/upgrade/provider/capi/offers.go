package capi

import (
	"context"
	"fmt"
	"slices"

	"drover/internal/lib/version"
)

// catalogue is the versions that a Cluster may be given. Cluster API has none of its own, and takes any that it is told.
type catalogue struct {
	// versions are oldest first.
	versions []version.Version
	// unknown says why there are none.
	unknown string
}

type clusterClass struct {
	Metadata metadata
	Spec     struct{ KubernetesVersions []string }
}

// readClasses lists the ClusterClasses of the clusters, with one request for the entry's namespace and one for each other.
func (p *entry) readClasses(ctx context.Context, clusters []*cluster) {
	type list struct {
		classes []clusterClass
		err     error
	}
	lists := map[string]*list{}
	for _, c := range clusters {
		if c.Spec.Topology == nil {
			continue
		}
		name := c.class()
		if _, known := p.classes[name]; known {
			continue
		}
		namespace := name.namespace
		if p.ClusterAPI.Namespace == "" {
			namespace = ""
		}
		found := lists[namespace]
		if found == nil {
			found = &list{}
			found.err = p.client.List(ctx, p.collection("clusterclasses", namespace), "", &found.classes)
			lists[namespace] = found
		}
		switch i := slices.IndexFunc(found.classes, func(class clusterClass) bool { return class.Metadata.key() == name }); {
		case found.err != nil:
			p.classes[name] = catalogue{unknown: found.err.Error()}
		case i < 0:
			p.classes[name] = catalogue{unknown: fmt.Sprintf("its ClusterClass %s does not exist", name)}
		default:
			p.classes[name] = catalogueOf(found.classes[i], p.ClusterAPI.Versions)
		}
	}
}

func catalogueOf(class clusterClass, ofEntry []version.Version) (c catalogue) {
	for _, text := range class.Spec.KubernetesVersions {
		v := parse(text)
		if v.IsZero() {
			return catalogue{unknown: fmt.Sprintf("ClusterClass %s lists %q, which is not a version", class.Metadata.key(), text)}
		}
		c.versions = append(c.versions, v)
	}
	slices.SortStableFunc(c.versions, version.Version.Compare)
	if len(c.versions) == 0 {
		c.versions = ofEntry
	}
	if len(c.versions) == 0 {
		c.unknown = fmt.Sprintf("ClusterClass %s lists no kubernetesVersions; list some there, or as the entry's versions", class.Metadata.key())
	}
	return c
}

func (p *entry) catalogueFor(c *cluster) catalogue {
	if c.Spec.Topology == nil {
		return catalogue{versions: p.ClusterAPI.Versions}
	}
	return p.classes[c.class()]
}

// from returns the newer versions up to the next minor. Cluster API would chain several
// minors, but the steps of a chain escape soak, blocks and halts.
func (c catalogue) from(current version.Version) (offered []version.Version) {
	if current.IsZero() {
		return nil
	}
	for _, v := range c.versions {
		if current.Less(v) && v.Minor().Compare(nextMinor(current)) <= 0 {
			offered = append(offered, v)
		}
	}
	// Builds of one version compare as equal, and the last listed is the newest.
	slices.Reverse(offered)
	offered = slices.CompactFunc(offered, version.Version.Equal)
	slices.Reverse(offered)
	return offered
}

// gap names the minor that the catalogue skips, where that leaves a cluster no way to its newer versions.
func (c catalogue) gap(current version.Version) (missing version.Minor, found bool) {
	stranded := !current.IsZero() && len(c.from(current)) == 0 && slices.ContainsFunc(c.versions, current.Less)
	return nextMinor(current), stranded
}

func nextMinor(v version.Version) version.Minor {
	next := v.Minor()
	next.Y++
	return next
}
