package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"drover/internal/client/kube"
	"drover/internal/data/clusterfile"
	"drover/internal/delivery/deploy/plan"
	"drover/internal/delivery/manifest"
	"drover/internal/delivery/render"
	"drover/internal/delivery/saas"
	"drover/internal/lib/problem"
)

// cluster is one that the run deploys to.
type cluster struct {
	*clusterfile.Cluster
	targets []*render.Target
	client  *kube.Client
	served  *kube.Catalogue
	// coming are those of served that the cluster will have only once the rendered CRDs are applied.
	coming []kube.Resource
	// places has the cluster-wide one first. It is empty if anything could not be read.
	places   []*place
	problems problem.List
}

// place is a namespace and its plan.
type place struct {
	plan.Namespace
	plan.Plan
	cluster *cluster
	// resources are the kinds to read.
	resources []kube.Resource
}

func (r *run) observe(ctx context.Context) {
	for _, t := range r.targets {
		i := slices.IndexFunc(r.clusters, func(c *cluster) bool { return c.Name == t.Namespace.Cluster.Name })
		if i < 0 {
			i, r.clusters = len(r.clusters), append(r.clusters, &cluster{Cluster: t.Namespace.Cluster})
		}
		r.clusters[i].targets = append(r.clusters[i].targets, t)
	}
	each(r, r.clusters, func(c *cluster) {
		if err := r.read(ctx, c); err != nil {
			c.places, c.problems = nil, append(c.problems, problem.New(c.targets[0].Pos, "cluster "+c.Name, "it gets no changes, since it cannot be read: %v", err))
		}
	})
	for _, c := range r.clusters {
		r.Problems = append(r.Problems, c.problems...)
	}
}

func (r *run) read(ctx context.Context, c *cluster) (err error) {
	connect := c.Connect
	if r.File.ClusterAdmin {
		connect = c.ConnectAsAdmin
	}
	c.client, err = connect(ctx, r.Kube, r.Secrets)
	if err != nil {
		return err
	}
	c.served, err = c.client.Discover(ctx)
	if err != nil {
		return err
	}
	c.expectDefinitions()
	r.sort(c)
	var mu sync.Mutex
	var reads []func() error
	for _, p := range c.places {
		for _, resource := range p.resources {
			reads = append(reads, func() error {
				found, err := r.listLive(ctx, c, resource, p.Name)
				mu.Lock()
				defer mu.Unlock()
				p.Live = append(p.Live, found...)
				return err
			})
		}
	}
	if err := r.all(reads); err != nil || !r.File.ValidatePlannedData {
		return err
	}
	reads = nil
	for _, p := range c.places {
		for _, use := range p.Needs() {
			reads = append(reads, func() error {
				found, err := c.client.Object(ctx, kube.Collection{Version: "v1", Resource: strings.ToLower(use.Kind) + "s", Namespace: p.Name}, use.Name)
				mu.Lock()
				defer mu.Unlock()
				p.Data = append(p.Data, found)
				return err
			})
		}
	}
	return r.all(reads)
}

// all returns one of the failures, if there is any.
func (r *run) all(steps []func() error) (err error) {
	var mu sync.Mutex
	each(r, steps, func(step func() error) {
		failure := step()
		mu.Lock()
		defer mu.Unlock()
		err = cmp.Or(err, failure)
	})
	return err
}

// list asks name by name where the file narrows a kind, since its token may be allowed no more.
func (r *run) list(ctx context.Context, c *cluster, resource kube.Resource, namespace string) (found []manifest.Object, err error) {
	names, narrowed := r.File.ManagedNames(resource.Kind, resource.Group)
	if !narrowed {
		objects, err := c.client.Objects(ctx, resource.In(namespace))
		for _, o := range objects {
			found = append(found, o)
		}
		return found, err
	}
	for _, name := range names {
		o, failure := c.client.Object(ctx, resource.In(namespace), name)
		if err = errors.Join(err, failure); o != nil {
			found = append(found, o)
		}
	}
	return found, err
}

func (c *cluster) resourceOf(o manifest.Object) (kube.Resource, bool) {
	group, version := kube.SplitAPIVersion(o.APIVersion())
	return c.served.Find(func(r kube.Resource) bool { return r.Group == group && r.Version == version && r.Kind == o.Kind() })
}

