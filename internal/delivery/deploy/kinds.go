package deploy

import (
	"context"
	"path"
	"slices"
	"strings"

	"drover/internal/client/kube"
	"drover/internal/delivery/manifest"
	"drover/internal/delivery/render"
	"drover/internal/delivery/saas"
	"drover/internal/lib/problem"
)

// expectDefinitions counts the kinds that the rendered CRDs define as served.
func (c *cluster) expectDefinitions() {
	for _, t := range c.targets {
		for _, o := range t.Objects {
			d := o.Defines()
			for _, version := range d.Versions {
				resource := kube.Resource{Group: d.Group, Version: version, Kind: d.Kind, Plural: d.Plural, Namespaced: d.Namespaced}
				if !slices.Contains(c.served.Resources, resource) {
					c.served.Resources, c.coming = append(c.served.Resources, resource), append(c.coming, resource)
				}
			}
		}
	}
}

// listLive is list for a version that may not be served yet. Its objects may exist all the same, under an older one.
func (r *run) listLive(ctx context.Context, c *cluster, resource kube.Resource, namespace string) ([]manifest.Object, error) {
	if !slices.Contains(c.coming, resource) {
		return r.list(ctx, c, resource, namespace)
	}
	older, served := c.served.Find(func(other kube.Resource) bool {
		return other.Group == resource.Group && other.Kind == resource.Kind && !slices.Contains(c.coming, other)
	})
	if !served {
		// Where discovery failed for the group, the kind may be there.
		if slices.Contains(c.served.Silent, resource.Group) {
			return r.list(ctx, c, resource, namespace)
		}
		return nil, nil
	}
	found, err := r.list(ctx, c, older, namespace)
	for _, o := range found {
		o["apiVersion"] = path.Join(resource.Group, resource.Version)
	}
	return found, err
}

func (c *cluster) unserved(t *render.Target, o manifest.Object) {
	why := "the cluster does not serve " + o.APIVersion() + " " + o.Kind()
	if o.APIVersion() == "" {
		why = "it has no apiVersion"
	}
	if other, served := c.served.Find(func(r kube.Resource) bool { return r.Kind == o.Kind() }); served {
		why += "; the kind exists in " + path.Join(other.Group, other.Version)
	}
	c.problems = append(c.problems, problem.New(t.Pos, "target "+t.String(), "%s is left out, since %s", o.Ref(), why))
}

// checkRender tells of an empty render, and fails an object that misses a managed Kind.group only by a group that does not exist.
func (c *cluster) checkRender(file *saas.File, t *render.Target) {
	if len(t.Objects) == 0 && !t.Delete && !t.Problems.Failed() {
		c.problems = append(c.problems, problem.Warn(t.Pos, "target "+t.String(), "it renders no objects of a managed kind"))
	}
	for _, o := range t.LeftOut {
		meant := slices.ContainsFunc(file.ManagedResourceTypes, func(entry string) bool {
			kind, group, _ := strings.Cut(entry, ".")
			return kind == o.Kind() && file.Manages(kind, group, o.Name())
		})
		if _, served := c.resourceOf(o); meant && !served {
			c.unserved(t, o)
		}
	}
}

// coming reports whether the cluster did not serve its kind, in its version, before this deploy.
func (a *Action) coming() bool { return slices.Contains(a.place.cluster.coming, a.resource) }

// definition returns the step for the CRD of an action's kind, or nil.
func (r *run) definition(a *Action) *Action {
	return r.stepBeside(a, func(o manifest.Object) bool {
		d := o.Defines()
		return d.Kind == a.resource.Kind && d.Group == a.resource.Group
	})
}

// stepBeside returns a step for a wanted object in an action's namespace, or a cluster-wide one on its cluster.
func (r *run) stepBeside(a *Action, match func(manifest.Object) bool) *Action {
	for _, other := range r.steps {
		if other.Cluster == a.Cluster && (other.Namespace == "" || other.Namespace == a.Namespace) && other.change.Object != nil && match(other.change.Object) {
			return other
		}
	}
	return nil
}
