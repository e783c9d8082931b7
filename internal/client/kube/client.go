// Package kube reaches the Kubernetes API of clusters.
// It uses only client-go's dynamic client: the typed ones would add many megabytes to the binary.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"drover/internal/client/outbound"
	"drover/internal/lib/memo"
)

// Collection is the objects of one resource in one namespace, which is empty for a cluster-wide resource.
type Collection struct {
	Group, Version, Resource, Namespace string
}

// Client is one identity on one cluster. Objects go in and out as any type that encoding/json can handle.
type Client struct {
	cluster string
	api     dynamic.Interface
	// web reaches what the dynamic client cannot, and reads without its copy of each object.
	web     *http.Client
	host    string
	schemas memo.Map[string, *openAPI]
	clock   *clockWatch
	retry   outbound.Policy
	// secret is what requests are signed with, which a server may echo.
	secret func() string
}

// IsNotFound reports whether the server said that there is no such object.
func IsNotFound(err error) bool { return apierrors.IsNotFound(err) }

// IsNamespaceMissing reports whether the server said that an object's namespace does not exist.
func IsNamespaceMissing(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && IsNotFound(err) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces"
}

// IsAlreadyExists reports whether the server said that the name is taken.
func IsAlreadyExists(err error) bool { return apierrors.IsAlreadyExists(err) }

// IsConflict reports whether the server said that the object has changed since it was read.
func IsConflict(err error) bool { return apierrors.IsConflict(err) }

// IsForbidden reports whether the server said that the identity lacks the right.
func IsForbidden(err error) bool { return apierrors.IsForbidden(err) }

// IsInvalid reports whether the server, or one of its webhooks, refused the content of a write.
func IsInvalid(err error) bool { return apierrors.IsInvalid(err) }

// Create sends the object that it is pointed to, and updates it with what the server stored.
// A field that the server does not know is an error.
func (c *Client) Create(ctx context.Context, in Collection, object any) error {
	var body unstructured.Unstructured
	if err := convert(object, &body); err != nil {
		return err
	}
	created, err := c.resource(in).Create(quiet(ctx), &body, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		return c.failed("create", in, err)
	}
	return convert(created, object)
}

// Delete removes an object and what it owns, unless the name now belongs to one with another uid.
// An object that is already gone is no error.
func (c *Client) Delete(ctx context.Context, in Collection, name string, uid types.UID) error {
	// Left to its default, the server would orphan what a Job owns.
	return c.delete(ctx, in, name, uid, metav1.DeletePropagationBackground)
}

// Orphan is Delete that leaves what the object owns. The object stays until the garbage collector has released that.
func (c *Client) Orphan(ctx context.Context, in Collection, name string, uid types.UID) error {
	return c.delete(ctx, in, name, uid, metav1.DeletePropagationOrphan)
}

// CanDelete has the server run its checks of a deletion, and delete nothing.
func (c *Client) CanDelete(ctx context.Context, in Collection, name string) error {
	_, err := c.send(ctx, outbound.Request{Method: http.MethodDelete, URL: in.pathOf(name) + "?dryRun=" + metav1.DryRunAll})
	if err != nil && !IsNotFound(err) {
		return c.failed("delete", in, err)
	}
	return nil
}

func (c *Client) delete(ctx context.Context, in Collection, name string, uid types.UID, policy metav1.DeletionPropagation) error {
	options := metav1.DeleteOptions{PropagationPolicy: &policy, Preconditions: &metav1.Preconditions{UID: &uid}}
	if err := c.resource(in).Delete(quiet(ctx), name, options); err != nil && !IsNotFound(err) {
		return c.failed("delete", in, err)
	}
	return nil
}

func (c *Client) resource(in Collection) dynamic.ResourceInterface {
	return c.api.Resource(schema.GroupVersionResource{Group: in.Group, Version: in.Version, Resource: in.Resource}).Namespace(in.Namespace)
}

func (c *Client) failed(verb string, in Collection, err error) error {
	return fmt.Errorf("%s %s on cluster %s: %w", verb, in.Resource, c.cluster, err)
}

// quiet keeps client-go from logging what it also returns.
func quiet(ctx context.Context) context.Context { return klog.NewContext(ctx, klog.Logger{}) }

func convert(from, into any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
