package deploy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"drover/internal/client/kube"
	"drover/internal/delivery/deploy/plan"
	"drover/internal/delivery/manifest"
	"drover/internal/lib/problem"
)

// createWithin bounds the wait for a namespace to appear, or for a deleted object to go.
const createWithin = 5 * time.Minute

func (r *run) write(ctx context.Context) {
	var stages [3][]*Action
	var deletions []*Action
	for _, a := range r.steps {
		switch a.Kind {
		case plan.Delete:
			deletions = append(deletions, a)
		case plan.Create, plan.Update:
			stage := plan.Stage(a.change.Object)
			stages[stage] = append(stages[stage], a)
		}
	}
	// One deadline for all, or each object of a missing namespace would wait in turn.
	patience := time.Now().Add(min(createWithin, r.Timeout))
	for _, actions := range stages {
		r.carryOut(actions, func(a *Action) (err error) {
			a.live, err = r.apply(ctx, a, patience)
			return err
		})
	}
	r.recycle(ctx)
	if !r.holdBackPruning() {
		r.carryOut(deletions, func(a *Action) error { return a.remove(ctx) })
	}
}

func (r *run) carryOut(actions []*Action, do func(*Action) error) {
	each(r, actions, func(a *Action) {
		a.Status, a.err = Done, do(a)
		if a.err != nil {
			a.Status = Failed
		}
	})
	for _, a := range actions {
		if a.err != nil {
			r.failAction(a, "%s: %v", a.Kind, a.err)
		}
	}
}

func (r *run) failAction(a *Action, format string, args ...any) {
	text := r.Renderer.Mask.About(a.change.Object, fmt.Sprintf(format, args...))
	r.Problems = append(r.Problems, problem.New(cmp.Or(a.change.Pos, r.File.Pos), a.Where()+" "+a.Object, "%s", text))
}

// holdBackPruning reports whether there is an error, and then marks the deletions as skipped.
func (r *run) holdBackPruning() bool {
	failed := r.Problems.Failed()
	for _, a := range r.steps {
		if failed && a.Kind == plan.Delete {
			a.Status, a.Note = Skipped, "nothing is pruned after an error"
		}
	}
	return failed
}

func (a *Action) collection() kube.Collection { return a.resource.In(a.Namespace) }

func (a *Action) remove(ctx context.Context) error {
	return a.client.Delete(ctx, a.collection(), a.change.Live.Name(), types.UID(a.change.Live.Meta("uid")))
}

// recorded returns the object with the note by which the next apply knows what to remove.
func recorded(o manifest.Object) (manifest.Object, error) {
	o = o.Copy()
	if annotations, ok := manifest.Get(o, "metadata", "annotations").(map[string]any); ok {
		delete(annotations, manifest.LastAppliedKey)
	}
	text, err := json.Marshal(o)
	o.Set(string(text)+"\n", "metadata", "annotations", manifest.LastAppliedKey)
	return o, err
}

func (r *run) apply(ctx context.Context, a *Action, patience time.Time) (manifest.Object, error) {
	wanted, live := a.change.Object, a.change.Live
	body, err := recorded(wanted)
	if err != nil {
		return nil, err
	}
	var result manifest.Object
	if live == nil {
		result, err = r.create(ctx, a, body, patience)
	} else {
		// Or a key that leaves stringData would stay in data.
		body.FoldStringData()
		result, err = a.client.ThreeWay(ctx, a.resource, a.Namespace, wanted.Name(), live.LastApplied(), body, live)
	}
	switch text := fmt.Sprint(err); {
	case err == nil:
		return result, nil
	case apierrors.IsRequestEntityTooLargeError(err) || apierrors.IsInvalid(err) && strings.Contains(text, "metadata.annotations: Too long"):
		if live == nil {
			return r.create(ctx, a, wanted, patience)
		}
		whole := wanted.Copy()
		whole.Set(live.Meta("resourceVersion"), "metadata", "resourceVersion")
		return a.client.Replace(ctx, a.collection(), whole)
	case live == nil || !apierrors.IsInvalid(err):
	case wanted.Kind() == "StatefulSet" && strings.Contains(text, "Forbidden"), wanted.Kind() == "Deployment" && strings.Contains(text, "field is immutable"):
		return nil, fmt.Errorf("%w; drover does not recreate a %s: delete it with --cascade=orphan, and deploy again", err, wanted.Kind())
	case slices.Contains([]string{"Route", "Service", "Secret", "Job"}, wanted.Kind()) && (strings.Contains(text, "immutable") || strings.Contains(text, "may not change once set")):
		return r.recreate(ctx, a, body)
	}
	return nil, err
}

