package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/client/kube"
	"drover/internal/delivery/deploy/plan"
	"drover/internal/delivery/manifest"
	"drover/internal/lib/problem"
)

// rehearse sends each write of the plan as a dry run.
func (r *run) rehearse(ctx context.Context) {
	r.dryRun = true
	only := func(verbs ...plan.Verb) []*Action {
		return slices.DeleteFunc(slices.Clone(r.steps), func(a *Action) bool { return !slices.Contains(verbs, a.Kind) })
	}
	writes := only(plan.Create, plan.Update)
	r.carryOut(writes, func(a *Action) error { return r.try(ctx, a) })
	for _, a := range writes {
		if a.unchecked != "" {
			r.Problems = append(r.Problems, problem.Warn(a.change.Pos, a.Where()+" "+a.Object, "the server cannot check it yet, since %s", a.unchecked))
		}
	}
	if !r.holdBackPruning() {
		r.carryOut(only(plan.Delete), func(a *Action) error { return r.remove(ctx, a) })
	}
}

// try forgives a refusal that an earlier step of the same deploy would do away with, since a dry run stores nothing.
func (r *run) try(ctx context.Context, a *Action) error {
	if a.coming() {
		a.unchecked = "this deploy defines its kind"
		return nil
	}
	_, err := r.apply(ctx, a, time.Time{})
	if err == nil {
		return nil
	}
	needed := r.stepBeside(a, func(o manifest.Object) bool { return missing(err, o) })
	crd := r.definition(a)
	switch {
	case needed != nil && needed.Kind == plan.Create:
		a.unchecked = "this deploy creates " + needed.Object
	case crd != nil && crd.Kind == plan.Update && kube.IsInvalid(err):
		a.unchecked = "this deploy changes " + crd.Object + "; as that is now, " + r.Renderer.Mask.About(err.Error(), a.change.Object, a.change.Live)
	case kube.IsNamespaceMissing(err) && r.Renderer.Unreviewed:
		// The change under review may be the one that adds it.
		a.unchecked = "its namespace does not exist"
	case kube.IsNamespaceMissing(err):
		return fmt.Errorf("the namespace %s does not exist, and this deploy does not create it", a.Namespace)
	default:
		return err
	}
	return nil
}

// missing reports whether a refusal is for want of this object, as in `roles.rbac.authorization.k8s.io "reader" not found`.
func missing(refusal error, o manifest.Object) bool {
	before, _, found := strings.Cut(refusal.Error(), fmt.Sprintf(" %q not found", o.Name()))
	resource := before[strings.LastIndexByte(before, ' ')+1:]
	// The server names a missing Role of a binding after the binding's own resource.
	return found && (strings.HasPrefix(resource, strings.ToLower(o.Kind())) || strings.HasSuffix(o.Kind(), "Role") && strings.Contains(resource, "rolebindings"))
}
