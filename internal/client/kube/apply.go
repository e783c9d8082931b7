package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// Object is one of any kind, as JSON has it. Whole numbers are int64.
type Object = map[string]any

// Objects lists a collection in one request.
func (c *Client) Objects(ctx context.Context, in Collection) ([]Object, error) {
	return c.Selected(ctx, in, "")
}

// Selected is Objects for those that match a label selector.
func (c *Client) Selected(ctx context.Context, in Collection, selector string) ([]Object, error) {
	list, err := c.resource(in).List(quiet(ctx), metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, c.failed("list", in, err)
	}
	objects := make([]Object, len(list.Items))
	for i := range list.Items {
		objects[i], _ = c.result("", in)(&list.Items[i], nil)
	}
	return objects, nil
}

// Object reads one, and returns nil if there is none.
func (c *Client) Object(ctx context.Context, in Collection, name string) (Object, error) {
	object, err := c.result("get", in)(c.resource(in).Get(quiet(ctx), name, metav1.GetOptions{}))
	if IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

func (c *Client) result(verb string, in Collection) func(*unstructured.Unstructured, error) (Object, error) {
	return func(u *unstructured.Unstructured, err error) (Object, error) {
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
			status.ErrStatus.Message = echoedObject.ReplaceAllString(status.ErrStatus.Message, "")
		}
		if err != nil {
			return nil, c.failed(verb, in, err)
		}
		unstructured.RemoveNestedField(u.Object, "metadata", "managedFields")
		return u.Object, nil
	}
}

// Add creates an object or, with dryRun, asks whether it could. As with oc, the server drops fields that it does not know.
func (c *Client) Add(ctx context.Context, in Collection, object Object, dryRun bool) (Object, error) {
	options := metav1.CreateOptions{DryRun: dryRunOption(dryRun)}
	return c.result("create", in)(c.resource(in).Create(quiet(ctx), &unstructured.Unstructured{Object: object}, options))
}

func dryRunOption(dryRun bool) []string {
	if dryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// Replace overwrites an object, which must name its resourceVersion.
func (c *Client) Replace(ctx context.Context, in Collection, object Object, dryRun bool) (Object, error) {
	return c.result("replace", in)(c.resource(in).Update(quiet(ctx), &unstructured.Unstructured{Object: object}, metav1.UpdateOptions{DryRun: dryRunOption(dryRun)}))
}

// MergeIn sets the fields of patch, and leaves all others.
func (c *Client) MergeIn(ctx context.Context, in Collection, name string, patch Object, dryRun bool) (Object, error) {
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	return c.result("patch", in)(c.resource(in).Patch(quiet(ctx), name, types.MergePatchType, body, metav1.PatchOptions{DryRun: dryRunOption(dryRun)}))
}

// Merge is the three states of an object that a patch is worked out from.
type Merge struct {
	// Last is what was applied last, and may be nil.
	Last, Wanted, Live Object
	// Custom spares the look at the server's schema, which lags behind a new CRD.
	Custom bool
}

// ThreeWay patches a live object as kubectl's client-side apply does: it sets what is wanted, and
// removes what was applied last and is wanted no more.
func (c *Client) ThreeWay(ctx context.Context, r Resource, namespace, name string, m Merge, dryRun bool) (Object, error) {
	var rules strategicpatch.LookupPatchMeta
	var err error
	if !m.Custom {
		rules, err = c.mergeRules(ctx, r)
	}
	if err != nil {
		return nil, err
	}
	var texts [3][]byte
	for i, object := range []Object{m.Last, m.Wanted, m.Live} {
		if object != nil {
			text, failure := json.Marshal(object)
			texts[i], err = text, errors.Join(err, failure)
		}
	}
	var patch []byte
	kind := types.StrategicMergePatchType
	switch {
	case err != nil:
	case rules == nil:
		kind = types.MergePatchType
		patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(texts[0], texts[1], texts[2])
	default:
		patch, err = strategicpatch.CreateThreeWayMergePatch(texts[0], texts[1], texts[2], rules, true)
	}
	if err != nil {
		return nil, fmt.Errorf("work out the patch: %w", err)
	}
	in := r.In(namespace)
	return c.result("patch", in)(c.resource(in).Patch(quiet(ctx), name, kind, patch, metav1.PatchOptions{DryRun: dryRunOption(dryRun)}))
}
