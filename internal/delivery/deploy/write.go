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
	"drover/internal/lib/timetext"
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
			if err := r.checkDefined(a); err != nil {
				return err
			}
			a.live, err = r.apply(ctx, a, patience)
			return err
		})
		r.shedSettled()
	}
	r.recycle(ctx)
	if !r.holdBackPruning() {
		r.carryOut(deletions, func(a *Action) error { return r.remove(ctx, a) })
	}
}

func (r *run) carryOut(actions []*Action, do func(*Action) error) {
	each(r, actions, func(a *Action) {
		switch a.err = do(a); {
		case a.err != nil:
			a.Status = Failed
		case !r.dryRun:
			a.Status = Done
		}
	})
	for _, a := range actions {
		if a.err != nil {
			r.failAction(a, "%s: %v", a.Kind, a.err)
		}
	}
}

func (r *run) failAction(a *Action, format string, args ...any) {
	text := r.Renderer.Mask.About(fmt.Sprintf(format, args...), a.change.Object, a.change.Live)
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

func (r *run) remove(ctx context.Context, a *Action) error {
	if r.dryRun {
		return a.client.CanDelete(ctx, a.collection(), a.change.Live.Name())
	}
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
	switch {
	case live == nil:
		result, err = r.create(ctx, a, body, patience)
	case a.change.Recreate:
		return r.recreate(ctx, a, body)
	default:
		result, err = r.patch(ctx, a, body, patience)
	}
	switch {
	case tooLarge(err) && live == nil:
		return r.create(ctx, a, wanted, patience)
	case tooLarge(err):
		// From here on it goes without the note of what was applied.
		body = wanted
		whole := wanted.Copy()
		whole.Set(live.Meta("resourceVersion"), "metadata", "resourceVersion")
		result, err = a.client.Replace(ctx, a.collection(), whole, r.dryRun)
	}
	if live != nil && needsRecreating(wanted, err) {
		a.Note = "deleted and created, since a field is immutable"
		return r.recreate(ctx, a, body)
	}
	return result, err
}

func tooLarge(err error) bool {
	return apierrors.IsRequestEntityTooLargeError(err) || apierrors.IsInvalid(err) && strings.Contains(err.Error(), "metadata.annotations: Too long")
}

// checkDefined spares an object the wait for a kind that will not come.
func (r *run) checkDefined(a *Action) error {
	if !a.coming() {
		return nil
	}
	if crd := r.definition(a); crd == nil || crd.Status == Failed {
		return errors.New("the CustomResourceDefinition of its kind was not applied")
	}
	return nil
}

func (r *run) patch(ctx context.Context, a *Action, body manifest.Object, patience time.Time) (result manifest.Object, err error) {
	// Or a key that leaves stringData would stay in data.
	body.FoldStringData()
	live := a.change.Live
	merge := kube.Merge{Last: live.LastApplied(), Wanted: body, Live: live, Custom: a.coming()}
	waited := r.poll(ctx, patience, func() (done bool) {
		result, err = a.client.ThreeWay(ctx, a.resource, a.Namespace, live.Name(), merge, r.dryRun)
		return !a.coming() || !kube.IsNotFound(err)
	})
	return result, cmp.Or(err, waited)
}

// create waits for the object's namespace and kind to appear.
func (r *run) create(ctx context.Context, a *Action, body manifest.Object, patience time.Time) (result manifest.Object, err error) {
	if r.dryRun {
		return a.client.Add(ctx, a.collection(), body, true)
	}
	waited := r.poll(ctx, patience, func() (done bool) {
		result, err = a.client.Add(ctx, a.collection(), body, false)
		if kube.IsNamespaceMissing(err) {
			if _, said := r.announced.LoadOrStore(a.place, true); !said {
				r.Progress("Waiting for the namespace %s to be created on %s", a.Namespace, a.Cluster)
			}
		}
		return !kube.IsNotFound(err)
	})
	if errors.Is(waited, errTimedOut) && kube.IsNamespaceMissing(err) {
		return nil, fmt.Errorf("the namespace %s has not appeared within %s", a.Namespace, timetext.Span(min(createWithin, r.Timeout)))
	}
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
			_, failure := p.cluster.client.MergeIn(ctx, resource.In(p.Name), w.Name(), patch, false)
			err = errors.Join(err, failure)
			r.Progress("Restarting %s in %s/%s, which uses %s", w.Ref(), p.cluster.Name, p.Name, changed[slices.IndexFunc(changed, w.Mounts)].Ref())
		}
	}
	if err != nil {
		return fmt.Errorf("restart what uses %s: %w", changed[0].Ref(), err)
	}
	return nil
}
