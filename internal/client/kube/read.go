package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"drover/internal/client/outbound"
)

const (
	plainJSON = "application/json"
	// pageSize is kubectl's.
	pageSize = 500
	// maxPages ends a list whose server never says that it is complete.
	maxPages = 1000
)

// Get reads one object straight into a value, which gets whatever it has fields for, managedFields included.
func (c *Client) Get(ctx context.Context, in Collection, name string, into any) error {
	if err := c.getJSON(ctx, in.pathOf(name), plainJSON, into); err != nil {
		return c.failed("get", in, err)
	}
	return nil
}

// List reads the objects that match a label selector into the slice that it is pointed to, 500 in a request.
// It gives all of them, as they were at one moment, or an error.
func (c *Client) List(ctx context.Context, in Collection, selector string, into any) error {
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	if selector != "" {
		query.Set("labelSelector", selector)
	}
	result := reflect.ValueOf(into).Elem()
	all := reflect.Zero(result.Type())
	for range maxPages {
		items := reflect.New(result.Type())
		page := struct {
			Metadata *metav1.ListMeta
			Items    any
		}{Items: items.Interface()}
		if err := c.getJSON(ctx, in.path()+"?"+query.Encode(), plainJSON, &page); err != nil {
			return c.failed("list", in, err)
		}
		// Even "items": null would have changed the field.
		if page.Metadata == nil && page.Items != nil && items.Elem().IsNil() {
			return c.failed("list", in, errors.New("the answer is not a list"))
		}
		all = reflect.AppendSlice(all, items.Elem())
		if page.Metadata == nil || page.Metadata.Continue == "" {
			result.Set(all)
			return nil
		}
		query.Set("continue", page.Metadata.Continue)
	}
	return c.failed("list", in, fmt.Errorf("the list has more than %d pages", maxPages))
}

func (in Collection) path() string {
	path := basePath(in.Group, in.Version)
	if in.Namespace != "" {
		path += "/namespaces/" + url.PathEscape(in.Namespace)
	}
	return path + "/" + in.Resource
}

func (in Collection) pathOf(name string) string { return in.path() + "/" + url.PathEscape(name) }

func (c *Client) getJSON(ctx context.Context, path, accept string, into any) error {
	body, err := outbound.RetryBy(ctx, c.retry, func() ([]byte, error) {
		return c.send(ctx, outbound.Request{Method: http.MethodGet, URL: path, Header: map[string]string{"Accept": accept}})
	})
	if err != nil {
		return err
	}
	return decode(body, into)
}

// send sends a request, whose URL is a path, once.
func (c *Client) send(ctx context.Context, request outbound.Request) ([]byte, error) {
	request.URL = strings.TrimSuffix(c.host, "/") + request.URL
	body, err := request.Read(ctx, c.web, maxReply)
	if code, text := outbound.Refusal(err); code != 0 {
		return nil, refusalOf(err, code, text, c.secret())
	}
	return body, explain(err)
}

// explain names the cause of a request that got no answer, and leaves to the next pass what will not mend in a moment.
func explain(err error) error {
	_, unsent := errors.AsType[loginFailure](err)
	network, _ := errors.AsType[*net.OpError](err)
	late, _ := errors.AsType[net.Error](err)
	switch {
	case err == nil || unsent:
		return err
	case outbound.Untrusted(err):
		return fmt.Errorf("the server's certificate is not trusted: %w", err)
	case network != nil && network.Op == "remote error":
		return outbound.Permanent(fmt.Errorf("the server refuses the TLS handshake or the client certificate: %w", err))
	case network != nil && (network.Op == "dial" || network.Op == "proxyconnect"):
		return outbound.Permanent(fmt.Errorf("it cannot be reached: %w", err))
	case late != nil && late.Timeout():
		return outbound.Permanent(fmt.Errorf("it did not answer in time: %w", err))
	}
	return err
}

func decode(body []byte, into any) error {
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("the answer is not what a Kubernetes API gives: %w", err)
	}
	return nil
}

// refusal is an answer other than 2xx, in the form that both client-go and outbound can judge.
type refusal struct {
	*apierrors.StatusError
	answer error
}

func (r refusal) Unwrap() error { return r.answer }

// echoedObject is the whole object, which a server puts before the cause when it refuses a patch.
var echoedObject = regexp.MustCompile(`Invalid value: "\{.*\}": `)

func refusalOf(answer error, code int, body []byte, secret string) refusal {
	var status metav1.Status
	_ = json.Unmarshal(body, &status) // A proxy's page has only its code.
	status.Code = int32(code)
	status.Message = cmp.Or(outbound.Quote(echoedObject.ReplaceAllString(status.Message, ""), secret), answer.Error())
	if code == http.StatusUnauthorized {
		status.Message += ": the server does not accept the credentials, which may have expired"
	}
	return refusal{&apierrors.StatusError{ErrStatus: status}, answer}
}
