package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"drover/internal/client/outbound"
)

// ErrUnknownOutcome marks a failed patch that may have been applied all the same.
var ErrUnknownOutcome = errors.New("it may have been applied")

type unknownOutcome struct{ error }

func (u unknownOutcome) Unwrap() []error { return []error{u.error, ErrUnknownOutcome} }

// PatchOptions say how a patch is sent.
type PatchOptions struct {
	// DryRun has the server run its checks, and store nothing.
	DryRun bool
	// FieldManager is who owns the fields afterwards. It is "drover" if empty.
	FieldManager string
}

// Patch sends a JSON merge patch once, and reads the stored object into a value, which may be nil. A field that the server
// does not know is an error. With metadata.resourceVersion in the body, it fails with IsConflict if the object has changed.
// An error means that nothing was stored, unless it is ErrUnknownOutcome.
func (c *Client) Patch(ctx context.Context, in Collection, name string, body any, options PatchOptions, into any) error {
	text, err := json.Marshal(body)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return c.failed("patch", in, err)
	}
	query := url.Values{"fieldManager": {cmp.Or(options.FieldManager, "drover")}, "fieldValidation": {metav1.FieldValidationStrict}}
	if options.DryRun {
		query.Set("dryRun", metav1.DryRunAll)
	}

	var connecting atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connecting.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connecting.Store(false) },
	})
	reply, err := c.send(ctx, outbound.Request{
		Method: http.MethodPatch, URL: in.pathOf(name) + "?" + query.Encode(), Body: text,
		Header: map[string]string{"Accept": plainJSON, "Content-Type": string(types.MergePatchType)},
	})
	if err == nil && into != nil {
		err = decode(reply, into)
	}
	switch {
	case err == nil:
		return nil
	case options.DryRun || connecting.Load() || storedNothing(err):
		return c.failed("patch", in, err)
	}
	return unknownOutcome{c.failed("patch", in, err)}
}

// storedNothing reports whether a write's error shows that it never reached the store.
func storedNothing(err error) bool {
	if r, ok := errors.AsType[refusal](err); ok {
		// Webhooks are asked before anything is stored. A 408 is a proxy's, which may have passed the request on.
		code := r.Status().Code
		return code < http.StatusInternalServerError && code != http.StatusRequestTimeout || strings.Contains(r.Error(), "failed calling webhook")
	}
	if _, unsent := errors.AsType[loginFailure](err); unsent {
		return true
	}
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}
