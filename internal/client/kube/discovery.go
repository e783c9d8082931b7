package kube

import (
	"context"
	"slices"
	"strings"

	"drover/internal/lib/parallel"
)

// aggregated asks for all of a server's kinds in one reply. An old server ignores it.
const aggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json"

// discoverers is how many of an old server's versions are asked for at once.
const discoverers = 16

// Resource is one version of a kind that a cluster serves.
type Resource struct {
	Group, Version, Kind, Plural string
	Namespaced                   bool
}

// In returns its objects in a namespace, or all of a cluster-wide kind.
func (r Resource) In(namespace string) Collection {
	if !r.Namespaced {
		namespace = ""
	}
	return Collection{Group: r.Group, Version: r.Version, Resource: r.Plural, Namespace: namespace}
}

// Catalogue is what a cluster serves.
type Catalogue struct {
	// Resources are in the server's order of preference.
	Resources []Resource
	// Silent are the groups whose kinds could not be read.
	Silent []string
}

type discoveryReply struct {
	Items []struct {
		Metadata struct{ Name string }
		Versions []struct {
			Version, Freshness string
			Resources          []struct {
				Resource, Scope string
				ResponseKind    struct{ Kind string }
			}
		}
	}
	// An old server lists only the versions.
	Versions []string
	Groups   []struct {
		Versions []struct{ GroupVersion string }
	}
}

// Discover lists the kinds.
func (c *Client) Discover(ctx context.Context) (*Catalogue, error) {
	all := &Catalogue{}
	var old []string
	for _, path := range []string{"/api", "/apis"} {
		var reply discoveryReply
		if err := c.getJSON(ctx, path, aggregated, &reply); err != nil {
			return nil, c.failed("discover", Collection{Resource: "the kinds"}, err)
		}
		all.add(reply)
		old = append(old, reply.Versions...)
		for _, group := range reply.Groups {
			for _, v := range group.Versions {
				old = append(old, v.GroupVersion)
			}
		}
	}
	c.discoverEach(ctx, old, all)
	return all, ctx.Err()
}

func (all *Catalogue) add(reply discoveryReply) {
	for _, group := range reply.Items {
		for _, v := range group.Versions {
			if v.Freshness == "Stale" {
				all.Silent = append(all.Silent, group.Metadata.Name)
			}
			for _, r := range v.Resources {
				all.Resources = append(all.Resources, Resource{group.Metadata.Name, v.Version, r.ResponseKind.Kind, r.Resource, r.Scope == "Namespaced"})
			}
		}
	}
}

func (c *Client) discoverEach(ctx context.Context, apiVersions []string, into *Catalogue) {
	found := make([]Catalogue, len(apiVersions))
	parallel.Each(discoverers, apiVersions, func(i int, apiVersion string) {
		var reply struct {
			Resources []struct {
				Name, Kind string
				Namespaced bool
			}
		}
		group, version := SplitAPIVersion(apiVersion)
		if c.getJSON(ctx, basePath(group, version), plainJSON, &reply) != nil {
			found[i].Silent = []string{group}
		}
		for _, r := range reply.Resources {
			if !strings.Contains(r.Name, "/") {
				found[i].Resources = append(found[i].Resources, Resource{group, version, r.Kind, r.Name, r.Namespaced})
			}
		}
	})
	for _, part := range found {
		into.Resources, into.Silent = append(into.Resources, part.Resources...), append(into.Silent, part.Silent...)
	}
}

// Versions returns those that the server has of an API group, in its order of preference. It has none of a group that it does not serve.
func (c *Client) Versions(ctx context.Context, group string) ([]string, error) {
	var reply struct {
		Versions []struct{ Version string }
	}
	err := c.getJSON(ctx, "/apis/"+group, plainJSON, &reply)
	if err != nil && !IsNotFound(err) {
		return nil, c.failed("discover", Collection{Resource: group}, err)
	}
	var versions []string
	for _, v := range reply.Versions {
		versions = append(versions, v.Version)
	}
	return versions, nil
}

// Find returns the most preferred resource that matches.
func (all *Catalogue) Find(match func(Resource) bool) (Resource, bool) {
	if i := slices.IndexFunc(all.Resources, match); i >= 0 {
		return all.Resources[i], true
	}
	return Resource{}, false
}

// SplitAPIVersion returns an empty group for the core API.
func SplitAPIVersion(apiVersion string) (group, version string) {
	if group, version, ok := strings.Cut(apiVersion, "/"); ok {
		return group, version
	}
	return "", apiVersion
}

func basePath(group, version string) string {
	if group == "" {
		return "/api/" + version
	}
	return "/apis/" + group + "/" + version
}
