package kube

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"drover/internal/client/outbound"
)

// MaxLog is where the server cuts off a container's log.
const MaxLog = 16 << 20

// Log returns the last lines that a container wrote, or all from the start if lines is 0.
func (c *Client) Log(ctx context.Context, namespace, pod, container string, lines int) (string, error) {
	in := Collection{Version: "v1", Resource: "pods", Namespace: namespace}
	query := url.Values{"container": {container}, "limitBytes": {strconv.Itoa(MaxLog)}}
	if lines > 0 {
		query.Set("tailLines", strconv.Itoa(lines))
	}
	text, err := c.send(ctx, outbound.Request{Method: http.MethodGet, URL: in.pathOf(pod) + "/log?" + query.Encode()})
	if err != nil {
		return "", c.failed("read the log of", in, err)
	}
	return string(text), nil
}