// sort puts each rendered object into its place, and works out which kinds to read there.
func (r *run) sort(c *cluster) {
	wide := &place{cluster: c}
	c.places = []*place{wide}
	for _, t := range c.targets {
		i := slices.IndexFunc(c.places, func(p *place) bool { return p.Name == t.Namespace.Name })
		if i < 0 {
			i, c.places = len(c.places), append(c.places, &place{cluster: c, Namespace: plan.Namespace{Name: t.Namespace.Name}})
		}
		source := plan.Source{
			Name: path.Join(t.Template.Name, t.Name), Target: t.String(), Pos: t.Pos, Delete: t.Delete, Rendered: len(t.Objects), LeftOut: t.LeftOut,
		}
		wide.Sources, c.places[i].Sources = append(wide.Sources, source), append(c.places[i].Sources, source)
		c.checkRender(r.File, t)
		for _, o := range t.Objects {
			w := plan.Wanted{Object: o, Pos: t.Pos, Target: t.String(), Owner: source.Name}
			switch resource, served := c.resourceOf(o); {
			case !served:
				c.unserved(t, o)
			case resource.Namespaced:
				c.places[i].want(w, resource)
			// Each of a file's namespaces may render the same cluster-wide object.
			case !slices.ContainsFunc(wide.Wanted, func(other plan.Wanted) bool { return reflect.DeepEqual(other.Object, o) }):
				wide.want(w, resource)
			}
		}
	}
	for _, entry := range r.File.ManagedResourceTypes {
		r.manage(c, entry)
	}
	for _, p := range c.places {
		p.Keep = r.keeps(p)
	}
}

func (p *place) want(w plan.Wanted, resource kube.Resource) {
	p.Wanted = append(p.Wanted, w)
	if !slices.Contains(p.resources, resource) {
		p.resources = append(p.resources, resource)
	}
}

// manage has a kind read in each place, even where nothing of it is wanted, so that it can be pruned.
func (r *run) manage(c *cluster, entry string) {
	kind, group, grouped := strings.Cut(entry, ".")
	resource, served := c.served.Find(func(r kube.Resource) bool { return r.Kind == kind && (!grouped || r.Group == group) })
	if !served {
		c.problems = append(c.problems, problem.Warn(r.File.Pos, "cluster "+c.Name, "it has no kind %s", entry))
		return
	}
	for _, p := range c.places {
		read := slices.ContainsFunc(p.resources, func(r kube.Resource) bool { return r.Kind == kind && (!grouped || r.Group == group) })
		if !read && resource.Namespaced == (p.Name != "") {
			p.resources = append(p.resources, resource)
		}
	}
}

// keeps says why the file's objects in a place may be those of a target that this run does not render.
func (r *run) keeps(p *place) string {
	if r.File.Incomplete {
		return "a selector may miss a namespace whose file cannot be read"
	}
	for _, t := range p.cluster.targets {
		if t.Problems.Failed() && (p.Name == "" || p.Name == t.Namespace.Name) {
			return fmt.Sprintf("the objects of the target at %s are not known", t.Pos.Where())
		}
	}
	i := slices.IndexFunc(r.File.Targets, func(t *saas.Target) bool {
		return t.Namespace.Cluster.Name == p.cluster.Name && (p.Name == "" || p.Name == t.Namespace.Name) && (t.Disable || t.Environment() != r.Environment)
	})
	switch {
	case i < 0:
		return ""
	case r.File.Targets[i].Disable:
		return fmt.Sprintf("the target at %s is disabled", r.File.Targets[i].Pos.Where())
	}
	return fmt.Sprintf("the file also deploys there for %s", r.File.Targets[i].Environment())
}

// terms are those of a deploy.
func (r *run) terms() plan.Terms {
	return plan.Terms{
		File: r.File.Name, Takeover: r.File.Takeover, Compare: r.File.Compare, CheckData: r.File.ValidatePlannedData, AllowMassPrune: r.AllowMassPrune,
		Rival: func(caller string) bool { return r.Set.Rival(r.File, caller) },
	}
}

func (r *run) decide(terms plan.Terms) {
	for _, c := range r.clusters {
		for _, p := range c.places {
			slices.SortStableFunc(p.Live, func(a, b manifest.Object) int { return cmp.Compare(a.Ref(), b.Ref()) })
			p.Plan = plan.Decide(p.Namespace, terms, r.Now())
			r.Problems = append(r.Problems, p.Problems...)
			for _, change := range p.Changes {
				r.steps = append(r.steps, r.newAction(p, change))
			}
		}
	}
}
