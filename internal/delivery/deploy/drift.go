package deploy

import (
	"context"
	"reflect"
	"slices"

	"drover/internal/delivery/deploy/plan"
	"drover/internal/delivery/manifest"
	"drover/internal/delivery/record"
	"drover/internal/delivery/render"
	"drover/internal/delivery/saas"
	"drover/internal/lib/problem"
)

// Drift is how a cluster differs from a target's objects.
type Drift struct {
	// Commit is the one compared: the deployed one or, where that is unknown, the wanted one.
	Commit string `json:"commit,omitempty"`
	// Complete is false if an error may hide a difference.
	Complete bool         `json:"complete"`
	Objects  []Difference `json:"objects"`
}

// Difference is one object that is changed, missing or left over.
type Difference struct {
	Kind   string `json:"kind"`
	Object string `json:"object"`
}

// Drift compares the clusters with the unit's targets, each at the commit that it was deployed with,
// so that a commit on its way is no drift. Images and the gate play no part, and nothing is written.
func (e *Engine) Drift(ctx context.Context, u Unit) (map[*saas.Target]*Drift, problem.List) {
	r := e.atDeployed(ctx, u)
	if err := r.File.CheckManaged(); err != nil {
		r.fail(err)
	}
	if r.Problems.Failed() {
		return nil, r.finish().Problems
	}
	r.render(ctx, false)
	random := r.randomObjects(ctx)
	r.observe(ctx)
	// An object that a deploy would write all the same is no difference, and one that it would not dare to prune is.
	terms := r.terms()
	terms.Compare, terms.AllowMassPrune = true, true
	r.decide(terms)
	drifts := map[*saas.Target]*Drift{}
	for _, t := range r.targets {
		drifts[t.Target] = &Drift{Commit: t.Commit, Complete: !r.Problems.Failed(), Objects: r.differences(t, random)}
	}
	return drifts, r.finish().Problems
}

// atDeployed begins a run that renders the deployed commits.
func (e *Engine) atDeployed(ctx context.Context, u Unit) *run {
	stored, err := record.Load(ctx, e.Records.Store, u.File.Name, u.Environment)
	engine, renderer := *e, *e.Renderer
	renderer.Commits = map[*saas.Target]string{}
	for _, t := range u.File.Targets {
		if known := stored.Of(t); known != nil && known.Deployed != nil {
			renderer.Commits[t] = known.Deployed.Commit
		}
	}
	engine.Renderer = &renderer
	r := engine.begin(u)
	r.fail(err)
	return r
}

// randomObjects returns those that differ from one render to the next, as with a generated parameter.
func (r *run) randomObjects(ctx context.Context) (random []manifest.Object) {
	for _, t := range r.targets {
		if t.Problems.Failed() {
			continue
		}
		again := r.Renderer.Render(ctx, t.Target)
		for i, o := range t.Objects {
			if i < len(again.Objects) && !reflect.DeepEqual(o, again.Objects[i]) {
				random = append(random, o)
			}
		}
	}
	return random
}

func (r *run) differences(t *render.Target, random []manifest.Object) []Difference {
	kinds := map[plan.Verb]string{plan.Create: "missing", plan.Update: "changed", plan.Delete: "left over"}
	found := []Difference{}
	for _, a := range r.steps {
		if a.Kind == plan.Unchanged || !a.concerns(t.Target) {
			continue
		}
		same := func(o manifest.Object) bool { return r.Renderer.Mask.Text(o.Ref()) == a.Object }
		counts := slices.ContainsFunc(t.Objects, same) && !slices.ContainsFunc(random, same)
		if a.Kind == plan.Delete {
			// No target renders it, so it goes to all of its namespace, unless its name may be a generated one.
			counts = !slices.ContainsFunc(random, func(o manifest.Object) bool { return o.Kind() == a.change.Live.Kind() })
		}
		if counts {
			found = append(found, Difference{kinds[a.Kind], a.Object})
		}
	}
	return found
}

// concerns reports whether the action is in a target's namespace, or cluster-wide on its cluster.
func (a *Action) concerns(t *saas.Target) bool {
	return a.Cluster == t.Namespace.Cluster.Name && (a.Namespace == t.Namespace.Name || a.Namespace == "")
}
