package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"drover/internal/client/kube"
	"drover/internal/delivery/manifest"
)

// needsRecreating reports a refused update that deleting and creating the object would get past, and is safe to.
func needsRecreating(o manifest.Object, err error) bool {
	if !kube.IsInvalid(err) {
		return false
	}
	says := func(text string) bool { return strings.Contains(err.Error(), text) }
	switch o.Kind() {
	case "Route", "Service", "Secret", "Job":
		return says("immutable") || says("may not change once set")
	case "RoleBinding", "ClusterRoleBinding":
		return says("cannot change roleRef") || says("roleRef") && says("immutable")
	case "Deployment", "DaemonSet":
		return o.Group() == "apps" && says("spec.selector") && says("immutable")
	case "StatefulSet":
		return o.Group() == "apps" && (says("updates to statefulset spec") || says("immutable"))
	}
	return false
}

// keepsPods reports a workload whose pods go on serving while it is recreated.
func keepsPods(o manifest.Object) bool {
	return o.Group() == "apps" && manifest.Get(o, "spec", "strategy", "type") != "Recreate"
}

// followUp is a patch to an object that a recreated workload leaves behind.
type followUp struct {
	in    kube.Collection
	name  string
	patch manifest.Object
}

// recreate deletes an object only once the server has nothing against its successor, nor against what must follow.
func (r *run) recreate(ctx context.Context, a *Action, body manifest.Object) (manifest.Object, error) {
	live := a.change.Live
	if replicas := manifest.Get(live, "spec", "replicas"); replicas != nil && manifest.Get(body, "spec", "replicas") == nil {
		// An autoscaler has set it, and the default is 1.
		body = body.Copy()
		body.Set(replicas, "spec", "replicas")
	}
	_, err := a.client.Add(ctx, a.collection(), body, true)
	if err != nil && !kube.IsAlreadyExists(err) && !strings.Contains(err.Error(), "already allocated") {
		return nil, err
	}
	if keepsPods(body) {
		a.Note += "; its pods keep running meanwhile"
		return r.recreateAroundPods(ctx, a, body)
	}
	if err := r.remove(ctx, a); err != nil || r.dryRun {
		return nil, err
	}
	return r.createAgain(ctx, a, body)
}

func (r *run) recreateAroundPods(ctx context.Context, a *Action, body manifest.Object) (manifest.Object, error) {
	orphans, err := a.handOver(ctx)
	if err != nil {
		return nil, err
	}
	claims, err := a.growClaims(ctx)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(a.follow(ctx, orphans, true), a.follow(ctx, claims, true)); err != nil {
		return nil, err
	}
	if r.dryRun {
		return nil, r.remove(ctx, a)
	}
	// The claims come first: once the workload is new, no later deploy would see that they lag.
	if err := a.follow(ctx, claims, false); err != nil {
		return nil, err
	}
	if err := a.client.Orphan(ctx, a.collection(), body.Name(), types.UID(a.change.Live.Meta("uid"))); err != nil {
		return nil, err
	}
	created, err := r.createAgain(ctx, a, body)
	if err != nil {
		return nil, err
	}
	owner := map[string]any{
		"apiVersion": created.APIVersion(), "kind": created.Kind(), "name": created.Name(), "uid": created.Meta("uid"), "controller": true,
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), afterwards)
	defer cancel()
	for _, orphan := range orphans {
		orphan.patch.Set([]any{owner}, "metadata", "ownerReferences")
	}
	return created, a.follow(ctx, orphans, false)
}

// createAgain waits for the deleted object to go. An interruption leaves it a moment more, or the object would stay missing.
func (r *run) createAgain(ctx context.Context, a *Action, body manifest.Object) (result manifest.Object, err error) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(afterwards, cancel) })
	defer stop()
	waited := r.poll(lasting, time.Now().Add(min(createWithin, r.Timeout)), func() (done bool) {
		result, err = a.client.Add(lasting, a.collection(), body, false)
		return !kube.IsAlreadyExists(err)
	})
	if err = cmp.Or(err, waited); err != nil {
		return nil, fmt.Errorf("it was deleted, and could not be created again: %w", err)
	}
	return result, nil
}

// handOver labels what the workload owns for its new selector. Its successor then replaces those pods in the usual way.
func (a *Action) handOver(ctx context.Context) (patches []followUp, err error) {
	wanted, live := a.change.Object, a.change.Live
	if reflect.DeepEqual(manifest.Get(wanted, "spec", "selector"), manifest.Get(live, "spec", "selector")) {
		return nil, nil
	}
	in := podsIn(a.Namespace)
	if wanted.Kind() == "Deployment" {
		in.Group, in.Resource = "apps", "replicasets"
	}
	owned, err := a.client.Selected(ctx, in, live.PodSelector())
	for _, o := range owned {
		if manifest.Object(o).OwnedBy(live) {
			patch := manifest.Object{}
			patch.Set(manifest.Get(wanted, "spec", "template", "metadata", "labels"), "metadata", "labels")
			patches = append(patches, followUp{in, manifest.Object(o).Name(), patch})
		}
	}
	return patches, err
}

// growClaims brings a StatefulSet's claims up to the size of their templates. A volume cannot shrink.
func (a *Action) growClaims(ctx context.Context) (patches []followUp, err error) {
	in := kube.Collection{Version: "v1", Resource: "persistentvolumeclaims", Namespace: a.Namespace}
	before := a.change.Live.ClaimSizes()
	for template, size := range a.change.ClaimSizes() {
		if size.Cmp(before[template]) <= 0 {
			continue
		}
		claims, err := a.client.Objects(ctx, in)
		if err != nil {
			return nil, err
		}
		own := regexp.MustCompile("^" + regexp.QuoteMeta(template+"-"+a.change.Name()) + `-\d+$`)
		for _, o := range claims {
			if claim := manifest.Object(o); own.MatchString(claim.Name()) && size.Cmp(claim.Storage()) > 0 {
				patch := manifest.Object{}
				patch.Set(size.String(), "spec", "resources", "requests", "storage")
				patches = append(patches, followUp{in, claim.Name(), patch})
			}
		}
	}
	return patches, nil
}

func (a *Action) follow(ctx context.Context, patches []followUp, dryRun bool) (err error) {
	for _, p := range patches {
		if _, failure := a.client.MergeIn(ctx, p.in, p.name, p.patch, dryRun); !kube.IsNotFound(failure) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