// recreate deletes an object only once the server has nothing against its successor.
func (r *run) recreate(ctx context.Context, a *Action, body manifest.Object) (manifest.Object, error) {
	_, err := a.client.Add(ctx, a.collection(), body, true)
	if err != nil && !kube.IsAlreadyExists(err) && !strings.Contains(err.Error(), "already allocated") {
		return nil, err
	}
	if err := a.remove(ctx); err != nil {
		return nil, err
	}
	a.Note, a.recreated = "deleted and created, since a field is immutable", true
	return r.create(ctx, a, body, time.Now().Add(min(createWithin, r.Timeout)))
}

func (r *run) create(ctx context.Context, a *Action, body manifest.Object, patience time.Time) (result manifest.Object, err error) {
	waited := r.poll(ctx, patience, func() (done bool) {
		result, err = a.client.Add(ctx, a.collection(), body, false)
		return !kube.IsNotFound(err) && (!a.recreated || !kube.IsAlreadyExists(err))
	})
	return result, cmp.Or(err, waited)
}

var errTimedOut = errors.New("the time is up")

// poll looks again and again, soon at first, until a deadline on the wall clock.
func (r *run) poll(ctx context.Context, deadline time.Time, look func() (done bool)) error {
	for pause := r.Poll / 16; !look(); pause = min(2*pause, r.Poll) {
		if !time.Now().Before(deadline) {
			return errTimedOut
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
	return nil
}

// recycle restarts the workloads that use changed data and are not this deploy's own; the plan has seen to those.
func (r *run) recycle(ctx context.Context) {
	for _, c := range r.clusters {
		for _, p := range c.places {
			applied := slices.DeleteFunc(slices.Clone(p.Recycled), func(data manifest.Object) bool {
				return !slices.ContainsFunc(r.steps, func(a *Action) bool { return a.place == p && a.change.Ref() == data.Ref() && a.Status == Done })
			})
			for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet", "DeploymentConfig"} {
				resource, served := c.served.Find(func(r kube.Resource) bool { return r.Kind == kind && strings.HasPrefix(r.Group, "apps") })
				if served && len(applied) > 0 {
					r.fail(r.restart(ctx, p, resource, applied))
				}
			}
		}
	}
}

func (r *run) restart(ctx context.Context, p *place, resource kube.Resource, changed []manifest.Object) error {
	workloads, err := p.cluster.client.Objects(ctx, resource.In(p.Name))
	patch := manifest.Object{}
	patch.Set(r.Now().UTC().Format(time.RFC3339), "spec", "template", "metadata", "annotations", manifest.RestartedKey)
	for _, o := range workloads {
		w := manifest.Object(o)
		if slices.ContainsFunc(changed, w.Mounts) && !slices.ContainsFunc(p.Wanted, func(own plan.Wanted) bool { return own.Ref() == w.Ref() }) {
			_, failure := p.cluster.client.MergeIn(ctx, resource.In(p.Name), w.Name(), patch)
			err = errors.Join(err, failure)
			r.Progress("Restarting %s in %s/%s, which uses %s", w.Ref(), p.cluster.Name, p.Name, changed[slices.IndexFunc(changed, w.Mounts)].Ref())
		}
	}
	if err != nil {
		return fmt.Errorf("restart what uses %s: %w", changed[0].Ref(), err)
	}
	return nil
}
